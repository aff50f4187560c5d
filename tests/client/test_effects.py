"""What the relay says that Edit and Write will do is what the real client does."""

from relay_fsm.adapters.clients.shared import effects, paths
from tests.support.rig import tool

# The file's text, `old_string`, `new_string` and `replace_all`.
EDITS = [
    ("run --verbose\nnext\n", " --verbose", "", False),
    ("a\nb\nc\n", "b", "", False),
    ("a\nb\n\nc\n", "b\n", "", False),
    ("a x\nb x c\nd x\ne\n", " x", "", True),
    ("a a\nb\na\n", "a", "$& $1", True),
    ("a\r\nb\r\nc\r\n", "a\nb", "x\ny", False),
    ("a -v\r\nb\r\n", " -v", "", False),
    ("say “hi” it’s\n", 'say "hi" it\'s', '("bye") \'a\' it\'s x="y"', False),
    ("say “hi”\n", '"hi"', '"bye" it\'s', False),
]


def predicted(path, old, new, everywhere):
    lines = path.read_text().splitlines(keepends=True)
    for passage in reversed(effects.edit(str(path), old, new, everywhere, "/")["passages"]):
        start = passage["line"] - 1
        lines[start : start + len(passage["old"].splitlines())] = [passage["new"]]
    return "".join(lines)


def test_an_edit_leaves_the_lines_that_were_shown(bare_client):
    expected = {}
    for number, (text, old, new, everywhere) in enumerate(EDITS):
        path = bare_client.project / f"{number}.txt"
        path.write_bytes(text.encode())
        expected[path] = predicted(path, old, new, everywhere)
        arguments = {"old_string": old, "new_string": new, "replace_all": everywhere}
        bare_client.api.reply(tool("Read", file_path=str(path)))
        bare_client.api.reply(tool("Edit", file_path=str(path), **arguments))

    bare_client.run("-p", "Edit them", "--permission-mode", "acceptEdits")

    assert {path: path.read_text() for path in expected} == expected


def test_a_write_lands_where_it_was_said_to(bare_client):
    project = bare_client.project
    (project / "deep/er").mkdir(parents=True)
    (project / "docs").symlink_to("deep/er")
    for path in ("docs/one", "docs/../two"):
        bare_client.api.reply(tool("Write", file_path=f"{project}/{path}", content=path))

    bare_client.run("-p", "Write them", "--permission-mode", "acceptEdits")

    for path in ("docs/one", "docs/../two"):
        with open(paths.file_at(path, str(project))) as file:
            assert file.read() == path

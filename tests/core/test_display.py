import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relay_fsm.core.chat import Chat
from relay_fsm.core.display.markdown import excerpt, in_full
from relay_fsm.core.display.parts import paginate
from relay_fsm.core.display.safety import exact, prose, snippet
from relay_fsm.core.display.text import Style, code
from relay_fsm.core.kinds.change import diff
from tests.support.strategies import any_text

TOKEN = "ghp_" + "aB3d" * 9


def styled(text, style):
    return [text.plain[span.start : span.end] for span in text.spans if span.style is style]


@pytest.mark.parametrize(
    "hidden", "\0\r\x1b\x7f\x85\xa0\xad\u200b\u200d\u2028\u202e\u2800\u3164\ufe0f\ud800\U000e0041"
)
def test_what_cannot_be_seen_is_spelled_out(hidden):
    assert exact(f"a{hidden}b") == prose(f"a{hidden}b") == f"a‹U+{ord(hidden):04X}›b"


def test_what_can_be_seen_is_left_alone():
    assert exact("größe\t削除\nسلم 👍🏽") == "größe\t削除\nسلم 👍🏽"
    assert prose("⚠️ 👩‍💻 1️⃣\r\n") == "⚠️ 👩‍💻 1️⃣\n"


@given(any_text)
def test_no_control_character_gets_through(text):
    categories = {unicodedata.category(c) for c in exact(text) if c not in "\n\t"}
    assert not categories & {"Cc", "Cf", "Cs", "Zl", "Zp"}


def test_a_credential_is_masked_before_the_text_is_cut():
    assert "ghp_" not in snippet(f"login {TOKEN}", 16)
    assert "ghp_" not in excerpt("x " * 745 + TOKEN).plain


@pytest.mark.parametrize("chat", [Chat(), Chat(8192, "utf-16-le")])
@given(
    st.lists(
        st.tuples(st.sampled_from(["a", " ", "\n", "é", "削", "👍"]), st.integers(1, 3000)),
        min_size=1,
    )
)
def test_parts_fit_and_account_for_every_character(chat, runs):
    whole = "".join(character * count for character, count in runs)
    parts = paginate(code(whole), "a1b2", chat)
    shown = [piece for part in parts for piece in styled(part.text, Style.CODE)]

    assert len(parts) <= 5
    assert all(len(part.text.plain.encode(chat.encoding)) <= chat.limit for part in parts)
    assert all(part.text.plain.startswith("[a1b2] ") for part in parts[1:])
    if parts[-1].attachment is None:
        assert "".join(shown) == whole
    else:
        front, back = "".join(shown[:3]), "".join(shown[3:])
        left_out = int(re.search(r"⚠ ([\d,]+)", parts[3].text.plain)[1].replace(",", ""))
        assert (whole.startswith(front), whole.endswith(back)) == (True, True)
        assert len(front) + left_out + len(back) == len(whole)
        assert parts[-1].attachment == whole


def test_parts_break_at_white_space():
    parts = paginate(code("argument " * 500), "a1b2", Chat())
    assert {word for part in parts for word in styled(part.text, Style.CODE)[0].split()} == {
        "argument"
    }


def test_a_diff_keeps_a_little_context():
    old = "".join(f"{n}\n" for n in range(20))
    assert diff(old, old.replace("10\n", "ten\n")) == [
        *(
            "⋯ 8 unchanged lines",
            "  8",
            "  9",
            "- 10",
            "+ ten",
            "  11",
            "  12",
            "⋯ 7 unchanged lines",
        )
    ]


@pytest.mark.parametrize(
    ("old", "new", "rows"),
    [
        (TOKEN, TOKEN[:-1] + "X", ["- ‹hidden›", "+ ‹hidden 2›"]),
        ("a\n", "a\r\n", ["  a", "⋯ line endings change from LF to CRLF"]),
        ("a\n\n", "a\r\n\n", ["- a", "+ a‹U+000D›", "  "]),
        ("a\n", "a", ["  a", "⋯ final line break removed"]),
        ("a", "", ["- a"]),
        ("a b", "a b \t", ["- a b", "+ a b␣⇥"]),
        ("\ta b", "  a b", ["- ⇥a b", "+ ␣␣a b"]),
        ("a b", "a\tb", ["- a␣b", "+ a⇥b"]),
        ("  a b", "  a c", ["-   a b", "+   a c"]),
        (TOKEN, "‹hidden›", ["- ‹hidden›", "+ ‹U+2039›hidden›"]),
    ],
)
def test_a_diff_hides_no_change(old, new, rows):
    assert diff(old, new) == rows


@given(*[st.lists(st.sampled_from("abc"), max_size=30)] * 2)
def test_a_diff_leads_from_the_old_text_to_the_new(old, new):
    rest, result = list(old), []
    for row in diff("\n".join(old), "\n".join(new)):
        if row[0] == "+":
            result.append(row[2:])
        elif row[0] == "-":
            assert rest.pop(0) == row[2:]
        else:
            result += [rest.pop(0) for _ in range(int(row.split()[1]) if row[0] == "⋯" else 1)]
    assert (result, rest) == (new, [])


def test_markdown_keeps_bold_and_code_as_styles_and_the_rest_as_written():
    text = in_full(
        "# Done\n\n- **all** of `x*y`\n- __init__.py, *.py and f[a](b)\n\n```sh\nls\n```"
    )
    assert text.plain == "Done\n\n- all of x*y\n- __init__.py, *.py and f[a](b)\n\nls"
    assert (styled(text, Style.BOLD), styled(text, Style.CODE)) == (["Done", "all"], ["x*y", "ls"])


@pytest.mark.parametrize("source", ["Delete build/**/cache and dist/**/tmp", "2**10 to 2**20"])
def test_stars_in_a_path_or_a_sum_are_not_bold(source):
    assert in_full(source).plain == source


@given(st.text("ab*_`#\n -"))
def test_markdown_loses_no_word_and_styles_stay_inside(source):
    text = in_full(source)
    assert all(0 <= span.start < span.end <= len(text) for span in text.spans)
    if "```" not in source:  # a fence's first line names its language
        assert re.findall("[ab]", text.plain) == re.findall("[ab]", source)


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("See [the **docs**](https://a.example/x_(y)).", "See the docs (https://a.example/x_(y))."),
        ("[a.example](https://a.example/)", "https://a.example/"),
        (
            "[a.example](https://b.example/a.example)",
            "a.example (links to https://b.example/a.example)",
        ),
        ("[https://a.example](//b.example)", "https://a.example (links to //b.example)"),
        ('![logo](https://a.example "Ours")', 'logo (https://a.example) "Ours"'),
        ("[x](https://a.example/?q=**b**&#x202e;)", "x (https://a.example/?q=**b**&#x202e;)"),
        ("[x\u202e](https://a.example/\u200b)", "x‹U+202E› (https://a.example/‹U+200B›)"),
        ("[`app.py`](src/app.py)", "src/app.py"),
        ("[the notes](<file:///tmp/my notes.md>)", "the notes (/tmp/my notes.md)"),
        ("[safe.py](unsafe.py)", "safe.py (unsafe.py)"),
        (
            f"{TOKEN} [x](https://{TOKEN[:-1]}X@a.example)",
            "‹hidden› x (https://‹hidden 2›@a.example)",
        ),
        ("Code:\n\n    x = [a](b)\n    y", "Code:\n\n    x = [a](b)\n    y"),
        ("1. Read\n\n    this [a](b)", "1. Read\n\nthis a (b)"),
        ("`[a](b)` and handlers[0](event)", "[a](b) and handlers[0](event)"),
    ],
)
def test_a_link_shows_where_it_goes(source, shown):
    assert in_full(source).plain == shown


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        (
            "Results:\n| File | Tests | Note |\n|---|--:|:-:|\n"
            "| `a|b` | 3 | x \\| y |\n| c | | [d](e) | extra |\nDone.",
            "Results:\n\nFile: a|b\nTests: 3\nNote: x | y\n\n"
            "File: c\nTests: –\nNote: d (e)\nextra\n\nDone.",
        ),
        (
            "Step | State\n--|--\nBuild | **ok**\nShip | no\u202e",
            "Step: State\n• Build: ok\n• Ship: no‹U+202E›",
        ),
        (f"|Name|Value|\n|-|-|\n|CI|{TOKEN}|", "Name: Value\n• CI: ‹hidden›"),
        ("|Name|Value|\n|-|-|\n|password|Kx9#mQ2vLp|", "Name: Value\n• password: ‹hidden›"),
        ("|User|Password|\n|-|-|\n|ann|Kx9#mQ2vLp|", "User: Password\n• ann: ‹hidden›"),
        ("ls | wc\nps | head", "ls | wc\nps | head"),
        ("```\n|a|b|\n|-|-|\n|[c](d)|e|\n```", "|a|b|\n|-|-|\n|[c](d)|e|"),
    ],
)
def test_a_table_becomes_a_list(source, shown):
    assert in_full(source).plain == shown


@given(st.lists(st.text("ab|\\`* [](", max_size=12), min_size=2, max_size=5))
def test_a_table_loses_no_cell(rows):
    rows = [re.sub("[ab]", lambda m, n=n: f"w{n}x{m.start()}y", row) for n, row in enumerate(rows)]
    source = "\n".join([f"|{rows[0]}", "|-|-|", *(f"|{row}" for row in rows[1:])])
    text = in_full(source)
    assert all(word in text.plain for word in re.findall(r"w\d+x\d+y", source))
    assert all(0 <= span.start < span.end <= len(text) for span in text.spans)


@pytest.mark.parametrize("headings", ["h" * 4000 + "|b|c", "|" * 4000], ids=["long", "many"])
def test_a_table_does_not_grow_out_of_bounds(headings):
    source = f"{headings}\n-|-|-" + "\n1|2|3" * 900
    assert len(in_full(source)) <= len(source)

import pytest

from relay_fsm.core.display.text import Style
from relay_fsm.journal.texts import subject_of
from tests.support.payloads import PROJECT, bash, permission, plan, recorded

TOKEN = "ghp_" + "aB3d" * 9
ACCEPT_EDITS = {"type": "setMode", "mode": "acceptEdits", "destination": "session"}


def test_the_whole_message(world):
    hook = world.fire(recorded("PermissionRequest.Bash.compound"))
    assert hook.message.text == (
        f"[{hook.tag}] project wants to run a command\n\n"
        "npm test && git push origin main\n\n"
        "Why: Run a step\n\n"
        "“always” also allows Bash(npm test *), Bash(git push *) in this project\n\n"
        "👍 or y allows. 👎, n or a reason denies."
    )


@pytest.mark.parametrize("text", ["y", "Yes.", " OK! ", "allow", "ALLOW!!", "👍", "👍🏿", "👍️"])
def test_a_yes_allows(world, text):
    hook = world.fire(bash())
    world.say(text, quote=hook.message)
    assert hook.printed == {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}


@pytest.mark.parametrize("text", ["n", "No.", "deny", "👎🏻"])
def test_a_no_denies_without_a_reason(world, text):
    hook = world.fire(bash())
    world.say(text, quote=hook.message)
    assert hook.decision == {
        "behavior": "deny",
        "message": "The user denied this from their phone.",
    }


@pytest.mark.parametrize("text", ["yes but not main", "yes\nno", "use staging"])
def test_a_sentence_denies_with_it_as_the_reason(world, text):
    hook = world.fire(bash())
    world.say(text, quote=hook.message)
    assert hook.decision["behavior"] == "deny"
    assert hook.decision["message"].endswith(f"Their reason: {text}")


@pytest.mark.parametrize("text", ["hi", "1", "what?", "y?", "ok...", "🎉", "👍👎"])
def test_one_unknown_word_decides_nothing(world, text):
    hook = world.fire(bash())
    [notice] = world.say(text, quote=hook.message)
    assert notice.startswith(f"[{hook.tag}] Not used: send y to allow, n to deny")
    world.say("y", quote=hook.message)
    assert hook.decision == {"behavior": "allow"}


@pytest.mark.parametrize("name", ["Edit", "Write", "Bash", "subagent"])
def test_always_accepts_edits_where_there_is_no_rule_and_opens_no_folder(world, name):
    hook = world.fire(recorded(f"PermissionRequest.{name}"))
    assert "“always” also allows edits and file commands, even rm, in" in hook.message.text
    assert "Always" in [button.label for button in hook.message.item.buttons]
    world.say("always", quote=hook.message)
    assert hook.decision == {"behavior": "allow", "updatedPermissions": [ACCEPT_EDITS]}


def test_a_yes_takes_no_offer(world):
    hook = world.fire(recorded("PermissionRequest.Edit"))
    world.say("y", quote=hook.message)
    assert hook.decision == {"behavior": "allow"}


def test_always_adds_only_the_allow_rules(world):
    [rule] = recorded("PermissionRequest.Bash.rule")["permission_suggestions"]
    others = [
        *recorded("PermissionRequest.Bash")["permission_suggestions"],
        rule | {"behavior": "deny"},
    ]
    hook = world.fire(bash(permission_suggestions=[*others, rule]))
    assert "edits" not in hook.message.text
    world.say("Always", quote=hook.message)
    assert hook.decision == {"behavior": "allow", "updatedPermissions": [rule]}


def long_rule():
    request = recorded("PermissionRequest.Bash.rule")
    request["permission_suggestions"][0]["rules"][0]["ruleContent"] = "x " * 5000
    request["permission_suggestions"].append(ACCEPT_EDITS)
    return request


@pytest.mark.parametrize(
    "request_",
    [
        bash(),
        long_rule(),
        bash(permission_suggestions=[ACCEPT_EDITS | {"mode": "bypassPermissions"}]),
        bash(permission_suggestions=[ACCEPT_EDITS | {"destination": "userSettings"}]),
        *(
            recorded("PermissionRequest.Edit", permission_mode=mode)
            for mode in ("auto", "plan", "acceptEdits", "bypassPermissions", None)
        ),
    ],
)
def test_always_with_nothing_offered_gets_a_hint(world, request_):
    hook = world.fire(request_)
    assert "always" not in hook.message.text
    assert "Not used: there is no rule to add" in world.say("always", quote=hook.message)[0]
    assert hook.is_running


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("Edit", "wants to edit a file\n\nnotes.txt\n- two\n+ three\n\n“always”"),
        ("Write", "wants to create a file\n\nnotes.txt\n+ one\n+ two\n"),
        ("Read", "wants to use Read\n\nfile_path: /home/user/other/x.txt\n"),
        ("WebFetch", "url: http://127.0.0.1:36885/page\nprompt: Summarise the page\n"),
        ("mcp", "wants to use mcp__forms__echo\n\nword: hi\n"),
        ("subagent", "project (general-purpose subagent) wants to run a command"),
    ],
)
def test_recorded_requests(world, name, shown):
    assert shown in world.fire(recorded(f"PermissionRequest.{name}")).message.text


def test_markup_is_shown_literally(world):
    value = "_a_ *b* <i>c</i> &amp; `d` ||e||"
    text = world.fire(permission("mcp__a_b__c", {"q": value})).message.item.text
    assert "mcp__a_b__c" in text.plain
    assert [text.plain[s.start : s.end] for s in text.spans if s.style is Style.CODE] == [value]


def test_arguments_that_change_what_runs_are_shown(world):
    tool_input = {"command": "rm -rf *", "dangerouslyDisableSandbox": True}
    text = world.fire(permission("Bash", tool_input, cwd="/etc")).message.text
    assert "dangerouslyDisableSandbox: true\nin: /etc" in text
    edit = {"file_path": "a", "old_string": "x", "new_string": "y", "replace_all": True}
    assert "replace_all: true" in world.fire(permission("Edit", edit)).message.text


def test_overwriting_shows_what_is_lost(world, tmp_path):
    (tmp_path / "f").write_text("keep\nlose\n")
    request = permission("Write", {"file_path": str(tmp_path / "f"), "content": "keep\n"})
    text = world.fire(request).message.text
    assert "wants to overwrite a file" in text
    assert "  keep\n- lose" in text


def test_a_shortened_diff_says_by_how_much_and_more_sends_it(world):
    content = "".join(f"line {n}\n" for n in range(300))
    hook = world.fire(permission("Write", {"file_path": "new.txt", "content": content}))
    assert "characters are left out here (+300 −0 lines in all)" in hook.message.text
    assert "+ line 150" in "".join(world.say("more", quote=hook.message))


def test_a_huge_command_shows_both_ends_and_is_attached(world):
    command = "echo start " + "x " * 20_000 + "; rm -rf end"
    parts = [shown.item for shown in world.fire(bash(command)).said]
    assert len(parts) == 5
    assert "echo start" in parts[0].text.plain
    assert "characters are left out here" in parts[3].text.plain
    assert "; rm -rf end" in parts[4].text.plain
    assert command in parts[4].attachment


def test_a_credential_is_masked_in_every_message_and_the_prompt_says_so(world):
    content = f"token = {TOKEN}\n" * 400
    hooks = [
        world.fire(bash(f"login {TOKEN} " + "x " * 9000)),
        world.fire(permission("Write", {"file_path": "env", "content": content})),
        world.fire(permission("mcp__db", {"api_key": "correct-horse-battery"})),
    ]
    world.say("status")
    for hook in hooks:
        assert any("‹hidden› is a masked credential" in shown.text for shown in hook.said)
        world.say("more", quote=hook.message)
        world.say("n", quote=hook.said[-1])
    everything = "".join(f"{shown.text}{shown.item.attachment}" for shown in world.chat)
    assert TOKEN[4:12] not in everything
    assert "correct-horse" not in everything


def test_hidden_characters_are_spelled_out_wherever_they_are(world):
    hook = world.fire(permission("T\u202eool", {"na\x1bme": "a\rb\u200bc"}))
    assert "T‹U+202E›ool\n\nna‹U+001B›me: a‹U+000D›b‹U+200B›c" in hook.message.text
    world.say("n", quote=hook.message)
    assert "\u202e" not in "".join(world.messages)


def test_a_value_cannot_pass_for_another_argument(world):
    hook = world.fire(permission("mcp__db", {"note": "hi\ndry_run: true"}))
    assert "note: hi\n  │ dry_run: true" in hook.message.text


@pytest.mark.parametrize("asked", [bash, plan])
@pytest.mark.parametrize(
    "text",
    [
        *("お願いします", "don't ask again", "go ahead?", "yeah yeah", "ok, please confirm"),
        *("fine thx", "sure, why not", "yes please 🙄", "thank you"),
    ],
)
def test_a_doubtful_yes_neither_allows_nor_denies(world, asked, text):
    hook = world.fire(asked())
    assert "Not used: send" in world.say(text, quote=hook.message)[0]
    assert hook.is_running


@pytest.mark.parametrize(
    ("tool", "arguments", "subject"),
    [
        ("Read", {"file_path": f"{PROJECT}/src/app.py"}, "Read src/app.py"),
        (
            "WebFetch",
            {"url": "https://me:hunter22@example.com"},
            "WebFetch https://me:‹hidden›@example.com",
        ),
        ("mcp__db__login", {"port": 5432, "password": "hunter22"}, "mcp__db__login ‹hidden›"),
        (
            "mcp__db__load",
            {"data": f"jwt eyJhbGciOiJIUzI1NiJ9.eyJ{'a1B2' * 2000}.c2ln"},
            "mcp__db__load jwt",
        ),
        ("Bash", {"command": f"echo{' ' * 4140}{TOKEN}"}, "echo…"),
        ("mcp__db__list", {"limit": 5}, "mcp__db__list"),
    ],
)
def test_a_subject_says_what_a_tool_is_used_on_and_holds_no_part_of_a_secret(
    world, tool, arguments, subject
):
    assert subject_of(world.journal, world.fire(permission(tool, arguments)).prompt) == subject

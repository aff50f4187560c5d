import json

import pytest

from tests.support.lived_in import SECRET, a_morning
from tests.support.payloads import bash, result_of
from tests.support.sessions_seen import a_session

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


def test_a_prompt_appears_by_itself_as_masked_text_and_cannot_be_answered(page, world):
    assert "Nothing is waiting" in page.inner_text("#waiting")
    hook = world.fire(bash(f"echo {MARKUP} {SECRET} \u202e"), CLAUDE_PROJECT_DIR="/a/<b>x")
    page.click("#waiting summary")
    without_how_to_answer = hook.message.text.rpartition("\n\n")[0]
    assert page.text_content("#waiting pre") == without_how_to_answer
    assert f"{MARKUP} ‹hidden› ‹U+202E›" in hook.message.text
    assert page.locator("#waiting :is(img, script, b, form, button, a)").count() == 0
    assert SECRET not in page.content()

    second = world.fire(bash("another"))
    page.wait_for_selector(f"#prompt-{second.tag}")
    assert page.is_visible(f"#prompt-{hook.tag} pre")


def test_a_session_appears_by_itself_with_its_words_as_masked_text(page, world):
    assert "No session is open" in page.inner_text("#sessions")
    a_session(world, "aaaa", "<u>x", "busy", f"{MARKUP} {SECRET} \u202e")
    page.wait_for_selector("#sessions li")
    name, state, words = page.locator("#sessions :is(b, .where, .note)").all_inner_texts()
    assert (name, words) == ("<u>x", f"“{MARKUP} ‹hidden› ‹U+202E›”")
    assert state.startswith("working for ")
    assert page.locator("#sessions :is(img, script, u)").count() == 0


def test_a_mute_and_a_blocked_session_are_shown_while_they_last(page, world):
    assert page.locator("#muted, #blocked").count() == 0
    world.settings["wait"] = 60
    world.fire(bash(f"make {MARKUP}"))
    world.wait(61)
    world.say("/mute")
    assert "Muted until /unmute." in page.inner_text("#muted")
    assert "make <img" in page.inner_text("#blocked summary")
    assert page.locator("#blocked :is(img, script)").count() == 0

    world.say("/unmute")
    world.fire(result_of(bash(f"make {MARKUP}")))
    for card in ("#muted", "#blocked"):
        page.wait_for_selector(card, state="detached")
    assert "null" not in page.inner_text("#now")


def test_the_switch(page, world):
    for is_on in (True, False):
        page.get_by_role("switch", checked=not is_on).click()
        page.get_by_role("switch", checked=is_on).wait_for()
        assert world.journal.flag("away") is is_on


def test_timing_is_refused_with_a_reason_and_then_saved(page, relay):
    page.fill("[name=wait]", "soon")
    page.fill("[name=idle]", "90")
    page.click("text=Save")
    assert '"wait" must be a number' in page.get_by_role("alert").inner_text()
    assert "400" in page.complaints.pop()
    page.fill("[name=wait]", "120")
    page.click("button.save")
    page.wait_for_selector("text=Saved. New prompts")
    assert json.loads(relay.home.config.read_text()) == relay.settings | {"wait": 120, "idle": 90}
    assert "5555550101" not in page.content()


def test_the_charts_count_what_happened(page, world):
    a_morning(world)
    page.reload()
    assert page.locator(".legend b").all_inner_texts() == ["5", "1", "1", "0", "0"]
    assert page.locator(".wait b").all_inner_texts() == ["15 s", "30 s"]


@pytest.mark.parametrize("width", [320, 1200])
def test_nothing_overflows_and_dark_is_dark(page, world, width):
    a_morning(world)
    world.fire(bash("x" * 5000))
    a_session(world, "aaaa", "y" * 200, words="z" * 5000)
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme="dark")
    page.reload()
    page.click("#waiting summary")
    assert "more characters" in page.inner_text("#waiting")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 26)"


def test_datasettes_own_scripts_run_under_the_policy_and_no_other(page, world):
    a_morning(world)
    page.click("text=Most-asked tools")
    assert "WebFetch" in page.inner_text("table")
    page.click("text=View and edit SQL")
    page.wait_for_selector(".CodeMirror")
    assert page.complaints == []
    with page.expect_console_message(lambda said: "Content Security Policy" in said.text):
        page.evaluate(
            "document.body.append(Object.assign(document.createElement('script'), {text: '1'}))"
        )
    page.complaints.clear()


def test_the_page_says_when_the_dashboard_has_gone(page, locked):
    locked.process.kill()
    assert "out of date" in page.get_by_role("alert").inner_text()
    page.close()
    page.complaints.clear()

import json
import re
import signal
import time

import pytest

from relay_fsm.core.events import Faulted
from relay_fsm.features.machines import roster
from tests.support.lived_in import SECRET, a_morning, answered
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
    assert page.locator("#waiting :is(img, script, b, form, button)").count() == 0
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


def test_only_a_hub_lists_machines_and_what_they_say_stays_text(page, relay):
    assert page.locator("#machines").count() == 0
    key = roster.new_seed()
    machines = dict.fromkeys(("box", "ci", "old"), roster.Machine(roster.id_of(key), key, key))
    roster.save(relay.home, roster.Roster(key, "127.0.0.1:1", "127.0.0.1:1", machines))
    published = {"box": {"heard": time.time() - 7300}, "old": {"trouble": MARKUP}}
    (relay.home.run / "machines.json").write_text(json.dumps(published))
    page.wait_for_selector(f"#machines :text('{MARKUP}')")
    assert page.locator("#machines :is(b, span)").all_inner_texts() == [
        *("box", "Last heard 2 h ago."),
        *("ci", "Not heard from yet."),
        *("old", MARKUP),
    ]
    page.set_viewport_size({"width": 390, "height": 800})
    assert len({name.bounding_box()["height"] for name in page.locator("#machines b").all()}) == 1
    assert "Machines: 3\n  box: Last heard 2 h ago." in relay.cli("status").stdout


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


def test_the_switch_leaves_unsaved_timing_as_it_was_typed(page, world):
    page.fill("[name=idle]", "90")
    for is_on in (True, False):
        page.get_by_role("switch", checked=not is_on).click()
        page.get_by_role("switch", checked=is_on).wait_for()
        assert world.journal.flag("away") is is_on
    assert page.input_value("[name=idle]") == "90"


def test_a_switch_that_fails_says_so(page, locked):
    locked.process.kill()
    page.get_by_role("switch").click()
    page.wait_for_selector("text=The switch may not have changed")
    page.close()
    page.complaints.clear()


def test_timing_is_refused_at_each_bad_field_and_then_saved(page, relay):
    page.fill("[name=wait]", "soon")
    page.fill("[name=idle]", "90")
    page.fill("[name=listen]", "-1")
    page.get_by_role("button", name="Save").click()
    page.wait_for_selector("[name=wait]:focus")
    marked = page.locator("[aria-invalid=true]").all()
    assert [field.input_value() for field in marked] == ["soon", "-1"]
    for field in marked:
        mistake = page.inner_text(f"#{field.get_attribute('aria-describedby')}")
        assert mistake.startswith(f'"{field.get_attribute("name")}" must be a number')
    assert page.get_by_role("alert").inner_text() == "Nothing was saved."
    assert "400" in page.complaints.pop()
    page.fill("[name=wait]", "120")
    page.fill("[name=listen]", "")
    page.get_by_role("button", name="Save").click()
    page.wait_for_selector("text=Saved. New prompts")
    assert json.loads(relay.home.config.read_text()) == relay.settings | {"wait": 120, "idle": 90}
    assert "5555550101" not in page.content()


def test_the_charts_count_what_happened(page, world):
    a_morning(world)
    unheard = world.fire(bash("too late"))
    unheard.kill()
    world.say("y", unheard.message)
    world.wait(20)
    page.reload()
    assert page.locator(".legend b").all_inner_texts() == ["5", "1", "1", "1", "0", "0"]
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


# The texts whose contrast with what is behind them is under 4.5, as WCAG measures it.
FAINT = """() => {
  const light = (color) => color.match(/[\\d.]+/g).slice(0, 3)
    .map((n) => ((n / 255 + 0.055) / 1.055) ** 2.4)
    .reduce((sum, n, index) => sum + n * [0.2126, 0.7152, 0.0722][index], 0.05);
  const behind = (element) => {
    const color = getComputedStyle(element).backgroundColor;
    return color.endsWith(", 0)") ? behind(element.parentElement) : color;
  };
  return [...document.querySelectorAll("body *")]
    .filter((one) => one.checkVisibility() && one.firstChild?.data?.trim())
    .filter((one) => {
      const ratio = light(getComputedStyle(one).color) / light(behind(one));
      return Math.max(ratio, 1 / ratio) < 4.5;
    })
    .map((one) => one.textContent);
}"""


def test_every_page_has_the_navigation_fits_a_phone_and_can_be_read(page, locked, world):
    hook = answered(world, bash("x" * 5000), CLAUDE_PROJECT_DIR=f"/a/{'y' * 200}")
    world.journal.append(None, Faulted("PermissionRequest", "KeyError"))
    page.set_viewport_size({"width": 320, "height": 800})
    for path in (
        *("/", "/history", "/history?since=soon", f"/prompt/{hook.prompt.id}", "/nowhere"),
        *("/journal", "/journal/prompts", "/journal/prompts/1", "/journal/failures"),
        *("/journal?sql=select+*+from+events", "/journal?sql=select+nope", "/journal?sql=drop"),
    ):
        page.goto(locked.origin + path)
        links = page.locator("header nav a").all_inner_texts()
        assert links == ["Overview", "History", "Journal", "Settings"], path
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(FAINT) == [], (path, scheme)
    page.complaints[:] = [said for said in page.complaints if "status of 40" not in str(said)]


def test_a_refused_query_can_be_mended_and_run_by_keyboard(page, world):
    answered(world, bash())
    page.click("nav >> text=Journal")
    page.get_by_role("button", name="Run").click()
    assert "allow" in page.inner_text(".rows-and-columns")

    page.click(".CodeMirror")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("elect 6 * 7")
    page.keyboard.press("Control+Enter")
    assert "must be a SELECT" in page.get_by_role("alert").inner_text()
    assert "400" in page.complaints.pop()
    page.click(".CodeMirror")
    page.keyboard.press("Home")
    page.keyboard.type("s")
    page.keyboard.press("Shift+Tab")
    assert page.inner_text(":focus") == "Events"
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text(".rows-and-columns td") == "42"


def test_selected_text_stays_selected_while_the_page_goes_on(page, world):
    first, second = world.fire(bash("first")), world.fire(bash("second"))
    page.click(f"#prompt-{second.tag} summary")
    page.locator(f"#prompt-{second.tag} pre").select_text()
    selected = page.evaluate("getSelection().toString()")
    world.say("y", first.message)
    third = world.fire(bash("third"))
    world.say("/mute")  # which adds a card above
    page.wait_for_selector("#muted")
    assert page.locator("#waiting .tag").all_inner_texts() == [second.tag, third.tag]
    assert (page.evaluate("getSelection().toString()"), "second" in selected) == (selected, True)


def test_a_typo_in_the_config_is_named_until_it_is_mended(page, relay):
    relay.home.config.write_text('{"owner": "+15555550101", "idel": 5}')
    page.wait_for_selector('#health >> text=did you mean "idle"?')
    assert not re.search("null|None|undefined", page.inner_text("main"))
    relay.configure()
    page.wait_for_selector("#sessions")
    assert "idel" not in page.inner_text("main")


def test_the_link_works_from_another_sites_page_and_again_in_the_same_browser(browser, locked):
    for _ in range(2):
        browser.goto(f'data:text/html,<a href="{locked.link}">link</a>')
        browser.click("a")
        browser.wait_for_selector("#waiting")
    assert "403" in browser.complaints.pop()


def test_from_waiting_to_the_prompts_page_which_follows_it_into_history(page, world):
    answered(world, bash("other"), saying="n")
    hook = world.fire(bash(f"echo {MARKUP}"))
    page.click("#waiting summary")
    page.click("#waiting a")
    assert MARKUP in page.inner_text("#text pre")
    world.say("y", hook.message)
    assert "Allowed" in page.inner_text("#answer")

    page.click("nav >> text=History")
    page.click("text=Today")
    page.get_by_label("Verdict").select_option("allow")
    page.get_by_label("Search").press("Enter")
    page.wait_for_url(re.compile("verdict=allow.*since=today"))
    page.click("#history a")
    assert hook.tag in page.inner_text("#summary")


def test_a_tables_form_filters_by_count_and_by_date(page, locked, world):
    world.now = time.time()
    answered(world, bash())
    for table, column, value in [("asked_tools", "denied", "0"), ("prompts", "ended", "today")]:
        page.goto(f"{locked.origin}/journal/{table}")
        page.get_by_label("Column").select_option(column)
        page.get_by_label("Value").fill(value)
        page.keyboard.press("Enter")
        page.wait_for_url(f"**{column}__exact={value}")
        assert "Bash" in page.inner_text(".rows-and-columns")


def test_the_editor_runs_under_the_policy_and_no_inline_script_does(page, world):
    a_morning(world)
    page.click("nav >> text=Journal")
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


def test_the_page_says_so_while_the_dashboard_hangs(page, locked):
    locked.process.send_signal(signal.SIGSTOP)
    assert "not answering" in page.get_by_role("alert").inner_text()
    locked.process.send_signal(signal.SIGCONT)
    page.wait_for_selector("#stale", state="hidden")


def test_the_page_says_when_the_dashboard_has_gone(page, locked):
    locked.process.kill()
    assert "out of date" in page.get_by_role("alert").inner_text()
    page.close()
    page.complaints.clear()

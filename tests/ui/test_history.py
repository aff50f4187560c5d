import html
import json
import math
import re
import time

import pytest

from adapters.clients.claude_code.payloads import PayloadError
from relay_fsm.core.events import Failed, Faulted, Opened, Why
from relay_fsm.journal import upkeep
from relay_fsm.journal.database import JournalError
from relay_fsm.ui.explorer import PAGE_SIZE
from relay_fsm.ui.failures import UNFORESEEN, advice
from tests.support.dashboard import text_of
from tests.support.lived_in import SECRET, a_morning, answered
from tests.support.payloads import bash
from tests.support.relay import ROOT


def subjects(ui, **filters):
    return [row[2] for row in ui.rows("/history", **filters)]


def test_a_row_has_time_project_subject_answer_and_wait(ui, world):
    hook = answered(world, bash(f"echo <b> {SECRET}"), 12, CLAUDE_PROJECT_DIR="/a/<i>shop")
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(hook.prompt.ended))
    row = [when, "<i>shop", "echo <b> ‹hidden›", "answered (allow)", "12 s"]
    assert ui.rows("/history") == [row]
    assert subjects(ui, search=SECRET[:8]) == []


def test_each_filter_takes_what_people_type(ui, world):
    world.now = time.time() - 3 * 86_400
    answered(world, bash("old"))
    world.now = time.time()
    answered(world, bash("make 100%"), CLAUDE_PROJECT_DIR="/a/shop")
    answered(world, bash("rm x"), saying="n")
    assert subjects(ui, search="", since="", verdict="") == ["rm x", "make 100%", "old"]
    assert subjects(ui, since=" Today ", verdict="ALLOW") == ["make 100%"]
    assert subjects(ui, until="yesterday") == ["old"]
    assert subjects(ui, verdict="deny", kind="permission", outcome="answered") == ["rm x"]
    assert subjects(ui, project="SHOP") == subjects(ui, search="%") == ["make 100%"]
    for name, cause in [("since", "give today"), ("verdict", "choose one of allow")]:
        page = ui.http.get("/history", params={name: "<b>"}).text
        assert f"“<b>” was not understood: {cause}" in text_of(page)


def test_an_answer_that_did_not_count_is_not_listed_as_allowed(ui, world):
    hook = world.fire(bash())
    hook.kill()
    world.say("y", hook.message)
    world.wait(20)
    assert ui.rows("/history")[0][3] == "answered (allow), but the answer did not count"
    assert subjects(ui, verdict="allow") == []
    assert ui.rows("/journal/asked_tools") == [["Bash", "1", "1", "0", "0"]]


def test_paging_keeps_the_filter_and_repeats_nothing(ui, world):
    answered(world, bash("other"))
    for number in range(PAGE_SIZE + 1):
        answered(world, bash(f"a&b {number}"))
    first = ui.http.get("/history", params={"search": "a&b"}).text
    assert first.count('href="/prompt/') == PAGE_SIZE
    answered(world, bash("a&b meanwhile"))
    older = ui.http.get(html.unescape(re.search(r'rel="next" href="(.*?)"', first)[1])).text
    assert re.findall(r'href="/prompt/\w+"><bdi>(.*?)<', older) == ["a&amp;b 0"]
    assert ("Newest" in older, "Older" in older) == (True, False)
    assert "No prompt matches" in ui.http.get("/history?before=gone").text


def test_a_prompts_page_says_all_that_show_does(ui, relay, world):
    a_morning(world)
    hook = answered(world, bash(f"echo <b> {SECRET} \u202e"), 5, f"no, <i> {SECRET}")
    page = ui.http.get(f"/prompt/{hook.prompt.id}").text
    shown = json.loads(relay.cli("show", "--more", "--json").stdout)
    texts = [html.unescape(text) for text in re.findall(r"(?s)<pre>(.*?)</pre>", page)]
    assert texts == [shown["text"], shown["more"], shown["answer"]]
    assert (SECRET in page, "echo <b>" in page) == (False, False)
    assert shown["explanation"].replace("`", "") in text_of(page)
    timeline = relay.cli("show").stdout.rpartition("Timeline")[2].splitlines()[1:]
    assert timeline
    assert all(text_of(line) in text_of(page) for line in timeline)


def test_a_prompt_whose_text_is_erased_reads_well(ui, world):
    hook = answered(world, bash("needle"))
    upkeep.erase(world.journal, math.inf)
    assert subjects(ui) == ["Bash permission no text kept"]
    page = text_of(ui.http.get(f"/prompt/{hook.prompt.id}").text)
    assert ("text has been erased" in page, "answered (allow)" in page) == (True, True)
    assert not re.search("needle|None", page)
    assert ui.http.get(f"/prompt/{hook.tag}").status_code == 404  # a tag is used again in time


def test_a_failure_is_put_in_words_with_advice_wherever_it_shows(ui, world):
    world.journal.append(None, Faulted("Stop", "<Odd>"))
    world.wait(1)
    hook = world.fire(bash())
    world.journal.append(hook.prompt.id, Failed(Why.SEND_FAILED, "ConnectionRefusedError"))
    for path in ("/", "/journal/failures", f"/prompt/{hook.prompt.id}"):
        assert "could not be reached. Check the network" in ui.http.get(path).text, path
    assert ui.rows("/journal/failures")[1][-1].endswith("report it if it recurs. <Odd>")


@pytest.mark.parametrize("name", ["BadToken", "Outdated", "DeskStopped", "Muted", "ChatChanged"])
def test_the_advice_goes_by_the_names_that_the_relay_records(name):
    sources = [*ROOT.glob("adapters/**/*.py"), *ROOT.glob("relay_fsm/**/*.py")]
    assert any(f'"{name}"' in path.read_text() for path in sources if path.parent.name != "ui")
    assert advice(name) != UNFORESEEN


def test_an_unreadable_payload_and_each_kind_of_journal_error_have_advice():
    for error in (PayloadError, JournalError, *JournalError.__subclasses__()):
        assert advice(error.__name__) != UNFORESEEN, error


def test_a_joined_machines_prompt_is_listed_with_it_and_has_a_page(ui, world):
    own = answered(world, bash(), 5, "y").prompt
    opened = Opened(*own[2 : 2 + len(Opened._fields)])._replace(machine="box")
    with world.journal.write() as writer:
        writer.open("abc@box", opened, {})
        writer.append("abc@box", Failed(Why.ERROR))
    assert [row[1] for row in ui.rows("/history")] == ["box:project", "project"]
    link = re.search(r'href="(/prompt/abc[^"]*)"', ui.http.get("/history").text)[1]
    assert "Bash permission in box:project" in text_of(ui.http.get(link).text)

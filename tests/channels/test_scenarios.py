"""One suite for every channel. Nothing here may ask which one it runs over."""

import pytest

from tests.channels.phones import HAS_BEEN_READ, WAYS
from tests.support.payloads import bash, form, plan, question, questions, result_of, turn
from tests.support.relay import tag_of
from tests.support.waiting import wait_until

ALLOW = {"behavior": "allow"}
TOPPINGS = question("Which toppings?", "Ham", "Egg", "Kale", multiple=True)


def answers(hook):
    return list(hook.decision["updatedInput"]["answers"].values())


def test_a_permission_is_shown_literally_and_only_the_owner_answers(relay, phone):
    command = "ls *.py ~/_a_ || echo `date` '<b>&amp;' 🚀 **done**"
    hook = relay.hook(bash(command))
    prompt = phone.sees(command)
    for text in ("y", f"{tag_of(phone.text(prompt))} y", "status", "meet at the lighthouse"):
        phone.intrude(prompt, text)

    phone.say("not now", quote=prompt)

    assert hook.decision["behavior"] == "deny"
    assert hook.decision["message"].endswith("not now")
    phone.sees("🚫 Denied")
    assert (phone.buzzes(), len(relay.sql("SELECT * FROM heard"))) == (1, 1)
    assert b"lighthouse" not in relay.bytes_on_disk()


def test_a_command_too_long_for_the_chat_is_split_and_attached(relay, phone):
    hook = relay.hook(bash("echo " + "größer🚀 " * 4000 + "the-end"))
    phone.approve(phone.sees("(5/5)", "the-end"))
    assert hook.decision == ALLOW
    assert len(phone.attachments()) == 1


def test_questions_take_votes_and_the_owners_own_words(relay, phone):
    asked = question("Which database?", "Postgres", "SQLite"), TOPPINGS, question("Name?", "a", "b")
    hook = relay.hook(questions(*asked))
    polls = [phone.sees_poll(one["question"]) for one in asked]

    phone.vote(polls[0], 1)
    phone.vote(polls[1], 0, 2)
    phone.say("done", quote=polls[1])
    phone.say("call it Zoë", quote=polls[2])

    assert answers(hook) == ["SQLite", "Ham, Kale", "call it Zoë"]
    wait_until(lambda: all(map(phone.is_closed, polls)), "the polls to close")


def test_a_plan_is_approved_by_a_vote(relay, phone):
    hook = relay.hook(plan())
    phone.vote(phone.sees_poll("Go ahead?"), 1)
    assert hook.decision["updatedPermissions"][0]["mode"] == "acceptEdits"


def test_a_form_is_checked_filled_and_submitted(relay, phone):
    size = {"type": "string", "enum": ["small", "large"]}
    hook = relay.hook(form({"count": {"type": "integer", "maximum": 5}, "size": size}, ["count"]))
    prompt = phone.sees("has a form")
    phone.vote(phone.sees_poll("size"), 1)
    phone.say("count: 99", quote=prompt)
    phone.sees("count was not set")

    phone.say("count: 3", quote=prompt)
    phone.approve(prompt)

    assert hook.output["hookSpecificOutput"]["content"] == {"count": 3, "size": "large"}


def test_a_finished_turn_gives_more_and_is_continued(relay, phone):
    hook = relay.hook(turn("**Done.** " + "word " * 400 + "finis"))
    prompt = phone.sees("has finished")
    phone.say("more", quote=prompt)
    phone.sees("finis", "word word")
    phone.say("weiter so 🚀", quote=prompt)
    assert hook.finish().status == 2
    assert "> weiter so 🚀" in hook.stderr


def test_each_reply_finds_its_own_prompt(relay, phone):
    hooks = [relay.hook(bash(f"job {n};")) for n in range(3)]
    prompts = [phone.sees(f"job {n};") for n in range(3)]
    phone.say("y")
    phone.sees("more than one prompt is waiting")

    phone.approve(prompts[2])
    phone.say(f"{tag_of(phone.text(prompts[0]))} n")
    phone.sees("🚫 Denied")
    phone.say("y", quote=prompts[0])
    phone.sees("you had already answered")
    assert hooks[1].is_running
    phone.say("y", quote=prompts[1])

    assert [hook.decision["behavior"] for hook in hooks] == ["deny", "allow", "allow"]


# A bot cannot see all that is said in a Telegram group; test_telegram.py has that case.
@pytest.mark.parametrize("way", [way for way in WAYS if way != "telegram-group"])
def test_a_plain_yes_answers_the_only_prompt(relay, phone):
    hook = relay.hook(bash())
    relay.wait_for_row(HAS_BEEN_READ)
    phone.say("y")
    assert hook.decision == ALLOW


def test_prompts_are_handed_back(relay, phone):
    relay.set_idle(61)
    settled, left = relay.hook(bash("first")), relay.hook(questions(agent_id="helper"))
    phone.sees("first")
    poll = phone.sees_poll("Which database?")

    relay.hook(result_of(bash("first")))
    assert settled.output is None
    relay.set_idle(0.5)

    assert left.output is None
    assert relay.outcomes(2) == ["answered at the Mac", "back at the Mac"]
    wait_until(lambda: phone.is_closed(poll), "the poll to close")


def test_a_new_desk_carries_on(relay, phone):
    hook = relay.hook(questions())
    poll = phone.sees_poll("Which database?")
    relay.wait_for_row("SELECT 1 FROM posts WHERE role = 'poll' AND ref IS NOT NULL")
    desk = relay.desk()
    desk.kill()

    phone.vote(poll, 1)

    def was_told():
        return any("one may be lost" in text for text in phone.texts())

    wait_until(lambda: was_told() or not hook.is_running, "the answer, or word that it is lost")
    if was_told():
        phone.say("2", quote=poll)
    assert answers(hook) == ["SQLite"]
    assert relay.outcomes(1) == ["answered"]
    wait_until(lambda: phone.is_closed(poll), "the poll to close")
    assert relay.desk().pid != desk.pid


def test_an_outage_is_survived_and_announced(relay, phone):
    phone.fail_next_send()
    hook = relay.hook(bash())
    relay.wait_for_row("SELECT 1 FROM waiting")
    phone.cut_off()
    phone.sees("Replies were cut off")

    phone.say(f"{relay.wait_for_row('SELECT tag FROM waiting')['tag']} y")

    assert hook.decision == ALLOW

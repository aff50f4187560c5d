"""Which prompt a reply belongs to."""

import re

import pytest

from relay_fsm.core.chat import Flaw
from relay_fsm.ports import ChannelError, ForeignMessage, Link
from tests.support.fakes import Shown
from tests.support.payloads import bash, plan, questions, recorded, subagent_bash, turn

ALLOW = {"behavior": "allow"}
UNKNOWN = Shown("unknown", None, 0)
LONG_COMMAND = "echo " + "word " * 1000


def why(text):
    """The reason that a hint gives, or None for any other message."""
    found = re.match(r"Not used: (.*)\. To answer, reply to the prompt itself", text)
    return found and found[1]


def test_three_prompts_answered_out_of_order_each_get_their_own_answer(world):
    one, two, three = (world.fire(bash(f"step {n}")) for n in (1, 2, 3))
    world.say("not three", quote=three.message)
    world.react(one.message)
    world.say(f"{two.tag} n")
    assert one.decision == ALLOW
    assert two.decision == {"behavior": "deny", "message": "The user denied this from their phone."}
    assert three.decision["message"].endswith("Their reason: not three")


@pytest.mark.parametrize("form", ["[{}] y", "{} y", "[{}]y", "{}: Yes!", " {}\ny"])
@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_a_tag_picks_its_prompt(world, form, case):
    other, hook = world.fire(bash("one")), world.fire(bash("two"))
    world.say(form.format(case(hook.tag)))
    assert (hook.decision, other.is_running) == (ALLOW, True)


def test_a_tag_that_quotes_another_prompt_gets_a_hint(world):
    one, two = world.fire(bash("one")), world.fire(bash("two"))
    [hint] = world.say(f"{one.tag} y", quote=two.message)
    assert "not the same prompt" in why(hint)
    assert (one.is_running, two.is_running) == (True, True)


@pytest.mark.parametrize("text", ["[0000] y", "[0000] do it differently", "0000 y", "{tag}"])
def test_an_unknown_or_bare_tag_never_answers(world, text):
    hook = world.fire(bash())
    world.wait(3)
    [hint] = world.say(text.format(tag=hook.tag))
    assert ("no answer after it" if text == "{tag}" else "no prompt here has that tag") in why(hint)
    assert hook.is_running


def test_the_tag_of_a_held_prompt_is_unknown(world):
    world.computer.idle = 0
    hook = world.fire(bash())
    assert world.say(f"[{hook.tag}] y") == ["Nothing is waiting for an answer."]
    assert hook.prompt.state == "held"


def test_approving_an_ended_prompt_leaves_its_successor_open(world):
    world.settings["wait"] = 300
    first = world.fire(bash("one"))
    world.wait(301)
    second = world.fire(bash("two"))
    assert world.react(first.message) == [
        f"[{first.tag}] Not used: this had ended. Timed out. It waits at the computer."
    ]
    assert second.is_running


def test_a_change_of_mind_is_told_that_the_first_answer_stands(world):
    hook = world.fire(bash())
    world.react(hook.message, "👍")
    [notice] = world.react(hook.message, "👎")
    assert notice.endswith("you had already answered. Allowed.")


def test_a_yes_typed_offline_does_not_approve_the_next_prompt(world):
    world.settings["wait"] = 300
    world.fire(bash("one"))
    world.wait(10)
    typed_offline = world.reply("y")
    world.wait(400)
    second = world.fire(bash("two"))
    world.wait(60)

    [hint] = world.hear(typed_offline)

    assert "an earlier prompt" in why(hint)
    assert f"[{second.tag}] project: two (1 min)" in hint
    world.wait(3)
    assert "an earlier prompt" in why(world.say("y")[0])
    assert "understood" in why(world.react(world.chat[-1])[0])
    assert second.is_running


def test_unquoted_text_denies_and_the_receipt_says_so(world):
    hook = world.fire(bash())
    world.wait(2)
    [receipt] = world.say("how is it going?")
    assert hook.decision["behavior"] == "deny"
    assert "Denied, with your message as the reason" in receipt


@pytest.mark.parametrize(("delay", "counts"), [(1.9, False), (2, True)])
def test_plain_text_needs_reading_time(world, delay, counts):
    hook = world.fire(bash())
    world.wait(30)
    world.say("y", ago=30 - delay)
    assert (hook.decision == ALLOW) is counts


def test_plain_text_never_picks_between_two_prompts(world):
    hooks = [world.fire(bash(name)) for name in ("one", "two")]
    world.wait(30)
    [hint] = world.say("y")
    assert why(hint) == "more than one prompt is waiting"
    assert all(hook.tag in hint and hook.is_running for hook in hooks)


@pytest.mark.parametrize(
    ("ending", "delay", "counts"),
    [("n", 4.9, False), ("n", 5, True), ("dismiss", 9.9, False), ("dismiss", 10, True)],
)
def test_plain_text_waits_for_the_last_prompt_to_fade(world, ending, delay, counts):
    world.say(ending, quote=world.fire(bash("one")).message)
    hook = world.fire(bash("two"))
    world.wait(delay)
    world.say("y")
    assert (hook.decision == ALLOW) is counts


def test_a_prompt_that_never_reached_the_phone_does_not_linger(world):
    world.computer.idle = 0
    world.fire(bash("one"))
    world.fire(recorded("Interrupt"))
    world.computer.idle = 100
    hook = world.fire(bash("two"))
    world.wait(4)
    world.say("y")
    assert hook.decision == ALLOW


@pytest.mark.parametrize(
    ("interruption", "reason"), [("help", "something else"), ("second relay", "someone else")]
)
def test_plain_text_needs_the_prompt_to_be_the_latest_message(world, interruption, reason):
    hook = world.fire(bash())
    world.wait(3)
    world.say("help") if interruption == "help" else world.hear(ForeignMessage("theirs"))
    world.wait(3)
    assert reason in why(world.say("y")[0])
    assert hook.is_running


def test_more_belongs_to_its_prompt(world):
    hook = world.fire(bash())
    world.wait(3)
    world.say("more")
    world.say("y")
    assert hook.decision == ALLOW


def test_text_written_under_another_message_does_not_count_once_the_prompt_is_last_again(world):
    hook = world.fire(bash())
    world.hear(ForeignMessage("theirs"))
    world.wait(3)
    for_the_other_relay = world.reply("y")
    world.wait(1)
    world.say("more", quote=hook.message)
    assert why(world.hear(for_the_other_relay)[0])
    assert hook.is_running


@pytest.mark.parametrize("returns_first", ["prompt", "notice"])
def test_a_slow_message_that_lands_after_the_prompt_has_the_last_word(world, returns_first):
    world.sends_return = False
    world.settings["idle"] = 0
    world.say("y")
    hook = world.fire(bash())
    notice, prompt = world.jobs.pending
    prompt.run()
    for job in (prompt, notice) if returns_first == "prompt" else (notice, prompt):
        world.wait(1)
        world.jobs.finish(job)
    world.sends_return = True
    world.wait(3)
    assert why(world.say("y")[0])
    assert hook.is_running


def test_a_quoted_question_leaves_the_permission_alone(world):
    question, permission = world.fire(questions()), world.fire(bash())
    world.say("use DuckDB", quote=question.message)
    assert question.decision["updatedInput"]["answers"] == {"Which database?": "use DuckDB"}
    assert permission.is_running


def test_a_reply_delivered_twice_counts_once_across_restarts(world):
    hook = world.fire(questions())
    reply = world.reply("9999 ways", hook.message)
    assert len(world.hear(reply)) == 1
    world.restart_desk()
    assert world.hear(reply) == []


@pytest.mark.parametrize("emoji", ["❤️", "😂", "😮", "🙏"])
def test_other_reactions_decide_nothing_and_are_told_so(world, emoji):
    hook = world.fire(bash())
    assert "no clear yes or no" in world.react(hook.message, emoji)[0]
    assert hook.is_running


def test_an_empty_message_does_nothing(world):
    hook = world.fire(questions())
    assert world.say(" \n", quote=hook.message) == []
    assert hook.is_running


@pytest.mark.parametrize(
    ("flaw", "text", "notice"),
    [
        (Flaw.EDITED, "y", "An edit changes nothing"),
        (Flaw.VOICE, "", "Voice notes cannot be read"),
        (Flaw.CUT, "delete everything except", "too long to arrive whole"),
    ],
)
@pytest.mark.parametrize("quoted", [True, False])
def test_a_flawed_reply_gets_a_notice_and_is_not_used(world, flaw, text, notice, quoted):
    hook = world.fire(bash())
    world.wait(3)
    [said] = world.say(text, quote=hook.message if quoted else None, flaw=flaw)
    assert said.startswith(f"[{hook.tag}]")
    assert notice in said
    assert hook.is_running


def test_a_reply_that_overtakes_the_sends_response_is_kept(world):
    world.settings["idle"] = 0
    world.sends_return = False
    hook = world.fire(bash())
    [send] = world.jobs.pending
    send.run()
    world.react(hook.message)
    assert hook.is_running
    world.sends_return = True
    world.settle()
    assert hook.decision == ALLOW


def test_a_yes_before_the_last_part_is_never_applied(world):
    world.settings["idle"] = 0
    world.sends_return = False
    hook = world.fire(bash(LONG_COMMAND))
    world.jobs.finish(world.jobs.pending[0])
    early, delayed = (world.reply("👍", hook.message, reaction=True) for _ in range(2))
    world.hear(early)
    world.sends_return = True
    world.wait(1)
    world.hear(delayed)

    assert sum("came before the last part" in text for text in world.messages) == 2
    assert hook.is_running
    world.react([shown for shown in hook.said if "allows" in shown.text][-1])
    assert hook.decision == ALLOW


def test_a_yes_to_an_earlier_part_is_not_used_however_late_it_comes(world):
    hook = world.fire(bash(LONG_COMMAND))
    world.wait(60)
    assert "came before the last part" in world.react(hook.said[0])[0]
    assert "came before the last part" in world.say(f"{hook.tag} y", was_delayed=True)[0]
    assert hook.is_running
    world.react(hook.said[0], "👎")
    assert hook.decision["behavior"] == "deny"


def test_the_last_part_can_be_answered_from_a_phone_whose_clock_is_slow(world):
    hook = world.fire(bash(LONG_COMMAND))
    world.react(hook.said[-1], ago=120)
    assert hook.decision == ALLOW


def test_a_reply_to_someone_elses_message_gets_a_hint(world):
    hook = world.fire(bash())
    world.wait(3)
    assert why(world.say("y", quote=UNKNOWN)[0])
    assert hook.is_running


def test_a_reply_to_a_copy_whose_response_was_lost_gets_a_hint(world):
    world.channel.failures.append(ChannelError("Lost.", name="Lost", unsure=True))
    hook = world.fire(bash())
    world.wait(3)
    lost, retried = hook.said
    assert why(world.react(lost)[0])
    world.react(retried)
    assert hook.decision == ALLOW


def test_status_lists_what_waits_oldest_first(world):
    first = world.fire(bash("make test"))
    world.wait(125)
    second = world.fire(turn("All green.\nDetails follow.", session_id="two"))
    assert world.say("Status.") == [
        f"Waiting:\n[{first.tag}] project: make test (2 min)\n"
        f"[{second.tag}] project (#two): All green. (0 s)\nAway is off. The connection is fine."
    ]


@pytest.mark.parametrize("command", ["status", "away", "back", "help"])
def test_under_a_fast_clock_a_command_works_or_is_told_why_not(world, command):
    hook = world.fire(bash())
    world.wait(3)
    [response] = world.say(command, ago=400)
    assert ("one of the clocks is wrong" in response) == (command in ("away", "back"))
    assert not world.journal.flag("away")
    assert "clock" not in world.say(command, ago=299)[0]
    assert hook.is_running


def test_notices_stop_at_ten_a_minute_but_answers_and_endings_do_not(world):
    one, _ = world.fire(bash("one")), world.fire(bash("two"))
    assert sum(len(world.say("y")) for _ in range(15)) == 10
    assert world.messages[-1].endswith("replies that are not used.")
    assert "✓ Allowed" in world.react(one.message)[0]
    world.wait(60)
    assert len(world.say("y")) == 1


def test_text_that_belongs_to_no_prompt_is_not_stored(world):
    assert world.say("my private thought") == ["Nothing is waiting for an answer."]
    assert "private thought" not in world.stored()


def is_a_plain_yes_taken(world, after=12, **more):
    hook = world.fire(bash("rm -rf /"))
    world.wait(after)
    [response] = world.say("ok", **more)
    assert bool(why(response)) == hook.is_running
    if hook.is_running:
        world.react(hook.message, "👎")
    world.wait(10)
    return hook.decision == ALLOW


def test_plain_text_may_be_for_another_speaker_until_the_owner_has_long_moved_on(world):
    world.hear(ForeignMessage("theirs"))
    world.wait(1)
    assert [is_a_plain_yes_taken(world, after) for after in (12, 12, 280)] == [False, False, True]
    world.hear(ForeignMessage("theirs again"))
    world.wait(3600)
    assert not is_a_plain_yes_taken(world)


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("first", [bash("ls"), turn(), questions()], ids=["tool", "turn", "ask"])
def test_plain_text_may_be_typed_offline_for_any_prompt_that_went_unanswered(
    world, first, restarts
):
    world.settings["wait"] = 300
    world.fire(first | {"session_id": "another"})
    world.wait(4000)
    assert not is_a_plain_yes_taken(world)
    if restarts:
        world.restart_desk()
    assert is_a_plain_yes_taken(world), "the reaction showed that the phone had moved on"


def test_an_unanswered_prompt_is_not_hidden_by_one_that_was_answered_beside_it(world):
    world.settings["wait"] = 300
    _, answered = world.fire(bash("one")), world.fire(bash("two"))
    world.react(answered.message)
    world.wait(400)
    assert not is_a_plain_yes_taken(world)


def test_plain_text_that_waited_on_the_phone_never_counts(world):
    assert [is_a_plain_yes_taken(world, was_delayed=flag) for flag in (True, False)] == [
        False,
        True,
    ]


@pytest.mark.parametrize("text", ["4", "more", "reveal"])
def test_a_reaction_to_any_notice_decides_nothing(world, text):
    hook = world.fire(plan())
    world.say(text, quote=hook.message)
    assert why(world.react(world.chat[-1])[0])
    assert hook.is_running


@pytest.mark.parametrize("quote", [None, UNKNOWN], ids=["plain", "quoting itself"])
@pytest.mark.parametrize("chat", ["world", "notes"])
def test_a_quick_second_message_is_told_that_it_was_not_passed_on(request, chat, quote):
    world = request.getfixturevalue(chat)
    hook = world.fire(turn())
    world.say("run the migration", quote=hook.message)
    world.wait(1.5)
    [notice] = world.say("on staging, not production", quote)
    assert notice.startswith(f"[{hook.tag}] Not used: your message before this one was the answer")
    assert "staging" not in world.stored()


@pytest.mark.parametrize("caption", ["", "fix this", "y"])
@pytest.mark.parametrize("chat", ["world", "notes"])
def test_a_picture_is_not_passed_on_and_nor_is_its_caption(request, chat, caption):
    world = request.getfixturevalue(chat)
    hook = world.fire(turn())
    [notice] = world.say(caption, quote=hook.message, has_attachment=True)
    assert "pictures, files and forwards cannot be passed on" in notice
    assert hook.is_running


def test_a_thumbs_up_on_a_notice_that_a_reply_was_not_used_approves_nothing(world):
    hook = world.fire(bash())
    world.say("n", quote=hook.message, flaw=Flaw.EDITED)
    notice = world.chat[-1]
    assert why(world.react(notice)[0])
    world.say("y", quote=notice)
    assert hook.decision == ALLOW


@pytest.mark.parametrize("text", ["ok", "👍"])
@pytest.mark.parametrize("quotes_it", [False, True])
def test_an_ok_to_a_notice_approves_nothing(world, text, quotes_it):
    hook = world.fire(bash())
    world.say("no, see this", quote=hook.message, has_attachment=True)
    world.wait(3)
    assert why(world.say(text, quote=world.chat[-1] if quotes_it else None)[0])
    assert hook.is_running


@pytest.mark.parametrize("how", ["quote", "tag", "plain"])
def test_a_yes_for_one_turn_never_reaches_the_next(world, how):
    first = world.fire(turn("Shall I run the tests?"))
    second = world.fire(turn("Shall I drop the table?"))
    world.wait(3)
    text = f"{first.tag} yes" if how == "tag" else "yes"
    assert world.say(text, quote=first.message if how == "quote" else None)
    assert second.is_running


def test_a_quick_change_of_mind_is_told_that_the_first_answer_stands(world):
    hook = world.fire(bash())
    world.react(hook.message)
    assert world.say("no")[0].startswith(f"[{hook.tag}]")


def test_a_reply_over_64_kb_is_not_used(world):
    hook = world.fire(turn())
    assert "too long" in world.say("é" * 32_769, quote=hook.message)[0]
    assert hook.is_running


def test_a_status_too_long_for_one_message_comes_whole(world):
    for number in range(12):
        world.fire(bash("削" * 100, session_id=f"s{number}"))
    assert world.say("status")[-1].endswith("The connection is fine.")


@pytest.mark.parametrize("text", ["status", "y"])
def test_no_list_gives_away_the_tag_of_a_prompt_that_has_yet_to_be_shown(world, text):
    world.hear(ChannelError("Down.", name="Down"))
    hook = world.fire(plan())
    world.say(text)
    [listing] = [text for text in world.hear(Link.CONNECTED) if "not sent yet" in text]
    assert "project: Plan (0 s, not sent yet)" in listing
    assert hook.tag not in listing


def test_a_tag_from_the_computer_answers_nothing_before_the_phone_has_its_prompt(world):
    world.hear(ChannelError("Down.", name="Down"))
    hook = world.fire(bash())
    world.wait(60)
    world.hear(Link.CONNECTED)
    assert "came before the last part" in world.say(f"{hook.tag} y", queued=30)[0]
    world.say(f"{hook.tag} y", ago=120)
    assert hook.decision == ALLOW, "a phone's slow clock is no reason to refuse it"


@pytest.mark.parametrize("chat", ["world", "notes"])
@pytest.mark.parametrize("first", ["status", "y", "0000 y", "/stauts"])
def test_a_list_of_the_one_prompt_does_not_spoil_a_plain_yes(request, chat, first):
    world = request.getfixturevalue(chat)
    hook = world.fire(bash())
    assert world.say(first)
    world.wait(3)
    world.say("y")
    assert hook.decision == ALLOW


def test_a_status_that_lists_anything_else_does_spoil_it(world):
    world.computer.idle = 0
    world.fire(subagent_bash("make deploy", session_id="other"))
    world.computer.idle = 1000
    world.wait(2)
    hook = world.fire(bash())
    assert "make deploy" in world.say("status")[0]
    world.wait(3)
    assert "something else" in why(world.say("y")[0])
    assert hook.is_running

"""Sends that fail, replies that cannot arrive, sleep, and a desk that dies."""

import pytest

from relay_fsm.ports import ChannelError, Link, Unreadable
from tests.support.payloads import bash, form, questions, subagent_bash, turn

REFUSED = ChannelError("Refused.", name="Refused")
DOWN = ChannelError("Start it.", name="ConnectionRefusedError")


def lines(world):
    return [(line["outcome"], line.get("error")) for line in world.log()]


def test_a_prompt_times_out_with_no_decision(world):
    world.settings["wait"] = 300
    hook = world.fire(questions())
    assert world.wait(299) == []
    assert world.wait(1) == [
        f"[{hook.tag}] Timed out. It waits at the computer.\nproject: Which database?"
    ]
    assert (hook.is_running, hook.output) == (False, None)
    assert {shown.retired for shown in hook.said[:2]} == {"Timed out. It waits at the computer."}


def test_a_refused_send_is_retried_and_the_wait_counts_from_the_sending(world):
    world.settings["wait"] = 300
    world.channel.failures.extend([REFUSED] * 3)
    hook = world.fire(bash())
    world.wait(10)
    assert len(hook.said) == 1
    assert hook.prompt.deadline == hook.message.time + 300


@pytest.mark.parametrize(("wait", "gives_up"), [(300, 30), (10, 10)])
def test_a_send_that_keeps_failing_frees_a_hidden_dialog_and_is_owned_up_to(world, wait, gives_up):
    world.settings["wait"] = wait
    world.channel.failure = REFUSED
    hook = world.fire(subagent_bash())
    world.wait(40)
    assert hook.prompt.waited == gives_up
    assert lines(world) == [("send failed", None), ("error", "Refused")]
    world.channel.failure = None
    [apology] = world.wait(100)
    assert apology.startswith(
        f"⚠ One prompt could not be sent here, and got no answer:\n[{hook.tag}]"
    )


def test_all_that_could_not_be_sent_is_owned_up_to_once_and_in_status(world):
    world.hear(DOWN)
    hooks = [world.fire(subagent_bash(f"step {n}", session_id=f"s{n}")) for n in range(3)]
    world.wait(600)
    world.restart_desk()
    [apology] = world.wait(60)
    world.restart_desk()
    assert world.wait(60) == []
    [status] = world.say("status")
    assert all(f"[{hook.tag}]" in text for hook in hooks for text in (apology, status))


@pytest.mark.parametrize("seconds", [30, 35, 40, 1000])
@pytest.mark.parametrize("trouble", ["rate limit", "outage", "refusals"])
@pytest.mark.parametrize("request_", [bash(), turn()], ids=["permission", "turn"])
def test_a_prompt_that_blocks_nobody_outlasts_passing_trouble(world, request_, trouble, seconds):
    if trouble == "rate limit":
        world.channel.failures.append(ChannelError("Slow.", name="Limit", retry_after=seconds))
    elif trouble == "outage":
        world.hear(DOWN)
    else:
        world.channel.failure = REFUSED
    hook = world.fire(request_)
    assert world.wait(seconds - 1) == []
    world.channel.failure = None
    if trouble == "outage":
        world.hear(Link.CONNECTED)
    world.wait(30)
    world.react(hook.message)
    assert hook.prompt.taken


def test_a_hundred_prompts_go_out_at_the_channels_pace(world):
    send, refusals = world.channel.send, []

    def one_a_second(item):
        if world.chat and world.now < world.chat[-1].time + 1:
            refusals.append(item)
            raise ChannelError("Slow.", name="RateLimit", retry_after=1)
        return send(item)

    world.channel.send = one_a_second
    hooks = [world.fire(bash(f"step {n}", session_id=f"s{n}"), settle=False) for n in range(100)]
    world.wait(10)
    world.say("status")
    world.wait(1)
    assert "not sent yet" in world.messages[-1], "a response does not join the end of the queue"
    world.wait(95)
    assert [hook.prompt.state for hook in hooks] == ["sent"] * 100
    assert len(refusals) <= 16


def test_a_send_refused_for_good_ends_the_prompt_at_once(world):
    world.channel.failure = ChannelError("Verify it.", name="UntrustedIdentity", final=True)
    assert not world.fire(bash()).is_running
    assert world.desk.health.trouble == "Verify it."


def test_a_prompt_that_partly_arrived_is_announced_when_the_channel_recovers(world):
    world.channel.failures.append(None)
    world.channel.failure = REFUSED
    hook = world.fire(subagent_bash("word " * 600))
    world.wait(200)
    world.channel.failure = None
    [notice] = world.wait(200)
    assert notice.startswith(f"[{hook.tag}] ⚠ This could not be sent properly.")


def test_an_ending_that_keeps_failing_slows_down_until_the_channel_shows_life(world):
    world.settings["wait"] = 300
    hook = world.fire(bash())
    world.channel.failure = ChannelError("Lost.", name="Lost", unsure=True)
    assert len(world.wait(3600)) <= 15
    world.channel.failure = None
    assert world.say("help")[0].startswith(f"[{hook.tag}] Timed out")


def test_a_command_is_answered_at_once_however_long_responses_had_been_failing(world):
    world.channel.failure = REFUSED
    world.say("help")
    world.wait(100)
    world.channel.failure = None
    assert world.say("status")[-1].startswith("Nothing is waiting")


@pytest.mark.parametrize("how", [{"unsure": True}, {"final": True}])
def test_an_agents_message_stops_at_the_first_part_that_fails(world, how):
    world.channel.failures.append(ChannelError("No.", name="No", **how))
    world.desk._outbox.notices.say_for_agent("word " * 600)
    assert len(world.wait(10)) == ("unsure" in how)


def test_a_failed_poll_fails_nothing(world):
    world.channel.failures.extend([None, ChannelError("No.", name="BadPoll", final=True)])
    hook = world.fire(questions())
    world.wait(5)
    assert (hook.polls, world.desk.health.trouble) == ([], "")
    world.say("2")
    assert hook.decision["updatedInput"]["answers"] == {"Which database?": "SQLite"}


def test_a_rate_limited_poll_is_sent_later(world):
    world.channel.failures.extend([None, ChannelError("Slow.", name="RateLimit", retry_after=3)])
    hook = world.fire(questions())
    world.wait(3)
    assert len(hook.polls) == 1


def test_a_rate_limit_pauses_every_send(world):
    world.channel.failures.append(ChannelError("Slow.", name="RateLimit", retry_after=12))
    world.fire(bash("one"))
    world.fire(bash("two"))
    assert world.wait(11) == []
    assert [len(world.wait(1)) for _ in range(2)] == [1, 1]


def test_one_slow_send_holds_up_neither_replies_nor_other_prompts(world):
    world.settings["idle"] = 0
    world.sends_return = False
    world.fire(bash("slow"))
    stuck = world.jobs.pending.pop()
    world.sends_return = True
    hook = world.fire(bash("quick"))
    assert "✓ Allowed" in world.react(hook.message)[0]
    assert not stuck.has_run


@pytest.mark.parametrize(("request_", "gap"), [(subagent_bash(), 59), (bash(), 70), (turn(), 3000)])
def test_a_gap_is_survived_and_announced(world, request_, gap):
    hook = world.fire(request_)
    world.hear(DOWN)
    world.wait(gap)
    world.hear(Link.CONNECTED)
    [notice] = world.wait(3)
    assert "one may be lost" in notice
    assert hook.tag in notice
    assert "understood" in world.react(world.chat[-1])[0], "which approves nothing"
    assert hook.is_running


def test_a_gap_needs_no_notice_once_the_queued_reply_has_come(world):
    hook = world.fire(bash())
    world.restart_desk()
    world.react(hook.message)
    assert world.wait(10) == []
    assert hook.decision == {"behavior": "allow"}


def test_a_long_gap_frees_a_hidden_dialog_and_is_announced_afterwards(world):
    hook = world.fire(subagent_bash())
    for _ in range(6):
        world.hear(DOWN)
        world.wait(10)
    assert (hook.is_running, lines(world)) == (False, [("stream ended", None)])
    assert "Replies were not getting through" in world.hear(Link.CONNECTED)[0]


def test_an_unreachable_daemon_is_an_error_and_hides_no_further_dialog(world):
    world.hear(DOWN)
    world.fire(subagent_bash())
    world.wait(30)
    assert lines(world) == [("error", None), ("error", "ConnectionRefusedError")]
    assert not world.fire(subagent_bash()).is_running


def test_a_hopeless_outage_is_tried_once_more_for_each_prompt(world):
    missing = ChannelError("Install it.", name="FileNotFoundError", final=True)
    world.hear(missing)
    world.wait(1)
    hook = world.fire(bash())
    assert hook.is_running
    world.hear(missing)
    assert not hook.is_running


def test_after_a_sleep_overdue_prompts_end_before_queued_replies_are_read(world):
    world.settings["wait"] = 300
    hook = world.fire(bash())
    queued = world.reply("y", hook.message)
    world.now += 1200
    ending, notice = world.hear(queued)
    assert "Timed out" in ending
    assert "Not used" in notice
    assert hook.output is None


def test_unreadable_replies_are_reported_once_and_in_status(world):
    world.fire(bash())
    assert world.hear(Unreadable("Update it.")) == ["⚠ Your replies are not arriving. Update it."]
    assert world.hear(Unreadable("Update it.")) == []
    assert world.desk.health.trouble == "Update it."
    world.say("help")
    assert world.desk.health.trouble == ""


def test_a_new_desk_sends_the_parts_and_the_ending_that_the_last_one_owed(world):
    world.settings["idle"] = 0
    world.sends_return = False
    hook = world.fire(bash("word " * 900))
    world.jobs.finish(world.jobs.pending[0])
    world.restart_desk()
    world.sends_return = True
    world.settle()
    assert [n for n in (1, 2, 3) for shown in hook.said if f"({n}/3)" in shown.text] == [1, 2, 3]

    world.desk.hear(world.reply("y", hook.said[-1]))
    hook.look()
    world.restart_desk()
    assert "✓ Allowed" in world.wait(1)[0]


def test_a_hook_lets_go_of_a_hidden_dialog_when_no_desk_takes_it(world):
    hook = world.fire(form(), settle=False)
    world.now += 4.9
    hook.look()
    assert hook.is_running
    world.now += 0.1
    hook.look()
    assert not hook.is_running
    assert lines(world) == [("error", "DeskUnavailable")]


def test_a_hook_keeps_its_own_deadline(world):
    world.settings["wait"] = 300
    hook = world.fire(bash())
    world.now += 300
    hook.look()
    assert (hook.is_running, lines(world)) == (False, [("timed out", None)])


def test_many_endings_share_messages_and_none_is_left_out(world):
    world.settings["wait"] = 300
    hooks = [world.fire(bash("削" * 100, session_id=f"s{n}")) for n in range(30)]
    notices = world.wait(300)
    assert len(notices) == 8
    assert all(f"[{hook.tag}] Timed out" in "".join(notices) for hook in hooks)


def test_a_notice_outlasts_a_rate_limit(world):
    hook = world.fire(turn())
    world.channel.failures.append(ChannelError("Slow.", name="Limit", retry_after=300))
    world.say("run the migration", quote=hook.message)
    world.say("on staging, not production")
    assert any("Not used" in text for text in world.wait(310))


def test_a_turn_whose_session_closed_in_an_outage_is_owned_up_to(world):
    world.hear(DOWN)
    hook = world.fire(turn())
    world.wait(60)
    hook.kill()
    world.wait(60)
    world.hear(Link.CONNECTED)
    world.wait(5)
    [apology] = world.messages
    assert "could not be sent" in apology
    assert f"[{hook.tag}]" in apology


def with_a_slow_send(world):
    """A prompt, and the job that sends it, which returns only once it is pending again."""
    world.settings["idle"] = 0
    world.sends_return = False
    hook = world.fire(subagent_bash())
    world.sends_return = True
    return hook, world.jobs.pending.pop()


def test_a_prompt_that_arrives_after_it_was_given_up_gets_an_ending_and_no_apology(world):
    hook, slow = with_a_slow_send(world)
    world.wait(40)
    world.jobs.pending.append(slow)
    world.wait(5)
    assert not any("could not be sent here" in text for text in world.messages)
    assert world.messages[-1].startswith(f"[{hook.tag}] ⚠")


def test_a_send_that_is_refused_long_after_its_prompt_was_given_up_is_owned_up_to(world):
    hook, slow = with_a_slow_send(world)
    world.wait(600)
    world.channel.failures.append(REFUSED)
    world.jobs.pending.append(slow)
    [apology] = world.wait(5)
    assert "could not be sent here" in apology
    assert f"[{hook.tag}]" in apology

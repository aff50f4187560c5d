import pytest

from relay_fsm.core.bridge.agent import Outcome, Result
from relay_fsm.core.bridge.machines import Mode
from relay_fsm.core.chat import Flaw
from relay_fsm.journal import bridge
from relay_fsm.ports import ChannelError
from tests.bridge.scene import ADA, BOB, GROUP, MARK, OWNER, STRANGER, BridgeWorld
from tests.support import payloads


@pytest.fixture
def world(tmp_path):
    with BridgeWorld(tmp_path) as world:
        yield world


def standing(world, number):
    return next(
        s for s in bridge.status(world.journal, world.config)["senders"] if s["sender"] == number
    )


def test_each_contact_has_a_history_of_their_own(world):
    assert world.talk(ADA, "One", "Eins") == [f"{MARK} Eins"]
    world.talk(BOB, "Two", "Zwei")
    world.talk(ADA, "Three", "Drei")
    assert [run.task.history for run in world.agent.runs] == [
        (),
        (),
        ({"message": "One", "answer": "Eins"},),
    ]


def test_a_slow_turn_shows_typing_and_delays_only_its_own_sender(world):
    world.write(ADA, "Slow")
    world.write(ADA, "Next")
    assert world.talk(BOB, "Quick", "Yes") == [f"{MARK} Yes"]
    hook = world.fire(payloads.bash("ls"))
    world.react(hook.message)
    assert hook.decision == {"behavior": "allow"}
    world.wait(25)
    assert world.typing(ADA) == 3

    [slow] = world.agent.running
    slow.answer("At last")
    world.settle()

    assert world.told(ADA) == [f"{MARK} At last"]
    assert [run.task.message for run in world.agent.running] == ["Next"]


@pytest.mark.parametrize("chat", [STRANGER, GROUP])
def test_strangers_and_groups_get_silence(world, chat):
    for text in ("Hello", "!status", f"!auth {world.key}"):
        assert world.write(chat, text) == []
    assert world.agent.runs == world.chat == []
    assert world.key not in world.stored()


@pytest.mark.parametrize("enabled", [True, False])
@pytest.mark.parametrize("text", ["!ask y", " !Status", "!DEAUTH", "!auth {}", "{}", "!auht {}"])
@pytest.mark.parametrize("how", ["plain", "quoted", "tagged", "edited"])
def test_the_owners_commands_never_answer_a_prompt(world, enabled, text, how):
    world.configure(bridge_enabled=enabled)
    hook = world.fire(payloads.bash("ls"))
    world.wait(3)
    text = f"[{hook.tag}] " * (how == "tagged") + text.format(world.key)

    said = world.say(
        text,
        hook.message if how == "quoted" else None,
        flaw=Flaw.EDITED if how == "edited" else None,
    )

    assert hook.prompt.is_open
    assert world.key not in world.stored()
    assert enabled or said == [
        'The chat bridge is off. "bridge_enabled" in config.json turns it on.'
    ]


def test_an_answer_to_the_owner_is_the_agents_and_a_yes_to_it_approves_nothing(world):
    world.write(OWNER, "!ask Shall I?")
    hook = world.fire(payloads.bash("rm -r build"))
    world.agent.running[0].answer("Shall I go on?")
    world.wait(30)
    assert world.messages[-1].startswith(MARK)
    assert world.messages[-1].endswith("│ Shall I go on?")
    world.say("y")
    assert hook.prompt.is_open


def test_the_owner_is_not_served_in_a_group(world):
    world.configure(group=GROUP)
    assert "does not serve groups" in world.write(OWNER, "!ask Hello")[0]
    assert world.agent.runs == []


def test_a_message_counts_once_across_restarts_and_a_backlog_starts_nothing(world):
    auth, hello = world.news(ADA, f"!auth {world.key}"), world.news(ADA, "Hello")
    for news in (auth, hello, hello):
        world.hear(news)
    world.write(ADA, "!deauth")
    world.restart_desk()
    for news in (auth, hello, world.news(ADA, "Old", ago=301)):
        world.hear(news)
    assert len(world.agent.runs) == 1
    assert standing(world, ADA)["mode"] == "restricted"
    assert "too late" in world.told(ADA)[-1]


ENDINGS = {
    "deauth": lambda world: world.write(ADA, "!deauth"),
    "time": lambda world: world.wait(300),
    "new key": lambda world: bridge.new_key(world.home),
    "lockout": lambda world: [world.write(ADA, "!auth x") for _ in range(5)],
    "not allowed": lambda world: world.configure(allow_elevated=False),
    "removed": lambda world: world.configure(allowed_contacts=(BOB,)),
    "not served": lambda world: bridge.serve(world.journal, world.config, [BOB]),
    "stopped": lambda world: bridge.set_running(world.journal, world.config, False),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_elevation_takes_its_turns_and_its_history_with_it(world, ending):
    world.write(ADA, f"!auth {world.key}")
    assert world.messages == [f"Chat bridge: {ADA} gave the key, and is elevated for 5 minutes."]
    world.talk(ADA, "Read it", "The secret is plum")
    world.write(ADA, "Running")
    world.write(ADA, "Queued")

    ENDINGS[ending](world)
    world.settle()

    assert world.agent.running == []
    assert [run.task.message for run in world.agent.runs] == ["Read it", "Running"]
    assert "plum" not in world.stored()
    assert not world.home.journal.with_name("journal.db-wal").read_bytes().count(b"plum")
    assert ending == "removed" or "may have done part" in world.told(ADA)[-1]
    world.configure(allow_elevated=True, allowed_contacts=(ADA, BOB))
    bridge.serve(world.journal, world.config, None)
    bridge.set_running(world.journal, world.config, True)
    assert standing(world, ADA)["mode"] == "restricted"


def test_a_second_key_does_not_prolong_a_running_turn(world):
    world.write(ADA, f"!auth {world.key}")
    world.wait(100)
    world.write(ADA, "Slow")
    world.write(ADA, f"!auth {world.key}")
    world.wait(201)
    assert world.agent.running == []
    assert "ran out of time" in world.told(ADA)[-1]
    assert standing(world, ADA)["mode"] == "elevated"


def test_the_two_modes_share_no_history_and_deauth_clears_both(world):
    world.talk(ADA, "Planted", "Noted")
    world.write(ADA, f"!auth {world.key}")
    world.talk(ADA, "Read it", "Secret")
    world.wait(300)
    world.talk(ADA, "Again", "No")
    world.write(ADA, "!deauth")
    world.talk(ADA, "Fresh", "Hello")
    tasks = [run.task for run in world.agent.runs]
    assert [[x["message"] for x in task.history] for task in tasks] == [[], [], ["Planted"], []]
    assert len({task.conversation for task in tasks}) == 3


def test_a_restart_resets_neither_elevation_nor_lockout_and_the_owner_hears_once(world):
    world.write(ADA, f"!auth {world.key}")
    world.channel.failure = ChannelError("Down.", name="Down")
    for _ in range(5):
        world.restart_desk()
        world.write(BOB, "!auth guess")
    world.channel.failure = None
    world.restart_desk()

    assert "Locked out for 15 minutes" in world.write(BOB, f"!auth {world.key}")[0]
    world.write(ADA, "Hello")
    assert world.agent.running[0].task.mode is Mode.ELEVATED
    world.wait(900)
    assert sum(f"{BOB} sent 5 wrong keys" in text for text in world.messages) == 1
    assert standing(world, BOB)["locked_until"] is None


def test_a_dead_desks_turn_is_not_run_again_and_the_contact_is_told(world):
    world.write(ADA, "Hello")
    world.restart_desk()
    world.wait(600)
    assert len(world.agent.runs) == 1
    [told] = world.told(ADA)
    assert "interrupted" in told


def test_an_answer_outlasts_a_failing_channel_and_its_desk(world):
    world.directory.failure = ChannelError("Down.", name="Down")
    assert world.talk(ADA, "Hello", "Hi") == []
    world.restart_desk()
    world.wait(200)
    world.directory.failure = None
    world.wait(600)
    assert world.told(ADA) == [f"{MARK} Hi"]
    assert not world.desk.is_busy


def test_only_the_owner_learns_why_the_agent_failed(world):
    for who in (ADA, OWNER):
        world.write(who, "!ask Hello")
        world.agent.running[0].result = Result(Outcome.FAILED, trouble="Not logged in.")
        world.settle()
    assert world.told(ADA) == [f"{MARK} The agent could not answer."]
    assert world.messages == ["The agent could not answer. Not logged in."]


def test_another_bridges_words_get_no_answer(world):
    assert world.write(ADA, world.talk(BOB, "Hello", "Hi")[0]) == []
    assert len(world.agent.runs) == 1


def test_events_hold_no_text_number_or_key(world):
    world.write(ADA, f"!auth {world.key}")
    world.talk(ADA, "Pineapple", "Mango")
    bridge.serve(world.journal, world.config, [ADA])
    events = str(world.journal.db.execute("SELECT * FROM events").fetchall())
    for secret in ("Pineapple", "Mango", ADA[2:], world.key, bridge.stored_key(world.home)):
        assert secret not in events


def test_the_switches_cannot_widen_the_configuration(world):
    with pytest.raises(ValueError, match="not in allowed_contacts"):
        bridge.serve(world.journal, world.config, [ADA, STRANGER])
    bridge.serve(world.journal, world.config, [BOB])
    assert world.write(ADA, "!status") == []
    assert "Restricted" in world.write(BOB, "!status")[0]
    bridge.serve(world.journal, world.config, [])
    assert world.write(BOB, "!status") == []
    world.configure(bridge_enabled=False)
    with pytest.raises(ValueError, match="bridge_enabled"):
        bridge.set_running(world.journal, world.config, True)

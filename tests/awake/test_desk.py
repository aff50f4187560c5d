"""When the desk holds the computer awake, and what it says of a sleep, on a simulated clock."""

import pytest

from relay_fsm.core import events as e
from relay_fsm.desk.features import Services
from relay_fsm.features.awake.service import RETRY, Vigil
from tests.support.fakes import LOG, StillRunning
from tests.support.payloads import bash, turn


class Power:
    """The computer's side: its holds, and its count of sleep."""

    def __init__(self, world):
        self.world, self.holds, self.refusal, self.slept = world, [], "", 0.0
        world.settings |= {"idle": 0, "wait": 80_000}
        self.start()

    def start(self):
        world, desk = self.world, self.world.desk
        services = Services(
            world.journal, world.channel, desk._outbox, desk.health, world.jobs, LOG, None
        )
        self.vigil = Vigil(services, world.config, lambda: FakeHold(self), lambda: self.slept)
        desk.features.append(self.vigil)

    @property
    def is_held(self):
        return any(hold.is_on for hold in self.holds)

    def sleep(self, seconds):
        """Return what the owner is told of it."""
        self.slept += seconds
        self.world.now += seconds
        return [text for text in self.world.wait(10) if "slept" in text]


class FakeHold:
    program = "stay-up"

    def __init__(self, power):
        self._refusal = power.refusal
        self.is_on = not power.refusal
        power.holds.append(self)

    def take(self):
        return self._refusal

    def wait(self):
        if self.is_on:
            raise StillRunning

    def release(self):
        self.is_on = False


@pytest.fixture
def power(world):
    return Power(world)


def switch(world, on):
    world.journal.append(None, e.Flagged(e.AWAY, on))
    world.settle()


def test_from_a_prompt_until_its_answer(world, power):
    world.wait(10)
    assert not power.holds
    hook = world.fire(bash())
    world.wait(600)
    assert (power.is_held, len(power.holds)) == (True, 1)
    world.react(hook.message)
    assert not power.is_held


def test_for_a_prompt_that_is_only_held(world, power):
    world.settings["idle"], world.computer.idle = 60, 0
    assert (world.fire(bash()).prompt.state, power.is_held) == ("held", True)


def test_until_the_ending_has_been_sent(world, power):
    hook = world.fire(bash())
    world.sends_return = False
    world.journal.append(hook.prompt.id, e.TimedOut())
    world.settle()
    assert power.is_held
    world.sends_return = True
    world.settle()
    assert not power.is_held


def test_for_an_hour_after_the_last_prompt_or_reply(world, power):
    world.fire(bash())
    for revive in (lambda: world.say("status"), lambda: world.fire(bash("ls")), world.settle):
        world.wait(3599)
        assert power.is_held
        world.wait(2)
        assert not power.is_held
        revive()


def test_turning_away_on_counts_as_activity(world, power):
    switch(world, True)
    world.wait(3599)
    assert power.is_held
    world.wait(2)
    assert not power.is_held
    switch(world, False)
    switch(world, True)
    assert power.is_held
    switch(world, False)
    assert not power.is_held


def test_a_new_desk_holds_for_what_is_left(world, power):
    switch(world, True)
    world.wait(3000)
    world.desk.close_features()
    world.settle()
    assert not power.is_held
    world.restart_desk()
    power.start()
    world.wait(599)
    assert power.is_held
    world.wait(2)
    assert not power.is_held


def test_0_lets_go_and_says_nothing(world, power):
    world.fire(bash())
    world.settings["keep_awake"] = 0
    world.desk.reconfigure(world.config)
    world.settle()
    assert (power.is_held, power.sleep(600)) == (False, [])


def test_a_clock_that_was_a_year_ahead_does_not_hold_for_a_year(world, power):
    switch(world, True)
    world.now -= 365 * 86_400
    world.settle()
    assert not power.is_held


def test_a_quiet_beat_reads_one_number(world, power):
    world.fire(bash())
    statements = []
    world.journal.db.set_trace_callback(statements.append)
    power.vigil.step(world.now + 1)
    assert len(statements) == 1


def test_a_refusal_is_logged_once_and_tried_again_rarely(world, power, caplog):
    power.refusal = "`stay-up` was refused"
    world.fire(bash())
    world.wait(2.5 * RETRY)
    assert len(power.holds) == 3
    assert caplog.text.count("`stay-up` was refused") == 1
    power.refusal = ""
    world.wait(RETRY)
    assert power.is_held
    assert "closed lid" in power.sleep(600)[0]


def test_a_program_that_ends_is_started_again_later(world, power):
    world.fire(bash())
    power.holds[0].is_on = False
    world.wait(RETRY - 10)
    assert not power.is_held
    world.wait(20)
    assert power.is_held


def test_a_sleep_is_told_once_until_the_next_reply(world, power):
    world.fire(bash())
    [text] = power.sleep(1200)
    assert ("slept for 20 min" in text, "closed lid" in text) == (True, True)
    assert power.sleep(900) == []
    world.say("status")
    assert "slept for 8 h" in power.sleep(8 * 3600)[0]


def test_a_sleep_is_told_with_why_it_was_not_held(world, power):
    power.refusal = "`stay-up` is not on PATH"
    switch(world, True)
    [text] = power.sleep(600)
    assert ("`stay-up` is not on PATH" in text, "closed lid" in text) == (True, False)


def test_a_sleep_that_kept_nothing_waiting_is_not_told(world, power):
    assert power.sleep(600) == []
    world.fire(bash())
    world.wait(3601)
    assert power.sleep(600) == []


def test_nor_is_the_closing_of_the_lid_after_a_last_turn_at_the_computer(world, power):
    world.settings["idle"] = 60
    world.computer.idle = 0
    world.fire(turn())
    assert power.is_held
    assert power.sleep(600) == []


def test_word_of_a_sleep_waits_for_the_end_of_a_mute(world, power):
    world.fire(bash())
    world.say("/mute")
    assert power.sleep(600) == []
    assert any("slept for 10 min" in text for text in world.say("/unmute"))


def test_a_changed_clock_or_a_suspended_desk_is_no_sleep(world, power):
    world.fire(bash())
    world.now += 600
    assert power.sleep(0) == []
    power.sleep(-600)  # suspended between the readings of the two clocks
    assert power.sleep(600) == []

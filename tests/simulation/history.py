"""One history: the production desk, journal and hooks under faults, all drawn from one seed."""

import os
import sqlite3
import tempfile
from contextlib import suppress
from pathlib import Path
from random import Random
from unittest.mock import patch

from relay_fsm.adapters.channels.signal import envelopes
from relay_fsm.core.chat import Message
from relay_fsm.core.prompt import LONGEST_WAIT
from relay_fsm.journal import store
from tests.simulation.faults import Crash, Faults
from tests.simulation.invariants import Invariants
from tests.simulation.owner import Owner, tag_in
from tests.support import payloads as p
from tests.support.signal import OWNER
from tests.support.world import World

STEPS = 60
SCRATCH = "/dev/shm" if os.path.isdir("/dev/shm") else None

CHATS = [{}, *[{"holds_notes": True}, {"can_amend": True}] * 2]
REQUESTS = [
    *[p.bash()] * 3,
    *[p.turn()] * 3,
    p.recorded("PermissionRequest.Bash.rule"),
    p.bash("word " * 700),
    p.subagent_bash(),
    p.questions(p.question("First?", "a", "b"), p.question("Second?", "a", "b", multiple=True)),
    p.plan(),
    p.form({}),
]


def play(seed, kind=None):
    """Raise AssertionError if an invariant breaks, and otherwise tally what happened."""
    random, kind = Random(seed), kind or History
    with (
        tempfile.TemporaryDirectory(dir=SCRATCH) as folder,
        kind.world_type(Path(folder), **random.choice(CHATS)) as world,
        patch.object(store, "urandom", Random(seed).randbytes),
    ):
        history = kind(world, random)
        try:
            history.run()
        except AssertionError as error:
            error.add_note(f"Seed {seed}:\n" + "\n".join(history.trace))
            raise
        return history.invariants.tally


class History:
    world_type, faults_type, invariants_type = World, Faults, Invariants

    def __init__(self, world, random):
        self.trace = []
        self._world, self._random = world, random
        self._owner = Owner(world, random)
        self._faults = self.faults_type(world, random, self._owner)
        self.invariants = self.invariants_type(world, self._owner)
        self._parties = envelopes.Parties(self._owner.account.number, OWNER.number, OWNER.uuid)
        self._post = []  # letters on their way
        self._requests = random.sample(REQUESTS, random.choice([1, 2, 3, 12]))
        world.sends_return = False
        world.settings |= random.choice([{"wait": 8}, {"wait": 40}, {"wait": 600}, {}])
        world.settings["listen"] = 700
        for session in "abc" if (has_sessions := random.random() < 0.5) else "":
            world.open_session(session, is_background=session == "c")
        self._steers = 3 if has_sessions else 0
        world.settings["idle"] = random.choice([0, 60])

    @property
    def _asker(self):
        return self._world

    def run(self):
        random = self._random
        weights = {
            self.ask: random.choice([2, 3, 5]),
            self.flow: random.choice([3, 10, 14]),
            self.tick: 10,
        }
        weights |= {
            self.aim: random.choice([2, 10]),
            self.blurt: random.choice([1, 6]),
            self.jot: 1,
            self.steer: self._steers,
            self.work: self._steers,
            self.toggle_phone: random.choice([0, 0, 2]),
        }
        weights |= {self.deliver: 3, self.send: random.choice([3, 10])}
        # Each history has only some kinds of fault, or most would drown before anything is sent.
        weights |= {fault: random.choice([0, 0, 0, 0, 1, 2]) for fault in self._faults.all}
        weights |= {fault: random.choice([0, 1, 2]) for fault in self._faults.common}
        for action in random.choices(list(weights), list(weights.values()), k=STEPS):
            self._do(action)
        self._faults.stop()
        self._post += self._owner.toggle_phone()
        self._world.driver.phases = dict.fromkeys(self._world.driver.phases, "idle")
        for pause in (0, 3, 61, 61, 700, 61 if "wait" in self._world.settings else LONGEST_WAIT):
            self._world.now += pause
            self._do(self.flow)
        # After a rate limit, messages go one at a time.
        for pause in [2] * 30 + [700, 2] * 10 + [LONGEST_WAIT, 2] * 10:
            world = self._world
            if not world.desk.is_busy and all(prompt.told for prompt in world.journal.unsent(0)):
                break
            world.now += pause
            self._do(self.flow)
        self.invariants.check_at_rest(self._faults.may_repeat)

    def ask(self):
        request = self._random.choice(self._requests) | {"session_id": self._random.choice("abc")}
        with self._faults.spared():
            hook = self._asker.fire(request, settle=False)
        self.trace[-1] += f" [{hook.tag}] {hook.kind} in {request['session_id']}"

    def flow(self):
        """Everything that is pending happens, in order."""
        world = self._world
        for _ in range(200):
            before = self._progress()
            while self._faults.is_linked and self._post:
                self._deliver(0)
            self._step()
            jobs = list(world.jobs.pending)
            for job in jobs:
                world.jobs.finish(job)
            self._look(world.all_hooks)
            self._take_notes()
            if not jobs and before == self._progress():
                return
        raise AssertionError("the desk never comes to rest")

    def tick(self):
        self._world.now += self._random.choice([0.3, 1, 1, 2.1, 2.1, 2.1, 4, 6, 11])
        self._step()
        self._look(hook for hook in self._world.all_hooks if self._random.random() < 0.5)
        self._take_notes()

    def aim(self):
        self._mail(self._owner.aim())

    def blurt(self):
        self._mail(self._owner.blurt())

    def jot(self):
        self._mail(self._owner.jot())

    def steer(self):
        self._mail(self._owner.steer())

    def work(self):
        """A session changes what it is doing, or whether its hook comes when it is nudged."""
        driver, session = self._asker.driver, self._random.choice("abc")
        if self._random.random() < 0.2:
            driver.deaf ^= {session}
        elif driver.phases[session] != "closed":
            driver.phases[session] = self._random.choice(["working", "working", "idle", "blocked"])

    def toggle_phone(self):
        """It goes offline, or comes back and hands over what was written meanwhile."""
        for letter in self._owner.toggle_phone():
            self._mail(letter)

    def deliver(self):
        """Any letter arrives, or one that has arrived before comes again."""
        sent = [letter for letter in self._owner.letters[-3:] if letter not in self._owner.unsent]
        if sent and self._random.random() < 0.5:
            self._post.append(self._random.choice(sent))
        if self._post and self._faults.is_linked:
            self._deliver(self._random.randrange(len(self._post)))

    def send(self):
        """One send reaches the phone, and its response may take longer."""
        self._step()
        if jobs := self._world.jobs.pending:
            job = self._random.choice(jobs)
            self._world.jobs.finish(job) if self._random.random() < 0.5 else job.run()

    def _do(self, action):
        world, seen = self._world, len(self._world.chat)
        world.now += 0.002
        self.trace.append(f"{world.now % 10_000:9.3f} {action.__name__}")
        try:
            action()
        except Crash:
            self.trace.append("          the desk is killed")
            self._faults.kill_desk()
        except sqlite3.OperationalError:
            self.trace.append("          a write fails, and will be tried again")
        self.trace += [f"          -> {shown.text[:70]!r}" for shown in world.chat[seen:]]
        self.invariants.check()

    def _mail(self, letter):
        if letter:
            self.trace[-1] += f" {letter.text!r} for {letter.tag}, counts={letter.counts}"
        if letter and letter not in self._owner.unsent:
            self._post.append(letter)
            if self._faults.is_linked and self._random.random() < 0.6:
                self._deliver(len(self._post) - 1)

    def _deliver(self, index):
        world, strays, letter = self._world, self._faults.strays, self._post[index]
        while strays:  # the stream keeps a second relay's messages before later replies
            world.desk.hear(strays[0])
            del strays[0]
        self.trace.append(f"          <- {letter.text!r} for {letter.tag}")
        letter.hand_over(world.now)
        reply = envelopes.read(letter.event, self._parties, world.now)
        is_owed = self._must_answer(letter, reply)
        if reply:
            world.desk.hear(reply)
        del self._post[index]
        assert not is_owed or not world.journal.tagged(letter.tag).is_open, "a reply was lost"

    def _must_answer(self, letter, reply):
        """Whether it is a sound yes or no that quotes a waiting one-part permission."""
        journal = self._world.journal
        if not (letter.counts and letter.tag and letter.text in ("y", "n")):
            return False
        if letter.text == "y" and reply.queued > 300:
            return False
        prompt = journal.tagged(letter.tag)
        is_answerable = (prompt.kind, prompt.state, prompt.parts) == ("permission", "sent", 1)
        # A list that names it alone while others wait, as after a gap, is nobody's and gets a hint.
        is_its_own = (post := journal.post(letter.quotes)) and (post.prompt or post.role != "loose")
        return is_answerable and is_its_own and not journal.has_heard(reply.key)

    def _progress(self):
        return self._world.journal.last_seq()

    def _step(self):
        try:
            self._world.desk.step()
        finally:
            for job in self._world.jobs.pending:
                for send in () if job.renders else getattr(job.work, "args", ()):
                    if isinstance(send.item, Message) and send.item.buttons:  # a last part
                        self._owner.completed.add(tag_in(send.item.text.plain))

    def _take_notes(self):
        with suppress(Crash, sqlite3.OperationalError):  # it is the hook that dies
            self._world.driver.hook(self._world.journal)

    @staticmethod
    def _look(hooks):
        for hook in hooks:
            try:
                hook.look()
            except (Crash, sqlite3.OperationalError):
                hook.kill()

"""What can go wrong in a history."""

import contextlib
import sqlite3

from relay_fsm.core.chat import Message
from relay_fsm.core.display.text import Text
from relay_fsm.journal import switches
from relay_fsm.ports import ChannelError, ForeignMessage, Link
from tests.support import payloads as p
from tests.support.fakes import FIRST_REF, Shown

EVIDENCE = [
    p.result_of(p.bash()),
    p.refusal_of(p.bash()),
    *map(p.recorded, ["Interrupt", "UserPromptSubmit", "SessionEnd.exit"]),
]
FAILURES = [
    ChannelError("Refused.", name="Refused"),
    ChannelError("Lost.", name="Lost", unsure=True),
    ChannelError("Lost.", name="Lost", unsure=True),
    ChannelError("Slow.", name="RateLimit", retry_after=4),
    ChannelError("Never.", name="Never", final=True),
]


class Crash(BaseException):
    """The process is killed here."""


class Faults:
    common = ()

    def __init__(self, world, random, owner):
        self._world, self._random, self._owner = world, random, owner
        self.is_linked = True
        self.may_repeat = False  # only a crash or a lost response excuses a second announcement
        self.strays = []  # on their way to the desk
        self._fuse = None  # commits until the next mishap
        self._mine(world.journal.database)

    @property
    def all(self):
        return [
            *(self.settle_locally, self.move, self.second_relay, self.sleep, self.fail_send),
            *(self.toggle_link, self.kill_desk, self.kill_hook, self.suspend_hook, self.light_fuse),
        ]

    def settle_locally(self):
        evidence = self._random.choice(EVIDENCE) | {"session_id": self._random.choice("abc")}
        with self.spared():
            self._world.fire(evidence, settle=False)

    def move(self):
        self._world.computer.idle = self._random.choice([0, 60, 1000, None])

    def second_relay(self):
        ref = str(2 * FIRST_REF + len(self._owner.strays))
        self._owner.strays.append(Shown(ref, Message(Text("Deploy?")), self._world.now))
        self.strays.append(ForeignMessage(ref))

    def sleep(self):
        self._world.now += self._random.choice([45, 320, 1200])

    def fail_send(self):
        failure = self._random.choice(FAILURES)
        self.may_repeat |= failure.unsure
        self._world.channel.failures.extend([failure] * self._random.choice([1, 1, 4]))

    def toggle_link(self):
        down = ChannelError("Down.", name="ConnectionRefusedError")
        self._world.desk.hear(down if self.is_linked else Link.CONNECTED)
        self.is_linked = not self.is_linked

    def kill_desk(self):
        self._fuse, self.may_repeat, self.is_linked = None, True, True
        for job in self._world.jobs.pending:
            if self._random.random() < 0.5:
                job.run()  # it had left already
        self._world.restart_desk()

    def kill_hook(self):
        if running := [hook for hook in self._world.all_hooks if hook.is_running]:
            self._random.choice(running).kill()

    def suspend_hook(self):
        if running := [hook for hook in self._world.all_hooks if hook.is_running]:
            self._random.choice(running).is_suspended ^= True

    def light_fuse(self):
        """Soon, in the middle of whatever is going on, a process dies or a write fails."""
        self._fuse = self._random.randrange(8)

    def stop(self):
        self._fuse = None
        self._world.channel.failures.clear()
        self._world.computer.idle = 1000
        with self._world.journal.write() as writer:
            switches.unmute(writer, self._world.journal)
        for hook in self._world.all_hooks:
            hook.is_suspended = False
        if not self.is_linked:
            self.toggle_link()

    @contextlib.contextmanager
    def spared(self):
        fuse, self._fuse = self._fuse, None
        yield
        self._fuse = fuse

    def _mine(self, database):
        transaction = database.transaction

        @contextlib.contextmanager
        def mined(**options):
            mishap = self._random.choice(["before", "after", "full"]) if self._fuse == 0 else None
            self._fuse = self._fuse - 1 if self._fuse else None
            with transaction(**options):
                yield
                if mishap == "before":
                    raise Crash
                if mishap == "full":
                    raise sqlite3.OperationalError("database or disk is full")
            if mishap == "after":
                raise Crash

        database.transaction = mined

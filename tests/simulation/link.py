"""A history with a hub and two machines, whose link is cut, stalled, replayed and restarted."""

import sqlite3
from collections import Counter
from contextlib import suppress

from relay_fsm.core import events as e
from relay_fsm.core.policy import HANDING_TIME
from relay_fsm.core.prompt import Delivery
from relay_fsm.features.machines import mirror
from relay_fsm.features.sessions import store
from tests.simulation.faults import EVIDENCE, Crash, Faults
from tests.simulation.history import History
from tests.simulation.invariants import CONSENT, Invariants
from tests.support.fleet import Fleet

NAMES = ("box", "ci")
NEWS_TIME = 4.0  # a prompt may be shown this long after it ended, since word takes time


class Unchecked:
    """The hub only passes orders on. `LinkInvariants` checks what the machines make of them."""

    def __init__(self, *_):
        pass

    check = check_event = check_at_rest = __init__


class LinkInvariants(Invariants):
    """The hub's own invariants hold of its copies too. These tie each copy to its machine."""

    steering_type = Unchecked

    def __init__(self, hub, owner):
        super().__init__(hub, owner)
        self._seqs = Counter()  # by machine

    def check(self):
        super().check()
        for machine in self._world.machines:
            for entry in machine.journal.entries(self._seqs[machine]):
                self._seqs[machine] = entry.seq
                if isinstance(entry.event, e.Answered):
                    self._check_applied(machine, entry)
            for hook in machine.hooks:
                if hook.output and hook not in self._checked:
                    self._checked.add(hook)
                    self._check_remote_output(machine, hook)
            self._check_notes(machine)

    def check_at_rest(self, may_repeat):
        super().check_at_rest(may_repeat)
        hub = self._world
        for machine in hub.machines:
            assert not any(hook.is_running for hook in machine.hooks), "a hook still waits"
            assert not machine.desk.is_busy, "a machine still owes something"
            assert not store.untold(machine.journal), "an order was left on its machine"
            for hook in machine.hooks:
                copy = self._copy(machine, hook.waiter.id)
                assert copy, "the hub never learned of a prompt"
                assert copy.story, "the hub never learned of an ending"
                assert copy.taken == hook.prompt.taken, "the hub has the wrong receipt"
                if copy.is_shown:
                    assert copy.told == copy.story, "an ending was never announced"
        assert not store.untold(hub.journal), "an order's end was never told"

    def _check_event(self, entry, before, copy):
        super()._check_event(entry, before, copy)
        if not copy.machine:
            return
        machine = next(one for one in self._world.machines if one.name == copy.machine)
        own = machine.journal.prompt(mirror.on_its_machine(copy.id))
        match entry.event:
            case e.Taken():
                self.tally["taken afar"] += 1
                assert own.taken, "a receipt came before its hook had the answer"
            case e.Doubted():
                self.tally["doubted"] += 1
            case e.Submitted("part") if own.ended:
                ended = own.ended - machine.skew
                assert entry.time <= ended + NEWS_TIME, "shown after it had ended"

    def _copy(self, machine, prompt_id):
        return self._world.journal.prompt(mirror.at_hub(machine.name, prompt_id))

    def _check_applied(self, machine, entry):
        copy = self._copy(machine, entry.prompt)
        assert copy.verdict == entry.event.verdict, "a machine has an answer that nobody gave"
        assert entry.time - machine.skew <= copy.ended + HANDING_TIME, "applied late"

    def _check_remote_output(self, machine, hook):
        copy = self._copy(machine, hook.waiter.id)
        assert hook.waiter.answer == self._world.journal.answer(copy.id), "another's answer"
        assert copy.delivery is not Delivery.MISSED, "taken, and called missed"
        if hook.kind in ("permission", "plan"):
            assert (hook.decision["behavior"] == "allow") == (copy.verdict in CONSENT)

    def _check_notes(self, machine):
        notes = [(session, note.text) for session, note in machine.driver.heard]
        words = [text for _, text in notes if text.startswith("some words")]
        assert len(words) == len(set(words)), "the same words were passed on twice"
        for session, text in notes:
            hub_id = mirror.at_hub(machine.name, session)
            tags = self.turns_of(hub_id)
            letters = (x for x in self._owner.letters if x.session == hub_id or x.tag in tags)
            assert text in {x.text for x in letters if x.counts}, "told another's words"
        self.tally[f"notes on {machine.name}"] = len(notes)


class LinkFaults(Faults):
    def __init__(self, hub, random, owner):
        super().__init__(hub, random, owner)
        for machine in hub.machines:
            self._mine(machine.journal.database)

    @property
    def common(self):
        broker = (self.partition, self.stall, self.heal, self.lose_store, self.replay)
        return (*broker, self.kill_machine)

    def settle_locally(self):
        evidence = self._random.choice(EVIDENCE) | {"session_id": self._random.choice("abc")}
        with self.spared():
            self._random.choice(self._world.machines).fire(evidence, settle=False)

    def move(self):
        idle = self._random.choice([0, 60, 1000, None])
        self._random.choice(self._world.machines).computer.idle = idle

    def partition(self):
        self._world.broker.cut_off = {self._random.choice([*NAMES, "hub"])}

    def stall(self):
        self._world.broker.stalled = {self._random.choice([*NAMES, "hub"])}

    def heal(self):
        self._world.broker.cut_off, self._world.broker.stalled = set(), set()

    def lose_store(self):
        self._world.broker.stored.clear()

    def replay(self):
        broker = self._world.broker
        start = self._random.randrange(len(broker.seen))
        for sender, receiver, message in broker.seen[start:][: self._random.choice([1, 8, 100])]:
            broker.stored[sender, receiver].append(message)

    def kill_machine(self):
        with self.spared():
            self._random.choice(self._world.machines).restart_desk()

    def stop(self):
        super().stop()
        self.heal()
        for machine in self._world.machines:
            machine.computer.idle = 1000
            machine.driver.phases = dict.fromkeys(machine.driver.phases, "idle")


class LinkHistory(History):
    world_type, faults_type, invariants_type = Fleet, LinkFaults, LinkInvariants

    def __init__(self, hub, random):
        for name in NAMES:
            hub.join(name, skew=random.choice([0, -40, 40, 86_400]))
        super().__init__(hub, random)
        self._owner.machines = NAMES
        for machine in hub.machines:
            machine.settings = hub.settings
            for session in "abc" if self._steers else "":
                machine.open_session(session, is_background=session == "c")

    @property
    def _asker(self):
        return self._random.choice(self._world.machines)

    def ask(self):
        """At times the hub cannot show it at once, and is cut off just before it ends."""
        random, faults = self._random, self._faults
        if random.random() < 0.85 or not faults.is_linked:
            return super().ask()
        faults.heal()
        faults.toggle_link()
        super().ask()
        self.flow()
        random.choice([faults.stall, faults.partition])()
        for _ in range(6):
            faults.settle_locally()
        self.flow()
        self._world.now += random.choice([1, 5, 12, 35])
        faults.toggle_link()
        return self.flow()

    def aim(self):
        """The link is likeliest to do harm if it breaks just as the owner answers."""
        random, faults = self._random, self._faults
        if random.random() < 0.5:
            return super().aim()
        faults.heal()
        self.flow()
        random.choice([faults.stall, faults.stall, faults.partition, faults.heal])()
        super().aim()
        self.flow()
        for pause in random.choice([[], [5], [35], [12, 12, 12]]):
            self._world.now += pause
            self.flow()
        return None

    def _progress(self):
        worlds = (self._world, *self._world.machines)
        return [len(self._world.broker.seen), *(world.journal.last_seq() for world in worlds)]

    def _step(self):
        super()._step()
        for machine in self._world.machines:
            try:
                machine.desk.step()
                for job in list(machine.jobs.pending):
                    machine.jobs.finish(job)
            except Crash:
                self.trace.append(f"          the desk of {machine.name} is killed")
                with self._faults.spared():
                    machine.restart_desk()
            except sqlite3.OperationalError:
                self.trace.append(f"          a write fails on {machine.name}")

    def _take_notes(self):
        for machine in self._world.machines:
            with suppress(Crash, sqlite3.OperationalError):
                machine.driver.hook(machine.journal)

    def _must_answer(self, letter, reply):
        prompt = letter.tag and self._world.journal.tagged(letter.tag)
        is_refused = prompt and prompt.machine in self._world.remote.silent
        return not is_refused and super()._must_answer(letter, reply)

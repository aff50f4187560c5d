"""A hub's wire and its machines', all in this process, over the real nats-server."""

import logging
from contextlib import ExitStack, closing

from relay_fsm.config import Config
from relay_fsm.features.machines import roster
from relay_fsm.features.machines.wire import HUB, transport
from relay_fsm.features.machines.wire.keys import Keys
from relay_fsm.home import Home
from tests.support.nats import brokers_of, free_address, nats_server
from tests.support.waiting import wait_until


class Wires(ExitStack):
    def __init__(self, folder):
        super().__init__()
        nats_server()
        self.address = free_address()
        self.seed = roster.new_seed()
        self.joined = {}
        self.log = logging.getLogger("wires")
        self._folder = folder
        self.home = self.home_of(HUB)
        roster.save(self.home, roster.Roster(self.seed, self.address, self.address, {}))

    def home_of(self, name):
        home = Home(self._folder / name)
        home.root.mkdir(exist_ok=True)
        home.secure()
        return home

    def add(self, name, address=None):
        urls = (f"nats://{address or self.address}",)
        joined = roster.Membership(name, roster.new_seed(), Keys(self.seed).sealing_key, urls)
        roster.save_membership(self.home_of(name), joined)
        self.joined[name] = joined
        self._save_roster()
        return joined

    def remove(self, name):
        del self.joined[name]
        self._save_roster()

    def open_hub(self, wake=lambda: None, **settings):
        wire = transport.open_hub(self.home, Config(settings), wake, self.log)
        return self.enter_context(closing(wire))

    def open_machine(self, name, wake=lambda: None):
        return self.enter_context(
            closing(transport.open_machine(self.home_of(name), wake, self.log))
        )

    def brokers(self):
        return brokers_of(self.home)

    def _save_roster(self):
        machines = {name: Keys(joined.seed).public for name, joined in self.joined.items()}
        roster.save(self.home, roster.read(self.home)._replace(machines=machines))


def send(wire, peer, message):
    wait_until(lambda: wire.is_free(peer), lambda: f"the way to {peer}: {wire.trouble}")
    wire.send(peer, message)


def received(wire, count=1):
    found = []
    wait_until(
        lambda: found.extend(wire.receive()) or len(found) >= count, lambda: f"more: {found}"
    )
    return found


def converse(hub, machine, name):
    """Wait until a message passes each way. Those sent during a break may be lost."""
    for sender, receiver, to, by in ((machine, hub, HUB, name), (hub, machine, name, HUB)):

        def has_passed(sender=sender, receiver=receiver, to=to, by=by):
            if sender.is_free(to):
                sender.send(to, b"are you there?")
            return (by, b"are you there?") in receiver.receive()

        wait_until(has_passed, lambda: f"a word: {hub.trouble} {machine.trouble}")

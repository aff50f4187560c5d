"""A hub and two machines as real processes, each in its own network namespace.

A cable joins each machine to the hub. The namespaces have no names, so nothing is left of them.
The test's own thread stays in the hub's, where the phone's stand-in then listens too.
"""

import ctypes
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

from tests.support.nats import brokers_of, end_brokers_of, nats_server
from tests.support.offline import needs
from tests.support.relay import Relay

HUB_HOST = "10.9.0.1"
ADDRESS = f"{HUB_HOST}:4222"

_NEW_NET = 0x40000000
_IP = shutil.which("ip", path=f"{os.defpath}:/usr/sbin:/sbin")


def _call(function, *arguments):
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), f"{function} failed")


def _current():
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


@contextmanager
def _coming_back():
    before = _current()
    try:
        yield
    finally:
        _call("setns", before, _NEW_NET)
        os.close(before)


class Namespace:
    def __init__(self):
        with _coming_back():
            _call("unshare", _NEW_NET)
            self._descriptor = _current()
        self.path = f"/proc/{os.getpid()}/fd/{self._descriptor}"
        self.ip("link set lo up")

    @contextmanager
    def entered(self):
        """For this thread, and for good for whatever it starts meanwhile."""
        with _coming_back():
            _call("setns", self._descriptor, _NEW_NET)
            yield

    def ip(self, *commands):
        with self.entered():
            subprocess.run([_IP, "-batch", "-"], input="\n".join(commands), text=True, check=True)

    def close(self):
        os.close(self._descriptor)


class Machine(Relay):
    def __init__(self, folder, number, hubs_side):
        super().__init__(folder)
        self.name = folder.name
        self.namespace, self._hubs_side = Namespace(), hubs_side
        hubs_side.ip(
            f"link add to-{self.name} type veth peer name cable netns {self.namespace.path}",
            f"address add 10.9.{number}.1/24 dev to-{self.name}",
        )
        self.plug_in()
        self.namespace.ip(
            f"address add 10.9.{number}.2/24 dev cable",
            "link set cable up",
            f"route add default via 10.9.{number}.1",
        )

    def hook(self, *arguments, **options):
        with self.namespace.entered():
            return super().hook(*arguments, **options)

    def cli(self, *arguments, **options):
        with self.namespace.entered():
            return super().cli(*arguments, **options)

    def unplug(self):
        """At the hub's end, so that packets vanish and no connection is told."""
        self._hubs_side.ip(f"link set to-{self.name} down")

    def plug_in(self):
        self._hubs_side.ip(f"link set to-{self.name} up")

    def crash(self):
        """Its desk and its hooks all at once, as when a container is killed."""
        desk = self.desk()
        desk.suspend()  # or it would report their end
        for hook in self._hooks:
            hook.kill()
        desk.kill()

    def close(self):
        super().close()
        self.namespace.close()


class Network(ExitStack):
    def __init__(self, folder):
        super().__init__()
        can_wire = sys.platform == "linux" and os.getuid() == 0 and _IP
        needs("" if can_wire else "joining network namespaces takes Linux, root and iproute2")
        nats_server()
        self._folder = folder
        self._namespace = self.enter_context(closing(Namespace()))
        self._namespace.ip(f"address add {HUB_HOST}/32 dev lo")
        self.enter_context(self._namespace.entered())

    def start(self, **hubs_settings):
        """Set the three up as their owner would, who is always away."""
        self.hub = Relay(self._folder)
        self.callback(end_brokers_of, self.hub.home)
        self.callback(self.hub.close)
        self.hub.configure(idle=0, **hubs_settings)
        self.box, self.ci = machines = [
            self.enter_context(closing(Machine(self._folder / name, number, self._namespace)))
            for number, name in enumerate(("box", "ci"), 1)
        ]
        with ThreadPoolExecutor() as pool:
            list(pool.map(self._join, machines))

    def broker(self):
        [process] = brokers_of(self.hub.home)
        return process

    def _join(self, machine):
        added = self.hub.cli("machines", "add", machine.name, "--address", ADDRESS)
        assert added.returncode == 0, added.stderr
        machine.configure(idle=0)
        joined = machine.cli("join", input=added.stdout)
        assert joined.returncode == 0, joined.stderr
        machine.settings["channel_type"] = "hub"

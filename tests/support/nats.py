"""The real nats-server: one that somebody else runs, and a plain client for looking at one."""

import asyncio
import socket
import subprocess
from contextlib import suppress

import psutil
from nats.aio.client import Client

from relay_fsm.features.machines.wire import broker
from relay_fsm.features.machines.wire.connection import log_in
from relay_fsm.features.machines.wire.keys import Keys
from tests.support.offline import needs
from tests.support.waiting import wait_until


def nats_server():
    try:
        return broker.program()
    except broker.BrokerError as error:
        needs(str(error))


def brokers_of(home):
    settings = str(home.root / "broker/nats-server.conf")
    return [p for p in psutil.process_iter(["cmdline"]) if settings in (p.info["cmdline"] or ())]


def end_brokers_of(home):
    """A desk that is killed leaves its own."""
    for process in brokers_of(home):
        with suppress(psutil.NoSuchProcess):
            process.kill()


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


def is_listening(address):
    with suppress(OSError), socket.create_connection(address.split(":")):
        return True
    return False


class Server:
    """As its admin would run it."""

    def __init__(self, folder):
        self.address = free_address()
        self._folder = folder
        self._process = None

    def start(self, settings="", jetstream=True):
        self.close()
        self._folder.mkdir(exist_ok=True)
        path = self._folder / "server.conf"
        store = f'jetstream {{ store_dir: "{self._folder}" }}' if jetstream else ""
        path.write_text(f"listen: {self.address}\n{store}\n{settings}\n")
        self._process = subprocess.Popen([nats_server(), "-c", path], stderr=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.address), "nats-server")

    def close(self):
        if self._process:
            self._process.kill()
            self._process.wait()


def as_client(seed, address, act):
    """Return what `await act(client)` does, logged in with those keys."""

    async def run():
        client = Client()
        await log_in(client, [f"nats://{address}"], Keys(seed))
        try:
            return await act(client)
        finally:
            await client.close()

    return asyncio.run(run())

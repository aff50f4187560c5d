"""The hub's own nats-server, and somebody else's."""

import shutil
import socket
import subprocess
import sys

import psutil
import pytest

from relay_fsm.config import read_all
from relay_fsm.features.machines import roster
from relay_fsm.features.machines.wire import broker, subjects
from relay_fsm.features.machines.wire.keys import Keys
from tests.machines.wires import converse
from tests.support.nats import Server, free_address
from tests.support.waiting import wait_until

KILLED_HUB = """
import logging, os, pathlib, sys
from relay_fsm.features.machines.wire import broker
from relay_fsm.features.machines import roster
from relay_fsm.home import Home
home = Home(pathlib.Path(sys.argv[1]))
broker.Broker(home, logging.getLogger()).serve(roster.read(home))
os._exit(0)
"""


def trouble_of(wire, words):
    wait_until(lambda: words in wire.trouble, lambda: f"{words!r} in {wire.trouble!r}")
    return wire.trouble


def test_it_listens_only_where_it_was_told_and_stops_with_the_wire(wires):
    wires.add("box")
    hub = wires.open_hub()
    wait_until(lambda: hub.is_free("box"), "the hub")
    [process] = wires.brokers()

    listening = [c.laddr for c in process.net_connections() if c.status == psutil.CONN_LISTEN]

    assert [f"{host}:{port}" for host, port in listening] == [wires.address]
    hub.close()
    assert not wires.brokers()


@pytest.mark.parametrize("harm", ["kill", "suspend"])
def test_a_broker_that_fails_is_replaced_even_without_its_store(wires, harm):
    wires.add("box")
    hub, box = wires.open_hub(), wires.open_machine("box")
    converse(hub, box, "box")
    [first] = wires.brokers()

    shutil.rmtree(wires.home.root / "broker")
    getattr(first, harm)()

    wait_until(lambda: wires.brokers() not in ([], [first]), "another")
    hub.receive(), box.receive()
    converse(hub, box, "box")
    assert len(wires.brokers()) == 1


def test_a_killed_hubs_broker_is_replaced(wires):
    wires.add("box")
    subprocess.run([sys.executable, "-c", KILLED_HUB, wires.home.root], check=True)
    box = wires.open_machine("box")
    trouble_of(box, "its hub is not running")
    [orphan] = wires.brokers()

    converse(wires.open_hub(), box, "box")

    assert [process == orphan for process in wires.brokers()] == [False]


def test_a_missing_broker_is_named_with_where_to_get_it(wires, monkeypatch):
    wires.add("box")
    with monkeypatch.context() as without:
        without.setattr(broker, "_FOLDERS", ())
        without.setenv("PATH", str(wires.home.root))
        hub = wires.open_hub()
        assert "apt install nats-server" in trouble_of(hub, "brew install nats-server")
    wait_until(lambda: hub.is_free("box") and not hub.trouble, "it to be found")


def test_a_broker_that_cannot_start_is_named_once(wires, tmp_path, monkeypatch, caplog):
    wires.add("box")
    program, starts = tmp_path / "nats-server", tmp_path / "nats-server.starts"
    program.write_text('#!/bin/sh\necho >>"$0.starts"\nexit 1\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))

    trouble_of(wires.open_hub(), "to see why")

    wait_until(lambda: len(starts.read_text()) >= 6, "more tries")
    assert caplog.text.count("machines: ") == 1


def test_a_port_that_is_taken_is_named_and_tried_again(wires):
    wires.add("box")
    with socket.create_server(("127.0.0.1", int(wires.address.split(":")[1]))):
        hub = wires.open_hub()
        trouble_of(hub, "another program listens there")
    converse(hub, wires.open_machine("box"), "box")


def test_a_server_that_exists_needs_only_what_the_hub_prints(wires, server):
    wires.add("box", server.address)
    server.start(f"authorization {{ users: [{subjects.hub_user(Keys('00' * 32).public)}] }}")
    hub, box = wires.open_hub(nats_url=[f"nats://{server.address}"]), wires.open_machine("box")
    trouble_of(hub, "refuses the hub's login")

    users = broker.users(roster.read(wires.home))
    server.start(f"accounts {{ RELAY {{ {users} }} }}", jetstream=False)
    trouble_of(hub, "It needs JetStream")
    server.start(f"accounts {{ RELAY {{ jetstream: enabled\n {users} }} }}")

    converse(hub, box, "box")
    assert not wires.brokers()


def test_the_hub_may_log_in_with_a_password_which_is_never_shown(wires, server, caplog):
    wires.add("box", server.address)
    config = read_all({"nats_url": f"nats://relay:hunter2%40@{server.address}"})
    hub = wires.open_hub(**config)
    trouble_of(hub, f"at {server.address} cannot be reached")

    machine = subjects.machine_user(roster.read(wires.home).machines["box"])
    server.start(f'authorization {{ users: [{{user: relay, password: "hunter2@"}}, {machine}] }}')

    converse(hub, wires.open_machine("box"), "box")
    assert "hunter2" not in caplog.text + repr(config)


def test_a_cluster_carries_messages_between_its_servers(wires, tmp_path):
    servers = [Server(tmp_path / f"node{n}") for n in range(3)]
    routes = [free_address() for _ in servers]
    wires.add("box", servers[2].address)
    users = broker.users(roster.read(wires.home))
    listed = ", ".join(f'"nats://{route}"' for route in routes)
    for n, (server, route) in enumerate(zip(servers, routes, strict=True)):
        wires.callback(server.close)
        cluster = f'cluster {{ name: relay, listen: "{route}", routes: [{listed}] }}'
        server.start(f"server_name: n{n}\n{cluster}\nauthorization {{ {users} }}")

    urls = [f"nats://{address}" for address in (free_address(), servers[0].address)]

    converse(wires.open_hub(nats_url=urls), wires.open_machine("box"), "box")

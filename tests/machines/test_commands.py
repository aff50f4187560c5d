"""`machines`, `join`, and `setup` and `doctor` at both ends, as real processes."""

import json
import socket
import subprocess
import sys
from contextlib import closing

import pytest

from relay_fsm.features.machines import codes, roster
from tests.support.nats import brokers_of, end_brokers_of, free_address, nats_server
from tests.support.payloads import bash
from tests.support.relay import Relay
from tests.support.waiting import wait_until

UNUSED = codes.encode(roster.Membership("box", "11" * 32, "22" * 32, ("nats://127.0.0.1:1",)))


@pytest.fixture
def hub(relay):
    nats_server()
    yield relay
    relay.close()
    end_brokers_of(relay.home)


@pytest.fixture
def box(tmp_path):
    with closing(Relay(tmp_path / "box")) as box:
        yield box


def succeeds(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def refusal(done):
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    return done.stderr


def findings(relay):
    rows = json.loads(relay.cli("doctor", "--json").stdout)["checks"]
    return {row["check"]: f"{row['status']} {row['detail']}" for row in rows}


def listed(hub):
    return {one["name"]: one for one in json.loads(hub.cli("machines", "list", "--json").stdout)}


def test_a_machine_is_added_joined_checked_and_removed(hub, box):
    address = free_address()
    line = succeeds(hub.cli("machines", "add", "Box", "--address", address))
    assert (line.split()[:2], line.count("\n")) == (["relay-fsm", "join"], 1)
    assert "Not heard from yet" in succeeds(hub.cli("machines", "list"))
    box.configure(wait=77)

    assert "as box" in succeeds(box.cli(*line.split()[1:]))

    assert json.loads(box.home.config.read_text()) == {"wait": 77, "channel_type": "hub"}
    assert listed(hub)["box"]["connected"]
    desk = box.desk()
    succeeds(box.cli("join", SIGNAL_CC_JOIN_CODE=line))  # as a container does at every start
    assert box.desk() == desk
    assert "joined the hub" in succeeds(box.cli("setup", "--no-test"))
    assert "on the hub" in refusal(box.cli("machines", "add", "other"))
    here, there = findings(hub), findings(box)
    assert here["broker"].startswith(f"ok nats-server listens at {address}")
    assert here["machine"].startswith("ok box: Connected")
    assert [there[check][:2] for check in ("files", "hub", "account")] == ["ok"] * 3
    assert "replies" not in there  # they go to the hub, so none would ever be seen
    assert codes.decode(succeeds(hub.cli("machines", "add", "ci"))).urls == (f"nats://{address}",)

    succeeds(hub.cli("machines", "remove", "box"))

    assert list(listed(hub)) == ["ci"]
    wait_until(lambda: "it has been removed" in box.report().trouble, "the machine to notice")
    assert "it has been removed" in refusal(box.cli("join", line))
    succeeds(hub.cli("stop"))
    assert not brokers_of(hub.home)


def test_one_container_after_another_joins_with_the_same_code(hub, tmp_path):
    line = succeeds(hub.cli("machines", "add", "ci", "--address", free_address()))
    for run in ("first", "second"):
        with closing(Relay(tmp_path / run)) as container:
            container.home.root.rmdir()
            succeeds(container.cli("join", SIGNAL_CC_JOIN_CODE=line))
            succeeds(container.cli("notify", f"the {run} run"))


def test_mistakes_on_the_hub_are_named_and_add_nothing(hub):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, words in {
            "add box": "--address HOST:PORT",
            "add box --address box": "HOST:PORT, such as",
            "add box --address 0.0.0.0:4222": "Give that as --listen",
            "add box --address 192.0.2.1:4222": "not an address of this computer",
            f"add box --address 127.0.0.1:{taken.getsockname()[1]}": "another program listens",
            "add hub --address 127.0.0.1:4222": "another name",
            "remove box": "No machine is called box",
        }.items():
            assert words in refusal(hub.cli("machines", *arguments.split()))
    assert roster.read(hub.home) is None


def test_machines_may_know_the_hub_by_other_addresses_than_it_listens_at(hub):
    listen = free_address()
    first = hub.cli("machines", "add", "a", "--address", "host.internal:1", "--listen", listen)
    second = hub.cli("machines", "add", "b", "--address", "127.0.0.1:2")

    assert codes.decode(succeeds(first)).urls == ("nats://host.internal:1",)
    assert codes.decode(succeeds(second)).urls == ("nats://127.0.0.1:2",)
    assert findings(hub)["broker"].startswith(f"ok nats-server listens at {listen}")
    assert "machines remove a" in refusal(hub.cli("machines", "add", "a"))
    assert "is a hub" in refusal(hub.cli("join", "--replace", UNUSED))


def test_removing_a_machine_ends_a_broker_that_a_killed_hub_left(hub):
    succeeds(hub.cli("machines", "add", "box", "--address", free_address()))
    wait_until((hub.home.run / "nats-server.pid").exists, "the broker")
    hub.desk().kill()

    succeeds(hub.cli("machines", "remove", "box"))

    assert not brokers_of(hub.home)


def test_with_nats_url_the_admin_is_told_what_to_grant(hub, box, server):
    hub.configure(nats_url=f"nats://relay:hunter2@{server.address}")
    added = hub.cli("machines", "add", "box")
    [user] = [line for line in added.stderr.splitlines() if line.startswith("{")]
    assert user in succeeds(hub.cli("machines", "grants"))
    unreachable = findings(hub)["broker"]
    assert unreachable.startswith(f"fail The NATS server at {server.address} cannot be reached")

    server.start(f"authorization {{ users: [{{user: relay, password: hunter2}}, {user}] }}")

    succeeds(box.cli("join", input=added.stdout))
    assert findings(hub)["broker"].startswith("ok")
    assert not brokers_of(hub.home)
    shown = (unreachable, added.stderr, codes.decode(added.stdout), hub.home.desk_log.read_text())
    assert "hunter2" not in str(shown)


def test_join_leaves_a_computers_own_chat_alone_unless_told(relay):
    before = relay.home.config.read_text()
    assert "cut short" in refusal(relay.cli("join", "--replace", UNUSED[:-9]))
    assert "standard input" in refusal(relay.cli("join"))
    assert "--replace" in refusal(relay.cli("join", UNUSED))
    assert relay.home.config.read_text() == before

    assert "nothing listens there" in refusal(relay.cli("join", "--replace", UNUSED))

    assert json.loads(relay.home.config.read_text()) == json.loads(before) | {"channel_type": "hub"}


def test_setup_does_not_offer_a_hub_and_sends_a_machine_without_a_code_to_one(box):
    assert "'hub' is not one of" in refusal(box.cli("setup", "--channel", "hub"))
    box.configure(channel_type="hub")
    assert "machines add" in refusal(box.cli("setup"))
    assert findings(box)["hub"].startswith("fail This machine has not joined a hub")


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the desk's memory map")
def test_one_computer_loads_none_of_this(relay, phone):
    timed = relay.folder / "python"
    timed.write_text(f'#!/bin/sh\nexec {sys.executable} -X importtime "$@"\n')
    timed.chmod(0o755)
    hook = relay.hook(bash("true"), SIGNAL_CC_PYTHON=str(timed))
    phone.react(phone.wait_for_text("true").timestamp, "👍")
    loaded = {"hook": hook.finish().stderr}
    for command in ("--help", "status", "doctor", "setup --help"):
        arguments = [timed, "-I", "-m", "relay_fsm", *command.split()]
        loaded[command] = subprocess.run(
            arguments, env=relay.env, capture_output=True, text=True
        ).stderr

    for command, lines in loaded.items():
        names = {line.rpartition("|")[2].strip() for line in lines.splitlines()}
        assert "relay_fsm.registry" in names
        assert not names & {"nats", "nacl", "asyncio"}, command
    mapped = " ".join(region.path for region in relay.desk().memory_maps())
    assert "sqlite" in mapped
    assert [name for name in ("_sodium", "_asyncio") if name in mapped] == []
    assert not brokers_of(relay.home)

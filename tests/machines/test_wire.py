"""Messages pass, within limits, and go on passing."""

import os
import threading
import time

import pytest

from relay_fsm.features.machines.wire import HUB, LARGEST_DOWN, LARGEST_UP, lane, subjects
from relay_fsm.features.machines.wire.pieces import PIECE
from tests.machines.wires import converse, received, send
from tests.support.nats import as_client
from tests.support.waiting import PATIENCE, wait_until


@pytest.fixture
def ends(wires):
    wires.add("box")
    return wires.open_hub(), wires.open_machine("box")


def test_messages_come_in_order_and_ring_the_bell(wires):
    wires.add("box")
    bell = threading.Event()
    hub, box = wires.open_hub(bell.set), wires.open_machine("box")
    wait_until(lambda: hub.is_free("box"), "the hub")
    messages = [b"", b"one", os.urandom(PIECE), os.urandom(PIECE + 1), b"last"]
    for message in messages:
        send(box, HUB, message)

    found = []
    while len(found) < len(messages):
        assert bell.wait(PATIENCE)
        bell.clear()
        found += hub.receive()

    assert found == [("box", message) for message in messages]


def test_the_largest_messages_pass_and_larger_ones_do_not(ends, caplog):
    hub, box = ends
    up, down = os.urandom(LARGEST_UP), os.urandom(1024) * (LARGEST_DOWN // 1024)
    for wire, peer, message in ((box, HUB, up), (hub, "box", down)):
        send(wire, peer, message + b"!")
        send(wire, peer, message)

    assert [message == up for _, message in received(hub)] == [True]
    assert [message == down for _, message in received(box)] == [True]
    assert caplog.text.count("it is too large") == 2


def test_a_last_message_is_stored_before_the_wire_closes(ends):
    hub, box = ends
    send(box, HUB, b"goodbye")
    box.close()
    assert received(hub) == [("box", b"goodbye")]


def test_a_flood_is_slowed_and_holds_nobody_else_up(wires, caplog):
    wires.add("noisy"), wires.add("quiet")
    started = time.monotonic()
    hub, noisy, quiet = wires.open_hub(), wires.open_machine("noisy"), wires.open_machine("quiet")
    heard = []

    def flood_until(check):
        while not check():
            assert time.monotonic() < started + PATIENCE
            noisy.send(HUB, b"noise")
            heard.extend(batch := hub.receive())
            assert len(batch) <= lane.MOST_WAITING + 1
            time.sleep(0.001)

    flood_until(lambda: "noisy sends too much" in caplog.text)
    send(quiet, HUB, b"a word")
    flood_until(lambda: ("quiet", b"a word") in heard)
    flood_until(lambda: len(heard) > lane.PIECES_A_SECOND * (lane.BURST + 2))

    assert len(heard) <= lane.PIECES_A_SECOND * (lane.BURST + time.monotonic() - started) + 2


def test_a_machine_can_store_only_so_much(wires):
    noisy = wires.add("noisy")
    wires.add("quiet")
    hub, quiet = wires.open_hub(), wires.open_machine("quiet")
    wait_until(lambda: hub.is_free("noisy"), "the hub")
    hub.send("noisy", b"still room")

    async def fill(client):
        async def is_stored(size):
            reply = await client.request(subjects.subject(noisy.id, "up"), bytes(size), PATIENCE)
            return b"error" not in reply.data

        assert not await is_stored(2 * PIECE)
        for count in range(10_000):
            if not await is_stored(PIECE):
                return count
        return None

    assert as_client(noisy.seed, wires.address, fill) >= lane.MOST_STORED
    converse(hub, quiet, "quiet")
    assert received(wires.open_machine("noisy")) == [(HUB, b"still room")]


def test_a_machine_is_let_in_and_shut_out_while_the_others_carry_on(wires, ends):
    hub, box = ends
    converse(hub, box, "box")
    [broker] = wires.brokers()
    old = wires.add("ci")
    ci = wires.open_machine("ci")
    converse(hub, ci, "ci")
    send(ci, HUB, b"too late")
    wait_until(lambda: ci.is_free(HUB), "it to be stored")

    wires.remove("ci")

    assert list(hub.peers) == ["box"]
    assert "ci" not in dict(hub.receive())
    assert "it has been removed" in wait_until(lambda: ci.trouble, "it to be told")
    wires.add("ci")
    converse(hub, wires.open_machine("ci"), "ci")
    with pytest.raises(Exception, match="Authorization"):
        as_client(old.seed, wires.address, lambda client: client.flush())
    converse(hub, box, "box")
    assert (wires.brokers(), box.trouble) == ([broker], "")


def test_a_machine_may_start_before_its_hub(wires):
    wires.add("box")
    box = wires.open_machine("box")
    assert "nothing listens there" in wait_until(lambda: box.trouble, "its trouble")
    converse(wires.open_hub(), box, "box")
    wait_until(lambda: not box.trouble, "its trouble to end")


def test_a_damaged_roster_lets_nobody_in_until_it_is_mended(wires, ends):
    hub, box = ends
    converse(hub, box, "box")
    path = wires.home.root / "roster.json"
    sound = path.read_bytes()

    path.write_bytes(sound[:-20])

    assert not hub.peers
    wait_until(lambda: "roster.json" in hub.trouble, "its trouble")
    path.write_bytes(sound)
    converse(hub, box, "box")

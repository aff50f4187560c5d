"""What a machine, the broker and the network can neither read nor do."""

import asyncio
import select
import socket
import threading
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relay_fsm.features.machines import roster
from relay_fsm.features.machines.wire import HUB, LARGEST_UP, subjects
from relay_fsm.features.machines.wire.keys import Keys
from relay_fsm.features.machines.wire.pieces import PIECE, Assembly, Direction, Unreadable, seal
from tests.machines.wires import converse, received, send
from tests.support.nats import as_client
from tests.support.waiting import PATIENCE, wait_until

BOX = Keys(roster.new_seed()).box_with(Keys(roster.new_seed()).sealing_key)


def box_of(joined):
    return Keys(joined.seed).box_with(joined.hub_key)


def test_the_broker_keeps_a_machine_to_its_own_subjects(wires):
    mine, theirs = wires.add("mine"), wires.add("theirs")
    hub = wires.open_hub()
    send(hub, "theirs", b"for them")
    stream, own = subjects.stream(theirs.id), subjects.stream(mine.id)
    publishing = [
        *(subjects.subject(theirs.id, way) for way in Direction),
        subjects.subject(mine.id, "down"),
        f"$JS.API.CONSUMER.MSG.NEXT.{stream}.down",
        f"$JS.API.CONSUMER.MSG.NEXT.{own}.up",
        f"$JS.ACK.{stream}.down.1.1.1.1.0",
        f"$JS.API.STREAM.MSG.GET.{stream}",
        f"$JS.API.STREAM.UPDATE.{own}",
        "$JS.API.STREAM.NAMES",
    ]
    subscribing = [">", subjects.subject("*", "*"), f"{subjects.inbox(theirs.id)}.>", "$JS.>"]

    async def refusals(client):
        found = []
        for subject in publishing + subscribing:
            before = client.last_error
            await (client.publish if subject in publishing else client.subscribe)(subject)
            async with asyncio.timeout(PATIENCE):
                while client.last_error is before:
                    await asyncio.sleep(0.005)
            found.append(str(client.last_error))
        return found

    found = as_client(mine.seed, wires.address, refusals)

    for subject, refusal in zip(publishing + subscribing, found, strict=True):
        assert "permissions violation" in refusal
        assert f'"{subject.lower()}"' in refusal
    assert received(wires.open_machine("theirs")) == [(HUB, b"for them")]


def test_what_the_peer_did_not_seal_is_dropped_even_if_the_broker_passes_it(wires, server, caplog):
    server.start()  # which lets anyone do anything
    box, other = wires.add("box", server.address), wires.add("other", server.address)
    hub, machine = wires.open_hub(nats_url=[f"nats://{server.address}"]), wires.open_machine("box")
    wait_until(lambda: hub.is_free("box"), "the hub")

    async def forge(client):
        for way in Direction:
            [sound] = seal(box_of(box), way, b"tampered")
            for piece in (
                b"",
                b"plain",
                sound[:-1] + bytes([sound[-1] ^ 1]),
                *seal(box_of(other), way, b"posing"),
                *seal(box_of(box), way.opposite, b"reflected"),
            ):
                await client.jetstream().publish(subjects.subject(box.id, way), piece)

    as_client(other.seed, server.address, forge)
    send(machine, HUB, b"true")
    send(hub, "box", b"true")

    assert (received(hub), received(machine)) == ([("box", b"true")], [(HUB, b"true")])
    assert caplog.text.count("was dropped") == 4  # once for each reason, at each end
    assert not any(word in caplog.text for word in ("plain", "posing", "reflected", "tampered"))


def test_a_machine_whose_stream_is_deleted_gets_another(wires, monkeypatch):
    monkeypatch.setattr("relay_fsm.features.machines.wire.lane.PULLING_TIME", 0.5)
    box = wires.add("box")
    hub, machine = wires.open_hub(), wires.open_machine("box")
    wait_until(lambda: machine.is_free(HUB), "the machine")

    async def delete(client):
        await client.jetstream().delete_stream(subjects.stream(box.id))

    as_client(wires.seed, wires.address, delete)
    converse(hub, machine, "box")


@contextmanager
def tapped(address):
    """A forwarded port, as an SSH tunnel is, and all that passes through it."""
    seen = bytearray()

    def forward():
        near, _ = listener.accept()
        with near, socket.create_connection(address.split(":")) as far:
            while data := (source := select.select([near, far], [], [])[0][0]).recv(65536):
                seen.extend(data)
                (far if source is near else near).sendall(data)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=forward, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}", seen


def test_neither_the_network_nor_the_broker_sees_words_names_or_keys(wires):
    with tapped(wires.address) as (tunnel, seen):
        joined = wires.add("lighthouse", tunnel)
        hub = wires.open_hub()
        send(hub, "lighthouse", b"the secret answer")
        machine = wires.open_machine("lighthouse")
        send(machine, HUB, b"the secret prompt")
        received(hub), received(machine)
        machine.close()
    send(hub, "lighthouse", b"the secret that waits")

    async def read_store(client):
        waiting = await client.jetstream().pull_subscribe_bind("down", subjects.stream(joined.id))
        return (await waiting.fetch(1, PATIENCE))[0].data

    stored = as_client(wires.seed, wires.address, read_store)
    files = [path for path in wires.home.root.rglob("*") if path.is_file()]

    assert Assembly(box_of(joined), Direction.DOWN).add(stored) == b"the secret that waits"
    assert subjects.subject(joined.id, "up").encode() in seen
    for private in (b"secret", b"lighthouse", joined.seed.encode(), bytes.fromhex(joined.seed)):
        assert private not in seen + stored
    assert not any(
        word in p.read_bytes() for p in files for word in (b"secret", joined.seed.encode())
    )
    assert not any(path.stat().st_mode & 0o077 for path in files)


MESSAGES = [bytes([n]) * size for n, size in enumerate((1, 2 * PIECE, 2 * PIECE + 1))]
PIECES = [piece for message in MESSAGES for piece in seal(BOX, Direction.UP, message)]


@given(st.lists(st.sampled_from(range(len(PIECES))), max_size=20))
def test_pieces_that_are_lost_repeated_or_mixed_make_only_whole_messages(order):
    assembly = Assembly(BOX, Direction.UP)
    assert all(assembly.add(PIECES[index]) in (None, *MESSAGES) for index in order)
    fresh = [assembly.add(piece) for piece in seal(BOX, Direction.UP, MESSAGES[2])]
    assert fresh == [None, None, MESSAGES[2]]


def test_an_oversized_message_is_refused_at_its_first_piece():
    with pytest.raises(Unreadable, match="too large"):
        Assembly(BOX, Direction.UP).add(next(seal(BOX, Direction.UP, bytes(LARGEST_UP + 1))))

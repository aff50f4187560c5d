import pytest

from relay_fsm.journal import requests
from relay_fsm.journal.queries import Slot
from relay_fsm.ports import ChannelError
from tests.support.payloads import bash


def notify(world, text="Built"):
    with world.journal.write() as writer:
        request = writer.append(None, requests.Requested(requests.NOTIFY))
        writer.attach(request, Slot.REQUEST, [requests.NOTIFY, {"text": text, "project": "shop"}])
    world.settle()
    return request


def response(world, request):
    events = (entry.event for entry in world.journal.entries(request))
    [found] = [e for e in events if isinstance(e, requests.Responded) and e.request == request]
    return found.is_done, world.journal.attached(request, Slot.ANSWER)


def notifications(world):
    return [shown for shown in world.chat if shown.text.startswith("[agent]")]


def test_nothing_said_to_it_or_under_it_answers_an_earlier_prompt(world):
    hook = world.fire(bash())
    world.wait(5)
    notify(world, "Shall I go on?")
    world.wait(5)
    [note] = notifications(world)
    world.react(note)
    assert world.say("y", quote=note)[0].startswith("Not used")
    world.wait(5)
    assert world.say("y")[0].startswith("Not used")
    assert hook.prompt.is_open


def test_under_mute_it_is_refused_and_never_comes(world):
    world.say("/mute")
    assert response(world, notify(world)) == (False, "The owner has muted the relay.")
    world.say("/unmute")
    world.wait(60)
    assert notifications(world) == []


def test_twenty_go_in_a_minute(world):
    sent = [response(world, notify(world))[0] for _ in range(21)]
    assert sent == [True] * 20 + [False]
    world.wait(60)
    assert response(world, notify(world)) == (True, None)


def test_one_whose_fate_is_unknown_is_not_sent_again(world):
    world.channel.failures.append(ChannelError("Lost.", name="Lost", unsure=True))
    request = notify(world)
    world.restart_desk()
    world.wait(60)
    assert (response(world, request), len(notifications(world))) == ((False, None), 1)


@pytest.mark.parametrize(("seconds", "count"), [(20, 1), (46, 0)])
def test_it_outlasts_a_short_outage_but_never_its_sender(world, seconds, count):
    world.channel.failure = ChannelError("Down.", name="Down")
    world.restart_desk(connect=False)
    request = notify(world)
    world.wait(seconds)
    world.channel.failure = None
    world.restart_desk()
    world.wait(120)
    assert (response(world, request)[0], len(notifications(world))) == (bool(count), count)

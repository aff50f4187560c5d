"""Whether the hub's broker works, found by logging in as the hub does."""

import asyncio
import time
from collections.abc import Sequence

from nats.aio.client import Client

from relay_fsm.adapters import system
from relay_fsm.cli.doctor import Finding, Status
from relay_fsm.features.machines.roster import Roster
from relay_fsm.home import Home
from . import broker, subjects, troubles
from .connection import GRACE, log_in
from .keys import Keys
from .lane import FAILURES
from .pieces import Direction


def examine(home: Home, roster: Roster, nats_urls: Sequence[str]) -> Finding:
    if not nats_urls and not system.wait_for(lambda: broker.is_running(home), GRACE):
        return Finding("broker", Status.FAIL, _why_stopped(roster))
    finding = asyncio.run(_try(roster, nats_urls))
    if finding.status is Status.FAIL:  # a desk that has just started needs a moment
        time.sleep(GRACE / 2)
        return asyncio.run(_try(roster, nats_urls))
    return finding


def _why_stopped(roster: Roster) -> str:
    try:
        broker.program()
        broker.bindable(roster.listen)
    except broker.BrokerError as error:
        return str(error)
    return "nats-server is not running. See desk.log."


async def _try(roster: Roster, nats_urls: Sequence[str]) -> Finding:
    client, is_connected = Client(), False
    try:
        await log_in(client, nats_urls or [broker.url_of(roster.listen)], Keys(roster.seed))
        is_connected = True
        for machine in roster.machines.values():
            stream = subjects.stream(machine.id)
            await client.jetstream(timeout=GRACE).consumer_info(stream, Direction.UP)
    except FAILURES as failure:
        return Finding("broker", Status.FAIL, troubles.of_hub(nats_urls, failure, is_connected))
    finally:
        await client.close()
    place = f"is at {troubles.places(nats_urls)}" if nats_urls else f"listens at {roster.listen}"
    return Finding("broker", Status.OK, f"nats-server {place}, and has a stream for each machine.")

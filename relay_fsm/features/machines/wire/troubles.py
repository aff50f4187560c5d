"""What each end says when nothing can pass. None of it holds a password."""

import socket
import ssl
from collections.abc import Sequence

from relay_fsm.features.machines.config import without_login
from relay_fsm.features.machines.roster import Membership

# In our own words, since the other end chooses those of an error.
_CAUSES = {
    ConnectionRefusedError: "nothing listens there",
    TimeoutError: "no answer",
    socket.gaierror: "its name is not known",
    ssl.SSLError: "TLS failed, or its certificate is not trusted",
}


def of_hub(nats_urls: Sequence[str], failure: Exception, is_connected: bool) -> str:
    if not nats_urls:
        return (
            f"The hub's nats-server does not work ({_cause(failure)}). It must be version 2.9 or "
            "later. See desk.log."
        )
    server = f"The NATS server at {places(nats_urls)}"
    grants = "`relay-fsm machines grants` prints what its admin must allow."
    if is_connected:
        return f"{server} gives the hub no stream. It needs JetStream, with memory. {grants}"
    if is_refusal(failure):
        return f"{server} refuses the hub's login. {grants}"
    return f"{server} cannot be reached ({_cause(failure)}). Check `nats_url`."


def of_machine(joined: Membership, failure: Exception, is_connected: bool) -> str:
    place, check = places(joined.urls), "Run `relay-fsm doctor` on the hub"
    if is_refusal(failure):
        return (
            f"The hub at {place} refuses this machine: it has been removed, or is not let in yet. "
            f"`relay-fsm machines add {joined.name}`, on the hub, makes a new code."
        )
    if is_connected:
        return (
            f"The broker at {place} answers, but its hub is not running or has removed this "
            f"machine. {check}."
        )
    return (
        f"The hub at {place} cannot be reached ({_cause(failure)}). {check}, and check any tunnel "
        "or firewall between."
    )


def places(urls: Sequence[str]) -> str:
    return ", ".join(without_login(url).removeprefix("nats://") for url in urls)


def is_refusal(failure: Exception) -> bool:
    return "authorization" in str(failure).lower()


def _cause(failure: Exception) -> str:
    return next((v for kind, v in _CAUSES.items() if isinstance(failure, kind)), "no connection")

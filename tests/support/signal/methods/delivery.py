"""Who a request names, and what becomes of a message sent to them."""

import base64
import re
from collections.abc import Sequence
from dataclasses import replace

from tests.support.signal.params import Params, missing
from tests.support.signal.people import OWNER, Person
from tests.support.signal.screen import Received
from tests.support.signal.service import Group, Service
from tests.support.signal.wire import HangUp, Json, RpcError, Stall

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
FAILED: dict[str, Json] = {
    "network": {"type": "NETWORK_FAILURE"},
    "unregistered": {"type": "UNREGISTERED_FAILURE"},
    "identity": {"type": "IDENTITY_FAILURE"},
    "prekey": {"type": "INVALID_PRE_KEY_FAILURE"},
    "rate_limit": {"type": "RATE_LIMIT_FAILURE", "retryAfterSeconds": 30},
    "captcha": {"type": "RATE_LIMIT_FAILURE", "token": "challenge-1", "retryAfterSeconds": 86400},
}


def find_person(s: Service, identifier: str | None) -> Person:
    """Anyone the stand-in does not know comes back nameless, and is unregistered."""
    if identifier is None:
        raise missing("identifier")
    if UUID.fullmatch(identifier):
        unknown = Person("", identifier.lower(), "")
        return next((p for p in s.people if p.uuid == unknown.uuid), unknown)
    number = re.sub(r"[^0-9+]", "", identifier)
    if not number or "@" in identifier:
        raise RpcError(-1, f"Invalid phone number '{identifier}'")
    if not number.startswith("+"):
        s.problems.append(f"{identifier!r} has no country code; the daemon guesses one")
        number = "+1" + number[-10:]
    person = s.holder_of(number)
    return Person(number, "", "") if person is None or person in s.unlisted - s.met else person


def find_registered_person(s: Service, identifier: str | None) -> Person:
    person = find_person(s, identifier)
    if not person.uuid:
        raise RpcError(-1, f"The user {person.number} is not registered.")
    return person


def find_group(s: Service, group_id: str) -> Group:
    try:
        valid = len(base64.b64decode(group_id, validate=True)) in (16, 32)
    except ValueError:
        valid = False
    if not valid:
        raise RpcError(-1, f"Invalid group id: {group_id}")
    if group_id not in s.groups:
        raise RpcError(-1, f"Group not found: {group_id}")
    return s.groups[group_id]


def find_targets(s: Service, p: Params, *, notes: bool = True) -> list[tuple[Person, str | None]]:
    people = [find_person(s, identifier) for identifier in p.strings("recipient")]
    s.written_to |= {find_person(s, x) for x in p.strings("recipient") if not UUID.fullmatch(x)}
    if notes and p.flag("noteToSelf"):
        people.append(s.account)
    group_ids = p.strings("groupId")
    if not people and not group_ids:
        raise RpcError(-1, "No recipients given")
    targets: list[tuple[Person, str | None]] = [(x, None) for x in dict.fromkeys(people)]
    for group_id in group_ids:
        members = find_group(s, group_id).members
        if s.account not in members:
            raise RpcError(-1, f"User is not a member in group: {group_id}")
        targets += [(member, group_id) for member in members if member != s.account]
    return targets


def deliver(
    s: Service,
    method: str,
    targets: Sequence[tuple[Person, str | None]],
    content: Received | None = None,
) -> Json:
    kind, only = s.take_failure(method) or (None, None)
    if kind == "internal":
        raise RpcError(-32603, "Failed to send message (UnexpectedErrorException)")
    results = []
    reaches_owner = s.account == OWNER  # as a transcript, if in no other way
    for person, group_id in targets:
        outcome: Json = {"type": "SUCCESS"}
        if s.is_outdated:
            outcome = FAILED["network"]
        elif kind in FAILED and only in (None, person):
            outcome = FAILED[kind]
        elif person not in s.people:
            outcome = FAILED["unregistered"]
        elif person == OWNER and s.owner_trust == "UNTRUSTED":
            outcome = FAILED["identity"]
        reaches_owner |= person == OWNER and outcome["type"] == "SUCCESS"
        address = {"uuid": person.uuid, "number": s.shown_number(person), "username": None}
        if not person.uuid or (person in s.written_to and not group_id):
            address |= s.named(person)
        in_group = {"groupId": group_id} if group_id else {}
        results.append({"recipientAddress": address, **in_group, **outcome})
    response: Json = {"timestamp": s.next_timestamp(), "results": results}
    types = {result["type"] for result in results}
    if types and "SUCCESS" not in types:
        code, reason = -1, ""
        if types == {"IDENTITY_FAILURE"}:
            code, reason = -4, " due to untrusted identities"
        elif types == {"RATE_LIMIT_FAILURE"}:
            code, reason = -5, " due to rate limiting"
        raise RpcError(code, "Failed to send message" + reason, {"response": response})
    if content:
        _record(s, replace(content, timestamp=response["timestamp"]), reaches_owner)
    if kind == "hang_up":
        raise HangUp(response)
    if kind == "stall":
        raise Stall(response)
    return response


def _record(s: Service, content: Received, reaches_owner: bool) -> None:
    if content.kind in ("message", "edit", "poll"):
        s.sent[content.timestamp] = content.text
    if reaches_owner:
        s.screen.receive(content)

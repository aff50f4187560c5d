"""Safety numbers, and trusting them."""

import base64
import hashlib

from tests.support.signal.methods.delivery import (
    find_person,
    find_registered_person,
)
from tests.support.signal.params import Params
from tests.support.signal.people import OWNER
from tests.support.signal.service import Service
from tests.support.signal.wire import Json, RpcError


def list_identities(s: Service, p: Params) -> list[Json]:
    number = p.text("number")
    if number is not None and find_person(s, number) != OWNER:
        return []
    key = b"\x05" + hashlib.sha256(s.safety_number.encode()).digest()
    identity = {
        "number": s.shown_number(OWNER),
        "uuid": OWNER.uuid,
        "fingerprint": key.hex(" "),
        "safetyNumber": s.safety_number,
        "scannableSafetyNumber": base64.b64encode(key).decode(),
        "trustLevel": s.owner_trust,
        "addedTimestamp": 1790000000000 + s.key_generation,
    }
    return [identity]


def trust(s: Service, p: Params) -> Json:
    person = find_registered_person(s, p.text("recipient"))
    blindly = p.flag("trustAllKnownKeys")
    given = (p.text("verifiedSafetyNumber") or "").replace(" ", "")
    if person != OWNER or not (blindly or given == s.safety_number.replace(" ", "")):
        raise RpcError(-1, "Failed to set the trust for this number")
    s.owner_trust = "TRUSTED_UNVERIFIED" if blindly else "TRUSTED_VERIFIED"
    held, s.held = s.held, []
    for envelope in held:
        s.push(envelope)
    return {}


METHODS = {"listIdentities": list_identities, "trust": trust}

"""Becoming a linked device of the owner's phone."""

from tests.support.signal.params import Params
from tests.support.signal.service import Service
from tests.support.signal.wire import Json, RpcError


def start_link(s: Service, p: Params) -> Json:
    uri = f"sgnl://linkdevice?uuid=link{s.next_timestamp()}&pub_key=BQ%3D%3D"
    s.links[uri] = False
    return {"deviceLinkUri": uri}


def finish_link(s: Service, p: Params) -> Json:
    p.only("deviceLinkUri", "deviceName")
    uri = p.text("deviceLinkUri")
    if uri is None:
        raise RpcError(-1, "Missing deviceLinkUri.")
    if uri not in s.links:
        raise RpcError(-1, "Unknown device link uri.")
    scanned = s.changed.wait_for(lambda: s.links.get(uri), s.link_timeout)
    s.links.pop(uri, None)
    if not scanned:
        raise RpcError(-1, "Link request timed out, please try again.")
    if s.registered:
        raise RpcError(-1, f"The user {s.account.number} already exists")
    s.registered = True
    return {"number": s.account.number}


METHODS = {"startLink": start_link, "finishLink": finish_link}

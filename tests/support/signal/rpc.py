"""JSON-RPC as the daemon speaks it, whatever carries it."""

import json
import time
from collections.abc import Callable
from typing import Any

from tests.support.signal.methods import (
    account,
    contacts,
    groups,
    identities,
    linking,
    messages,
    registration,
)
from tests.support.signal.params import Params
from tests.support.signal.service import Daemon, Service
from tests.support.signal.wire import Call, HangUp, Json, RpcError

Methods = Callable[[str, Json], object]

_MODULES = (account, contacts, groups, identities, linking, messages, registration)
_HANDLERS = {name: handler for module in _MODULES for name, handler in module.METHODS.items()}


def answer(s: Service, methods: Methods, body: bytes) -> object:
    """The response to one line or HTTP body, or None when it held only notifications."""

    def refuse(code: int, message: str) -> Json:
        return {"jsonrpc": "2.0", "error": RpcError(code, message).body, "id": None}

    if not body.strip():
        return refuse(-32600, "unexpected type: MISSING")
    try:
        message = json.loads(body)
    except ValueError as error:
        return refuse(-32700, str(error))
    if isinstance(message, list) and message:
        # The real daemon runs a batch concurrently, so order must not be relied on.
        return [r for one in reversed(message) if (r := _answer_one(s, methods, one))] or None
    if not isinstance(message, dict):
        return refuse(-32600, "invalid request")
    if "result" in message or "error" in message:
        return None
    return _answer_one(s, methods, message)


def _answer_one(s: Service, methods: Methods, request: Any) -> Json | None:
    arrived = time.monotonic()
    fields: Json = request if isinstance(request, dict) else {}
    request_id, params = fields.get("id"), fields.get("params")
    if isinstance(request_id, (dict, list)):
        request_id, invalid = None, "id must be a value"
    elif unknown := set(fields) - {"jsonrpc", "id", "method", "params"}:
        invalid = f'Unrecognized field "{min(unknown)}"'
    elif fields.get("jsonrpc") != "2.0":
        invalid = "only jsonrpc version 2.0 is supported"
    elif fields.get("method") is None:
        invalid = "method field must be set"
    elif params is not None and not isinstance(params, dict):
        invalid = "params must be an object"
    else:
        invalid = ""
    if invalid:
        return {"jsonrpc": "2.0", "error": RpcError(-32600, invalid).body, "id": request_id}

    call = Call(str(fields["method"]), params or {}, arrived)
    with s.changed:
        try:
            call.result = methods(call.method, dict(call.params))
        except RpcError as error:
            call.error = error.body
        except HangUp as hang_up:
            call.result = hang_up.args[0]
            raise
        finally:
            s.calls.append(call)
            s.changed.notify_all()
    if "id" not in fields:
        return None
    outcome = {"error": call.error} if call.error else {"result": call.result}
    return {"jsonrpc": "2.0", **outcome, "id": request_id}


def dispatch(s: Service, daemon: Daemon, method: str, raw: Json) -> object:
    accountless = method == "listAccounts" or method in linking.METHODS
    registering = method in registration.METHODS
    if method not in _HANDLERS or ((accountless or registering) and not daemon.multi_account):
        raise RpcError(-32601, "Method not implemented")
    if registering:
        if "account" not in raw:
            raise RpcError(-32602, "Method requires account parameter")
        if raw.pop("account") != s.account.number:
            s.problems.append(f"{method} for a number other than {s.account.number}")
    elif not accountless and not daemon.multi_account:
        if method != "receive" and not s.is_account(raw.pop("account", s.account.uuid)):
            s.problems.append("a single-account daemon ignores account and acts as its own")
    elif not accountless:
        account = raw.pop("account", None)
        if account is not None and not s.is_account(account):
            raise RpcError(-32602, "Specified account does not exist")
        if not s.registered and method != "version":
            raise RpcError(-32602, "Method requires valid account parameter")
    params = Params(raw, s.problems.append)
    result = _HANDLERS[method](s, params)
    if params.unread:
        s.problems.append(f"{method}: ignored or not modelled: {sorted(params.unread)}")
    return result

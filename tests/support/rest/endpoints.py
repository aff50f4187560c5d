"""The server's endpoints. Each takes the request's fields and returns a status and a body."""

import base64
import re
import threading
from contextlib import suppress

from tests.support.json_server import Refusal, only


def about(rest, fields):
    mode = "json-rpc" if rest.streams else rest.mode
    return 200, {"versions": ["v1", "v2"], "build": 2, "mode": mode, "version": rest.version}


def accounts(rest, fields):
    return 200, [account["number"] for account in rest.call("listAccounts")]


def link(rest, fields):
    only(fields, device_name=str)
    uri = rest.call("startLink")["deviceLinkUri"]

    def finish():
        with suppress(Refusal):
            rest.call("finishLink", deviceLinkUri=uri, deviceName=fields["device_name"])

    threading.Thread(target=finish, daemon=True).start()
    return 200, {"device_link_uri": uri}


def receive(rest, fields, account):
    ignored = [f"ignore_{kind}" for kind in ("attachments", "stories", "avatars", "stickers")]
    only(fields, timeout=str, **dict.fromkeys(ignored, str))
    if any(fields.get(name) != "true" for name in ignored):
        rest.phone.problems.append("files from every chat would be stored")
    return 200, rest.call("receive", account=account)


def send(rest, fields):
    types = {"message": str, "text_mode": str, "base64_attachments": list, "notify_self": bool}
    passed_on = {
        "quote_timestamp": int,
        "quote_author": str,
        "quote_message": str,
        "edit_timestamp": int,
    }
    only(fields, number=str, recipients=list, **types, **passed_on)
    if fields.get("text_mode") != "normal":
        rest.phone.problems.append("the server may take the text for markup")
    [recipient] = fields["recipients"]
    params = {"message": fields["message"], "notifySelf": fields.get("notify_self", True)}
    params |= {"attachment": fields.get("base64_attachments"), **target(recipient)}
    params |= {re.sub("_(.)", lambda m: m[1].upper(), key): fields.get(key) for key in passed_on}
    params = {key: value for key, value in params.items() if value is not None}
    sent = rest.call("send", account=fields["number"], **params)
    result = {"timestamp": str(sent["timestamp"])}
    if not rest.lists_results:
        return 201, result
    missed = [
        {key: one["recipientAddress"][key] for key in ("number", "uuid")} | {"reason": one["type"]}
        for one in sent["results"]
        if one["type"] != "SUCCESS"
    ]
    return 201, [result | ({"errors": {"recipients": missed}} if missed else {})]


def create_poll(rest, fields, account):
    only(fields, recipient=str, question=str, answers=list, allow_multiple_selections=bool)
    if not rest.streams and any(answer.startswith("-") for answer in fields["answers"]):
        raise Refusal(400, "signal-cli: error: unrecognized arguments")
    params = {"question": fields["question"], "option": fields["answers"]}
    params["noMulti"] = not fields.get("allow_multiple_selections", True)
    sent = rest.call("sendPollCreate", account=account, **params, **target(fields["recipient"]))
    return 201, {"timestamp": str(sent["timestamp"])}


def close_poll(rest, fields, account):
    only(fields, recipient=str, poll_timestamp=str)
    params = {"pollTimestamp": int(fields["poll_timestamp"]), **target(fields["recipient"])}
    rest.call("sendPollTerminate", account=account, **params)
    return 204, None


def create_group(rest, fields, account):
    only(fields, name=str, members=list)
    made = rest.call("updateGroup", account=account, name=fields["name"], member=fields["members"])
    return 201, {"id": "group." + base64.b64encode(made["groupId"].encode()).decode()}


def target(recipient):
    if recipient.startswith("group."):
        return {"groupId": [base64.b64decode(recipient.removeprefix("group.")).decode()]}
    if not re.fullmatch(r"\+[0-9]+|[0-9a-f-]{36}", recipient):
        raise Refusal(400, "Invalid username")
    return {"recipient": [recipient]}


ROUTES = {
    "GET /v1/about": about,
    "GET /v1/health": lambda rest, fields: (204, None),
    "GET /v1/accounts": accounts,
    "GET /v1/qrcodelink/raw": link,
    "GET /v1/receive/([^/]+)": receive,
    "POST /v2/send": send,
    "POST /v1/polls/([^/]+)": create_poll,
    "DELETE /v1/polls/([^/]+)": close_poll,
    "POST /v1/groups/([^/]+)": create_group,
}

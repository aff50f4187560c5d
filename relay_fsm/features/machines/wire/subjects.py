"""What things are called at the broker, and who may use which.

Each machine has a stream to itself, named for its id. NATS lets a client have the answer to a
request sent to any subject, even one that deletes a stream. So it matters that a machine learns
no name but those of its own stream and subjects.
"""

import json

from relay_fsm.features.machines.roster import Machine


def stream(machine_id: str) -> str:
    return f"relay-fsm-{machine_id}"


def subject(machine_id: str, direction: str) -> str:
    """Its consumer is named for the direction."""
    return f"relay-fsm.{machine_id}.{direction}"


def inbox(own_id: str) -> str:
    return f"relay-fsm-inbox.{own_id}"


def machine_user(machine: Machine) -> str:
    """An entry for `users` in a server's configuration."""
    consumer = f"{stream(machine.id)}.down"
    return _user(
        machine,
        subject(machine.id, "up"),
        f"$JS.API.CONSUMER.INFO.{consumer}",
        f"$JS.API.CONSUMER.MSG.NEXT.{consumer}",
        f"$JS.ACK.{consumer}.>",
        f"$JS.ACK.*.*.{consumer}.>",  # the longer form, with a domain and an account
    )


def hub_user(hub: Machine) -> str:
    return _user(
        hub,
        subject("*", "down"),
        "$JS.API.STREAM.CREATE.*",
        "$JS.API.STREAM.DELETE.*",
        "$JS.API.CONSUMER.>",
        "$JS.ACK.>",
    )


def _user(who: Machine, *publishes: str) -> str:
    allowed = {"publish": publishes, "subscribe": [f"{inbox(who.id)}.>"]}
    return json.dumps({"nkey": who.login_key, "permissions": allowed})

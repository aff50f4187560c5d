"""The hub's one key in config.json, and how addresses of a NATS server are written."""

import re
from contextlib import suppress
from typing import Any

from relay_fsm.config import Config, Key, values


def host_and_port(value: str) -> str:
    """As `HOST:PORT`. A ValueError says what was expected."""
    found = value.strip().lower().removeprefix("nats://").rstrip("/")
    parts = re.fullmatch(r"((?:[\w-]{1,63}\.?){1,8}+|\[[0-9a-f:.]+\]):(\d{1,5})", found, re.ASCII)
    if not (parts and 0 < int(parts[2]) < 65536):
        raise ValueError("HOST:PORT, such as 127.0.0.1:4333, or [::1]:4333 for IPv6")
    return f"{parts[1]}:{int(parts[2])}"


def split(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    return host.strip("[]"), int(port)


def joined(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def without_login(url: str) -> str:
    scheme, _, rest = url.partition("://")
    return f"{scheme}://{rest.rpartition('@')[2]}"


def _url(value: Any) -> str:
    from urllib.parse import urlsplit

    found = str(value).strip().rstrip("/")
    with suppress(ValueError):
        url = urlsplit(found)
        is_plain = found.isprintable() and not re.search(r"[ ?#]", found) and not url.path
        if is_plain and url.scheme in ("nats", "tls") and url.hostname and url.port != 0:
            return values.Secret(found)  # it may hold a password
    raise ValueError('a nats:// or tls:// address, such as "nats://10.0.0.5:4222"')


class MachinesConfig(Config):
    # A server that exists, or those of a cluster. With none, the hub runs its own.
    nats_url = Key[tuple[str, ...]](values.list_of(_url), ())

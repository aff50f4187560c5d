"""The `machines` commands, which are run on the hub."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ipaddress import ip_address

import click

from relay_fsm.adapters import system
from relay_fsm.cli import configured_home, json_option
from relay_fsm.config import load
from relay_fsm.desk.process import DeskProcess
from relay_fsm.home import Home
from . import codes, roster
from .config import MachinesConfig, host_and_port, split, without_login
from .roster import Membership, Roster
from .statuses import statuses
from .wire import HUB, broker, subjects
from .wire.keys import Keys

_NONE_YET = "No machine has been added. `relay-fsm machines add NAME` adds one."
_NO_ADDRESS = (
    "Say where the machine can reach this computer, with --address HOST:PORT. Over an SSH tunnel "
    "that is 127.0.0.1:4333, and on a private network this computer's address there."
)


def _address(_: click.Context, __: click.Parameter, text: str | None) -> str | None:
    try:
        return None if text is None else host_and_port(text)
    except ValueError as error:
        raise click.BadParameter(f"it must be {error}") from None


def _address_option(name: str, does: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(name, metavar="HOST:PORT", callback=_address, help=does)


@click.group()
def machines() -> None:
    """Let other computers use this one's chat: add, list or remove them."""


@machines.command()
@click.argument("name")
@_address_option("--address", "Where the machine reaches this computer. By default, as the last.")
@_address_option("--listen", "Where this computer listens. By default, at the first --address.")
def add(name: str, address: str | None, listen: str | None) -> None:
    """Make a machine's keys, and print the line to run there."""
    with _hub() as (home, nats_urls):
        name = roster.read_name(name)
        before = roster.read(home) or Roster(roster.new_seed(), "", "", {})
        if name in before.machines:
            remove_it = f"relay-fsm machines remove {name}"
            raise ValueError(f"{name} has been added. For a new code, first run `{remove_it}`.")
        if address and split(address)[0] in ("0.0.0.0", "::"):
            raise ValueError(f"No machine can reach {address}. Give that as --listen.")
        if nats_urls:
            placed, urls = before, _way_to_server(nats_urls, address, listen)
        else:
            placed = _placed(home, before, address, listen)
            urls = (f"nats://{placed.address}",)
        seed = roster.new_seed()
        machine = Keys(seed).public
        roster.save(home, placed._replace(machines={**before.machines, name: machine}))
    DeskProcess(home).ensure()
    system.ring(home.desk_bell)
    _note(f"Run this on {name}. Keep it private: whoever has it can write to you as {name}.")
    code = codes.encode(Membership(name, seed, Keys(before.seed).sealing_key, urls))
    click.echo(f"relay-fsm join {code}")
    if nats_urls:
        _note("First, the NATS server's admin must add this user, in the hub's account:")
        _note(subjects.machine_user(machine))
        _note("`relay-fsm machines grants` prints all the users, with the hub's own.")
    else:
        _note(f"It will connect to {placed.address}. This computer listens at {placed.listen}.")


@machines.command("list")
@json_option
def list_(as_json: bool) -> None:
    """Show each machine, and whether it is connected."""
    with _hub() as (home, _):
        found = statuses(home)
    if as_json:
        click.echo(json.dumps([one._asdict() for one in found]))
        return
    width = max((len(one.name) for one in found), default=0)
    click.echo("\n".join(f"{one.name:{width}}  {one.words}" for one in found) or _NONE_YET)


@machines.command()
@click.argument("name")
def remove(name: str) -> None:
    """Shut a machine out, at once. Its code stops working."""
    with _hub() as (home, nats_urls):
        name, before = roster.read_name(name), roster.read(home)
        if before is None or name not in before.machines:
            known = ", ".join(roster.names(home)) or "none"
            raise ValueError(f"No machine is called {name}. Those added are: {known}.")
        rest = {other: machine for other, machine in before.machines.items() if other != name}
        roster.save(home, before._replace(machines=rest))
    if not DeskProcess(home).is_running():
        broker.end_stray(home)  # which would still let it in
    system.ring(home.desk_bell)
    click.echo(f"Removed {name}.")
    if nats_urls:
        click.echo(f"The NATS server's admin can delete {before.machines[name].login_key}.")


@machines.command()
def grants() -> None:
    """Print the users that a NATS server needs, for `nats_url`."""
    with _hub() as (home, _):
        if (found := roster.read(home)) is None:
            raise ValueError(_NONE_YET)
    click.echo(broker.users(found))


@contextmanager
def _hub() -> Iterator[tuple[Home, Sequence[str]]]:
    """The home and its `nats_url`, for one command at a time. A ValueError is a refusal."""
    home = configured_home()
    config = MachinesConfig(load(home, os.environ, for_session=True))  # as the desk will read it
    if config.channel_type == HUB:
        raise click.ClickException("This machine has joined a hub. Run that on the hub.")
    if (lock := system.lock(home.run / "roster.lock", timeout=30)) is None:
        raise click.ClickException("Another `relay-fsm machines` is still running.")
    try:
        yield home, config.nats_url
    except (ValueError, broker.BrokerError) as error:
        raise click.ClickException(str(error)) from None
    finally:
        os.close(lock)


def _placed(home: Home, before: Roster, address: str | None, listen: str | None) -> Roster:
    """A new --address never moves a broker that other machines use. Only --listen does."""
    if not (dialled := address or before.address):
        raise ValueError(_NO_ADDRESS)
    is_settled = before.listen and (before.machines or dialled == before.address)
    listen = listen or (before.listen if is_settled else dialled)
    broker.program()
    is_ours = bool(before.listen) and split(before.listen)[1] == split(listen)[1]
    bound = broker.bindable(listen, holds_port=is_ours and broker.is_running(home))
    host = ip_address(split(bound)[0])
    if host.is_unspecified:
        _note("Warning: that listens on every network that this computer joins.")
    elif host.is_loopback and not (bound == listen == dialled or dialled.startswith("localhost:")):
        _note(f"Warning: only a tunnel or a forwarded port reaches {bound}. --listen changes it.")
    if before.machines and listen != before.listen:
        _note(f"Warning: machines that rely on {before.listen} may need new codes.")
    return before._replace(address=dialled, listen=listen)


def _way_to_server(urls: Sequence[str], address: str | None, listen: str | None) -> tuple[str, ...]:
    if listen:
        raise ValueError("With `nats_url` the hub listens nowhere, so leave out --listen.")
    scheme = urls[0].partition(":")[0]
    return (f"{scheme}://{address}",) if address else tuple(map(without_login, urls))


def _note(words: str) -> None:
    click.echo(words, err=True)

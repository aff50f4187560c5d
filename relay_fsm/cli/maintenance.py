"""`erase`, `rebuild`, `desk` and `stop`."""

import math
import signal
import sys

import click

from relay_fsm.adapters import system
from relay_fsm.cli import configured_home, existing_home
from relay_fsm.cli.desk import stop_desk
from relay_fsm.desk.process import DeskProcess
from relay_fsm.home import Home
from relay_fsm.journal import upkeep
from relay_fsm.journal.database import JournalReplaced
from relay_fsm.journal.store import open_journal

SCRUBBING_TIME = 5.0  # writers get their turn between tries


@click.command()
def erase() -> None:
    """Erase the stored text of ended prompts, and of other messages.

    Those are notifications, and what passed between agents and contacts. The record of what
    happened stays, and so does relay.log.
    """
    try:
        _erase_journal(existing_home())
    except JournalReplaced:  # found damaged just now, and set aside
        _erase_journal(existing_home())
    finally:
        if damaged := upkeep.erase_damaged(Home.find()):
            click.echo(f"Damaged journals removed: {damaged}.")


def _erase_journal(home: Home) -> None:
    with open_journal(home) as journal:
        count = upkeep.erase(journal, math.inf)
        upkeep.erase_attached(journal, math.inf)
        if not system.wait_for(lambda: upkeep.scrub(journal), SCRUBBING_TIME, every=0.05):
            raise click.ClickException(
                "another program is reading the journal, so some text is still in its files; "
                "close that program and run this again"
            )
        kept = sum(not prompt.story or prompt.is_untold for prompt in journal.live())
    click.echo(f"Prompts erased: {count}." + (f" Kept until they close: {kept}." if kept else ""))


@click.command()
def rebuild() -> None:
    """Work out the history's tables again from its events.

    Prompts stay at the computer meanwhile.
    """
    with open_journal(existing_home()) as journal:
        total = journal.last_seq()
        with click.progressbar(length=total, label="Replaying", file=sys.stderr) as bar:
            upkeep.rebuild(journal, lambda seq: bar.update(seq - bar.pos))
            bar.update(total - bar.pos)
    click.echo(f"Replayed {total:,} events.")


@click.command()
@click.option("--lock", type=int, hidden=True, help="The desk's lock, inherited from a hook.")
def desk(lock: int | None) -> None:
    """Run the background process (the "desk") in this terminal.

    It talks to your phone. Sessions start it by themselves, so this is for finding faults.
    """
    from relay_fsm.desk.server import Server  # slow, and the other commands do without

    home = configured_home()
    server = Server(home)
    if lock is not None:
        system.keep_from_children(lock)
    elif DeskProcess(home).claim(timeout=1) is None:
        raise click.ClickException("it is running already; `relay-fsm stop` ends it")
    else:
        click.echo(f"Running, with a log in {home.desk_log}. Ctrl-C ends it.", err=True)
    for number in (signal.SIGTERM, signal.SIGINT, system.HANG_UP):
        signal.signal(number, server.leave)
    server.serve()


@click.command()
def stop() -> None:
    """Stop the background process, and any program that it runs.

    Open prompts are left to the computer.
    """
    if stop_desk(Home.find()):
        click.echo("The background process has stopped. The next session or prompt starts it.")
    else:
        click.echo("The background process is not running.")

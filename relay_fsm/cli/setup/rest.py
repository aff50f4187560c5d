"""Set-up for Signal through signal-cli-rest-api: the address, the numbers and linking."""

import time

import click

from relay_fsm import values
from relay_fsm.adapters.signal.enrolment import DEVICE_NAME
from relay_fsm.adapters.signal.patience import Patience
from relay_fsm.adapters.signal.rest.api import RestApi
from relay_fsm.adapters.signal.rest.backend import RestBackend
from relay_fsm.adapters.web import is_exposed
from relay_fsm.cli.common import EXPOSED, SHARED_SERVER
from relay_fsm.cli.setup import signal_chat
from relay_fsm.cli.setup.draft import Draft
from relay_fsm.cli.setup.interview import Interview
from relay_fsm.config import Config
from relay_fsm.core.display.safety import snippet

USUAL_ADDRESS = "http://127.0.0.1:8080"  # as in docs/compose.yaml


def set_up(draft: Draft, interview: Interview) -> None:
    if not draft.value("api_url"):
        usual = USUAL_ADDRESS if interview.has_terminal else None
        question = "The address of signal-cli-rest-api"
        draft.update(api_url=interview.ask("api_url", question, values.address, default=usual))
    if is_exposed(url := draft.value("api_url")):
        click.echo(EXPOSED)
    group_name = signal_chat.ask_chat(draft, interview)
    config = draft.config()
    number = config.bot or config.owner
    api = RestApi(url, number, Patience())
    click.echo(f"Found signal-cli-rest-api {snippet(api.about().version, 20)}.")
    if config.bot and config.owner in api.accounts():
        raise click.ClickException(f"{SHARED_SERVER} Or use your own number, with --no-bot.")
    if api.has_account():
        click.echo(f"It has the account {number} already.")
    else:
        _link(api, config, interview)
    if group_name:
        signal_chat.create_group(draft, RestBackend(url, number, Patience()), group_name)


def _link(api: RestApi, config: Config, interview: Interview) -> None:
    number = config.bot or config.owner
    if before := api.accounts():
        click.echo(f"It has {snippet(', '.join(sorted(before)), 200)}, but not {number}.")
    if config.bot:
        click.echo("If no phone has the bot's number, register it at the server's /v1/register.")
    phone = f"the phone that has {number}" if config.bot else "your phone"
    signal_chat.show_link(api.link(DEVICE_NAME), phone, interview)
    deadline = time.monotonic() + interview.given("pair_wait")
    while not (linked := api.accounts() - before):
        if time.monotonic() >= deadline:
            raise click.ClickException("The QR code was not scanned in time. Run setup again.")
        time.sleep(Patience.between_polls)
    if number not in linked:
        flag = "--no-bot --owner" if config.bot else "--owner"
        raise signal_chat.wrong_phone(snippet(min(linked), 20), number, flag)
    click.echo(f"Linked to {number}.")

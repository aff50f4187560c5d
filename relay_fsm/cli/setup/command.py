"""`setup`: from nothing to an answered prompt."""

import signal
import sys
from pathlib import Path
from typing import Any

import click
from click import Option

from relay_fsm import registry
from relay_fsm.adapters import system
from relay_fsm.asking import ask_directly
from relay_fsm.cli import desk
from relay_fsm.cli.doctor import PROJECT, pretend_command
from relay_fsm.cli.setup import ChannelSetup, setup_for
from relay_fsm.cli.setup.draft import Draft
from relay_fsm.cli.setup.interview import Interview, flag
from relay_fsm.config import Config, all_keys, values
from relay_fsm.config.file import read_settings
from relay_fsm.core.display.safety import snippet
from relay_fsm.core.explain import span
from relay_fsm.core.prompt import State
from relay_fsm.desk.process import LinkState
from relay_fsm.home import Home
from relay_fsm.ports import ChannelError

_CHANNELS = {way: name for name, spec in registry.channels().items() for way in spec.setups()}
_WAYS = {way.name: way for way in _CHANNELS}
_OFFERED = {name: way for name, way in _WAYS.items() if way.is_offered}
_CLIENTS = [client.setup() for client in registry.clients()]
_FEATURES = [part for feature in registry.features() if (part := feature.setup())]

# Each way, with the flags that it takes and some other may not.
_TAKES = {name: [*(str(o.name) for o in w.options), *w.shares] for name, w in _WAYS.items()}
_IMPORTS = list(dict.fromkeys(tool for way in _WAYS.values() for tool in way.imports))

_FILE = click.Path(path_type=Path)
_WAIT: dict[str, Any] = {
    "type": click.IntRange(1, 3600),
    "default": 300,
    "metavar": "SECONDS",
    "show_default": True,
}
# Each question is answered by the flag of its name.
_OPTIONS: list[click.Parameter] = [
    Option(["--channel"], type=click.Choice(list(_OFFERED)), help="How prompts reach your phone."),
    *dict.fromkeys(option for way in _WAYS.values() for option in way.options),
    Option(["--api-url"], metavar="URL", help="The channel's server, if you run your own."),
    Option(["--qr-file"], type=_FILE, help="Save the QR code as a PNG too."),
    Option(["--pair"], is_flag=True, help="Show afresh that the chat is yours, by a code."),
    Option(["--pair-wait"], **_WAIT, help="How long a QR code's scan may take."),
    Option(["--import", "source"], type=_FILE, help=f"The config.json of {' or '.join(_IMPORTS)}."),
    *(option for part in _FEATURES for option in part.options),
    *(option for client in _CLIENTS for option in client.options),
    Option(["--test/--no-test"], default=True, help="End with a prompt to answer on the phone."),
    Option(["--test-wait"], **_WAIT, help="How long that prompt waits, or a new chat's code."),
]


@click.command(params=_OPTIONS)
def setup(**flags: Any) -> None:
    """Connect your phone and try a prompt. Safe to run again."""
    for number in (signal.SIGTERM, system.HANG_UP):  # so that what was started is undone
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    interview = Interview(flags)
    draft = Draft(Home.find())
    way = _prepare(draft, interview)
    for any_way in _WAYS.values():
        any_way.clear_leftovers()
    uninstalled = [client for client in _CLIENTS if client.prepare(draft.home, interview)]
    try:
        way.set_up(draft, interview)
    except ChannelError as error:
        raise click.ClickException(str(error)) from None
    _save(draft)  # so that leaving at a later question does not lose the account
    for feature in _FEATURES:
        feature.set_up(draft, interview)
    _save(draft)
    if draft.is_written:
        click.echo(f"Wrote {draft.home.config}.")
    missing = [what for client in uninstalled if (what := client.install(draft.home, interview))]
    if flags["test"]:
        _try_a_prompt(draft.home, flags["test_wait"])
    if missing:
        raise click.ClickException(f"The relay is set up, but {' and '.join(missing)}.")
    click.echo("Done. If anything seems wrong later, run `relay-fsm doctor`.")
    click.echo(f"\n{_behaviour(draft.config().idle)}")


def _save(draft: Draft) -> None:
    if draft.is_changed:
        with desk.stopped(draft.home):  # so that its next report is about these settings
            draft.save()


def _behaviour(idle: float) -> str:
    if idle:
        when = f"Prompts go to your phone once this computer has had no input for {span(idle)}."
        away = "Send “away” in the chat to get them at once, and “back” to undo that."
    else:
        when = "Prompts go to your phone at once, since `idle` is 0."
        away = "With a higher `idle`, sending “away” in the chat does the same until “back”."
    return f"{when}\n{away}\nSend “help” for everything else that you can say."


def _prepare(draft: Draft, interview: Interview) -> ChannelSetup:
    """Lay what is imported over what is saved, and the flags over that."""
    for names in (names for way in _WAYS.values() for names in way.exclusive):
        if len(given := [flag(name) for name in names if interview.given(name)]) > 1:
            raise click.UsageError(f"{' and '.join(given)} exclude each other")
    flagged = {key: value for key in all_keys() if (value := interview.given(key)) is not None}
    flagged |= {key: None for key in all_keys() if interview.given(f"no_{key}")}
    if source := interview.given("source"):
        _import(source, draft, interview)
    way = _choose(draft, interview)
    try:
        draft.update(**flagged)
    except ValueError as error:
        raise click.ClickException(str(error)) from None
    draft.check()
    draft.home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft.home.secure()
    return way


def _import(source: Path, draft: Draft, interview: Interview) -> None:
    try:
        if source.suffix in (".yaml", ".yml"):
            raise ValueError("that tool keeps your settings in config.json; import that")
        document = read_settings(source.expanduser())
        converted = (way.convert(document, draft, interview) for way in _WAYS.values())
        if (found := next(filter(None, converted), None)) is None:
            raise ValueError(f"it is not a configuration of {' or '.join(_IMPORTS)}")
        defaults = {k: value for k, value in found.defaults.items() if k not in draft.settings}
        draft.update(**defaults | found.settings)
    except ValueError as error:
        raise click.ClickException(f"{source}: {error}") from None
    click.echo("\n".join([f"Read the settings of {found.tool}.", *found.notes]))
    if found.left_out:
        click.echo(f"Not carried over: {snippet(', '.join(found.left_out), 500)}.")


def _choose(draft: Draft, interview: Interview) -> ChannelSetup:
    """Before the flags are applied, while the draft still says what was configured."""
    config = draft.so_far()
    current = setup_for(config).name
    chosen = interview.given("channel") or _implied(config, interview, current)
    if misplaced := _misplaced(interview, chosen):
        takers = " or ".join(name for name in _WAYS if misplaced in _TAKES[name])
        raise click.UsageError(f"{flag(misplaced)} is for --channel {takers}, not {chosen}")
    if chosen != current:
        draft.update(api_url=None)  # it must not get another channel's token or messages
    way = _WAYS[chosen]
    if _CHANNELS[way] != config.channel_type:
        draft.update(channel_type=_CHANNELS[way])
    way.adopt(draft)
    return way


def _implied(config: Config, interview: Interview, current: str) -> str:
    """Only --channel moves a relay that is set up to another channel."""
    if "channel_type" in config or config.keys() & config.channel.telltales:
        return setup_for(Config(config, api_url=interview.given("api_url") or config.api_url)).name
    for name, spec in registry.channels().items():
        if config.keys() & spec.telltales:
            return setup_for(Config(config, channel_type=name)).name
    fitting = [name for name in _OFFERED if not _misplaced(interview, name)]
    if len(fitting) == len(_OFFERED) and interview.has_terminal:
        click.echo("Prompts can reach your phone in these ways:")
        for name, way in _OFFERED.items():
            click.echo(f"  {name:19}  {way.summary}")
        return interview.ask("channel", "Which one", values.one_of(*_OFFERED), default=current)
    return current if current in fitting or not fitting else fitting[0]


def _misplaced(interview: Interview, way: str) -> str | None:
    others = (name for names in _TAKES.values() for name in names if name not in _TAKES[way])
    return next((name for name in others if interview.given(name)), None)


def _try_a_prompt(home: Home, wait: float) -> None:
    click.echo("Connecting…")
    if (report := desk.verdict(home)).link != LinkState.UP:
        raise click.ClickException(desk.trouble_in(report))
    click.echo("Sending a test prompt. Answer it on your phone.")
    request = pretend_command("echo hello", "Answer to finish setting up.")
    prompt, answer = ask_directly(home, "permission", request, PROJECT, wait)
    if answer is None:
        advice = desk.trouble_in(desk.verdict(home))
        if not advice and prompt.state is State.TIMED_OUT:
            advice = "If it never arrived, check that the chat is yours and run setup again."
        raise click.ClickException(f"The test prompt got no answer: {prompt.outcome}. {advice}")
    click.echo(f"Your answer arrived: {answer.receipt}.")

"""`log` and `show`."""

import json
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import click

from relay_fsm import registry
from relay_fsm.cli import existing_home, json_option
from relay_fsm.core import events as e
from relay_fsm.core import explain
from relay_fsm.core.display.row import one_line
from relay_fsm.core.events import Entry
from relay_fsm.core.prompt import Prompt
from relay_fsm.home import Home
from relay_fsm.journal import dates, history
from relay_fsm.journal.codec import as_stored
from relay_fsm.journal.history import Filter, Story
from relay_fsm.journal.listing import Line, Listing
from relay_fsm.journal.queries import Queries
from relay_fsm.journal.reading import read_journal

FOLLOWING_INTERVAL = 0.5

_NAMING = ("tag", "kind", "session", "project", "tool", "machine")
_COURSE = ("state", "outcome", "standing", "cause", "why", "verdict")
_TIMES = ("opened", "dispatched", "sent", "ended", "waited")

_SYNONYMS = {
    **dict.fromkeys(("allowed", "approve", "approved", "accept", "accepted", "yes"), "allow"),
    **dict.fromkeys(("denied", "decline", "declined", "no"), "deny"),
}


class _Choice(click.Choice[str]):
    """In any case, and by any of its other names."""

    def __init__(self, choices: Iterable[str], synonyms: Mapping[str, str] = {}) -> None:
        super().__init__(list(choices))
        self._meant = {**synonyms, **{choice.lower(): choice for choice in self.choices}}

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return super().convert(self._meant.get(value.strip().lower(), value), param, ctx)


def _start(text: str) -> float:
    return dates.start_of(text, time.time())


def _end(text: str) -> float:
    return dates.end_of(text, time.time())


def _name(text: str) -> str:
    """As the journal keeps a name that is not valid text."""
    return text.encode(errors="replace").decode()


@click.command()
@click.option(
    "-n", "--last", type=click.IntRange(0), help="How many lines. [default: 20; all with --since]"
)
@click.option("-f", "--follow", is_flag=True, help="Go on printing until Ctrl-C.")
@click.option("--events", "every_event", is_flag=True, help="Every step, not only the endings.")
@click.option(
    "--since", metavar="WHEN", type=_start, help="Such as today, yesterday, 2h, 7d or 2026-10-29."
)
@click.option("--until", metavar="WHEN", type=_end, help="The same. A day is included whole.")
@click.option(
    "--verdict",
    type=_Choice(history.VERDICT_CHOICES, _SYNONYMS),
    help="Only answers that counted. allow is any yes, to plans and forms too, and deny any no.",
)
@click.option("--search", metavar="TEXT", type=str.strip, help="Only subjects that contain this.")
@click.option("--kind", type=_Choice(history.KIND_CHOICES), help="Only this kind of prompt.")
@click.option(
    "--project", metavar="NAME", type=_name, help="Only this project, by its folder's name."
)
@click.option("--session", metavar="ID", type=_name, help="Only the session whose id starts so.")
@click.option(
    "--outcome", type=_Choice(history.OUTCOME_CHOICES), help="Only prompts that ended so."
)
@json_option
def log(last: int | None, follow: bool, every_event: bool, as_json: bool, **filters: Any) -> None:
    """List how prompts ended, sent or not, and what failed. JSON is one object a line.

    \b
    What you approved from the phone today:
        relay-fsm log --since today --verdict allow
    """
    home, wanted = existing_home(), Filter(**filters)

    def emit(journal: Queries, line: Line) -> None:
        click.echo(
            json.dumps(log_record(line)) if as_json else log_line(journal, line, every_event)
        )

    with read_journal(home) as journal:
        upto, count = journal.last_seq(), 0
        if last is None:
            last = 20 if wanted.since is None else upto
        for line in Listing(journal, wanted, every_event).last(min(last, upto), upto):
            emit(journal, line)
            count += 1
    if follow:
        with suppress(KeyboardInterrupt):
            _follow(home, wanted, every_event, upto, emit)
    elif not count:
        click.echo(f"Nothing to list. {_advice(wanted)}", err=True)


def _advice(wanted: Filter) -> str:
    if wanted.search:
        return "A search reads only the subjects that `log` shows, while their text is kept."
    if wanted.verdict:
        return "Only an answer from the phone has a verdict, and only if it counted."
    return "`relay-fsm status` shows what is still open."


def _follow(
    home: Home, wanted: Filter, every_event: bool, after: int, emit: Callable[[Queries, Line], None]
) -> None:
    # Connected anew each time, since a damaged journal is replaced by one that starts again at 1.
    while True:
        time.sleep(FOLLOWING_INTERVAL)
        if not home.journal.exists():
            after = 0
            continue
        with read_journal(home) as journal:
            upto = journal.last_seq()
            for line in Listing(journal, wanted, every_event).news(
                after if after <= upto else 0, upto
            ):
                emit(journal, line)
        after = upto


@click.command()
@click.argument("tag", required=False)
@click.option("--more", is_flag=True, help="Add what was shortened, and what led up to it.")
@json_option
def show(tag: str | None, more: bool, as_json: bool) -> None:
    """Show a prompt, and why it did or did not reach the phone. Without a TAG, the latest."""
    with read_journal(existing_home()) as journal:
        if tag is None:
            prompt, missing = journal.latest(), "there has been no prompt yet"
        else:
            tag = one_line(tag.strip("[]# ").lower())
            prompt = journal.tagged(tag)
            missing = f"no prompt has the tag {tag}; `relay-fsm log` lists the latest"
        if prompt is None:
            raise click.ClickException(missing)
        story = history.story_of(journal, prompt, more)
    click.echo(json.dumps(story_record(story)) if as_json else story_text(story))


def log_line(journal: Queries, line: Line, as_step: bool) -> str:
    entry, prompt, subject = line
    when = dates.readable(entry.time)
    if prompt is None:
        of_features = (feature.describe(journal, entry) for feature in registry.features())
        return f"{when}  {'':6}  {next(filter(None, of_features), explain.step(entry.event))}"
    news = explain.step(entry.event) if as_step else _outcome(prompt, entry.event)
    text = f"{when}  [{prompt.tag}]  {explain.title(prompt)}: {news}"
    is_repeated = subject == prompt.tool or (as_step and not isinstance(entry.event, e.Opened))
    # Last, so that nothing in it can pass for the answer.
    return f"{text} · {subject}" if subject and not is_repeated else text


def log_record(line: Line) -> dict[str, Any]:
    entry, prompt, subject = line
    record = _event_record(entry) | {key: getattr(prompt, key, None) for key in _NAMING}
    record |= {
        "subject": subject or None,
        "outcome": None,
        "waited": None,
        "decision": None,
        "counted": None,
    }
    if prompt is not None and isinstance(entry.event, e.Ending):
        return record | {"outcome": prompt.outcome, "waited": prompt.waited, **_answer(prompt)}
    return record | {"outcome": "error"} if isinstance(entry.event, e.Faulted) else record


def story_text(story: Story) -> str:
    prompt, _, texts, timeline = story
    day = time.strftime("%Y-%m-%d", time.localtime(prompt.opened))
    steps = (
        f"{time.strftime('%H:%M:%S', time.localtime(entry.time))}  {explain.step(entry.event)}"
        for entry in timeline
    )
    sections = {
        "Text": texts.request or "(Erased.)",
        "More": texts.more,
        "Your answer": texts.answer,
        f"Timeline, from {day}": "\n".join(steps),
    }
    standing = f"{prompt.outcome or prompt.state}{explain.caveat(prompt)}"
    return "\n\n".join(
        [
            f"[{prompt.tag}] {explain.title(prompt)}: {standing}\n{explain.route(prompt)}",
            # Indented, so that nothing in a prompt's text can pass for one of our own lines.
            *(f"{name}\n{_indent(body)}" for name, body in sections.items() if body),
        ]
    )


def story_record(story: Story) -> dict[str, Any]:
    prompt, subject, texts, timeline = story
    return {
        **{key: getattr(prompt, key) for key in ("id", *_NAMING, *_COURSE, *_TIMES)},
        **_answer(prompt),
        "explanation": explain.route(prompt),
        "subject": subject or None,
        "text": texts.request,
        "more": texts.more,
        "answer": texts.answer,
        "timeline": list(map(_event_record, timeline)),
    }


def _event_record(entry: Entry) -> dict[str, Any]:
    name, data = as_stored(entry.event)
    return {"seq": entry.seq, "time": entry.time, "type": name, "data": data}


def _answer(prompt: Prompt) -> dict[str, Any]:
    counted = None if prompt.verdict is None else bool(explain.counted(prompt))
    return {"decision": explain.decision(prompt), "counted": counted}


def _outcome(prompt: Prompt, ending: e.Event) -> str:
    result = explain.result(prompt)
    if isinstance(ending, e.Failed) and ending.error:
        result += f" ({one_line(ending.error)})"
    if prompt.waited is None:
        return f"{result}, never sent"
    return f"{result} after {explain.span(prompt.waited)}{explain.caveat(prompt)}"


def _indent(text: str) -> str:
    return "\n".join(f"  {line}" if line else "" for line in text.split("\n"))

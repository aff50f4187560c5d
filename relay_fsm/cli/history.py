"""`log` and `show`."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import starmap
from typing import Any, get_args

import click

from relay_fsm import registry
from relay_fsm.cli import existing_home, json_option
from relay_fsm.cli.sql import one_line
from relay_fsm.core import events as e
from relay_fsm.core.events import Entry
from relay_fsm.core.explain import route, span, step
from relay_fsm.core.kinds import KINDS
from relay_fsm.core.prompt import BARE_DIALOG, OUTCOMES, Prompt, Verdict
from relay_fsm.home import Home
from relay_fsm.journal.codec import NAMES, as_stored, decode
from relay_fsm.journal.queries import Queries
from relay_fsm.journal.reading import read_journal
from relay_fsm.journal.texts import Texts, texts_of

_PAGE = 1000
_HEADLINES = ", ".join(f"'{NAMES[kind]}'" for kind in get_args(e.Ending | e.Faulted))
_MATCHING = f"""FROM events LEFT JOIN prompts ON prompts.id = events.prompt
    WHERE seq > :after AND seq <= :until AND time >= :since
    AND (:every_event OR type IN ({_HEADLINES}))
    AND (:kind IS NULL OR kind = :kind)
    AND (:project IS NULL OR project = :project COLLATE NOCASE)
    AND (:session IS NULL OR instr(session, :session) = 1)
    AND (:outcome IS NULL OR :outcome = CASE type WHEN 'faulted' THEN 'error' ELSE outcome END)"""

FOLLOWING_INTERVAL = 0.5
_OUTCOMES = list(dict.fromkeys(("answered", "timed out", *OUTCOMES.values())))
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}

_NAMING = ("tag", "kind", "session", "project", "tool")
_COURSE = ("state", "outcome", "standing", "cause", "why", "verdict")
_TIMES = ("opened", "dispatched", "sent", "ended", "waited")


@dataclass(frozen=True)
class Filter:
    every_event: bool = False  # otherwise only endings and faults
    since: float = 0
    kind: str | None = None
    project: str | None = None
    session: str | None = None  # the start of its id
    outcome: str | None = None


def before_last(journal: Queries, wanted: Filter, count: int, until: int) -> int:
    """The seq after which only `count` matches are left."""
    rows = journal.db.execute(
        f"SELECT seq {_MATCHING} ORDER BY seq DESC LIMIT 1 OFFSET :count",
        asdict(wanted) | {"after": 0, "until": until, "count": min(count, until)},
    ).fetchall()
    return int(rows[0][0]) if rows else 0


def matches(
    journal: Queries, wanted: Filter, after: int, until: int
) -> Iterator[tuple[Entry, Prompt | None]]:
    """Oldest first. No read is left open while the caller has an entry."""
    sql = f"SELECT seq, time, prompt, type, data {_MATCHING} ORDER BY seq LIMIT {_PAGE}"
    values = asdict(wanted) | {"until": until}
    while rows := journal.db.execute(sql, values | {"after": after}).fetchall():
        for entry in filter(None, starmap(decode, rows)):
            yield entry, journal.prompt(entry.prompt)
        after = rows[-1][0]


def timeline_of(journal: Queries, prompt: Prompt) -> list[Entry]:
    sql = "SELECT seq, time, prompt, type, data FROM events WHERE prompt = ? ORDER BY seq"
    return list(filter(None, starmap(decode, journal.db.execute(sql, (prompt.id,)).fetchall())))


def latest(journal: Queries) -> Prompt | None:
    rows = journal.db.execute("SELECT id FROM prompts ORDER BY number DESC LIMIT 1").fetchall()
    return journal.prompt(rows[0][0]) if rows else None


def _moment(_context: click.Context, _option: click.Parameter, text: str | None) -> float:
    if text is None:
        return 0
    if ago := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", text.strip().lower()):
        return time.time() - float(ago[1]) * _UNITS[ago[2]]
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError):
        raise click.BadParameter(
            "give an age such as 30m, 2h or 7d, or a date: 2026-10-29"
        ) from None


def _name(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    """As the journal keeps a name that is not valid text."""
    return value and value.encode(errors="replace").decode()


@click.command()
@click.option(
    "-n", "--last", type=click.IntRange(0), help="How many lines. [default: 20; all with --since]"
)
@click.option("-f", "--follow", is_flag=True, help="Go on printing until Ctrl-C.")
@click.option("--events", "every_event", is_flag=True, help="Every step, not only the endings.")
@click.option("--since", metavar="WHEN", callback=_moment, help="Such as 2h, 7d or 2026-10-29.")
@click.option("--kind", type=click.Choice([*KINDS, BARE_DIALOG]), help="Only this kind of prompt.")
@click.option(
    "--project", metavar="NAME", callback=_name, help="Only this project, by its folder's name."
)
@click.option(
    "--session", metavar="ID", callback=_name, help="Only the session whose id starts so."
)
@click.option("--outcome", type=click.Choice(_OUTCOMES), help="Only prompts that ended so.")
@json_option
def log(last: int | None, follow: bool, as_json: bool, **filters: Any) -> None:
    """List how prompts ended, sent or not, and what failed. JSON is one object a line."""
    home, wanted = existing_home(), Filter(**filters)

    def emit(journal: Queries, entry: Entry, prompt: Prompt | None) -> None:
        if as_json:
            click.echo(json.dumps(log_record(entry, prompt)))
        else:
            click.echo(log_line(journal, entry, prompt, wanted.every_event))

    with read_journal(home) as journal:
        until = journal.last_seq()
        if last is None:
            last = until if wanted.since else 20
        after = before_last(journal, wanted, last, until)
        count = 0
        for match in matches(journal, wanted, after, until):
            emit(journal, *match)
            count += 1
    if follow:
        with suppress(KeyboardInterrupt):
            _follow(home, wanted, until, emit)
    elif not count:
        click.echo("Nothing to list. `relay-fsm status` shows what is still open.", err=True)


def _follow(
    home: Home, wanted: Filter, after: int, emit: Callable[[Queries, Entry, Prompt | None], None]
) -> None:
    # Connected anew each time, since a damaged journal is replaced by one that starts again at 1.
    while True:
        time.sleep(FOLLOWING_INTERVAL)
        if not home.journal.exists():
            after = 0
            continue
        with read_journal(home) as journal:
            until = journal.last_seq()
            for match in matches(journal, wanted, after if after <= until else 0, until):
                emit(journal, *match)
        after = until


@click.command()
@click.argument("tag", required=False)
@click.option("--more", is_flag=True, help="Add what was shortened, and what led up to it.")
@json_option
def show(tag: str | None, more: bool, as_json: bool) -> None:
    """Show a prompt, and why it did or did not reach the phone. Without a TAG, the latest."""
    with read_journal(existing_home()) as journal:
        if tag is None:
            prompt, missing = latest(journal), "there has been no prompt yet"
        else:
            tag = one_line(tag.strip("[]# ").lower())
            prompt = journal.tagged(tag)
            missing = f"no prompt has the tag {tag}; `relay-fsm log` lists the latest"
        if prompt is None:
            raise click.ClickException(missing)
        found = prompt, texts_of(journal, prompt, more), timeline_of(journal, prompt)
    click.echo(json.dumps(story_record(*found)) if as_json else story(*found))


def log_line(journal: Queries, entry: Entry, prompt: Prompt | None, as_step: bool) -> str:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(entry.time))
    if prompt is None:
        of_features = (feature.describe(journal, entry) for feature in registry.features())
        return f"{when}  {'':6}  {next(filter(None, of_features), step(entry.event))}"
    news = step(entry.event) if as_step else _outcome(prompt, entry.event)
    return f"{when}  [{prompt.tag}]  {_subject(prompt)}: {news}"


def log_record(entry: Entry, prompt: Prompt | None) -> dict[str, Any]:
    record = _event_record(entry) | {key: getattr(prompt, key, None) for key in _NAMING}
    if prompt is not None and isinstance(entry.event, e.Ending):
        return record | {"outcome": prompt.outcome, "waited": prompt.waited}
    return record | {
        "outcome": "error" if isinstance(entry.event, e.Faulted) else None,
        "waited": None,
    }


def story(prompt: Prompt, texts: Texts, timeline: list[Entry]) -> str:
    day = time.strftime("%Y-%m-%d", time.localtime(prompt.opened))
    steps = (
        f"{time.strftime('%H:%M:%S', time.localtime(entry.time))}  {step(entry.event)}"
        for entry in timeline
    )
    sections = {
        "Text": texts.request or "(Erased.)",
        "More": texts.more,
        "Your answer": texts.answer,
        f"Timeline, from {day}": "\n".join(steps),
    }
    standing = prompt.outcome or prompt.state
    return "\n\n".join(
        [
            f"[{prompt.tag}] {_subject(prompt)}: {standing}{_caveat(prompt)}\n{route(prompt)}",
            # Indented, so that nothing in a prompt's text can pass for one of our own lines.
            *(f"{name}\n{_indent(body)}" for name, body in sections.items() if body),
        ]
    )


def story_record(prompt: Prompt, texts: Texts, timeline: list[Entry]) -> dict[str, Any]:
    return {
        **{key: getattr(prompt, key) for key in ("id", *_NAMING, *_COURSE, *_TIMES)},
        "explanation": route(prompt),
        "text": texts.request,
        "more": texts.more,
        "answer": texts.answer,
        "timeline": list(map(_event_record, timeline)),
    }


def _event_record(entry: Entry) -> dict[str, Any]:
    name, data = as_stored(entry.event)
    return {"seq": entry.seq, "time": entry.time, "type": name, "data": data}


def _subject(prompt: Prompt) -> str:
    tool = prompt.tool if prompt.kind in ("permission", "form") else ""
    return one_line(
        " ".join(filter(None, (tool, prompt.kind, prompt.project and "in", prompt.project)))
    )


def _outcome(prompt: Prompt, ending: e.Event) -> str:
    verdict = None if prompt.verdict == Verdict.ANSWER else prompt.verdict  # it would add nothing
    detail = ending.error if isinstance(ending, e.Failed) else verdict
    outcome = f"{prompt.outcome} ({one_line(detail)})" if detail else prompt.outcome
    if prompt.waited is None:
        return f"{outcome}, never sent"
    return f"{outcome} after {span(prompt.waited)}{_caveat(prompt)}"


def _caveat(prompt: Prompt) -> str:
    return ", but the answer did not count" if prompt.missed or prompt.overruled else ""


def _indent(text: str) -> str:
    return "\n".join(f"  {line}" if line else "" for line in text.split("\n"))

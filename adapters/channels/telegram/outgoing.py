"""Messages, polls and their buttons as Telegram's parameters. Text is never sent as markup."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from itertools import groupby

from relay_fsm.adapters.wire import list_at, shorten, text_at, units
from relay_fsm.core import last_line
from relay_fsm.core.chat import Outgoing, Poll
from relay_fsm.core.display.text import Style, Text, paragraphs
from . import api

MESSAGE_UNITS = 4096
QUESTION_UNITS = MESSAGE_UNITS - last_line.ROOM  # a poll gets its outcome too
MOST_ENTITIES = 100

# Outside code, Telegram makes `/tmp` a command that one tap sends, `@types` a stranger's profile
# and `setup.py` a web site. An address that is written out in full is meant to be tapped.
_TAPPABLE = re.compile(r"(?<![\w/])/\w|@\w|\w\.[^\W\d_]{2}|://")
_WEB_ADDRESS = re.compile(r"\W*https?://")

Run = tuple[Style, int, int]

MOST_KEYS = 100
KEYS_IN_A_ROW = 3  # more would cut their labels on a phone
LABEL_UNITS = 60
_COLOURS = {"say:y": {"style": "success"}, "say:n": {"style": "danger"}}  # by a button's data


def content(item: Outgoing, outcome: str = "") -> dict[str, object]:
    """The outcome is cut to the room that the item leaves."""
    text = Text(shorten(item.question, QUESTION_UNITS)) if isinstance(item, Poll) else item.text
    if (room := MESSAGE_UNITS - units(f"{text.plain}\n\n")) > 0:
        text = paragraphs(text, shorten(outcome, room))
    return {
        "text": text.plain.encode(errors="replace").decode(),
        "entities": [_entity(text.plain, *run) for run in _within_limit(_runs(text))],
        "link_preview_options": {"is_disabled": True},  # or Telegram would fetch every link
    }


def _runs(text: Text) -> list[Run]:
    """Stretches of one style. They may not overlap, so code wins over bold."""
    spans = [(span.style, span.start, span.end) for span in text.spans]
    spans += [
        (Style.CODE, *word.span())
        for word in re.finditer(r"\S+", text.plain)
        if _TAPPABLE.search(word[0]) and not _WEB_ADDRESS.match(word[0])
    ]
    styles: dict[int, Style] = {}
    for style, start, end in sorted(spans, key=lambda span: span[0] is Style.CODE):
        styles |= dict.fromkeys(range(start, end), style)
    groups = ((style, list(places)) for style, places in groupby(range(len(text)), styles.get))
    return [(style, places[0], places[-1] + 1) for style, places in groups if style]


def _within_limit(runs: list[Run]) -> list[Run]:
    """Bold goes first. Then the last stretches of code become one."""
    if len(runs) > MOST_ENTITIES:
        runs = [run for run in runs if run[0] is Style.CODE]
    kept, rest = runs[: MOST_ENTITIES - 1], runs[MOST_ENTITIES - 1 :]
    return [*kept, (rest[0][0], rest[0][1], rest[-1][2])] if rest else kept


def _entity(plain: str, style: Style, start: int, end: int) -> dict[str, object]:
    kind = "bold" if style is Style.BOLD else "pre" if "\n" in plain[start:end] else "code"
    return {"type": kind, "offset": units(plain[:start]), "length": units(plain[start:end])}


class Verb(StrEnum):
    """A button's data is its verb and one argument.

    An option's says what its label shows, "add" or "drop" and never "toggle", so a press that is
    repeated or delivered twice changes nothing more.
    """

    SAY = auto()  # a word
    WRITE = auto()  # the owner wants to answer in their own words
    PICK = auto()  # the one option
    ADD = auto()  # an option among several...
    DROP = auto()  # ...and the same once it is chosen


@dataclass(frozen=True)
class Key:
    verb: Verb
    argument: str = ""
    label: str = ""

    @classmethod
    def parse(cls, data: str, label: str = "") -> "Key | None":
        verb, _, argument = data.partition(":")
        if verb not in list(Verb):
            return None
        key = cls(Verb(verb), argument, label)
        is_index = argument.isascii() and argument.isdigit() and len(argument) < 3
        return key if is_index or not key.is_option else None

    @property
    def data(self) -> str:
        return f"{self.verb}:{self.argument}"

    @property
    def is_option(self) -> bool:
        return self.verb in (Verb.PICK, Verb.ADD, Verb.DROP)

    @property
    def identity(self) -> str:
        """The same whether or not it is chosen."""
        return (replace(self, verb=Verb.ADD) if self.verb is Verb.DROP else self).data


def keys_for(item: Outgoing) -> list[Key]:
    keys = []
    if isinstance(item, Poll):
        verb = Verb.ADD if item.multiple else Verb.PICK
        for index, option in enumerate(item.options):
            label = shorten(f"○ {index + 1}. {' '.join(option.split())}", LABEL_UNITS)
            keys.append(Key(verb, str(index), label))
        if item.takes_text:
            keys.append(Key(Verb.WRITE, label="Something else…"))
    keys += [Key(Verb.SAY, button.says, button.label) for button in item.buttons]
    if len(keys) > MOST_KEYS:
        raise api.final("BadPoll")
    return keys


def keys_under(message: object) -> list[Key]:
    """As Telegram reports them."""
    found = (
        Key.parse(text_at(button, "callback_data"), text_at(button, "text"))
        for row in list_at(message, "reply_markup", "inline_keyboard")
        for button in list_at(row)
    )
    return [key for key in found if key]


def markup(keys: list[Key], chosen: Collection[int] = ()) -> dict[str, object]:
    """Each option has a row of its own, and the other keys share."""
    rows = [[_showing(key, int(key.argument) in chosen)] for key in keys if key.is_option]
    rest = [key for key in keys if not key.is_option]
    rows += [rest[n : n + KEYS_IN_A_ROW] for n in range(0, len(rest), KEYS_IN_A_ROW)]
    return {"inline_keyboard": [[_button(key) for key in row] for row in rows]}


def _button(key: Key) -> dict[str, str]:
    return {"text": key.label, "callback_data": key.data} | _COLOURS.get(key.data, {})


def _showing(key: Key, is_chosen: bool) -> Key:
    if key.verb is Verb.PICK:
        verb, mark = Verb.PICK, "●" if is_chosen else "○"
    else:
        verb, mark = (Verb.DROP, "☑") if is_chosen else (Verb.ADD, "☐")
    return Key(verb, key.argument, mark + key.label[1:])

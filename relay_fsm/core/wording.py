"""What the relay says for itself: endings, hints, alerts and status."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from textwrap import shorten

from relay_fsm.core.chat import Chat, Flaw
from relay_fsm.core.commands import ABOUT_A_PROMPT, COMMANDS
from relay_fsm.core.events import Standing, Why
from relay_fsm.core.prompt import BARE_DIALOG, REFUSALS, Prompt, State
from relay_fsm.core.routing.doubts import Doubt

LISTED = 12  # prompts in one list

_HELP = """To answer a prompt, react with 👍 or 👎, reply to its message, or start with its tag, \
as in “a3f1 y”.{plain}

To a prompt:
more – what was shortened, and what led up to it
reveal – show what is masked, if this chat is end-to-end encrypted
dismiss – leave it for the computer

At any time:"""

_BY_NAME = "To answer, reply to the prompt itself or start with its tag"

AWAY = "Away is on. Everything comes here until you send “back” or type a prompt."
BACK = "Away is off. Prompts come here only while the computer is idle."
UNMUTED = "Mute is off. Whatever still stands comes now."
NOTHING_WAITING = "Nothing is waiting for an answer."
TOO_EARLY = "Not used: that came before the last part was sent. Read to the end, and answer there."
FOLLOW_UP = (
    "Not used: your message before this one was the answer, and has gone. If this was meant to go "
    "with it, send it again to the next prompt."
)
ODD_REACTION = "Not used: that reaction is no clear yes or no. Use 👍 or 👎."
NOT_RENDERED = "⚠ That could not be shown. On the computer, desk.log says why."
LAST_NOTICE = "For the next minute, you may not be told about replies that are not used."
DAMAGE = (
    "⚠ The relay's journal was damaged and has been set aside. "
    "Any prompts that were waiting here are now waiting at the computer."
)
JOURNAL_FAILING = (
    "⚠ The relay cannot write its journal, so answers from here have to wait. The disk may be full."
)
FLAWS = {
    Flaw.EDITED: "An edit changes nothing here. Send a new message.",
    Flaw.VOICE: "Voice notes cannot be read here. Type it instead.",
    Flaw.CUT: "Not used: that was too long to arrive whole. Send a shorter one.",
}

_DOUBTS = {
    Doubt.UNKNOWN_TAG: "no prompt here has that tag",
    Doubt.ONLY_A_TAG: "that was a tag with no answer after it",
    Doubt.TWO_NAMED: "its tag and the message that it quotes are not the same prompt",
    Doubt.NO_PROMPT_NAMED: "the message that it quotes is not a prompt",
    Doubt.UNKNOWN_MESSAGE: "the relay does not know the message that it answers",
    Doubt.ACKNOWLEDGES: "to a notice, that may only mean “understood”, whereas y means yes",
    Doubt.OLD_AMONG_NOTES: "among your notes, a plain answer counts only for five minutes",
    Doubt.SEVERAL: "more than one prompt is waiting",
    Doubt.OTHER_VOICE: "it may have been meant for someone else in this chat",
    Doubt.EARLIER_PROMPT: "it may have been meant for an earlier prompt, which has ended",
    Doubt.DELAYED: "your phone seems to have been offline when you wrote it",
    Doubt.TOO_SOON: "you wrote it before you could have read the prompt",
    Doubt.NOT_LAST: "the relay has written about something else since the prompt",
}

# Why a prompt ended: as the phone says it then, and as `log` and `show` tell it afterwards.
_CAUSES = {
    None: ("Timed out", "it timed out"),
    Why.PRESENT: ("You are at the computer", "you were at the computer"),
    Why.RETURNED: ("You are back at the computer", "you came back to the computer"),
    Why.UNSUPPORTED: ("This cannot be answered from here", "it cannot be shown in a chat"),
    Why.SETTLED_LOCALLY: ("Answered at the computer", "you dealt with it at the computer"),
    Why.SESSION_CLOSED: ("The session closed", "its session closed"),
    Why.REPLACED: ("The session has moved on", "the session moved on"),
    Why.DISMISSED: ("Dismissed", "you dismissed it"),
    Why.VANISHED: ("The session stopped waiting", "the session stopped waiting"),
    Why.STOPPED: ("🚫 Denied, as you stopped the session", "you stopped its session"),
    Why.MACHINE_REMOVED: ("Its machine was removed", "its machine was removed"),
    Why.SEND_FAILED: ("⚠ This could not be sent properly", "sending failed"),
    Why.STREAM_ENDED: ("⚠ Replies were not getting through", "replies were not getting through"),
    Why.ERROR: ("⚠ The relay stopped", "the relay failed or was stopped"),
}
_AFTERMATH = {
    Standing.BESIDE_DIALOG: " It waits at the computer.",
    Standing.HIDES_DIALOG: " It waits at the computer.",
    Standing.HEADLESS: " With no answer, it was denied.",
    Standing.AFTER_TURN: " No longer waiting.",
    Standing.DIRECT: "",
}
_LEAVES_NOTHING = (Why.SETTLED_LOCALLY, Why.SESSION_CLOSED, Why.VANISHED, Why.STOPPED)


@dataclass(frozen=True)
class Mention:
    """A prompt with its few words, which are empty once its text is erased."""

    prompt: Prompt
    label: str
    brief: str = ""
    receipt: str = ""

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.label, self.brief or self.prompt.tool)))


@dataclass(frozen=True)
class Status:
    waiting: Sequence[Mention]
    blocked: Sequence[Mention]  # at a dialog that only the keyboard can answer
    unsent: Sequence[Mention]
    is_away: bool
    muted_for: float
    trouble: str
    silent: Sequence[str] = ()  # joined machines


def about(prompt: Prompt, notice: str) -> str:
    return f"[{prompt.tag}] {notice}"


def ending(mention: Mention) -> str:
    prompt = mention.prompt
    if prompt.taken and prompt.standing is Standing.AFTER_TURN:
        return about(prompt, f"✓ Passed on to {mention.label}.")
    return about(prompt, f"{how_it_ended(mention)}\n{mention}")


def too_late(mention: Mention) -> str:
    prompt = mention.prompt
    if prompt.state is State.ANSWERED and not is_bad_news(prompt):
        return f"Not used: you had already answered. {_receipt(mention)}."
    return f"Not used: this had ended. {how_it_ended(mention)}"


def how_it_ended(mention: Mention) -> str:
    prompt = mention.prompt
    if prompt.overruled:
        return "⚠ Your answer did not count: the computer had already decided otherwise."
    if prompt.missed and prompt.machine:
        return "⚠ Your answer did not arrive: the session was out of reach, or no longer waiting."
    if prompt.missed:
        return "⚠ Your answer did not arrive: the session had stopped waiting for it."
    if prompt.is_in_doubt:
        return "⚠ Your answer was passed on, but no word has come of whether it counted."
    if prompt.state is State.ANSWERED:
        return f"{'🚫' if prompt.verdict in REFUSALS else '✓'} {_receipt(mention)}."
    cause, _ = cause_of(prompt.why)
    if prompt.standing is Standing.AFTER_TURN:
        cause = "You carried on at the computer" if prompt.why is Why.SETTLED_LOCALLY else cause
        return f"{cause}.{_AFTERMATH[prompt.standing]}"
    aftermath = "" if prompt.why in _LEAVES_NOTHING else _AFTERMATH[prompt.standing]
    if prompt.why is Why.RETURNED:
        aftermath = " Answer it there."
    return f"{cause}.{aftermath}"


def is_bad_news(prompt: Prompt) -> bool:
    """Whether its ending should ring: an answer was lost, or a session went without one."""
    went_without = prompt.state is State.TIMED_OUT and prompt.standing is not Standing.AFTER_TURN
    is_lost = prompt.missed or prompt.overruled or prompt.is_in_doubt
    return went_without or is_lost or prompt.state is State.FAILED


def cause_of(why: Why | None) -> tuple[str, str]:
    """A newer version may have recorded a cause that this one has no words for."""
    return _CAUSES.get(why, ("Ended", "it ended"))


def how_to(commands: Mapping[str, str], chat: Chat) -> str:
    plain = "a plain yes, no or number" if chat.holds_notes else "plain text"
    offer = f" While only one is waiting, {plain} usually does too." if chat.hears_all else ""
    rows = (f"/{name} – {does}" for name, does in commands.items() if name != "help")
    return "\n".join([_HELP.format(plain=offer), *rows])


def hint(doubt: Doubt, waiting: Sequence[Mention], now: float) -> str:
    if doubt is Doubt.NOTE:
        return f"That was taken for a note and left alone. {_how(waiting, now)}"
    return f"Not used: {_DOUBTS[doubt]}. {_how(waiting, now)}"


def attachment(chat: Chat) -> str:
    if chat.takes_files:
        return (
            "Not used, nor any text with it. Send a picture or file as a reply to a prompt of an "
            "open session, or with /tell. Stickers and forwards cannot be passed on."
        )
    return (
        "Not used: pictures, files and forwards cannot be passed on from this chat, nor any text "
        "with them, since the relay would have to download and keep other people's too. The "
        "manual's page on sessions says in which chats they work."
    )


def near_command(meant: str | None) -> str:
    if meant == "mute":
        return "Not used. Send /mute alone, or with a time, as in /mute 45m or /mute 2h."
    if meant and meant not in {*COMMANDS, *ABOUT_A_PROMPT}:
        return f"Not used. Did you mean /{meant}?"
    if meant:
        return f"Not used. For the command, send /{meant} alone. As an answer, it needs more words."
    return "Not used: that is no command here. /help lists them."


def ask_again(mention: Mention, waited: float) -> str:
    text = (
        f"Not used: your answer waited {age(waited)} for the computer, and things may have changed."
        f" If you still mean it, answer the prompt again.\n{mention}"
    )
    return about(mention.prompt, text)


def out_of_reach(machine: str) -> str:
    return f"Not used: {machine} is out of reach. Send it again once it is back."


def reminder(waiting: Sequence[Mention], now: float) -> str:
    return f"Still waiting:\n{listed(waiting, now)}\n{_BY_NAME}."


def muted(seconds: float | None) -> str:
    until = f"for {span(seconds)}, or until /unmute" if seconds else "until /unmute"
    return f"Muted {until}. Whatever still stands comes then."


def mute_status(seconds: float) -> str:
    return "Muted until /unmute." if seconds == math.inf else f"Muted for another {span(seconds)}."


def stale_command(seconds: float) -> str:
    return (
        f"Not used: by the computer's clock you sent that {age(seconds)} ago. Send it again if you "
        "still mean it. If you sent it just now, one of the clocks is wrong."
    )


def unsent(mentions: Sequence[Mention], now: float) -> str:
    count = "One prompt" if len(mentions) == 1 else f"{len(mentions)} prompts"
    return f"⚠ {count} could not be sent here, and got no answer:\n{listed(mentions, now)}"


def gap(waiting: Sequence[Mention], now: float) -> str:
    return f"⚠ Replies were cut off for a while, so one may be lost. {_how(waiting, now)}"


def unreadable(advice: str) -> str:
    return f"⚠ Your replies are not arriving. {advice}"


def alert(mention: Mention) -> str:
    if mention.prompt.kind == "continue":
        return f"{mention.label} has finished, and waits at the keyboard."
    if mention.prompt.kind == BARE_DIALOG:
        return f"{mention.label} needs you at the keyboard, for a dialog that cannot be shown here."
    return f"{mention.label} needs you at the keyboard: {mention.brief or mention.prompt.tool}"


def status(state: Status, now: float) -> str:
    rows = [f"Waiting:\n{listed(state.waiting, now)}" if state.waiting else NOTHING_WAITING]
    if state.blocked:
        rows.append(f"Blocked at the keyboard:\n{listed(state.blocked, now)}")
    if state.unsent:
        rows.append(f"Could not be sent in the last day:\n{listed(state.unsent, now)}")
    if state.silent:
        rows.append(f"Out of reach: {shorten(', '.join(state.silent), 200)}")
    if state.muted_for:
        rows.append(mute_status(state.muted_for))
    health = f"⚠ {state.trouble}" if state.trouble else "The connection is fine."
    return "\n".join([*rows, f"Away is {'on' if state.is_away else 'off'}. {health}"])


def span(seconds: float) -> str:
    """To the minute, where `age` would round down to the hour."""
    hours, minutes = divmod(round(seconds / 60), 60)
    parts = [f"{count} {unit}" for count, unit in ((hours, "h"), (minutes, "min")) if count]
    return " ".join(parts) if seconds >= 60 else age(seconds)


def age(seconds: float) -> str:
    if seconds < 60:
        return f"{max(0, int(seconds))} s"
    return f"{seconds // 60:.0f} min" if seconds < 7200 else f"{seconds // 3600:.0f} h"


def _receipt(mention: Mention) -> str:
    return mention.receipt or "Answered"


def _how(waiting: Sequence[Mention], now: float) -> str:
    return f"{_BY_NAME}:\n{listed(waiting, now)}"


def listed(waiting: Sequence[Mention], now: float) -> str:
    rows = [_row(mention, now) for mention in waiting[:LISTED]]
    if len(waiting) > LISTED:
        rows.append(f"and {len(waiting) - LISTED} more")
    return "\n".join(rows)


def _row(mention: Mention, now: float) -> str:
    prompt, waited = mention.prompt, age(now - mention.prompt.opened)
    if prompt.is_open and prompt.sent is None:  # its tag would answer it unseen
        return f"• {mention} ({waited}{', not sent yet' if prompt.is_waiting else ''})"
    return f"[{prompt.tag}] {mention} ({waited})"

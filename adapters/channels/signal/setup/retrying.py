"""The command that mends a mistyped number.

A run that fails saves nothing, so the command also holds what was answered at the terminal.
"""

from urllib.parse import urlsplit

from relay_fsm.cli.setup import setup_for
from relay_fsm.cli.setup.draft import Draft
from relay_fsm.cli.setup.interview import command_again

UNKNOWN = "NUMBER"  # stands for one that only the user knows

# They are secret, or hold only for the number that they were given with.
_SPENT = ("register", "captcha", "voice", "code", "pin")


def command(draft: Draft, **corrections: object) -> str:
    config = draft.so_far()
    url = config.api_url if config.api_url and "@" not in urlsplit(config.api_url).netloc else None
    numbers = {"owner": draft.value("owner"), "bot": draft.value("bot")} | corrections
    flags = {"channel": setup_for(config).name, "api_url": url, **numbers}
    return command_again(**flags, no_bot=not numbers["bot"] or None, **dict.fromkeys(_SPENT))


def with_account(draft: Draft, number: str) -> str:
    """Advice for when the back end has this account, and the draft names another."""
    if not draft.value("bot"):
        return f"If {number} is yours, run {command(draft, owner=number)}."
    if number == draft.value("owner"):
        return f"To use your own number and no bot, run {command(draft, bot=None)}."
    return f"If {number} is the bot's, run {command(draft, bot=number)}."


def with_other_owner(draft: Draft) -> str:
    return f"If you mistyped it, run {command(draft, owner=UNKNOWN)} with your number."


def with_other_bot(draft: Draft) -> str:
    return (
        f"If you mistyped the bot's number, run {command(draft, bot=UNKNOWN)} with the right one."
    )

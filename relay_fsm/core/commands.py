"""The words that are for the relay itself, and answer no prompt."""

# Each with its line in `help`. Features add their own.
COMMANDS = {
    "status": "what is waiting",
    "away": "send everything here",
    "back": "send it here only when the computer is idle",
    "mute": "hold everything back, for good or as in “/mute 2h”",
    "unmute": "send what still stands",
    "help": "how to answer",
}
ABOUT_A_PROMPT = frozenset({"more", "reveal", "dismiss"})

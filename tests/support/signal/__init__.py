"""A strict stand-in for the signal-cli 0.14.6 daemon, with a phone attached.

    with SignalStandin(mode="bot") as signal:
        start_the_relay(signal_cli=signal.program(tmp_path))  # or port=signal.port
        prompt = signal.wait_for_call("send", lambda call: "rm -rf" in call.text)
        signal.react(prompt.timestamp, "👍")

What the real daemon rejects is rejected with the same status or error code. What it accepts
although the request cannot do what was meant (a misspelled key, a poll the phone discards) is
accepted too and noted in `problems`; leaving the `with` block raises if any are left.

`signal.screen` says what the owner's phone shows, and what made it ring.

`tests/signal` runs one set of scenarios against this and against the real program.

Not modelled: the TCP socket, a second account, attachments given as file paths, mentions,
stickers, previews, stories, admins' rights.
"""

from tests.support.signal.methods.registration import VERIFICATION_CODE
from tests.support.signal.people import BOT, FRIEND, OWNER, STRANGER, Person
from tests.support.signal.program import Start
from tests.support.signal.standin import SignalStandin
from tests.support.signal.wire import Call

__all__ = [
    "BOT",
    "FRIEND",
    "OWNER",
    "STRANGER",
    "VERIFICATION_CODE",
    "Call",
    "Person",
    "SignalStandin",
    "Start",
]

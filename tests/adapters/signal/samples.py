"""The events in envelopes/, and exactly what each must be read as."""

import json
from pathlib import Path

from relay_fsm.adapters.channels.signal import envelopes
from relay_fsm.core.chat import Flaw, Reply, Vote
from relay_fsm.ports import ForeignMessage

FOLDER = Path(__file__).with_name("envelopes")
NAMES = sorted(path.stem for path in FOLDER.glob("*.json"))
PROMPT, POLL = "1790000000000", "1790000000500"


def load(name):
    return json.loads((FOLDER / f"{name}.json").read_bytes())


def _reply(second, text="", device=1, queued=0.02, **fields):
    written = 1790000000 + second
    return Reply(f"{device}:{written}000", written, text, queued=queued, **fields)


_EXPECTED = {
    "error-outdated-daemon": envelopes.OUTDATED,
    "error-undecryptable": envelopes.UNREADABLE,
    "error-untrusted-identity": envelopes.UNTRUSTED,
    "ignore-prompt-from-second-relay": ForeignMessage("1790000061000"),
    "owner-attachment": _reply(21, "see this", has_attachment=True),
    "owner-edit": _reply(30, "n", flaw=Flaw.EDITED, edits="1:1790000010000"),
    "owner-hidden-number": _reply(50, "y"),
    "owner-long-text-truncated": _reply(24, "word " * 400, flaw=Flaw.CUT),
    "owner-poll-vote": _reply(16, about=POLL, vote=Vote((0,), 1)),
    "owner-poll-vote-changed": _reply(17, about=POLL, vote=Vote((1,), 2)),
    "owner-poll-vote-multi": _reply(19, about=POLL, vote=Vote((0, 2), 5)),
    "owner-poll-vote-withdrawn": _reply(18, about=POLL, vote=Vote((), 3)),
    "owner-quote": _reply(11, "use the test database", about=PROMPT),
    "owner-reaction-add": _reply(12, "👍", about=PROMPT, reaction=True),
    "owner-reaction-changed": _reply(13, "👎", about=PROMPT, reaction=True),
    "owner-reaction-remove": None,
    "owner-reaction-skin-tone": _reply(15, "👍🏽", about=PROMPT, reaction=True),
    "owner-remote-delete": None,
    "owner-sticker": _reply(23, has_attachment=True),
    "owner-text": _reply(10, "y"),
    "owner-text-from-backlog": _reply(-3600, "y", queued=3610),
    "owner-text-from-second-device": _reply(51, "y", device=3),
    "owner-timer-change": None,
    "owner-voice-note": _reply(22, has_attachment=True, flaw=Flaw.VOICE),
}


def expected(name):
    case = name.partition("-")[2]
    return _EXPECTED.get(case) if case.startswith("ignore") else _EXPECTED[case]

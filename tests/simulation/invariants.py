"""What must hold after every step of a history, and once it has come to rest."""

import json
import re
import sqlite3
from collections import Counter

from relay_fsm.core import events as e
from relay_fsm.journal import projections, switches, upkeep
from relay_fsm.journal.queries import Queries
from tests.simulation.owner import tag_in
from tests.simulation.steering import Steering

# The words that may lead to each verdict that lets something happen.
CONSENT = {
    "allow": {"y", "👍"},
    "always": {"always"},
    "approve": {"y", "👍", "1"},
    "accept_edits": {"2"},
    "accept": {"y", "👍"},
}
REFUSALS = ("deny", "keep_planning", "decline")
ENDING = "✓(?! project)|🚫|⚠|Timed out|You are|You carried|Answered at|The session|Dismissed"
TABLES = projections.tables()


def tables(db):
    return [db.execute(f"SELECT * FROM {table}").fetchall() for table in TABLES]


class Invariants:
    steering_type = Steering

    def __init__(self, world, owner):
        self.tally = Counter()
        self._world, self._owner = world, owner
        self._replayed = Queries(sqlite3.connect(":memory:"))
        world.journal.db.backup(self._replayed.db)
        self._seq = self._seen = self._seen_amended = 0
        self._counts = Counter()  # by prompt and event
        self._lines = []  # the tag and outcome of each line that relay.log is owed
        self._checked = set()
        self._steering = self.steering_type(world, owner, self._replayed, self.tally)

    def check(self):
        world = self._world
        entries = list(world.journal.entries(self._seq))
        for entry in entries:
            is_heard = isinstance(entry.event, e.Heard) and self._replayed.has_heard(
                entry.event.key
            )
            assert not is_heard, "one reply was acted on twice"
            before = self._replayed.prompt(entry.prompt)
            if after := projections.project(self._replayed.db, entry, before):
                self._check_event(entry, before, after)
            self._steering.check_event(entry, after)
        if entries:
            self._seq = entries[-1].seq
            assert tables(self._replayed.db) == tables(world.journal.db), "replay differs"
            assert self._logged() == self._lines[: len(self._logged())], "relay.log is wrong"
        self._steering.check()
        for hook in world.hooks:
            if hook.output and hook not in self._checked:
                self._checked.add(hook)
                self._check_output(hook)
        texts = [shown.text for shown in world.chat[self._seen :]]
        for text in texts + self._amendments(self._seen_amended):
            if receipt := re.match(
                r"\[\w{4}\] ([✓🚫]) (?!(?:\w+:)?project|Denied, as you stopped)", text
            ):
                prompt = world.journal.tagged(tag_in(text))
                assert prompt.taken, "a false receipt"
                assert (receipt[1] == "🚫") == (prompt.verdict in REFUSALS), "a misleading receipt"
        self._seen, self._seen_amended = len(world.chat), len(world.channel.amended)

    def check_at_rest(self, may_repeat):
        world, db = self._world, self._world.journal.db
        assert not any(hook.is_running for hook in world.hooks), "a hook still waits"
        for hook in world.hooks:
            assert self._counts[hook.waiter.id, "ending"] == 1, "a prompt never ended"
            if hook.said:
                self._check_announced(hook, may_repeat)
            elif hook.prompt.state == "failed" and hook.prompt.dispatched:
                self._check_owned_up_to(hook)
        self._steering.check_at_rest(may_repeat)
        assert "private note" not in str(db.execute("SELECT * FROM texts").fetchall())
        before = tables(db)
        upkeep.rebuild(world.journal)
        assert tables(db) == before, "a rebuild differs"
        lines = [
            json.loads(line) for (line,) in db.execute("SELECT line FROM relay_log").fetchall()
        ]
        assert (world.log(), self._logged()) == (lines, self._lines), "relay.log is wrong"
        self._replayed.db.close()

    def turns_of(self, session):
        sql = "SELECT tag FROM prompts WHERE kind = 'continue' AND session = ?"
        return {tag for (tag,) in self._world.journal.db.execute(sql, (session,)).fetchall()}

    def _check_owned_up_to(self, hook):
        """In the list of what was not sent, or by an ending if it may have arrived after all."""
        messages = self._world.messages
        apologies = [text for text in messages if "could not be sent here" in text]
        is_listed = any(hook.tag in text or " more" in text for text in apologies)
        has_an_ending = hook.prompt.unconfirmed and any(f"[{hook.tag}]" in x for x in messages)
        assert is_listed or has_an_ending, "a loss went untold"

    def _amendments(self, first=0):
        """Each outcome that was written on a prompt, as a message would have had it."""
        amended = self._world.channel.amended[first:]
        return [f"[{tag_in(shown.text)}] {shown.text.splitlines()[-1]}" for shown in amended]

    def _logged(self):
        return [(line["tag"], line["outcome"]) for line in self._world.log() if "tag" in line]

    def _check_event(self, entry, before, prompt):
        event, counts = entry.event, self._counts
        name = "ending" if isinstance(event, e.Ending) else type(event).__name__
        counts[prompt.id, name] += 1
        if name in ("ending", "Taken"):
            assert counts[prompt.id, name] == 1, f"{name} twice"
        if name == "ending":
            self.tally[prompt.outcome] += 1
            if counts[prompt.id, "Dispatched"]:
                self._lines.append((prompt.tag, prompt.outcome))
        if isinstance(event, e.Failed) and prompt.standing == "beside_dialog":
            is_at_the_limit = entry.time >= prompt.opened + prompt.hold
            assert event.error in ("Never", "LateAnswer") or is_at_the_limit, (
                "passing trouble lost a prompt"
            )
        if isinstance(event, e.Submitted) and event.role == "part" and prompt.kind != "continue":
            # A reply to a copy whose response was lost waits for the next, which mute lets through.
            is_awaited = any(letter.tag == prompt.tag for letter in self._owner.letters)
            is_muted = switches.muted_for(self._replayed, entry.time)
            assert is_awaited or not is_muted, "a prompt broke the mute"
        if isinstance(event, e.Answered):
            assert counts[prompt.id, "Sent"], "answered before it was sent"
            assert entry.time < before.sent + before.wait, "answered after its deadline"
            self._check_meant(prompt, self._world.journal.answer(prompt.id))
        if isinstance(event, e.Taken):
            assert not counts[prompt.id, "Missed"], "taken after the owner was told otherwise"

    def _check_meant(self, prompt, answer):
        tags = {prompt.tag}
        if prompt.kind == "continue":  # a session's turns are one conversation
            tags = self.turns_of(prompt.session)
        letters = [letter for letter in self._owner.letters if letter.counts and letter.tag in tags]
        assert letters, "answered by a reply that was meant for something else"
        if answer.verdict in CONSENT:
            self.tally["consent"] += 1
            consents = [letter for letter in letters if letter.text in CONSENT[answer.verdict]]
            assert any(letter.informed for letter in consents), "allowed without the owner's yes"
            assert any(letter.queued <= 300 for letter in consents), "allowed by a stale yes"
        words = re.findall(r"some words\d+\.", json.dumps(answer.detail))
        assert len(words) == len(set(words)), "one reply counted twice"
        assert set(words) <= {letter.text for letter in letters}, "another prompt's words"

    def _check_output(self, hook):
        answer = self._world.journal.answer(hook.waiter.id)
        assert hook.prompt.taken, "a hook printed what it did not take"
        assert hook.waiter.answer == answer, "a hook took another's answer"
        if hook.kind in ("permission", "plan"):
            assert (hook.decision["behavior"] == "allow") == (answer.verdict in CONSENT)

    def _check_announced(self, hook, may_repeat):
        prompt, pattern = hook.prompt, rf"^\[{hook.tag}\] (?:{ENDING}).*"
        # Bad news is never an amendment, and comes last.
        texts = self._amendments() + self._world.messages
        told = re.findall(pattern, "\n".join(texts), re.MULTILINE)
        if prompt.why == "replaced" and not told:
            turns = [h.prompt for h in self._world.hooks if h.kind == "continue" and h.said]
            heirs = [t for t in turns if t.session == prompt.session and t.opened > prompt.opened]
            assert heirs, "a replaced turn had no ending"
            return
        assert told, "an ending was never announced"
        assert may_repeat or len(told) == len(set(told)), "an ending was announced twice"
        if prompt.verdict and not prompt.taken:
            assert "Your answer did not" in told[-1], "a lost answer was not owned up to"

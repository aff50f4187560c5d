"""What must hold of telling and stopping."""

import json
from collections import Counter

from relay_fsm.core import events as e
from relay_fsm.features.sessions import store
from relay_fsm.features.sessions.machines import Ordered, OrderMoved, SessionChanged
from relay_fsm.journal.queries import Slot


class Steering:
    def __init__(self, world, owner, replayed, tally):
        self._world, self._owner, self._replayed, self._tally = world, owner, replayed, tally
        self._orders = {}  # by seq
        self._endings = Counter()  # by verb and step
        self._last_taken = Counter()  # by session
        self._held = set()  # sessions that the owner has stopped, and said nothing to since
        self._idled = set()  # those of them that have been seen at rest
        self._passed_on = set()
        self._heard = 0

    def check_event(self, entry, prompt):
        match event := entry.event:
            case Ordered(verb, session):
                self._orders[entry.seq] = event
                if verb == "stop":
                    assert "/stop" in self._said_to(session), "stopped without the owner's word"
                    if session not in self._held:
                        self._idled.discard(session)
                    self._held.add(session)
            case SessionChanged(session, "typed" | "woken" | "closed" as change):
                assert change != "woken" or session in self._idled or session not in self._held
                self._held.discard(session)
            case SessionChanged(session, "idled"):
                self._idled.add(session)
            case OrderMoved(order, step):
                self._check_step(order, step)
            case e.Answered() | e.Taken() if prompt.kind != "continue":
                assert prompt.session not in self._held, "answered after a stop"
            case e.Answered():
                self._pass_on(self._world.journal.answer(prompt.id).detail)

    def check(self):
        world = self._world
        for session, note in world.driver.heard[self._heard :]:
            self._tally["notes"] += 1
            assert note.text in self._said_to(session), "a session was told another's words"
        self._heard = len(world.driver.heard)
        for session in self._held:
            assert store.is_stopped(world.journal, session), "a stop was forgotten"
            assert store.stop_marker(world.home, session).exists(), "no hook would see the stop"

    def check_at_rest(self, may_repeat):
        assert not store.untold(self._world.journal), "an order's end was never told"
        said = "\n".join(self._world.messages)
        for words, count in [
            ("has your message", self._endings["tell", "taken"]),
            ("⚠ Not passed on", self._endings["tell", "failed"]),
            (" has stopped.", self._endings["stop", "finished"]),
        ]:
            told = said.count(words)
            assert told == count or (may_repeat and told > count > 0), f"miscounted: {words}"

    def _check_step(self, order, step):
        verb, session = self._orders[order]
        self._endings[verb, step] += 1
        if step == "taken":
            assert order > self._last_taken[session], "taken twice, or out of order"
            self._last_taken[session] = order
            stored = self._world.journal.stored_text(f"#{order:012}", Slot.REQUEST)
            self._pass_on(json.loads(stored)["text"])
        if (verb, step) == ("stop", "finished"):
            self._tally["stops"] += 1
            is_closed = store.session(self._replayed, session).phase == "closed"
            assert is_closed or session in self._idled, "said to have stopped while it worked"

    def _pass_on(self, text):
        assert text not in self._passed_on, "the same words were passed on twice"
        if text.startswith("some words"):
            self._passed_on.add(text)

    def _said_to(self, session):
        turns = [hook.prompt for hook in self._world.hooks if hook.kind == "continue"]
        tags = {turn.tag for turn in turns if turn.session == session}
        letters = (letter for letter in self._owner.letters if letter.counts)
        return {one.text for one in letters if one.session == session or one.tag in tags}

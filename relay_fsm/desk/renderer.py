"""Turning prompts into messages, in jobs: masking a large diff can take a second or two."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from relay_fsm.core.chat import Chat, Message, Outgoing
from relay_fsm.core.compose import Composed, compose
from relay_fsm.core.events import Role
from relay_fsm.core.kinds.base import Unsupported
from relay_fsm.core.labels import Sighting, label
from relay_fsm.core.prompt import Prompt
from relay_fsm.journal import framing
from relay_fsm.journal.queries import Queries, Slot
from relay_fsm.journal.store import Journal
from relay_fsm.ports import Jobs

T = TypeVar("T")

MOST_AT_ONCE = 4
LARGE = 50_000  # characters; such requests take turns, and so never fill every place
NEIGHBOUR_MEMORY = 8 * 3600

Rendering = Composed | Exception


class Renderer:
    def __init__(self, journal: Queries, chat: Chat, jobs: Jobs) -> None:
        self._journal = journal
        self._chat = chat
        self._jobs = jobs
        # By id and label, since a prompt that is still held may yet get another label.
        self._renderings: dict[tuple[str, str], Rendering] = {}
        self._running: dict[tuple[str, str], bool] = {}  # whether each is large

    def rendering(self, prompt: Prompt) -> Rendering | None:
        """Its messages, or why it has none. None until a job has found out."""
        key = prompt.id, prompt.label
        if key not in self._renderings and key not in self._running and self._has_room(prompt):
            work = partial(render, _compose, prompt, self._sources(prompt), self._chat)
            self._running[key] = self._is_large(prompt)
            self._jobs.start(work, partial(self._keep, key))
        return self._renderings.get(key)

    def aside(
        self,
        composing: Callable[[Prompt, Any, Any, Chat], list[Message]],
        prompt: Prompt,
        done: Callable[[list[Message] | Exception], None],
    ) -> None:
        self._jobs.start(
            partial(render, composing, prompt, self._sources(prompt), self._chat), done
        )

    def options(self, prompt: Prompt) -> list[str]:
        """The labels in its polls. Only a desk that has just started has to work them out here."""
        composed = self._renderings.get((prompt.id, prompt.label))
        if composed is None:
            sources = self._sources(prompt)
            with suppress(Exception):  # its job will meet the same, and end the prompt
                composed = render(_compose, prompt, sources, self._chat)
        polls = composed.polls if isinstance(composed, Composed) else []
        return [label for poll in polls for label in poll.options]

    def controls(self, prompt: Prompt) -> Iterator[tuple[str, Outgoing]]:
        """Its polls and the part with its buttons, by their refs."""
        if isinstance(composed := self._renderings.get((prompt.id, prompt.label)), Composed):
            for post in self._journal.posts_of(prompt.id):
                if post.ref and post.role is Role.POLL and post.position < len(composed.polls):
                    yield post.ref, composed.polls[post.position]
                elif post.ref and (post.role, post.position) == (Role.PART, prompt.parts - 1):
                    yield post.ref, composed.parts[-1]

    def keep_only(self, prompts: list[Prompt]) -> None:
        needed = {prompt.id for prompt in prompts if prompt.is_open or prompt.is_untold}
        self._renderings = {k: value for k, value in self._renderings.items() if k[0] in needed}

    def _has_room(self, prompt: Prompt) -> bool:
        must_take_turns = any(self._running.values()) and self._is_large(prompt)
        return len(self._running) < MOST_AT_ONCE and not must_take_turns

    def _is_large(self, prompt: Prompt) -> bool:
        return self._journal.stored_length(prompt.id, Slot.REQUEST) > LARGE

    def _sources(self, prompt: Prompt) -> list[str]:
        return [self._journal.stored_text(prompt.id, slot) for slot in (Slot.REQUEST, Slot.CONTEXT)]

    def _keep(self, key: tuple[str, str], rendering: Rendering) -> None:
        del self._running[key]
        # A traceback would keep the whole request in memory.
        if isinstance(rendering, Exception):
            rendering.with_traceback(None)
        self._renderings[key] = rendering


def label_for(prompt: Prompt, journal: Journal, runs: Callable[[int], bool]) -> str:
    """The label for a prompt that is about to leave. What must not go in an event is stored."""
    sightings = journal.sightings(prompt, prompt.opened - NEIGHBOUR_MEMORY)
    # After /clear, the same client has a new session and the old one is no neighbour.
    seen = [
        Sighting(session, its_label, program)
        for session, pid, its_label, program in sightings
        if session == prompt.session or not pid or (pid != prompt.client and runs(pid))
    ]
    prompt = prompt._replace(label=label(prompt, seen))
    framing.decide(journal, prompt, {one.session for one in seen} - {prompt.session})
    return prompt.label


def render(
    composing: Callable[[Prompt, Any, Any, Chat], T], prompt: Prompt, sources: list[str], chat: Chat
) -> T:
    request, context = map(json.loads, sources)
    if request is None:
        raise Unsupported  # its text has been erased
    return composing(prompt, request, context, chat)


def _compose(prompt: Prompt, request: Any, context: Any, chat: Chat) -> Composed:
    if name := (context or {}).get("for"):  # on whose behalf it is asked; no event may name them
        prompt = prompt._replace(label=f"{prompt.label}, for {name}")
    return compose(prompt, request, context, chat)

"""Acting on the owner's replies."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from relay_fsm.core import events as e
from relay_fsm.core import routing, wording
from relay_fsm.core.chat import Flaw, Message, Reply
from relay_fsm.core.commands import ABOUT_A_PROMPT, COMMANDS
from relay_fsm.core.compose import compose_more, compose_revealed
from relay_fsm.core.events import Role, Why
from relay_fsm.core.kinds import KINDS
from relay_fsm.core.kinds.base import Move, Pending
from relay_fsm.core.prompt import Answer, Prompt, State
from relay_fsm.core.routing import Notice, Scene
from relay_fsm.core.words import split_tag, word
from relay_fsm.desk.features import Services
from relay_fsm.desk.renderer import Renderer
from relay_fsm.journal import texts
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.store import Writer

LARGEST_REPLY = 64 * 1024

# What to say once the transaction has committed.
Response = Callable[[], None] | None


@dataclass(frozen=True)
class ChatCommand:
    does: str  # its line in `help`
    run: Callable[[Writer], str]  # in the transaction that hears it; returns what to say


class Inbox:
    def __init__(
        self, services: Services, renderer: Renderer, of_features: Mapping[str, ChatCommand]
    ) -> None:
        self.summoned: set[str] = set()  # held prompts that a reply is waiting for
        self._journal, self._chat = services.journal, services.channel.chat
        self._outbox, self._health, self._log = services.outbox, services.health, services.log
        self._renderer = renderer
        own = {name: ChatCommand(COMMANDS[name], partial(self._command, name)) for name in COMMANDS}
        self._commands = own | dict(of_features)
        answered = self._journal.last_answered()
        self._caught_up = (answered and answered.dispatched) or 0.0  # see `Scene`
        # Replies that wait for a send, each with the attempts that were in flight when it came.
        self._deferred: list[tuple[Reply, set[int]]] = []

    def receive(self, reply: Reply) -> None:
        if len(reply.text.encode(errors="replace")) > LARGEST_REPLY:
            reply = replace(reply, flaw=Flaw.CUT)
        self._retry_deferred()  # they were written first
        attempts = set(self._outbox.in_flight)
        if not self._handle(reply, attempts):
            self._deferred.append((reply, attempts))

    def step(self, now: float, live: list[Prompt]) -> None:
        """Go on with replies that waited for a send, and drafts that waited for time to pass."""
        lapsed = [p for p in live if p.settles is not None and now >= p.settles]
        self._retry_deferred()
        # Not while a later tap may still be queued.
        for prompt in lapsed if self._health.is_caught_up(now) else []:
            with self._journal.write() as writer:
                if (
                    current := self._journal.prompt(prompt.id)
                ) and current.settles == prompt.settles:
                    self._read(writer, current, Move("done"))

    def _retry_deferred(self) -> None:
        self.summoned.clear()
        for entry in list(self._deferred):
            if self._handle(*entry):
                self._deferred.remove(entry)

    def _handle(self, reply: Reply, attempts: set[int]) -> bool:
        """Route and act in one transaction, so a reply counts once. False if it has to wait."""
        with self._journal.write() as writer:
            if self._journal.has_heard(reply.key):
                return True
            scene = self._scene(reply, attempts, writer.now)
            self._caught_up = routing.caught_up_to(scene)
            route = routing.route(reply, scene)
            match route:
                case routing.Ignore():
                    return True
                case routing.Defer(prompt):
                    if prompt is not None and prompt.state is State.HELD:
                        self.summoned.add(prompt.id)
                    return False
                case routing.Command(name):
                    text = self._commands[name].run(writer)
                    response: Response = partial(self._outbox.notices.say, text)
                case routing.Deliver(prompt, move):
                    response = self._deliver(writer, prompt, move)
                case routing.Tell():
                    response = self._tell(writer, route, reply, scene)
            writer.append(None, e.Heard(reply.key))
        if response is not None:
            response()
        return True

    def _scene(self, reply: Reply, attempts: set[int], now: float) -> Scene:
        journal = self._journal
        named, tag = journal.post(reply.about), split_tag(reply.text)
        is_plain = reply.about is None
        since = min(reply.written - routing.FOLLOW_UP, self._caught_up if is_plain else now)
        return Scene(
            now,
            self._chat,
            open=tuple(journal.open_prompts()),
            lately_ended=() if reply.is_tap else tuple(journal.ended_since(since)),
            caught_up=self._caught_up,
            latest=tuple(journal.latest_posts() if is_plain else ()),
            other_voice=journal.last_other_voice() if is_plain else None,
            named=named,
            named_prompt=journal.prompt(named.prompt) if named else None,
            tagged=journal.tagged(tag.tag) if tag else None,
            awaiting_refs=not attempts.isdisjoint(self._outbox.in_flight),
            edits_a_reply=journal.has_heard(reply.edits),
            commands=frozenset(self._commands),
        )

    def _command(self, name: str, writer: Writer) -> str:
        if name == "help":
            return wording.how_to({name: command.does for name, command in self._commands.items()})
        if name == "status":
            journal, now = self._journal, writer.now
            waiting, unsent = texts.waiting(journal), texts.unsent(journal, now)
            return wording.status(waiting, unsent, journal.flag(e.AWAY), self._health.trouble, now)
        writer.append(None, e.Flagged(e.AWAY, name == "away"))
        return wording.AWAY if name == "away" else wording.BACK

    def _deliver(self, writer: Writer, prompt: Prompt, move: Move) -> Response:
        said = word(move.text)
        if said in ABOUT_A_PROMPT and (move.pressed or not self._is_an_option(prompt, said)):
            if said == "dismiss":
                writer.append(prompt.id, e.Quieted(Why.DISMISSED))
                return None
            composing = compose_more if said == "more" else compose_revealed
            return partial(self._renderer.aside, composing, prompt, partial(self._send, prompt))
        notice = self._read(writer, prompt, move)
        return (
            partial(self._outbox.notices.notice, wording.about(prompt, notice), prompt)
            if notice
            else None
        )

    def _is_an_option(self, prompt: Prompt, said: str) -> bool:
        return said in map(word, self._renderer.options(prompt))

    def _send(self, prompt: Prompt, parts: list[Message] | Exception) -> None:
        failure = [wording.about(prompt, wording.NOT_RENDERED)]
        for part in failure if isinstance(parts, Exception) else parts:
            self._outbox.notices.say(part, prompt)

    def _read(self, writer: Writer, prompt: Prompt, move: Move) -> str:
        """Let the prompt's kind read the move, and return what it has to say back."""
        stored = [self._journal.stored_text(prompt.id, s) for s in (Slot.REQUEST, Slot.DRAFT)]
        try:
            request, draft = map(json.loads, stored)
            result = KINDS[prompt.kind].read(request, draft, move)
        except Exception as error:  # one odd request must not stop the desk
            self._log.exception("a reply to a %s could not be read", prompt.kind)
            writer.append(prompt.id, e.Failed(Why.ERROR, type(error).__name__))
            return ""
        match result:
            case Answer():
                writer.answer(prompt.id, result)
                return ""
            case Pending(notice, new_draft, settles_in):
                settles = None if settles_in is None else writer.now + settles_in
                if new_draft is not None and writer.append(prompt.id, e.Drafted(settles)):
                    writer.keep(prompt.id, Slot.DRAFT, new_draft)
                return notice

    def _tell(self, writer: Writer, tell: routing.Tell, reply: Reply, scene: Scene) -> Response:
        prompt = tell.prompt
        match tell.notice:
            case Notice.WHICH:
                text = wording.hint(texts.waiting(self._journal), writer.now)
            case Notice.NOTE:
                for waiting in scene.waiting:
                    writer.append(waiting.id, e.Hinted())
                text = wording.note_hint(texts.waiting(self._journal), writer.now)
            case Notice.TOO_EARLY:
                text = wording.TOO_EARLY
            case Notice.TOO_LATE if prompt:
                text = wording.too_late(texts.mention(self._journal, prompt))
            case Notice.FOLLOW_UP:
                text = wording.FOLLOW_UP
            case Notice.ODD_REACTION:
                text = wording.ODD_REACTION
            case Notice.STALE_COMMAND:
                text = wording.stale_command(writer.now - reply.written)
            case Notice.FLAWED:
                text = wording.FLAWS[reply.flaw] if reply.flaw else wording.ATTACHMENT
            case _:
                text = wording.NOTHING_WAITING
        text = wording.about(prompt, text) if prompt else text
        return partial(self._outbox.notices.notice, text, prompt, Role.CAUTION)

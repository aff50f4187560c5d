"""Acting on the owner's replies."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from relay_fsm.core import commands, routing, wording
from relay_fsm.core import events as e
from relay_fsm.core.chat import Flaw, Message, Reply
from relay_fsm.core.commands import ABOUT_A_PROMPT, Command
from relay_fsm.core.compose import compose_more, compose_revealed
from relay_fsm.core.events import Role, Why
from relay_fsm.core.kinds import KINDS
from relay_fsm.core.kinds.base import Move, Pending
from relay_fsm.core.prompt import Answer, Prompt
from relay_fsm.core.routing import Notice
from relay_fsm.core.routing.doubts import FRESH, Doubt
from relay_fsm.core.routing.scene import Scene
from relay_fsm.core.words import word
from relay_fsm.desk.chat_commands import ChatCommands
from relay_fsm.desk.features import Feature, Response, Services
from relay_fsm.desk.renderer import Renderer
from relay_fsm.desk.scenes import Scenes
from relay_fsm.journal import texts
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.store import Writer

LARGEST_REPLY = 64 * 1024


@dataclass(frozen=True)
class Arrival:
    reply: Reply
    time: float
    attempts: set[int]  # the sends that were in flight


class Inbox:
    def __init__(
        self,
        services: Services,
        renderer: Renderer,
        scenes: Scenes,
        chat_commands: ChatCommands,
        features: Sequence[Feature],
    ) -> None:
        self._features = features
        self._summoned, self._remote = services.summoned, services.remote
        self._journal, self._outbox = services.journal, services.outbox
        self._health, self._log = services.health, services.log
        self._notices = services.outbox.notices
        self._renderer = renderer
        self._scenes = scenes
        self._commands = chat_commands
        self._deferred: list[Arrival] = []  # until a send has returned

    def receive(self, reply: Reply) -> None:
        if len(reply.text.encode(errors="replace")) > LARGEST_REPLY:
            reply = replace(reply, flaw=Flaw.CUT)
        self._retry_deferred()  # they were written first
        arrival = Arrival(reply, self._journal.clock(), set(self._outbox.in_flight))
        if not self._handle(arrival):
            self._deferred.append(arrival)

    def step(self, now: float, live: list[Prompt]) -> None:
        """Go on with replies that waited for a send, and drafts that waited for time to pass."""
        lapsed = [p for p in live if p.settles is not None and now >= p.settles]
        self._retry_deferred()
        # Not while a later tap may still be queued.
        for prompt in lapsed if self._health.is_caught_up(now) else []:
            with self._journal.write() as writer:
                response = self._settle(writer, prompt)
            if response is not None:
                response()

    def _settle(self, writer: Writer, prompt: Prompt) -> Response | None:
        if self._journal.prompt(prompt.id) != prompt:
            return None
        if (overdue := writer.now - (prompt.settles or 0)) > FRESH:  # as after a sleep
            return self._ask_again(writer, prompt, overdue)
        self._record(writer, prompt, self._read(writer, prompt, Move("done")))
        return None

    def _retry_deferred(self) -> None:
        self._summoned.clear()
        for arrival in list(self._deferred):
            if self._handle(arrival):
                self._deferred.remove(arrival)

    def _handle(self, arrival: Arrival) -> bool:
        """Route and act in one transaction, so a reply counts once. False if it has to wait."""
        reply = arrival.reply
        with self._journal.write() as writer:
            if self._journal.has_heard(reply.key):
                return True
            scene = self._scene(arrival, writer.now)
            response = self._offer(writer, reply, scene)
            match route := None if response else routing.route(reply, scene):
                case routing.Ignore():
                    return True
                case routing.Defer(prompt):
                    self._summoned.update([prompt.id] if prompt else [])
                    return False
                case Command():
                    text, about = self._commands.run(route, writer)
                    response = partial(self._notices.say, text, about, Role.LOOSE, quiet=True)
                case routing.Deliver(prompt, move):
                    response = self._deliver(writer, prompt, move, reply)
                case routing.Hint(doubt):
                    response = self._hint(writer, doubt)
                case routing.Tell():
                    response = self._tell(route, reply, scene)
            writer.append(None, e.Heard(reply.key))
        if response is not None:
            response()
        return True

    def _scene(self, arrival: Arrival, now: float) -> Scene:
        scene, names = self._scenes.of_reply(arrival.reply, now), self._commands.names
        text = routing.said_in(arrival.reply, scene.tagged)
        prompt = scene.tagged or scene.named_prompt or next(iter(scene.waiting), None)
        looks_like_one = commands.read(text, names) or commands.is_near(text, names)
        return replace(
            scene,
            waited=now - arrival.time,
            awaiting_refs=not arrival.attempts.isdisjoint(self._outbox.in_flight),
            is_an_option=bool(looks_like_one and prompt and self._is_an_option(prompt, text)),
            commands=names,
            slash_commands=self._commands.slash_names,
        )

    def _offer(self, writer: Writer, reply: Reply, scene: Scene) -> Response | None:
        if (remark := routing.remark_in(reply, scene)) is None:
            return None
        if remark.named and self._is_an_option(remark.named, remark.text):
            remark = replace(remark, is_an_option=True)
        responses = (feature.responds(writer, remark) for feature in self._features)
        return next(filter(None, responses), None)

    def _is_an_option(self, prompt: Prompt, text: str) -> bool:
        has_options = prompt.is_waiting and prompt.kind in ("question", "form")
        return has_options and word(text) in map(word, self._renderer.options(prompt))

    def _deliver(self, writer: Writer, prompt: Prompt, move: Move, reply: Reply) -> Response | None:
        command = commands.read(move.text, ABOUT_A_PROMPT)
        if command and (move.pressed or not self._is_an_option(prompt, move.text)):
            if command.name == "dismiss":
                writer.append(prompt.id, e.Quieted(Why.DISMISSED))
                return None
            composing = compose_more if command.name == "more" else compose_revealed
            return partial(self._renderer.aside, composing, prompt, partial(self._send, prompt))
        if prompt.machine in self._remote.silent:  # or a lost answer would end the prompt
            text = wording.about(prompt, wording.out_of_reach(prompt.machine))
            return partial(self._notices.notice, text, prompt, Role.CAUTION)
        reading = self._read(writer, prompt, move)
        if reading and routing.is_too_old(reply, reading):
            return self._ask_again(writer, prompt, reply.queued)
        self._record(writer, prompt, reading)
        if not (isinstance(reading, Pending) and reading.notice):
            return None
        text = wording.about(prompt, reading.notice)
        return partial(self._notices.notice, text, prompt, quiet=reading.was_used)

    def _ask_again(self, writer: Writer, prompt: Prompt, waited: float) -> Response | None:
        if prompt.settles is not None:  # or earlier taps would count without the later ones
            writer.append(prompt.id, e.Drafted())
        text = wording.ask_again(texts.mention(self._journal, prompt), waited)
        ref = self._journal.last_part(prompt)
        return partial(self._notices.notice, text, prompt, Role.CAUTION, quotes=ref)

    def _send(self, prompt: Prompt, parts: list[Message] | Exception) -> None:
        failure = [wording.about(prompt, wording.NOT_RENDERED)]
        for part in failure if isinstance(parts, Exception) else parts:
            self._notices.say(part, prompt, quiet=not isinstance(parts, Exception))

    def _read(self, writer: Writer, prompt: Prompt, move: Move) -> Answer | Pending | None:
        """What the prompt's kind makes of the move. If it cannot tell, the prompt ends."""
        stored = [self._journal.stored_text(prompt.id, s) for s in (Slot.REQUEST, Slot.DRAFT)]
        try:
            request, draft = map(json.loads, stored)
            return KINDS[prompt.kind].read(request, draft, move)
        except Exception as error:  # one odd request must not stop the desk
            self._log.exception("a reply to a %s could not be read", prompt.kind)
            writer.append(prompt.id, e.Failed(Why.ERROR, type(error).__name__))
            return None

    def _record(self, writer: Writer, prompt: Prompt, reading: Answer | Pending | None) -> None:
        match reading:
            case Answer():
                writer.answer(prompt.id, reading)
            case Pending(_, draft, settles_in) if draft is not None:
                settles = None if settles_in is None else writer.now + settles_in
                if writer.append(prompt.id, e.Drafted(settles)):
                    writer.keep(prompt.id, Slot.DRAFT, draft)

    def _hint(self, writer: Writer, doubt: Doubt) -> Response | None:
        waiting = texts.waiting(self._journal)
        for mention in waiting if doubt is Doubt.NOTE else []:
            writer.append(mention.prompt.id, e.Hinted())
        about = routing.only_one([mention.prompt for mention in waiting])
        text = wording.hint(doubt, waiting, writer.now)
        return partial(self._notices.notice, text, about, Role.LOOSE)

    def _tell(self, tell: routing.Tell, reply: Reply, scene: Scene) -> Response | None:
        prompt = tell.prompt
        match tell.notice:
            case Notice.TOO_EARLY:
                text = wording.TOO_EARLY
            case Notice.TOO_LATE if prompt:
                text = wording.too_late(texts.mention(self._journal, prompt))
            case Notice.FOLLOW_UP:
                text = wording.FOLLOW_UP
            case Notice.ODD_REACTION:
                text = wording.ODD_REACTION
            case Notice.STALE_COMMAND:
                text = wording.stale_command(scene.now - reply.written)
            case Notice.NEAR_COMMAND:
                said = routing.said_in(reply, scene.tagged)
                text = wording.near_command(commands.meant_by(said, scene.commands_for(said)))
            case Notice.FLAWED:
                text = wording.FLAWS[reply.flaw] if reply.flaw else wording.attachment(scene.chat)
            case _:
                text = wording.NOTHING_WAITING
        text = wording.about(prompt, text) if prompt else text
        return partial(self._notices.notice, text, prompt, Role.CAUTION)

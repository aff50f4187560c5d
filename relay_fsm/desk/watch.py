"""Watching the clock, the owner and the processes on behalf of each prompt."""

from functools import partial

from relay_fsm.adapters import system
from relay_fsm.core import events as e
from relay_fsm.core import evidence, policy
from relay_fsm.core.events import Cause, Standing, Why
from relay_fsm.core.kinds.base import Unsupported
from relay_fsm.core.policy import Owner, Presence, Reading
from relay_fsm.core.prompt import BARE_DIALOG, Prompt, State
from relay_fsm.desk.features import Services
from relay_fsm.desk.renderer import Renderer, label_for
from relay_fsm.journal import switches
from relay_fsm.ports import Computer

READING_INTERVAL = 0.9  # under the desk's beat, so that each beat takes one
UNHURRIED_INTERVAL = 15.0  # for a reminder, which may be watched for all day


class Watch:
    def __init__(self, services: Services, computer: Computer, renderer: Renderer) -> None:
        self._journal, self._outbox = services.journal, services.outbox
        self._health, self._jobs = services.health, services.jobs
        self._computer = computer
        self._renderer = renderer
        self._reading: Reading | None = None
        self._is_reading = False
        self._hooks_gone: dict[str, float] = {}

    def end_overdue(self) -> None:
        """Before any reply is read, since after a sleep the deadline may be long past."""
        now = self._journal.clock()
        for prompt in self._journal.open_prompts():
            if (ending := self._by_clock(prompt, now)) is not None:
                self._journal.append(prompt.id, ending)

    def step(self, now: float, live: list[Prompt], summoned: set[str]) -> None:
        """Record whatever is due."""
        is_held = any(prompt.state is State.HELD for prompt in live)
        is_muted = is_held and switches.muted_for(self._journal, now) > 0
        presence = Presence(self._journal.flag(e.AWAY), self._reading, is_muted)
        self._read_presence(live, presence, now)
        home = self._journal.home
        self._hooks_gone = {
            prompt.id: self._hooks_gone.get(prompt.id, now)
            for prompt in live
            if not prompt.story and not system.is_attended(home.bell(prompt.id))
        }
        due = [(p, self._due(p, presence, p.id in summoned, now)) for p in live]
        due += [(p, e.Settled()) for p in live if self._is_closed_dialog(p, live)]
        events = [(p, step) for p, event in due for step in self._rendered(p, event)]
        if events:
            # A send is recorded before it starts, which takes its dispatch to the disk too.
            durable = not all(isinstance(event, e.Dispatched) for _, event in events)
            with self._journal.write(durable=durable) as writer:
                for prompt, event in events:
                    writer.append(prompt.id, event)

    def alerts(self, now: float, live: list[Prompt]) -> list[Prompt]:
        """The prompts that stand at a dialog which the owner has walked away from."""
        presence = Presence(self._journal.flag(e.AWAY), self._reading)
        left = [
            prompt
            for prompt in live
            if (policy.awaits_reminder(prompt) and policy.has_left_again(prompt, self._reading))
            or (
                policy.awaits_alert(prompt)
                and policy.whereabouts(prompt, presence, now) is Owner.AWAY
            )
        ]
        return [p for p in left if self._computer.shows_dialog(p.status_file) is not False]

    def _due(
        self, prompt: Prompt, presence: Presence, summoned: bool, now: float
    ) -> e.Event | None:
        hook_gone = self._hooks_gone.get(prompt.id)
        event: e.Event | None = policy.by_processes(
            prompt, self._runs(prompt.client), hook_gone, now
        )
        if event is None and prompt.is_open:
            event = self._by_clock(prompt, now)
            if event is None and hook_gone is None:
                event = policy.by_presence(prompt, presence, now)
            if event is None and summoned and prompt.state is State.HELD:
                event = e.Dispatched(Cause.REPLY)
        return event

    def _is_closed_dialog(self, prompt: Prompt, live: list[Prompt]) -> bool:
        """No event tells of the answer to a dialog that has no request."""
        return prompt.kind == BARE_DIALOG and (
            self._computer.shows_dialog(prompt.status_file) is False
            or evidence.is_overtaken(prompt, live)
        )

    def _by_clock(self, prompt: Prompt, now: float) -> e.Ending | None:
        if (ending := policy.by_mute(prompt)) and switches.muted_for(self._journal, now):
            return ending
        return policy.by_clock(prompt, self._health.outage, self._outbox.refusal(prompt), now)

    def _rendered(self, prompt: Prompt, event: e.Event | None) -> list[e.Event]:
        """What is due, given that a prompt leaves once it is rendered, or ends if it cannot be."""
        if isinstance(event, e.Dispatched):
            event = event._replace(label=label_for(prompt, self._journal, self._runs))
            match self._renderer.rendering(prompt._replace(label=event.label)):
                case None:
                    return []
                case Unsupported():
                    return [e.HandedBack(Why.UNSUPPORTED)]
                case Exception() as error:
                    return [event, e.Failed(Why.ERROR, type(error).__name__)]
        if event is not None:
            return [event]
        rendering = prompt.is_waiting and self._renderer.rendering(prompt)  # an earlier desk's
        is_failure = isinstance(rendering, Exception)
        return [e.Failed(Why.ERROR, type(rendering).__name__)] if is_failure else []

    def _read_presence(self, live: list[Prompt], presence: Presence, now: float) -> None:
        concerned = [] if presence.switch else list(filter(_depends_on_presence, live))
        if self._is_reading or not (concerned or any(map(policy.awaits_reminder, live))):
            return
        interval = READING_INTERVAL if concerned else UNHURRIED_INTERVAL
        needed = max([now - interval, *(prompt.opened for prompt in concerned)])
        if self._reading is None or not needed <= self._reading.time <= now:
            self._is_reading = True
            self._jobs.start(self._computer.idle_seconds, partial(self._take_reading, now))

    def _take_reading(self, asked: float, idle: float | Exception | None) -> None:
        self._reading = Reading(asked, None if isinstance(idle, Exception) else idle)
        self._is_reading = False

    def _runs(self, client: int) -> bool:
        return not client or self._computer.is_running(client)


def _depends_on_presence(prompt: Prompt) -> bool:
    if prompt.idle == 0 or prompt.standing is Standing.DIRECT:
        return False
    if prompt.is_waiting:
        return policy.can_come_back(prompt)
    return prompt.state is State.HELD or policy.awaits_alert(prompt)

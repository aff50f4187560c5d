"""Watching the clock, the owner and the processes on behalf of each prompt.

For a prompt from another machine, a hub watches only the clock. The machine sees to the rest.
"""

from functools import partial

from relay_fsm.adapters import system
from relay_fsm.core import events as e
from relay_fsm.core import evidence, policy
from relay_fsm.core.events import Cause, Standing, Why
from relay_fsm.core.kinds.base import Unsupported
from relay_fsm.core.policy import Owner, Presence, Reading
from relay_fsm.core.prompt import BARE_DIALOG, Prompt, State
from relay_fsm.desk.features import Services
from relay_fsm.desk.process import LinkState
from relay_fsm.desk.renderer import Renderer, label_for
from relay_fsm.journal import switches
from relay_fsm.ports import Computer

READING_INTERVAL = 0.9  # under the desk's beat, so that each beat takes one
GREETING_TIME = 1.4  # under the desk's beat too, since a hidden dialog waits meanwhile
UNHURRIED_INTERVAL = 15.0  # for a reminder, which may be watched for all day


class Watch:
    def __init__(self, services: Services, computer: Computer, renderer: Renderer) -> None:
        self._journal, self._outbox = services.journal, services.outbox
        self._health, self._jobs = services.health, services.jobs
        self._summoned, self._remote = services.summoned, services.remote
        self._has_hub = services.channel.chat.is_elsewhere
        self._computer = computer
        self._renderer = renderer
        self._reading: Reading | None = None
        self._is_reading = False
        self._hooks_gone: dict[str, float] = {}

    def end_overdue(self, live: list[Prompt]) -> None:
        """Before any reply is read, since after a sleep the deadline may be long past."""
        now = self._journal.clock()
        for prompt in live:
            if prompt.is_open and (ending := self._by_clock(prompt, now)) is not None:
                self._journal.append(prompt.id, ending)

    def step(self, now: float, live: list[Prompt]) -> None:
        """Record whatever is due."""
        is_held = any(prompt.state is State.HELD for prompt in live)
        is_muted = is_held and switches.muted_for(self._journal, now) > 0
        presence = Presence(self._journal.flag(e.AWAY), self._reading, is_muted)
        here = [prompt for prompt in live if not prompt.machine]
        self._read_presence(here, presence, now)
        home = self._journal.home
        self._hooks_gone = {
            prompt.id: self._hooks_gone.get(prompt.id, now)
            for prompt in here
            if not prompt.story and not system.is_attended(home.bell(prompt.id))
        }
        due = [(p, self._due(p, presence, now)) for p in live]
        due += [(p, e.Settled()) for p in here if self._is_closed_dialog(p, here)]
        if self._has_hub and not self._health.outage:  # the hub passes these on
            due += [(p, e.Alerted()) for p in self.alerts(now, here) if not self._outbox.is_muted]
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
        left = [prompt for prompt in live if self._is_left(prompt, presence, now)]
        return [p for p in left if self._computer.shows_dialog(p.status_file) is not False]

    def _is_left(self, prompt: Prompt, presence: Presence, now: float) -> bool:
        is_on_the_phone = policy.awaits_reminder(prompt)
        if not (is_on_the_phone or policy.awaits_alert(prompt)):
            return False
        if prompt.machine:
            return prompt.id in self._remote.alerts and self._remote.may_show(prompt)
        if is_on_the_phone:
            return policy.has_left_again(prompt, self._reading)
        return policy.whereabouts(prompt, presence, now) is Owner.AWAY

    def _due(self, prompt: Prompt, presence: Presence, now: float) -> e.Event | None:
        hook_gone = self._hooks_gone.get(prompt.id)
        event: e.Event | None = policy.by_processes(
            prompt, self._runs(prompt.client), hook_gone, now
        )
        if event is None and prompt.is_open:
            event = self._by_clock(prompt, now)
        if event is not None or prompt.machine or not prompt.is_open:
            return event
        if hook_gone is None and not self._awaits_switches(now):
            event = policy.by_presence(prompt, presence, now)
        is_summoned = prompt.id in self._summoned and prompt.state is State.HELD
        return e.Dispatched(Cause.REPLY) if event is None and is_summoned else event

    def _awaits_switches(self, now: float) -> bool:
        """A joined machine's new desk has yet to hear from its hub whether the owner is away."""
        is_starting = self._health.link in (LinkState.STARTING, LinkState.CONNECTING)
        return self._has_hub and is_starting and now < self._health.up_since + GREETING_TIME

    def _is_closed_dialog(self, prompt: Prompt, live: list[Prompt]) -> bool:
        """No event tells of the answer to a dialog that has no request."""
        return prompt.kind == BARE_DIALOG and (
            self._computer.shows_dialog(prompt.status_file) is False
            or evidence.is_overtaken(prompt, live)
        )

    def _by_clock(self, prompt: Prompt, now: float) -> e.Ending | None:
        if (ending := policy.by_mute(prompt)) and switches.muted_for(self._journal, now):
            return ending
        outage = self._health.outage or self._remote.silent.get(prompt.machine)
        return policy.by_clock(prompt, outage, self._outbox.refusal(prompt), now)

    def _rendered(self, prompt: Prompt, event: e.Event | None) -> list[e.Event]:
        """What is due, given that a prompt leaves once it is rendered, or ends if it cannot be."""
        if isinstance(event, e.Dispatched):
            event = event._replace(label=label_for(prompt, self._journal, self._runs))
        if self._has_hub:  # the hub renders it
            return [] if event is None else [event]
        if isinstance(event, e.Dispatched):
            match self._renderer.rendering(prompt._replace(label=event.label)):
                case None:
                    return []
                case Unsupported():
                    return [e.HandedBack(Why.UNSUPPORTED)]
                case Exception() as error:
                    return [event, e.Failed(Why.ERROR, type(error).__name__)]
        if event is not None:
            return [event]
        # An earlier desk dispatched it, or its own machine did.
        rendering = prompt.is_waiting and self._renderer.rendering(prompt)
        if isinstance(rendering, Unsupported) and prompt.machine:
            return [e.HandedBack(Why.UNSUPPORTED)]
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

"""The desk's logic. It has no thread and never waits, so a simulation can drive it step by step."""

from collections.abc import Sequence
from functools import partial
from logging import Logger

from relay_fsm import ports
from relay_fsm.config import Config
from relay_fsm.core import events as e
from relay_fsm.core import machine, routing, wording
from relay_fsm.core.chat import Message, Reply
from relay_fsm.core.display.text import Text
from relay_fsm.core.events import Cause, Role, Why
from relay_fsm.core.prompt import Prompt, State
from relay_fsm.desk.chat_commands import ChatCommands
from relay_fsm.desk.features import Services
from relay_fsm.desk.health import Health
from relay_fsm.desk.housekeeping import Housekeeping
from relay_fsm.desk.inbox import Inbox
from relay_fsm.desk.outbox import Outbox
from relay_fsm.desk.process import LinkState
from relay_fsm.desk.renderer import Renderer
from relay_fsm.desk.scenes import Scenes
from relay_fsm.desk.sends import Owed
from relay_fsm.desk.watch import Watch
from relay_fsm.journal import texts
from relay_fsm.journal.store import Journal
from relay_fsm.ports import Channel, ChannelError, Computer, Jobs, News
from relay_fsm.registry import FeatureSpec

BUSY_BEAT = 1.5
QUIET_BEAT = 5.0


class Desk:
    def __init__(
        self,
        journal: Journal,
        channel: Channel,
        computer: Computer,
        jobs: Jobs,
        log: Logger,
        config: Config,
        features: Sequence[FeatureSpec],
    ) -> None:
        journal.rings_desk = False
        machine.PROMPT.load()
        machine.DELIVERY.load()
        self.health = Health(journal.clock())
        self.housekeeping = Housekeeping(journal, config.keep_text_days, log)
        self._seq = journal.last_seq()
        self.live = journal.live()  # as of that event, or a later one
        self.is_closing = False  # its channel is about to go, so it sends only what it owes
        self._warned: set[str] = set()  # the prompts that the last word of a gap listed
        self._journal = journal
        self._channel = channel
        self._jobs = jobs
        self._log = log
        self.renderer = renderer = Renderer(journal, channel.chat, jobs)
        scenes = Scenes(journal, channel.chat)
        owed = Owed(journal, channel.chat, renderer, scenes)
        self._outbox = outbox = Outbox(journal, channel, owed, self.health, jobs, log)
        erased = self.housekeeping.note_erasure
        services = Services(journal, channel, outbox, self.health, jobs, log, erased)
        self._summoned, self._remote = services.summoned, services.remote
        self.features = [spec.start(services, config) for spec in features]
        commands = ChatCommands(services, computer, dict(zip(features, self.features, strict=True)))
        self._inbox = Inbox(services, renderer, scenes, commands, self.features)
        self._watch = Watch(services, computer, renderer)

    @property
    def is_busy(self) -> bool:
        """Whether any prompt is open, or any message owed."""
        is_owing = any(feature.is_busy for feature in self.features) or not self._outbox.is_idle
        return is_owing or any(not p.story or p.is_untold for p in self.live)

    @property
    def can_finish(self) -> bool:
        """Whether a little more time could get something that is owed to the phone."""
        return self.is_busy and self.health.link != LinkState.DOWN

    @property
    def is_sending(self) -> bool:
        return bool(self._outbox.in_flight)

    def hear(self, news: News | ChannelError) -> None:
        now = self._journal.clock()
        match news:
            case Reply():
                self._watch.end_overdue(self._refresh())
                if not any(feature.takes(news) for feature in self.features):
                    self._inbox.receive(news)
                self.health.heard()
                self._outbox.hurry()
            case ports.ForeignMessage(ref):
                if self._journal.post(ref) is None:
                    self._journal.append(None, e.Overheard(ref))
            case ports.FeatureNews():
                for feature in self.features:
                    feature.hear(news)
            case ports.Unreadable(advice):
                if advice != self.health.unreadable:
                    self._log.warning("a message was not used: %s", advice)
                self.health.misheard(advice)
            case ports.Link():
                self._outbox.inherit()
                self._outbox.hurry()
                prompts = self._journal.open_prompts()
                shown = {p.id for p in prompts if p.is_shown or p.cause is Cause.REPLY}
                self.health.linked(news, now, shown)
            case ChannelError():
                if str(news) != self.health.trouble:
                    self._log.warning("the channel is down: %s: %s", news.name, news)
                self.health.lost(news, now)

    def step(self) -> float:
        """Do all that is due, and return how many seconds may pass before the next step."""
        if self.is_closing:
            self._outbox.step(
                [prompt for prompt in self._refresh() if not prompt.is_open], [], set()
            )
            return BUSY_BEAT
        now = self._journal.clock()
        self._inbox.step(now, self._refresh())
        for feature in self.features:
            feature.collect(now)
        self._watch.step(now, self._refresh())
        live = self._refresh()
        self._warn_of_lost_replies(now)
        for feature in self.features:
            feature.step(now)
        sendable = [p for p in live if p.state is not State.SENDING or self._remote.may_show(p)]
        self._outbox.step(sendable, self._watch.alerts(now, live), self._summoned)
        self.renderer.keep_only(live)
        self.housekeeping.step(now)
        return min(BUSY_BEAT if self.is_busy else QUIET_BEAT, self._outbox.pause(now))

    def reconfigure(self, config: Config) -> None:
        self.housekeeping.keep_text_for(config.keep_text_days)
        for feature in self.features:
            feature.reconfigure(config)

    def close_features(self) -> None:
        for feature in self.features:
            feature.close()

    def give_up(self, error: str) -> None:
        """Leave open prompts to the computer, and end what the features have started."""
        with self._journal.write() as writer:
            for prompt in self._journal.open_prompts():
                writer.append(prompt.id, e.Failed(Why.ERROR, error))
        self.close_features()  # last, since one of them may pass those endings on

    def say(self, text: str) -> None:
        self._outbox.notices.say(text)

    def warn_of_failing_journal(self) -> None:
        """Tell an owner who may be answering that the journal is failing, without its help."""

        def sent(ref: str | Exception) -> None:
            if isinstance(ref, str):
                self.hear(ports.ForeignMessage(ref))

        is_heard = self.health.outage is None and not self._outbox.is_muted
        if is_heard and any(prompt.is_waiting for prompt in self.live):
            message = Message(Text(wording.JOURNAL_FAILING))
            self._jobs.start(partial(self._channel.send, message), sent)

    def _refresh(self) -> list[Prompt]:
        """Prompts change only by events, so only those that have had one are read again."""
        if (seq := self._journal.last_seq()) != self._seq:
            prompts: dict[str, Prompt | None] = {prompt.id: prompt for prompt in self.live}
            prompts |= {
                id: self._journal.prompt(id) for id in self._journal.touched(self._seq, seq)
            }
            self.live, self._seq = [p for p in prompts.values() if p and p.is_live], seq
        return self.live

    def _warn_of_lost_replies(self, now: float) -> None:
        health = self.health
        if not (health.exposed or health.unreadable_untold) or self._outbox.is_muted:
            return
        if health.exposed and health.is_caught_up(now):
            exposed = [
                texts.mention(self._journal, prompt)
                for prompt in self.live
                if prompt.is_waiting and prompt.id in health.exposed
            ]
            if exposed:
                # A prompt can wait all day, and a poor connection must not ring for it all day.
                warned, self._warned = self._warned, {mention.prompt.id for mention in exposed}
                waiting = [prompt for prompt in self.live if prompt.is_waiting]
                text, only = wording.gap(exposed, now), routing.only_one(waiting)
                self._outbox.notices.say(text, only, Role.LOOSE, quiet=self._warned <= warned)
            health.exposed = set()
        if health.unreadable_untold and any(prompt.is_waiting for prompt in self.live):
            self._outbox.notices.notice(wording.unreadable(health.unreadable))
            health.unreadable_untold = False

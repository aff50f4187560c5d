"""The production desk, journal and hook logic, in one process and on a simulated clock."""

import itertools
import json
from contextlib import ExitStack, nullcontext

from relay_fsm.adapters.clients.claude_code import opening
from relay_fsm.adapters.clients.claude_code.decisions import decide
from relay_fsm.adapters.clients.claude_code.hook import take_note
from relay_fsm.adapters.clients.claude_code.payloads import Payload
from relay_fsm.adapters.clients.claude_code.session import Client
from relay_fsm.asking import Waiter
from relay_fsm.core.chat import Chat, Message, Poll, Reply, Vote
from relay_fsm.desk.desk import Desk
from relay_fsm.features import contacts, notify
from relay_fsm.features.bridge import BridgeConfig, ChatBridge
from relay_fsm.features.bridge.service import Bridge
from relay_fsm.features.sessions import Sessions, store
from relay_fsm.features.sessions.machines import SessionOpened
from relay_fsm.features.sessions.service import Steering
from relay_fsm.home import Home
from relay_fsm.journal.store import Journal, open_journal
from relay_fsm.ports import Link
from tests.support.fakes import LOG, FakeAgent, FakeChannel, FakeComputer, FakeDriver, FakeJobs
from tests.support.payloads import PROJECT


class Hook:
    """A waiting hook."""

    def __init__(self, world, kind, payload, config, client):
        self._world, self._payload, self.kind = world, payload, kind
        self.waiter = Waiter(world.journal, *opening.prompt_for(kind, payload, config, client))
        self.is_running = True
        self.is_suspended = False
        self.output = None

    @property
    def prompt(self):
        return self.waiter.prompt

    @property
    def tag(self):
        return self.prompt.tag

    @property
    def said(self):
        """Everything on the phone that starts with its tag."""
        return [shown for shown in self._world.chat if shown.text.startswith(f"[{self.tag}]")]

    @property
    def message(self):
        return self.said[0]

    @property
    def polls(self):
        return [shown for shown in self.said if isinstance(shown.item, Poll)]

    @property
    def printed(self):
        return self.output and self.output.json["hookSpecificOutput"]

    @property
    def decision(self):
        return self.printed and self.printed["decision"]

    def look(self, news=None):
        if self.is_running and not self.is_suspended and self.waiter.look(news):
            answer = self.waiter.answer
            self.output = answer and decide(self.kind, self._payload, answer)
            self.kill()

    def kill(self):
        if self.is_running:
            self.is_running = False
            self.waiter.bell.close()


class FakedBridge(ChatBridge):
    def __init__(self, agent):
        self._agent = agent

    def start(self, services, config):
        return Bridge(services, config, lambda task, *_: self._agent.prepare(task))


class FakedSessions(Sessions):
    def __init__(self, driver):
        self._driver = driver

    def start(self, services, config):
        return Steering(services, config, {"claude_code": self._driver})


class World:
    def __init__(self, folder, channel=None, **chat):
        self.now = 1_800_000_000.0
        self.home = Home(folder)
        self.settings = {"owner": "+15555550101"}
        self.channel = channel or FakeChannel(Chat(**chat), self.clock)
        self.chat = self.channel.shown
        self.computer = FakeComputer()
        self.agent = FakeAgent()
        self.driver = FakeDriver()
        self.hooks = []
        self.sends_return = True  # False leaves each job for the test to finish
        self._keys = itertools.count()
        self._stack = ExitStack()
        self.journal = self._stack.enter_context(open_journal(self.home, clock=self.clock))
        self.restart_desk()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for hook in self.hooks:
            hook.kill()
        self._stack.close()

    @property
    def config(self):
        return BridgeConfig(self.settings)

    @property
    def all_hooks(self):
        return self.hooks

    def clock(self):
        return self.now

    def features(self):
        return [notify.SPEC, contacts.SPEC, FakedSessions(self.driver), FakedBridge(self.agent)]

    def restart_desk(self, connect=True):
        """As after a SIGKILL: it remembers nothing, and its sends never return."""
        self.jobs = FakeJobs()
        journal = Journal(self.home, self.journal.database, self.clock)
        self.desk = Desk(
            journal, self.channel, self.computer, self.jobs, LOG, self.config, self.features()
        )
        if connect:
            self.desk.hear(Link.CONNECTED)

    # Claude Code

    def open_session(self, session="s1", folder=PROJECT, phase="idle", **fields):
        project = folder.rpartition("/")[2]
        store.open_session(
            self.journal, SessionOpened(session, "claude_code", project, folder, 0, **fields)
        )
        self.driver.phases[session] = phase

    def fire(self, fields, settle=True, **environ):
        """Run the hook for this payload, and return it if it waits."""
        payload, config = Payload(fields), self.config
        client = Client({"CLAUDE_PROJECT_DIR": PROJECT, "CLAUDE_CONFIG_DIR": "/nowhere", **environ})
        take_note(self.home, payload, config, client, lambda: nullcontext(self.journal))
        hook = None
        if kind := opening.kind_to_relay(payload, config, client):
            hook = Hook(self, kind, payload, config, client)
            self.hooks.append(hook)
        if settle:
            self.settle()
        return hook

    # The owner

    def reply(self, text="", about=None, ago=0, **more):
        return Reply(f"r{next(self._keys)}", self.now - ago, text, about and about.ref, **more)

    def hear(self, news):
        """Return the texts that it brought to the phone."""
        count = len(self.chat)
        self.desk.hear(news)
        self.settle()
        return [shown.text for shown in self.chat[count:]]

    def say(self, text, quote=None, **more):
        return self.hear(self.reply(text, quote, **more))

    def react(self, shown, emoji="👍", **more):
        return self.say(emoji, shown, reaction=True, **more)

    def vote(self, shown, *options, revision=None):
        revision = next(self._keys) if revision is None else revision
        return self.say("", shown, vote=Vote(options, revision))

    # Time

    def settle(self):
        """Let everything happen that needs no time to pass."""
        for _ in range(1000):
            if not self.turn():
                return
        raise AssertionError("the desk never comes to rest")

    def turn(self):
        """Return whether anything happened."""
        seq = self.journal.last_seq()
        self.desk.step()
        rendering = [job for job in self.jobs.pending if job.renders]
        finished = self.jobs.ready() if self.sends_return else rendering
        for job in finished:
            self.jobs.finish(job)
        for hook in self.hooks:
            hook.look()
        self.driver.hook(self.journal)
        return bool(finished) or seq != self.journal.last_seq()

    def wait(self, seconds):
        """Return the texts that came to the phone meanwhile."""
        count, end = len(self.chat), self.now + seconds
        while self.now < end:
            self.now = min(end, self.now + max(1, seconds / 100))
            self.settle()
        return [shown.text for shown in self.chat[count:]]

    # What is left behind

    @property
    def messages(self):
        return [shown.text for shown in self.chat if isinstance(shown.item, Message)]

    def log(self):
        path = self.home.relay_log
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def stored(self):
        return "\n".join(self.journal.db.iterdump())

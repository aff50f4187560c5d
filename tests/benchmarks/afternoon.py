"""An afternoon of three sessions, for what the chat costs its owner in buzzes and gestures.

The desk runs on a simulated clock, and sends through the real channel to a stand-in, which says
what would ring. `python -m tests.benchmarks.afternoon telegram` prints the chat as it is left.
"""

import json
import sys
import tempfile
import threading
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from relay_fsm import config
from relay_fsm.core.words import is_yes_or_no, numbers
from relay_fsm.home import Home
from relay_fsm.ports import Link
from tests.channels import phones
from tests.support import payloads as p
from tests.support.fakes import Shown
from tests.support.waiting import PATIENCE
from tests.support.world import World

WAYS = {"the own number": "http", "a bot": "socket", "Telegram": "telegram"}
SESSIONS = {
    "checkout": ("webshop", "Add gift cards to the checkout"),
    "search": ("webshop", "Fix the slow search"),
    "billing": ("billing", "Move invoices to the new schema"),
}
ALLOW, DENY = "allow", "deny"

PLAN = """# Gift cards

1. Add a `gift_cards` table and its migration.
2. Take a code at the checkout, and charge the rest to the card.
3. Cover both with tests."""
REPORT = """Search is faster now.

| Query | Before | After |
|---|---|---|
| shoes | 840 ms | 31 ms |
| red shoes | 1.2 s | 44 ms |

The index is described in [the notes](https://example.com/notes/search). Shall I commit?"""
BACKFILL = "python - <<'EOF'\n" + "".join(f"backfill(batch={n})\n" for n in range(120)) + "EOF"


def script(day):
    # The owner works at the computer, and then goes for coffee.
    day.at_the_computer(day.run("checkout", "npm install"))
    day.leave()
    day.vote(day.ask("checkout", p.plan(PLAN)), 0, "approve")
    day.tap(day.edit("checkout", "src/cart.py"), "👍", ALLOW)
    day.type(day.run("checkout", "npm test"), "yes please", ALLOW)
    day.type(day.run("billing", "rm -rf var/invoices"), "keep those, use a new folder", DENY)
    day.tap(day.run("billing", "mkdir var/invoices-new"), "👍", ALLOW)
    stores = p.questions(p.question("Which index?", "Trigram", "Full text"))
    day.type(day.ask("search", stores), "2", "answer")
    day.type(day.run("search", "make migrate"), "go ahead", ALLOW)

    # A burst, answered out of order.
    burst = [day.run(session, "make lint") for session in SESSIONS]
    for hook in reversed(burst):
        day.tap(hook, "👍", ALLOW)
    day.type(day.ask("search", p.turn(REPORT)), "commit it, and then open a pull request", "reply")
    day.type(day.run("search", "git commit -am 'Index the search'"), "okay", ALLOW)

    # A meeting.
    waiting = [day.run("search", "git push"), day.edit("checkout", "src/pay.py")]
    deploy = p.questions(p.question("Migrate staging now?", "Yes", "No"))
    question = day.ask("billing", deploy)
    day.wait(1200)
    day.command("Status?")
    for hook in waiting:
        day.tap(hook, "👍", ALLOW)
    day.tap(question, "👍", "answer")
    day.tap(day.run("billing", BACKFILL), "👍", ALLOW)

    # Back at the computer, they answer one prompt there, overlook another, and leave again.
    seen, overlooked = day.run("checkout", "npm run build"), day.run("billing", "make dump")
    day.wait(200)
    day.come_back()
    day.at_the_computer(seen)
    day.at_the_computer(day.run("checkout", "npm test"))
    day.leave()
    day.tap(overlooked, "👍", ALLOW)
    day.type(day.run("billing", "dropdb billing_old"), "nope", DENY)
    day.type(day.run("billing", "pg_dump billing_old > old.sql"), "Yes 👍", ALLOW)
    three = [p.question(text, "On", "Off") for text in ("Expiry?", "Refunds?", "Emails?")]
    day.type(day.ask("checkout", p.questions(*three)), "1: 1\n2: 2\n3: 1", "answer")
    helper = day.run("checkout", "grep -r GIFT config", agent_id="a1", agent_type="Explore")
    day.tap(helper, "👍", ALLOW)

    # Half an hour's quiet.
    day.command("/mute 30m")
    held = [
        day.run("checkout", "npm run e2e"),
        day.ask("search", p.turn("The pull request is up.")),
    ]
    day.wait(1810)
    day.tap(held[0], "👍", ALLOW)
    day.type(held[1], "dismiss", None)
    day.type(day.edit("checkout", "README.md"), "yep", ALLOW)
    day.tap(day.run("checkout", "git push --force"), "👎", DENY)
    day.type(day.run("checkout", "git push"), "approve", ALLOW)
    day.type(day.ask("billing", p.turn("Staging is migrated.")), "now do production", "reply")
    day.type(day.run("billing", "make migrate ENV=production"), "y", ALLOW)

    # The last turn gets no reply.
    day.ask("billing", p.turn("Production is migrated. All 212 tests pass."))
    day.wait(3700)


@dataclass
class Tally:
    decisions: int = 0  # made on the phone
    gestures: int = 0
    misread: int = 0
    buzzes: int = 0
    chat: tuple = ()


class Day:
    """Its owner types plainly unless the prompt says not to, and quotes it if that is refused."""

    def __init__(self, world, phone, folder):
        self.tally = Tally()
        self.wait = world.wait
        self._world, self._phone, self._folder = world, phone, folder
        self._requests = {}
        self._last_input = None
        world.computer.idle_seconds = self._idle_seconds

    def leave(self):
        self._last_input = self._world.now
        self.wait(90)

    def come_back(self):
        self._last_input = None
        self.wait(30)

    def ask(self, session, payload):
        project, task = SESSIONS[session]
        root, transcript = f"/home/user/{project}", self._folder / f"{session}.jsonl"
        transcript.write_text(json.dumps({"type": "user", "message": {"content": task}}) + "\n")
        payload |= {"session_id": session, "cwd": root, "transcript_path": str(transcript)}
        self.wait(8)
        hook = self._world.fire(payload, CLAUDE_PROJECT_DIR=root)
        self._requests[hook] = payload
        return hook

    def run(self, session, command, **fields):
        return self.ask(session, p.bash(command, **fields))

    def edit(self, session, path):
        change = {"old_string": "total = price", "new_string": "total = price - credit"}
        file = {"file_path": f"/home/user/{SESSIONS[session][0]}/{path}"}
        return self.ask(session, p.permission("Edit", file | change))

    def at_the_computer(self, hook):
        self.wait(5)
        self._world.fire(p.result_of(self._requests[hook]))

    def command(self, text):
        self._gesture(self._world.say, text)

    def tap(self, hook, emoji, verdict):
        self._decide(hook, verdict, self._world.react, self._last_part(hook), emoji)

    def vote(self, hook, option, verdict):
        self._decide(hook, verdict, self._world.vote, hook.polls[0], option)

    def type(self, hook, text, verdict):
        prompt = self._last_part(hook)
        is_a_note = self._world.channel.chat.holds_notes and not (
            is_yes_or_no(text) or numbers(text)
        )
        quotes = is_a_note or "To type an answer" in prompt.text
        self._decide(hook, verdict, self._world.say, text, prompt if quotes else None)

    def _decide(self, hook, verdict, act, *arguments):
        self._gesture(act, *arguments)
        if hook.is_running and act == self._world.say:
            self._gesture(act, arguments[0], self._last_part(hook))
        self.tally.decisions += 1
        self.tally.misread += hook.is_running or hook.prompt.verdict != verdict
        if verdict not in (DENY, "reply", None):
            self._world.fire(p.result_of(self._requests[hook]))

    def _gesture(self, act, *arguments):
        self.wait(12)
        self._phone.look()
        self.tally.gestures += 1
        act(*arguments)

    def _last_part(self, hook):
        ref = self._world.journal.last_part(hook.prompt)
        return next(shown for shown in hook.said if shown.ref == ref)

    def _idle_seconds(self):
        return self._world.now - (self._last_input or self._world.now)


class Recorded:
    """A real channel that remembers what it sent, as `World` expects."""

    def __init__(self, channel):
        self.chat, self.amend, self.retire = channel.chat, channel.amend, channel.retire
        self.shown = []
        self._channel = channel

    def send(self, item):
        self.shown.append(Shown(self._channel.send(item), item, 0))
        return self.shown[-1].ref


def connect(channel):
    connected = threading.Event()

    def listen():
        for news in channel.listen():
            if news is Link.CONNECTED:
                connected.set()

    threading.Thread(target=listen, daemon=True).start()
    assert connected.wait(PATIENCE)


def play(folder, way):
    home = Home(folder / "home")
    home.root.mkdir()
    home.secure()
    with phones.WAYS[way](folder) as phone:
        settings = config.assemble(config.read_all(phone.settings))
        with closing(settings.channel.open(home, settings)) as channel:
            connect(channel)
            with World(home.root, Recorded(channel)) as world:
                script(day := Day(world, phone, folder))
        day.tally.buzzes, day.tally.chat = phone.buzzes(), tuple(phone.texts())
    return day.tally


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        result = play(Path(scratch), sys.argv[1])
    print(*result.chat, sep=f"\n{'─' * 40}\n")

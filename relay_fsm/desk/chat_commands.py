"""Carrying out the commands that the owner sends in the chat."""

from collections.abc import Mapping

from relay_fsm.core import events as e
from relay_fsm.core import policy, routing, wording
from relay_fsm.core.commands import COMMANDS, Command
from relay_fsm.core.prompt import Prompt
from relay_fsm.desk.features import Feature, Services
from relay_fsm.journal import switches, texts
from relay_fsm.journal.store import Writer
from relay_fsm.ports import Computer
from relay_fsm.registry import FeatureSpec, chat_commands


class ChatCommands:
    def __init__(
        self, services: Services, computer: Computer, features: Mapping[FeatureSpec, Feature]
    ) -> None:
        self._help = chat_commands(features)
        self.names = frozenset(COMMANDS).union(*(spec.chat_commands for spec in features))
        self.slash_names = frozenset(self._help) - self.names
        self._journal, self._health = services.journal, services.health
        self._remote = services.remote
        self._chat = services.channel.chat
        self._computer = computer
        self._owners = {name: features[spec] for spec in features for name in spec.chat_commands}

    def run(self, command: Command, writer: Writer) -> tuple[str, Prompt | None]:
        """In the transaction that hears it. Return what to say, and the one prompt it lists."""
        if command.name == "status":
            return self._status(writer.now)
        return self._carry_out(command, writer), None

    def _carry_out(self, command: Command, writer: Writer) -> str:
        match command.name:
            case "help":
                return wording.how_to(self._help, self._chat)
            case "away" | "back":
                switches.set_away(writer, self._journal, command.name == "away")
                return wording.AWAY if command.name == "away" else wording.BACK
            case "mute":
                switches.mute(writer, self._journal, command.seconds)
                return wording.muted(command.seconds)
            case "unmute":
                switches.unmute(writer, self._journal)
                return wording.UNMUTED
        return self._owners[command.name].command(command.name, writer)

    def _status(self, now: float) -> tuple[str, Prompt | None]:
        journal = self._journal
        blocked = policy.at_the_keyboard(journal.live(), self._computer.shows_dialog)
        status = wording.Status(
            waiting=texts.waiting(journal),
            blocked=[texts.mention(journal, prompt) for prompt in blocked],
            unsent=texts.unsent(journal, now),
            is_away=journal.flag(e.AWAY),
            muted_for=switches.muted_for(journal, now),
            trouble=self._health.trouble or self._remote.trouble,
            silent=sorted(self._remote.silent),
        )
        listed = [mention.prompt for mention in (*status.waiting, *status.blocked, *status.unsent)]
        return wording.status(status, now), routing.only_one(listed)

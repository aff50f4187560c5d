"""Gathering from the journal what routing needs to know."""

from dataclasses import replace

from relay_fsm.core import routing
from relay_fsm.core.chat import Chat, Reply
from relay_fsm.core.routing.scene import Scene
from relay_fsm.core.words import split_tag
from relay_fsm.journal.queries import Queries


class Scenes:
    def __init__(self, journal: Queries, chat: Chat) -> None:
        self._journal = journal
        self._chat = chat
        answered = journal.last_answered()
        self._caught_up = (answered and answered.dispatched) or 0.0  # see `Scene`

    def of_reply(self, reply: Reply, now: float) -> Scene:
        """Also notes how far the reply shows the phone to have caught up."""
        journal, since = self._journal, reply.written - routing.FOLLOW_UP
        if reply.about is None:
            scene = self.of_plain_text(now, since)
        else:
            ended = () if reply.is_tap else tuple(journal.ended_since(min(since, now)))
            scene = Scene(now, self._chat, tuple(journal.open_prompts()), ended, self._caught_up)
        named, tag = journal.post(reply.about), split_tag(reply.text)
        scene = replace(
            scene,
            named=named,
            named_prompt=journal.prompt(named.prompt) if named else None,
            tagged=journal.tagged(tag.tag) if tag else None,
            edits_a_reply=journal.has_heard(reply.edits),
        )
        self._caught_up = scene.caught_up_by_reply
        return scene

    def of_plain_text(self, now: float, since: float) -> Scene:
        journal = self._journal
        return Scene(
            now,
            self._chat,
            open=tuple(journal.open_prompts()),
            lately_ended=tuple(journal.ended_since(min(since, self._caught_up))),
            caught_up=self._caught_up,
            latest=tuple(journal.latest_posts()),
            other_voice=journal.last_other_voice(),
        )

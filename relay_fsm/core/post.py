"""A message in the chat that is not the owner's."""

from typing import NamedTuple

from relay_fsm.core.events import Role


class Post(NamedTuple):
    id: int  # the seq of the event that submitted it
    prompt: str | None  # the prompt that owns it
    role: Role
    position: int
    submitted: float
    posted: float | None = None  # None while it is being sent
    ref: str | None = None  # None also if the channel's response was lost

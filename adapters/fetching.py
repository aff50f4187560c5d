"""Why one of the owner's files cannot be had, in the same words on every channel."""

from relay_fsm.core.chat import LARGEST_FILE
from relay_fsm.ports import ChannelError


def too_large() -> ChannelError:
    advice = f"That file is over {LARGEST_FILE // 2**20} MB. Send a smaller one."
    return ChannelError(advice, name="FileTooLarge", final=True)


def gone() -> ChannelError:
    return ChannelError("That file did not arrive. Send it again.", name="FileGone", final=True)

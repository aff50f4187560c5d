"""Whether the computer can be kept awake, found by doing so for a moment."""

from relay_fsm.adapters.system.awake import Hold
from relay_fsm.cli.doctor import Finding, Status
from relay_fsm.core.explain import span
from relay_fsm.features.awake import wording


def check(keep_awake: float) -> Finding:
    if not keep_awake:
        return Finding("sleep", Status.OK, "`keep_awake` is 0, so the computer sleeps as usual.")
    hold = Hold()
    trouble = hold.take()
    hold.release()
    hold.wait()
    if trouble:
        return Finding("sleep", Status.WARN, wording.cannot_hold(trouble))
    detail = f"`{hold.program}` can keep the computer awake, for {span(keep_awake)} after a prompt."
    return Finding("sleep", Status.OK, detail)

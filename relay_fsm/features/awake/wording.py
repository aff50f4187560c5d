"""What the owner is told about sleep."""

from relay_fsm.core.explain import span


def cannot_hold(trouble: str) -> str:
    return (
        f"The computer cannot be kept awake: {trouble}. "
        "Turn off automatic sleep in its settings, and set `keep_awake` to 0."
    )


def slept(seconds: float, trouble: str) -> str:
    advice = "The relay cannot stop a closed lid, a flat battery or a sleep that you ask for."
    return (
        f"The computer slept for {span(seconds)}, and no prompt or reply got through meanwhile. "
        + (cannot_hold(trouble) if trouble else f"{advice} Leave it open and plugged in.")
    )

"""Other people's text in a row of a list or a table."""

from relay_fsm.core.display.safety import prose


def one_line(text: str) -> str:
    """Masked, safe for a terminal, and unable to pass for another row."""
    return prose(text).replace("\n", "⏎").replace("\t", "⇥")

"""Line endings in a diff, which are named once where each text keeps to one kind."""


def without_crlf(old: str, new: str) -> tuple[str, str, str]:
    """Both texts with plain line breaks, and the words for what that leaves out.

    If either mixes the two kinds, both stay as they are, and each carriage return is spelled out.
    """
    before, after = _kind(old), _kind(new)
    if "mixed" in (before, after) or "CRLF" not in (before, after):
        return old, new, ""
    is_changed = "LF" in (before, after)
    note = f"line endings change from {before} to {after}" if is_changed else "lines end in CRLF"
    return old.replace("\r\n", "\n"), new.replace("\r\n", "\n"), note


def _kind(text: str) -> str:
    breaks, pairs = text.count("\n"), text.count("\r\n")
    if not breaks:
        return ""
    return {0: "LF", breaks: "CRLF"}.get(pairs, "mixed")

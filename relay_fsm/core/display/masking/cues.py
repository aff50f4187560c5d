"""A quick way to pass over text that holds no secret, for when there is a great deal of it."""

from .judging import shaped_secrets

# A secret with no shape of its own is found only beside one of these. A new rule needs its cue.
_CUES = (
    *("pass", "pw", "psk", "key", "token", "secret", "auth", "pin", "otp"),  # in a name
    *("cred", "salt", "pepper", "sig", "pat"),
    *("reset", "change", "delete", "revoke", "rotate", "generate"),
    *("cookie", "bearer", "identified", "login", "://"),  # in a request or a query
    *(" -", "rabbitmqctl", "alias"),  # on a command line
)
_SHORTEST_SHAPE = 20  # characters, none of them a space


def is_plain(text: str) -> bool:
    """If so, `prose` would change nothing in it. It may well change nothing in other text."""
    if not (text.isascii() and text.isprintable()):
        return False
    lower = text.lower().replace('"key"', '""')  # as a whole name, that suggests nothing
    if any(map(lower.__contains__, _CUES)):
        return False
    long_words = " ".join({word for word in text.split() if len(word) >= _SHORTEST_SHAPE})
    return not (long_words and any(shaped_secrets(long_words)))

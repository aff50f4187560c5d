"""A quick way to pass over text that holds no secret, for when there is a great deal of it."""

import re

from .judging import shaped_secrets

# A secret with no shape of its own is found only beside one of these. A new rule needs its cue.
_CUE = re.compile(
    r"""pass|pw|psk|key|token|secret|auth|pin|otp|cred|salt|pepper|sig|pat(?!ch)  # in a name
      | cookie|bearer|identified|login|://
      | \s-|rabbitmqctl|alias  # on a command line""",
    re.VERBOSE,
)


def is_plain(text: str) -> bool:
    """If so, `prose` would change nothing in it. It may well change nothing in other text."""
    is_visible = text.isascii() and text.isprintable()
    return is_visible and not _CUE.search(text.lower()) and not any(shaped_secrets(text))

"""What `is_plain` passes over is never masked, so it must pass over no secret."""

import random

from hypothesis import given
from hypothesis import strategies as st

from relay_fsm.core.display.masking import Dialect, mask
from relay_fsm.core.display.masking.cues import is_plain
from relay_fsm.core.display.safety import prose
from tests.masking import secrets

NOISE = "q8Zr3LmX0vTb7KwYd2Nf5HcJ9uEa4GsB6xQ1"
NAMES = [
    "pass",
    "pwd",
    "pw",
    "psk",
    "my_key",
    "token",
    "secret",
    "auth",
    "pin",
    "otp",
    "creds",
    "salt",
    "pepper",
    "sig",
    "gh_pat",
]
OTHERS = [
    *(f"{name}={NOISE}" for name in NAMES),
    *(f"Cookie: sid={NOISE}", f"Bearer {NOISE}", "IDENTIFIED BY 'abc9'", "x.login('me', 'abc9')"),
    *("ftp://me:abc9@host", "mysql -pabc9", "rabbitmqctl add_user me abc9"),
    *("mc alias set a b me abc9", f"x ghp_{NOISE[:16]} y", f'{{"key":"ghp_{NOISE}"}}'),
]


def test_no_generated_secret_is_passed_over():
    dice = random.Random(0)
    texts = [
        line
        for positions in (secrets.POSITIONS, secrets.NEWEST)
        for templates in positions.values()
        for template, makers in templates
        for make in makers
        for line in template.replace("§", make(dice)).split("\n")
        if mask(line, Dialect.PROSE) != line
    ]
    assert len(texts) > 500
    assert list(filter(is_plain, texts)) == []


def test_no_secret_with_a_single_cue_is_passed_over():
    assert [text for text in OTHERS if is_plain(text) or prose(text) == text] == []


@given(
    st.lists(st.sampled_from([*OTHERS, NOISE, '"key"', "key", *" =:\"'-\x1b\u202e"]), max_size=4)
)
def test_plain_text_is_shown_as_it_is(pieces):
    text = "".join(pieces)
    assert not is_plain(text) or prose(text) == text


def test_the_journals_own_values_are_plain():
    assert is_plain('{"key":"1:19"} 2026-10-29 09:12:03 610a6454-55ea-9351-0777-827e60539a99')

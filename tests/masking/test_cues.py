"""What `is_plain` passes over is never masked, so it must pass over no secret."""

import random
import re

from hypothesis import given
from hypothesis import strategies as st

from relay_fsm.core.display.masking import Dialect, mask, values
from relay_fsm.core.display.masking.cues import is_plain
from relay_fsm.core.display.safety import prose
from tests.masking import secrets

NOISE = "q8Zr3LmX0vTb7KwYd2Nf5HcJ9uEa4GsB6xQ1"
OTHERS = [
    f"my_key={NOISE}",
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


def test_no_name_that_the_rules_know_is_passed_over():
    words = {word for _, pattern in values._HINTS for word in re.findall("[a-z]{2,}", pattern)}
    names = {*words, *(f"{a}_{b}" for a in words for b in words)}
    plain = [text for name in names if is_plain(text := f"{name}={NOISE}")]
    assert len(plain) > 1000
    assert [text for text in plain if prose(text) != text] == []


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

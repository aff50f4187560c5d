# ruff: noqa: RUF001
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relay_fsm.core import choices, words
from relay_fsm.core.vocabulary import PHRASES, UNMISTAKABLE, Sense


def each(text):
    return [said.strip() for line in text.strip().split("\n") for said in line.split("|")]


YESES = each("""
    y | Y. | YES!!! | ok | allow | okay | yes please | go ahead | yep | Yes 👍 | approve | ✅
    👍🏽 | yes, go ahead | ok do it | yes do it | OK :) | Perfect, go ahead | Let’s do it
    Sure. Go ahead. | yes - do it | 👍👍 | ok 🙏 | ✔️ | O.K. | ｙｅｓ！ | Sí | si, por favor
    ¡Sí! | vale | Sim, obrigado | Oui, vas-y | D’accord | Sì grazie | Ja, bitte | ja graag
    ja tak | Ja takk | Да | да, пожалуйста | Так, будь ласка | tak, proszę | Evet lütfen | TAMAM
    好的。 | 好的，谢谢！ | 可以 | はい、お願いします | 네 | 네~ | हाँ | ठीक है। | نعم | حسنًا
    ok ok | vale vale | 好的好的 | 可以可以 | 没问题 | ok then | yes, do it now | yes :D | yes 💯
    yes go ahead and run it | Yes 😁 | yes 🔥 | confirm | 确认 | fine | fine, go ahead please
""")
NOES = each("""
    n | No. | deny | 👎🏿 | ❌ | no thanks | nope | No, stop! | don’t | please don't | no no
    🙅‍♀️ | No, gracias | Não | nao obrigada | non merci | Nein danke | nee | nej tak
    Нет, спасибо | ні | nie | HAYIR | 不要 | 不行。 | いいえ | 아니요 | नहीं | لا، شكرا
    no don't
""")
DOUBTFUL = each("""
    yes? | ok... | ok… | ok.. | ok, | ok but | yeah right | yeah yeah | yes no | no 👍 | ok 👎
    ok 😬 | sure 🙄 | thanks | please | 🙏 | no problem | why not | yes if the tests pass
    yes, but not that | yes later | tak | так | ne | да нет | да ладно | no tak | ja ja | b | h
    j | m | k | 1 | +1 | 1️⃣ | ¿sí? | 好吗 | 好？ | نعم؟ | 好不好 | はいはい | いいです | 괜찮아요
    I'm good | fine, thanks | don't stop | 不要取消 | no, go | don't, do it | not yes | !yes
    ~yes~ | "yes" | y̶e̶s̶ | yes/no | y n | ✓ Allowed | ✓ Approved | 🚫 Denied | yesterday | okapi
    🤔 | 👀 | ❤️ | . | always? | not always | no always | ладно, ладно | tá bom, tá bom | ок, так
    great | thanks a lot, fine | please confirm | ok, please confirm | 请确认 | confirm please
    confirm and proceed | confirm, then run it | fine thx | thanks, fine | está bien, gracias
    passt, danke | хорошо, спасибо | yes and | and go | ok, now | ok and then | now | 🔥 | hi, ok
""")
ALWAYS = each("""
    always | Always. | yes always | always allow | allow always | Yes, always please | sí, siempre
    Yes, and don’t ask again | 总是允许 | всегда 👍
""")


def meaning(text):
    tests = {"yes": words.is_yes, "no": words.is_no, "always": words.is_always}
    return [name for name, test in tests.items() if test(text)]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [(YESES, ["yes"]), (NOES, ["no"]), (ALWAYS, ["always"]), ([*DOUBTFUL, "", "yes\nno"], [])],
)
def test_what_a_message_means(texts, expected):
    assert {text: meaning(text) for text in texts if meaning(text) != expected} == {}


def test_no_phrase_has_two_senses():
    senses = {}
    for sense in Sense:
        for phrase in each(PHRASES[sense]):
            assert senses.setdefault(words._tokens(words.plain(phrase)), sense) is sense, phrase


@pytest.mark.parametrize(
    ("openings", "senses"),
    [
        (["yes", "please"], [Sense.YES, Sense.PERMIT]),
        (["no,", "please"], [Sense.NO, Sense.REFUSE, Sense.FORBID]),
    ],
)
def test_no_phrase_is_spoiled_by_the_word_before_it(openings, senses):
    phrases = [phrase for sense in senses for phrase in each(PHRASES[sense])]
    texts = [f"{opening} {phrase}" for opening in openings for phrase in phrases]
    assert [text for text in texts if meaning(text) != [openings[0].rstrip(",")]] == []


def test_no_lone_letter_or_digit_is_a_yes_but_y():
    assert [chr(code) for code in range(0x80) if words.is_yes(chr(code))] == ["Y", "y"]


@given(
    st.sampled_from(YESES + ALWAYS),
    st.sampled_from([*NOES, "but", "?", "...", "😬", "if", "2", "maybe"]),
    st.sampled_from([" ", ", ", "\n"]),
)
def test_a_yes_with_a_no_or_a_doubt_after_it_never_allows(yes, doubt, between):
    assert meaning(yes + between + doubt) in ([], ["no"])


def test_what_says_what_to_do_is_neither_yes_nor_no_to_a_question():
    orders = each("""
        no, stop | 🛑 | ⛔ | no go | don't | ok, continue | go ahead | go for it | do it
        adelante | dale | vas-y | mach das | давай | 做吧 | не надо | 不要 | good to go | 👍 proceed
    """)
    assert all(map(words.is_yes_or_no, orders))
    assert [text for text in orders if words.polarity(text) is not None] == []


def test_what_nobody_would_write_as_a_note():
    answers = each("""
        y | yes | ok | okay | yep | Yes please | go ahead | approve | 👍🏽 | n | no | nope | 👎
        always | sí | oui | ja | да | 好的 | yes, go ahead | no thanks | allow | deny
    """)
    assert [t for t in answers + each(UNMISTAKABLE) if not words.is_unmistakable(t)] == []
    notes = each("""
        SIM | Fine | Dale | Confirm | ✅ | Dale ❤️ | ok ✅ | SIM ok | Cancel | do it | ❌ | Go
        Vale | please | ok? | yes no | milk
    """)
    assert list(filter(words.is_unmistakable, [*notes, ""])) == []


def test_which_yeses_may_only_mean_understood():
    vague = each(
        "ok | okay | alright | fine | sounds good | vale | 👍 | ✅ | 好的 | ok thanks | 네"
    )
    assert all(map(words.may_acknowledge, vague))
    assert not any(map(words.may_acknowledge, each("y | yes 👍 | ok do it | allow | no | thanks")))


@pytest.mark.parametrize(
    ("text", "gist"),
    [
        ("Status please", "status"),
        ("Please, status. Thanks!", "status"),
        ("status, s’il te plaît 🙏", "status"),
        ("status please?", "status?"),
        ("mute 1.5h thanks", "mute 1.5h"),
        ("请status", "status"),
        ("thanks", "thanks"),
        ("pleased", "pleased"),
        ("stack", "stack"),
        ("2... please", "2..."),
    ],
)
def test_gist(text, gist):
    assert words.gist(text) == gist


def test_what_is_too_slight_to_be_a_reason():
    slight = each(
        "hi | what?! | 42 | 😬😬 | ok 😬 | hmm ... | don't | 你好 | こんにちは | привет | ??"
    )
    assert all(map(words.is_one_word, slight))
    reasons = each("use pnpm | too risky | 太危险了 | 先跑测试 | テストを先に実行して | อย่าลบไฟล์นี้")
    assert not any(map(words.is_one_word, reasons))


def test_numbers_are_digits_only_since_a_plan_has_options_of_its_own():
    assert words.numbers("２） please") == [2]
    assert words.numbers("option 2") is words.numbers("2?") is words.numbers("²") is None


def test_option_numbers_hold_none_of_the_owners_own_words():
    assert choices.option_numbers("the second one") == [2]
    assert choices.option_numbers("1: 1,3\nQ2: option 2") == [1, 3, 2]
    assert not any(map(choices.option_numbers, ["1: milk", "1: 2\neggs", "4711", "1:30", ""]))


@pytest.mark.parametrize(
    "piece",
    ["yes ", " ", "\n", ", ", "!", "1", "1: ", "1, ", "好", "\u0301\u0327", "please ", "the "],
)
def test_a_long_message_is_read_quickly(piece):
    text = f"1: {piece * (64 * 1024 // len(piece.encode()))}x"
    started = time.process_time()
    for read in (meaning, words.gist, words.is_one_word, words.numbers, choices.option_numbers):
        read(text)
    choices.pick(text, ["a", "b"], multiple=True)
    assert time.process_time() - started < 2

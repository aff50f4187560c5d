"""Someone mistypes a number, and then does exactly what setup says."""

import re
import shlex

import pytest

from tests.support.rest import RestStandin
from tests.support.signal import BOT, OWNER, STRANGER, VERIFICATION_CODE
from tests.support.waiting import PATIENCE

NOBODY = "+15555550199"

either_way = pytest.mark.parametrize("terminal", [True, False], ids=["asked", "flags"])
either_back_end = pytest.mark.parametrize("is_rest", [False, True], ids=["signal-cli", "rest"])


def begin(user, terminal, is_rest, owner, bot=None, *flags):
    url = user.enter_context(RestStandin(user.phone, "json-rpc")).url if is_rest else None
    if is_rest:
        user.program.unlink()
    flags = ("setup", "--no-test", *flags)
    if not terminal:
        flags += ("--owner", owner, *(("--bot", bot) if bot else ()))
        return user.run(*flags, *(("--api-url", url) if url else ()))
    run = user.run(*flags, terminal=True)
    if not {"--link", "--no-register"} & set(flags):  # each of those settles the back end
        run.answer("[signal-cli]: ", "signal-cli-rest-api" if url else "")
    if url:
        run.answer(":8080]: ", url)
    run.answer("country code: ", owner)
    run.answer("Enter for Note to Self: ", bot or "")
    if not bot:
        run.answer("Enter for none: ", "")
    return run


def follow(user, output, condition, number="", *flags):
    """Run the command that comes after these words."""
    command = re.search(f"{re.escape(condition)}[^`]*`relay-fsm ([^`]+)`", output)
    assert command, output
    return user.run(*shlex.split(command[1].replace("NUMBER", number)), *flags)


def numbers(user):
    return user.settings["owner"], user.settings.get("bot")


def scan(user, run):
    run.wait_for("Waiting for the scan")
    user.phone.scan_link(PATIENCE)
    return run


@either_way
def test_the_own_number_when_linking(newcomer, terminal):
    user = newcomer("own", registered=False)
    output = scan(user, begin(user, terminal, False, STRANGER.number)).ends(1)
    assert "Remove relay-fsm from its linked devices" in output
    user.phone.unlink()
    scan(user, follow(user, output, "is yours")).ends(0)
    assert numbers(user) == (OWNER.number, None)


@either_way
@pytest.mark.parametrize("mode", ["own", "bot"])
def test_the_accounts_number_when_linking_through_a_server(newcomer, terminal, mode):
    user = newcomer(mode, registered=False)
    typed = (STRANGER.number, None) if mode == "own" else (OWNER.number, STRANGER.number)
    output = scan(user, begin(user, terminal, True, *typed, "--link")).ends(1)
    assert "Otherwise remove relay-fsm" in output  # the server keeps this link
    run = follow(user, output, "is yours" if mode == "own" else "is the bot's")
    (run if mode == "own" else user.confirm(run)).ends(0)
    assert numbers(user) == (OWNER.number, BOT.number if mode == "bot" else None)
    assert len(user.called("startLink")) == 1


def test_the_owners_phone_scans_the_code_for_a_bot(newcomer):
    user = newcomer("own", registered=False)
    output = scan(user, begin(user, False, True, OWNER.number, BOT.number, "--link")).ends(1)
    follow(user, output, "no bot").ends(0)
    assert numbers(user) == (OWNER.number, None)


@either_way
@pytest.mark.parametrize("mode", ["own", "bot"])
def test_the_number_of_an_account_that_the_server_has(newcomer, terminal, mode):
    user = newcomer(mode)
    typed = (NOBODY, None) if mode == "own" else (OWNER.number, NOBODY)
    output = begin(user, terminal, True, *typed, "--no-link").ends(1)
    run = follow(user, output, f"but not {NOBODY}")
    (run if mode == "own" else user.confirm(run)).ends(0)
    assert numbers(user) == (OWNER.number, BOT.number if mode == "bot" else None)


def test_the_own_number_with_a_daemon_on_a_port(newcomer):
    user = newcomer("own")
    output = begin(user, False, False, NOBODY, None, "--port", user.phone.port).ends(1)
    follow(user, output, "mistyped", OWNER.number).ends(0)
    assert (numbers(user), user.settings["port"]) == ((OWNER.number, None), user.phone.port)


@either_way
@either_back_end
@pytest.mark.parametrize("typed", [NOBODY, STRANGER.number], ids=["nobody's", "a stranger's"])
def test_the_owners_number_with_a_bot(newcomer, terminal, is_rest, typed):
    user = newcomer()
    output = begin(user, terminal, is_rest, typed, BOT.number, "--test-wait", 1).ends(1)
    run = follow(user, output, "mistyped", OWNER.number, "--test-wait", int(PATIENCE))
    user.phone.say(run.code())
    run.ends(0)
    assert numbers(user) == (OWNER.number, BOT.number)


@either_back_end
def test_a_number_that_was_right_but_cannot_be_found(newcomer, is_rest):
    user = newcomer()
    user.phone.unlisted.add(OWNER)
    output = begin(user, True, is_rest, OWNER.number, BOT.number).ends(1)
    run = follow(user, output, "privacy settings")
    user.phone.say(run.code())
    run.ends(0)
    assert numbers(user) == (OWNER.number, BOT.number)


@either_way
def test_the_bots_number_when_registering(newcomer, terminal):
    user = newcomer(registered=False)
    secrets = ("--no-register", "--captcha", "signalcaptcha://secret", "--pin", "90817263")
    output = begin(user, terminal, False, OWNER.number, NOBODY, *secrets).ends(1)
    assert not re.search("secret|90817263", output)
    assert "add --register" in follow(user, output, "mistyped", BOT.number).ends(2)
    follow(user, output, "mistyped", BOT.number, "--register", "--captcha", "x").ends(2)
    user.confirm(follow(user, output, "mistyped", BOT.number, "--code", VERIFICATION_CODE)).ends(0)
    assert numbers(user) == (OWNER.number, BOT.number)


def test_running_again_shows_a_saved_number_and_how_to_change_it(newcomer):
    user = newcomer("own")
    user.write({"owner": NOBODY, "port": user.phone.port})
    assert f"{NOBODY}. To change it, add --owner NUMBER" in user.run("setup").ends(1)
    user.run("setup", "--no-test", "--owner", OWNER.number).ends(0)
    assert numbers(user) == (OWNER.number, None)

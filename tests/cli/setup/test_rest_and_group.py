"""signal-cli-rest-api, and a Signal group on either back end."""

import pytest

from tests.channels.phones import GROUP
from tests.support.rest import RestStandin
from tests.support.signal import BOT, OWNER, STRANGER
from tests.support.signal.service import Group

AS_OWNER = ("setup", "--owner", OWNER.number)
AS_BOT = (*AS_OWNER, "--bot", BOT.number)


def serve(user, mode="json-rpc", **options):
    """The flag for a server, with a password in its address."""
    rest = user.enter_context(RestStandin(user.phone, mode, **options))
    return "--api-url", rest.url.replace("//", "//me:hush@")


def test_linking_and_a_group_at_a_terminal(newcomer):
    user = newcomer("own", registered=False)
    user.program.unlink()
    rest = user.enter_context(RestStandin(user.phone, "normal"))
    run = user.run("setup", terminal=True)
    run.answer("[signal-cli]: ", "signal-cli-rest-api")
    run.answer(":8080]: ", rest.url.removeprefix("http://"))
    run.wait_for("It must be an http://")
    run.answer(":8080]: ", rest.url)
    run.answer("country code: ", OWNER.number)
    run.answer("Enter for Note to Self: ", "")
    run.answer("Enter for none: ", "Relay")
    run.answer("all the same? [y/N]: ", "y")
    run.wait_for("Waiting for the scan")
    user.phone.scan_link()
    run.skip_projects()
    user.allow_the_test()
    run.ends(0)
    [group] = user.phone.groups
    assert user.settings == {"api_url": rest.url, "owner": OWNER.number, "group": group}


def test_an_account_that_it_has_is_used_and_the_password_is_not_shown(newcomer):
    user = newcomer()
    user.write({"owner": OWNER.number, "bot": BOT.number, "port": user.phone.port})
    run = user.run("setup", *serve(user))
    user.allow_the_test()
    assert "hush" not in run.ends(0)
    assert "port" not in user.settings
    assert not user.called("startLink")
    assert "Wrote" not in user.run("setup", "--no-test").ends(0)


def test_the_wrong_phone_scans(newcomer):
    user = newcomer("own", registered=False)
    run = user.run("setup", "--owner", STRANGER.number, "--link", *serve(user))
    run.wait_for("Waiting for the scan")
    user.phone.scan_link()
    output = run.ends(1)
    assert f"--owner {OWNER.number}" in output
    assert "hush" not in output
    assert not user.home.config.exists()


@pytest.mark.parametrize(
    ("state", "server", "flags", "cause"),
    [
        ({"registered": False}, {}, ("--link", "--pair-wait", 1), "not scanned in time"),
        ({"registered": False}, {}, ("--no-link",), "Nothing was linked"),
        ({}, {"version": "0.99"}, (), "too old"),
        ({}, {}, ("--bot", BOT.number), "can answer as you"),
        ({}, {}, ("--group", "Family"), "not its name or link"),
        ({}, {}, ("--create-group", " "), "a name of 1 to 32"),
        ({}, {}, ("--group", GROUP), "not in that Signal group"),
    ],
)
def test_a_mistake_is_named_and_saves_nothing(newcomer, state, server, flags, cause):
    user = newcomer("own", **state)
    output = user.run(*AS_OWNER, *serve(user, **server), *flags).ends(1)
    assert cause in output
    assert "hush" not in output
    assert not user.home.config.exists()


def test_signal_clis_own_port_is_not_the_rest_api(newcomer):
    user = newcomer()
    assert "is not signal-cli-rest-api" in user.run(*AS_BOT, "--api-url", user.phone.url).ends(1)


@pytest.mark.parametrize("mode", ["own", "bot"])
@pytest.mark.parametrize("way", ["socket", "port", "rest"])
def test_a_group_is_created_once(newcomer, mode, way):
    user = newcomer(mode)
    where = serve(user) if way == "rest" else ("--port", user.phone.port) if way == "port" else ()
    command = (*(AS_BOT if mode == "bot" else AS_OWNER), *where, "--create-group", "Relay")
    run = user.run(*command)
    if mode == "bot":
        user.confirm(run)
    user.allow_the_test()
    run.ends(0)
    assert "Keeping the group" in user.run(*command, "--no-test").ends(0)
    [(group, made)] = user.phone.groups.items()
    assert (user.settings["group"], made.name) == (group, "Relay")
    assert set(made.members) == {OWNER, user.phone.account}
    assert user.called("send")[mode == "bot"]["groupId"] == [group]


def test_a_group_that_exists_and_going_back(newcomer):
    user = newcomer("own")
    user.phone.groups[GROUP] = Group("Relay", [OWNER])
    run = user.confirm(user.run(*AS_OWNER, "--group", GROUP))
    user.allow_the_test()
    run.ends(0)
    assert user.settings["group"] == GROUP
    user.run("setup", "--no-group", "--no-test").ends(0)
    assert "group" not in user.settings


def test_a_new_bot_does_not_inherit_the_group(newcomer):
    user = newcomer()
    user.write({"owner": OWNER.number, "group": GROUP})
    assert f"leaves out --group {GROUP}" in user.confirm(user.run(*AS_BOT, "--no-test")).ends(0)
    assert "group" not in user.settings

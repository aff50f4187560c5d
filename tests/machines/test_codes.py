"""Codes, names and addresses as people really paste and type them."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relay_fsm.config import read_all
from relay_fsm.features.machines import codes, roster
from relay_fsm.features.machines.config import host_and_port

JOINED = roster.Membership("dev-box", "1f" * 32, "e2" * 32, ("nats://a:4222", "tls://[::1]:1"))
CODE = codes.encode(JOINED)


@pytest.mark.parametrize(
    "pasted",
    [
        CODE,
        CODE.upper(),
        f"\ufeff$ relay-fsm join '{CODE}'\r\n",
        f"`relay-fsm join “{CODE}”`",
        " \\\r\n> ".join(textwrap.wrap(f"relay-fsm join {CODE}", 60)),
        f"Run this on relay1.\nrelay-fsm join {CODE}\nIt will connect to 10.0.0.1:4222.",
    ],
)
def test_a_code_survives_being_pasted(pasted):
    assert codes.decode(pasted) == JOINED


def test_a_code_that_is_cut_anywhere_is_called_short():
    for length in range(len(codes.PREFIX), len(CODE)):
        with pytest.raises(ValueError, match="cut short"):
            codes.decode(CODE[:length])


@given(st.integers(0, len(CODE) - 2), st.sampled_from("abz0179"))
def test_a_mistyped_code_is_refused(place, letter):
    if CODE[place] != letter:
        with pytest.raises(ValueError, match="Copy the whole line"):
            codes.decode(CODE[:place] + letter + CODE[place + 1 :])


@pytest.mark.parametrize("name", ["", "hub", " HUB", "-x", "a b", "a.b", "a:b", "é", "x" * 25])
def test_names_that_will_not_do(name):
    with pytest.raises(ValueError, match="name"):
        roster.read_name(name)


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        (" Laptop.local:4222 ", "laptop.local:4222"),
        ("nats://10.0.0.1:4222/", "10.0.0.1:4222"),
        ("[::1]:4222", "[::1]:4222"),
    ],
)
def test_addresses(typed, read):
    assert host_and_port(typed) == read


@pytest.mark.parametrize("typed", ["box", ":1", "a:0", "a:65536", "::1:4222", 'a":1', "a b:1"])
def test_addresses_that_will_not_do(typed):
    with pytest.raises(ValueError, match="HOST:PORT"):
        host_and_port(typed)


@pytest.mark.parametrize("url", ["http://u:hunter2@a", "u:hunter2@a:1", "nats://u:hunter2/@a"])
def test_a_mistake_in_nats_url_is_named_without_its_password(url):
    with pytest.raises(ValueError, match="nats://") as mistake:
        read_all({"nats_url": url})
    assert "hunter2" not in str(mistake.value)

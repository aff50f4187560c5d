"""What the package exports, and what it refuses."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest

import relay_fsm
from relay_fsm import Form, Permission, Plan, Question, ask
from relay_fsm.library import public

LOOP = {}
LOOP["again"] = LOOP


def form(**properties):
    return Form("Fill in", {"properties": properties})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b"May I?", "must be a string, Permission, .* not this bytes"),
        (lambda: " ", "the question is empty"),
        (list, "one or more Questions"),
        (lambda: [Plan("x")], "one or more Questions"),
        (lambda: Permission(" "), "tool is empty"),
        (lambda: Permission("a\nb"), "tool must be one line"),
        (lambda: Permission("x", "rm -rf"), "arguments must be a Mapping, not str"),
        (lambda: Permission("x", command=["rm"]), "command must be a str, not list"),
        (lambda: Permission("x", {"a": [Path()]}), "only JSON values, not PosixPath"),
        (lambda: Permission("x", {"a": {1: "rm", "1": "ls"}}), "a key in arguments must be a str"),
        (lambda: Permission("x", LOOP), "contains itself"),
        (lambda: Plan("x" * 2**24), "over 16 MB"),
        (lambda: Plan(None), "text must be a str"),
        (lambda: Question("Which?", "abc"), "options must be a list"),
        (lambda: Question("Which?", [1, 2]), "an option must be a str"),
        (lambda: Question("Which?", ["a", "a"]), "the same label"),
        (lambda: Question("Which?", {"a": None}), "description must be a str"),
        (lambda: Form("Fill in", {"name": {"type": "string"}}), 'under "properties"'),
        (lambda: form(name={"type": "text"}), r"not valid at \$.properties.name.type"),
        (lambda: form(name={"type": "object"}), "cannot be asked in a chat"),
        (lambda: form(name=True), "cannot be asked in a chat"),
    ],
)
def test_a_bad_request_is_named_and_nothing_is_recorded(relay, make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ask(make(), home=relay.home.root)
    assert not relay.home.journal.exists()


@pytest.mark.parametrize(
    ("key", "value"),
    [("wait", 0), ("wait", float("nan")), ("project", ""), ("cancel", asyncio.Event())],
)
def test_a_bad_option_is_named(relay, key, value):
    with pytest.raises((TypeError, ValueError), match=f"^{key} "):
        ask(Plan("x"), home=relay.home.root, **{key: value})


def test_a_request_keeps_its_own_copy():
    arguments = {"paths": ["a"]}
    request = Permission("remove", arguments)
    arguments["paths"].append("b")
    assert request.arguments == {"paths": ["a"]}


def test_the_package_exports_the_library_and_no_more():
    offered = {name for name in vars(public) if not name.startswith("_")}
    assert set(relay_fsm.__all__) == offered
    assert all(getattr(relay_fsm, name) is getattr(public, name) for name in relay_fsm.__all__)
    assert "ask" in dir(relay_fsm)
    assert not hasattr(relay_fsm, "owner")


def test_a_hook_does_not_load_the_library():
    code = "import sys, relay_fsm.adapters.clients.claude_code.hook; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-I", "-c", code], text=True).split()
    assert "relay_fsm.asking" in loaded
    assert "relay_fsm.library" not in loaded

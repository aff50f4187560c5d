"""The REST API, and signal-cli on pipes. tests/signal tries pipes with the real signal-cli."""

import sys
from contextlib import closing
from functools import partial

from relay_fsm.adapters.channels.signal import SignalConfig
from relay_fsm.adapters.channels.signal.channel import open_signal
from relay_fsm.home import Home
from tests.adapters.signal.rig import Ear, free_port
from tests.support.payloads import bash
from tests.support.rest import RestStandin
from tests.support.signal import BOT, OWNER
from tests.support.signal.listener import Listener
from tests.support.signal.service import Daemon
from tests.support.signal.socket_server import SocketClient

PEOPLE = {"owner": OWNER.number, "bot": BOT.number, "idle": 0}

# A signal-cli that passes its pipes on to the stand-in.
PASSES_ON = """
import socket, sys, threading
assert "jsonRpc" in sys.argv
standin = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
def answer():
    for line in standin.makefile("rb"):
        sys.stdout.buffer.write(line.rstrip() + b"\\r\\n")
        sys.stdout.flush()
threading.Thread(target=answer, daemon=True).start()
for line in sys.stdin.buffer:
    standin.sendall(line)
"""


def is_allowed(machine, phone):
    hook = machine.connect().hook(bash("echo é"))
    phone.react(phone.wait_for_text("echo é").timestamp, "👍")
    return hook.decision == {"behavior": "allow"}


def test_the_rest_api(phone, machine):
    rest = machine.enter_context(RestStandin(phone, "json-rpc"))
    machine.configure(**PEOPLE, api_url=rest.url)
    assert is_allowed(machine, phone)


def test_signal_cli_on_pipes(phone, machine, tmp_path):
    phone.daemons.append(daemon := Daemon(False, "on-start"))
    listener = Listener(partial(SocketClient, phone, daemon))
    machine.callback(listener.close)
    (tmp_path / "front.py").write_text(PASSES_ON)
    program = tmp_path / "signal-cli.cmd"
    program.write_text(f'@"{sys.executable}" "{tmp_path}\\front.py" {listener.address[1]} %*\n')
    machine.configure(**PEOPLE, signal_cli=str(program))
    assert is_allowed(machine, phone)


def test_the_relay_opens_no_port_of_its_own(tmp_path):
    config = SignalConfig(**PEOPLE, signal_cli=sys.executable, port=free_port())
    with closing(open_signal(Home(tmp_path), config)) as channel:
        assert Ear(channel).failure().name == "NothingOnPort"

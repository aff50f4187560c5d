import os

import pytest

from tests.support.relay import ROOT
from tests.support.rig import Client, why_unavailable


@pytest.fixture
def bare_client():
    if reason := why_unavailable():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with Client() as client:
        client.configure(permissions={"defaultMode": "default", "allow": ["mcp__forms__ask"]})
        yield client


@pytest.fixture
def client(relay, bare_client):
    """The real client, whose hooks find the scratch relay. `open` starts it with the plugin."""
    bare_client.env |= {k: v for k, v in relay.env.items() if k.startswith("SIGNAL_CC_")}
    bare_client.plugin = ("--plugin-dir", str(ROOT))
    bare_client.open = lambda *arguments: bare_client.start(*bare_client.plugin, *arguments)
    return bare_client

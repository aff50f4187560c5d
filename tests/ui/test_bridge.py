import re

from relay_fsm.config import load
from relay_fsm.features.bridge import BridgeConfig, store
from relay_fsm.features.bridge.machines import Bridged, Step
from relay_fsm.journal.store import open_journal


def card(ui):
    section = re.search(r'(?s)id="bridge">(.*?)</section>', ui.http.get("/").text)[1]
    return " ".join(re.sub(r"<.*?>", " ", section).split())


def test_the_overview_shows_the_bridges_state_only_once_it_is_enabled(ui, relay):
    assert "Chat bridge" not in ui.http.get("/").text
    relay.configure(bridge_enabled=True, allowed_contacts=["+15555550103"])
    config = BridgeConfig(load(relay.home, {}))
    with open_journal(relay.home) as journal:
        [sender] = store.ServedSenders(journal, relay.home, config).numbers
        journal.append(None, Bridged(sender, Step.LOCKED))
        assert card(ui) == (
            "Chat bridge On claude answers. Elevation is off. "
            "You restricted The contact ending in 0103 locked out"
        )
        store.set_running(journal, config, False)
    assert card(ui).startswith("Chat bridge Stopped")

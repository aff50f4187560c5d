"""`join` with the real client's plugins."""

from contextlib import closing

from tests.support.nats import end_brokers_of, free_address, nats_server
from tests.support.relay import Relay
from tests.support.rig import tool


def test_one_line_with_no_terminal_sets_a_machine_up(relay, phone, bare_client, tmp_path, request):
    nats_server()
    request.addfinalizer(lambda: (relay.close(), end_brokers_of(relay.home)))
    line = relay.cli("machines", "add", "box", "--address", free_address()).stdout
    with closing(Relay(tmp_path / "box")) as box:
        (box.folder / "claude").symlink_to(bare_client.binary)
        bare_client.env["SIGNAL_CC_HOME"] = str(box.home.root)
        box.env = bare_client.env | {"PATH": str(box.folder)}

        joined = box.cli("join", SIGNAL_CC_JOIN_CODE=line)

        assert (joined.returncode, "Installed the plugin" in joined.stdout) == (0, True), joined
        box.cli("away")
        bare_client.api.reply(tool("Bash", command="touch made"))
        client = bare_client.spawn("-p", "go")
        phone.react(phone.wait_for_text("box:", "touch made").timestamp, "👍")
        client.communicate(timeout=60)
        assert (bare_client.project / "made").exists()

import json
import re

import pytest

from relay_fsm.config import Config, ConfigError, all_keys, load
from relay_fsm.ui import settings


def stored(relay):
    return json.loads(relay.home.config.read_bytes())


def form(ui):
    """What a browser would send of the timing form, untouched."""
    inputs = re.findall(r'name="([\w.]+)" value="(.*?)"', ui.http.get("/").text)
    return {name: text for name, text in inputs if name.removeprefix("was.") in settings.TIMING}


def test_a_wait_of_300_shows_and_survives_a_save_until_it_is_emptied(ui, relay):
    ui.submit("/timing", **form(ui) | {"wait": "300"})
    assert form(ui)["wait"] == "300"
    ui.submit("/timing", **form(ui) | {"idle": "9"})
    assert stored(relay) == {"owner": "+15555550101", "wait": 300, "idle": 9}
    ui.submit("/timing", **form(ui) | {"wait": ""})
    assert "wait" not in stored(relay)


def test_an_untouched_wait_is_not_written_or_shown_as_300(ui, relay):
    assert 'name="wait" value="" placeholder="automatic"' in ui.http.get("/").text
    ui.submit("/timing", **form(ui) | {"idle": "9"})
    assert stored(relay) == {"owner": "+15555550101", "idle": 9}


def test_keeping_awake_can_be_turned_off(ui, relay):
    assert 'name="keep_awake" value="" placeholder="3600"' in ui.http.get("/").text
    ui.submit("/timing", **form(ui) | {"keep_awake": "0"})
    assert (stored(relay)["keep_awake"], form(ui)["keep_awake"]) == (0, "0")


def test_a_change_keeps_the_other_keys_as_they_were(ui, relay):
    text = '\ufeff{"owner": "+1 555 555 0101",\r\n "listen": "900", "idle": 5, "bot": null}'
    relay.home.config.write_text(text)
    response = ui.submit("/timing", wait=" 120 ", idle="", escalation_seconds="Never")
    assert response.status_code == 303
    assert list(stored(relay).items()) == [
        ("owner", "+1 555 555 0101"),
        ("listen", "900"),
        ("bot", None),
        ("wait", 120),
        ("escalation_seconds", None),
    ]
    assert relay.home.config.stat().st_mode & 0o777 == 0o600
    assert 'name="escalation_seconds" value="never"' in ui.http.get("/").text


def test_a_page_left_open_undoes_nothing(ui, relay):
    relay.configure(wait=77)
    ui.submit("/timing", **{"wait": "", "was.wait": "", "idle": "9", "was.idle": ""})
    assert (stored(relay)["wait"], stored(relay)["idle"]) == (77, 9)


def test_only_timing_keys_can_be_changed(ui, relay):
    assert {key for key in settings.TIMING if not all_keys()[key].per_session} == {"keep_awake"}
    before = stored(relay)
    for key in all_keys().keys() - settings.TIMING.keys():
        assert ui.submit("/timing", wait="5", **{key: "1"}).status_code == 400
    assert stored(relay) == before


@pytest.mark.parametrize("text", ["0", "-1", "80001", "nan", "5 min", "never", "1e999"])
def test_a_bad_value_is_named_and_nothing_is_written(relay, text):
    with pytest.raises(ConfigError, match='"wait" must be a number from 1 to 80000'):
        settings.change(relay.home, {"idle": "5", "wait": text})
    assert stored(relay) == {"owner": "+15555550101"}


def test_a_broken_file_is_named_and_left_alone(ui, relay):
    relay.home.config.write_text('{"owner": "+15555550101",}')
    assert "trailing comma" in ui.http.get("/").text
    assert ui.submit("/timing", wait="5").status_code == 400
    assert relay.home.config.read_text() == '{"owner": "+15555550101",}'


def test_a_linked_file_stays_linked(relay, tmp_path):
    relay.home.config.symlink_to(relay.home.config.rename(tmp_path / "dotfile"))
    settings.change(relay.home, {"wait": "1.5"})
    assert (relay.home.config.is_symlink(), load(relay.home, {}).wait) == (True, 1.5)


def test_values_are_shown_only_by_the_allow_list():
    listed = settings.others(Config.fromkeys(all_keys(), "private"))
    assert {key for key, text in listed.items() if text != "set"} == {
        *("stop_hook_enabled", "session_hint_enabled", "context_turns", "context_max_chars"),
        *("keep_text_days", "port", "channel_type"),
    }


def test_a_bot_token_never_reaches_the_page(ui, relay):
    token = "123456789:AA" + "x" * 33
    relay.configure(channel_type="telegram", bot_token=token, chat_id=5550101)
    text = ui.http.get("/").text
    assert ("<code>bot_token</code></dt><dd>set<" in text, token[10:] in text) == (True, False)

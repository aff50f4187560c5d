"""What is stored is a format of its own: Python's names and today's limits have no say in it."""

import json
from typing import get_args

import pytest

from relay_fsm import events, registry
from relay_fsm.core import events as e
from relay_fsm.core import wording
from relay_fsm.core.explain import step
from relay_fsm.core.prompt import Delivery, Prompt
from relay_fsm.features.bridge import limits, machines, tables
from relay_fsm.features.sessions import store
from relay_fsm.journal import codec, history, projections, texts, upkeep
from tests.bridge.scene import FRIEND, BridgeWorld
from tests.support.payloads import bash
from tests.support.relay import ROOT


def write_as_a_newer_version(world, prompt, name, data):
    row = (world.now, prompt, name, json.dumps(data))
    world.journal.db.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)", row)


def rows(world):
    db = world.journal.db
    return [db.execute(f"SELECT * FROM {table}").fetchall() for table in projections.tables()]


def test_every_event_has_a_stored_name_and_a_key_for_each_field():
    assert set(codec.NAMES) == set(get_args(e.Event)) - {e.FeatureEvent}
    tables_of_formats = [codec.EVENTS, *(owner.events for owner in registry.projections())]
    formats = [pair for table in tables_of_formats for pair in table.values()]
    assert len({name for table in tables_of_formats for name in table}) == len(formats)
    for kind, keys in formats:
        assert len(keys.split()) == len(kind._fields), kind
        assert getattr(events, kind.__name__) is kind


def test_rows_have_their_records_fields_in_order(world):
    assert len(codec.PROMPT_COLUMNS) == len(Prompt._fields)
    for kind, table in (tables._TABLES | store._TABLES).items():
        columns = world.journal.db.execute("SELECT name FROM pragma_table_info(?)", (table,))
        assert tuple(name for (name,) in columns.fetchall()) == kind._fields


def test_an_unknown_type_of_event_is_passed_over(world):
    hook = world.fire(bash())
    write_as_a_newer_version(world, hook.waiter.id, "snoozed", {"until": 5})
    world.react(hook.message)
    assert hook.decision == {"behavior": "allow"}
    before = rows(world)
    upkeep.rebuild(world.journal)
    assert rows(world) == before
    assert len(list(world.journal.entries())) == world.journal.last_seq() - 1
    assert isinstance(history.story_of(world.journal, hook.prompt).timeline[-1].event, e.Announced)


def test_an_unknown_field_and_an_unknown_word_are_passed_over(world):
    hook = world.fire(bash())
    write_as_a_newer_version(world, hook.waiter.id, "quieted", {"why": "muted", "by": "owner"})
    upkeep.rebuild(world.journal)
    assert (hook.prompt.state, hook.prompt.why) == ("quieted", "muted")
    assert wording.how_it_ended(texts.mention(world.journal, hook.prompt)).startswith("Ended.")
    assert (
        step(history.story_of(world.journal, hook.prompt).timeline[-1].event) == "ended: it ended"
    )


@pytest.mark.parametrize("delivery", list(Delivery)[1:])
def test_each_delivery_reads_back_from_its_flags(world, delivery):
    hook = world.fire(bash())
    world.react(hook.message)
    row = codec.changed_columns(None, hook.prompt._replace(delivery=delivery))
    flags = ("taken", "missed", "overruled", "handed_over", "doubted")
    world.journal.db.execute(f"UPDATE prompts SET {', '.join(f'{f} = :{f}' for f in flags)}", row)
    assert hook.prompt.delivery is delivery


def test_a_changed_limit_does_not_rewrite_the_bridges_past(tmp_path, monkeypatch):
    with BridgeWorld(tmp_path) as world:
        world.write(FRIEND, f"!auth {world.key}")
        world.wait(200)
        world.talk(FRIEND, "hello", "Hello.")
        for _ in range(limits.MOST_FAILURES):
            world.write(FRIEND, "!auth wrong")
        before = rows(world)
        assert tables.senders(world.journal.db, "locked_until")
        for name in ("ELEVATION", "TURN", "LOCKOUT", "PAUSE", "MOST_FAILURES", "MESSAGES_A_MINUTE"):
            monkeypatch.setattr(limits, name, 1)
        upkeep.rebuild(world.journal)
        assert rows(world) == before


def test_a_limit_is_recorded_only_where_it_differs_from_the_first_releases(tmp_path, monkeypatch):
    """That release cannot read an event with a key that it does not know."""
    released = map(json.loads, (ROOT / "tests/releases/0.1.0/log.jsonl").read_text().splitlines())
    keys = {event["type"]: event["data"].keys() for event in released}
    with BridgeWorld(tmp_path) as world:

        def new_keys():
            stored = world.journal.db.execute("SELECT type, data FROM events").fetchall()
            return {key for name, data in stored for key in json.loads(data).keys() - keys[name]}

        world.react(world.fire(bash()).message)
        world.write(FRIEND, f"!auth {world.key}")
        world.talk(FRIEND, "hello", "Hello.")
        assert new_keys() == {"program"}  # its waiting hooks read no `opened` event
        monkeypatch.setattr(limits, "ELEVATION", 60)
        world.write(FRIEND, f"!auth {world.key}")
        assert new_keys() == {"program", "seconds"}
        monkeypatch.undo()
        upkeep.rebuild(world.journal)
        [sender] = tables.senders(world.journal.db, "elevated_until")
        assert sender.elevated_until == world.now + 60


def test_the_bridge_keeps_as_much_as_its_limits_count():
    assert machines.KEPT_MESSAGES >= limits.MESSAGES_A_MINUTE
    assert machines.KEPT_FAILURES >= limits.MOST_FAILURES

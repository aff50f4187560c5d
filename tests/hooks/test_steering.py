"""Listing, telling and stopping a session, through real hooks and a real desk."""

from tests.support.payloads import recorded


def test_a_session_is_recorded_when_it_starts(relay, phone):
    assert relay.hook(recorded("SessionStart.startup")).finish().stderr == ""
    assert relay.sql("SELECT id, project FROM session_states") == [{"id": "s1", "project": "project"}]

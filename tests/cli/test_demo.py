import json

import pytest

ANSWERS = "always\ntoo many\n2\nmore\n1\nreplicas: 9\nreplicas: 3\ny\nnow add tests\n"
COMMANDS = "/sessions\n/tell webshop also update the changelog\n"


def log_in(output):
    return [json.loads(line) for line in output.rpartition("\nrelay.log\n")[2].splitlines()]


def test_piped_answers_reach_every_kind(relay):
    result = relay.cli("demo", input=ANSWERS + COMMANDS)

    assert (result.returncode, result.stderr) == (0, "")
    for decision in (
        '"ruleContent": "git push *"',
        "Their reason: too many",
        '"Which database for the tests?": "SQLite"',
        '"mode": "default"',
        "it must be at most 5",
        '"content": {"target": "staging", "replicas": 3}',
        "> now add tests",
        "webshop: working for ",
        "“I am on it, starting with the cart.”",
        "✓ webshop has your message.",
        "> also update the changelog",
        "sent → answered → taken",
    ):
        assert decision in result.stdout
    kinds = ["permission", "permission", "question", "plan", "form", "continue"]
    assert [(line["kind"], line["outcome"]) for line in log_in(result.stdout)] == [
        (kind, "answered") for kind in kinds
    ]
    assert list(relay.home.root.iterdir()) == [relay.home.config], "the real home is untouched"


def test_one_unknown_word_decides_nothing_and_the_scene_goes_on(relay):
    result = relay.cli("demo", input="perhaps\n\nn\n")
    assert result.stdout.count("You (try y, n or always)") == 3
    assert [line["outcome"] for line in log_in(result.stdout)] == ["answered", "quieted"]


@pytest.mark.parametrize(
    ("typed", "said"), [("/stop webshop\n", "✓ webshop has stopped."), ("/mute\ny\n", "Muted")]
)
def test_it_ends_when_no_more_prompts_would_come(relay, typed, said):
    result = relay.cli("demo", input=typed + ANSWERS)
    assert (result.returncode, result.stderr, len(log_in(result.stdout))) == (0, "", 1)
    assert said in result.stdout


def test_it_ends_when_the_input_does(relay):
    result = relay.cli("demo", input="y\n")
    assert [line["outcome"] for line in log_in(result.stdout)] == ["answered", "quieted"]
    assert "Claude Code gets: no decision" in result.stdout

import json

ANSWERS = "always\ntoo many\n2\nmore\n1\nreplicas: 9\nreplicas: 3\ny\nnow add tests\n"


def log_in(output):
    return [json.loads(line) for line in output.rpartition("\nrelay.log\n")[2].splitlines()]


def test_piped_answers_reach_every_kind(relay):
    result = relay.cli("demo", input=ANSWERS)

    assert (result.returncode, result.stderr) == (0, "")
    for decision in (
        '"ruleContent": "git push *"',
        "Their reason: too many",
        '"Which database for the tests?": "SQLite"',
        '"mode": "default"',
        "it must be at most 5",
        '"content": {"target": "staging", "replicas": 3}',
        "> now add tests",
        "sent → answered → taken",
    ):
        assert decision in result.stdout
    kinds = ["permission", "permission", "question", "plan", "form", "continue"]
    assert [(line["kind"], line["outcome"]) for line in log_in(result.stdout)] == [
        (kind, "answered") for kind in kinds
    ]
    assert list(relay.home.root.iterdir()) == [relay.home.config], "the real home is untouched"


def test_it_ends_when_the_input_does(relay):
    result = relay.cli("demo", input="y\n")
    assert [line["outcome"] for line in log_in(result.stdout)] == ["answered", "quieted"]
    assert "Claude Code gets: no decision" in result.stdout

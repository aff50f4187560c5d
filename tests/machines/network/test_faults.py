"""No wrong, lost or doubled answer, whatever breaks between the phone and a machine's hook."""

import json

from tests.support.nats import brokers_of
from tests.support.payloads import bash, result_of
from tests.support.relay import tag_of
from tests.support.waiting import wait_until

ALLOW = {"behavior": "allow"}


def ask(machine, phone, command):
    hook = machine.hook(bash(command))
    prompt = phone.sees(command)
    machine.wait_for_row("SELECT 1 FROM waiting")
    return hook, prompt


def count(phone, words):
    return sum(words in text for text in phone.texts())


def answers(relay):
    return len(relay.sql("SELECT 1 FROM events WHERE type = 'answered'"))


def receipts(phone):
    return count(phone, "✓")


def test_each_machine_is_named_and_gets_only_its_own_answer(network, phone):
    box, ci = network.box, network.ci
    first, second = box.hook(bash("same job")), ci.hook(bash("same job"))

    phone.say("n", quote=phone.sees("same job", "ci"))
    phone.approve(phone.sees("same job", "box"))

    assert (first.decision, second.decision["behavior"]) == (ALLOW, "deny")
    assert (answers(box), answers(ci), answers(network.hub)) == (1, 1, 2)
    notified = ci.cli("notify", "the build is green")
    assert notified.returncode == 0, notified.stderr
    phone.sees("the build is green", "ci")
    assert b"green" not in box.bytes_on_disk()


def test_a_partition(network, phone):
    box, ci = network.box, network.ci
    waiting, prompt = ask(box, phone, "waits throughout")

    box.unplug()
    phone.approve(prompt)
    network.hub.wait_for_row("SELECT 1 FROM events WHERE type = 'answered'")
    ended = box.hook(bash("ends meanwhile"))
    box.wait_for_row("SELECT 1 FROM prompts LIMIT 1 OFFSET 1")
    box.hook(result_of(bash("ends meanwhile")))
    assert ended.output is None
    wait_until(lambda: "cannot be reached" in box.report().trouble, "the machine to notice")
    assert (waiting.is_running, receipts(phone)) == (True, 0)
    other, others_prompt = ask(ci, phone, "is not affected")
    phone.say("n", quote=others_prompt)
    assert other.decision["behavior"] == "deny"
    box.plug_in()

    assert waiting.decision == ALLOW
    later, laters_prompt = ask(box, phone, "comes afterwards")
    phone.say("n", quote=laters_prompt)
    assert later.decision["behavior"] == "deny"
    wait_until(lambda: count(phone, "🚫 Denied") == 2, phone.texts)
    assert (receipts(phone), answers(box)) == (1, 2), phone.texts()
    assert (count(phone, "ends meanwhile"), phone.buzzes()) == (0, 3), phone.texts()


def test_a_broker_that_is_killed_with_an_answer_on_its_way(network, phone):
    hook, prompt = ask(network.box, phone, "deploy")
    broker = network.broker()

    broker.suspend()
    phone.approve(prompt)
    network.hub.wait_for_row("SELECT 1 FROM events WHERE type = 'handed_over'")
    other = network.ci.hook(bash("asked meanwhile"))
    network.ci.wait_for_row("SELECT 1 FROM prompts")
    broker.kill()

    assert hook.decision == ALLOW
    phone.say("n", quote=phone.sees("asked meanwhile"))
    assert other.decision["behavior"] == "deny"
    phone.sees("🚫 Denied"), phone.sees("✓")
    assert (receipts(phone), answers(network.box), phone.buzzes()) == (1, 1, 2)


def test_a_hub_that_is_killed_with_an_answer_on_its_way(network, phone):
    hub, box = network.hub, network.box
    hook, prompt = ask(box, phone, "deploy")
    orphan = network.broker()

    orphan.suspend()
    phone.approve(prompt)
    hub.wait_for_row("SELECT 1 FROM events WHERE type = 'handed_over'")
    hub.desk().kill()
    other = network.ci.hook(bash("asked meanwhile"))
    network.ci.wait_for_row("SELECT 1 FROM prompts")
    hub.cli("doctor")

    assert hook.decision == ALLOW
    phone.say("n", quote=phone.sees("asked meanwhile"))
    assert other.decision["behavior"] == "deny"
    phone.sees("🚫 Denied"), phone.sees("✓")
    assert (receipts(phone), answers(box), count(phone, "wants to run")) == (1, 1, 2), phone.texts()
    assert [process == orphan for process in brokers_of(hub.home)] == [False]


def test_a_machines_desk_that_is_killed_is_replaced_and_gets_its_answer(network, phone):
    hook, prompt = ask(network.box, phone, "deploy")
    desk = network.box.desk()

    desk.suspend()
    phone.approve(prompt)
    network.hub.wait_for_row("SELECT 1 FROM events WHERE type = 'handed_over'")
    desk.kill()

    assert hook.decision == ALLOW
    phone.sees("✓")
    assert (receipts(phone), answers(network.box), phone.buzzes()) == (1, 1, 1)


def test_a_machine_that_is_killed_is_reported_and_its_answer_goes_to_no_other_prompt(
    network, phone
):
    box = network.box
    _, prompt = ask(box, phone, "deploy")

    box.crash()
    phone.sees("box has gone silent")
    phone.approve(prompt)
    again = box.hook(bash("deploy"))

    phone.sees("box is back")
    tag = network.hub.wait_for_row("SELECT tag FROM waiting WHERE tag != ?", tag_of(prompt.text))
    phone.say(f"{tag['tag']} n")
    assert again.decision["behavior"] == "deny"
    phone.sees("🚫 Denied")
    assert receipts(phone) == 0, phone.texts()


def test_a_machine_that_is_removed_gets_no_more_answers(network, phone):
    hub, box = network.hub, network.box
    hook, prompt = ask(box, phone, "deploy")

    assert hub.cli("machines", "remove", "box").returncode == 0
    phone.approve(prompt)

    wait_until(lambda: "it has been removed" in box.report().trouble, "the machine to notice")
    hub.wait_for_row("SELECT 1 FROM heard")
    assert (answers(hub), answers(box), receipts(phone)) == (0, 0, 0)
    assert hook.is_running or hook.output is None
    assert [one["name"] for one in json.loads(hub.cli("machines", "list", "--json").stdout)] == [
        "ci"
    ]

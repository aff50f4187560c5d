"""`doctor --phone`, with the test as the person."""

from tests.support.signal import OWNER


def verdicts(output):
    rows = [(line[6:18].strip(), line[:4].strip()) for line in output.splitlines()]
    return dict(rows[[name for name, _ in rows].index("reaction") :])


def test_the_walk_reports_what_the_person_saw(user):
    phone, run = user.phone, user.run("doctor", "--phone")

    def poll(words):
        call = phone.wait_for_call("sendPollCreate", lambda call: words in call.params["question"])
        return call.timestamp

    phone.react(phone.wait_for_text("React to this").timestamp, "👍")
    changing = phone.wait_for_text("change that reaction").timestamp
    phone.react(changing, "❤️")
    phone.react(changing, "👍")
    phone.say("y", quote=phone.wait_for_text("Swipe this").timestamp)
    phone.vote(poll("Tap Yes"), [0])
    phone.vote(poll("end with a ✓"), [0])
    phone.vote(poll("notify you"), [1])
    phone.vote(poll("without a notification"), [0])
    editing, command = poll("edit it"), phone.say("status", sender=OWNER)
    phone.wait_for_text("Away is off")
    phone.delete(phone.edit(command, "1"))
    phone.wait_for_text("An edit changes nothing")
    phone.vote(editing, [0])
    last = phone.wait_for_text("full.txt opens")
    assert any(params.get("attachment") for params in user.called("send"))
    phone.say("y", quote=last.timestamp)
    found = verdicts(run.ends(1))
    assert found.pop("notification") == "fail"
    assert list(found.values()) == ["ok"] * 8
    assert "Unmute the chat" in run.output


def test_it_gives_up_when_nobody_answers(user):
    found = verdicts(user.run("doctor", "--phone", "--phone-wait", 1).ends(1))
    assert list(found.values()) == ["fail"] * 2 + ["skip"] * 7

from tests.support.relay import tag_of
from tests.support.waiting import wait_until


def answer(phone, needle, text, receipt=""):
    """Reply to the next message that has the needle, and return what that message said."""
    message = phone.wait_for_text(needle)
    phone.say(text, message.timestamp)
    if receipt:
        phone.wait_for_text(tag_of(message.text), receipt)
    return message.text


def kill_desk(relay):
    """Once a prompt is on the phone, and until its waiter has started another."""
    relay.wait_for_row("SELECT * FROM prompts WHERE state = 'sent'")
    killed = relay.desk()
    killed.kill()
    wait_until(lambda: (report := relay.report()) and report.pid != killed.pid, "a new desk")

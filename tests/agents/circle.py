import base64

from tests.support.waiting import wait_until

CLUB = base64.b64encode(b"\xfb" * 32).decode()  # allowed. It starts with + and has slashes
FAMILY = base64.b64encode(b"f" * 32).decode()


def read_until(agent, text):
    def look():
        messages = agent("read")["messages"]
        return messages if any(text in m["untrusted_text"] for m in messages) else None

    return wait_until(look, f"a message with {text!r}")

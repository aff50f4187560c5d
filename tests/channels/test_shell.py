"""`ask` and `notify` on every channel, with its default settings."""

from concurrent.futures import ThreadPoolExecutor


def test_a_notification_arrives_and_a_tap_answers_a_question(relay, phone):
    with ThreadPoolExecutor() as pool:
        assert relay.cli("notify", "Built *1*", "--project", "shop").returncode == 0
        phone.sees("[agent] 🤖 shop writes (this is not a prompt):\n│ Built *1*")
        asking = pool.submit(relay.cli, "ask", "Deploy?", "--wait", "30")
        phone.approve(phone.sees("asks for a yes or no", "Deploy?"))
        assert asking.result().returncode == 0

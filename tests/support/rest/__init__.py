"""A strict stand-in for signal-cli-rest-api, in front of the one for signal-cli.

    with SignalStandin() as phone, RestStandin(phone, "json-rpc") as rest:
        start_the_relay(api_url=rest.url)
        phone.react(phone.wait_for_text("rm -rf").timestamp, "👍")

Each request becomes the signal-cli call that the real server makes, so the phone records and
checks it. An unknown key, or styled text, is noted in the phone's `problems`.

Not modelled: the account lock of the polling modes, events dropped for a slow client, receipts,
registering.
"""

from tests.support.rest.standin import RestStandin

__all__ = ["RestStandin"]

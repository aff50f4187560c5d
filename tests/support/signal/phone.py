"""What the owner, or anyone else, can do on a phone."""

import mimetypes
from collections.abc import Sequence
from typing import Any

from tests.support.signal.people import OWNER, Person
from tests.support.signal.service import Group, Service
from tests.support.signal.wire import Json


class Phone(Service):
    """Each action returns the timestamp of the message it made, and takes:

    sender  who acts (default OWNER)
    to      own mode: the other person the owner is writing to (default Note to Self)
    group   a group id
    device  the sender's device id (default 1, the phone)
    queued  the seconds that it has waited on Signal's server by now (default 0)

    A phone may name an edited message by any of its timestamps, so the test chooses one.
    """

    def say(
        self,
        text: str,
        quote: int | None = None,
        sender: Person = OWNER,
        extra: Json | None = None,
        **where: Any,
    ) -> int:
        content: Json = {"message": text, **(extra or {})}
        if quote is not None:
            content["quote"] = {
                "id": quote,
                **self.address("author", self.account),
                "text": self.sent.get(quote),
                "attachments": [],
            }
        return self._act(content, sender, **where)

    def send_file(
        self, data: bytes, media_type: str, caption: str = "", quote: int | None = None, **how: Any
    ) -> int:
        extra = {"message": caption or None, "attachments": [self.upload(data, media_type)]}
        return self.say(caption, quote, extra=extra, **how)

    def upload(self, data: bytes, media_type: str) -> Json:
        """Return the file as a message names it."""
        with self.changed:
            name = f"upload{len(self.uploads)}{mimetypes.guess_extension(media_type) or ''}"
            self.uploads[name] = data
        return {"contentType": media_type, "filename": None, "id": name, "size": len(data)}

    def react(
        self, ts: int, emoji: str, remove: bool = False, sender: Person = OWNER, **where: Any
    ) -> int:
        reaction = {
            "emoji": emoji,
            **self.address("targetAuthor", self.account),
            "targetSentTimestamp": ts,
            "isRemove": remove,
        }
        return self._act({"reaction": reaction}, sender, **where)

    def vote(self, ts: int, indexes: Sequence[int], sender: Person = OWNER, **where: Any) -> int:
        """``indexes`` is the whole current selection, from zero; empty withdraws the vote."""
        with self.changed:
            count = self.votes[ts, sender] = self.votes.get((ts, sender), 0) + 1
            vote = {
                **self.address("author", self.account),
                "targetSentTimestamp": ts,
                "optionIndexes": list(indexes),
                "voteCount": count,
            }
            return self._act({"pollVote": vote}, sender, **where)

    def edit(self, ts: int, text: str, sender: Person = OWNER, **where: Any) -> int:
        return self._act({"message": text}, sender, edits=ts, **where)

    def delete(self, ts: int, sender: Person = OWNER, **where: Any) -> int:
        return self._act({"remoteDelete": {"timestamp": ts}}, sender, **where)

    def change_safety_number(self) -> None:
        """The owner registers afresh: nothing passes in either direction until ``trust``."""
        if self.mode != "bot":
            raise ValueError("on the owner's own number, registering afresh unlinks the daemon")
        with self.changed:
            self.key_generation += 1
            self.owner_trust = "UNTRUSTED"

    def scan_link(self, timeout: float = 5.0) -> None:
        """Wait for startLink, then scan its QR code."""
        with self.changed:
            if not self.changed.wait_for(lambda: bool(self.links), timeout):
                raise TimeoutError(f"no startLink call in {timeout}s")
            self.links = dict.fromkeys(self.links, True)
            self.changed.notify_all()

    def expire_links(self) -> None:
        with self.changed:
            self.links = dict.fromkeys(self.links)
            self.changed.notify_all()

    def accept_invitation(self, group: str) -> None:
        with self.changed:
            self.groups[group].invited.remove(OWNER)
            self.groups[group].members.append(OWNER)
            self._act({}, OWNER, group=group)

    def pass_number_on(self, person: Person) -> Person:
        """Return a new account, which now has that person's number."""
        heir = Person(person.number, person.uuid.replace("0000-4", "1111-4"), "Heir")
        self.people.insert(0, heir)
        return heir

    def _act(
        self,
        content: Json,
        sender: Person,
        *,
        to: Person | None = None,
        group: str | None = None,
        device: int = 1,
        edits: int | None = None,
        queued: float = 0,
    ) -> int:
        synced = sender == self.account
        if to is not None and not synced:
            raise ValueError("the daemon sees messages to other people only from its own account")
        with self.changed:
            self.meet(sender)
            if sender == OWNER and to is None:
                self.screen.read()
            delivered = self.next_timestamp()
            received = delivered - round(queued * 1000)
            ts = received + self.phone_skew_ms
            data: Json = {
                "timestamp": ts,
                "message": None,
                "expiresInSeconds": self.expiration.get(to or sender, 0),
                "isExpirationUpdate": False,
                "viewOnce": False,
                **content,
            }
            if group is not None:
                known = self.groups.get(group, Group("Family", []))
                data["expiresInSeconds"] = known.expiration
                data["groupInfo"] = {
                    "groupId": group,
                    "groupName": known.name,
                    "revision": 1,
                    "type": "DELIVER",
                }
            body: Json = {"dataMessage": data}
            if edits is not None:
                body = {"editMessage": {"targetSentTimestamp": edits, **body}}
            if synced:
                destination = self.address("destination", None if group else to or sender)
                sent = {**destination, **(data if edits is None else body)}
                body = {"syncMessage": {"sentMessage": sent}}
            head = {
                **self.address("source", sender),
                "sourceName": sender.name,
                "sourceDevice": device,
                "timestamp": ts,
                "serverReceivedTimestamp": received,
                "serverDeliveredTimestamp": delivered,
            }
            if sender == OWNER and self.owner_trust == "UNTRUSTED":
                self.held.append({**head, **body})
                error = {
                    "message": f"Untrusted identity: {sender.uuid}",
                    "type": "UntrustedIdentityException",
                }
                self.push({"exception": error, "envelope": head, "account": self.account.number})
            else:
                self.push({**head, **body})
                while self.released:
                    self.push(self.released.pop(0))
            return ts

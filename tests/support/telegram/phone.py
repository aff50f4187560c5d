"""What the owner, or anyone else, can do in Telegram."""

import copy

from tests.support.telegram.service import Service

OWNER_ID = 5_555_550_101  # past 32 bits, as real ones are
STRANGER_ID = 5_555_550_102
GROUP_ID = -1_005_555_550_103


def _user(user_id):
    return {"id": user_id, "is_bot": False, "first_name": "Owner"}


class Phone(Service):
    def say(self, text, quote=None, sender=OWNER_ID, chat=None, **fields):
        with self.changed:
            fields |= {"text": text} if text else {}
            fields |= {"reply_to_message": copy.deepcopy(quote)} if quote else {}
            message = self.new_message(_user(sender), chat or self.chat_id, **fields)
            self.push("message", message)
            return message

    def send_file(self, data, media_type, caption="", quote=None, **fields):
        """A JPEG goes as a photo, in two sizes, and an MP4 as a video."""
        if media_type == "image/jpeg":
            small = self._upload(b"a thumbnail", width=90, height=60)
            fields["photo"] = [small, self._upload(data, width=1280, height=853)]
        else:
            kind = "video" if media_type == "video/mp4" else "document"
            fields[kind] = self._upload(data, mime_type=media_type, file_name="their name")
        return self.say("", quote, **fields, **{"caption": caption} if caption else {})

    def edit(self, message, text):
        self.push("edited_message", message | {"text": text, "edit_date": self.now()})

    def delete(self, message):
        """One of the bot's. The bot is not told."""
        with self.changed:
            self.messages.remove(message)

    def react(self, message, *emoji, before=(), sender=OWNER_ID):
        change = {
            "chat": message["chat"],
            "message_id": message["message_id"],
            "user": _user(sender),
            "date": self.now(),
            "old_reaction": [{"type": "emoji", "emoji": one} for one in before],
            "new_reaction": [{"type": "emoji", "emoji": one} for one in emoji],
        }
        self.push("message_reaction", change)

    def press(self, message, label=None, data=None, sender=OWNER_ID):
        """Press the button whose label has this in it, or send any data. Returns the query's id."""
        with self.changed:
            if data is None:
                [data] = [b["callback_data"] for b in self.buttons(message) if label in b["text"]]
            query = str((sender << 32) + len(self.queries))
            self.queries[query] = None
            body = {"id": query, "from": _user(sender), "chat_instance": "-7719", "data": data}
            self.push("callback_query", body | {"message": copy.deepcopy(message)})
            return query

    def buttons(self, message):
        with self.changed:
            rows = message.get("reply_markup", {}).get("inline_keyboard", [])
            return [button for row in rows for button in row]

    def labels(self, message):
        return [button["text"] for button in self.buttons(message)]

    def _upload(self, data, **fields):
        with self.changed:
            self.files[file_id := f"BQAC-{len(self.files)}"] = data
        return {"file_id": file_id, "file_size": len(data), **fields}

"""Following OpenCode's events, and passing on to its sessions what the owner orders."""

from relay_fsm.adapters.clients.attendant import Attendant
from relay_fsm.home import Home
from . import NAME, TITLE, messages
from .dialogs import Dialog, Dialogs
from .link import Event, Json, Link
from .server import Server
from .session import Session

_UNTITLED = "New session - "  # and the time
_CUT_SHORT = "Your denial also refused the other requests that were waiting, which ended the turn."


class Sessions:
    def __init__(self, home: Home, link: Link) -> None:
        self.attendant = Attendant(home, NAME, TITLE, self)
        self._link = link
        self._dialogs = Dialogs(self.attendant)
        self._known: dict[str, Session] = {}

    def tell(self, session: str, text: str) -> None:
        told = self._known[session]
        told.error = None
        told.server.tell(session, text)

    def interrupt(self, session: str) -> None:
        root = self._known[session]
        root.is_stopped = True
        family = {one.id for one in list(self._known.values()) if one.root is root}
        root.server.interrupt(session, family)

    def follow(self, event: Event) -> None:
        """`plugin.EVENTS` lists the types that come."""
        folder, fields = event.folder, event.properties
        session_id = fields.get("sessionID", "")
        known = self._known.get(session_id)
        match event.type:
            case "chat.message":
                self._prompted(self._find(folder, fields["message"]["sessionID"]), fields)
            case "session.status" if fields["status"]["type"] != "idle":
                self._working(self._find(folder, session_id))
            case "session.status" if known:
                self._idle(known)
            case "session.error" if known:
                self._failed(known, fields.get("error") or {})
            case "session.updated" if known:
                self._name(fields["info"])
            case "session.deleted" if known:
                self._forget(known)
            case "permission.asked" | "question.asked":
                self._asked(self._find(folder, session_id), event.type.partition(".")[0], fields)
            case "permission.replied" | "question.replied" | "question.rejected":
                self._dialogs.answered(fields)

    def _find(self, folder: str, session_id: str) -> Session:
        if session_id not in self._known:
            server = Server(self._link, folder)
            info = server.session(session_id)
            parent = self._find(folder, info["parentID"]) if info.get("parentID") else None
            self._known[session_id] = Session(server, info, parent)
            if parent is None:
                self.attendant.open(session_id, folder)
                self._name(info)
        session = self._known[session_id]
        self.attendant.open(session.root.id, folder)  # in case the relay was off until now
        return session

    def _name(self, info: Json) -> None:
        if not info["title"].startswith(_UNTITLED):
            self.attendant.name(info["id"], info["title"])

    def _forget(self, session: Session) -> None:
        self.attendant.close(session.id)
        self._dialogs.abandon(session)
        del self._known[session.id]

    def _prompted(self, session: Session, message: Json) -> None:
        if words := messages.words_in(message):
            session.is_stopped, session.error = False, None
            self.attendant.typed(session.id, words)

    def _working(self, session: Session) -> None:
        """Each step reports this, so an error that it has got past is forgotten."""
        session.is_working, session.error, session.is_refused = True, None, False
        self.attendant.report(session.id, is_working=True)

    def _failed(self, session: Session, error: Json) -> None:
        """One error can come twice. A turn that fails before it begins never turns idle."""
        is_news, session.error = session.error is None, session.error or error
        if is_news and not session.is_working:
            self._finish_with(session, error)

    def _finish_with(self, session: Session, error: Json) -> None:
        if not messages.is_abort(error):
            self.attendant.finish(session.id, messages.words_for(error), failed=True)

    def _idle(self, session: Session) -> None:
        """This is reported twice after an error."""
        was_working, session.is_working = session.is_working, False
        self.attendant.report(session.id, is_working=False)
        self._dialogs.abandon(session)
        if not was_working or session.is_subagent or session.is_stopped:
            return
        if session.error is None:
            self._conclude(session)
        else:
            self._finish_with(session, session.error)

    def _conclude(self, session: Session) -> None:
        message = session.server.last_message(session.id)
        self._note_words(session, message)
        if error := message["info"].get("error"):
            self._failed(session, error)
        elif messages.is_conclusion(message):
            self.attendant.finish(session.id, messages.words_in(message))
        elif session.is_refused:
            self.attendant.finish(session.id, _CUT_SHORT)

    def _asked(self, session: Session, kind: str, asked: Json) -> None:
        """A tool can still ask after an abort. The phone is not asked to revive it."""
        dialog = Dialog(session, kind, asked)
        with self.attendant.guarded(kind):
            if not (session.is_working or session.server.is_working(session.id)):
                return
            if tool := asked.get("tool"):
                call = tool["callID"]
                message = session.server.message_with_call(session.id, tool["messageID"], call)
                if message["info"].get("error"):
                    return
                dialog.call = messages.call_in(message, call)
                self._note_words(session, message)
        self._dialogs.open(dialog)

    def _note_words(self, session: Session, message: Json) -> None:
        info = message["info"]
        if info["role"] == "assistant" and info["id"] != session.last_said:
            session.last_said = info["id"]
            self.attendant.said(session.id, messages.words_in(message))

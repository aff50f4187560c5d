"""What `relay_fsm` offers to other programs. `X as X` tells type checkers that X is offered."""

from relay_fsm.config import ConfigError as ConfigError
from relay_fsm.core import machine as machine
from relay_fsm.core import routing as routing
from relay_fsm.core.chat import Chat as Chat
from relay_fsm.core.chat import Reply as Reply
from relay_fsm.core.events import Entry as Entry
from relay_fsm.core.prompt import Prompt as Prompt
from relay_fsm.core.prompt import State as State
from relay_fsm.home import HomeError as HomeError
from relay_fsm.journal.database import JournalError as JournalError
from relay_fsm.library import events as events
from relay_fsm.library.asking import Result as Result
from relay_fsm.library.asking import ask as ask
from relay_fsm.library.asking import ask_async as ask_async
from relay_fsm.library.history import follow_journal as follow_journal
from relay_fsm.library.history import read_journal as read_journal
from relay_fsm.library.history import replay as replay
from relay_fsm.library.notifying import NotifyError as NotifyError
from relay_fsm.library.notifying import notify as notify
from relay_fsm.library.notifying import notify_async as notify_async
from relay_fsm.library.requests import Form as Form
from relay_fsm.library.requests import Permission as Permission
from relay_fsm.library.requests import Plan as Plan
from relay_fsm.library.requests import Question as Question

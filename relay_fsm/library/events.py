"""`relay_fsm.events`: every type of event that a journal can hold, the features' included."""

from relay_fsm.core.events import *  # noqa: F403
from relay_fsm.features.bridge.machines import Bridged as Bridged
from relay_fsm.features.contacts.store import Received as Received
from relay_fsm.features.sessions.machines import Ordered as Ordered
from relay_fsm.features.sessions.machines import OrderMoved as OrderMoved
from relay_fsm.features.sessions.machines import SessionChanged as SessionChanged
from relay_fsm.features.sessions.machines import SessionOpened as SessionOpened
from relay_fsm.journal.requests import Begun as Begun
from relay_fsm.journal.requests import Requested as Requested
from relay_fsm.journal.requests import Responded as Responded

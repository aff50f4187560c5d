"""Sessions and orders across the link.

The hub keeps a copy of each machine's sessions, so that the owner's words find them as they find
its own. An order for one is handed to its machine once, and placed there like any other.
"""

from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from relay_fsm.core.display.safety import snippet
from relay_fsm.features.sessions import listing, rules, store, wording
from relay_fsm.features.sessions.driver import Driver
from relay_fsm.features.sessions.machines import (
    ORDER_LIFE,
    Change,
    Order,
    OrderMoved,
    Phase,
    Session,
    SessionChanged,
    SessionOpened,
    Stage,
    Step,
    Verb,
)
from relay_fsm.features.sessions.orders import save_files
from relay_fsm.features.sessions.placing import Placing
from relay_fsm.features.sessions.rules import Refusal
from relay_fsm.journal.queries import Queries, Slot
from relay_fsm.journal.store import Journal, Writer
from . import mirror
from .messages import MOST_ITEMS, Instruction, Outcome, SessionReport
from .wire import LARGEST_DOWN

DETAIL_SHOWN = 400  # characters
SAME_TIME = 5.0  # two clocks are compared only through messages, which take a while
LARGEST_FILES = LARGEST_DOWN * 2 // 3  # bytes in one message, before Base64

FILES_TOO_LARGE = f"files for another machine can be {LARGEST_FILES >> 20} MB in all."

# To each phase from any other. What does not apply is refused.
_WAYS = {
    Phase.IDLE: (Change.TYPED, Change.IDLED),
    Phase.WORKING: (Change.TYPED, Change.WORKED),
    Phase.BLOCKED: (Change.TYPED, Change.BLOCKED),
    Phase.STOPPING: (Change.TYPED, Change.STOP_ASKED),
    Phase.STOPPED: (Change.STOP_ASKED, Change.IDLED),
    Phase.CLOSED: (Change.CLOSED,),
}


# On the machine.


def reports_of(sessions: Sequence[Session], drivers: Mapping[str, Driver]) -> list[SessionReport]:
    return [
        SessionReport(**session._asdict(), latest_words=listing.latest_words(session, drivers))
        for session in sessions[-MOST_ITEMS:]
    ]


def place(
    writer: Writer, journal: Journal, placing: Placing, order: Instruction, hub_time: float
) -> Outcome | None:
    """Return its outcome, if that is known at once."""
    # The files come with it, so there is nothing to fetch.
    files = [("", "", 0)] * len(order.files)
    details = store.Details(
        name="", text=order.text, files=files, folder="", turn=None, origin=order.id
    )
    try:
        if hub_time >= order.until:
            raise Refusal(wording.OVERDUE)
        placed = _placed(writer, journal, placing, order, details)
    except Refusal as refusal:
        return Outcome(id=order.id, detail=str(refusal))
    save_files(writer, journal.home, placed, [(x, b64decode(data)) for x, data in order.files])
    return None


def _placed(
    writer: Writer, journal: Journal, placing: Placing, order: Instruction, details: store.Details
) -> int:
    if order.verb is Verb.NEW:
        return placing.new(writer, order.project, details)
    session = store.session(journal, order.session)
    if session and order.verb is Verb.RESUME:
        return placing.resume(writer, session, rules.marked_name(session), details)
    if session is None or session.phase is Phase.CLOSED:
        raise Refusal(wording.CLOSED)
    return placing.steer(writer, order.verb, session, details)


def outcomes(journal: Journal, awaited: Sequence[int]) -> Iterator[Outcome]:
    """Of the orders that the hub waits for. The others that are over need no more telling."""
    lost = set(awaited)
    for order in store.untold(journal):
        details = store.details(journal, order)
        origin = details.get("origin") if details else None
        lost.discard(origin or 0)
        if order.is_over and origin and origin in awaited:
            detail = journal.attached(order.id, Slot.ANSWER) or ""
            yield Outcome(id=origin, is_done=order.stage is Stage.DONE, detail=detail)
        elif order.is_over:
            journal.append(None, OrderMoved(order.id, Step.TOLD))
    yield from (Outcome(id=origin, detail=wording.UNHEARD) for origin in sorted(lost))


# At the hub.


def follow(
    writer: Writer,
    journal: Queries,
    machine: str,
    reports: Sequence[SessionReport],
    lead: float = 0,
) -> None:
    """Make these the machine's open sessions. `lead` is how far our clock is ahead of its own."""
    reported = {mirror.at_hub(machine, report.id): report for report in reports}
    for session in store.live(journal):
        if session.machine == machine and session.id not in reported:
            writer.append(None, SessionChanged(session.id, Change.CLOSED))
    for hub_id, report in reported.items():
        fields = report.model_dump(include=set(SessionOpened._fields))
        copy = store.session(journal, hub_id)
        is_open = copy is not None and copy.phase is not Phase.CLOSED
        if not is_open or any(getattr(copy, name) != value for name, value in fields.items()):
            writer.append(None, SessionOpened(hub_id, **fields, process=0, machine=machine))
            copy = store.session(journal, hub_id)
        since = min(max(0.0, report.since + lead), writer.now)
        if copy and (copy.phase is not report.phase or abs(copy.since - since) > SAME_TIME):
            for change in _WAYS[report.phase]:
                writer.append(None, SessionChanged(hub_id, change, since))


def keep_words(words: dict[str, str], machine: str, reports: Sequence[SessionReport]) -> None:
    for hub_id in [hub_id for hub_id in words if mirror.machine_of(hub_id) == machine]:
        del words[hub_id]
    words |= {mirror.at_hub(machine, report.id): report.latest_words for report in reports}


def orders_by_machine(journal: Queries) -> dict[str, list[Order]]:
    """Those that are not over, oldest first."""
    found = defaultdict(list)
    for order in store.untold(journal):
        if not order.is_over and (machine := store.machine_for(journal, order)):
            found[machine].append(order)
    return found


def awaited(journal: Queries, machine: str) -> tuple[int, ...]:
    orders = orders_by_machine(journal).get(machine, [])
    return tuple(order.id for order in orders if order.stage is Stage.RUNNING)


def begin(journal: Journal, orders: Sequence[Order]) -> list[Instruction]:
    """Those that can leave now. Each is recorded first, so that no later desk sends it again."""
    begun: list[Instruction] = []
    held_up = set()  # sessions, whose words must stay in order
    for order in orders:
        is_held_up = order.verb is Verb.TELL and order.session in held_up
        if order.stage is Stage.FETCHING or is_held_up or any(one.files for one in begun):
            held_up.add(order.session)
        elif order.stage is Stage.QUEUED and (instruction := _begin(journal, order)):
            begun.append(instruction)
    return begun


def _begin(journal: Journal, order: Order) -> Instruction | None:
    with journal.write() as writer:
        details, paths = store.details(journal, order), sorted(store.files_of(journal.home, order))
        if sum(path.stat().st_size for path in paths) > LARGEST_FILES:
            store.end(writer, order.id, Step.FAILED, FILES_TOO_LARGE)
        if not (details and writer.append(None, OrderMoved(order.id, Step.BEGUN))):
            return None
        return Instruction(
            id=order.id,
            verb=order.verb,
            session=mirror.on_its_machine(order.session),
            project=details["folder"],
            text=details["text"],
            files=[(path.suffix, b64encode(path.read_bytes()).decode()) for path in paths],
            until=order.time + ORDER_LIFE,
        )


def conclude(writer: Writer, journal: Queries, machine: str, outcomes: Sequence[Outcome]) -> None:
    orders = orders_by_machine(journal).get(machine, []) if outcomes else []
    running = {order.id: order for order in orders if order.stage is Stage.RUNNING}
    for outcome in outcomes:
        if order := running.get(outcome.id):
            detail = snippet(outcome.detail, DETAIL_SHOWN)
            if outcome.is_done and order.verb is Verb.TELL:
                writer.append(None, SessionChanged(order.session, Change.WOKEN))
            elif outcome.is_done and order.verb is Verb.STOP:  # it does not know its own name
                detail = detail.replace("/resume ", f"/resume {machine}:")
            store.end(writer, order.id, Step.FINISHED if outcome.is_done else Step.FAILED, detail)

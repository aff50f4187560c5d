"""Other machines' sessions and orders, at the hub.

The hub keeps a copy of each machine's sessions, so that the owner's words find them as they find
its own. An order for one is handed to its machine once, where `steered` takes it.
"""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence

from relay_fsm import registry
from relay_fsm.core.display.safety import snippet
from relay_fsm.features.machines import mirror
from relay_fsm.features.machines.messages import Instruction, Outcome, Result, SessionReport
from relay_fsm.features.machines.wire import LARGEST_DOWN
from relay_fsm.features.sessions import store, wording
from relay_fsm.features.sessions.driver import traits_of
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
from relay_fsm.journal.queries import Queries
from relay_fsm.journal.store import Journal, Writer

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


def words_in(machine: str, reports: Sequence[SessionReport]) -> dict[str, str]:
    return {mirror.at_hub(machine, report.id): report.latest_words for report in reports}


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
    for outcome in (one for one in outcomes if one.id in running):
        order, detail = running[outcome.id], snippet(outcome.detail, DETAIL_SHOWN)
        match outcome.result:
            case Result.DONE:
                _finish(writer, order, store.session(journal, order.session), detail)
            case Result.FAILED:
                store.end(writer, order.id, Step.FAILED, detail)
            case Result.REFUSED:
                store.fail_in_words(writer, order.id, f"On {machine}: {detail}")
            case Result.UNKNOWN:
                store.fail_in_words(writer, order.id, wording.unheard(order.verb, machine))


def _finish(writer: Writer, order: Order, copy: Session | None, detail: str) -> None:
    if copy and order.verb is Verb.STOP:
        traits = traits_of(copy, registry.drivers())
        detail = wording.after_stop(copy, traits)  # which names it as the owner must
    elif copy and order.verb is Verb.TELL:
        for change in (Change.WOKEN, *_WAYS[copy.phase]):  # its turn may be over already
            writer.append(None, SessionChanged(copy.id, change, copy.since))
    store.end(writer, order.id, Step.FINISHED, detail)

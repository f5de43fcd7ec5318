"""Read tasks, goals and leads."""

from gitbrain.base import dates
from gitbrain.cache.filters import EVERYTHING, Filter, Order
from gitbrain.projects.view import View
from gitbrain.records.entry import Entry, Listed
from gitbrain.records.fields import clean_field
from gitbrain.records.kind import Kind
from gitbrain.records.kinds.goal import GOAL, Goal
from gitbrain.records.kinds.lead import LEAD, Lead
from gitbrain.records.kinds.task import TASK
from gitbrain.records.results import Page
from gitbrain.records.states import OWED, STATES
from gitbrain.tasks import queue

_USUAL_STAGES = ("new", "contacted", "replied", "qualified", "meeting", "proposal", "negotiation")


def tasks(
    view: View,
    limit: int,
    *,
    everything: bool = False,
    ready: bool = False,
    scope: str | None = None,
    goal: str | None = None,
) -> Page[Entry]:
    wanted = queue.ready(view) if ready else Filter(TASK, live_only=False, statuses=() if everything else OWED)
    wanted = wanted._replace(scope=clean_field("scope", scope or ""))
    if goal is None:
        return view.select(wanted, limit, view.own, Order.SOONEST)
    return view.select(wanted._replace(parent=view.get(goal, GOAL).id), limit, view.own, Order.FIRST_STEP)


def in_state(view: View, state: str, skipped: int, limit: int) -> Page[Entry]:
    order = Order.SOONEST if state in OWED else Order.LATEST_AFFIRMED
    return view.select(Filter(TASK, live_only=False, statuses=(state,)), limit, view.own, order, skipped)


def counts_by_state(view: View) -> dict[str, int]:
    return {state: in_state(view, state, 0, 0).total for state in reversed(STATES)}


def due(view: View, kind: Kind, limit: int, states: tuple[str, ...] = OWED) -> Page[Entry]:
    return view.select(
        Filter(kind, live_only=False, statuses=states, due_by=dates.now()), limit, view.own, Order.SOONEST
    )


def jobs(view: View, limit: int) -> Page[Entry]:
    """The ready tasks with no date: those that an agent owes, then linked ones of the user."""
    wanted = queue.ready(view)._replace(undated=True)
    entries, total = view.select(wanted._replace(owner="agent"), limit, view.own, Order.SOONEST)
    if linked := queue.linked_ids(view):
        more = view.select(wanted._replace(owner="user", ids=linked), limit - len(entries), view.own, Order.SOONEST)
        return Page(entries + more.entries, total + more.total)
    return Page(entries, total)


def goals(view: View, limit: int = EVERYTHING, *, everything: bool = False) -> Page[Entry]:
    wanted = Filter(GOAL, live_only=False, statuses=() if everything else OWED)
    page = view.select(wanted, limit, view.own, Order.SOONEST)
    return page._replace(entries=[with_progress(view, goal) for goal in page.entries])


def with_progress(view: View, entry: Listed) -> Goal:
    """Sets a goal's `done`, `steps` and `next`. A dropped task is no longer part of the plan."""
    goal = entry.of(Goal)
    plan = Filter(TASK, live_only=False, parent=goal.id)
    owed = view.select(plan._replace(statuses=OWED), EVERYTHING, view.own, Order.FIRST_STEP)
    # A repeating task is done from when a run is finished until the next is due.
    waiting = [step for step in owed.entries if step.status in OWED]
    goal.steps = view.count(plan._replace(statuses=("done",)), view.own) + owed.total
    goal.done = goal.steps - len(waiting)
    goal.next = None
    for step in waiting[:1]:
        goal.next = {"id": step.id, "title": step.title, "status": step.status, "untrusted": step.untrusted}
        goal.untrusted |= step.untrusted  # The step's title is printed on the goal's line.
    return goal


def leads(view: View, *, everything: bool = False) -> list[Lead]:
    """In pipeline order: the usual stages, then any others, then won and lost."""
    wanted = Filter(LEAD, live_only=False, statuses=() if everything else OWED)

    def place(lead: Lead) -> tuple[bool, int, str]:
        stage = lead.stage or "new"
        return (
            lead.status != "open",
            _USUAL_STAGES.index(stage) if stage in _USUAL_STAGES else len(_USUAL_STAGES),
            stage,
        )

    return sorted(view.select(wanted, EVERYTHING, view.own, Order.SOONEST).of(Lead).entries, key=place)

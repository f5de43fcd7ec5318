"""Read tasks, goals and leads."""

from gitbrain.base import dates
from gitbrain.cache.filters import Filter
from gitbrain.cache.rows import DUE, LATEST_AFFIRMED_FIRST, Cache
from gitbrain.projects.view import EVERYTHING, Page, View
from gitbrain.records import kinds
from gitbrain.records.entry import Entry
from gitbrain.records.fields import clean_field
from gitbrain.records.states import OWED, STATES

SOONEST_FIRST = f"status NOT IN ('open', 'waiting'), due IS NULL, {DUE}, created, position, records.modified, id"
_IN_PLAN_ORDER = "position, created, id"
_USUAL_STAGES = ("new", "contacted", "replied", "qualified", "meeting", "proposal", "negotiation")


def tasks(
    view: View, limit: int, *, everything: bool = False, scope: str | None = None, goal: str | None = None
) -> Page:
    wanted = Filter(
        kinds.TASK, live_only=False, statuses=() if everything else OWED, scope=clean_field("scope", scope or "")
    )
    if goal is None:
        return view.select(wanted, limit, view.own, SOONEST_FIRST)
    return view.select(wanted._replace(parent=view.get(goal, kinds.GOAL).id), limit, view.own, _IN_PLAN_ORDER)


def in_state(view: View, state: str, skipped: int, limit: int) -> Page:
    order = SOONEST_FIRST if state in OWED else LATEST_AFFIRMED_FIRST
    return view.select(Filter(kinds.TASK, live_only=False, statuses=(state,)), limit, view.own, order, skipped)


def counts_by_state(view: View) -> dict[str, int]:
    return {state: in_state(view, state, 0, 0).total for state in reversed(STATES)}


def due(view: View, kind: kinds.Kind, limit: int) -> Page:
    return view.select(Filter(kind, live_only=False, statuses=OWED, due_by=dates.now()), limit, view.own, SOONEST_FIRST)


def jobs(view: View, limit: int) -> Page:
    """The open tasks that an agent owes and that have no date, and so never fall due."""
    wanted = Filter(kinds.TASK, live_only=False, statuses=("open",), owner="agent", undated=True)
    return view.select(wanted, limit, view.own, SOONEST_FIRST)


def goals(view: View, limit: int = EVERYTHING, *, everything: bool = False) -> Page:
    wanted = Filter(kinds.GOAL, live_only=False, statuses=() if everything else OWED)
    page = view.select(wanted, limit, view.own, SOONEST_FIRST)
    return page._replace(entries=[with_progress(view, goal) for goal in page.entries])


def with_progress(view: View, goal: Entry) -> Entry:
    """Adds `done`, `steps` and `next`. A dropped task is no longer part of the plan."""
    plan = Filter(kinds.TASK, live_only=False, parent=goal.id)

    def question(caches: list[Cache]) -> Entry:
        owed, done = (plan._replace(statuses=statuses).sql() for statuses in (OWED, ("done",)))
        step = next(map(view.entry, caches[0].select(*owed, _IN_PLAN_ORDER, 1)), None)
        following = step and {name: getattr(step, name) for name in ("id", "title", "status", "untrusted")}
        finished = caches[0].count(*done)
        progress = goal.having(done=finished, steps=finished + caches[0].count(*owed), next=following)
        # The step's title is printed on the goal's line.
        return progress.having(untrusted=goal.untrusted or bool(step and step.untrusted))

    return view.ask(question, view.own, kinds.TASK)


def leads(view: View, *, everything: bool = False) -> list[Entry]:
    """In pipeline order: the usual stages, then any others, then won and lost."""
    wanted = Filter(kinds.LEAD, live_only=False, statuses=() if everything else OWED)

    def place(lead: Entry) -> tuple[bool, int, str]:
        stage = lead.stage or "new"
        return (
            lead.status != "open",
            _USUAL_STAGES.index(stage) if stage in _USUAL_STAGES else len(_USUAL_STAGES),
            stage,
        )

    return sorted(view.select(wanted, EVERYTHING, view.own, SOONEST_FIRST).entries, key=place)

"""What a brief could say, each section best first. A feature that has no records here is not even loaded."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from gitbrain.base.errors import Refused
from gitbrain.base.text import shorten
from gitbrain.cache.filters import Filter, Order
from gitbrain.moments.selection import TYPES, Selection
from gitbrain.past import recaps, scratch
from gitbrain.projects.view import View
from gitbrain.records.entry import Entry, Listed
from gitbrain.records.kind import Kind
from gitbrain.records.kinds.axiom import AXIOM
from gitbrain.records.kinds.goal import GOAL
from gitbrain.records.kinds.lead import LEAD
from gitbrain.records.kinds.limit import LIMIT
from gitbrain.records.kinds.memory import Memory
from gitbrain.records.kinds.note import NOTE
from gitbrain.records.kinds.standard import STANDARD
from gitbrain.records.kinds.task import TASK, Task
from gitbrain.records.kinds.trait import TRAIT
from gitbrain.records.results import Page
from gitbrain.sync import alerts as sync_alerts
from gitbrain.trust import conflicts


class Signal(NamedTuple):
    """A line of the brief that does not come from a record, such as an alert."""

    text: str
    command: str


class Section(NamedTuple):
    name: str
    heading: str
    items: list[Listed | Signal]
    total: int
    command: str
    """Shows what the brief left out."""

    @property
    def omitted(self) -> int:
        return self.total - len(self.items)


_ORDER = """axioms pinned alerts queue conflicts notes recap scratch measures tasks held jobs leads goals
    schemas directives constraints gotchas decisions standards recent""".split()
_MOST_SCHEMAS = 200


def gather(view: View, most: int, news: Sequence[str]) -> list[Section]:
    """The sections that have something to say, with at most `most` items each."""
    held = _kinds_held(view)
    alerts = [*(Signal(text, "") for text in news), *_alerts(view)]
    disputed = [
        entry.reworded(body="; ".join(f"other {value['field']}: {value['other']}" for value in values))
        for entry, values in conflicts.in_records(view)
        if entry.kind != TRAIT.noun
    ]
    sections = [
        _first(len(alerts), "alerts", "Alerts", alerts, "doctor"),
        _first(most, "conflicts", "Conflicts (gitbrain resolve ID)", disputed, "conflicts"),
        *(_where_work_stopped(view, most) if view.member else ()),
        *_from_outside(view, most, held),
        *_owed(view, most, held),
        *_memories(view, most),
    ]
    return _in_order(sections)


def binding(view: View, most: int) -> list[Section]:
    """What a subagent must keep to."""
    axioms = _from_outside(view, most, _kinds_held(view) & {AXIOM})
    rules = _of_types(Selection(view, most), ("directive", "constraint"))
    return _in_order([*(section for section in axioms if section.name == "axioms"), *rules])


def _in_order(sections: list[Section]) -> list[Section]:
    return sorted((section for section in sections if section.total), key=lambda section: _ORDER.index(section.name))


def _kinds_held(view: View) -> set[Kind]:
    return view.ask(lambda caches: {kind for cache in caches for kind in cache.kinds_held()}, view.in_sight)


def _first(most: int, name: str, heading: str, items: Sequence[Listed | Signal], command: str) -> Section:
    return Section(name, heading, [*items[:most]], len(items), f"gitbrain {command}")


def _paged(name: str, heading: str, page: Page[Entry], command: str) -> Section:
    return Section(name, heading, [*page.entries], page.total, f"gitbrain {command}")


def _memories(view: View, most: int) -> Iterator[Section]:
    schemas = view.select(Filter(types=("schema",)), _MOST_SCHEMAS, view.own, Order.LATEST_AFFIRMED).of(Memory)
    changed = [entry for entry in schemas.entries if entry.drift and not entry.pinned]
    heading = "Schemas whose files have changed (gitbrain confirm ID, or supersede)"
    yield _first(_MOST_SCHEMAS, "schemas", heading, changed, "review")
    yield from _of_types(Selection(view, most, [entry.id for entry in changed]), TYPES)


def _of_types(selection: Selection, types: Sequence[str | None]) -> Iterator[Section]:
    yield _paged("pinned", "Pinned", selection.pinned, "list -n 1000")
    for type in types:
        name = f"{type}s" if type else "recent"
        yield _paged(name, name.title(), selection.of_type(type), f"list --type {type}" if type else "list")


def _from_outside(view: View, most: int, held: set[Kind]) -> Iterator[Section]:
    if held & {AXIOM, STANDARD}:
        from gitbrain.sharing import rules

        yield _paged("axioms", "Axioms", rules.axioms(view, most), "axiom list")
        standards = [entry for entry in rules.standards(view) if not entry.waived]
        yield _first(most, "standards", "Standards", standards, "standard list")
    if NOTE in held:
        from gitbrain.sharing import notes

        yield _paged("notes", "Notes (gitbrain note --ack ID)", notes.inbox(view, most), "note --inbox")


def _where_work_stopped(view: View, most: int) -> Iterator[Section]:
    yield _first(1, "recap", "Where work stopped", list(islice(recaps.recaps(view, here_only=True), 1)), "recap")
    kept = [Signal(f"{key} = {shorten(value, 200)}", "") for key, value in scratch.values(view).items()]
    yield _first(most, "scratch", "Scratch (gitbrain scratch get KEY)", kept, "scratch list")


def _owed(view: View, most: int, held: set[Kind]) -> Iterator[Section]:
    if LIMIT in held:
        from gitbrain.measures import series

        breaches = [entry for entry in series.overview(view, only_limited=True) if entry.breach]
        yield _first(most, "measures", "Outside their limits (gitbrain measure series NAME)", breaches, "measure list")
    if held & {TASK, LEAD, GOAL}:
        from gitbrain.tasks import lists, queue, reminders

        tasks, leads = (lists.due(view, kind, most) for kind in (TASK, LEAD))
        shown = reminders.load(view) if tasks.entries else {}
        for task in tasks.of(Task).entries:
            task.reminder_key = reminders.key(task)
            task.showings = shown.get(task.reminder_key, 0)
        yield _paged("tasks", "Due tasks (gitbrain task done ID)", tasks, "task list")
        yield _first(most, "queue", "Alerts about tasks", [Signal(*notice) for notice in queue.notices(view)], "doctor")
        yield _first(most, "held", "Claimed tasks", queue.held(view), "task list")
        heading = "Ready for an agent (gitbrain task claim ID, then task done ID)"
        yield _paged("jobs", heading, lists.jobs(view, most), "task list --ready")
        yield _paged("leads", "Due leads (gitbrain lead log ID TEXT --when WHEN)", leads, "lead list")
        yield _paged("goals", "Goals (gitbrain task list --goal ID)", lists.goals(view, most), "goal list")


def _alerts(view: View) -> list[Signal]:
    alerts = [Signal(*alert) for alert in sync_alerts.alerts(view)]
    if conflicts.in_files(view) or conflicts.in_project(view):
        alerts.append(
            Signal("A sync kept two versions of a file or of the project's description", "gitbrain conflicts")
        )
    if problems := view.problems(view.in_sight):
        count = len(problems)
        alerts.append(
            Signal(f"{count} hand-edited file{'s need' if count > 1 else ' needs'} attention", "gitbrain doctor")
        )
    if view.ask(lambda caches: any(cache.duplicate_ids() for cache in caches), view.in_sight):
        alerts.append(Signal("Some files share an id", "gitbrain doctor --fix"))
    for brain in dict.fromkeys(area.brain for area in view.own + view.common):
        try:
            brain.require_idle()
        except Refused as refusal:
            alerts.append(Signal(f"{refusal.message} Nothing can be stored", "gitbrain doctor"))
    return alerts

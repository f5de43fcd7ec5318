"""What a brief could say, each section best first."""

from itertools import islice
from typing import NamedTuple

from gitbrain.errors import Refused
from gitbrain.measures import series
from gitbrain.memory import provenance
from gitbrain.projects.entry import Entry
from gitbrain.projects.view import View
from gitbrain.sessions import recaps, scratch
from gitbrain.sharing import notes, rules
from gitbrain.store import kinds
from gitbrain.store.cache import LATEST_AFFIRMED_FIRST, NEWEST_FIRST
from gitbrain.store.filters import Filter
from gitbrain.store.record import shorten
from gitbrain.sync import conflicts, signals
from gitbrain.tasks import listing, reminders


class Signal(NamedTuple):
    """A line that is no record."""

    text: str
    command: str


class Section(NamedTuple):
    name: str
    heading: str
    items: list[Entry | Signal]
    total: int
    command: str
    """Shows what the brief left out."""

    @property
    def omitted(self) -> int:
        return self.total - len(self.items)


_MOST_SCHEMAS = 200
_MEMORY_SECTIONS = (
    ("directives", "Directives", Filter(types=("directive",)), LATEST_AFFIRMED_FIRST, "list --type directive"),
    (
        "constraints",
        "Constraints",
        Filter(types=("constraint",)),
        LATEST_AFFIRMED_FIRST,
        "list --type constraint",
    ),
    ("decisions", "Decisions", Filter(types=("decision",)), LATEST_AFFIRMED_FIRST, "list --type decision"),
    ("recent", "Recent", Filter(except_types=("constraint", "decision", "directive")), NEWEST_FIRST, "list"),
)


def gather(view: View, most: int) -> list[Section]:
    """The sections that have something to say, with at most `most` items each."""
    alerts = _alerts(view)
    axioms, inbox = rules.axioms(view, most), notes.inbox(view, most)
    standards = [entry for entry in rules.standards(view) if not entry.waived]
    disputed = [
        entry.having(body="; ".join(f"other {c['field']}: {c['other']}" for c in entry.conflicts))
        for entry in conflicts.in_records(view)
        if entry.kind != kinds.TRAIT.noun
    ]
    sections = [
        Section("axioms", "Axioms", [*axioms.entries], axioms.total, "gitbrain axiom list"),
        Section("alerts", "Alerts", [*alerts], len(alerts), "gitbrain doctor"),
        Section(
            "conflicts", "Conflicts (gitbrain resolve ID)", [*disputed[:most]], len(disputed), "gitbrain conflicts"
        ),
        Section("notes", "Notes (gitbrain note --ack ID)", [*inbox.entries], inbox.total, "gitbrain note --inbox"),
    ]
    sections += [*_where_work_stopped(view, most), *_owed(view, most)] if view.member else []
    changed = [
        entry for entry in view.select(Filter(types=("schema",)), _MOST_SCHEMAS, view.own).entries if entry.drift
    ]
    flagged = {entry.id for entry in changed}
    heading = "Schemas whose files have changed (gitbrain confirm ID, or supersede)"
    sections.append(Section("schemas", heading, [*changed], len(changed), "gitbrain review"))
    loaded = provenance.unless_loaded(view, Filter()).except_imports
    for name, heading, wanted, order, command in _MEMORY_SECTIONS:
        if name == "recent":
            sections.append(
                Section("standards", "Standards", [*standards[:most]], len(standards), "gitbrain standard list")
            )
        wanted = view.once_each(wanted._replace(except_imports=loaded), view.areas)
        pages = [view.select(wanted, most, [area], order) for area in view.areas]
        lists = [[entry for entry in page.entries if entry.id not in flagged] for page in pages]
        entries = [entry for found in lists for entry in found] if name == "directives" else _interleave(lists)
        total = sum(page.total - len(page.entries) for page in pages) + len(entries)
        sections.append(Section(name, heading, [*entries], total, f"gitbrain {command}"))
    return [section for section in sections if section.total]


def _where_work_stopped(view: View, most: int) -> list[Section]:
    last = list(islice(recaps.recaps(view, here_only=True), 1))
    kept = [Signal(f"{key} = {shorten(value, 200)}", "") for key, value in scratch.values(view).items()]
    return [
        Section("recap", "Where work stopped", [*last], len(last), "gitbrain recap"),
        Section("scratch", "Scratch (gitbrain scratch get KEY)", [*kept[:most]], len(kept), "gitbrain scratch list"),
    ]


def _owed(view: View, most: int) -> list[Section]:
    breaches = [entry for entry in series.overview(view, only_limited=True) if entry.breach]
    tasks, goals, leads = (
        listing.due(view, kinds.TASK, most),
        listing.goals(view, most),
        listing.due(view, kinds.LEAD, most),
    )
    shown = reminders.load(view) if tasks.entries else {}
    due = [task.having(reminder=(key := reminders.key(task)), shown=shown.get(key, 0)) for task in tasks.entries]
    return [
        Section(
            "measures",
            "Outside their limits (gitbrain measure series NAME)",
            [*breaches[:most]],
            len(breaches),
            "gitbrain measure list",
        ),
        Section("tasks", "Due tasks (gitbrain task done ID)", [*due], tasks.total, "gitbrain task list"),
        Section(
            "leads",
            "Due leads (gitbrain lead log ID TEXT --when WHEN)",
            [*leads.entries],
            leads.total,
            "gitbrain lead list",
        ),
        Section("goals", "Goals (gitbrain task list --goal ID)", [*goals.entries], goals.total, "gitbrain goal list"),
    ]


def _interleave(lists: list[list[Entry]]) -> list[Entry]:
    """Three of the project's own for each global one, so that neither hides the other."""
    weights = (1, 3)[-len(lists) :]
    placed = [
        ((rank + 1) * weight, entry)
        for entries, weight in zip(lists, weights, strict=False)
        for rank, entry in enumerate(entries)
    ]
    return [entry for _, entry in sorted(placed, key=lambda pair: pair[0])]


def _alerts(view: View) -> list[Signal]:
    alerts = [Signal(*alert) for alert in signals.alerts(view)]
    if conflicts.in_files(view) or conflicts.in_project(view):
        alerts.append(
            Signal("A sync kept two versions of a file or of the project's description", "gitbrain conflicts")
        )
    if problems := view.problems(view.in_sight):
        count = len(problems)
        alerts.append(
            Signal(f"{count} hand-edited file{'s need' if count > 1 else ' needs'} attention", "gitbrain doctor")
        )
    if view.ask(lambda caches: any(cache.duplicate_ids() for cache in caches)):
        alerts.append(Signal("Some files share an id", "gitbrain doctor --fix"))
    for brain in dict.fromkeys(area.brain for area in view.areas):
        try:
            brain.require_idle()
        except Refused as refusal:
            alerts.append(Signal(f"{refusal.message} Nothing can be stored", "gitbrain doctor"))
    return alerts

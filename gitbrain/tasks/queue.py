"""Tasks as a queue for agents that work side by side: what comes after what, what is ready, and who holds what."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from graphlib import CycleError, TopologicalSorter

from gitbrain.base import dates
from gitbrain.base.errors import Refused
from gitbrain.cache.filters import EVERYTHING, Filter
from gitbrain.cache.questions import Cache, Prerequisite
from gitbrain.doctor.findings import Finding
from gitbrain.projects import agents
from gitbrain.projects.view import View
from gitbrain.projects.writer import Writer, write
from gitbrain.records import states
from gitbrain.records.fields import Event
from gitbrain.records.kinds.task import CLAIMED, RELEASED, TASK, Task, claims_on
from gitbrain.records.record import Record
from gitbrain.records.results import Written
from gitbrain.records.states import OWED

_RENEWED_AFTER = timedelta(hours=1)


def ready(view: View) -> Filter:
    """The open tasks whose date has come, that wait for no other, and that nobody holds."""
    links = [link for link in _links(view) if link.status in OWED and link.first_status in OWED]
    dated = tuple({link.first for link in links if link.is_first_dated})
    firsts = view.select(Filter(TASK, live_only=False, ids=dated), EVERYTHING, view.own).entries if dated else []
    # A repeating task counts as done until its next run.
    resting = {task.id for task in firsts if task.status not in OWED}
    taken = {link.id for link in links if link.first not in resting} | {task.id for task in held(view)}
    return Filter(TASK, live_only=False, statuses=("open",), not_due_after=dates.now(), except_ids=tuple(taken))


def held(view: View) -> list[Task]:
    tasks = (view.entry(stored).of(Task) for stored in view.gather(Cache.claimed, view.own, TASK))
    return [task for task in tasks if task.holder]


def linked_ids(view: View) -> tuple[str, ...]:
    return tuple({id for link in _links(view) for id in (link.id, link.first)})


def notices(view: View) -> Iterator[tuple[str, str]]:
    """What only a merge or a hand edit can bring about, each with the command that mends it."""
    if circle := _circle((link.id, link.first) for link in _links(view) if {link.status, link.first_status} <= {*OWED}):
        text = f"Tasks {', '.join(circle)} wait for each other in a circle, so none gets ready"
        yield text, f"gitbrain task edit {circle[0]} --after none"
    for task in held(view):
        if task.rival_claims:
            text = (
                f"Task {task.id} was claimed on two machines. The earlier claim holds, and the other session must stop"
            )
            yield text, f"gitbrain task show {task.id}"


def check(view: View) -> Iterator[Finding]:
    """For doctor."""
    return (Finding("tasks", f"{text}.", f"Run `{command}`.", "notice") for text, command in notices(view))


def require_no_circle(writer: Writer, id: str, after: Sequence[str]) -> None:
    """Finished tasks count, since they can be reopened."""
    earlier: dict[str, list[str]] = {}
    for link in writer.ask(Cache.prerequisites, refresh=True):
        earlier.setdefault(link.id, []).append(link.first)
    reached, pending = set(), list(after)
    while pending:
        if (first := pending.pop()) == id:
            message = f"That would make a circle: task {id} would come after itself."
            raise Refused("circle", message, "Leave that --after out, or first take out a link that leads back.")
        if first not in reached:
            reached.add(first)
            pending += earlier.get(first, ())


def claim(view: View, id: str) -> Written:
    """The file is read and changed under the brain's lock, so of racing sessions one wins."""
    stored, session = view.locate(id, TASK), view.context.caller.session
    with write(view) as writer:

        def claimed(record: Record) -> Record:
            task = view.entry(stored._replace(record=record, status=TASK.status(record))).of(Task)
            if task.holder and session and task.holder.get("session") == session:
                return _renewed(writer, record, task.holder)
            _require_claimable(task)
            return _with_claim(writer, _released(writer, record, claims_on(record)))

        written = writer.finish("claim", writer.revise(stored, claimed))
    if session:
        agents.note_claim(view.home, session)
    return written


def release(view: View, id: str) -> Written:
    """A session gives up its own claim. A person, who has no session, ends anyone's."""
    stored, session = view.locate(id, TASK), view.context.caller.session
    with write(view) as writer:

        def released(record: Record) -> Record:
            standing = claims_on(record)
            own = [claim for claim in standing if claim.get("session") == session]
            if session and not own and not all(agents.has_lapsed(view.home, claim) for claim in standing):
                message = f"Task {record.id} is held by another session."
                raise Refused("task-claimed", message, "Leave it: the claim lapses once that session is silent.")
            return _released(writer, record, own or standing)

        return writer.finish("release", writer.revise(stored, released))


def _links(view: View) -> list[Prerequisite]:
    return view.gather(Cache.prerequisites, view.own, TASK)


def _circle(links: Iterable[tuple[str, str]]) -> list[str]:
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for id, first in links:
        sorter.add(id, first)
    try:
        sorter.prepare()
    except CycleError as error:
        return sorted(set(error.args[1]))
    return []


def _require_claimable(task: Task) -> None:
    hint = "Take another from `gitbrain task list --ready`."
    if task.holder:
        raise Refused("task-claimed", f"Task {task.id} is claimed already.", hint)
    if task.status != "open":
        raise Refused("task-not-ready", f"Task {task.id} is {task.status}.", hint)
    if task.blocked_by:
        raise Refused("task-not-ready", f"Task {task.id} comes after {', '.join(task.blocked_by[:5])}.", hint)


def _with_claim(writer: Writer, record: Record, **details: str | None) -> Record:
    return record.with_event(writer.event(CLAIMED, turn=states.next_turn(record), **details))


def _renewed(writer: Writer, record: Record, claim: Event) -> Record:
    if claim["at"] > dates.stamp(datetime.now(UTC) - _RENEWED_AFTER):
        return record
    return _with_claim(writer, record, undoes=claim.get("id"), since=claim.get("since", claim["at"]))


def _released(writer: Writer, record: Record, claims: list[Event]) -> Record:
    for claim in claims:
        record = record.with_event(writer.event(RELEASED, undoes=claim.get("id")))
    return record

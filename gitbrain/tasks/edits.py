"""Add and change tasks and goals."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from gitbrain.base import dates
from gitbrain.base.errors import BadInput
from gitbrain.memory.drafts import draft_from_text
from gitbrain.projects.view import View
from gitbrain.projects.writer import Writer, write
from gitbrain.records import states
from gitbrain.records.kind import Kind
from gitbrain.records.kinds.goal import GOAL
from gitbrain.records.kinds.task import TASK, due_of, due_stamp, is_resting, runs_done, series_of, task_state
from gitbrain.records.record import Record, check_text, clean_body
from gitbrain.records.results import Written
from gitbrain.tasks import queue, schedule

_NONE = ("none", "")


def add_task(
    view: View,
    title: str,
    *,
    body: str | None,
    when: str | None,
    owner: str,
    scope: str | None,
    goal: str | None,
    after: Sequence[str] = (),
) -> Written:
    check_text("scope", scope or "")
    draft = draft_from_text(title, body or "", scope=scope, owner=owner, **schedule.fields_for(view, when))
    draft = draft.updated(after=_task_ids(view, after))
    goal_id = view.locate(goal, GOAL).record.id if goal else None
    with write(view) as writer:
        draft = _in_plan(writer, draft, goal_id) if goal_id else draft
        return writer.store(TASK, draft)


def add_goal(view: View, title: str, body: str | None) -> Written:
    draft = draft_from_text(title, body or "")
    with write(view) as writer:
        return writer.store(GOAL, draft)


def change(
    view: View,
    id: str,
    kind: Kind,
    *,
    body: str | None,
    when: str | None,
    after: Sequence[str] = (),
    **given: str | None,
) -> Written:
    """An empty value clears a field. `after` adds to the tasks that it comes after, and "none" there clears them."""
    fields = {name: value for name, value in given.items() if value is not None}
    check_text("text", [*fields.values(), body or ""])
    changes = fields | schedule.fields_for(view, when, may_repeat=kind is TASK)
    if not (changes or after) and body is None:
        raise BadInput("usage", "There is nothing to change.", f"See `gitbrain {kind.noun} edit --help`.")
    if "title" in fields and not fields["title"].strip():
        raise BadInput("empty", f"A {kind.noun} needs a title.", "Give one, or leave the option out.")

    goal_id = view.locate(changes.pop("goal"), GOAL).record.id if changes.get("goal") else None

    earlier = _task_ids(view, [id for id in after if id.lower() not in _NONE])

    def changed(record: Record) -> Record:
        if after:
            queue.require_no_circle(writer, record.id, earlier)
            kept = [] if any(id.lower() in _NONE for id in after) else record.fields.get("after", [])
            record = record.updated(after=list(dict.fromkeys([*kept, *earlier])))
        if goal_id and goal_id != record.fields.get("goal"):
            record = _in_plan(writer, record, goal_id)
        return record.updated(**changes)._replace(body=record.body if body is None else clean_body(body))

    stored = view.locate(id, kind)
    with write(view) as writer:
        return writer.finish("edit", writer.revise(stored, changed))


def set_state(
    view: View, id: str, kind: Kind, state: str, when: str | None = None, *, is_sure: bool = False
) -> Written:
    """Any state can follow any other. `when` is the day to chase a waiting task.

    `is_sure` if the caller has seen which run is next, and so means to finish it even on the day of the last.
    """
    until = schedule.fields_for(view, when, may_repeat=False).get("due")
    stored = view.locate(id, kind)
    verb = {"open": "reopen", "waiting": "wait", "dropped": "drop"}.get(state, state)
    with write(view) as writer:

        def changed(record: Record) -> Record:
            is_run = state == "done" and kind is TASK
            record = _finished(writer, record, is_sure) if is_run else _moved(writer, record, state)
            return _put_off(writer, record, until) if until else record

        return writer.finish(verb, writer.revise(stored, changed))


def snooze(view: View, id: str, when: str) -> Written:
    until = schedule.fields_for(view, when, may_repeat=False).get("due")
    if not until or datetime.fromisoformat(until) <= datetime.now(UTC):
        raise BadInput("bad-date", "A snooze must end in the future.", 'Try "tomorrow 9am".')
    stored = view.locate(id, TASK)
    with write(view) as writer:

        def changed(record: Record) -> Record:
            is_owed = task_state(record) in states.OWED
            return _put_off(writer, record if is_owed else _moved(writer, record, "open"), until)

        return writer.finish("snooze", writer.revise(stored, changed))


def keep(view: View, id: str) -> Written:
    """Answer a reminder without changing the task."""
    stored = view.locate(id, TASK)
    with write(view) as writer:
        return writer.finish("keep", writer.revise(stored, partial(_with_event, writer, kind="kept")))


def _task_ids(view: View, given: Sequence[str]) -> list[str]:
    ids = (id for listed in given for id in listed.replace(",", " ").split() or [listed])
    return list(dict.fromkeys(view.locate(id, TASK).record.id for id in ids))


def _in_plan(writer: Writer, task: Record, goal_id: str) -> Record:
    last = writer.ask(lambda cache: cache.last_step(goal_id))
    return task.updated(goal=goal_id, step=last + 1)


def _with_event(writer: Writer, record: Record, kind: str, **details: str | None) -> Record:
    return record.with_event(writer.event(kind, turn=states.next_turn(record), **details))


def _moved(writer: Writer, record: Record, state: str) -> Record:
    if states.last_state(record) == state:
        return record
    # Reopening a repeating task undoes its last completed run, unless the next run is already due.
    for run in runs_done(record) if state == "open" and is_resting(record, writer.clock.zone) else ():
        if states.turn_of(run) == max(map(states.turn_of, runs_done(record))):
            record = _with_event(writer, record, "open", undoes=run.get("id"))
    return record if states.last_state(record) == state else _with_event(writer, record.updated(status=None), state)


def _finished(writer: Writer, record: Record, is_sure: bool) -> Record:
    due = due_of(record, writer.clock.zone)
    if "repeat" not in record.fields or due is None:
        return _moved(writer, record, "done")
    # A second `done` on the same day must not complete the next run too.
    today = writer.clock.day_of(dates.now())
    was_done_today = any(writer.clock.day_of(run["at"]) == today for run in runs_done(record) if "at" in run)
    if was_done_today and due > datetime.now(UTC) and not is_sure:
        return _moved(writer, record, "done")
    # Record the run under its scheduled time, even if it was snoozed.
    unsnoozed = record.updated(events=[e for e in record.fields.get("events", ()) if e.get("kind") != "snoozed"])
    details = {"series": series_of(record), "for": due_stamp(unsnoozed, writer.clock.zone)}
    return _with_event(writer, record.updated(status=None), "done", **details)


def _put_off(writer: Writer, record: Record, until: str) -> Record:
    """For a repeating task, only this run moves."""
    if "repeat" in record.fields:
        return _with_event(writer, record, "snoozed", series=series_of(record), until=until)
    return record.updated(due=until)

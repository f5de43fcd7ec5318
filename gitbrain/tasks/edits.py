"""Add and change tasks and goals."""

from datetime import UTC, datetime
from functools import partial

from gitbrain.base import dates
from gitbrain.base.errors import BadInput
from gitbrain.memory.drafts import check_text, draft_from_text
from gitbrain.projects.view import View
from gitbrain.projects.writer import Writer
from gitbrain.records import kinds, states
from gitbrain.records.entry import Entry
from gitbrain.records.record import Record, clean_body
from gitbrain.tasks import schedule


def add_task(
    view: View, title: str, *, body: str | None, when: str | None, owner: str, scope: str | None, goal: str | None
) -> Entry:
    check_text("scope", scope or "")
    draft = draft_from_text(title, body or "", scope=scope, owner=owner, **schedule.fields_for(view, when))
    goal_id = view.locate(goal, kinds.GOAL).record.id if goal else None
    with view.write() as writer:
        draft = _in_plan(writer, draft, goal_id) if goal_id else draft
        return writer.store(kinds.TASK, draft)


def add_goal(view: View, title: str, body: str | None) -> Entry:
    draft = draft_from_text(title, body or "")
    with view.write() as writer:
        return writer.store(kinds.GOAL, draft)


def change(view: View, id: str, kind: kinds.Kind, *, body: str | None, when: str | None, **given: str | None) -> Entry:
    """An empty value clears a field."""
    fields = {name: value for name, value in given.items() if value is not None}
    check_text("text", [*fields.values(), body or ""])
    changes = fields | schedule.fields_for(view, when, may_repeat=kind is kinds.TASK)
    if not changes and body is None:
        raise BadInput("usage", "There is nothing to change.", f"See `gitbrain {kind.noun} set --help`.")
    if "title" in fields and not fields["title"].strip():
        raise BadInput("empty", f"A {kind.noun} needs a title.", "Give one, or leave the option out.")

    goal_id = view.locate(changes.pop("goal"), kinds.GOAL).record.id if changes.get("goal") else None

    def changed(record: Record) -> Record:
        if goal_id and goal_id != record.fields.get("goal"):
            record = _in_plan(writer, record, goal_id)
        return record.updated(**changes)._replace(body=record.body if body is None else clean_body(body))

    stored = view.locate(id, kind)
    with view.write() as writer:
        return writer.finish("edit", writer.revise(stored, changed))


def set_state(view: View, id: str, kind: kinds.Kind, state: str, when: str | None = None) -> Entry:
    """Any state can follow any other. `when` is the day to chase a waiting task."""
    until = schedule.fields_for(view, when, may_repeat=False).get("due")
    stored = view.locate(id, kind)
    verb = {"open": "reopen", "waiting": "wait", "dropped": "drop"}.get(state, state)
    with view.write() as writer:

        def changed(record: Record) -> Record:
            is_run = state == "done" and kind is kinds.TASK
            record = _finished(writer, record) if is_run else _moved(writer, record, state)
            return _put_off(writer, record, until) if until else record

        return writer.finish(verb, writer.revise(stored, changed))


def snooze(view: View, id: str, when: str) -> Entry:
    until = schedule.fields_for(view, when, may_repeat=False).get("due")
    if not until or datetime.fromisoformat(until) <= datetime.now(UTC):
        raise BadInput("bad-date", "A snooze must end in the future.", 'Try "tomorrow 9am".')
    stored = view.locate(id, kinds.TASK)
    with view.write() as writer:

        def changed(record: Record) -> Record:
            is_owed = states.task_state(record) in states.OWED
            return _put_off(writer, record if is_owed else _moved(writer, record, "open"), until)

        return writer.finish("snooze", writer.revise(stored, changed))


def keep(view: View, id: str) -> Entry:
    """Answer a reminder without changing the task."""
    stored = view.locate(id, kinds.TASK)
    with view.write() as writer:
        return writer.finish("keep", writer.revise(stored, partial(_with_event, writer, kind="kept")))


def _in_plan(writer: Writer, task: Record, goal_id: str) -> Record:
    last = writer.ask(lambda cache: cache.value("SELECT max(position) FROM records WHERE parent = ?", goal_id))
    return task.updated(goal=goal_id, step=(last or 0) + 1)


def _with_event(writer: Writer, record: Record, kind: str, **details: str | None) -> Record:
    return record.with_event(writer.event(kind, turn=states.next_turn(record), **details))


def _moved(writer: Writer, record: Record, state: str) -> Record:
    if states.last_state(record) == state:
        return record
    # Reopening a repeating task takes back its last run, unless the next has come anyway.
    is_resting = state == "open" and states.derived_fields(record).get("status") == "done"
    for run in states.runs_done(record) if is_resting else ():
        if states.turn_of(run) == max(map(states.turn_of, states.runs_done(record))):
            record = _with_event(writer, record, "open", undoes=run.get("id"))
    return record if states.last_state(record) == state else _with_event(writer, record.updated(status=None), state)


def _finished(writer: Writer, record: Record) -> Record:
    due = states.due_of(record)
    if "repeat" not in record.fields or due is None:
        return _moved(writer, record, "done")
    # Saying it twice in a day must not use up the next run too.
    today = dates.local_day(dates.now())
    was_done_today = any(dates.local_day(run["at"]) == today for run in states.runs_done(record) if "at" in run)
    if was_done_today and due > datetime.now(UTC):
        return _moved(writer, record, "done")
    # The run that this answers is the scheduled one, however far it was snoozed.
    unsnoozed = record.updated(events=[e for e in record.fields.get("events", ()) if e.get("kind") != "snoozed"])
    details = {"series": states.series_of(record), "for": states.due_stamp(unsnoozed)}
    return _with_event(writer, record.updated(status=None), "done", **details)


def _put_off(writer: Writer, record: Record, until: str) -> Record:
    """For a repeating task, only this run moves."""
    if "repeat" in record.fields:
        return _with_event(writer, record, "snoozed", series=states.series_of(record), until=until)
    return record.updated(due=until)

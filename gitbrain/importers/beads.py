"""Read the JSON Lines of beads, an issue tracker for agents, as tasks."""

import json
from functools import partial
from typing import Any, NamedTuple

from gitbrain.base import dates
from gitbrain.base.errors import Unreadable
from gitbrain.base.text import digest, shorten
from gitbrain.cache.questions import Cache
from gitbrain.importers import extras, stores
from gitbrain.importers.jsonl import Incoming
from gitbrain.importers.source import Source, read_date
from gitbrain.projects.view import View
from gitbrain.projects.writer import Writer, write
from gitbrain.records import states
from gitbrain.records.fields import EMPTY, clean_field
from gitbrain.records.kinds.task import CLAIMED, RELEASED, TASK, claims_on
from gitbrain.records.record import Record, derived_id, new_record

BEADS = "beads"
_STATES = {"closed": "done", "tombstone": "dropped", "deferred": "waiting", "blocked": "waiting"}
_IN_HAND = ("in_progress", "hooked")
_BLOCKING = ("blocks", "conditional-blocks", "waits-for")
_SECTIONS = {"design": "Design", "acceptance_criteria": "Acceptance criteria", "notes": "Notes"}
_READ = ("id", "title", "description", "labels", "comments", "dependencies", "created_at", "_type", *_SECTIONS)
_COMPUTED = ("content_hash", "dependency_count", "dependent_count", "comment_count", "is_blocked")


class Issue(NamedTuple):
    id: str
    """As beads has it, like those in `after`."""
    record: Record
    after: list[str]
    parents: list[str]
    has_known_blocker: bool = False

    @property
    def status(self) -> str:
        return str(self.record.fields.get("original_status", "open")).lower()


def read(source: Source) -> tuple[list[Issue], list[Incoming]]:
    """Also returns the memories that an export may hold."""
    issues, memories = {}, []
    for number, data in stores.objects(source.text):
        try:
            if data.get("_type") == "memory":
                key = str(data.get("key") or "")
                memories.append(source.memory(source.prefix(BEADS), key, "", str(data.get("value") or key)))
            elif "_schema" not in data:
                issue = _issue(data)
                issues[issue.id] = issue
        except Unreadable as error:
            raise Unreadable(f"line {number}: {error}") from None
    linked = (issue._replace(after=_with_inherited(issue, issues)) for issue in issues.values())
    return [issue._replace(has_known_blocker=any(id in issues for id in issue.after)) for issue in linked], memories


def import_tasks(view: View, issues: list[Issue], *, dry_run: bool) -> dict[str, Any]:
    """A task changes at a later import only if its issue has, so what was done here meanwhile stands."""
    if dry_run:
        present = {stored.record.fields.get("original_id") for stored in view.gather(Cache.everything, view.own)}
        fresh = [issue for issue in issues if issue.id not in present]
        preview = [{"title": shorten(view.context.redactor().text(i.record.title), 120)} for i in fresh[:50]]
        return {"imported": len(fresh), "skipped": len(issues) - len(fresh), "preview": preview}
    added = updated = 0
    with write(view) as writer:
        ids = {id: derived_id(writer.area.key, BEADS, id) for issue in issues for id in (issue.id, *issue.after)}
        known = {outline.id for outline in writer.ask(Cache.outlines, refresh=True)}
        for issue in view.context.track(issues, len(issues), "Importing"):
            draft = issue.record.updated(id=ids[issue.id], after=[ids[id] for id in issue.after])
            draft = draft.updated(beads_hash=digest(json.dumps(draft, sort_keys=True)))
            if draft.id not in known and not writer.is_purged(draft.id):
                writer.add(TASK, _in_its_state(writer, issue, writer.signed(draft)))
                added += 1
            for stored in writer.with_id(draft.id) if draft.id in known else ():
                if stored.record.fields.get("beads_hash") != draft.fields["beads_hash"]:
                    writer.revise(stored, partial(_updated, writer, issue, draft, set(ids.values())))
                    updated += 1
        writer.commit("import", f"{added} tasks")
        report = {"imported": added, "skipped": len(issues) - added, "updated": updated, "redacted": writer.redacted}
    return report | {"project": writer.area.label}


def _issue(data: dict[str, Any]) -> Issue:
    if not all(isinstance(data.get(key), str) and data[key].strip() for key in ("id", "title")):
        raise Unreadable("an issue needs an id and a title")
    links = [
        (str(link.get("type") or "blocks"), str(link.get("depends_on_id"))) for link in _each(data, "dependencies")
    ]
    parts = [data.get("description"), *(f"## {name}\n\n{data[k]}" for k, name in _SECTIONS.items() if data.get(k))]
    parts += (f"## Comment by {said.get('author')}\n\n{said.get('text')}" for said in _each(data, "comments"))
    fields = {"title": " ".join(data["title"].split()), "owner": "agent", "original_id": data["id"]}
    fields |= {"tags": clean_field("tags", data.get("labels")), "created": read_date(data.get("created_at"))}
    fields |= {"due": read_date(data.get("defer_until")), "dependencies": [" ".join(link) for link in links]}
    for key, value in stores.without(data, *_READ, *_COMPUTED).items():
        if value not in EMPTY:
            fields[extras.free_name(key, {*TASK.fields, *fields, "status", "when", "tag", "ref"})] = extras.storable(
                value
            )
    record = new_record(fields, "\n\n".join(str(part) for part in parts if part))
    extras.require_room(record)
    parents = [id for kind, id in links if kind == "parent-child"]
    return Issue(data["id"], record, [id for kind, id in links if kind in _BLOCKING], parents)


def _each(data: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = data.get(key) or []
    if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
        raise Unreadable(f"{key} is not a list of objects")
    return items


def _with_inherited(issue: Issue, issues: dict[str, Issue]) -> list[str]:
    """In beads a child does not wait for its parent, but for all that its parent waits for."""
    family = [issue.id]
    for id in family:
        family += [parent for parent in issues[id].parents if parent in issues and parent not in family]
    inherited = (first for id in family[1:] for first in issues[id].after if issue.id != first)
    # A parent that waits for its own children must not make them wait for each other.
    outside = {first for first in inherited if first not in issues or set(family).isdisjoint(issues[first].parents)}
    return list(dict.fromkeys([*issue.after, *sorted(outside)]))


def _in_its_state(writer: Writer, issue: Issue, record: Record) -> Record:
    fields = issue.record.fields
    # One that is blocked by other issues opens by itself here, once they are done.
    state = "open" if issue.status == "blocked" and issue.has_known_blocker else _STATES.get(issue.status, "open")
    at = _date_in(fields, "closed_at" if state == "done" else "updated_at")
    if states.last_state(record) != state:
        record = record.updated(status=None).with_event(writer.event(state, turn=states.next_turn(record), at=at))
    for claim in (claim for claim in claims_on(record) if claim.get("agent") == BEADS):
        record = record.with_event(writer.event(RELEASED, undoes=claim.get("id")))
    if issue.status in _IN_HAND:
        # The same event for everyone who imports this, or a merge would find rival claims.
        turn, holder = str(states.next_turn(record)), str(fields.get("assignee") or BEADS)
        claim = {"id": derived_id(issue.id, at, turn), "kind": CLAIMED, "at": at, "by": holder, "agent": BEADS}
        record = record.with_event(claim | {"turn": turn})
    return record


def _date_in(fields: dict[str, Any], key: str) -> str:
    try:
        return read_date(fields.get(key)) or dates.now()
    except Unreadable:
        return dates.now()


def _updated(writer: Writer, issue: Issue, draft: Record, in_source: set[str], present: Record) -> Record:
    """Links to tasks that beads does not know stay, and so does the state unless the issue's has changed."""
    own_links = [id for id in present.fields.get("after", ()) if id not in in_source]
    cleared = dict.fromkeys(
        ["assignee", "dependencies", "defer_until", *(["due"] if "defer_until" in present.fields else ())]
    )
    record = present.updated(**cleared | draft.fields | {"after": [*draft.fields.get("after", ()), *own_links]})
    record = record._replace(body=draft.body)
    has_moved = present.fields.get("original_status") != draft.fields.get("original_status")
    return _in_its_state(writer, issue, record) if has_moved else record

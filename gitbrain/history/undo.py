"""Revert a commit, or all that one session wrote, as a new commit."""

import os
import sys
from datetime import UTC, datetime
from typing import NamedTuple

from gitbrain.base import dates
from gitbrain.base.errors import BadInput, GitbrainError, Refused, counted
from gitbrain.base.system import ancestors
from gitbrain.cache.questions import Cache
from gitbrain.cache.rows import Stored
from gitbrain.git.blobs import blob_on_disk
from gitbrain.home.brain import SEEN
from gitbrain.memory import lessons
from gitbrain.merge.records import merge
from gitbrain.projects import changes
from gitbrain.projects import writer as writing
from gitbrain.projects.changes import MOVES, Change, RecordChange
from gitbrain.projects.view import View
from gitbrain.projects.writer import Writer
from gitbrain.records import layout
from gitbrain.records.kinds.memory import MEMORY
from gitbrain.records.kinds.note import NOTE
from gitbrain.records.kinds.secret import SECRET
from gitbrain.records.record import Record

REMOVES, REVERTS = "removes", "reverts"
_UNDONE = "undone"
_IMPLIED = ("created", "author")
_FEW = 1000
_WRITE_SECONDS = 1
"""A commit's files are put in place a moment after it is made."""


class Step(NamedTuple):
    """What undoing does to one record."""

    item: RecordChange
    present: Stored | None
    result: Record | None
    left: list[str]
    """The fields that were changed again later, and stay."""


def find(view: View, commit: str | None, session: str | None) -> list[Change]:
    """The changes to undo, newest first. With neither argument, this project's last."""
    if session is not None:
        found = list(changes.changes(view, lambda heading: heading.is_of(session) and heading.verb not in MOVES))
        found += (one for one in changes.kept_here(view) if one.heading.is_of(session) and _is_as_added(one))
        found = [change for change in found if change.heading.session == session] or found
        if len({change.heading.session for change in found}) > 1:
            raise BadInput("ambiguous-session", "Several sessions start that way.", "Give more of its name.")
    else:
        last = changes.one_commit(view, commit) if commit else _last(view)
        if last and not commit and not last.records[0].area.is_project:
            hint = f"To undo it all the same, name it: `gitbrain undo {str(last.heading.commit)[:10]} --apply`."
            raise BadInput("ambiguous-change", "The last change is a global one, which may be another project's.", hint)
        if last and not commit and last.heading.author.casefold() not in view.home.own_names:
            hint = f"To undo it all the same, name it: `gitbrain undo {str(last.heading.commit)[:10]} --apply`."
            raise BadInput("ambiguous-change", "The last change is another author's.", hint)
        found = [last] if last else []
    for heading, *_ in found:
        if heading.verb in MOVES:
            hint = (
                f"Use `gitbrain {MOVES[heading.verb]}`." if MOVES[heading.verb] else "Retract single records instead."
            )
            raise Refused("not-undoable", f"That commit is a {heading.verb}, which moves a whole project.", hint)
    allowed = [_only_mine(view, change) for change in found]
    if not any(change.records for change in allowed):
        raise GitbrainError("not-found", "There is no such change for this project to undo.", "See `gitbrain log`.")
    return [change for change in allowed if change.records]


def plan(view: View, found: list[Change]) -> list[Step]:
    steps: dict[tuple[str, str], Step] = {}
    items = [item for change in found for item in change.records]
    for item, present in zip(items, _present(view, items), strict=True):
        key = item.area.key, item.record.id
        if key not in steps:
            steps[key] = Step(item, present, present.record if present else None, [])
        steps[key] = _reverted(steps[key]._replace(item=item))
    return [step for step in steps.values() if step.result != (step.present and step.present.record) or step.left]


def outlook(view: View, found: list[Change]) -> str | None:
    """REMOVES if undoing takes a record away, later changes too. REVERTS if those stay. None if nothing is left."""
    mine = [_only_mine(view, change) for change in found if change.heading.verb not in MOVES]
    steps = [step for step in plan(view, mine) if step.result != (step.present and step.present.record)]
    steps = [step for step in steps if step.result or not _was_undone(step)]
    return None if not steps else REVERTS if all(step.result for step in steps) else REMOVES


def _was_undone(step: Step) -> bool:
    return bool(step.present and any(event.get("why") == _UNDONE for event in step.present.record.events("retracted")))


def undo(view: View, found: list[Change]) -> list[Step]:
    done = []
    areas = list(dict.fromkeys(item.area for change in found for item in change.records))
    # The shared areas first: they are the ones that may refuse.
    for area in sorted(areas, key=lambda area: area.is_project):
        with writing.in_project(view) if area.is_project else writing.in_shared(view, area, discloses=False) as writer:
            view.scan_again(area)
            steps = [step for step in plan(view, found) if step.item.area == area]
            leaving = {step.item.record.id for step in steps if step.result is None}
            copied = set(writer.ask(Cache.duplicate_ids))
            for step in view.context.track(steps, len(steps), "Undoing") if len(steps) > _FEW else steps:
                _carry_out(writer, step, _is_built_on(step, leaving, copied))
            what = counted(len(found), "commit") if len(found) > 1 else (found[0].heading.commit or "hand edits")[:12]
            writer.commit("undo", what)
        done += steps
    removed = {step.item.record.id for step in done if step.result is None}
    orphans = [copy for copy in lessons.copies(view) if copy.record.fields["copy_of"] in removed]
    lessons.withdraw(view, [(copy, "its original was undone") for copy in orphans], discloses=False)
    lessons.withdraw_outdated(view)
    return done


def _last(view: View) -> Change | None:
    """The last commit, or the hand edits made after it."""
    last = next(changes.changes(view, areas=view.own + view.common), None)
    for by_hand in changes.uncommitted(view, view.own + view.common):
        if newer := [item for item in by_hand.records if not (last and _is_older(_time_of(view, item), last))]:
            own = by_hand._replace(records=[item for item in newer if item.area.is_project])
            if plan(view, [own]):
                return own
            message = "The last change is a hand edit that is global, unreadable, or changes nothing in a record."
            hint = "Take that back by hand, or with git. To undo a commit, name one from `gitbrain log`."
            raise BadInput("ambiguous-change", message, hint)
    kept = max(changes.kept_here(view), key=_written_at, default=None)
    if kept is None or (last and _is_older(_written_at(kept), last)):
        return last
    if not _is_as_added(kept):
        message = "The last change was to a secret or a trait, of which a team's brain keeps no earlier version."
        raise BadInput("ambiguous-change", message, "Set it again. To undo a commit, name one from `gitbrain log`.")
    return kept


def _is_as_added(kept: Change) -> bool:
    """False for a record that may have replaced an earlier version, so that removing it would undo too much."""
    item = kept.records[0]
    return item.area.kind_of(item.path) is not SECRET and "events" not in item.record.fields


def _written_at(kept: Change) -> float:
    return os.path.getmtime(kept.records[0].area.file(kept.records[0].path))


def _is_older(edited: float, commit: Change) -> bool:
    # A commit's time is in whole seconds. The SEEN mark's is finer, but any project's write moves it. So test both.
    is_before_mark = edited <= (commit.records[0].area.brain.mark_time(SEEN) or 0)
    return is_before_mark and dates.stamp(datetime.fromtimestamp(edited - _WRITE_SECONDS, UTC)) <= commit.heading.at


def _time_of(view: View, hand_edit: RecordChange) -> float:
    """When the edit was made. The file's ctime alone does not tell, since a chmod or a backup changes that too."""
    path = hand_edit.area.file(hand_edit.path)
    folder = os.lstat(next(filter(os.path.lexists, ancestors(os.path.dirname(path)))))
    if not os.path.lexists(path):
        return folder.st_mtime
    file = os.lstat(path)
    # On Windows, ctime is when the file was made.
    changed = folder.st_mtime if sys.platform == "win32" else file.st_ctime
    written = dates.stamp(datetime.fromtimestamp(file.st_mtime + _WRITE_SECONDS, UTC))
    committed = changes.log(view, hand_edit.record.id, None, None, 1) if hand_edit.before else []
    if committed and written < committed[0].heading.at:
        return changed  # An old copy was put in its place, with its old time.
    # A file that was moved here keeps its old mtime, but the move updates its ctime and its folder's mtime.
    return max(file.st_mtime, min(changed, folder.st_mtime))


def _present(view: View, items: list[RecordChange]) -> list[Stored | None]:
    """Each one's record as it now is. Of two files with one id, the one that changed."""

    def question(caches: list[Cache]) -> list[Stored | None]:
        by_key = {cache.area.key: cache for cache in caches}
        found = ((item.path, by_key[item.area.key].with_id(item.record.id)) for item in items)
        return [min(files, key=lambda stored: stored.path != path, default=None) for path, files in found]

    return view.ask(question, list(dict.fromkeys(item.area for item in items)))


def _only_mine(view: View, change: Change) -> Change:
    return change._replace(records=[item for item in change.records if _is_mine(view, item)])


def _is_mine(view: View, item: RecordChange) -> bool:
    """False for a note's arrival, another project's lesson, and another project's verdict on a global memory."""
    if item.area.kind_of(item.path) is NOTE:
        return item.action == "changed"
    if item.before and item.after and item.before.updated(events=None) == item.after.updated(events=None):
        added = [e for e in item.after.fields.get("events", ()) if e not in item.before.fields.get("events", ())]
        if added and all("seat" in event for event in added):
            return all(view.holds_seat(event["seat"], item.record.id) or event["seat"] == "none" for event in added)
    return item.area.is_project or item.record.fields.get("origin") in (None, *view.ids)


def _reverted(step: Step) -> Step:
    item, now = step.item, step.result
    if changes.unreadable_blob(item.before):
        return step._replace(left=[*step.left, "text, since the earlier file cannot be read"])
    if now is None and _is_still_broken(item):
        return step._replace(result=item.before)
    if item.after is None:
        return step._replace(result=now or item.before)
    if now is None or item.before is None:
        return step._replace(result=None)
    result, overruled = merge(item.after, now, item.before, item.area.kind_of(item.path) or MEMORY)
    added = item.after.fields.keys() - item.before.fields.keys() - {"id", *_IMPLIED}
    overruled |= {name: None for name in sorted(added) if not isinstance(result.fields.get(name, []), list)}
    # The first write to a hand-written file adds an id and a date. Undo keeps them, since links may need them.
    kept = {name: now.fields[name] for name in _IMPLIED if name in now.fields and name not in result.fields}
    return step._replace(result=result._replace(fields=result.fields | kept), left=[*step.left, *overruled])


def _is_still_broken(item: RecordChange) -> bool:
    blob = changes.unreadable_blob(item.after)
    return bool(blob and (blob_on_disk(item.area.file(item.path)) or "").startswith(blob))


def _is_built_on(step: Step, leaving: set[str], copied: set[str]) -> bool:
    """True if a record that stays supersedes it, or a stray copy would take the place of its own file."""
    if step.present and not leaving.issuperset(step.present.superseded_by):
        return True
    return step.item.record.id in copied and not layout.is_named_by_hand(step.item.path, step.item.record)


def _carry_out(writer: Writer, step: Step, is_built_on: bool) -> None:
    item, present, result, _ = step
    if present is None:
        if result and item.old_content:
            writer.put_back(item.path, item.old_content, result, replacing=_is_still_broken(item))
    elif result is not None:
        writer.revise(present, lambda _: result)
    elif is_built_on:
        # Retract rather than remove: a later correction links to it, and what it replaced must stay superseded.
        writer.revise(present, lambda record: writer.retracted(record, _UNDONE))
    else:
        writer.remove(present)

"""A team's bundle: chosen memories in a file that is committed with the code.

One memory a line, in order of id, so that it diffs and merges as text.
"""

import json
import os
from collections.abc import Callable, Sequence
from typing import Any

from gitbrain.base.errors import GitbrainError, Refused, Unreadable
from gitbrain.cache.filters import EVERYTHING, Filter
from gitbrain.importers import extras, stores
from gitbrain.importers.jsonl import Incoming
from gitbrain.importers.source import Source
from gitbrain.memory.provenance import RECAP
from gitbrain.projects import outside, paths
from gitbrain.projects.view import BUNDLE, View
from gitbrain.records.entry import Entry
from gitbrain.records.fields import read_fields
from gitbrain.records.kinds.memory import MEMORY

MARK, VERSION = "gitbrain_bundle", 1
_FIELDS = ("title", "type", "rule", "scope", "tags", "why", "refs", "source", "created", "author")


def read(source: Source, warn: Callable[[str], None]) -> list[Incoming]:
    """Links and events are kept only as extra fields, so that a bundle cannot end one of the reader's memories."""
    found = []
    for id, data in _entries(source.text).items():
        fields, flaws = read_fields({name: data.get(name) or "" for name in _FIELDS}, MEMORY.fields)
        title, body = fields.pop("title", ""), str(data.get("body") or "")
        if flaws or not (title or body):
            raise Unreadable(f"entry {id[:40]}: {(flaws or ['it has no text'])[0]}")
        fields["refs"] = [ref for ref in fields.get("refs", ()) if not os.path.isabs(ref) and ".." not in ref]
        item = source.memory(source.prefix(BUNDLE), id, title, body, **fields)._replace(foreign_id=id)
        found.append(extras.kept(item, stores.without(data, "id", "body", *_FIELDS)))
    return found


def write(view: View, file: str, ids: Sequence[str], wanted: Filter, *, allow_outside: bool) -> dict[str, Any]:
    """Add the chosen memories, bring this project's other entries up to date, and keep everyone else's."""
    view.require_member()
    mine = {e.id: e for e in view.select(Filter(live_only=False), EVERYTHING, view.own).entries}
    chosen = [view.get(id, MEMORY) for id in ids]
    # An imported memory may come from a personal file, so it goes in only when it is named by id.
    chosen = chosen or [
        entry for entry in view.select(wanted, EVERYTHING, view.own).entries if not entry.own["imported"]
    ]
    if unfit := [entry.id for entry in chosen if ids and not (entry.id in mine and _is_fit(entry))]:
        hint = "A bundle takes this project's live memories, but no saved recap, and nothing that came from a bundle."
        raise Refused("not-for-bundle", f"{unfit[0]} cannot go into a bundle.", hint)
    report: dict[str, Any] = {}

    def updated(present: bytes) -> str:
        try:
            before = _entries(present.decode("utf-8-sig")) if present.strip() else {}
        except ValueError as error:
            cause = "it is not UTF-8 text" if isinstance(error, UnicodeError) else error
            raise Refused(
                "not-ours", f"{file} is no bundle that can be updated: {cause}.", "Correct it, or choose another name."
            ) from None
        # A correction takes the place of what it supersedes.
        ours = [*before, *(entry.id for entry in chosen)]
        for id in ours:
            ours += [new for new in (mine[id].superseded_by if id in mine else ()) if new not in ours]
        after = {id: data for id, data in before.items() if id not in mine}
        after |= {id: _line(view, mine[id]) for id in ours if id in mine and _is_fit(mine[id])}
        changed = sum(after[id] != before[id] for id in after.keys() & before.keys())
        report.update(entries=len(after), added=len(after.keys() - before.keys()), changed=changed)
        report.update(removed=len(before.keys() - after.keys()))
        report.update(outside_paths=sum(paths.OUTSIDE in str(after[id]) for id in after.keys() - before.keys()))
        lines = [{MARK: VERSION}, *(after[id] for id in sorted(after))]
        return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)

    return {"path": outside.update(view, file, updated, allow_outside=allow_outside), **report}


def _is_fit(entry: Entry) -> bool:
    return entry.status == "live" and not (entry.own["imported"] or "").startswith((f"{BUNDLE}:", f"{RECAP}:"))


def _line(view: View, entry: Entry) -> dict[str, Any]:
    def clean(value: Any) -> Any:
        root = view.resolution.place.directory
        return list(map(clean, value)) if isinstance(value, list) else paths.without_outside(root, value)

    values = {name: clean(value) for name in (*_FIELDS, "body") if (value := getattr(entry, name))}
    return {"id": entry.id} | {
        name: value for name, value in values.items() if value != paths.OUTSIDE or name == "title"
    }


def _entries(text: str) -> dict[str, dict[str, Any]]:
    (_, header), *lines = list(stores.objects(text)) or [(0, {})]
    if type(header.get(MARK)) is not int:
        raise Unreadable("its first line does not say that it is a gitbrain bundle")
    if header[MARK] > VERSION:
        raise GitbrainError("newer-format", "The bundle was written by a newer gitbrain.", "Upgrade gitbrain.")
    if nameless := [number for number, data in lines if not isinstance(data.get("id"), str) and MARK not in data]:
        raise Unreadable(f"line {nameless[0]} has no id")
    return {data["id"]: data for _, data in lines if MARK not in data}

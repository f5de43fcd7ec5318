"""The memories that are tied to files."""

import os
import re
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from gitbrain.cache import cues
from gitbrain.cache.filters import Filter
from gitbrain.home.brain import Area
from gitbrain.memory.recall import snippet
from gitbrain.memory.strength import MOST
from gitbrain.past.shown import EDITED
from gitbrain.projects.drift import causes
from gitbrain.projects.view import View
from gitbrain.records.entry import Entry
from gitbrain.records.fields import split_ref
from gitbrain.records.record import Record
from gitbrain.records.results import Hit

_MOST_NAMING = 10
_BY_NAME = 0.9
_MOST_PATHS, _MOST_CHARACTERS = 3, 2000


class Touched(NamedTuple):
    entry: Entry
    drift: dict[str, Any]

    @property
    def id(self) -> str:
        """It is told once, though the memory itself may have been offered already."""
        return f"{EDITED} {self.entry.id}"


def nearest_first(view: View, files: Sequence[str], wanted: Filter) -> list[cues.Tie]:
    paths = [*files, *(old for file in files for old in view.formerly(file))]
    reader = [*view.ids, *(area.key for area in view.inherited)]
    found = view.gather(lambda cache: cues.ties(cache, _as_seen_from(view, cache.area, paths), wanted, reader))
    found = [tie._replace(path=view.renamed.get(tie.path, tie.path)) for tie in found]
    found.sort(key=lambda tie: (tie.worth, tie.id), reverse=True)
    return sorted(found, key=lambda tie: tie.distance)


def _as_seen_from(view: View, area: Area, paths: list[str]) -> list[str]:
    """The refs of a project around this one start at its own root."""
    root = next((place for member, place in view.resolution.around if member.project.id == area.key), None)
    if root is None:
        return paths
    folder = os.path.relpath(view.resolution.place.directory, root.directory).replace(os.sep, "/")
    return [f"{folder}/{path}" for path in paths]


def for_files(view: View, files: Sequence[str], wanted: Filter) -> list[Hit]:
    """Those tied to a file by a ref, a glob or its path in their text, and then those tied to a folder above it."""
    ties = nearest_first(view, files, wanted)[:MOST]
    entries = view.select(wanted._replace(ids=tuple(tie.id for tie in ties)), 2 * MOST).entries if ties else []
    by_id = {entry.id: entry for entry in reversed(entries)}
    found = [(tie.distance, tie.path, by_id[tie.id]) for tie in ties if tie.id in by_id]
    for file in (file for file in files if "." in file or "/" in file):
        named = view.gather(partial(cues.holding, phrase=file, wanted=wanted, limit=_MOST_NAMING), view.own)
        found += ((_BY_NAME, file, view.entry(one)) for one in named if _is_about(one.record, file))
    for folder in {file.rpartition("/")[0] for file in files if "/" in file}:
        holding = partial(cues.holding, phrase=folder, wanted=wanted, limit=_MOST_NAMING, in_title=True)
        named = [one for one in view.gather(holding, view.own) if _is_titled(one.record, f"{folder}/")]
        found += ((1 + _BY_NAME, folder, view.entry(one)) for one in named[:MOST])
    found.sort(key=lambda one: one[0])
    return [
        Hit(entry, snippet(entry, []), reason=f"{'file' if distance < 1 else 'folder'} {path}")
        for distance, path, entry in found
    ]


def just_changed(view: View, edited: Sequence[str], seen: set[str]) -> list[Touched]:
    """The memories that speak of a part of these files which work that is not yet committed has changed."""
    paths = (*edited, *(old for file in edited for old in view.formerly(file)))
    root = view.resolution.place.directory
    found: list[Touched] = []
    for id, refs, anchors in view.gather(lambda cache: cache.anchored(paths), view.own) if paths else ():
        refs = [ref for ref in refs if split_ref(ref)[0] in paths and f"{EDITED} {id}" not in seen]
        for drift in view.files.drift(refs, anchors)[:1]:
            is_of_a_part = drift.get("changed") or drift.get("gone") or split_ref(drift["ref"])[1]
            if is_of_a_part and len(found) < MOST and causes.is_uncommitted(view.files, root, drift["ref"], anchors):
                found.append(Touched(view.get(id), drift))
    return found


def _is_about(record: Record, file: str) -> bool:
    """True if its title has the whole path, or its body does, and is neither long nor a list of files."""
    if _is_titled(record, file):
        return True
    in_body = _paths_in(record.body) if "/" in file and len(record.body) <= _MOST_CHARACTERS else set()
    return file in in_body and sum("/" in path for path in in_body) <= _MOST_PATHS


def _is_titled(record: Record, path: str) -> bool:
    """An imported section's title begins with the headings above it, which do not count."""
    is_section = "#" in record.fields.get("imported", "")
    return path in _paths_in(record.title.rpartition(": ")[2] if is_section else record.title)


def _paths_in(text: str) -> set[str]:
    return {word.removeprefix("./").rstrip(".") for word in re.findall(r"[\w./@-]+", text)}

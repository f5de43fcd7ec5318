"""The memories that are tied to files."""

import re
from collections.abc import Sequence

from gitbrain.cache import cues
from gitbrain.cache.filters import Filter
from gitbrain.memory.recall import snippet
from gitbrain.memory.strength import MOST
from gitbrain.projects.view import View
from gitbrain.records.results import Hit

_MOST_TITLES = 10


def nearest_first(view: View, files: Sequence[str], wanted: Filter) -> list[cues.Tie]:
    found = view.gather(lambda cache: cues.ties(cache, files, wanted, view.ids))
    found.sort(key=lambda tie: (tie.worth, tie.id), reverse=True)
    return sorted(found, key=lambda tie: tie.distance)


def for_files(view: View, files: Sequence[str], wanted: Filter) -> list[Hit]:
    """Those with a ref to a file, a glob that takes it in, its path in their title, or a ref to a folder above it."""
    ties = nearest_first(view, files, wanted)[:MOST]
    entries = view.select(wanted._replace(ids=tuple(tie.id for tie in ties)), 2 * MOST).entries if ties else []
    by_id = {entry.id: entry for entry in reversed(entries)}
    found = [(tie.distance, tie.path, by_id[tie.id]) for tie in ties if tie.id in by_id]
    for file in (file for file in files if "." in file or "/" in file):
        titled = view.gather(lambda c, f=file: cues.holding(c, f, wanted, _MOST_TITLES, in_title=True), view.own)  # type: ignore[misc]
        whole = rf"(?<![\w./-])(?:\./)?{re.escape(file)}(?![\w/-]|\.\w)"
        found += (
            (0.9, file, view.entry(one))
            for one in titled
            if file in one.record.title and re.search(whole, one.record.title)
        )
    found.sort(key=lambda one: one[0])
    return [
        Hit(entry, snippet(entry, []), reason=f"{'file' if distance < 1 else 'folder'} {path}")
        for distance, path, entry in found
    ]

"""Merging two versions of index.yaml."""

import json
from collections import Counter
from collections.abc import Container
from typing import Any

from gitbrain.base.errors import Refused
from gitbrain.home.index import Index
from gitbrain.merge.values import merge_sets


def merge(base: Index, first: Index, second: Index, written_to: tuple[Container[str], Container[str]]) -> Index:
    """Merge two indexes, and refuse if two projects would then have one name.

    `written_to` holds, for each side, the ids of the projects whose records it changed.
    """
    overruled: dict[tuple[str, ...], Any] = {}
    data = json.loads(json.dumps(_merge(base.data, first.data, second.data, (), overruled)))
    if purged := sorted(first.purged | second.purged):
        data["purged"] = purged
    projects = data.get("projects") or {}
    for (_, id, *field), value in (item for item in overruled.items() if item[0][0] == "projects" and len(item[0]) > 2):
        if field not in (["left_on"], ["synced"], ["inherits"]):
            projects[id].setdefault("conflicts", {})[field[-1]] = str(value)
        if field == ["name"]:
            projects[id]["former"] = merge_sets([], projects[id].get("former", []), [value])
    for id, entry in projects.items():
        was, sides = base.project(id), [first.project(id), second.project(id)]
        for side, changed in zip(sides, written_to, strict=True):
            # It stays private if a side changed it while private there: that side did not agree to be read.
            if side and side.private and (side != was or id in changed):
                entry["private"] = True
            # If one side added the project itself and the other only its card (an `away` entry), the project wins.
            if side and not side.away and was is None:
                entry.pop("away", None)
    _fold_absorbed(projects)
    for name, count in Counter(str(entry["name"]) for entry in projects.values()).items():
        if count > 1:
            raise Refused(
                "name-clash",
                f"Two different projects are named {name}: one here, and one on the remote. Nothing was merged.",
                f"In this machine's {name}, run `gitbrain relabel {name}-2` (or any free name), then sync again.",
            )
    return Index(data)


def _merge(was: Any, one: Any, other: Any, path: tuple[str, ...], overruled: dict[tuple[str, ...], Any]) -> Any:
    if one == other or other == was:
        return one
    if one == was:
        return other
    is_entry = len(path) == 2
    for kind in (dict, list):
        if all(isinstance(value, kind | None) for value in (was, one, other)) and not (
            is_entry and None in (one, other)
        ):
            if kind is list:
                return merge_sets(was or [], one or [], other or []) or None
            was, one, other = was or {}, one or {}, other or {}
            merged = {k: _merge(was.get(k), one.get(k), other.get(k), (*path, k), overruled) for k in one | other}
            return {key: value for key, value in merged.items() if value is not None} or None
    if one is not None and other is not None:
        overruled[path] = other
    return other if one is None else one


def _fold_absorbed(projects: dict[str, Any]) -> None:
    """Fold into its absorber any project that one side absorbed, and that the other side's edit kept alive."""
    for id in sorted(projects):
        for taken in list(projects.get(id, {}).get("absorbed", ())):
            if taken != id and taken in projects and not projects[taken].get("away") and not projects[id].get("away"):
                gone, entry = projects.pop(taken), projects[id]
                inherited = {key: gone[key] for key in ("claims", "remotes", "absorbed", "private") if key in gone}
                entry |= _merge(None, entry, inherited | {"former": [gone["name"]]}, (), {})
                entry["absorbed"] = [other for other in entry["absorbed"] if other != id]

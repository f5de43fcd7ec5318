"""Merging whole trees, record by record.

A record is known by its project and its id, so an edit follows it through a renamed file, a renamed
project or an absorbed one. Only what differs from the base is ever read.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gitbrain.git.blobs import blob_id
from gitbrain.git.objects import Git
from gitbrain.git.program import merge_bases
from gitbrain.home.index import Index
from gitbrain.merge import ancestors, indexes, records
from gitbrain.merge.snapshot import Snapshot
from gitbrain.records import layout, recordfile


class _Version(NamedTuple):
    path: str
    """Where it lies in its own tree."""
    destination: str
    """Where the merged index would have it."""
    blob: str


_Entity = list[_Version | None]
"""One file in the base, the first side and the second."""


def merge_commits(git: Git, ours: str, theirs: str, bases: Sequence[str]) -> str:
    """The merged tree. Its new objects are queued in `git`."""
    sides = git.tree_of(ours), git.tree_of(theirs)
    if not bases and all(git.tree_in(tree, "projects") for tree in sides):
        in_common = ancestors.in_common(*(ancestors.past(git.git_dir, [tip]) for tip in (ours, theirs)))
        return merge_trees(git, None, *sides, in_common=in_common)
    return merge_trees(git, _common_tree(git, bases), *sides)


def merge_trees(git: Git, base_tree: str | None, *side_trees: str, in_common: Mapping[str, str] | None = None) -> str:
    """Merge two trees against their base, and return the merged tree.

    Where there is no base, `in_common` stands in for one: the last shared blob for each file name.
    """
    # Which side is first decides every tie, so it is chosen by content: not by machine, and not by clock.
    first, second = (Snapshot(git, tree) for tree in sorted(side_trees))
    base = Snapshot(git, base_tree)
    if base.tree in (first.tree, second.tree) or first.tree == second.tree:
        return str(second.tree if base.tree == first.tree else first.tree)
    changes = [dict(git.differences(base.tree, side.tree)) for side in (first, second)]
    one, other = (
        {place.key for path in changed if (place := side.place_of(path))}
        for side, changed in zip((first, second), changes, strict=True)
    )
    index = indexes.merge(base.index, first.index, second.index, (one, other))
    entities: dict[tuple[str, ...], _Entity] = {}
    for number, (side, changed) in enumerate(zip((first, second), changes, strict=True), 1):
        changed.pop(layout.INDEX_FILE, None)
        _gather(entities, number, base, side, changed, index)
    edits: dict[str, str | None] = {entity[1].path: None for entity in entities.values() if entity[1]}
    for _, entity in sorted(entities.items()):
        some = entity[1] or entity[2]
        if in_common and some and (ancestor := in_common.get(ancestors.name_of(some.path))):
            entity[0] = some._replace(blob=ancestor)
        for path, blob in _settle(git, *entity):
            taken = edits[path] if path in edits else first.blob_at(path)
            edits[path if taken in (None, blob) else layout.conflict_path(path, blob)] = blob
    edits[layout.INDEX_FILE] = _index_blob(git, index, first, second)
    return git.build_tree(first.tree, {path: blob for path, blob in edits.items() if blob != first.blob_at(path)})


def _common_tree(git: Git, bases: Sequence[str]) -> str | None:
    """Where histories cross there are several bases, and their own merge serves as one."""
    if not bases:
        return None
    first, *others = sorted(bases)
    tree = git.tree_of(first)
    for other in others:
        tree = merge_trees(git, _common_tree(git, merge_bases(git.git_dir, first, other)), tree, git.tree_of(other))
    return tree


def _gather(
    entities: dict[tuple[str, ...], _Entity],
    number: int,
    base: Snapshot,
    side: Snapshot,
    changed: dict[str, tuple[str | None, str | None]],
    index: Index,
) -> None:
    removed: dict[tuple[str, str], list[_Entity]] = {}
    added = []
    for path, (old, new) in sorted(changed.items()):
        now = _Version(path, _destination(side, path, index), new) if new else None
        if old:
            was = _Version(path, _destination(base, path, index), old)
            entity = entities.setdefault(("base", path), [was, was, was])
            entity[number] = now if now and now.destination == was.destination else None
            if entity[number]:
                continue
            removed.setdefault(_identity(base, was), []).append(entity)
        if now:
            added.append(now)
    for now in added:
        identity = _identity(side, now)
        if removed.get(identity):
            removed[identity].pop(0)[number] = now
            continue
        entity = entities.setdefault(("new", *identity), [None, None, None])
        if entity[number]:
            entity = entities.setdefault(("new", *identity, now.destination), [None, None, None])
        entity[number] = now


def _identity(snapshot: Snapshot, version: _Version) -> tuple[str, str]:
    id = snapshot.id_of(version.path, version.blob)
    return (layout.area_folder(version.destination), id) if id else ("", version.destination)


def _destination(snapshot: Snapshot, path: str, index: Index) -> str:
    place = snapshot.place_of(path)
    owner = place and path.startswith("projects/") and index.owner_of(place.key)
    if not place or not owner or owner.away:
        return path
    inside = place.path if owner.id == place.key else layout.absorbed_path(place.label, place.key, place.path)
    return f"projects/{owner.name}/{inside}"


def _settle(git: Git, was: _Version | None, one: _Version | None, other: _Version | None) -> list[tuple[str, str]]:
    """Merge one file's three versions into the paths and blobs to keep: none, one, or both if they cannot merge."""
    if one is None or other is None:
        # An edit beats a deletion.
        left = one or other
        return [(left.destination, left.blob)] if left and (was is None or left.blob != was.blob) else []
    path = other.destination if was and one.destination == was.destination else one.destination
    if one.blob == other.blob or (was and was.blob in (one.blob, other.blob)):
        return [(path, other.blob if was and one.blob == was.blob else one.blob)]
    contents = git.read_blob(one.blob), git.read_blob(other.blob)
    # Two new files that only happen to share a name are two records.
    if (kind := layout.kind_at(path)) and (was or all(map(recordfile.written_id, contents))):
        merged = records.merge_files(git.read_blob(was.blob) if was else None, *contents, kind)
        if merged is not None:
            git.add_blob(blob_id(merged), merged)
            return [(path, blob_id(merged))]
    return [(path, one.blob), (layout.conflict_path(path, other.blob), other.blob)]


def _index_blob(git: Git, index: Index, *sides: Snapshot) -> str:
    for side in sides:
        if side.index == index and (blob := side.blob_at(layout.INDEX_FILE)):
            return blob
    original = next(blob for side in sides if (blob := side.blob_at(layout.INDEX_FILE)))
    content = index.spliced_into(git.read_blob(original))
    git.add_blob(blob_id(content), content)
    return blob_id(content)

"""Find the other ids that a record has had. A file with no id in it gets one from its path, so a rename changes it."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from gitbrain.cache import scan
from gitbrain.git.objects import Git, verb_of
from gitbrain.home.brain import Area
from gitbrain.merge.snapshot import Snapshot
from gitbrain.records import layout, recordfile
from gitbrain.records.record import derived_id
from gitbrain.store import status

_ONLY_ADDING = ("remember", "import", "add", "measure")
_SHARED_WORDS = 0.5


class _Version(NamedTuple):
    path: str
    id: str
    is_named: bool
    """Its id is written in it."""
    words: frozenset[bytes]


_Step = tuple[list[_Version], list[_Version]]
"""The files that one commit took away, and those that it brought."""


def other_ids(area: Area, keys: tuple[str, ...], id: str, in_use: Container[str]) -> set[str]:
    """`keys` are the area's own and those that it absorbed. An id that is `in_use` is another record's."""
    links: dict[str, set[str]] = {}
    unnamed: dict[frozenset[bytes], _Version] = {}

    def link(one: _Version, other: _Version) -> None:
        links.setdefault(one.id, set()).add(other.id)
        links.setdefault(other.id, set()).add(one.id)

    with Git(area.brain.git_dir) as git:
        for before, after in _steps(git, area, keys):
            stay = {version.id for version in before} & {version.id for version in after}
            gone, come = ([version for version in side if version.id not in stay] for side in (before, after))
            for old in gone:
                if new := _successor(old, come):
                    link(old, new)
            # One commit may have removed the file, and a later one brought it back under another name.
            for version in (*before, *after):
                if not version.is_named and version.words:
                    link(version, unnamed.setdefault(version.words, version))
    found, pending = {id}, [id]
    while pending:
        for other in links.get(pending.pop(), ()):
            if other not in found and other not in in_use:
                found.add(other)
                pending.append(other)
    return found - {id}


def _successor(old: _Version, come: list[_Version]) -> _Version | None:
    """The file at its path, or else the one most like it."""

    def likeness(new: _Version) -> float:
        if new.path == old.path:
            return 2
        is_other_record = old.is_named and new.is_named
        return 0 if is_other_record else len(old.words & new.words) / max(1, min(len(old.words), len(new.words)))

    best = max(come, key=likeness, default=None)
    return best if best and likeness(best) > _SHARED_WORDS else None


def _steps(git: Git, area: Area, keys: tuple[str, ...]) -> Iterator[_Step]:
    """Each commit that changed the area's files, and then the hand edits."""
    head = Snapshot.of(git, git.head)
    for sha in git.ancestry(str(git.head)):
        parents = git.parents(sha)
        if len(parents) == 1 and verb_of(git.read_commit(sha)) not in _ONLY_ADDING:
            sides = Snapshot.of(git, parents[0]), Snapshot.of(git, sha)
            changed = list(git.differences(sides[0].tree, sides[1].tree))
            before, after = (
                [v for path, blobs in changed if (v := _committed(sides[side], keys, path, blobs[side]))]
                for side in (0, 1)
            )
            yield before, after
    edited = [path for path in status.uncommitted(area.brain, git, [area]) if layout.kind_at(path)]
    files = (scan.inspect(area, path.removeprefix(area.folder + "/")) for path in edited)
    yield (
        [version for path in edited if (version := _committed(head, keys, path, head.blob_at(path)))],
        [_Version(f.path, f.record.id, False, _words(f.record.body.encode())) for f in files if f and f.record],
    )


def _committed(snapshot: Snapshot, keys: tuple[str, ...], path: str, blob: str | None) -> _Version | None:
    place = snapshot.place_of(path)
    if not (blob and place and place.key in keys and layout.kind_at(path)):
        return None
    content = snapshot.git.read_blob(blob)
    written = recordfile.written_id(content)
    return _Version(place.path, written or derived_id(place.key, place.path), written is not None, _words(content))


def _words(content: bytes) -> frozenset[bytes]:
    return frozenset(content.lower().split())

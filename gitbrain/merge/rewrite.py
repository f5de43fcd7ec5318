"""Rewrite a history to remove the records and projects that tombstones name.

A commit's rewrite depends on nothing but that commit, its parents' rewrites and the tombstones. So
every clone arrives at the same commits, in whatever order it learns of the purges.
"""

import re
import stat
from collections.abc import Iterable

from gitbrain.base.errors import GitbrainError
from gitbrain.git.blobs import blob_id
from gitbrain.git.objects import Git
from gitbrain.merge.snapshot import Snapshot
from gitbrain.records import layout, recordfile

_NONE: frozenset[str] = frozenset()
_COMMITS_IN_MEMORY = 500


class Rewriter:
    def __init__(self, git: Git, tombstones: Iterable[str]) -> None:
        """A tombstone is AREA/ID for a record, or a project's id for all of it."""
        self._git = git
        self._tombstones = set(tombstones)
        self._projects = {stone for stone in self._tombstones if "/" not in stone}
        self._areas = {stone.partition("/")[0] for stone in self._tombstones}
        self._trees: dict[tuple[str, str, str], tuple[str | None, frozenset[str]]] = {}
        self._files: dict[tuple[str, str, str], str | None] = {}
        self._indexes: dict[str, str] = {}

    def history(self, tip: str, commits: Iterable[str]) -> str:
        """Rewrite these commits, given parents first, and return what `tip` becomes."""
        became: dict[str, str] = {}
        for sha in commits:
            commit = self._git.read_commit(sha)
            snapshot = Snapshot(self._git, commit.tree.decode())
            tree, gone = self.tree(snapshot)
            parents = [became.get(parent.decode(), parent.decode()) for parent in commit.parents]
            message = commit.message
            if subject := re.match(rb"(\S+) \[(\S+)\] (\S+).*", message):
                verb, label, id = (part.decode(errors="replace") for part in subject.groups())
                if (
                    id in gone
                    or snapshot.project_folders.get(label) in self._projects
                    or self._is_card(snapshot, label)
                ):
                    message = f"{verb} [purged]".encode() + message[subject.end() :]
            became[sha] = self._git.amended(sha, tree, parents, message)
            if len(became) % _COMMITS_IN_MEMORY == 0:
                self._git.save()
        return became.get(tip, tip)

    def newer_history(self, tip: str, commits: list[str]) -> str:
        """Like `history`, where the ancestors hold nothing purged. Rewrites only if a commit adds something purged."""
        return self.history(tip, commits) if any(map(self._adds_purged, commits)) else tip

    def _adds_purged(self, sha: str) -> bool:
        parents = self._git.read_commit(sha).parents
        after, before = Snapshot.of(self._git, sha), Snapshot.of(self._git, parents[0].decode() if parents else None)
        for path, (_, blob) in self._git.differences(before.tree, after.tree):
            if blob and path == layout.INDEX_FILE and self._projects and self._index(after, blob) != blob:
                return True
            place = after.place_of(path) if blob else None
            if (
                blob
                and place
                and (
                    place.key.removeprefix("notes-") in self._projects or self._purged_id(after, place.key, path, blob)
                )
            ):
                return True
        return False

    def tree(self, snapshot: Snapshot) -> tuple[str, set[str]]:
        """The tree without what is purged, and the ids of the records that went."""
        assert snapshot.tree
        edits: dict[str, tuple[int, str] | None] = {}
        gone: set[str] = set()
        for folder, sha in self._area_trees(snapshot.tree):
            place = snapshot.place_of(folder + "/")
            if place is None:
                continue
            if place.key.removeprefix("notes-") in self._projects:
                edits[folder] = None
            elif place.key in self._areas or (self._projects and not folder.startswith("projects/")):
                kept, ids = self._folder(snapshot, place.key, folder, sha)
                gone |= ids
                if ids:
                    edits[folder] = (stat.S_IFDIR, kept) if kept else None
        if self._projects and (blob := snapshot.blob_at(layout.INDEX_FILE)) and self._index(snapshot, blob) != blob:
            edits[layout.INDEX_FILE] = (stat.S_IFREG | 0o644, self._index(snapshot, blob))
        return self._git.set_entries(snapshot.tree, edits) if edits else snapshot.tree, gone

    def _area_trees(self, tree: str) -> Iterable[tuple[str, str]]:
        for top, (mode, sha) in self._git.listing(tree).items():
            if top == "global" and stat.S_ISDIR(mode):
                yield top, sha
            elif top in ("projects", "notes") and stat.S_ISDIR(mode):
                yield from ((f"{top}/{name}", s) for name, (m, s) in self._git.listing(sha).items() if stat.S_ISDIR(m))

    def _folder(self, snapshot: Snapshot, key: str, folder: str, sha: str) -> tuple[str | None, frozenset[str]]:
        if (key, folder, sha) not in self._trees:
            edits: dict[str, tuple[int, str] | None] = {}
            gone = _NONE
            listing = self._git.listing(sha)
            for name, (mode, child) in listing.items():
                if stat.S_ISDIR(mode):
                    kept, ids = self._folder(snapshot, key, f"{folder}/{name}", child)
                    if ids:
                        edits[name], gone = (mode, kept) if kept else None, gone | ids
                elif stat.S_ISREG(mode) and (id := self._purged_id(snapshot, key, f"{folder}/{name}", child)):
                    edits[name], gone = None, gone | {id}
            is_emptied = len(edits) == len(listing) and not any(edits.values())
            self._trees[key, folder, sha] = (
                None if is_emptied else self._git.set_entries(sha, edits) if edits else sha,
                gone,
            )
        return self._trees[key, folder, sha]

    def _purged_id(self, snapshot: Snapshot, key: str, path: str, blob: str) -> str | None:
        if (key, path, blob) not in self._files:
            ids = [id for id in (snapshot.id_of(path, blob), path[-11:-3]) if f"{key}/{id}" in self._tombstones]
            is_spoken = self._projects and not path.startswith("projects/")
            if is_spoken and recordfile.written_id(self._git.read_blob(blob), "origin") in self._projects:
                ids.append(snapshot.id_of(path, blob))
            self._files[key, path, blob] = ids[0] if ids else None
        return self._files[key, path, blob]

    def _index(self, snapshot: Snapshot, blob: str) -> str:
        if blob not in self._indexes:
            self._indexes[blob] = blob
            try:
                index = snapshot.index
            except GitbrainError:
                return blob
            for id in self._projects:
                index = index.without(id) if index.project(id) else index
            if index != snapshot.index:
                content = index.spliced_into(self._git.read_blob(blob))
                self._git.add_blob(blob_id(content), content)
                self._indexes[blob] = blob_id(content)
        return self._indexes[blob]

    def _is_card(self, snapshot: Snapshot, name: str) -> bool:
        if not self._projects:
            return False
        try:
            return any(project.name == name and project.id in self._projects for project in snapshot.index.projects)
        except GitbrainError:
            return False

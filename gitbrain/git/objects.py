"""A brain's repository, through dulwich's object store and refs.

Nothing here reads the user's git configuration or environment, runs a hook, or walks the work tree.
"""

import os
import re
import stat
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

from dulwich.errors import ApplyDeltaError, ChecksumMismatch, FileFormatException
from dulwich.object_store import (
    DiskObjectStore,
    MemoryObjectStore,
    OverlayObjectStore,
    commit_tree_changes,
)
from dulwich.objects import Blob, Commit, ObjectID, ShaFile, Tree
from dulwich.pack import full_unpacked_object, write_pack_data, write_pack_index
from dulwich.refs import HEADREF, DiskRefsContainer, Ref

from gitbrain.base import durable, locks
from gitbrain.base.errors import GitbrainError, Refused

if TYPE_CHECKING:
    from dulwich.config import ConfigFile

FILE_MODE = 0o100644
_PACK_FROM = 100
_SETTINGS = {("core", "filemode"): "false", ("core", "splitIndex"): "false", ("index", "version"): "2"}
_SETTINGS |= {("pull", "twohead"): "gitbrain", ("pull", "rebase"): "false"}
_MOST_LISTINGS, _MOST_TREES = 200, 100
_MOST_DEPTH = 100
_DELTA_CACHE_BYTES = 8 << 20
"""For each pack. At dulwich's default of 96 MB, a walk through history keeps all that it has read."""

Entry = tuple[int, str]
"""A mode and an object id."""


class GitDamaged(GitbrainError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            "git-damaged",
            f"The brain's git repository is damaged: {cause}.",
            "The records themselves are plain files. Run `gitbrain doctor --fix`.",
        )


def is_partial(git_dir: str) -> bool:
    """True for a clone made with --filter, which fetches old files only when git itself needs them."""
    return b"partialclonefilter" in (durable.read_bytes(os.path.join(git_dir, "config")) or b"").lower()


def incomplete_clone() -> Refused:
    message = "This needs history that the brain's clone left on the remote."
    return Refused("incomplete-clone", message, "Run `gitbrain sync`, which fetches the rest.")


def create(path: str) -> None:
    from dulwich.repo import Repo

    Repo.init(path, default_branch=b"main").close()
    git_dir = os.path.join(path, ".git")
    configure(git_dir)
    durable.sync([os.path.join(git_dir, "HEAD")])
    durable.sync_folders([git_dir, os.path.join(git_dir, "refs"), path])


def configure(git_dir: str) -> None:
    """Give a repository the settings of a brain. One that was cloned by hand lacks them."""
    if b"twohead" not in (durable.read_bytes(os.path.join(git_dir, "config")) or b""):
        with editing_config(git_dir) as config:
            for (section, name), value in _SETTINGS.items():
                config.set((section,), name, value)


@contextmanager
def editing_config(git_dir: str) -> Iterator["ConfigFile"]:
    from dulwich.config import ConfigFile

    path = os.path.join(git_dir, "config")
    config = ConfigFile.from_path(path, expand_includes=False)
    yield config
    locks.outwait_git(path + ".lock", os.path.dirname(git_dir))
    durable.outwaiting_readers(config.write_to_path)


def author_of(commit: Commit) -> str:
    return bytes(commit.author).decode(errors="replace").partition("<")[0].strip()


def verb_of(commit: Commit) -> str | None:
    """The first word of a subject that gitbrain wrote."""
    subject = re.match(rb"([a-z-]{1,20}) \[\S+\]", commit.message)
    return subject[1].decode() if subject else None


class Git:
    def __init__(self, git_dir: str, scratch: str = "scratch") -> None:
        """`scratch` names the folder for temporary files, which the caller must have to itself."""
        if not all(os.path.exists(os.path.join(git_dir, name)) for name in ("HEAD", "objects")):
            raise GitDamaged("its .git folder is missing or incomplete")
        self.git_dir = git_dir
        self.scratch = os.path.join(git_dir, "gitbrain", scratch)
        self._disk = DiskObjectStore(os.path.join(git_dir, "objects"), delta_base_cache_limit=_DELTA_CACHE_BYTES)
        # Git's multi-pack index is only a shortcut, and its newer versions are unknown to dulwich.
        self._disk._use_midx = False
        self._unsaved = MemoryObjectStore()
        self.objects = OverlayObjectStore([self._unsaved, self._disk], self._unsaved)
        self._refs = DiskRefsContainer(git_dir)
        self._listings: dict[str, dict[str, tuple[int, str]]] = {}
        self._folders: dict[str, Tree] = {}
        self._often_read: dict[str, bytes] = {}
        self._trees: dict[str, str] = {}
        self._blobs: dict[str, bytes | str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._disk.close()

    @property
    def branch(self) -> str:
        with _reading("HEAD"):
            return self._refs.follow(HEADREF)[0][-1].decode()

    @property
    def head(self) -> str | None:
        with _reading("HEAD"):
            names, commit = self._refs.follow(HEADREF)
            if not commit and (os.path.exists(self._refs.refpath(names[-1])) or names == [HEADREF]):
                raise GitDamaged("its branch points nowhere")
            return commit.decode() if commit else None

    def move_head(self, old: str | None, new: str) -> None:
        """Move the branch from `old` to `new` durably, or refuse if it has moved. This is a write's commit point."""
        branch = Ref(self.branch.encode())
        path = os.fsdecode(self._refs.refpath(branch))
        locks.outwait_git(path + ".lock", os.path.dirname(self.git_dir))
        if not durable.outwaiting_readers(lambda: self._refs.set_if_equals(branch, _oid(old or "0" * 40), _oid(new))):
            raise Refused(
                "git-busy",
                "Git moved the brain's branch during this write.",
                "Nothing was changed. Try again.",
            )
        durable.sync_folders([os.path.dirname(path)])

    def get(self, sha: str) -> ShaFile:
        try:
            with _reading(f"object {sha[:12]}"):
                return self.objects[_oid(sha)]
        except GitDamaged:
            if is_partial(self.git_dir):
                raise incomplete_clone() from None
            raise

    @cached_property
    def boundary(self) -> set[str]:
        """In a shallow clone, the commits whose parents were not fetched."""
        return set((durable.read_bytes(os.path.join(self.git_dir, "shallow")) or b"").decode().split())

    def parents(self, sha: str) -> list[str]:
        return [] if sha in self.boundary else [parent.decode() for parent in self.read_commit(sha).parents]

    def read_commit(self, sha: str) -> Commit:
        return cast(Commit, self.get(sha))

    def read_blob(self, sha: str) -> bytes:
        if isinstance(queued := self._blobs.get(sha), bytes):
            return queued
        return self.get(sha).as_raw_string()

    def read_often(self, sha: str) -> bytes:
        """Read a blob and keep it in memory. For one that most commits share, such as index.yaml."""
        if sha not in self._often_read:
            self._often_read[sha] = self.read_blob(sha)
        return self._often_read[sha]

    def tree_of(self, commit: str) -> str:
        if commit not in self._trees:
            self._trees[commit] = self.read_commit(commit).tree.decode()
        return self._trees[commit]

    def listing(self, tree: str) -> dict[str, tuple[int, str]]:
        if tree not in self._listings:
            if len(self._listings) > _MOST_LISTINGS:
                self._listings.clear()
            entries = cast(Tree, self.get(tree)).iteritems(name_order=True)
            self._listings[tree] = {os.fsdecode(name): (mode, sha.decode()) for name, mode, sha in entries}
        return self._listings[tree]

    def entry_in(self, tree: str | None, path: str) -> Entry | None:
        entry = (stat.S_IFDIR, tree) if tree else None
        for name in filter(None, path.split("/")):
            if not (
                entry and stat.S_ISDIR(entry[0]) and (key := os.fsencode(name)) in (folder := self._tree(entry[1]))
            ):
                return None
            entry = folder[key][0], folder[key][1].decode()
        return entry

    def _tree(self, sha: str) -> Tree:
        if sha not in self._folders:
            if len(self._folders) > _MOST_TREES:
                self._folders.clear()
            self._folders[sha] = cast(Tree, self.get(sha))
        return self._folders[sha]

    def blob_in(self, tree: str | None, path: str) -> str | None:
        entry = self.entry_in(tree, path)
        return entry[1] if entry and not stat.S_ISDIR(entry[0]) else None

    def tree_in(self, tree: str | None, path: str) -> str | None:
        entry = self.entry_in(tree, path)
        return entry[1] if entry and stat.S_ISDIR(entry[0]) else None

    def blob_at(self, commit: str | None, path: str) -> str | None:
        return self.blob_in(commit and self.tree_of(commit), path)

    def files(self, commit: str | None, folder: str = "") -> Iterator[tuple[str, int, str]]:
        """The path, mode and blob of each file in a commit, or in one folder of it."""
        tree = self.tree_in(commit and self.tree_of(commit), folder)
        return ((path, *new) for path, _, new in self.entry_differences(None, tree, folder and folder + "/") if new)

    def entry_differences(
        self, old: str | None, new: str | None, prefix: str = ""
    ) -> Iterator[tuple[str, Entry | None, Entry | None]]:
        """Each file that differs between two trees. Equal subtrees are not opened."""
        if old == new:
            return
        if prefix.count("/") > _MOST_DEPTH:
            raise GitDamaged("its folders nest too deeply")
        before, after = (self.listing(tree) if tree else {} for tree in (old, new))
        for name in before | after:
            was, now = before.get(name), after.get(name)
            if was != now:
                was_tree, now_tree = was and was[0] == stat.S_IFDIR, now and now[0] == stat.S_IFDIR
                if (was and not was_tree) or (now and not now_tree):
                    yield prefix + name, None if was_tree else was, None if now_tree else now
                if was_tree or now_tree:
                    below = was[1] if was and was_tree else None, now[1] if now and now_tree else None
                    yield from self.entry_differences(*below, f"{prefix}{name}/")

    def differences(
        self, old: str | None, new: str | None, folder: str = ""
    ) -> Iterator[tuple[str, tuple[str | None, str | None]]]:
        """Each differing path, with its old and new blob."""
        trees = self.tree_in(old, folder), self.tree_in(new, folder)
        for path, was, now in self.entry_differences(*trees, folder and folder + "/"):
            yield path, (was[1] if was else None, now[1] if now else None)

    def ancestry(self, tip: str) -> list[str]:
        """Every commit that `tip` has, parents first."""
        from graphlib import TopologicalSorter

        parents, pending = {}, [tip]
        while pending:
            if (sha := pending.pop()) not in parents:
                parents[sha] = self.parents(sha)
                pending += parents[sha]
        return list(TopologicalSorter(parents).static_order())

    def ref_names(self) -> list[str]:
        return sorted(name.decode(errors="replace") for name in self._refs.allkeys() if name != HEADREF)

    def history(self) -> Iterator[str]:
        """HEAD and its first parents."""
        sha = self.head
        while sha:
            yield sha
            sha = next(iter(self.parents(sha)), None)

    def add_blob(self, sha: str, source: bytes | str) -> None:
        """Queue content for `save`, or the path of a file that holds it: an import need not fit in memory."""
        self._blobs[sha] = source

    def commit(self, parent: str | None, changes: Mapping[str, str | None], message: str, author: str) -> str:
        """Build a commit. No ref moves."""
        tree = self.build_tree(parent and self.tree_of(parent), changes)
        return self.commit_tree(tree, [parent] if parent else [], message, author)

    def build_tree(self, tree: str | None, changes: Mapping[str, str | None]) -> str:
        return self.set_entries(tree, {path: (FILE_MODE, sha) if sha else None for path, sha in changes.items()})

    def set_entries(self, tree: str | None, entries: Mapping[str, Entry | None]) -> str:
        """A tree with some entries set or removed. Only the trees above them are rewritten."""
        edits = [(os.fsencode(path), e[0] if e else None, _oid(e[1]) if e else None) for path, e in entries.items()]
        with _reading("a tree"):
            return commit_tree_changes(self.objects, _oid(tree) if tree else Tree(), edits).decode()

    def commit_tree(self, tree: str, parents: list[str], message: str, author: str) -> str:
        commit = Commit()
        commit.tree = _oid(tree)
        commit.parents = list(map(_oid, parents))
        commit.author = commit.committer = f"{author} <gitbrain@localhost>".encode()
        commit.author_time = commit.commit_time = int(time.time())
        commit.author_timezone = commit.commit_timezone = time.localtime().tm_gmtoff // 60 * 60
        commit.message = message.encode()
        self.objects.add_object(commit)
        return commit.id.decode()

    def amended(self, sha: str, tree: str, parents: list[str], message: bytes) -> str:
        """Build a copy of a commit with this tree, parents and message. It keeps its author and times."""
        commit = self.read_commit(sha)
        wanted = _oid(tree), list(map(_oid, parents)), message
        if (commit.tree, commit.parents, commit.message) == wanted:
            return sha
        commit.tree, commit.parents, commit.message = wanted
        commit.gpgsig, commit.mergetag = None, []
        self.objects.add_object(commit)
        return commit.id.decode()

    def save(self, *along: tuple[str, str]) -> None:
        """Make every object built so far durable. Many become one pack.

        `along` are other temporary files with their targets, which then cost no flush of their own.
        """
        built = [self._unsaved[sha] for sha in self._unsaved]
        contents = (Path(source).read_bytes() if isinstance(source, str) else source for source in self._blobs.values())
        objects = chain(built, map(Blob.from_string, contents))
        count = len(built) + len(self._blobs)
        moves = self._as_pack(objects, count) if count >= _PACK_FROM else self._as_loose(objects)
        durable.move_into_place([*moves, *along])
        for item in built:
            del self._unsaved[item.id]
        self._blobs.clear()

    def _as_loose(self, objects: Iterator[ShaFile]) -> list[tuple[str, str]]:
        # dulwich's own writer leaves a lock behind when killed, and never syncs the folder.
        moves = []
        for item in objects:
            sha = item.id.decode()
            temporary = os.path.join(self.scratch, sha)
            durable.write_new(temporary, item.as_legacy_object())
            moves.append((temporary, os.path.join(self.git_dir, "objects", sha[:2], sha[2:])))
        return moves

    def _as_pack(self, objects: Iterator[ShaFile], count: int) -> list[tuple[str, str]]:
        temporary = os.path.join(self.scratch, "new")
        with open(temporary + ".pack", "wb") as file:
            unpacked = map(full_unpacked_object, objects)
            entries, checksum = write_pack_data(
                file, unpacked, self._disk.object_format, num_records=count, compression_level=1
            )
        with open(temporary + ".idx", "wb") as file:
            write_pack_index(file, sorted((sha, *place) for sha, place in entries.items()), checksum, version=2)
        target = os.path.join(self._disk.pack_dir, f"pack-{checksum.hex()}")
        return [(temporary + suffix, target + suffix) for suffix in (".pack", ".idx")]


def _oid(sha: str) -> ObjectID:
    return ObjectID(sha.encode())


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except (
        KeyError,
        ValueError,
        AssertionError,
        zlib.error,
        ApplyDeltaError,
        ChecksumMismatch,
        FileFormatException,
    ):
        raise GitDamaged(f"{what} cannot be read") from None

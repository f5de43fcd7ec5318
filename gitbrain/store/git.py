"""A brain's repository, through dulwich's object store and refs.

Nothing here reads the user's git configuration or environment, runs a hook, or walks the work tree.
"""

import os
import stat
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Self, cast

from dulwich.errors import ApplyDeltaError, ChecksumMismatch, FileFormatException
from dulwich.object_store import (
    DiskObjectStore,
    MemoryObjectStore,
    OverlayObjectStore,
    commit_tree_changes,
    iter_tree_contents,
)
from dulwich.objects import Blob, Commit, ObjectID, ShaFile, Tree
from dulwich.pack import full_unpacked_object, write_pack_data, write_pack_index
from dulwich.refs import HEADREF, DiskRefsContainer, Ref

from gitbrain.errors import GitbrainError, Refused
from gitbrain.store import durable, locks

FILE_MODE = 0o100644
_PACK_FROM = 100
_SETTINGS = {("core", "filemode"): "false", ("core", "splitIndex"): "false", ("index", "version"): "2"}


class GitDamaged(GitbrainError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            "git-damaged",
            f"The brain's git repository is damaged: {cause}.",
            "The records themselves are plain files. Run `gitbrain doctor --fix`.",
        )


def create(path: str) -> None:
    from dulwich.repo import Repo

    with Repo.init(path, default_branch=b"main") as repo:
        config = repo.get_config()
        for (section, name), value in _SETTINGS.items():
            config.set((section,), name, value)
        config.write_to_path()
    git_dir = os.path.join(path, ".git")
    durable.sync([os.path.join(git_dir, name) for name in ("HEAD", "config")])
    durable.sync_folders([git_dir, os.path.join(git_dir, "refs"), path])


class Git:
    def __init__(self, git_dir: str) -> None:
        if not all(os.path.exists(os.path.join(git_dir, name)) for name in ("HEAD", "objects")):
            raise GitDamaged("its .git folder is missing or incomplete")
        self.git_dir = git_dir
        self.scratch = os.path.join(git_dir, "gitbrain", "scratch")
        self._disk = DiskObjectStore(os.path.join(git_dir, "objects"))
        self._unsaved = MemoryObjectStore()
        self.objects = OverlayObjectStore([self._unsaved, self._disk], self._unsaved)
        self._refs = DiskRefsContainer(git_dir)
        self._listings: dict[str, dict[str, tuple[int, str]]] = {}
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
        """The commit point of a write."""
        branch = Ref(self.branch.encode())
        path = os.fsdecode(self._refs.refpath(branch))
        locks.outwait_git(path + ".lock")
        if not self._refs.set_if_equals(branch, _oid(old or "0" * 40), _oid(new)):
            raise Refused(
                "git-busy",
                "Git moved the brain's branch during this write.",
                "Nothing was changed. Try again.",
            )
        durable.sync_folders([os.path.dirname(path)])

    def get(self, sha: str) -> ShaFile:
        with _reading(f"object {sha[:12]}"):
            return self.objects[_oid(sha)]

    def read_commit(self, sha: str) -> Commit:
        return cast(Commit, self.get(sha))

    def read_blob(self, sha: str) -> bytes:
        return self.get(sha).as_raw_string()

    def tree_of(self, commit: str) -> str:
        if commit not in self._trees:
            self._trees[commit] = self.read_commit(commit).tree.decode()
        return self._trees[commit]

    def listing(self, tree: str) -> dict[str, tuple[int, str]]:
        if tree not in self._listings:
            entries = cast(Tree, self.get(tree)).iteritems(name_order=True)
            self._listings[tree] = {os.fsdecode(name): (mode, sha.decode()) for name, mode, sha in entries}
        return self._listings[tree]

    def entry_at(self, commit: str | None, path: str) -> tuple[int, str] | None:
        if commit is None:
            return None
        mode, sha = stat.S_IFDIR, self.tree_of(commit)
        for name in filter(None, path.split("/")):
            if not stat.S_ISDIR(mode) or name not in self.listing(sha):
                return None
            mode, sha = self.listing(sha)[name]
        return mode, sha

    def blob_at(self, commit: str | None, path: str) -> str | None:
        entry = self.entry_at(commit, path)
        return entry[1] if entry and not stat.S_ISDIR(entry[0]) else None

    def files(self, commit: str | None, folder: str = "") -> Iterator[tuple[str, int, str]]:
        """The path, mode and blob of each file in a commit, or in one folder of it."""
        top = self.entry_at(commit, folder)
        if top and stat.S_ISDIR(top[0]):
            with _reading("a tree"):
                for path, mode, sha in iter_tree_contents(self.objects, _oid(top[1])):
                    yield f"{folder}/{os.fsdecode(path)}".lstrip("/"), mode, sha.decode()

    def history(self) -> Iterator[str]:
        """HEAD and its first parents."""
        sha = self.head
        while sha:
            yield sha
            parents = self.read_commit(sha).parents
            sha = parents[0].decode() if parents else None

    def add_blob(self, sha: str, source: bytes | str) -> None:
        """Queue content for `save`, or the path of a file that holds it: an import need not fit in memory."""
        self._blobs[sha] = source

    def commit(self, parent: str | None, changes: Mapping[str, str | None], message: str, author: str) -> str:
        """Build a commit that rewrites only the trees above the changed paths. No ref moves."""
        edits = [(os.fsencode(path), FILE_MODE, _oid(sha) if sha else None) for path, sha in changes.items()]
        commit = Commit()
        with _reading("a tree"):
            commit.tree = commit_tree_changes(self.objects, _oid(self.tree_of(parent)) if parent else Tree(), edits)
        commit.parents = [_oid(parent)] if parent else []
        commit.author = commit.committer = f"{author} <gitbrain@localhost>".encode()
        commit.author_time = commit.commit_time = int(time.time())
        commit.author_timezone = commit.commit_timezone = time.localtime().tm_gmtoff // 60 * 60
        commit.message = message.encode()
        self.objects.add_object(commit)
        return commit.id.decode()

    def save(self) -> None:
        """Make every object built so far durable. Many become one pack."""
        built = [self._unsaved[sha] for sha in self._unsaved]
        contents = (Path(source).read_bytes() if isinstance(source, str) else source for source in self._blobs.values())
        objects = chain(built, map(Blob.from_string, contents))
        count = len(built) + len(self._blobs)
        if count >= _PACK_FROM:
            self._save_pack(objects, count)
        else:
            self._save_loose(objects)
        for item in built:
            del self._unsaved[item.id]
        self._blobs.clear()

    def _save_loose(self, objects: Iterator[ShaFile]) -> None:
        # dulwich's own writer leaves a lock behind when killed, and never syncs the folder.
        moves = []
        for item in objects:
            sha = item.id.decode()
            temporary = os.path.join(self.scratch, sha)
            durable.write_new(temporary, item.as_legacy_object())
            moves.append((temporary, os.path.join(self.git_dir, "objects", sha[:2], sha[2:])))
        durable.move_into_place(moves)

    def _save_pack(self, objects: Iterator[ShaFile], count: int) -> None:
        temporary = os.path.join(self.scratch, "new")
        with open(temporary + ".pack", "wb") as file:
            unpacked = map(full_unpacked_object, objects)
            entries, checksum = write_pack_data(
                file, unpacked, self._disk.object_format, num_records=count, compression_level=1
            )
        with open(temporary + ".idx", "wb") as file:
            write_pack_index(file, sorted((sha, *place) for sha, place in entries.items()), checksum, version=2)
        target = os.path.join(self._disk.pack_dir, f"pack-{checksum.hex()}")
        durable.move_into_place([(temporary + suffix, target + suffix) for suffix in (".pack", ".idx")])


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

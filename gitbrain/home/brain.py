"""A brain on disk, and the areas in it that hold records."""

import json
import os
import re
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from itertools import count
from typing import NamedTuple

from gitbrain.base import durable, locks
from gitbrain.base.errors import GitbrainError, Refused, Unreadable
from gitbrain.base.text import digest
from gitbrain.home import index
from gitbrain.home.context import Context
from gitbrain.home.index import Index, Project
from gitbrain.records import layout
from gitbrain.records.catalog import BY_AREA
from gitbrain.records.kind import GLOBAL, NOTES, PROJECTS, Kind

SHARED = "shared"
MAIN = "main"
# Marks, which are small files in .git/gitbrain/.
SEEN = "seen"
"""The last commit that `moves/arrivals.py` has checked, or that needed no check."""
UNSENT = "unsent"
"""Set by the first commit since a sync, so its modification time says how long changes have waited."""
SYNC_FAILED = "sync-failed"
AWAITING = "awaiting"
"""Another machine's tombstones, which wait for a person here."""
PRUNE = "prune"
"""Purged objects are still to be removed."""
PURGE_UNSENT = "purge-unsent"
OTHER_AUTHORS = "other-authors"
"""Somebody else has committed here."""
BEFORE_REMOVAL = "before-removal"
"""The last commit before plain git removed many records here."""
HELD_REMOVAL = "held-removal"
"""How many records a sync would have removed, had it not stopped."""
KEEP = "keep"
"""The value of the HELD_REMOVAL mark once doctor --fix has decided to keep those records."""
TEAM = "team"
"""It is, or once was, a team's. Kept beside the index's flag, which anyone in the team could take out."""
TEAM_FILE = "team-file"
"""A hash of the remote that brain.json named when this machine joined."""
TRUSTED = "trusted"
"""Its other authors count as the project's own."""
FIRST_PUSH = "first-push"
"""Nothing is pushed in the background until a sync has shown what its first push sends."""
SHARED_IN_PLACE = "shared-in-place"
"""An own brain that the user's other projects may search."""
_NOTICES = "notices"
_BUSY_MARKERS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class IndexUnreadable(GitbrainError):
    pass


class Brain:
    def __init__(self, context: Context, location: str) -> None:
        """`location` is relative to the home, or absolute for a brain that lies elsewhere."""
        self.context = context
        self.home = context.home
        self.location = location
        self.path = os.path.normpath(os.path.join(self.home.path, location))
        self.git_dir = os.path.join(self.path, ".git")
        # Beside the repository that it describes, so that clearing state/ cannot lose it.
        self.journal_path = os.path.join(self.git_dir, "gitbrain", "journal.json")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Brain) and other.path == self.path

    def __hash__(self) -> int:
        return hash(self.path)

    @property
    def is_shared(self) -> bool:
        return self.location == SHARED

    @property
    def exists(self) -> bool:
        return any(os.path.exists(os.path.join(self.path, name)) for name in (".git", layout.INDEX_FILE, "projects"))

    def file(self, path: str) -> str:
        """The absolute form of a path as git spells it."""
        return f"{self.path}{os.sep}{path.replace('/', os.sep)}"

    def crosses_link(self, path: str) -> bool:
        """True if any part of the path is a symbolic link, which could lead to another project or out of the brain."""
        while path:
            if os.path.islink(self.file(path)):
                return True
            path = path.rpartition("/")[0]
        return False

    def lock_path(self, job: str = "") -> str:
        name = digest(self.path) if os.path.isabs(self.location) else re.sub(r"[/\\]", "-", self.location)
        return os.path.join(self.home.state, "locks", f"{name}.{job}.lock" if job else f"{name}.lock")

    def lock(self, wait: float | None = None) -> AbstractContextManager[None]:
        """Held for each write, and never while the network is used."""
        return locks.hold(self.lock_path(), wait if self.context.may_wait else 0)

    def sync_lock(self, wait: float | None = None) -> AbstractContextManager[None]:
        """One sync or purge at a time. Take it before any other lock."""
        return locks.hold(self.lock_path("sync"), wait)

    def mark(self, name: str) -> str | None:
        """A small fact about this clone, kept in .git so that it is never synced."""
        content = durable.read_bytes(self._mark_path(name))
        return None if content is None else content.decode(errors="replace")

    def mark_time(self, name: str) -> float | None:
        return os.path.getmtime(self._mark_path(name)) if os.path.exists(self._mark_path(name)) else None

    def set_mark(self, name: str, value: str = "") -> None:
        if os.path.isdir(self.git_dir):
            durable.replace(self._mark_path(name), value.encode(), durable=name in (PRUNE, AWAITING, TEAM, FIRST_PUSH))
            self.context.awaited.pop(self.path, None)

    def clear_mark(self, name: str) -> None:
        durable.remove(self._mark_path(name))
        self.context.awaited.pop(self.path, None)

    def clear_marks(self, prefix: str) -> None:
        for name in durable.names_in(self._mark_path("")):
            if name.startswith(prefix):
                self.clear_mark(name)

    def tell_once(self, message: str) -> None:
        """Warn of what happened to the brain. If this session shows no warnings, save it for one that does."""
        if self.context.is_heard:
            self.context.warn(message)
        else:
            self.set_mark(_NOTICES, "\n".join([*(self.mark(_NOTICES) or "").splitlines()[-9:], message]))

    def tell_kept(self) -> None:
        if self.context.is_heard and (kept := self.mark(_NOTICES)):
            for message in dict.fromkeys(kept.splitlines()):
                self.context.warn(message)
            with suppress(OSError):
                self.clear_mark(_NOTICES)

    def _mark_path(self, name: str) -> str:
        return os.path.join(self.git_dir, "gitbrain", name)

    @property
    def awaited(self) -> set[str]:
        """The tombstones that wait for a person to confirm them. Cached for the session, since each record asks."""
        if self.path not in self.context.awaited:
            self.context.awaited[self.path] = set(json.loads(self.mark(AWAITING) or "[]"))
        return self.context.awaited[self.path]

    @property
    def is_teams(self) -> bool:
        if self.is_shared or self.mark(TEAM) is not None:
            return not self.is_shared
        with suppress(GitbrainError):
            return any(project.team for project in self.read_index().projects)
        return False

    def note_team(self) -> None:
        """Also keeps plain `git add` away from what is personal."""
        path = os.path.join(self.git_dir, "info", "exclude")
        present = durable.read_bytes(path) or b""
        if (patterns := "".join(f"/projects/*/{name}/\n" for name in layout.PERSONAL).encode()) not in present:
            durable.replace(path, present + b"\n" + patterns)
        if self.mark(TEAM) is None:
            self.set_mark(TEAM)

    @cached_property
    def is_trusted(self) -> bool:
        return self.mark(TRUSTED) is not None

    def counts_as_own(self, author: str) -> bool:
        return author.casefold() in self.home.own_names or self.is_trusted

    @property
    def has_remote(self) -> bool:
        return bool(self.remote_names)

    @property
    def remote_names(self) -> list[str]:
        """Read without dulwich, since every brief asks."""
        config = durable.read_bytes(os.path.join(self.git_dir, "config")) or b""
        return list(map(os.fsdecode, re.findall(rb'\[remote[ .]+"?([^"\]]+)', config)))

    @property
    def branch(self) -> str:
        head = durable.read_bytes(os.path.join(self.git_dir, "HEAD")) or b""
        return head.decode(errors="replace").strip().removeprefix("ref: refs/heads/")

    @property
    def head(self) -> str | None:
        return self.ref(f"heads/{self.branch}")

    def ref(self, name: str) -> str | None:
        """The commit that a ref such as heads/main names, or None. Read without dulwich, since every command asks."""
        with suppress(OSError, ValueError):
            if loose := durable.read_bytes(os.path.join(self.git_dir, "refs", name)):
                return loose.decode().strip()
            packed = (durable.read_bytes(os.path.join(self.git_dir, "packed-refs")) or b"").decode()
            return next((line[:40] for line in packed.splitlines() if line[41:] == f"refs/{name}"), None)
        return None

    @property
    def has_news(self) -> bool:
        """True if HEAD has moved without gitbrain, or a purge was cut short."""
        return self.head not in (None, self.mark(SEEN)) or self.mark(PRUNE) is not None

    def require_idle(self) -> None:
        for marker, operation in _BUSY_MARKERS.items():
            if os.path.exists(os.path.join(self.git_dir, marker)):
                hint = f'Run `git -C "{self.path}" {operation} --abort`, or finish it. `gitbrain sync` merges for you.'
                raise Refused("git-busy", f"The brain is in the middle of a git {operation}.", hint)
        if re.fullmatch(rb"[0-9a-f]{40}\s*", durable.read_bytes(os.path.join(self.git_dir, "HEAD")) or b""):
            hint = f'Return to the branch: `git -C "{self.path}" switch main`.'
            raise Refused("git-busy", "The brain is on a detached HEAD, where a commit would be lost.", hint)
        if os.path.isdir(os.path.join(self.git_dir, "reftable")):
            hint = f'Run `git -C "{self.path}" refs migrate --ref-format=files`.'
            raise Refused("reftable", "The brain keeps its refs in a reftable, which gitbrain cannot write.", hint)
        if self.branch != MAIN and self.ref(f"heads/{MAIN}"):
            message = f"The brain is on its branch {self.branch}, and only {MAIN} is synced."
            hint = f'Run `git -C "{self.path}" switch {MAIN}`. To keep what that branch holds, then merge it.'
            raise Refused("side-branch", message, hint)

    def read_index(self) -> Index:
        path = self.file(layout.INDEX_FILE)
        try:
            content = durable.read_bytes(path)
            if content is None:
                raise Unreadable("it is missing")
            loaded = Index(self.home.parsed.get(path, content, index.parse))
        except (Unreadable, OSError) as error:
            # An own brain's path holds its project's name, which the reader may have no right to.
            whose = "the shared brain" if self.is_shared else "a project's own brain"
            cause = error.strerror if isinstance(error, OSError) else error
            raise IndexUnreadable(
                "index-unreadable",
                f"The index.yaml of {whose} cannot be read ({cause}), so claims and privacy cannot be checked.",
                "Run `gitbrain doctor --fix` to restore it from history.",
            ) from None
        return loaded.require_known_format()

    def unlisted_folders(self, listed: Index) -> list[str]:
        """The folders under projects/ that belong to no project in the index."""
        names = set(filter(layout.is_visible, durable.names_in(self.file("projects")))) - listed.folders
        return sorted(name for name in names if os.path.isdir(self.file(f"projects/{name}")))

    def project_area(self, project: Project) -> "Area":
        return Area(self, f"projects/{project.name}", project.id, project.name, BY_AREA[PROJECTS])

    def global_area(self) -> "Area":
        return Area(self, GLOBAL, GLOBAL, GLOBAL, BY_AREA[GLOBAL])

    def notes_area(self, recipient_id: str) -> "Area":
        return Area(self, f"notes/{recipient_id}", f"notes-{recipient_id}", "notes", BY_AREA[NOTES])

    def notes_areas(self) -> "list[Area]":
        names = sorted(durable.names_in(self.file("notes"))) if self.is_shared else []
        return [self.notes_area(name) for name in names if index.is_valid_id(name)]

    def areas(self) -> "list[Area]":
        own = [self.project_area(project) for project in self.read_index().projects if not project.away]
        return [*own, self.global_area(), *self.notes_areas()] if self.is_shared else own


class Area(NamedTuple):
    """One owner's folder in a brain. Each area has a cache of its own, so none can affect another."""

    brain: Brain
    folder: str
    key: str
    """Names the cache, and never changes."""
    label: str
    kinds: tuple[Kind, ...]

    def file(self, path: str) -> str:
        return self.brain.file(f"{self.folder}/{path}")

    @property
    def is_project(self) -> bool:
        return self.folder.startswith(PROJECTS)

    def kind_of(self, path: str) -> Kind | None:
        """The kind of record that a path inside this area holds, if it holds one."""
        return layout.kind_within(self.kinds, path)

    def hides(self, id: str, origin: str = "") -> bool:
        """True for a record that another machine purged, while this one has yet to confirm it."""
        hidden = self.brain.awaited
        return bool(hidden) and bool({f"{self.key}/{id}", self.key.removeprefix("notes-"), origin} & hidden)


def shared_brain(context: Context) -> Brain:
    return Brain(context, SHARED)


def own_brain(context: Context, name: str) -> Brain:
    return Brain(context, f"own/{name}")


def new_own_brain(context: Context, name: str) -> Brain:
    """A place for a project's own brain: under its name, unless something else lies there."""
    candidates = (own_brain(context, name if number == 1 else f"{name}-{number}") for number in count(1))
    return next(brain for brain in candidates if not os.path.lexists(brain.path))


def all_brains(context: Context) -> list[Brain]:
    names = sorted(durable.names_in(os.path.join(context.home.path, "own")))
    brains = [shared_brain(context), *(own_brain(context, name) for name in names)]
    return [brain for brain in brains if brain.exists]


def set_aside_brains(context: Context) -> list[Brain]:
    """What moves and repairs have set aside. Not all of it is a brain."""
    names = sorted(durable.names_in(os.path.join(context.home.path, "set-aside")))
    return [Brain(context, f"set-aside/{name}") for name in names]

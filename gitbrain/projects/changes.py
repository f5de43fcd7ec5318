"""Commits as changes to records. Only the areas in sight are compared, so other projects' changes never show."""

import heapq
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from typing import NamedTuple

from gitbrain.base import dates
from gitbrain.base.errors import BadInput, GitbrainError, Unreadable
from gitbrain.cache import scan
from gitbrain.cache.filters import Filter
from gitbrain.git.objects import Git, author_of
from gitbrain.git.program import commits_touching, is_installed
from gitbrain.home.brain import Area
from gitbrain.merge.snapshot import Snapshot
from gitbrain.projects.view import View
from gitbrain.records import recordfile
from gitbrain.records.record import Record, derived_id
from gitbrain.store import status

MOST_RECORDS = 50
_MANY_PROJECTS = 4
MOVES = {
    "share": "share --off --apply",
    "unshare": "share --apply",
    "relabel": "relabel OLD-NAME",
    "init": "",
    "absorb": "",
    "follow": "",
}
"""The verbs that move a whole project, each with the command that reverses it, if one does."""
# A commit with one of these verbs and a record's id in its subject changed only that record.
_ONE_RECORD = "remember repeat edit retract restore publish send acknowledge add resolve confirm object feedback"
_UNREADABLE = "(a file that cannot be read)"

_Versions = tuple[str, tuple[str | None, str | None]]
"""The id of the project whose folder held a file, and its old and new blob."""


class Heading(NamedTuple):
    """Who made a commit, and when. Its subject stays out: it may name another project."""

    commit: str | None
    at: str
    verb: str
    author: str
    agent: str | None = None
    session: str | None = None
    only: str | None = None

    def is_of(self, session_prefix: str) -> bool:
        return bool(session_prefix and self.session and self.session.startswith(session_prefix))


class RecordChange(NamedTuple):
    area: Area
    path: str
    before: Record | None
    after: Record | None
    old_content: bytes | None

    @property
    def record(self) -> Record:
        found = self.after or self.before
        assert found
        return found

    @property
    def action(self) -> str:
        return "changed" if self.before and self.after else "added" if self.after else "removed"


class Change(NamedTuple):
    heading: Heading
    records: list[RecordChange]
    unread: int = 0
    """How many more files it changed."""
    is_alone: bool = True
    """False where other records of the commit are left out."""


class _File(NamedTuple):
    path: str
    record: Record
    content: bytes | None


class _Commit(NamedTuple):
    time: int
    parents: list[str]
    heading: Heading


_commits: dict[str, _Commit] = {}
"""A commit never changes, so a server reads each once."""


def changes(
    view: View,
    wanted: Callable[[Heading], bool] = lambda heading: True,
    since: str = "",
    areas: list[Area] | None = None,
    chosen: Callable[[list[str]], list[str]] = list,
) -> Iterator[Change]:
    """The commits that changed records, newest first. Merges are skipped, since they repeat the commits they join.

    `chosen` picks which of a commit's paths are read.
    """
    areas = view.in_sight if areas is None else areas
    with ExitStack() as stack:
        walks = [
            _walk(
                view,
                stack.enter_context(Git(brain.git_dir)),
                [a for a in areas if a.brain == brain],
                wanted,
                since,
                chosen,
            )
            for brain in dict.fromkeys(area.brain for area in areas)
        ]
        yield from heapq.merge(*walks, key=lambda change: change.heading.at, reverse=True)


def log(
    view: View, id: str | None, since: str | None, session: str | None, limit: int, most_records: int = MOST_RECORDS
) -> list[Change]:
    name = None
    if id is not None:
        with suppress(GitbrainError):
            entry = view.get(id)  # A record that is gone is known by its whole id.
            id, name = entry.id, os.path.basename(entry.path or "")

    def chosen(paths: list[str]) -> list[str]:
        if id is None or len(paths) <= most_records:
            return paths[:most_records]
        # In a bulk commit, skip the files whose names end in another id, without reading them.
        return [
            p for p in paths if p.endswith((f"-{id}.md", f"/{name}")) or p[-12:-11] != "-" or not p[-11:-3].isalnum()
        ]

    def wanted(heading: Heading) -> bool:
        return (session is None or heading.is_of(session)) and (id is None or heading.only in (None, id))

    found = []
    for change in changes(view, wanted, view.clock.read_bound(since).moment if since else "", chosen=chosen):
        if records := [item for item in change.records if id in (None, item.record.id)]:
            others = change.unread + len(change.records) - len(records)
            found.append(change._replace(records=records, unread=0 if id else others, is_alone=not others))
        is_birth = records and records[0].action == "added" and (change.heading.only or change.heading.verb == "import")
        if len(found) == limit or (id and is_birth):
            break
    if id is not None and not found and not (since or session):
        view.get(id)
    return found


def one_commit(view: View, prefix: str) -> Change | None:
    prefix = prefix.strip().lower()
    if not re.fullmatch("[0-9a-f]{4,40}", prefix):
        raise BadInput("bad-commit", f"{prefix[:50]!r} is not a commit.", "Take one from `gitbrain log`.")
    return next(changes(view, lambda heading: str(heading.commit).startswith(prefix)), None)


def uncommitted(view: View, areas: list[Area] | None = None) -> list[Change]:
    records: list[RecordChange] = []
    for area in view.in_sight if areas is None else areas:
        with Git(area.brain.git_dir) as git:
            records += _paired(area, *_hand_edits(git, area))
    return [Change(Heading(None, dates.now(), "hand-edit", view.home.author), records)] if records else []


def kept_here(view: View) -> list[Change]:
    """In a team's brain, the personal records that no commit holds, each as if it had just been added."""
    found = []
    for area in (area for area in view.own if area.brain.is_teams):
        with Git(area.brain.git_dir) as git:
            for kind in (kind for kind in area.kinds if kind.is_personal):
                for one in view.stored(Filter(kind, live_only=False), [area]):
                    if one.blob != git.blob_at(git.head, f"{area.folder}/{one.path}"):
                        fields = one.record.fields
                        signature = fields.get("author", ""), fields.get("agent"), fields.get("session")
                        heading = Heading(None, fields["created"], "add", *signature)
                        found.append(Change(heading, [RecordChange(area, one.path, None, one.record, None)]))
    return found


def read_headings(view: View) -> None:
    """Read every commit's heading into memory, so that a server's first history query is quick."""
    for _ in changes(view, lambda heading: False):
        pass


def _walk(
    view: View,
    git: Git,
    areas: list[Area],
    wanted: Callable[[Heading], bool],
    since: str,
    chosen: Callable[[list[str]], list[str]],
) -> Iterator[Change]:
    for sha, commit in _commits_of(git, areas):
        if commit.heading.at < since:
            return
        # What the oldest commit of a shallow clone changed is not known.
        if len(commit.parents) < 2 and sha not in git.boundary and wanted(commit.heading):
            sides = Snapshot.of(git, next(iter(commit.parents), None)), Snapshot.of(git, sha)
            records: list[RecordChange] = []
            unread = 0
            for area in areas:
                files = _differing(view, area, *sides)
                paths = chosen(list(files))
                records += _in_area(git, area, {path: files[path] for path in paths})
                unread += len(files) - len(paths)
            if records:
                yield Change(commit.heading, records, unread)


def _commits_of(git: Git, areas: list[Area]) -> Iterator[tuple[str, _Commit]]:
    """Newest first. In a brain of many projects, git leaves out the others' commits far quicker than we can."""
    index = areas[0].brain.read_index()
    if len(index.data.get("projects") or ()) < _MANY_PROJECTS or not (git.head and is_installed()):
        yield from _newest_first(git)
        return
    projects = filter(None, (index.project(area.key) for area in areas if area.is_project))
    folders = [*(area.folder for area in areas), *(f"projects/{name}" for one in projects for name in one.former)]
    for sha in commits_touching(git.git_dir, git.head, folders):
        yield sha, _read(git, sha)


def _newest_first(git: Git) -> Iterator[tuple[str, _Commit]]:
    queue: list[tuple[int, int, str]] = []
    seen: set[str] = set()
    pending = list(filter(None, [git.head]))
    while True:
        for sha in pending:
            if sha not in seen:
                seen.add(sha)
                heapq.heappush(queue, (-_read(git, sha).time, len(seen), sha))
        if not queue:
            return
        sha = heapq.heappop(queue)[2]
        yield sha, _commits[sha]
        pending = [] if sha in git.boundary else _commits[sha].parents


def _read(git: Git, sha: str) -> _Commit:
    if sha not in _commits:
        commit = git.read_commit(sha)
        at = dates.stamp(datetime.fromtimestamp(min(max(commit.commit_time, 0), 2**34), UTC))
        message = commit.message.decode(errors="replace")
        subject = re.match(r"([a-z-]{1,20}) \[\S+\](?: (\w{8})\b)?", message)
        verb = subject[1] if subject else "commit"
        trailers = dict(re.findall(r"(?m)^(Agent|Session): (\S{1,100})$", message))
        only = subject[2] if subject and verb in _ONE_RECORD.split() else None
        heading = Heading(sha, at, verb, author_of(commit), trailers.get("Agent"), trailers.get("Session"), only)
        _commits[sha] = _Commit(commit.commit_time, [parent.decode() for parent in commit.parents], heading)
    return _commits[sha]


def _differing(view: View, area: Area, before: Snapshot, after: Snapshot) -> dict[str, list[_Versions]]:
    git = after.git
    found: dict[str, list[_Versions]] = {}
    for key in view.ids if area.key in view.ids else [area.key]:
        trees = [
            git.tree_in(side.tree, folder) if (folder := _folder(side, area, key)) else None for side in (before, after)
        ]
        for path, blobs in git.differences(trees[0], trees[1]):
            found.setdefault(path, []).append((key, blobs))
    return found


def _in_area(git: Git, area: Area, files: dict[str, list[_Versions]]) -> Iterator[RecordChange]:
    before: list[_File] = []
    after: list[_File] = []
    for path in filter(area.kind_of, files):
        for key, blobs in files[path]:
            for side, blob in zip((before, after), blobs, strict=True):
                if blob:
                    side.append(_committed(git, area, key, path, blob))
    return (item for item in _paired(area, before, after) if item.before != item.after)


def _hand_edits(git: Git, area: Area) -> tuple[list[_File], list[_File]]:
    """The files that differ from the last commit: as they were, and as they are."""
    before, after = [], []
    for full_path in status.uncommitted(area.brain, git, [area]):
        path = full_path.removeprefix(area.folder + "/")
        if not area.kind_of(path):
            continue
        id = derived_id(area.key, path)
        if blob := git.blob_at(git.head, full_path):
            before.append(_committed(git, area, area.key, path, blob))
            id = before[-1].record.id
        if now := scan.inspect(area, path):
            after.append(_File(path, now.record or _stand_in(id, now.blob), None))
    return before, after


def _paired(area: Area, before: list[_File], after: list[_File]) -> Iterator[RecordChange]:
    """Pair old and new files by id, so that a renamed file is one record, not one removed and another added."""
    old_by_id = {file.record.id: file for file in before}
    for new in after:
        old = old_by_id.pop(new.record.id, None)
        if not area.hides(new.record.id):
            yield RecordChange(area, new.path, old.record if old else None, new.record, old.content if old else None)
    for id, old in old_by_id.items():
        if not area.hides(id):
            yield RecordChange(area, old.path, old.record, None, old.content)


def _folder(snapshot: Snapshot, area: Area, key: str) -> str | None:
    """Where the area lay at that commit. A project may have had another name."""
    if not area.is_project:
        return area.folder
    name = snapshot.folder_of(key)
    return name and f"projects/{name}"


def _committed(git: Git, area: Area, key: str, path: str, blob: str) -> _File:
    content = git.read_blob(blob)
    try:
        record = recordfile.parse(content, area.kind_of(path) or area.kinds[0], area.brain.context.redactor()).record
    except Unreadable:
        return _File(path, _stand_in(recordfile.written_id(content) or derived_id(key, path), blob), content)
    return _File(path, Record({"id": derived_id(key, path)} | record.fields, record.body), content)


def _stand_in(id: str, blob: str) -> Record:
    return Record({"id": id, "title": _UNREADABLE, "unreadable": blob[:8]}, "")


def unreadable_blob(record: Record | None) -> str | None:
    """The start of a file's blob id, if the record only stands in for a file that cannot be read."""
    return record.fields.get("unreadable") if record and record.title == _UNREADABLE else None

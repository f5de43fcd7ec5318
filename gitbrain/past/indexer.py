"""Turn what is new in a transcript, or in the checkout's history, into redacted rows of the index."""

import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

from gitbrain.git import commits
from gitbrain.past.index import COMMITS, Index, Source
from gitbrain.past.territory import Territory
from gitbrain.past.transcripts import databases, files
from gitbrain.past.transcripts.session import MOST_TEXT, Draft, Session
from gitbrain.past.turns import Row
from gitbrain.projects import paths
from gitbrain.projects.places.site import is_ignored
from gitbrain.projects.view import View
from gitbrain.records.record import derived_id

_MOST_FILES_A_COMMIT = 100
_REMEMBERED_NAMES = 20_000
_CHECKED_BYTES = 512
_COMMIT_ID = 10


class Indexer:
    def __init__(self, view: View, index: Index, territory: Territory) -> None:
        self._view, self._index, self._territory = view, index, territory
        self._redactor = view.context.redactor()

    def bytes_to_read(self, source: Source) -> int:
        if source.host in files.IN_DATABASES:
            return 200_000
        return int(source.stamp.split()[0]) - int(self._index.progress_of(source.name).get("offset", 0))

    def commits_to_read(self, most: int) -> int:
        directory = self._view.resolution.place.directory
        tip, known = commits.head(directory), self._index.progress_of(COMMITS).get("tip")
        is_usable = tip and known and commits.left_behind(directory, known, tip) is not None
        return commits.count(directory, tip, known if is_usable else None, most) if tip else 0

    def take_transcript(self, source: Source) -> None:
        with suppress(OSError), self._index.writing():
            session, first, progress = self._read(source)
            root = self._territory.root_of(source.directory) or source.directory
            drafts = [] if session.is_subagent else session.drafts
            rows = (
                (place, self._row(source, session, root, place, draft)) for place, draft in enumerate(drafts, first)
            )
            self._index.remove_turns(source.name, first)
            self._index.add(source.name, ((place, row) for place, row in rows if row))
            last = {"position": first + len(drafts) - 1, "name": session.name, "now": session.now}
            last["calls"] = {id: self._clean(command, root) for id, command in session.calls.items()}
            last["is_subagent"] = session.is_subagent
            last["settled"] = len(self._clean(drafts[-1].settled, root)) if drafts else 0
            self._index.note(source._replace(progress=progress | last))

    def take_commits(self, stamp: str) -> None:
        place = self._view.resolution.place
        tip = commits.head(place.directory)
        with suppress(OSError), self._index.writing():
            known = self._index.progress_of(COMMITS).get("tip")
            # A shallow clone that is deepened gains commits behind its tip.
            is_whole = self._index.progress_of(COMMITS).get("is_whole") or not self._is_whole()
            gone = commits.left_behind(place.directory, known, tip) if known and tip and is_whole else None
            if gone is None:
                self._index.remove_turns(COMMITS)
                known = None
            self._index.remove_commits(gone or [])
            if tip and tip != known:
                self._index.add(COMMITS, ((None, row) for row in self._commit_rows(tip, known)))
            self._index.note(Source(COMMITS, "", "", stamp, {"tip": tip, "is_whole": self._is_whole()}))

    def _is_whole(self) -> bool:
        checkout = self._view.resolution.place.checkout
        return checkout is None or not os.path.exists(os.path.join(checkout.common_dir, "shallow"))

    def _commit_rows(self, tip: str, known: str | None) -> Iterator[Row]:
        place = self._view.resolution.place
        root = place.directory
        found = commits.between(root, tip, known, is_root=place.checkout is not None and place.checkout.root == root)

        @lru_cache(_REMEMBERED_NAMES)
        def shown_as(name: str) -> str | None:
            is_barred = self._territory.is_barred(os.path.dirname(f"{root}/{name}"))
            return None if is_barred else self._redactor.text(name)

        for commit in self._view.context.track(found, commits.count(root, tip, known), "Reading commits"):
            names = list(islice(filter(None, map(shown_as, commit.files)), _MOST_FILES_A_COMMIT))
            if commit.message and (names or not commit.files):
                subject, _, body = self._redactor.text(commit.message[:MOST_TEXT]).partition("\n")
                yield Row(commit.hash[:_COMMIT_ID], "", commit.hash, commit.at, subject, body.strip(), names)

    def _read(self, source: Source) -> tuple[Session, int, dict[str, Any]]:
        """Also returns the place in the session of the first turn that was read, and how far the file was."""
        if source.host in files.IN_DATABASES:
            path, _, name = source.name.rpartition("#")
            session = Session(name, os.path.getmtime(path))
            session.moved(source.directory)
            databases.read(source.host, path, session)
            return session, 0, {}
        session, earlier = files.session_for(source.host, source.name), self._index.progress_of(source.name)
        offset, first = earlier.get("offset", 0), 0
        if offset and earlier["check"] == _check(source.name, offset):
            first = self._resume(source, session, earlier)
        else:
            offset = 0
        if offset or source.host in ("gemini", "cursor"):
            session.start, session.now = source.directory, session.now or source.directory
        offset = files.read(source.host, source.name, session, offset)
        is_appended_to = files.is_appended_to(source.host, source.name)
        return session, first, {"offset": offset, "check": _check(source.name, offset)} if is_appended_to else {}

    def _resume(self, source: Source, session: Session, earlier: dict[str, Any]) -> int:
        """Put the last turn back in hand, since more may be added to it. Returns the place to go on from."""
        session.name, session.now, session.calls = earlier["name"], earlier["now"], earlier["calls"]
        session.is_subagent = earlier["is_subagent"]
        if (row := self._index.turn_of(source.name, earlier["position"])) is None:
            return int(earlier["position"]) + 1
        settled, reply = row.outcome[: earlier["settled"]], row.outcome[earlier["settled"] :].strip()
        session.drafts.append(draft := Draft(row.asked, row.at, row.original, settled, reply))
        draft.edited, draft.errors = [*row.files], [*row.errors]
        return int(earlier["position"])

    def _row(self, source: Source, session: Session, root: str, place: int, draft: Draft) -> Row | None:
        home = self._view.home
        if any(directory and is_ignored(home, os.path.realpath(directory)) for directory in draft.directories):
            return None
        inside = filter(None, (self._territory.file_in(root, path) for path in draft.edited))
        name = self._clean(session.name[:200], root)
        return Row(
            derived_id(source.host, name, str(place)),
            source.host,
            name,
            draft.at,
            self._clean(draft.asked, root),
            self._clean(draft.outcome, root),
            list(dict.fromkeys(map(self._redactor.text, inside))),
            [self._clean(line, root) for line in draft.errors],
            draft.original,
        )

    def _clean(self, text: str, root: str) -> str:
        return paths.without_outside(root, self._redactor.text(text.encode(errors="replace").decode()))


def _check(path: str, offset: int) -> int:
    """Tells whether a file still begins, and ends at `offset`, as it did."""
    with open(path, "rb") as file:
        start = file.read(min(offset, _CHECKED_BYTES))
        file.seek(max(0, offset - _CHECKED_BYTES))
        return zlib.crc32(start + file.read(min(offset, _CHECKED_BYTES)))

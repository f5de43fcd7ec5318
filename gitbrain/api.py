"""gitbrain as a library. Each call sees the files as they then are, and holds nothing open."""

import logging
import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from gitbrain.base.errors import BadInput
from gitbrain.home.caller import caller_in
from gitbrain.home.home import home_path
from gitbrain.memory.recall import make_filter
from gitbrain.memory.remember import remember
from gitbrain.memory.revise import retract
from gitbrain.memory.search import Query, search
from gitbrain.moments.brief import rendered
from gitbrain.output import data
from gitbrain.output.briefs import as_text
from gitbrain.projects.view import View
from gitbrain.records.entry import Listed
from gitbrain.records.results import Hit, Written
from gitbrain.session import open_session
from gitbrain.trust.standing import show

_log = logging.getLogger("gitbrain")


class Result:
    """A record as the JSON output has it. These are on every result; docs/scripting.md has the others."""

    id: str
    project: str
    kind: str
    title: str
    body: str
    status: str
    untrusted: bool

    def __init__(self, result: Listed | Hit | Written) -> None:
        self.path: str | None = None
        vars(self).update(data.of(result))

    def __repr__(self) -> str:
        return f"<{self.kind} [{self.project}] {self.id} {self.title[:60]!r}>"


class Memory:
    """The memory of one directory's project. Failures raise `gitbrain.GitbrainError`."""

    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self.directory = os.path.abspath(directory)

    def remember(
        self,
        title: str,
        body: str = "",
        *,
        type: str | None = None,
        rule: str | None = None,
        scope: str | None = None,
        tags: Sequence[str] | None = None,
        why: str | None = None,
        source: str | None = None,
        confidence: str | float | None = None,
        refs: Sequence[str] | None = None,
        supersedes: str | Sequence[str] | None = None,
        holds_with: str | Sequence[str] | None = None,
        pin: bool = False,
        date: str | None = None,
        to_global: bool = False,
        is_global: bool = False,
        yes: bool = False,
    ) -> Result:
        """Store a memory. It is committed when this returns. `is_global` is another name for `to_global`."""

        given: dict[str, Any] = {"type": type, "rule": rule, "scope": scope, "tags": tags, "why": why, "source": source}
        with self._view(yes) as view:
            given |= {"confidence": confidence, "refs": refs, "supersedes": supersedes, "pinned": pin or None}
            given["holds_with"] = holds_with
            return Result(remember(view, title, body, to_global=to_global or is_global, date=date, **given))

    def recall(
        self,
        query: str = "",
        n: int | None = None,
        *,
        type: str | Sequence[str] | None = None,
        tags: str | Sequence[str] | None = None,
        scope: str | None = None,
        since: str | None = None,
        until: str | None = None,
        strict: bool = False,
        include_retracted: bool = False,
        all_projects: bool = False,
        path: str | None = None,
        about: str | None = None,
        limit: int | None = None,
        semantic: bool = False,
        past: bool = False,
    ) -> list[Result]:
        """The best matches among this project's and the global memories, then up to three from its past.

        `about` is another name for `path`, and `limit` for `n`.
        """
        about, n = about if path is None else path, limit if n is None else n
        with self._view() as view:
            wanted = make_filter(
                view, type=type, tags=tags, scope=scope, since=since, until=until, include_retracted=include_retracted
            )
            asked = Query(query, wanted, n, about=about, strict=strict, semantic=semantic, all_projects=all_projects)
            answer = search(view, asked._replace(in_past=past))
            return list(map(Result, [*answer.page.entries, *answer.past]))

    def show(self, id: str) -> Result:

        with self._view() as view:
            return Result(show(view, id))

    def retract(self, id: str, why: str) -> Result:

        with self._view() as view:
            return Result(retract(view, id, why))

    def brief(self, budget: int | None = None) -> str:

        with self._view() as view:
            return rendered(view, budget, as_text)

    def _view(self, yes: bool = False) -> AbstractContextManager[View]:
        if not os.path.isdir(self.directory):
            raise BadInput("no-directory", f"{self.directory} is not a directory.", "Check the path.")
        return open_session(home_path(os.environ), self.directory, caller_in(), confirmed=yes, warn=_log.warning)

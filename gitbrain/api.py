"""gitbrain as a library. Each call sees the files as they then are, and holds nothing open."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from gitbrain.base.errors import from_os_error
from gitbrain.home.home import Home
from gitbrain.memory.search import answer
from gitbrain.projects.view import View
from gitbrain.records.entry import Entry

_log = logging.getLogger("gitbrain")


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
        to_global: bool = False,
        yes: bool = False,
    ) -> Entry:
        """Store a memory. It is committed when this returns."""
        from gitbrain.memory.remember import remember

        given = {"type": type, "rule": rule, "scope": scope, "tags": tags, "why": why, "source": source}
        with self._view(yes) as view:
            return remember(
                view,
                title,
                body,
                to_global=to_global,
                confidence=confidence,
                refs=refs,
                supersedes=supersedes,
                **given,
            )

    def recall(
        self,
        query: str,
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
        about: str | None = None,
        semantic: bool = False,
    ) -> list[Entry]:
        """The best matches from this project and the global memories."""
        with self._view() as view:
            filters: dict[str, Any] = {"type": type, "tags": tags, "scope": scope, "since": since, "until": until}
            filters |= {"strict": strict, "all_projects": all_projects, "include_retracted": include_retracted}
            return answer(view, query, n, about=about, semantic=semantic, **filters).page.entries

    def show(self, id: str) -> Entry:
        from gitbrain.trust.standing import show

        with self._view() as view:
            return show(view, id)

    def retract(self, id: str, why: str) -> Entry:
        from gitbrain.memory.revise import retract

        with self._view() as view:
            return retract(view, id, why)

    def brief(self, budget: int | None = None) -> str:
        from gitbrain.moments.brief import rendered
        from gitbrain.output.briefs import as_text

        with self._view() as view:
            return rendered(view, budget, as_text)

    @contextmanager
    def _view(self, yes: bool = False) -> Iterator[View]:
        try:
            with Home(_log.warning) as home:
                yield View(home, self.directory, confirmed=yes)
        except OSError as error:
            raise from_os_error(error) from error

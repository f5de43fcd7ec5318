"""A SQLite database with a full-text table, `words`, which is what ranking needs of a cache or of the past."""

import sqlite3
from collections.abc import Callable
from typing import Any, TypeVar

from gitbrain.cache import terms

T = TypeVar("T")

WORDS_TABLE = f'CREATE VIRTUAL TABLE words USING fts5(title, body, labels, tokenize="{terms.TOKENIZER}")'
_MOST_ANSWERS = 10_000


class Words:
    def __init__(self, path: str, timeout: float) -> None:
        # A server hands a connection from one call's thread to the next's, never to two at once.
        self.db = sqlite3.connect(path, timeout=timeout, isolation_level=None, check_same_thread=False)
        self._answers: dict[tuple[Any, ...], list[Any]] = {}
        self._answers_at = (0, -1)

    def close(self) -> None:
        self.db.close()

    @property
    def is_built(self) -> bool:
        return bool(self.value("PRAGMA user_version"))

    def value(self, sql: str, *parameters: Any) -> Any:
        return self.db.execute(sql, parameters).fetchone()[0]

    def remembered(self, sql: str, *parameters: Any) -> list[Any]:
        """A query's rows, kept until the database changes. A server asks the same of it again and again."""
        return self.kept((sql, *parameters), lambda: self.db.execute(sql, parameters).fetchall())

    def kept(self, key: tuple[Any, ...], answer: Callable[[], list[T]]) -> list[T]:
        """The same for any answer that follows from the database alone."""
        version = self.value("PRAGMA data_version"), self.db.total_changes
        if self._answers_at != version or len(self._answers) > _MOST_ANSWERS:
            self._answers, self._answers_at = {}, version
        if (found := self._answers.get(key)) is None:
            # Taken first, since the answer may itself find that the database has changed.
            answers = self._answers
            answers[key] = found = answer()
        return found

    def counted(self, sql: str, *parameters: Any) -> int:
        return int(self.remembered(sql, *parameters)[0][0])


def is_busy(error: Exception) -> bool:
    return isinstance(error, sqlite3.OperationalError) and error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY

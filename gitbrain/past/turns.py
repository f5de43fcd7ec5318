"""A turn of a session, or a commit: what was asked, what came of it, and the files."""

from collections.abc import Sequence
from typing import NamedTuple

from gitbrain.base.text import shorten
from gitbrain.records.entry import Entry, Shape, Standing
from gitbrain.records.record import Record

SESSION, COMMIT = "session", "commit"
_TITLE_WIDTH = 240


class Row(NamedTuple):
    """As the index holds it: redacted, and with paths from the project's root."""

    id: str
    host: str
    """Empty for a commit."""
    source: str
    """The host's name for the session, or the commit's hash."""
    at: str
    asked: str
    outcome: str
    files: Sequence[str]
    errors: Sequence[str] = ()
    original: str = ""
    """The same in the copies of one turn that a forked or resumed session makes."""

    @property
    def title(self) -> str:
        return shorten(self.asked, _TITLE_WIDTH)


class Work(Entry):
    """What an agent did, shown like a record but stored in no brain."""

    def __init__(self, record: Record, kind: str, standing: Standing, outcome: str | None) -> None:
        super().__init__(record, Shape(kind, {}, (), {}), standing)
        self.outcome = outcome


class Turn(Work):
    def __init__(self, row: Row, standing: Standing) -> None:
        asked = None if row.title == " ".join(row.asked.split()) else row.asked
        body = account(asked=asked, outcome=row.outcome, edited=row.files, errors=row.errors)
        record = Record({"id": row.id, "title": row.title, "created": row.at, "source": row.source}, body)
        super().__init__(record, SESSION if row.host else COMMIT, standing._replace(untrusted=True), row.outcome)
        self.host = row.host or None
        self.asked, self.files, self.errors = row.asked, list(row.files), list(row.errors)

    @property
    def whence(self) -> str:
        return f"{self.host} session {self.source}" if self.host else f"commit {str(self.source)[:12]}"


def account(*, asked: str | None = None, outcome: str | None, edited: Sequence[str], errors: Sequence[str] = ()) -> str:
    """The body of a turn or a recap."""
    parts = [("Asked", asked), ("Outcome", outcome), ("Edited", ", ".join(edited)), *(("Error", e) for e in errors)]
    return "\n".join(f"{label}: {text}" for label, text in parts if text)

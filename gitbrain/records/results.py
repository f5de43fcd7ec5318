"""What features return, beside plain entries."""

from typing import Any, Generic, NamedTuple, TypeVar

from gitbrain.records.entry import Entry, Listed

T = TypeVar("T")
E = TypeVar("E")


class Page(NamedTuple, Generic[T]):
    entries: list[T]
    total: int
    """How many there are, shown or not."""

    @property
    def omitted(self) -> int:
        return self.total - len(self.entries)

    def of(self: "Page[Entry]", expected: type[E]) -> "Page[E]":
        return Page([entry.of(expected) for entry in self.entries], self.total)


class Hit(NamedTuple):
    """A result of a search."""

    entry: Entry
    snippet: str
    score: float | None = None
    """None for one that was not found by its words."""
    loose: bool = False
    """It holds only some of the query's words."""
    at: str | None = None
    """In an answer about a time: when it happened."""
    reason: str | None = None
    """For one that nobody asked for: what brought it, in a word or two."""


class Written(NamedTuple):
    """The result of a write. A field is None if it does not apply to that sort of write."""

    entry: Listed
    action: str
    """The commit's verb, or "none" if nothing changed."""
    redacted: list[str]
    """The kinds of secret that were kept out."""
    similar: list[str] | None = None
    rivals: list[dict[str, Any]] | None = None
    """The live memories that it may replace, in short and with their dates."""
    still_live: list[str] | None = None
    """The corrections of a memory that was restored."""
    missing: list[str] | None = None
    """Refs whose files are not there."""
    gone: list[str] | None = None
    """Refs that were dropped because their files are gone."""
    withdrawn: list[str] | None = None
    """The published copies that this write withdrew."""
    published_as: str | None = None
    to: str | None = None
    """A note's recipient."""


class Conflicted(NamedTuple):
    entry: Entry
    conflicts: list[dict[str, Any]]
    """Each `field`, with its `current` value and the `other` one."""

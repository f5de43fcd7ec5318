"""A secret in the vault. Its title is its name."""

from gitbrain.records.entry import Entry
from gitbrain.records.fields import read_text, with_common
from gitbrain.records.kind import GLOBAL, PROJECTS, Kind
from gitbrain.records.record import Record


class Secret(Entry):
    shadowed = False
    """In a listing: the project's own takes its place."""

    def _derive(self, record: Record) -> None:
        # A conflict's event holds the other ciphertext.
        self.own["sealed"], self.events = None, []


SECRET = Kind(
    "secret",
    "secrets",
    lives_in=(PROJECTS, GLOBAL),
    fields=with_common(last={"sealed": read_text}),
    parent="title",
    entry=Secret,
    command="secret",
    listed_by="secret list",
)

"""A secret in the vault. Its title is its name."""

from gitbrain.records.entry import Entry
from gitbrain.records.fields import read_text, with_common
from gitbrain.records.kind import GLOBAL, PROJECTS, Kind
from gitbrain.records.record import Record


class Secret(Entry):
    shadowed = False
    """Set in a listing, on a global secret that the project overrides with its own of the same name."""

    def _derive(self, record: Record) -> None:
        # Keep the ciphertext out of the output. The events go too, since a conflict event holds the other ciphertext.
        self.own["sealed"], self.events = None, []


SECRET = Kind(
    "secret",
    "secrets",
    lives_in=(PROJECTS, GLOBAL),
    fields=with_common(last={"sealed": read_text}),
    is_personal=True,
    parent="title",
    entry=Secret,
    command="secret",
    listed_by="secret list",
)

"""A trait of the user. Its title is KEY = VALUE, and its body the first evidence."""

from gitbrain.records.entry import Entry
from gitbrain.records.fields import ORIGIN, read_word, with_common
from gitbrain.records.kind import GLOBAL, PROJECTS, Kind
from gitbrain.records.record import Record


def evidence_of(record: Record) -> list[str]:
    return [text for text in (record.body, *(event.get("evidence") for event in record.events("observed"))) if text]


class Trait(Entry):
    def _derive(self, record: Record) -> None:
        self.value = record.title.partition(" = ")[2]
        self.evidence = evidence_of(record)


TRAIT = Kind(
    "trait",
    "whoami",
    lives_in=(PROJECTS, GLOBAL),
    fields=with_common(first={"trait": read_word}, last=ORIGIN),
    events=("observed",),
    incidental=("origin_name",),
    is_personal=True,
    parent="trait",
    entry=Trait,
    command="whoami",
    listed_by="whoami",
)

"""What the user said, exactly."""

from collections.abc import Sequence
from typing import Any

from gitbrain.records.entry import Entry
from gitbrain.records.fields import (
    read_text,
    read_word,
    with_common,
)
from gitbrain.records.kind import Kind
from gitbrain.records.record import Record, clean_body

SORTS = ("correction", "preference", "decision", "question", "request")


def _read_exact(value: Any) -> str:
    return value if isinstance(value, str) else read_text(value)


class Utterance(Entry):
    memories: Sequence[dict[str, Any]] = ()
    """Set in a listing: the memories that this utterance prompted."""

    def _derive(self, record: Record) -> None:
        self.sort: str | None = record.fields.get("sort")
        exact, self.own["exact"] = record.fields.get("exact", ""), None
        # A body that was edited by hand overrules the exact text.
        if clean_body(exact) == record.body:
            self.body = exact


UTTERANCE = Kind(
    "utterance",
    "utterances",
    fields=with_common(first={"sort": read_word}, last={"exact": _read_exact}),
    is_personal=True,
    parent="sort",
    entry=Utterance,
    command="utterances",
    listed_by="utterances",
)

"""What an importer makes of a file."""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from gitbrain.base import dates
from gitbrain.base.errors import Unreadable
from gitbrain.base.text import digest
from gitbrain.importers.extras import ROOM
from gitbrain.importers.jsonl import Incoming
from gitbrain.records.record import new_record


class Source(NamedTuple):
    """One file, read."""

    name: str
    """Its path from the project's root, or else from the user's home."""
    text: str
    modified: float

    @property
    def stem(self) -> str:
        return os.path.splitext(self.name.rpartition("/")[2])[0]

    def prefix(self, format: str) -> str:
        """The start of the `imported` field of every memory from this file."""
        return f"{format}:{self.name.replace('#', '%23')}#"

    def memory(self, prefix: str, part: str, title: str, body: str, **fields: Any) -> Incoming:
        """One memory from this file. `part` identifies it within the file, so that the next import finds it again."""
        if len(body) + len(title) > ROOM // 4 and len(f"{title}{body}".encode(errors="replace")) > ROOM:
            raise Unreadable("it is over the limit of 1 MB for a record")
        fields["created"] = fields.get("created") or dates.stamp(datetime.fromtimestamp(self.modified, UTC))
        fields["source"] = fields.get("source") or self.name
        record = new_record({"title": " ".join(title.split()), **fields}, body)
        return Incoming(self.name, record.updated(imported=f"{prefix}{part and digest(part)[:10]}"), None)


def read_date(value: Any) -> str | None:
    """A date from another tool's file. Raises Unreadable for one that could be read two ways."""
    if value in (None, "") or isinstance(value, list | dict):
        return None
    if re.fullmatch(r"\d{10}(\d{3}|\.\d+)?", str(value)):
        return dates.stamp(datetime.fromtimestamp(int(str(value)[:10]), UTC))
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(str(value))
        return dates.stamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    return dates.read_stored(str(value))


def numbered(parts: list[str]) -> list[str]:
    """Number each part by its occurrence, to tell repeats apart: a, b, a become "a 1", "b 1", "a 2"."""
    seen: dict[str, int] = {}
    for_each = []
    for part in parts:
        seen[part] = seen.get(part, 0) + 1
        for_each.append(f"{part} {seen[part]}")
    return for_each

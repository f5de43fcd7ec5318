"""Remembers what small files parsed to, so that a read imports no parser unless one has changed."""

import json
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gitbrain.base import durable
from gitbrain.base.text import digest

_CAPACITY = 1000


class ParsedFiles:
    """Results are keyed by the file's content, so none is ever stale."""

    def __init__(self, state: str) -> None:
        self._state = state
        self._path = os.path.join(state, "cache", "parsed-2.json")
        self._results: dict[str, list[Any]] = {}
        self._changed = False
        with suppress(OSError, ValueError):
            checksum, _, text = (durable.read_bytes(self._path) or b"").partition(b"\n")
            if int(checksum) == zlib.crc32(text):
                self._results = json.loads(text)

    def get(self, path: str, content: bytes, parse: Callable[[bytes], Any]) -> Any:
        # Hashed, because a project's path is never stored.
        slot = digest(path)
        version = digest(content.decode("latin-1"))
        if slot not in self._results or self._results[slot][0] != version:
            result = parse(content)
            self._results.pop(slot, None)
            self._results[slot] = [version, result]
            self._changed = True
        return self._results[slot][1]

    def forget(self) -> None:
        self._results.clear()
        folder = os.path.dirname(self._path)
        for name in durable.names_in(folder):
            if name.startswith("parsed-"):
                durable.remove(os.path.join(folder, name))

    def save(self) -> None:
        if self._changed and os.path.isdir(os.path.dirname(self._state)):
            text = json.dumps(dict(list(self._results.items())[-_CAPACITY:])).encode()
            with suppress(OSError):
                durable.replace(self._path, b"%d\n%s" % (zlib.crc32(text), text), durable=False)
            self._changed = False

"""Mask secrets in a stream that may be cut at any byte."""

import sys
from bisect import bisect_right
from collections.abc import Iterator
from heapq import heapify, heappop, heapreplace
from typing import Literal

from gitbrain.vault.forms import forms_of

# Output is scanned as aligned integers ("words") of these sizes, which is faster than a search for each form.
_WORD_TYPES: dict[int, Literal["Q", "I"]] = {8: "Q", 4: "I"}
_HEAD = 16
"""The index finds a form by this many of its first bytes: at any offset, they span a whole aligned word."""
_LEAST_TELLING_START = 4
"""If a stream breaks off after this much of a secret, that part is masked."""


class Forms:
    """All forms of some secrets, indexed so that a search costs about the same for six as for thousands."""

    def __init__(self, values: dict[str, bytes]) -> None:
        self.names = {form: name for name, value in values.items() for form in forms_of(value)}
        self.names |= {value: name for name, value in values.items()}
        self._sorted = sorted(self.names)
        self._too_short_to_index: set[bytes] = set()
        self._by_word: dict[int, dict[int, list[bytes]]] = {}
        for form in self.names:
            self._index(form)

    def _index(self, form: bytes) -> None:
        for size in _WORD_TYPES:
            if len(form) >= 2 * size - 1:
                for word in {int.from_bytes(form[start : start + size], sys.byteorder) for start in range(size)}:
                    self._by_word.setdefault(size, {}).setdefault(word, []).append(form)
                return
        self._too_short_to_index.add(form)

    def likely_in(self, data: bytes) -> set[bytes]:
        """The forms worth searching for: all whose first `_HEAD` bytes are in the data, and maybe others."""
        likely = set(self._too_short_to_index)
        for size, forms in self._by_word.items():
            words = memoryview(data)[: len(data) - len(data) % size].cast(_WORD_TYPES[size])
            for word in set(filter(forms.__contains__, words)):
                likely.update(forms[word])
        return likely

    def continuing(self, start: bytes) -> bytes | None:
        """A form that begins with `start` and is longer, if there is one."""
        after = bisect_right(self._sorted, start)
        return next((form for form in self._sorted[after : after + 1] if form.startswith(start)), None)


class Mask:
    """Masks a stream piece by piece. It holds back only an end that could be the start of a secret."""

    def __init__(self, forms: Forms) -> None:
        self._forms = forms
        self._held = b""

    def feed(self, piece: bytes) -> bytes:
        """An empty piece ends the stream."""
        data = self._held + piece
        likely = self._forms.likely_in(data)
        undecided = self._start_of_partial(data, 0, likely) if piece else len(data)
        masked, done = [], 0
        for start, form in _matches(data, likely):
            if start >= undecided:
                break
            masked += [data[done:start], self._label(form)]
            done = start + len(form)
            if done > undecided:
                undecided = self._start_of_partial(data, done, likely)
        self._held = data[undecided:]
        return b"".join([*masked, data[done:undecided]])

    def break_off(self) -> bytes:
        """End the stream early. Its writer is still running, and may be halfway through a secret."""
        form = self._forms.continuing(self._held) if len(self._held) >= _LEAST_TELLING_START else None
        return self._label(form) if form else self.feed(b"")

    def _label(self, form: bytes) -> bytes:
        return f"[secret:{self._forms.names[form]}]".encode()

    def _start_of_partial(self, data: bytes, earliest: int, likely: set[bytes]) -> int:
        last_bytes = range(max(earliest, len(data) - _HEAD), len(data))
        short = next((start for start in last_bytes if self._forms.continuing(data[start:])), len(data))
        return min([short, *(_start_of_long_partial(data, earliest, form) for form in likely)])


def _start_of_long_partial(data: bytes, earliest: int, form: bytes) -> int:
    """Where an unfinished copy of the form, of `_HEAD` bytes or more, starts at the data's end. Else `len(data)`."""
    longest = min(len(form) - 1, len(data) - earliest)
    while longest >= _HEAD:
        # Each round halves the length tried. Checking the data's end first keeps a repetitive value fast.
        half = form[: max(longest // 2, _HEAD)]
        start = data.find(half, len(data) - longest) if data[-len(half) :] in form[:longest] else -1
        while start >= 0:
            if form.startswith(memoryview(data)[start:]):
                return start
            start = data.find(half, start + 1)
        longest = len(half) - 1
    return len(data)


def _matches(data: bytes, forms: set[bytes]) -> Iterator[tuple[int, bytes]]:
    """From left to right without overlap, and the longest where several start at one place."""
    upcoming = [(start, -len(form), form) for form in forms if (start := data.find(form)) >= 0]
    heapify(upcoming)
    done = 0
    while upcoming:
        start, rank, form = upcoming[0]
        if start >= done:
            yield start, form
            done = start + len(form)
        if (start := data.find(form, done)) >= 0:
            heapreplace(upcoming, (start, rank, form))
        else:
            heappop(upcoming)

"""What a ref's file held when it was remembered, and whether it still does.

An anchor is "REF HASH", and for a range "REF HASH:FIRST:COUNT": the hash of its first line, and how many lines
it has; then ":N" if the file held that text N times. Blank lines, line ends and indentation as a whole do not
count. The hashes are short on purpose, since a line may be a secret.
"""

import os
import re
import stat
import time
import zlib
from collections.abc import Container, Iterable
from contextlib import suppress
from itertools import compress
from typing import Any

from gitbrain.base.errors import BadInput
from gitbrain.home.home import Home
from gitbrain.projects import paths
from gitbrain.projects.resolve import is_ignored
from gitbrain.records.fields import split_ref

CHANGED, GONE = "changed", "gone"
_FOLDER, _SAME = "folder", "same"
_MOST_BYTES = 2_000_000
_MOST_VERDICTS = 100_000
_verdicts: dict[tuple[Any, ...], str] = {}
"""Spares a server the reading of files that have not changed."""


def of_refs(anchors: Iterable[str], refs: Container[str]) -> list[str]:
    return [anchor for anchor in anchors if anchor.rpartition(" ")[0] in refs]


class Files:
    """The project's files, each read at most once, and none outside it."""

    def __init__(self, home: Home, root: str) -> None:
        self._home, self._root = home, root
        self._held: dict[str, list[bytes] | str | None] = {}
        self._found: dict[str, tuple[str, os.stat_result] | None] = {}
        self._whole: dict[str, str] = {}
        self._starts: dict[str, tuple[list[bytes], list[int], list[int]]] = {}

    def anchor(self, ref: str) -> str | None:
        """Make the anchor for a ref, from what its file holds now. None for a URL, or a file that is not there."""
        path, first, last = split_ref(ref)
        held = self._read(path) if path else None
        if held is None:
            return None
        if isinstance(held, str) or not first:
            return f"{ref} {self._hash_of_whole(path, held)}"
        lines = _filled(held[first - 1 : last])
        if not lines:
            raise BadInput("bad-ref", f"{ref} names no text: the file has {len(held)} lines.", "Check the numbers.")
        mark = f"{_hash(_dedented(lines))}:{_hash([lines[0].strip()])}:{len(lines)}"
        times = sum(is_same for *_, is_same in self._places(path, mark))
        return f"{ref} {mark}:{times}" if times > 1 else f"{ref} {mark}"

    def drift(self, refs: Container[str], anchors: Iterable[str]) -> list[dict[str, str]]:
        """The refs whose text has changed or gone, each with its state.

        After a merge, one file or range may have an anchor from each machine. It has drifted only if none matches.
        """
        states: dict[tuple[str, ...], list[dict[str, Any]]] = {}
        for ref, _, mark in (anchor.rpartition(" ") for anchor in anchors):
            if ref in refs:
                found = {"ref": ref, "state": self._state(ref, mark)}
                states.setdefault((split_ref(ref)[0], *mark.split(":")[1:2]), []).append(found)
        return [found[0] for found in states.values() if all(one["state"] for one in found)]

    def has(self, ref: str) -> bool:
        """True if the ref's file or folder exists. A URL always counts as existing."""
        path = split_ref(ref)[0]
        return not path or self._read(path) is not None

    def relocated(self, ref: str, anchors: Iterable[str]) -> str:
        """The ref, with the lines where its text now is, or where its first line is if that text has changed."""
        path, first, last = split_ref(ref)
        held = self._read(path) if first else None
        marks = [anchor.rpartition(" ")[2] for anchor in of_refs(anchors, [ref])]
        if not isinstance(held, list) or not marks:
            return ref
        places = [place for mark in marks for place in self._places(path, mark)]
        start, end, _ = min(places, key=lambda p: (not p[2], abs(p[0] - first)), default=(first, last, False))
        if start > len(held) or not _filled(held[start - 1 : end]):
            return path
        return f"{path}:{start}-{end}" if end > start else f"{path}:{start}"

    def _state(self, ref: str, mark: str) -> str | None:
        path = split_ref(ref)[0]
        if (found := self._find(path)) is None:
            return GONE
        real, status = found
        key = real, status.st_mtime_ns, status.st_ctime_ns, status.st_size, mark
        verdict = _verdicts.get(key) or self._compared(path, mark) or _SAME
        # A second edit within the clock's tick would leave the times as they are.
        if time.time() - status.st_mtime > 2 and len(_verdicts) < _MOST_VERDICTS:
            _verdicts[key] = verdict
        return None if verdict == _SAME else verdict

    def _compared(self, path: str, mark: str) -> str | None:
        held = self._read(path)
        if held is None:
            return GONE
        if ":" in mark and isinstance(held, list):
            times = "".join(mark.split(":")[3:4])
            found = sum(is_same for *_, is_same in self._places(path, mark))
            return None if found >= (int(times[:9]) if times.isdecimal() else 1) else CHANGED
        return None if self._hash_of_whole(path, held) == mark else CHANGED

    def _places(self, path: str, mark: str) -> list[tuple[int, int, bool]]:
        """The first and last line of each stretch that starts as the range did, and whether all of it is the same."""
        parts, held = re.match(r"(\w+):([0-9a-f]+):(\d{1,9})", mark), self._read(path)
        if not parts or not isinstance(held, list):
            return []
        if path not in self._starts:
            hashes = [crc >> 8 for crc in map(zlib.crc32, map(bytes.strip, _filled(held)))]
            self._starts[path] = _filled(held), list(compress(range(1, len(held) + 1), held)), hashes
        lines, numbers, hashes = self._starts[path]
        first, count = int(parts[2], 16), max(1, int(parts[3]))
        starts = compress(range(len(hashes)), map(first.__eq__, hashes))
        return [
            (numbers[s], numbers[s : s + count][-1], _hash(_dedented(lines[s : s + count])) == parts[1]) for s in starts
        ]

    def _hash_of_whole(self, path: str, held: list[bytes] | str) -> str:
        if path not in self._whole:
            self._whole[path] = held if isinstance(held, str) else _hash(sorted(_filled(held)))
        return self._whole[path]

    def _read(self, path: str) -> list[bytes] | str | None:
        """A file's lines, a stand-in string for a folder or a huge file, or None if it cannot be read."""
        if path not in self._held:
            self._held[path] = None
            with suppress(OSError):
                self._held[path] = _contents(*found) if (found := self._find(path)) else None
        return self._held[path]

    def _find(self, path: str) -> tuple[str, os.stat_result] | None:
        if path not in self._found:
            self._found[path] = None
            with suppress(OSError, ValueError):
                inside = paths.within(self._root, path)
                real = os.path.join(self._root, inside or "")
                if inside and not is_ignored(self._home, real):
                    self._found[path] = real, os.stat(real)
        return self._found[path]


def _contents(path: str, status: os.stat_result) -> list[bytes] | str | None:
    if not stat.S_ISREG(status.st_mode):
        return _FOLDER if stat.S_ISDIR(status.st_mode) else None
    if status.st_size > _MOST_BYTES:
        return f"size{status.st_size}"
    with open(path, "rb") as file:
        return list(map(bytes.rstrip, file.read().removeprefix(b"\xef\xbb\xbf").splitlines()))


def _filled(lines: list[bytes]) -> list[bytes]:
    return list(filter(None, lines))


def _dedented(lines: list[bytes]) -> list[bytes]:
    indent = min(len(line) - len(line.lstrip()) for line in lines)
    return [line[indent:] for line in lines]


def _hash(lines: list[bytes]) -> str:
    return format(zlib.crc32(b"\n".join(lines)) >> 8, "06x")

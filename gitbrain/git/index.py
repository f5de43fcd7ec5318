"""Keep .git/index right after a commit, without parsing all of it.

The file is a header, entries sorted by path, extensions, and a checksum (see gitformat-index).
Entries start on 8-byte steps and describe their own length, so a binary search can land anywhere
and find the next one. Whatever is unusual goes to dulwich's Index.
"""

from __future__ import annotations

import hashlib
import os
import re
import struct
import sys
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from gitbrain.base import durable, locks, threads
from gitbrain.git.objects import FILE_MODE, Git

if TYPE_CHECKING:
    from dulwich.index import Index

_HEADER = struct.Struct(">4sLL")
_ENTRY = struct.Struct(">10L20sH")
_MODE_AT, _SHA_AT = 24, 40
_CHECKSUM_SIZE = 20
_MODES = re.compile(rb"\0\0(?:\x81[\xa4\xed]|\xa0\0|\xe0\0)")
_WALK_WITHIN = 1024


class Unusual(Exception):
    """Not a plain version 2 index."""


def update(git: Git, blobs: Mapping[str, str | None], edited: Container[str] = ()) -> None:
    """Set or remove entries. Files are recorded as matching their blobs, except the `edited` ones.

    An index that cannot be read is made again from HEAD.
    """
    path = os.path.join(git.git_dir, "index")
    work_tree = os.path.dirname(git.git_dir)
    entries: dict[bytes, bytes] = {}
    for name, sha in blobs.items():
        status = os.lstat(os.path.join(work_tree, name)) if sha and name not in edited else None
        entries[os.fsencode(name)] = encode(os.fsencode(name), sha, status) if sha else b""
    locks.outwait_git(path + ".lock", work_tree)
    with open(path + ".lock", "xb") as locked:
        try:
            try:
                locked.writelines(patch(durable.read_bytes(path) or b"", entries))
            except Unusual:
                locked.write(_rewrite(git, path, blobs))
            locked.close()
            durable.rename_over(path + ".lock", path)
        except BaseException:
            with suppress(OSError):
                locked.close()
            durable.remove(path + ".lock")
            raise


def differing(git: Git, blobs: Mapping[str, str]) -> dict[str, str]:
    """Those of the paths that the index lacks, or has with another blob."""
    path = os.path.join(git.git_dir, "index")
    data = durable.read_bytes(path) or b""
    staged = {}
    try:
        end = _checked_end(data)
        if _checksum([data[:-_CHECKSUM_SIZE]]) != data[-_CHECKSUM_SIZE:]:
            raise Unusual
        position = _HEADER.size
        while position < end:
            name, after = _require_entry(data, position, end)
            staged[name] = data[position + _SHA_AT : position + _SHA_AT + 20].hex()
            position = after
    except Unusual:
        from dulwich.index import IndexEntry

        staged = {
            name: entry.sha.decode() for name, entry in (_load(path) or {}).items() if isinstance(entry, IndexEntry)
        }
    return {name: blob for name, blob in blobs.items() if staged.get(os.fsencode(name)) != blob}


def _checked_end(data: bytes) -> int:
    if len(data) < _HEADER.size + _CHECKSUM_SIZE or _HEADER.unpack_from(data)[:2] != (b"DIRC", 2):
        raise Unusual
    return _end_of_entries(data, len(data) - _CHECKSUM_SIZE)


def patch(data: bytes, changes: Mapping[bytes, bytes]) -> list[bytes | memoryview]:
    """The pieces of a new index, given each name's encoded entry, or nothing to remove it.

    Extensions are dropped: the optional ones are caches, which git makes again.
    """
    view = memoryview(data)
    end = _checked_end(data)
    signature, version, count = _HEADER.unpack_from(data)
    pieces: list[bytes | memoryview] = []
    position = _HEADER.size
    for name, encoded in sorted(changes.items()):
        start = _seek(data, name, position, end)
        if start > position:
            pieces.append(view[position:start])
        position = start
        # A conflict has several entries under one name.
        while position < end and (entry := _require_entry(data, position, end))[0] == name:
            position, count = entry[1], count - 1
        if encoded:
            pieces.append(encoded)
            count += 1
    pieces = [_HEADER.pack(signature, version, count), *pieces, view[position:end]]
    # Hashing is most of the cost of a large index, and two threads can do it at once.
    found = []
    with threads.meanwhile([lambda: found.append(_checksum([view[:-_CHECKSUM_SIZE]]))]):
        checksum = _checksum(pieces)
    if found != [data[-_CHECKSUM_SIZE:]]:
        raise Unusual
    return [*pieces, checksum]


def _checksum(pieces: Iterable[bytes | memoryview]) -> bytes:
    checksum = hashlib.sha1(usedforsecurity=False)
    for piece in pieces:
        checksum.update(piece)
    return checksum.digest()


def _entry_at(data: bytes, start: int, end: int) -> tuple[bytes, int] | None:
    """The name of the entry at `start` and the offset after it, if an entry is there."""
    name_at = start + _ENTRY.size
    if name_at >= end or not _MODES.match(data, start + _MODE_AT):
        return None
    length = int.from_bytes(data[name_at - 2 : name_at]) & 0x4FFF
    after = start + (_ENTRY.size + length + 8) // 8 * 8
    name, padding = data[name_at : name_at + length], data[name_at + length : after]
    return (name, after) if name and after <= end and b"\0" not in name and not any(padding) else None


def _require_entry(data: bytes, start: int, end: int) -> tuple[bytes, int]:
    entry = _entry_at(data, start, end)
    if entry is None:
        raise Unusual
    return entry


def _next_entry(data: bytes, low: int, high: int, end: int) -> tuple[int, bytes] | None:
    """The first entry that starts in [low, high). It must follow padding, as every entry but the first does."""
    for mode in _MODES.finditer(data, low + _MODE_AT, min(high + _MODE_AT + 3, end)):
        start = mode.start() - _MODE_AT
        if start % 8 == _HEADER.size % 8 and data[start - 1] == 0 and (entry := _entry_at(data, start, end)):
            return start, entry[0]
    return None


def _narrow(data: bytes, name: bytes | None, low: int, end: int) -> int:
    """The start of an entry shortly before `name`, or before the last entry if that is None."""
    high = end
    while high - low > _WALK_WITHIN:
        middle = (low + high) // 2
        found = _next_entry(data, middle, high, end)
        if found and (name is None or found[1] < name):
            low = found[0]
        else:
            high = middle
    return low


def _seek(data: bytes, name: bytes, low: int, end: int) -> int:
    """The offset of the first entry whose name is not before `name`."""
    if low < end and _require_entry(data, low, end)[0] < name:
        low = _narrow(data, name, low, end)
    while low < end and (entry := _require_entry(data, low, end))[0] < name:
        low = entry[1]
    return low


def _end_of_entries(data: bytes, end: int) -> int:
    position = _narrow(data, None, _HEADER.size, end)
    while entry := _entry_at(data, position, end):
        position = entry[1]
    # What follows must be optional extensions that end exactly at the checksum.
    extension = position
    while extension + 8 <= end and data[extension : extension + 4].isupper():
        extension += 8 + int.from_bytes(data[extension + 4 : extension + 8])
    if extension != end:
        raise Unusual
    return position


def encode(name: bytes, sha: str, status: os.stat_result | None) -> bytes:
    """One entry. With no status, git compares the file's content instead of its times."""
    numbers = [0, 0, 0, 0, 0, 0, FILE_MODE, 0, 0, 0]
    if status:
        times = *divmod(status.st_ctime_ns, 10**9), *divmod(status.st_mtime_ns, 10**9)
        # Git for Windows sees no device or inode, and would take a file that has them for changed.
        place = (0, 0) if sys.platform == "win32" else (status.st_dev, status.st_ino)
        numbers = [*times, *place, FILE_MODE, status.st_uid, status.st_gid, status.st_size]
    entry = _ENTRY.pack(*(number & 0xFFFFFFFF for number in numbers), bytes.fromhex(sha), min(len(name), 0xFFF))
    return entry + name + bytes(8 - (_ENTRY.size + len(name)) % 8)


def _load(path: str) -> Index | None:
    from dulwich.index import Index

    # dulwich reads the half of a split index that is in this file as if it were the whole.
    is_split = any(name.startswith("sharedindex.") for name in os.listdir(os.path.dirname(path)))
    if is_split and b"link" in (durable.read_bytes(path) or b""):
        return None
    try:
        return Index(path) if os.path.exists(path) else None
    except Exception:  # Damaged input surfaces as a dozen unrelated types.
        return None


def _rewrite(git: Git, path: str, blobs: Mapping[str, str | None]) -> bytes:
    import io

    from dulwich.index import IndexEntry, write_index_dict
    from dulwich.objects import ObjectID

    def entry(mode: int, sha: str) -> IndexEntry:
        return IndexEntry(0, 0, 0, 0, mode, 0, 0, 0, ObjectID(sha.encode()))

    index = _load(path)
    if index is None:
        entries = {os.fsencode(name): entry(mode, sha) for name, mode, sha in git.files(git.head)}
    else:
        entries = dict(index.items())  # type: ignore[arg-type]
    for name, blob in blobs.items():
        if blob:
            entries[os.fsencode(name)] = entry(FILE_MODE, blob)
        else:
            entries.pop(os.fsencode(name), None)
    output = io.BytesIO()
    write_index_dict(output, entries, version=2)
    return output.getvalue() + _checksum([output.getvalue()])

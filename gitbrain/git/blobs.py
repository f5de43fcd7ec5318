"""The ids that git would give files, worked out without loading dulwich."""

import os
import stat

from gitbrain.base.errors import Unreadable
from gitbrain.records.record import MAX_FILE_BYTES


def blob_id(content: bytes) -> str:
    import hashlib

    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()


def read_content(path: str, status: os.stat_result) -> bytes:
    if not stat.S_ISREG(status.st_mode):
        raise Unreadable("it is a link or special file, which is never followed")
    if status.st_size > MAX_FILE_BYTES:
        raise Unreadable("it is over the limit of 1 MB")
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except PermissionError:
        raise Unreadable("permission to read it is denied") from None


def blob_on_disk(path: str) -> str | None:
    """None if there is no file; empty if there is one that cannot be read."""
    try:
        status = os.lstat(path)
        if stat.S_ISREG(status.st_mode) and status.st_size > MAX_FILE_BYTES:
            return _large_blob_id(path, status.st_size)
        return blob_id(read_content(path, status))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (Unreadable, PermissionError):
        return ""


def _large_blob_id(path: str, size: int) -> str:
    import hashlib

    with open(path, "rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)).hexdigest()

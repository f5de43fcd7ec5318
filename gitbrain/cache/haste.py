"""Spare a hook the look at every file of a large area.

Other gitbrain processes keep the cache level themselves, and git and most editors replace a file, which shows in its
folder's time. Only an edit in place goes unseen, until the next full scan: by any command, a session's start or a
running server. A hook checks the files that it offers, so it never gives old text.
"""

import os
from contextlib import suppress

from gitbrain.base import durable
from gitbrain.base.text import digest
from gitbrain.cache import scanner
from gitbrain.cache.rows import cache_path
from gitbrain.home.brain import Area

WITH_A_SERVER, WITHOUT = 300, 5000
"""The number of files from which a hook is hasty."""
_MOST_FOLDERS = 8
_CLOCK_TICK_NS = 2_000_000_000


def note_full_scan(area: Area, began_ns: int, files: int) -> None:
    with suppress(OSError):
        if files >= WITH_A_SERVER:
            durable.replace(_path(area), f"{began_ns} {files}".encode(), durable=False)
        else:
            durable.remove(_path(area))


def forget(area: Area) -> None:
    with suppress(OSError):
        os.remove(_path(area))


def folders_to_reread(area: Area, hasty_from: float) -> set[bytes] | None:
    """None if a full scan is called for."""
    with suppress(OSError, ValueError):
        began_ns, files = map(int, (durable.read_bytes(_path(area)) or b"").split())
        if files >= hasty_from:
            changed = scanner.folders_changed(area, began_ns - _CLOCK_TICK_NS)
            # A change further up may have added or removed a whole folder.
            if len(changed) <= _MOST_FOLDERS and all(b"/" in folder for folder in changed):
                return set(changed)
    return None


def _path(area: Area) -> str:
    return f"{cache_path(area)}-scanned-{digest(area.file(''))[:8]}"

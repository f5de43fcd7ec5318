"""Operating-system locks with a bounded wait. A killed holder frees its lock at once."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gitbrain.errors import GitbrainError
from gitbrain.store import durable

WAIT_SECONDS = 60.0
GIT_LOCK_SECONDS = 2.0
"""Git holds its own lock files for moments. One that is older than this was left by a crash."""

_POLL_SECONDS = 0.004


class Busy(GitbrainError):
    pass


@contextmanager
def hold(path: str, wait: float | None = None) -> Iterator[None]:
    """A thread that holds the lock already may take it again."""
    from filelock import FileLock, Timeout

    wait = WAIT_SECONDS if wait is None else wait
    os.makedirs(os.path.dirname(path), exist_ok=True)
    lock = FileLock(path, is_singleton=True)
    try:
        lock.acquire(timeout=wait, poll_interval=_POLL_SECONDS)
    except Timeout:
        raise Busy(
            "busy",
            f"Another gitbrain command has been writing for over {wait:.0f} seconds.",
            "Nothing was changed. Try again when it has finished.",
        ) from None
    try:
        yield
    finally:
        lock.release()


def outwait_git(lock_file: str) -> None:
    """Wait for a running git to release one of its .lock files, and remove a stale one."""
    deadline = time.monotonic() + GIT_LOCK_SECONDS
    with suppress(FileNotFoundError):
        while time.time() - os.stat(lock_file).st_mtime < GIT_LOCK_SECONDS and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        durable.remove(lock_file)

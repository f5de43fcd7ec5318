"""Operating-system locks with a bounded wait. A killed holder frees its lock at once."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gitbrain.base.errors import GitbrainError, Refused

WAIT_SECONDS = 60.0
GIT_LOCK_SECONDS = 2.0
"""Git holds most lock files for moments. An older one is stale, unless its git is still running."""
RUNNING_GIT_SECONDS = 10.0
OUR_GIT = "GITBRAIN_RUNS_GIT"
"""An environment variable set on gitbrain's own git processes, which may run for long but never hold a lock long."""
_POLL_SECONDS = 0.004


class Busy(GitbrainError):
    pass


class GitRunning(Busy, Refused):
    pass


@contextmanager
def hold(path: str, wait: float | None = None) -> Iterator[None]:
    """Hold a file lock, or raise Busy after `wait` seconds. A thread that already holds it may take it again."""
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


def outwait_git(lock_file: str, brain_path: str) -> None:
    """Wait for git to release one of its .lock files, and remove one that a crash left."""
    began = time.monotonic()
    with suppress(FileNotFoundError):
        while time.time() - os.stat(lock_file).st_mtime < GIT_LOCK_SECONDS:
            if time.monotonic() - began > GIT_LOCK_SECONDS:
                break
            time.sleep(_POLL_SECONDS)
    remove_git_lock(lock_file, brain_path, RUNNING_GIT_SECONDS)


def remove_git_lock(lock_file: str, brain_path: str, wait: float = 0) -> None:
    """Remove a .lock file, unless its git is still running, as `git commit` is while an editor is open."""
    deadline = time.monotonic() + wait
    with suppress(FileNotFoundError):
        while process := _git_started_by(os.stat(lock_file).st_ctime, brain_path):
            if time.monotonic() >= deadline:
                message = f"Git (process {process}) is at work in the brain, and holds {lock_file}."
                raise GitRunning("git-busy", message, "Let it finish, or close its editor. Then try again.")
            time.sleep(0.1)
        os.remove(lock_file)


def _git_started_by(moment: float, folder: str) -> int | None:
    """The pid of a git process that runs in the folder, started by `moment`, and was not started by gitbrain."""
    import psutil

    inside = os.path.join(os.path.realpath(folder), "")
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.name() in ("git", "git.exe"):
                # Start times are known only to the second.
                is_there = process.create_time() <= moment + 1 and os.path.join(process.cwd(), "").startswith(inside)
                if is_there and OUR_GIT not in process.environ():
                    return process.pid
    return None

"""Ask for work that nobody should wait for: syncing, packing a brain's objects, indexing and embedding.

A wish is an empty file. One worker process grants them all, and exits when none is left.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress

from gitbrain.base import durable
from gitbrain.base.forks import DETACHED
from gitbrain.home.brain import Brain, all_brains
from gitbrain.home.context import Context
from gitbrain.home.home import Home

SYNC, PACK, INDEX, EMBED = "sync", "pack", "index", "embed"
# Like git gc --auto, estimate the number of loose objects from one of their 256 folders.
_LOOSE_IN_SAMPLE = 8
_MOST_PACKS = 20


def after_write(brain: Brain) -> None:
    loose, packs = (len(durable.names_in(os.path.join(brain.git_dir, "objects", name))) for name in ("17", "pack"))
    if loose > _LOOSE_IN_SAMPLE or packs > 3 * _MOST_PACKS:
        import shutil

        if shutil.which("git"):
            wish(brain, PACK)
    if brain.home.setting("auto-sync") and brain.path not in brain.context.synced:
        wish(brain, SYNC)
    if brain.home.setting("semantic"):
        wish(brain, EMBED)


def at_session_end(brains: list[Brain]) -> None:
    """A last sync, since a sandbox is thrown away next."""
    for brain in brains:
        if brain.home.setting("auto-sync"):
            wish(brain, SYNC)


def wish(brain: Brain, job: str) -> None:
    with suppress(OSError):
        brain.set_mark(f"wish-{job}")
        _start_worker(brain.home)


def pending(context: Context) -> list[tuple[Brain, str]]:
    return [
        (brain, job)
        for brain in all_brains(context)
        for job in (SYNC, PACK, INDEX, EMBED)
        if brain.mark(f"wish-{job}") is not None
    ]


def wish_past(home: Home, key: str, directory: str) -> None:
    """Ask for the past of the project in this directory to be indexed."""
    with suppress(OSError):
        durable.replace(os.path.join(home.state, "wishes", key), os.fsencode(directory), durable=False)
        _start_worker(home)


def pending_pasts(home: Home) -> list[str]:
    """The paths of those wishes. Each holds its directory."""
    folder = os.path.join(home.state, "wishes")
    return [os.path.join(folder, name) for name in durable.names_in(folder) if not name.startswith(".")]


def take_turn(home: Home) -> int | None:
    """The descriptor that holds the one worker's lock, or None if another has it."""
    from filelock import lock_descriptor

    os.makedirs(os.path.join(home.state, "locks"), exist_ok=True)
    descriptor = os.open(os.path.join(home.state, "locks", "worker.lock"), os.O_RDWR | os.O_CREAT, 0o600)
    if lock_descriptor(descriptor, blocking=False):
        return descriptor
    os.close(descriptor)
    return None


def _start_worker(home: Home) -> None:
    import subprocess
    import threading

    descriptor = take_turn(home)
    if descriptor is None:
        return
    # The worker inherits the lock, so a second is never even started. On Windows it must take its own.
    inherited = () if sys.platform == "win32" else (descriptor,)
    try:
        worker = subprocess.Popen(
            [sys.executable, "-P", "-m", "gitbrain.worker", *map(str, inherited)],
            cwd=home.path,
            env={k: v for k, v in os.environ.items() if not k.startswith("GITBRAIN_")} | {"GITBRAIN_HOME": home.path},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=inherited,
            start_new_session=True,
            creationflags=DETACHED,
        )
    finally:
        os.close(descriptor)
    with suppress(RuntimeError):  # With no room for a thread, the worker is reaped when this process ends.
        threading.Thread(target=worker.wait, daemon=True).start()

"""Writes that survive a power cut: a temporary file, fsync, rename, then fsync of the folder."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

_SYNC_THREADS, _SYNC_THREADS_FROM = 16, 4
_SYNC_ALL_FROM = 2000


def read_bytes(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def write_new(path: str, content: bytes) -> None:
    with open(path, "xb") as file:
        file.write(content)


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)


def replace(path: str, content: bytes, *, durable: bool = True, mode: int | None = None) -> None:
    """Replace one file atomically."""
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".{os.urandom(6).hex()}.tmp")
    try:
        write_new(temporary, content)
        if mode is not None:
            os.chmod(temporary, mode)
        if durable:
            move_into_place([(temporary, path)])
        else:
            os.replace(temporary, path)
    finally:
        remove(temporary)


def move_into_place(moves: list[tuple[str, str]], *, synced: bool = False) -> None:
    """Rename finished temporary files to their targets, making folders as needed."""
    if not synced:
        sync([source for source, _ in moves])
    folders = {os.path.dirname(target) for _, target in moves}
    for folder in list(folders):
        while not os.path.isdir(folder):
            folder = os.path.dirname(folder)
            folders.add(folder)
    for folder in folders:
        os.makedirs(folder, exist_ok=True)
    for source, target in moves:
        try:
            os.replace(source, target)
        except FileNotFoundError:
            # git gc removes a folder of objects that it has emptied.
            os.makedirs(os.path.dirname(target), exist_ok=True)
            os.replace(source, target)
    sync_folders(folders)


def sync(paths: list[str]) -> None:
    with syncing(paths):
        pass


@contextmanager
def syncing(paths: list[str]) -> Iterator[None]:
    """The files are on disk when the block ends. Many are flushed while it runs."""
    if len(paths) < _SYNC_THREADS_FROM:
        _sync_each(paths)
        yield
        return
    import threading

    failures: list[OSError] = []

    def flush(some: list[str]) -> None:
        try:
            _sync_file_system(some[0]) if is_whole else _sync_each(some)
        except OSError as error:
            failures.append(error)

    is_whole = sys.platform == "linux" and len(paths) > _SYNC_ALL_FROM
    # The file system folds flushes that arrive together into one.
    count = 1 if is_whole else min(len(paths) // 2, _SYNC_THREADS)
    threads = [threading.Thread(target=flush, args=[paths[start::count]]) for start in range(count)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        for thread in threads:
            thread.join()
    if failures:
        raise failures[0]


def sync_folders(folders: Iterable[str]) -> None:
    # Windows cannot open a folder, and NTFS journals its renames.
    if sys.platform != "win32":
        sync(list(folders))


def _sync_each(paths: list[str]) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _sync_file_system(path: str) -> None:
    import ctypes

    descriptor = os.open(path, os.O_RDONLY)
    try:
        if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    finally:
        os.close(descriptor)

"""Files. A write survives a power cut: a temporary file, fsync, rename, then fsync of the folder."""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

T = TypeVar("T")

_SYNC_THREADS, _SYNC_THREADS_FROM = 16, 4
_SYNC_ALL_FROM = 2000
_WINDOWS_TRIES = 100


def read_bytes(path: str) -> bytes | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def names_in(folder: str) -> list[str]:
    return os.listdir(folder) if os.path.isdir(folder) else []


def write_new(path: str, content: bytes) -> None:
    with open(path, "xb") as file:
        file.write(content)


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)


def remove_tree(folder: str) -> None:
    import shutil

    # Git's objects are read-only, and Windows deletes no such file.
    for parent, _, names in os.walk(folder) if sys.platform == "win32" else ():
        for name in names:
            os.chmod(os.path.join(parent, name), stat.S_IWRITE)
    if os.path.isdir(folder):
        shutil.rmtree(folder)


def outwaiting_readers(rename: Callable[[], T]) -> T:
    """Windows refuses to replace a file, or to rename a folder around it, while a reader has it open."""
    for _ in range(_WINDOWS_TRIES if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            return rename()
        time.sleep(0.02)
    return rename()


def rename_over(source: str, target: str) -> None:
    if sys.platform == "win32":
        with suppress(OSError):
            os.chmod(target, stat.S_IWRITE)  # Git makes its objects read-only.
    outwaiting_readers(lambda: os.replace(source, target))


def rename_folder(source: str, target: str) -> None:
    outwaiting_readers(lambda: os.rename(source, target))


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
            rename_over(temporary, path)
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
            rename_over(source, target)
        except FileNotFoundError:
            # git gc removes a folder of objects that it has emptied.
            os.makedirs(os.path.dirname(target), exist_ok=True)
            rename_over(source, target)
    sync_folders(folders)


def sync(paths: list[str]) -> None:
    with syncing(paths):
        pass


@contextmanager
def syncing(paths: list[str]) -> Iterator[None]:
    """The files are on disk when the block ends. Many are flushed while it runs."""
    if len(paths) < _SYNC_THREADS_FROM:
        _sync_each(paths)
        _flush_drive(paths)
        yield
        return
    from gitbrain.base.threads import meanwhile

    # The file system folds flushes that arrive together into one.
    count = min(len(paths) // 2, _SYNC_THREADS)
    flushes = [partial(_sync_each, paths[start::count]) for start in range(count)]
    is_whole = sys.platform == "linux" and len(paths) > _SYNC_ALL_FROM
    with meanwhile([partial(_sync_file_system, paths[0])] if is_whole else flushes):
        yield
    _flush_drive(paths)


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


def _flush_drive(paths: list[str]) -> None:
    """On macOS, fsync only hands data to the drive. F_FULLFSYNC empties the drive's cache, so one call serves all."""
    if sys.platform == "darwin" and paths:
        import fcntl

        descriptor = os.open(paths[0], os.O_RDONLY)
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        except OSError as error:
            # Some file systems, such as a network share's, do not have it.
            if error.errno not in (errno.ENOTSUP, errno.EINVAL, errno.ENOTTY):
                raise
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

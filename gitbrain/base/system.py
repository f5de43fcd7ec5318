"""What differs between Linux, macOS and Windows, apart from writing files."""

import errno
import os
import sys
from contextlib import suppress
from typing import IO, AnyStr, TextIO


def is_terminal(stream: TextIO) -> bool:
    """Windows calls NUL a terminal too, so there the console itself is asked."""
    if sys.platform == "win32" and stream.isatty():
        import ctypes
        import msvcrt

        handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(ctypes.c_ulong())))
    return stream.isatty()


def send(stream: IO[AnyStr], data: AnyStr) -> None:
    """Write and flush. A reader that has gone is a BrokenPipeError on Windows too, which calls it a bad argument."""
    try:
        stream.write(data)
        stream.flush()
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
        raise


def ancestors(directory: str) -> list[str]:
    found = [directory]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found


def name_key(name: str) -> str:
    """Equal for the names that are one file on macOS or Windows, which ignore case, and the first Unicode form too."""
    if name.isascii():
        return name.lower()
    import unicodedata

    return unicodedata.normalize("NFD", name.casefold())


def real_path(path: str) -> str:
    """With links followed, and spelled as it is on disk where the file system takes other spellings too."""
    if sys.platform == "win32":
        return os.path.realpath(path)  # Which does both there.
    spelled = ""
    for step in reversed(ancestors(os.path.realpath(path))):
        name = os.path.basename(step)
        if not name.isascii() or (name != name.swapcase() and os.path.lexists(os.path.join(spelled, name.swapcase()))):
            name = _as_listed(spelled, name)
        spelled = os.path.join(spelled, name) if spelled else step
    return spelled


def _as_listed(folder: str, name: str) -> str:
    with suppress(OSError):
        if os.path.lexists(os.path.join(folder, name)) and name not in (names := os.listdir(folder)):
            return next((listed for listed in names if name_key(listed) == name_key(name)), name)
    return name

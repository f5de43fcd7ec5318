"""Answer hooks from inside the MCP server, which has the code loaded and the caches open."""

import marshal
import os
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import tzinfo
from zoneinfo import ZoneInfo

from gitbrain.cache.warm import Warm
from gitbrain.home.home import Home
from gitbrain.hosts import client, hook

_CHECK_SECONDS, _REQUEST_SECONDS = 1, 10
_QUEUE = 8


@contextmanager
def listening(home: Home, directory: str | None, warm: Warm, on_call: Callable[[], None]) -> Iterator[None]:
    """Listen on a socket in the home's state, in threads, until the block ends."""
    listener = _Listener(home, directory, warm.rescanning(), on_call)
    threading.Thread(target=listener.run, args=[listener.bound()], daemon=True).start()
    try:
        yield
    finally:
        listener.close()


class _Listener:
    def __init__(self, home: Home, directory: str | None, warm: Warm, on_call: Callable[[], None]) -> None:
        self._home, self._warm, self._on_call = home, warm, on_call
        self._build = client.build(os.path.dirname(client.__file__))
        place = os.stat(directory).st_ino if directory and os.path.isdir(directory) else 0
        self._path = os.path.join(home.path, client.SOCKETS, f"{place}-{os.urandom(4).hex()}")
        self._closed = threading.Event()

    def close(self) -> None:
        self._closed.set()
        with suppress(OSError):
            os.remove(self._path)

    def bound(self) -> socket.socket | None:
        """A socket that only this user can open. None while there is no home, or where it cannot hold one."""
        if not os.path.isdir(self._home.path):
            return None
        folder, name = os.path.split(self._path)
        server = socket.socket(socket.AF_UNIX)
        try:
            os.makedirs(folder, mode=0o700, exist_ok=True)
            os.chmod(folder, 0o700)
            with _short_name(folder) as short:
                server.bind(f"{short}/.{name}")
            os.chmod(f"{folder}/.{name}", 0o600)
            server.listen(_QUEUE)
            server.settimeout(_CHECK_SECONDS)
            # Named only now, since a hook removes a socket that refuses it.
            os.rename(f"{folder}/.{name}", self._path)
        except OSError:
            server.close()
            return None
        return server

    def run(self, server: socket.socket | None) -> None:
        while not self._closed.is_set():
            if server and os.path.exists(self._path):
                with suppress(OSError, RuntimeError):
                    threading.Thread(target=self._serve, args=[server.accept()[0]], daemon=True).start()
                continue
            if server:
                server.close()
            # The home may be made, or its state cleared, while a session runs.
            server = None if self._closed.wait(_CHECK_SECONDS) else self.bound()

    def _serve(self, connection: socket.socket) -> None:
        """A connection that is closed with no answer leaves the hook to answer by itself."""
        with connection, suppress(OSError, EOFError, ValueError, TypeError, KeyError):
            connection.settimeout(_REQUEST_SECONDS)
            connection.sendall(self._build)
            request = hook.Request(*marshal.loads(client.read_all(connection)))
            if request.environment.get("HOME") in (None, os.environ.get("HOME")):
                means = hook.Means(warm=self._warm, zone=_zone(request.environment.get("TZ")))
                connection.sendall(marshal.dumps(hook.answer(request, means)))
        self._on_call()


def _zone(name: str | None) -> tzinfo | None:
    """Raises KeyError or ValueError for one that only the hook's own process can tell."""
    return None if name == os.environ.get("TZ") else ZoneInfo((name or "").removeprefix(":"))


@contextmanager
def _short_name(folder: str) -> Iterator[str]:
    """A socket's path may not be much over 100 bytes. Linux has a short name for any open folder."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{descriptor}" if sys.platform == "linux" else folder
    finally:
        os.close(descriptor)

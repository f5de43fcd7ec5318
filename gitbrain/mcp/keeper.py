"""Keep a server's caches level with their files between calls, so that a call need not look."""

import threading
import time
from contextlib import suppress

from gitbrain.base.errors import GitbrainError
from gitbrain.cache import model
from gitbrain.cache.warm import TRUSTED_SECONDS, Warm
from gitbrain.home.home import Home
from gitbrain.mcp.calls import Client
from gitbrain.session import open_session

_WARM_SECONDS = 120
_QUICK_SCAN_SECONDS = 0.15
_REST_AFTER_A_SLOW_SCAN = 20
"""In multiples of the time that it took."""


class Keeper:
    def __init__(self) -> None:
        self.warm = Warm()
        self._called = threading.Event()

    def note_call(self) -> None:
        self._called.set()

    def start(self, client: Client) -> None:
        threading.Thread(target=self._run, args=[client], daemon=True).start()

    def _run(self, client: Client) -> None:
        """Scan once at the start, and then for a while after each call."""
        self._scan(client)
        model.preload(Home(client.home))
        until = 0.0
        while True:
            if time.monotonic() > until and not self._called.is_set():
                self.warm.cool()
                self._called.wait()
            if self._called.is_set():
                self._called.clear()
                until = time.monotonic() + _WARM_SECONDS
            took = self._scan(client)
            if took > _QUICK_SCAN_SECONDS:
                time.sleep(_REST_AFTER_A_SLOW_SCAN * min(took, 1))
            else:
                time.sleep(max(TRUSTED_SECONDS - 3 * took, TRUSTED_SECONDS / 2))

    def _scan(self, client: Client) -> float:
        """Returns the seconds that it took. It builds no cache, which would make a hook give up."""
        began, warm = time.monotonic(), self.warm.rescanning()
        with (
            suppress(GitbrainError),
            open_session(
                client.home, client.directory, client.caller, pin=client.pin, warm=warm, may_wait=False
            ) as view,
        ):
            view.ask(lambda caches: None, view.indexed(view.in_sight))
        return time.monotonic() - began

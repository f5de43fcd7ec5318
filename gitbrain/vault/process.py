"""Run a command with secrets in its environment, and mask them in what it prints."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from gitbrain.base.errors import GitbrainError
from gitbrain.base.forks import DETACHED
from gitbrain.base.system import send
from gitbrain.vault.masks import Forms, Mask

# How long to wait for output from a helper that ends just after the command, as in `exec > >(tee log)`.
_GRACE_SECONDS = 0.25
_DISCARD_INPUT = "import os\nwhile os.read(0, 65536): pass"


def run(command: list[str], values: dict[str, bytes], directory: str, out: BinaryIO, err: BinaryIO) -> int:
    """Returns its exit status, as a shell would."""
    environment = os.environ | {name: os.fsdecode(value) for name, value in values.items()}
    forms = Forms(values)
    relays = output, errors = _Relay(out, Mask(forms)), _Relay(err, Mask(forms))
    try:
        process = subprocess.Popen(command, cwd=directory, env=environment, stdout=output.inlet, stderr=errors.inlet)
    except OSError as error:
        _finish(relays)
        raise GitbrainError(
            "not-started", f"The command could not start: {error.strerror}.", "Check its name."
        ) from None
    # Ctrl-C reaches the command from the terminal, and the command decides what follows.
    handlers = {signal.SIGINT: signal.signal(signal.SIGINT, lambda *_: None)}
    handlers[signal.SIGTERM] = signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    try:
        status = process.wait()
        _finish(relays)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return status if status >= 0 else 128 - status


class _Relay:
    """A pipe, and a thread that copies from it through a mask.

    A daemon may keep the pipe open for good, so its end does not tell when the command's output is complete.
    A mark that is written after the command has ended does, and needs no select, which Windows lacks for pipes.
    """

    def __init__(self, target: BinaryIO, mask: Mask) -> None:
        self._outlet, self.inlet = os.pipe()
        self._target, self._mask = target, mask
        self._mark = os.urandom(16)
        self._command_ended = threading.Event()
        self._lock = threading.Lock()
        """Held to write to the target, and to close the outlet or hand it on."""
        self._is_copying = self._is_open = True
        self.caught_up = threading.Event()
        self.failure: OSError | None = None
        self.thread = threading.Thread(target=self._copy, daemon=True)
        self.thread.start()

    def mark_end(self) -> None:
        self._command_ended.set()
        with suppress(OSError):  # The outlet is closed if the target is.
            while not _try_write(self.inlet, self._mark):
                time.sleep(0.01)
        os.close(self.inlet)

    def stop(self) -> None:
        with self._lock:
            if self._is_open:
                self._write(self._mask.break_off())
                self._is_copying = False
                _discard_in_background(self._outlet)

    def _copy(self) -> None:
        try:
            for piece in self._pieces():
                with self._lock:
                    self._write(self._mask.feed(piece))
                if self.failure and not self._command_ended.is_set():
                    break  # Closing the outlet passes a broken pipe on to the command.
        finally:
            with self._lock:
                self._write(self._mask.feed(b""))
                os.close(self._outlet)
                self._is_open = False
            self.caught_up.set()

    def _pieces(self) -> Iterator[bytes]:
        """All that comes through the pipe, but for the mark."""
        held = b""
        while piece := os.read(self._outlet, 65536):
            if self.caught_up.is_set() or not self._command_ended.is_set():
                yield piece
                continue
            before, mark, after = (held + piece).partition(self._mark)
            # A read may end in the middle of the mark.
            ready, held = (before + after, b"") if mark else (before[: -len(self._mark)], before[-len(self._mark) :])
            if ready:
                yield ready
            if mark:
                self.caught_up.set()

    def _write(self, masked: bytes) -> None:
        try:
            if self._is_copying:
                send(self._target, masked)
        except OSError as error:
            self.failure, self._is_copying = error, False


def _finish(relays: tuple[_Relay, ...]) -> None:
    for relay in relays:
        relay.mark_end()
    for relay in relays:
        relay.caught_up.wait()
    deadline = time.monotonic() + _GRACE_SECONDS
    for relay in relays:
        relay.thread.join(max(0, deadline - time.monotonic()))
        relay.stop()
    for relay in relays:
        if relay.failure and not isinstance(relay.failure, BrokenPipeError):
            raise relay.failure


def _try_write(pipe: int, data: bytes) -> bool:
    """False if the pipe is full, and the command has left it non-blocking, as Node does."""
    try:
        os.write(pipe, data)
    except BlockingIOError:
        return False
    return True


def _discard_in_background(pipe: int) -> None:
    """Leave a reader for as long as a daemon has the pipe, since writing to one with none would kill it."""
    reader = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _DISCARD_INPUT],
        cwd=os.path.abspath(os.sep),
        stdin=pipe,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=DETACHED,
    )
    threading.Thread(target=reader.wait, daemon=True).start()

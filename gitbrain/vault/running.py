"""Run a command with secrets in its environment, and mask them in what it prints."""

import os
import re
import signal
import subprocess
import threading
from contextlib import suppress
from typing import IO, BinaryIO

from gitbrain.errors import GitbrainError

_LEAST_LINE = 8


class Mask:
    """Masks a stream piece by piece. It holds back only an end that could be the start of a secret."""

    def __init__(self, values: dict[str, bytes]) -> None:
        # A program may print a key of several lines with other line ends, or indented.
        lines = {line.strip(): name for name, value in values.items() for line in value.splitlines()}
        self._names = {line: name for line, name in lines.items() if len(line) >= _LEAST_LINE}
        self._names |= {value: name for name, value in values.items()}
        self._pattern = re.compile(b"|".join(map(re.escape, sorted(self._names, key=len, reverse=True))))
        self._held = b""

    def feed(self, piece: bytes) -> bytes:
        """An empty piece ends the stream."""
        data = self._held + piece
        cut = min(self._start_of_partial(data, value) for value in self._names) if piece else len(data)
        cut = next((m.start() for m in self._pattern.finditer(data) if m.start() < cut < m.end()), cut)
        self._held = data[cut:]
        return self._pattern.sub(lambda match: f"[secret:{self._names[match[0]]}]".encode(), data[:cut])

    @staticmethod
    def _start_of_partial(data: bytes, value: bytes) -> int:
        start = data.find(value[:1], max(0, len(data) - len(value) + 1))
        while start >= 0 and not value.startswith(data[start:]):
            start = data.find(value[:1], start + 1)
        return len(data) if start < 0 else start


def run(command: list[str], values: dict[str, bytes], directory: str, out: BinaryIO, err: BinaryIO) -> int:
    """Returns its exit status, as a shell would."""
    environment = os.environ | {name: os.fsdecode(value) for name, value in values.items()}
    try:
        process = subprocess.Popen(
            command, cwd=directory, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
    except OSError as error:
        raise GitbrainError(
            "not-started", f"The command could not start: {error.strerror}.", "Check its name."
        ) from None
    # Ctrl-C reaches the command from the terminal, and the command decides what follows.
    handlers = {signal.SIGINT: signal.signal(signal.SIGINT, lambda *_: None)}
    handlers[signal.SIGTERM] = signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    try:
        with process:
            errors = threading.Thread(target=_copy, args=[process.stderr, err, Mask(values)])
            errors.start()
            _copy(process.stdout, out, Mask(values))
            errors.join()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return process.returncode if process.returncode >= 0 else 128 - process.returncode


def _copy(source: IO[bytes] | None, target: BinaryIO, mask: Mask) -> None:
    assert source
    # Closing it passes a broken pipe on to the command.
    with source, suppress(BrokenPipeError):
        piece = b" "
        while piece:
            piece = os.read(source.fileno(), 65536)
            target.write(mask.feed(piece))
            target.flush()

"""Run a command with secrets in its environment, and mask them in what it prints."""

import os
import signal
import subprocess
import threading
from contextlib import suppress
from typing import IO, BinaryIO

from gitbrain.errors import GitbrainError
from gitbrain.vault.masking import Forms, Mask


def run(command: list[str], values: dict[str, bytes], directory: str, out: BinaryIO, err: BinaryIO) -> int:
    """Returns its exit status, as a shell would."""
    environment = os.environ | {name: os.fsdecode(value) for name, value in values.items()}
    forms = Forms(values)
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
            errors = threading.Thread(target=_copy, args=[process.stderr, err, Mask(forms)])
            errors.start()
            _copy(process.stdout, out, Mask(forms))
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

"""Use a second core. Threads would take turns at the interpreter, so the work runs in a fork."""

import marshal
import os
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def start(job: Callable[[], R]) -> Callable[[], R]:
    """Begin a job that only reads, and returns plain data. Call what this returns for the result."""
    if sys.platform == "win32":
        return job
    reading, writing = os.pipe()
    try:
        child = os.fork()
    except OSError:
        child = -1
    if child == 0:
        try:
            os.close(reading)
            # A caller that reads the parent's output to its end must not wait for this process too.
            os.closerange(0, 3)
            with open(writing, "wb") as output:
                output.write(marshal.dumps(job()))  # type: ignore[arg-type]
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writing)

    def result() -> R:
        with open(reading, "rb") as pipe:
            answer = pipe.read()
        # Whatever stopped the child is raised here, where it can be reported.
        return job() if child < 0 or os.waitpid(child, 0)[1] else marshal.loads(answer)

    return result


def in_halves(job: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
    second = start(lambda: job(items[1::2]))
    return job(items[::2]) + second()

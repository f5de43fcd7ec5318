"""Do a job in two halves at once. Threads would take turns, so the second half runs in a fork."""

import marshal
import os
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def in_halves(job: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
    """The same as job(items). The job must only read, and return plain data."""
    if sys.platform == "win32":
        return job(items)
    first, second = items[::2], items[1::2]
    reading, writing = os.pipe()
    with open(reading, "rb") as pipe:
        try:
            child = os.fork()
        except OSError:
            os.close(writing)
            return job(items)
        if child == 0:
            try:
                pipe.close()
                with open(writing, "wb") as output:
                    output.write(marshal.dumps(job(second)))
                os._exit(0)
            finally:
                os._exit(1)
        os.close(writing)
        try:
            results = job(first)
            answer = pipe.read()
        finally:
            pipe.close()
            failed = os.waitpid(child, 0)[1]
    # Whatever stopped the child is raised here, where it can be reported.
    return results + (job(second) if failed else marshal.loads(answer))

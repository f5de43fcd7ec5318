"""Use a second core. Threads would take turns at the interpreter, so the work runs in a fork."""

import marshal
import os
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")

DETACHED = 0x08000200 if sys.platform == "win32" else 0
"""Windows' CREATE_NO_WINDOW and CREATE_NEW_PROCESS_GROUP. With no console at all, each git that it ran would open one."""
R = TypeVar("R")

_MOST_SHARES = 256


def begin(job: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> Callable[[], list[R]]:
    """Start `job` on the items in a fork, and return a function that helps with the rest and returns all results.

    The job must only read, and return data that marshal can carry. The results are in no particular order.
    """
    if sys.platform == "win32":
        return lambda: job(items)
    # Each byte in this pipe is a share of the items, for whichever process is free first.
    count = min(len(items), _MOST_SHARES)
    shares, filling = os.pipe()
    os.write(filling, bytes(range(count)))
    os.close(filling)

    def work() -> list[R]:
        return [result for share in iter(lambda: os.read(shares, 1), b"") for result in job(items[share[0] :: count])]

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
                output.write(marshal.dumps(work()))
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writing)

    def finish() -> list[R]:
        mine = work()
        os.close(shares)
        with open(reading, "rb") as pipe:
            theirs = pipe.read()
        if child < 0:
            return mine
        # If the child failed, redo the whole job here, so that its error is raised where it can be reported.
        return job(items) if os.waitpid(child, 0)[1] else mine + marshal.loads(theirs)

    return finish

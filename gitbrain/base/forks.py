"""Use a second core. Threads would take turns at the interpreter, so the work runs in a fork."""

import marshal
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, BinaryIO, TypeVar

T = TypeVar("T")

DETACHED = 0x08000200 if sys.platform == "win32" else 0
"""Windows' CREATE_NO_WINDOW and CREATE_NEW_PROCESS_GROUP. With no console, each git that it ran would open one."""
R = TypeVar("R")

_MOST_SHARES, _BATCH = 256, 16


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
    child = _fork(reading, writing, lambda: [work()])

    def finish() -> list[R]:
        mine = work()
        os.close(shares)
        with open(reading, "rb") as pipe:
            theirs = _receive(pipe)
        if child < 0:
            return mine
        os.waitpid(child, 0)
        # If the child failed, redo the whole job here, so that its error is raised where it can be reported.
        return job(items) if theirs is None else mine + theirs

    return finish


def ahead(job: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Each item's result in order, worked out in a fork while the caller uses the earlier ones.

    The job must only read, and return data that marshal can carry. What the fork fails at is done here.
    """
    done = 0
    if sys.platform != "win32":
        reading, writing = os.pipe()
        child = _fork(
            reading, writing, lambda: (list(map(job, items[at : at + _BATCH])) for at in range(0, len(items), _BATCH))
        )
        try:
            with open(reading, "rb") as pipe:
                while (batch := _receive(pipe)) is not None:
                    yield from batch
                    done += len(batch)
        finally:
            if child > 0:
                os.waitpid(child, 0)
    yield from map(job, items[done:])


def _fork(reading: int, writing: int, results: Callable[[], Iterable[list[R]]]) -> int:
    """Send each list of results down the pipe from a fork. Returns its pid, or -1 if there is no room for one."""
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
                for content in map(marshal.dumps, results()):
                    output.write(len(content).to_bytes(8) + content)
                    output.flush()
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writing)
    return child


def _receive(pipe: BinaryIO) -> list[Any] | None:
    """None at the end, or if the fork died in the middle."""
    size = int.from_bytes(pipe.read(8))
    return marshal.loads(content) if size and len(content := pipe.read(size)) == size else None

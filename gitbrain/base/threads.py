"""Run work that releases the GIL, such as flushing and hashing, in background threads."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager


@contextmanager
def meanwhile(jobs: Sequence[Callable[[], object]]) -> Iterator[None]:
    """Run each job in a thread during the block. At its end, wait for them all and raise the first failure."""
    started, failures = [], []

    def run(job: Callable[[], object]) -> None:
        try:
            job()
        except Exception as error:
            failures.append(error)

    for job in jobs:
        thread = threading.Thread(target=run, args=[job])
        try:
            thread.start()
            started.append(thread)
        except RuntimeError:  # A cap on memory or processes leaves no room for a thread.
            run(job)
    try:
        yield
    finally:
        for thread in started:
            thread.join()
    if failures:
        raise failures[0]

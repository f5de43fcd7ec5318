"""Read any area of any brain, without the view's limits. Only sync, moves and doctor may import this."""

import os
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from gitbrain.cache import pool
from gitbrain.cache.pool import close as look_again
from gitbrain.cache.pool import discard_if_damaged, erase
from gitbrain.cache.questions import Cache
from gitbrain.home.brain import Area

__all__ = ["ask", "discard_if_damaged", "erase", "look_again"]

T = TypeVar("T")


def ask(area: Area, question: Callable[[Cache], T]) -> T:
    if os.path.isabs(area.brain.location):
        with closing(pool.in_memory(area)) as outside:
            return question(outside)
    return pool.consult([area], lambda caches: question(caches[0]))

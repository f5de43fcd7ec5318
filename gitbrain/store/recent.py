"""Lets a server answer without asking every file whether it changed, as long as it asked within the second."""

import math
import time
from typing import NamedTuple

from gitbrain.store.brain import Area

TRUSTED_SECONDS = 0.95


class RecentScans(NamedTuple):
    began: dict[str, float]
    trusted_seconds: float = TRUSTED_SECONDS

    def covers(self, area: Area) -> bool:
        return time.monotonic() - self.began.get(area.file(""), -math.inf) < self.trusted_seconds

    def note(self, area: Area, began: float) -> None:
        self.began[area.file("")] = began

    def renewing(self) -> "RecentScans":
        """The same record, for a reader that is there to scan."""
        return self._replace(trusted_seconds=0)

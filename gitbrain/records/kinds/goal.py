"""A goal. Its plan is the tasks that name it."""

from typing import Any

from gitbrain.records.entry import Entry
from gitbrain.records.kind import Kind
from gitbrain.records.states import last_state


class Goal(Entry):
    # A listing adds its progress.
    done = 0
    steps = 0
    next: dict[str, Any] | None = None


GOAL = Kind(
    "goal",
    "goals",
    events=("open", "done", "dropped"),
    status=last_state,
    entry=Goal,
    command="goal",
    listed_by="goal list",
)

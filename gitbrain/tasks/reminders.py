"""How often the brief has shown each due task with no response. Counted on this machine only."""

import json
import os
from contextlib import suppress

from gitbrain.base import durable
from gitbrain.base.text import digest
from gitbrain.projects.view import View
from gitbrain.records.kinds.task import Task

NAG_AFTER = 3
_CAPACITY = 1000


def load(view: View) -> dict[str, int]:
    with suppress(OSError, ValueError, AttributeError):
        return {key: int(count) for key, count in json.loads(durable.read_bytes(_path(view)) or b"{}").items()}
    return {}


def key(task: Task) -> str:
    """Any change to the task is a response, and starts the count again."""
    return digest(json.dumps([task.id, task.title, task.body, task.due, task.events]))


def count_showing(view: View, keys: list[str]) -> None:
    if keys:
        counts = load(view)
        counts |= {key: counts.pop(key, 0) + 1 for key in keys}
        with suppress(OSError):
            durable.replace(_path(view), json.dumps(dict(list(counts.items())[-_CAPACITY:])).encode(), durable=False)


def _path(view: View) -> str:
    return os.path.join(view.home.state, "shown", f"{view.require_member().project.id}.json")

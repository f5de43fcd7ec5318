"""Every kind of record. Each module under kinds/ defines one, named after the module: task.py defines TASK."""

import os
from importlib import import_module

from gitbrain.records import kinds
from gitbrain.records.kind import GLOBAL, NOTES, PROJECTS, Kind


def _found() -> list[Kind]:
    # pkgutil would do this too, but loads inspect, which a hook has no time for.
    files = sorted(file for folder in kinds.__path__ for file in os.listdir(folder))
    names = [file.removesuffix(".py") for file in files if file.endswith(".py") and not file.startswith(("_", "."))]
    return [vars(import_module(f"{kinds.__name__}.{name}"))[name.upper()] for name in names]


BY_FOLDER = {kind.folder: kind for kind in _found()}
BY_AREA = {top: tuple(kind for kind in BY_FOLDER.values() if top in kind.lives_in) for top in (PROJECTS, GLOBAL, NOTES)}

"""Change a setting, with what recall by meaning needs for it."""

import os

from gitbrain.cache import model, vectors
from gitbrain.home.brain import all_brains
from gitbrain.home.context import Context


def change_setting(context: Context, key: str, text: str | None) -> int | None:
    """Returns how many memories were embedded, if it came to that. A model that fails changes nothing."""
    after = {name: context.home.setting(name) for name in ("semantic", "semantic-model")} | {
        key: context.home.checked_setting(key, text)
    }
    if not (key.startswith("semantic") and after["semantic"]):
        context.home.change_setting(key, text)
        return None
    context.home.prepare()
    model.download(context.home, after["semantic-model"])
    chosen = model.load(context.home, after["semantic-model"])
    context.home.change_setting(key, text)
    areas = [area for brain in all_brains(context) for area in brain.areas()]
    return vectors.index(areas, chosen, threads=min(os.cpu_count() or 1, 8))

"""Change a setting. Turning on recall by meaning also downloads the model and embeds the memories."""

import os

from gitbrain.cache import model, vectors
from gitbrain.home.brain import all_brains
from gitbrain.home.context import Context


def change_setting(context: Context, key: str, text: str | None) -> int | None:
    """Change a setting, and return how many memories that embedded, or None. If the model fails, it is not changed."""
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

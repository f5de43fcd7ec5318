"""Change a setting, with what recall by meaning needs for it."""

import os

from gitbrain.cache import model, vectors
from gitbrain.home.home import Home


def change_setting(home: Home, key: str, text: str | None) -> int | None:
    """Returns how many memories were embedded, if it came to that. A model that fails changes nothing."""
    after = {name: home.setting(name) for name in ("semantic", "semantic-model")} | {
        key: home.checked_setting(key, text)
    }
    if not (key.startswith("semantic") and after["semantic"]):
        home.change_setting(key, text)
        return None
    home.prepare()
    model.download(home, after["semantic-model"])
    chosen = model.load(home, after["semantic-model"])
    home.change_setting(key, text)
    areas = [area for brain in home.brains() for area in brain.areas()]
    return vectors.index(areas, chosen, threads=min(os.cpu_count() or 1, 8))

"""Two live corrections of one memory, as when two machines each superseded it. The files merge, but the facts clash."""

from gitbrain.projects.view import View
from gitbrain.store.cache import Cache, Stored

FIELD = "correction"
_LIVE_CORRECTIONS = """SELECT old, n FROM supersessions CROSS JOIN records USING(n)
    WHERE old IN (SELECT old FROM supersessions GROUP BY old HAVING count(*) > 1) AND +status = 'live' AND +origin = ''
    ORDER BY created DESC, id"""


def pairs(view: View) -> list[tuple[Stored, Stored]]:
    """The latest correction of a memory, with each of its rivals."""
    return view.ask(lambda caches: [pair for cache in caches for pair in _pairs(cache)])


def _pairs(cache: Cache) -> list[tuple[Stored, Stored]]:
    corrections: dict[str, list[int]] = {}
    for old, n in cache.remembered(_LIVE_CORRECTIONS):
        corrections.setdefault(old, []).append(n)
    rows = dict.fromkeys((latest, other) for latest, *others in corrections.values() for other in others)
    found = ((*cache.select("n = ?", [latest]), *cache.select("n = ?", [other])) for latest, other in rows)
    return [(pair[0], pair[1]) for pair in found if len(pair) == 2 and _clash(*pair)]


def _clash(one: Stored, other: Stored) -> bool:
    """Not if they say the same, hold on different branches, or are one session's split of a memory into parts."""
    first, second = one.record.fields, other.record.fields
    is_split = "session" in first and first["session"] == second.get("session")
    is_same = one.record.id == other.record.id or one.record.fingerprint == other.record.fingerprint
    return not (is_split or is_same) and first.get("branch") == second.get("branch")

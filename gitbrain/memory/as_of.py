"""Recall as of a date: the caches, wound back in memory."""

from contextlib import ExitStack, closing

from gitbrain.cache.filters import Filter
from gitbrain.cache.questions import Cache
from gitbrain.memory import recall
from gitbrain.projects import changes
from gitbrain.projects.view import View
from gitbrain.records.kinds.memory import MEMORY
from gitbrain.records.record import Record
from gitbrain.records.results import Hit, Page

# Commits with these verbs can be skipped: they only add records, and `created` says whether one existed yet.
_ADDING = ("remember", "import", "share", "unshare", "absorb", "relabel", "follow", "init")


def recall_as_of(
    view: View, when: str, where: recall.Reach, wanted: Filter, limit: int | None, strict: bool
) -> Page[Hit]:
    bound = view.clock.read_bound(when, end=True)
    moment = bound.moment
    # Other projects' git history is not read, so their memories are wound back by their dates and events alone.
    areas = [area for area in where.areas if area in view.in_sight]
    # History gives the text that was edited or removed since. Walking newest first leaves the oldest.
    earlier: dict[tuple[str, str], changes.RecordChange] = {}
    for change in changes.changes(view, lambda h: h.at > moment and h.verb not in _ADDING, moment, areas):
        earlier |= {(item.area.key, item.record.id): item for item in change.records}
    until = min(bound, wanted.until or bound, key=lambda one: one.moment)
    with ExitStack() as stack:
        copies = view.ask(lambda caches: [stack.enter_context(closing(cache.copy())) for cache in caches], where.areas)
        for cache in copies:
            _wind_back(cache, moment, [item for (key, _), item in earlier.items() if key == cache.area.key])
        return recall.recall(view, where, wanted._replace(until=until), limit, strict=strict, caches=copies)


def _wind_back(cache: Cache, moment: str, earlier: list[changes.RecordChange]) -> None:
    records = {s.record.id: (s.path, s.record) for s in cache.ever_ended()}
    absent = []
    for item in earlier:
        present = next(iter(cache.with_id(item.record.id)), None)
        path = present.path if present else item.path
        if item.before is None:
            absent.append(path)
        elif cache.area.kind_of(path) is MEMORY:
            created = {"created": min(moment, present.record.fields["created"]) if present else moment}
            records[item.before.id] = path, Record(created | item.before.fields, item.before.body)
    then = [
        (path, record.updated(events=[e for e in record.fields.get("events", ()) if e.get("at", "") <= moment]))
        for path, record in records.values()
        if path not in absent
    ]
    cache.wind_back(moment, then, absent)

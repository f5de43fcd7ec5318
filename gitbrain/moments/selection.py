"""Which memories a brief has room for: the pinned, then those that bear on the work in hand or have helped."""

from collections.abc import Sequence
from functools import cached_property

from gitbrain.cache import cues
from gitbrain.cache.filters import Filter, Order
from gitbrain.cache.questions import Cache
from gitbrain.home.brain import Area
from gitbrain.memory import provenance
from gitbrain.moments import tied
from gitbrain.projects.branches import changed_files
from gitbrain.projects.view import View
from gitbrain.records.entry import Entry
from gitbrain.records.kinds.memory import SAVED_RECAP
from gitbrain.records.results import Page

TYPES = ("directive", "constraint", "gotcha", "decision", None)
"""Each has a section. None stands for all the other types, which are listed as recent."""
_MOST_PINNED = 500
_MOST_RECENT_IMPORTS = 5


class Selection:
    def __init__(self, view: View, most: int, listed: Sequence[str] = ()) -> None:
        """Each page has up to `most` from each area, and none of the ids that are `listed` elsewhere."""
        self._view, self._most = view, most
        pins = tuple(view.gather(Cache.pinned_ids))
        self.pinned: Page[Entry] = Page([], 0)
        if pins:
            self.pinned = view.select(Filter(ids=pins), _MOST_PINNED, order=Order.LATEST_AFFIRMED)
        self._wanted = view.once_each(provenance.unless_loaded(view, Filter(except_ids=(*pins, *listed))), view.areas)

    def of_type(self, type: str | None) -> Page[Entry]:
        if type:
            wanted, order = self._wanted._replace(types=(type,)), Order.LATEST_AFFIRMED
        else:
            wanted, order = self._wanted._replace(except_types=tuple(filter(None, TYPES))), Order.NEWEST
        pages = [self._in_area(area, wanted, order) for area in self._view.areas]
        first, others = ([entry for page in some for entry in page.entries] for some in (pages[:1], pages[1:]))
        # A project's directives come before the global ones, which they overrule.
        entries = first + others if type == "directive" else _three_to_one(first, others)
        return Page(entries, sum(page.total for page in pages))

    def _in_area(self, area: Area, wanted: Filter, order: Order) -> Page[Entry]:
        latest, total = self._view.select(wanted, self._most, [area], order)
        if order is Order.NEWEST and len(imports := list(filter(_is_import, latest))) > _MOST_RECENT_IMPORTS:
            written = self._view.select(wanted._replace(no_imports=True), self._most, [area], order).entries
            latest = written + imports[:_MOST_RECENT_IMPORTS]
        if total < 2 or not self._favour:
            return Page(latest, total)
        favour = self._favour
        passing = self._view.gather(lambda cache: cache.outlines(wanted._replace(ids=tuple(favour))), [area])
        ids = sorted((one.id for one in reversed(passing) if favour[one.id] > 0), key=lambda id: -favour[id])[
            : self._most
        ]
        favoured = self._view.select(wanted._replace(ids=tuple(ids)), len(ids), [area]).entries if ids else []
        favoured.sort(key=lambda entry: ids.index(entry.id))
        rest = sorted((entry for entry in latest if entry.id not in ids), key=lambda entry: favour.get(entry.id, 0) < 0)
        return Page(_three_to_one(favoured, rest), total)

    @cached_property
    def _favour(self) -> dict[str, float]:
        """By id: about 1 for a tie to a changed file, and a fraction either way for feedback."""
        view = self._view
        votes = view.gather(lambda cache: cues.voted(cache, view.ids).items())
        favour = {id: factor - 1 for id, factor in votes}
        if view.has_files and view.resolution.place.checkout and any(view.gather(lambda cache: [cues.has_ties(cache)])):
            for tie in tied.nearest_first(view, changed_files(view.resolution.place.directory, view.branch), Filter()):
                favour[tie.id] = favour.get(tie.id, 0) + 1 / (1 + tie.distance)
        return favour


def _is_import(entry: Entry) -> bool:
    return entry.own.get("imported") not in (None, SAVED_RECAP)


def _three_to_one(many: list[Entry], few: list[Entry]) -> list[Entry]:
    """Mixed so that neither hides the other."""
    placed = [*enumerate(many, 1), *((3 * rank, entry) for rank, entry in enumerate(few, 1))]
    return [entry for _, entry in sorted(placed, key=lambda pair: pair[0])]

"""The memories that match a prompt, or an error."""

from functools import partial
from typing import NamedTuple

from gitbrain.cache import terms
from gitbrain.cache.filters import Filter
from gitbrain.memory import files, strength
from gitbrain.memory.recall import hits_for
from gitbrain.past import failures
from gitbrain.projects.view import View
from gitbrain.records.results import Hit

_ELSEWHERE_BAR = 1.25 * strength.BAR
_ELSEWHERE_EFFORT, _ELSEWHERE_WORDS = 500, 600
"""Each word is looked up in each project, so these many are shared out among them."""
_ERROR_EFFORT = 400


class Pointer(NamedTuple):
    """A memory of another project, with none of its text."""

    project: str
    id: str


def for_prompt(view: View, subject: str, wanted: Filter) -> list[Hit]:
    """The schemas of the files that it names come first."""
    found = strength.strong(view.ask(lambda caches: strength.weighed(caches, subject, wanted, view.ids)))
    hits = [*files.schemas_named(view, subject, wanted, strength.MOST), *hits_for(view, found, subject)]
    return [hit._replace(reason="prompt") for hit in hits]


def elsewhere(view: View, subject: str) -> Pointer | None:
    """The strongest match in the shared projects that are not private, if it is very strong."""
    if not (neighbours := view.neighbours) or len(terms.gist(subject)) < 2:
        return None
    opening = " ".join(subject.split()[: max(12, _ELSEWHERE_WORDS // len(neighbours))])
    found = view.glance(lambda caches: strength.weighed(caches, opening, Filter(), (), _ELSEWHERE_EFFORT), neighbours)
    for match in strength.strong(found, _ELSEWHERE_BAR)[:1]:
        if match.stored.is_current():
            return Pointer(match.stored.area.label, match.stored.record.id)
    return None


def for_error(view: View, lines: list[str], wanted: Filter) -> list[Hit]:
    """Each telling line is looked for by itself, so that the others do not drown it."""
    hits: list[Hit] = []
    for line in map(failures.essence, lines):
        weighed = partial(strength.weighed, text=line, wanted=wanted, reader=view.ids, effort=_ERROR_EFFORT)
        best = view.ask(weighed)[: strength.MOST] if len(hits) < strength.MOST else []
        hits += hits_for(
            view, [match for match, power in best if strength.is_about(line, match.stored.record, power)], line
        )
    return [hit._replace(reason="error") for hit in hits]

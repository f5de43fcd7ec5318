"""The memories that match a prompt, or an error."""

import re
from functools import partial
from typing import NamedTuple

from gitbrain.cache import terms
from gitbrain.cache.filters import Filter
from gitbrain.memory import files, strength
from gitbrain.memory.recall import hits_for
from gitbrain.past import failures
from gitbrain.projects.view import View
from gitbrain.records.kinds.memory import is_pointed
from gitbrain.records.record import Record
from gitbrain.records.results import Hit

_ELSEWHERE_BAR = 1.25 * strength.BAR
_ELSEWHERE_EFFORT, _ELSEWHERE_WORDS = 500, 600
"""Each word is looked up in each project, so these many are shared out among them."""
_ERROR_EFFORT = 400
_QUOTED_BAR, _QUOTED_WORDS = 0.5, 3
_OF_ANY_ERROR = """assertion attribute build cannot cant caused code command could critical directory err error exc
    exception exit expected fail fatal file find found got import io java key lang make module name npm os panic
    runtime status syntax test type unable undefined value want"""
_ERROR_CODE = r"\b(?!ERROR)(?:E[A-Z]{4,}|[A-Z]{1,4}-?\d{3,5})\b"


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
        hits += hits_for(view, [match for match, power in best if is_about(line, match.stored.record, power)], line)
    return [hit._replace(reason="error") for hit in hits]


def is_about(error: str, record: Record, how_strong: float) -> bool:
    """True if a memory has the error's code, or what is particular to the error and either quotes it or is a remark.

    A document on the same subject does not say why the error came.
    """
    if how_strong < _QUOTED_BAR:
        return False
    text = failures.essence(f"{record.title} {record.body[:4000]} {record.fields.get('why', '')}")
    if any(code in text for code in re.findall(_ERROR_CODE, error)):
        return True
    length = _QUOTED_WORDS if is_pointed(record) else min(_QUOTED_WORDS + 1, max(_QUOTED_WORDS, len(_words(error))))
    spaced = f" {' '.join(_words(text))} "
    is_quoted = any(f" {phrase} " in spaced for phrase in _phrases(error, length))
    if not (is_quoted or (is_pointed(record) and how_strong >= strength.BAR)):
        return False
    said, held, title, general = terms.gists([error, text, record.title, _OF_ANY_ERROR])
    particular = said - general
    has_particulars = len(particular & held) >= min(3, len(particular) // 2 + 1)
    return has_particulars and (is_quoted or len(said & title) > 1)


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text.lower()) if word not in terms.STOP_WORDS]


def _phrases(text: str, length: int) -> list[str]:
    words = _words(text)
    return [" ".join(words[start : start + length]) for start in range(len(words) - length + 1)]

"""Choose the memories that the hook adds to a prompt."""

from collections.abc import Container

from gitbrain.cache.filters import Filter
from gitbrain.memory import provenance
from gitbrain.memory.search import Query, search
from gitbrain.memory.strength import MOST
from gitbrain.projects.view import View
from gitbrain.records.results import Hit


def offered(view: View, subject: str, shown: Container[str]) -> list[Hit]:
    """The strong matches that the agent has neither been shown nor been given by its host."""
    query = Query(subject, provenance.unless_loaded(view, Filter()), is_unasked=True)
    return [hit for hit in search(view, query).page.entries if hit.entry.id not in shown][:MOST]

"""One step from nothing: make a checkout a project, connect the hosts that are here, and show it working."""

import os
import re
import shutil
from typing import Any, NamedTuple

from gitbrain.base.errors import GitbrainError
from gitbrain.base.text import shorten
from gitbrain.cache import terms
from gitbrain.home.context import Context
from gitbrain.hosts import install, setup, wiring
from gitbrain.hosts.catalog import HOSTS
from gitbrain.memory.search import Query, search
from gitbrain.past import upkeep
from gitbrain.past.index import Wanted
from gitbrain.past.subject import subject_of
from gitbrain.past.turns import Row
from gitbrain.projects.view import View
from gitbrain.records.results import Hit

_CANDIDATES = 300
_QUESTION_WIDTH = 80


class Plan(NamedTuple):
    repository: setup.Repository
    hosts: list[str]


class Example(NamedTuple):
    query: str
    answer: Hit


def plan_for(context: Context, directory: str) -> Plan:
    hosts = [host for host in HOSTS if os.path.isdir(wiring.settings_folder(host)) or shutil.which(host)]
    return Plan(setup.survey(context, directory), hosts)


def connect(view: View, host: str) -> dict[str, Any]:
    """One host whose settings cannot be changed does not stop the others."""
    try:
        plan = install.plan_install(view, host, in_project=False, pin=None, unpin=False)
        install.apply(view.home, plan)
    except GitbrainError as error:
        return {"host": host} | error.to_json()
    return {"host": host, "files": [change.path for change in plan.files], "notes": [*plan.switched_off, *plan.notes]}


def example(view: View) -> Example | None:
    """Index the past, and put to it a question that was really asked."""
    rows = upkeep.consult(
        view,
        lambda index: index.of_sessions(_CANDIDATES)[::-1] + index.newest(Wanted(), _CANDIDATES)[0],
        upkeep.Patience.FULL,
    )
    if not rows:
        return None
    query = shorten(max(rows, key=_worth_as_an_example).asked.partition("\n")[0], _QUESTION_WIDTH).removesuffix("…")
    found = search(view, Query(query, limit=1, in_past=True, strict=True)).page.entries
    return Example(query, found[0]) if found else None


def _worth_as_an_example(row: Row) -> tuple[bool, ...]:
    is_sentence = len(row.asked) <= 2 * _QUESTION_WIDTH and len(terms.gist(subject_of(row.asked))) >= 4
    is_trouble = re.search(r"(?i)\b(?:why|how|fix|fail|error|bug)", row.asked) is not None
    return is_sentence, bool(row.outcome), bool(row.host), bool(row.files), is_trouble

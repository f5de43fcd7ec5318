"""What the shell offers for an id."""

import os

from click.shell_completion import CompletionItem

from gitbrain.base.errors import GitbrainError
from gitbrain.cache.filters import Filter
from gitbrain.home.caller import caller_in
from gitbrain.home.home import home_path
from gitbrain.output import safe
from gitbrain.records.catalog import BY_FOLDER
from gitbrain.session import open_session


def ids_starting_with(typed: str) -> list[CompletionItem]:
    try:
        with open_session(home_path(os.environ), ".", caller_in()) as view:
            filters = (Filter(kind, live_only=False, id_prefix=typed) for kind in BY_FOLDER.values())
            entries = [entry for wanted in filters for entry in view.select(wanted, 50, view.in_sight).entries]
    except GitbrainError:
        return []
    return [CompletionItem(entry.id, help=safe.line(entry.title[:60])) for entry in entries]

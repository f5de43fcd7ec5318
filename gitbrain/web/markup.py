"""Templates to HTML, in which stored text stays text."""

import re
from datetime import UTC, datetime
from typing import Any

import jinja2.runtime
from jinja2 import Environment, FunctionLoader, StrictUndefined, pass_context
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from gitbrain.base import dates, resources
from gitbrain.base.errors import Unreadable, counted
from gitbrain.base.text import shorten
from gitbrain.output import entries, owed, safe, syncs
from gitbrain.records.kinds.lead import Lead
from gitbrain.records.kinds.task import Task
from gitbrain.records.states import OWED
from gitbrain.web.actions import version_of
from gitbrain.web.place import Place

MOST_RENDERED = 30_000
_AGES = ((86400 * 30, ""), (86400, "day"), (3600, "hour"), (60, "minute"))


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return re.match(r"(?i)https?://|mailto:", url) is not None


def _link(renderer: Any, tokens: Any, place: int, *_: object) -> str:
    return str(
        Markup('<a href="{0}" title="{0}" rel="noreferrer nofollow" target="_blank">').format(
            tokens[place].attrs["href"]
        )
    )


def _image(renderer: Any, tokens: Any, place: int, *_: object) -> str:
    return str(escape(f"[image {tokens[place].content}: {tokens[place].attrs['src']}]"))


def _cell(renderer: Any, tokens: Any, place: int, *_: object) -> str:
    """Without the inline style that aligns it, which the content security policy forbids."""
    return f"<{tokens[place].tag}>"


_markdown = _Markdown("js-default")
for _name, _rule in {"link_open": _link, "image": _image, "th_open": _cell, "td_open": _cell}.items():
    _markdown.add_render_rule(_name, _rule)


def markdown(text: str) -> Markup:
    """Past its first pages, a very long text is shown as it was typed."""
    rest = Markup("<pre>{}</pre>").format(safe.text(text[MOST_RENDERED:])) if len(text) > MOST_RENDERED else ""
    return Markup(_markdown.render(safe.text(text[:MOST_RENDERED]))) + rest


@pass_context
def ago(page: jinja2.runtime.Context, moment: str) -> str:
    try:
        stored = dates.read_stored(moment)
    except Unreadable:
        return moment
    seconds = (datetime.now(UTC) - datetime.fromisoformat(stored)).total_seconds()
    length, unit = next(((length, unit) for length, unit in _AGES if seconds >= length), (0, "now"))
    if not unit or seconds < -60 or stored.endswith("T00:00:00Z"):
        place: Place = page["place"]
        return place.view.clock.day_of(stored)
    return f"{counted(int(seconds // length), unit)} ago" if length else "just now"


def _due(entry: Task | Lead) -> str:
    """Without its offset, where that is the reader's."""
    local = entry.due and entry.clock.local(datetime.fromisoformat(entry.due)).isoformat()[-6:]
    return (owed.due_text(entry) or "").removesuffix(f" {local}")


@pass_context
def _local(page: jinja2.runtime.Context, moment: str) -> str:
    """A stored time on the reader's clock."""
    place: Place = page["place"]
    if moment.endswith("T00:00:00Z"):
        return moment[:10]
    return place.view.clock.local(datetime.fromisoformat(moment)).strftime("%Y-%m-%d %H:%M")


def _is_due(entry: Task | Lead) -> bool:
    return entry.status in OWED and entry.due is not None and datetime.fromisoformat(entry.due) <= datetime.now(UTC)


def _diff(record: dict[str, Any]) -> list[str]:
    lines = ["…" if line.startswith("@@") else line for line in syncs.details(record)]
    return lines[lines[:1] == ["…"] :]


def _inert(value: Any) -> Any:
    return safe.text(value) if type(value) is str else "" if value is None else value


_environment = Environment(
    loader=FunctionLoader(lambda name: resources.template(f"web/{name}").decode()),
    autoescape=True,
    finalize=_inert,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters |= {
    "markdown": markdown,
    "ago": ago,
    "shorten": shorten,
    "due": _due,
    "objections": entries.open_objections,
    "is_due": _is_due,
    "local": _local,
    "what_changed": entries.what_changed,
    "spell": syncs.spell,
}
_environment.filters |= {
    "diff": _diff,
    "version": version_of,
    "facts": owed.facts,
    "cautions": entries.cautions,
    "number": "{:,}".format,
}


def render(template: str, **values: Any) -> str:
    return _environment.get_template(f"{template}.html").render(values)

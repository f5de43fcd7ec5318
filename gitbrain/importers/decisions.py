"""Decision records: tell one from an ordinary note, and make a decision of it."""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

from gitbrain.base.errors import Unreadable
from gitbrain.importers import markdown, statuses
from gitbrain.importers.headers import Page
from gitbrain.importers.jsonl import Incoming
from gitbrain.importers.source import Source, read_date

_TYPE = "decision"
_FOLDER = r"(?:.*[-_ .])?(?:m?adrs?|decisions|decision[-_ ]?(?:records?|logs?))"
_NAMED = r"(?:[a-z]+[-_])*?m?adr[-_ ]?(?:[a-z]+[-_])*(\d{1,8})(?!\d)"
_NUMBERED = r"(?!\d{4}-\d\d-\d\d)(\d{1,5}|\d{8})(?:[-_. ]|$)"
_INDEX = ("readme", "index", "_index", "toc", "summary", "contributing", "changelog")
_TEMPLATE = r"(?:[\d_. -]|m?adr|decision|record|architectur\w\w?|nygard|bare|minimal|short|full|[xny]{3,}+)*"
_BLANK_TITLE = (
    r"(?:adr\W*)?(?:[\dxn]+\W+|number\W+)?(?:[{<\[].*title.*[}>\]]|title|template)|(?:adr|decision record) template"
)
_LABELS = {statuses.DRAFT: "Draft", statuses.PROPOSED: "Proposed"}


class Decision(NamedTuple):
    name: str
    """The name of its file."""
    part: str
    """What its memory's `imported` field starts with."""
    folder: str
    stem: str
    """Its file's stem in lower case, or its folder's name where the record is that folder's README."""
    number: int | None
    standing: statuses.Standing


def read(source: Source, page: Page) -> Decision | None:
    """None for any other page. A status alone does not make a decision record."""
    folder, stem = place_of(source.name)
    is_typed = str(page.header.get("type")).lower() in ("adr", _TYPE, "decision-record")
    is_filed = any(re.fullmatch(_FOLDER, name) for name in folder.lower().split("/")[-2:])
    is_named, is_numbered = re.match(_NAMED, stem), re.match(_NUMBERED, stem)
    title = _title(page)
    is_titled = re.match(r"\W*m?adr\W{0,2}(\d{1,5})\b", title)
    is_marked = is_typed or is_named or is_titled or (is_filed and is_numbered)
    text = page.body.lower()
    has_status = "status" in page.header or "status" in text
    may_decide = "decision" in text and re.search(r"(?m)^[^\w\n]*+decision\b", text)
    if not (is_marked or is_filed or may_decide or (has_status and is_numbered)):
        return None
    if stem in _INDEX or _is_template(stem, title):
        return None
    standing = statuses.read(page)
    if not (is_marked or _has_the_form(standing, is_filed=is_filed, is_numbered=bool(is_numbered))):
        return None
    number = is_named or is_numbered or is_titled or re.match(r"(\d{1,5})\. ", title)
    return Decision(source.name, source.prefix(markdown.MARKDOWN), folder, stem, number and int(number[1]), standing)


def applied(decision: Decision, page: Page, item: Incoming, warn: Callable[[str], None]) -> Incoming:
    """The note, as a decision."""
    fields = item.record.fields
    changes = {"type": _TYPE, "created": _date(decision, page, warn) or fields["created"]}
    if fields.get("type", _TYPE) != _TYPE:
        changes["original_type"] = fields["type"]
    if label := _LABELS.get(decision.standing.state or ""):
        changes["title"] = f"{label}: {item.record.title}"
    return item.read_further(item.record.updated(**changes))


def place_of(name: str) -> tuple[str, str]:
    """The folder and the stem. A record may be the README of a folder that is named for it."""
    folder, file = posixpath.split(name)
    stem = re.sub(r"\.(?:md|markdown|mdx|html)$", "", file.lower())
    parent, own = posixpath.split(folder)
    if stem in ("readme", "index") and re.match(rf"{_NAMED}|(?=\d{{3}}){_NUMBERED}", own.lower()):
        return (folder, stem) if re.fullmatch(_FOLDER, own.lower()) else (parent, own.lower())
    return folder, stem


def number_in(stem: str) -> int | None:
    found = re.match(_NAMED, stem) or re.match(_NUMBERED, stem)
    return int(found[1]) if found else None


def _title(page: Page) -> str:
    heading = re.match(r"\s*#[ \t]+(.+)", page.body)
    return str(page.header.get("title") or (heading[1] if heading else "")).strip().lower()[:200]


def _is_template(stem: str, title: str) -> bool:
    """A decision may be about templates, and have the word in its name."""
    is_named_so = re.fullmatch(f"(?:.*adr)?{_TEMPLATE}template{_TEMPLATE}", stem)
    return bool(is_named_so or re.fullmatch(_BLANK_TITLE, title))


def _has_the_form(standing: statuses.Standing, *, is_filed: bool, is_numbered: bool) -> bool:
    headings = set(standing.headings)
    decides = bool(headings & {"decision", "decision outcome", "the decision"})
    has_context = any(heading.startswith(("context", "consequences", "considered options")) for heading in headings)
    # Any note may be a draft, open or archived. These words are a decision's.
    has_verdict = re.search(r"(?i)accepted|proposed|rejected|super[sc]e|deprecated|withdrawn", standing.words)
    if is_filed:
        return decides or bool(has_verdict)
    if decides and has_context:
        return bool(standing.state) or is_numbered or "decision outcome" in headings
    return bool(has_verdict) and (decides or (is_numbered and ("status" in headings or has_context)))


def _date(decision: Decision, page: Page, warn: Callable[[str], None]) -> str | None:
    """The decision's date. None if the header already gave one, or if none is found."""
    if any(map(page.header.get, markdown.CREATION_DATES)):
        return None
    # log4brains starts a file's name with the day.
    for written in [*decision.standing.dates, *re.findall(r"^20\d{6}(?!\d)", decision.stem)]:
        try:
            return read_date(re.sub(r"(?<=[a-z])-|-(?=[a-z])", " ", written))
        except Unreadable as error:
            warn(f"{decision.name}: {error}. It is not used.")
    return None

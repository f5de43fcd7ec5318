"""What a decision record says of its own standing: its status, its date, and what replaces what."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from gitbrain.importers.headers import Page

STATES = DRAFT, PROPOSED, ACCEPTED, REJECTED, DEPRECATED, SUPERSEDED = (
    "draft",
    "proposed",
    "accepted",
    "rejected",
    "deprecated",
    "superseded",
)
"""In the order of a record's life."""
_WORDS = {
    DRAFT: "draft(?:ed|ing)?|wip|work in progress|idea",
    PROPOSED: "propos(?:ed|al)|pending|open|rfc|tbd|undecided|on hold|deferred|postponed|submitted"
    r"|(?:(?:in|under|for|needs|awaiting) )?(?:review|discussion|consideration)|awaiting \w+"
    "|not (?:yet )?(?:decided|approved)|not yet accepted",
    ACCEPTED: "accepted|approved|adopted|agreed|decided|implemented|active|final|amended|reinstated",
    REJECTED: "rejected|declined|withdrawn|abandoned|cancell?ed|dropped|not (?:accepted|adopted)|won.?t (?:do|fix)",
    DEPRECATED: "deprecated|obsoleted?|retired|reverted|reversed|revoked|rescinded|outdated|archived|no longer \\w+",
    SUPERSEDED: "super[sc]ee?ded|replaced",
}
_SUBJECT = r"this (?:adr|decision(?: record)?|record|document|proposal|one)"
_FILLER = rf"(?:(?:{_SUBJECT}|it|is|was|has|been|and|but|then|now|later|since|on|effectively|fully|status) )*"
_STATE = _FILLER + "(?:" + "|".join(f"(?P<{state}>{words})" for state, words in _WORDS.items()) + r")\b"
_AFTER_STATE = r"\s*$|\s*[^\w\s]|\s*\d|\s+(?:by|on|in|as|at|with|since|for|because|due|after|and|see|adr)\b"
_PARTLY = (
    r"\b(?:partially|partly|in part|(?:parts?|portions?|aspects?|sections?(?: \S+)?) of)\b|\bpartial(?:\)|$| super)"
)
_REPLACED_BY = r"(?:(?:super[sc]ee?ded|replaced|obsoleted|deprecated)(?: \(?[\d-]++\)?,?| on| in part){0,3}"
_REPLACED_BY += r" (?:by|with|in favou?r of)|super[sc]ee?ded|replaced)\b"
_REPLACES = r"(?:super[sc]ee?des|superseding|replaces|obsoletes|deprecates)\b"
_BEFORE_VERB = {
    "status": r"(?:^|[,;:.(→>\u2013\u2014-]|\d |(?= (?:and|but) ))\W*?",
    "head": rf"(?:^(?:\w+: |[\d-]+\W+)?|\b(?={_SUBJECT} ))",
    "prose": rf"\b(?={_SUBJECT} )",
}
"""What must precede "replaced by" in each place. In prose it is often about other things, so the rule is stricter."""
_LINK = r"\[\[([^][|#\n]++)[^]\n]*+\]\]|\[([^]\n]*+)\]\(\s*<?([^)#>\n]*)[^)\n]*\)"
_WIDEST = 1000
_TOKEN = "\0"
"""Stands for a link in a line, so that the words of its label are not taken for the line's."""
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\b(?:{_DAY}[ -]{_MONTH}|{_MONTH} {_DAY}),?[ -]\d{{4}}"
)
_STATUS_LABEL = r"(?:(?:adr|decision|current) )?(?:status|state)(?: history| log)?"
_DATE_LABEL = (
    r"(?:decision )?date(?: (?:created|decided|started|documented|accepted|proposed))?|created|decided(?: on)?"
)
_LINK_HEADING = r"(?:links?|related|relations|references|more information|see also|notes|change ?log|history)\b.*"
_HEAD_HEADING = r"meta ?data|(?:adr|document) info\w*"


class Reference(NamedTuple):
    target: str
    """A path or URL, if it gives one."""
    number: int | None


class Standing(NamedTuple):
    state: str | None
    words: str
    """The line that gives the state."""
    dates: list[str]
    """As written, with the likeliest date of the decision first."""
    replaces: list[Reference]
    replaced_by: list[Reference]
    partly_replaces: list[Reference]
    partly_replaced_by: list[Reference]
    headings: list[str]


class _Line(NamedTuple):
    place: str
    """status, date, head (above the first section), links or prose."""
    text: str
    """In lower case, with a token for each link, and without ornament."""
    links: list[Reference]
    written: str


def read(page: Page) -> Standing:
    headings: list[str] = []
    lines = _with_lists_joined([*_header_lines(page.header), *_body_lines(page.body, headings)])
    states = [found for line in lines for found in _states(line)]
    # A status line in the prose counts only if it is the only one: several would belong to the options considered.
    below = [_labelled("prose", line.written) for line in lines if line.place == "prose"]
    if not states and len(stray := [line for line in below if line.place == "status"]) == 1:
        states = list(_states(stray[0]))
    # Of several states, take the latest by date if all are dated, and otherwise the latest in STATES.
    is_dated = all(day for day, _, _ in states)
    _, state, words = max(
        states, key=lambda found: (found[0] if is_dated else "", STATES.index(found[1])), default=("", None, "")
    )
    dates = [day for line in lines if line.place == "date" for day in re.findall(_DATE, line.text)[:1]]
    dates += sorted(day for day, found, _ in states if day and found not in (DEPRECATED, SUPERSEDED))[-1:]
    logged = [day[0] for line in lines if line.place == "links" and (day := re.match(_DATE, line.text))]
    dates += [min(logged) if logged[0][:4].isdigit() else logged[0]] if logged else []
    standing = Standing(state, words, dates, [], [], [], [], headings)
    for line in lines:
        _add_links(standing, line)
    if standing.replaced_by and state not in (REJECTED, DEPRECATED) and not (is_dated and _was_ended(states, state)):
        return standing._replace(state=SUPERSEDED, words=words if state == SUPERSEDED else "Superseded")
    return standing if state in (DEPRECATED, SUPERSEDED) else standing._replace(replaced_by=[])


def _was_ended(states: list[tuple[str, str, str]], last: str | None) -> bool:
    """True of a record that was superseded and then taken up again."""
    return last != SUPERSEDED and any(state == SUPERSEDED for _, state, _ in states)


def _header_lines(header: dict[str, Any]) -> Iterator[_Line]:
    for key, value in header.items():
        label = " ".join(re.split(r"[\s_-]+", key.replace("edby", "ed by")))
        is_status = re.fullmatch(_STATUS_LABEL, label)
        if not (is_status or re.fullmatch(f"{_REPLACED_BY}|{_REPLACES}|{_DATE_LABEL}|links|related", label)):
            continue
        for item in value if isinstance(value, list) else [value]:
            text = " ".join(map(str, item.values())) if isinstance(item, dict) else str(item)
            yield _labelled("head", text if label in ("links", "related") else f"{label}: {text}")


def _body_lines(body: str, headings: list[str]) -> Iterator[_Line]:
    body = re.sub(r"(?ms)<!--.*?(?:-->|\Z)|^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)", "", body)
    if "\n---" in body or "\n=" in body:
        body = re.sub(r"(?m)^(\w[^\n:|]*+)\n(?:=+|-{3,})[ \t]*$", r"## \1", body)
    place, columns = "head", list[str]()
    lines = [line.strip() for line in body.split("\n")]
    for number, line in enumerate(filter(None, lines)):
        heading = re.match(r"#{1,6}\s+(.*)", line) if line[0] == "#" else None
        if heading or line.strip("*_: ").lower() in ("status", "context", "decision"):
            written = heading[1] if heading else line
            is_plain = written.replace(" ", "").isalpha()
            name = written.lower() if is_plain else _line("", written).text.strip(" :#|")
            headings.append(name := re.sub(r"^\d\.? (?=status|context|decision$)", "", name))
            is_title = number == 0 or (place == "head" and line.startswith("# "))
            is_an_options = place == "prose" and line.startswith("###") and "status" in headings[:-1]
            place = "prose" if is_an_options else _place_under(name, is_title=is_title)
            if place != "prose" and (":" in name or re.match(f"{_REPLACED_BY}|{_REPLACES}", name)):
                yield _labelled("head", written)
        elif place == "prose":
            if _may_speak_of_the_record(line):
                yield _line(place, line)
        elif re.match(r"[\w* -]{0,24}[:* -]{0,9}\|", line):
            cells = [cell.strip() for cell in line.strip("|").split("|")]
            if re.fullmatch(r"[-:| ]+", line):
                continue
            if len(cells) == len(columns) and place != "status":
                yield from (_labelled(place, f"{label}: {cell}") for label, cell in zip(columns, cells, strict=True))
                columns = []
            elif _is_row_of_labels(cells):
                columns = cells
            else:
                yield _labelled(place, f"{cells[0].replace(':', '')}: {' '.join(cells[1:])}")
        else:
            # Several labels may share a line.
            parts = re.split(r"(?i)<br ?/?>|\s[|·•]\s(?=[\w* ]+:)|\s(?=\*\*(?:status|date)\b)", line)
            yield from (_labelled(place, part) for part in parts)


def _may_speak_of_the_record(prose: str) -> bool:
    text = prose.lower()
    return "status" in text[:12] or ("this " in text and re.search("super[sc]e|replace|obsolete", text) is not None)


@lru_cache(maxsize=1000)
def _place_under(heading: str, *, is_title: bool) -> str:
    if re.fullmatch("context(?: and .*)?|decision", heading):
        return "prose"
    if re.fullmatch(rf"{_STATUS_LABEL}(?:\s*:.*)?", heading):
        return "status"
    if re.fullmatch(_DATE_LABEL, heading):
        return "date"
    if is_title or re.fullmatch(rf"{_HEAD_HEADING}|(?:{_DATE_LABEL}):.*|{_REPLACED_BY}|{_REPLACES}", heading):
        return "head"
    return "links" if re.fullmatch(_LINK_HEADING, heading) else "prose"


def _is_row_of_labels(cells: list[str]) -> bool:
    labels = [_line("", cell).text for cell in cells]
    has_status = any(re.fullmatch(_STATUS_LABEL, label) for label in labels)
    return has_status and not any(re.match(_STATE, label) for label in labels)


def _line(place: str, written: str) -> _Line:
    links = []

    def token(link: re.Match[str]) -> str:
        label, target = link[2] or "", (link[1] or link[3] or "").strip()
        if re.fullmatch(_STATE, label.lower()):
            return label
        number = re.match(r"(?i)\W*(?:[a-z-]*adr\W{0,2})?(\d{1,5})\b(?!-\d)", label)
        links.append(Reference(target, int(number[1]) if number else None))
        return f" {_TOKEN} "

    text = re.sub(
        r"~~.*?~~|^[-*+] \[ \].*|\[![A-Z]+\]|^[-*+] \[[xX]\]|^\d\d?[.)] (?=[A-Z]\w+ed\b)", "", written[:_WIDEST]
    )
    text = re.sub(r"!\[[^]]*\]\([^)]*badge/(?i:status)-([A-Za-z]+)[^)]*\)", r"Status: \1", text)
    text = re.sub(_LINK, token, text)
    text = re.sub(r"</?[a-z][^<>:]*>|(?<!\w):[a-z_]+:|[*`]|(?<![^\W_])_+|_+(?![^\W_])", "", text)
    return _Line(place, " ".join(re.sub(rf"^[^\w{_TOKEN}{{]+", "", text).lower().split()), links, written)


def _labelled(place: str, written: str) -> _Line:
    """Parse a line. A label such as `Status:` or `Date:` overrides the place that its section gives it."""
    line = _line(place, written)
    if place != "links":
        for labelled_place, label in (("status", _STATUS_LABEL), ("date", _DATE_LABEL)):
            if found := re.match(rf"(?:{label})\s*(?::|[-\u2013\u2014] |(?=\d))\s*", line.text):
                return line._replace(place=labelled_place, text=line.text[found.end() :])
    return line


def _with_lists_joined(lines: list[_Line]) -> list[_Line]:
    """What follows `Supersedes:` or `Status:` may stand on the lines below."""
    joined: list[_Line] = []
    is_open = False
    for line in lines:
        if is_open and re.match(rf"{_TOKEN}|adr\W{{0,2}}\d|\d+\b(?![-/.]\d)", line.text):
            last = joined[-1]
            joined[-1] = last._replace(text=f"{last.text} {line.text} ,", links=last.links + line.links)
            continue
        if is_open and (aspect := re.search(f"(?:{_PARTLY}) (?={_TOKEN}|adr)", line.text)):
            verb = "supersedes" if re.search(_REPLACES, joined[-1].text) else "superseded by"
            joined.insert(-1, line._replace(text=f"partly {verb} {line.text[aspect.end() :]}"))
            continue
        is_open = re.search(rf"(?:{_REPLACED_BY}|{_REPLACES})[\s:]*$", line.text) is not None
        is_value = joined and joined[-1].place == "status" and not joined[-1].text
        joined.append(line._replace(place="status") if is_value and line.place == "head" else line)
    return joined


def _clauses(text: str) -> list[str]:
    clauses = re.split(rf"[,;:(]|\. | [-\u2013\u2014/] |{_DATE}|(?= (?:and|but) )", text)
    return [re.sub(rf"^[^\w{_TOKEN}]+", "", clause) for clause in clauses]


def _states(line: _Line) -> Iterator[tuple[str, str, str]]:
    """Each state that the line gives, with its day and its words."""
    # A notice above the text, such as "This decision is deprecated", counts too.
    is_notice = line.place == "head" and re.match(
        rf"(?:(?:note|warning)\W+)?{_SUBJECT} |(?:deprecated|rejected|withdrawn|super[sc]eded)(?:[.!]|$)", line.text
    )
    if not (line.place == "status" or is_notice) or _is_menu(line.text):
        return
    step = re.split(r"→|-+>|=>|➡", line.text)[-1]
    day = re.search(r"\d{4}-\d\d-\d\d", step)
    if re.search(_PARTLY, step):
        step = re.sub(rf"{_REPLACED_BY}|{_WORDS[DEPRECATED]}", "amended", re.sub(_PARTLY, "", step))
    # "Superseded by: none" is a blank in a form.
    if re.fullmatch(r"\w+ by\b\W*(?:n/?a|none|nothing|tbd|null)?\W*", step) and ":" in step:
        return
    for number, clause in enumerate(filter(None, _clauses(step))):
        found = re.match(_STATE, clause)
        if found and found.lastgroup and re.match(_AFTER_STATE, clause[found.end() :]):
            words = re.sub(r"(?i)^\W*status\W*", "", re.sub(r"\]\([^)]*\)|[][*|]", "", line.written[:_WIDEST]))
            yield day[0] if day else "", found.lastgroup, " ".join(words.split())[:200]
        elif number > 1 or len(clause.split()) > 3:
            return  # The rest is prose.


def _is_menu(text: str) -> bool:
    """A template's list of the states to choose from."""
    choices = [re.sub(r"^\W+", "", choice) for choice in re.split(r"[|/,]| or ", text)]
    return len({found.lastgroup for choice in choices if (found := re.match(_STATE + r"(?!.*\d{4}-)", choice))}) > 2


def _add_links(standing: Standing, line: _Line) -> None:
    if not re.search("super|replace|obsolete|deprecate", line.text) or _is_menu(line.text):
        return
    start = _BEFORE_VERB.get(line.place, _BEFORE_VERB["head"])
    verbs = rf"{start}{_FILLER}(?:(?:partially|partly|in part) )?(?:(?P<by>{_REPLACED_BY})|{_REPLACES})"
    for verb in re.finditer(verbs, line.text):
        rest = line.text[verb.end() :]
        is_partial = re.search(_PARTLY, verb[0] + re.split(r"[.;] ", rest)[0])
        references = _references(re.sub(_PARTLY, "", rest), line.links[line.text.count(_TOKEN, 0, verb.end()) :])
        if "super" not in verb[0]:
            # "Replaces" is said of other things too, so skip counts ("replaces 3 servers") and unnumbered URLs.
            is_count = re.match(r"\W*[1-9]\d* (?!and )[a-z]", rest)
            references = [each for each in references if not is_count and (each.number or "://" not in each.target)]
        if verb["by"] and not re.search(rf"{_SUBJECT} (?:has )?\w+ed$", verb[0]):
            (standing.partly_replaced_by if is_partial else standing.replaced_by).extend(references)
        else:
            (standing.partly_replaces if is_partial else standing.replaces).extend(references)


def _references(text: str, links: list[Reference]) -> list[Reference]:
    """The references to records at the start of the text, up to the first words that are not one."""
    one = (
        rf"(?P<link>{_TOKEN})|(?P<file>[\w./:-]+\.(?:mdx?|markdown|html)\b|\d{{3,}}-[a-z][\w-]*)"
        r"|(?:[a-z-]*(?:adr|decision|record)s?\W{0,2})?(?P<number>\d{1,5})\b(?![./]\d)"
    )
    words = "and|both|the|adrs?|decisions?|records?|made|in|by|earlier|previous"
    gap = rf"(?:[\s:,&#\[\]\"'(\u2013\u2014-]|\b(?:{words})\b)*?"
    title = rf"(?:[^,;{_TOKEN}]{{0,80}}?(?:,| and | & ))??"
    text, waiting, found = re.sub(_DATE, "", text), iter(links), list[Reference]()
    while match := re.match(f"{title if found else ''}{gap}(?:{one})", text):
        if found and re.search(r"\b(?:see|amend|relat|extend|refin)", match[0]):
            break
        number = int(match["number"]) if match["number"] else None
        found.append(next(waiting, Reference("", None)) if match["link"] else Reference(match["file"] or "", number))
        text = text[match.end() :]
    return found

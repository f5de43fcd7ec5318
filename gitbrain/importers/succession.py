"""Which decision records have ended, and which others replace them."""

import posixpath
import re
from collections.abc import Collection, Iterator
from urllib.parse import unquote

from gitbrain.importers.admission import Ending
from gitbrain.importers.decisions import Decision, number_in, place_of
from gitbrain.importers.statuses import DEPRECATED, DRAFT, PROPOSED, REJECTED, SUPERSEDED, Reference


def endings(decisions: Collection[Decision]) -> dict[str, Ending]:
    """One for each record, by its part. It is empty for a record that stands."""
    finder = _Finder(decisions)
    successors = {each.part: finder.parts(each, each.standing.replaced_by) for each in decisions}
    partly = {each.part: finder.parts(each, each.standing.partly_replaced_by) for each in decisions}
    for newer in decisions:
        # What was never accepted replaces nothing.
        if newer.standing.state in (DRAFT, PROPOSED, REJECTED):
            continue
        in_part = finder.parts(newer, newer.standing.partly_replaces)
        for part in finder.parts(newer, newer.standing.replaces) - in_part:
            if newer.part not in partly[part]:
                successors[part].add(newer.part)
    rejected = {each.part for each in decisions if each.standing.state == REJECTED}
    found = {}
    for each in decisions:
        standing = each.standing
        candidates = () if each.part in rejected else sorted(successors[each.part] - rejected)
        newer_parts = tuple(part for part in candidates if not _leads_to(successors, part, each.part))
        has_ended = standing.state in (REJECTED, DEPRECATED, SUPERSEDED)
        found[each.part] = Ending(newer_parts, standing.words if has_ended else "")
    return found


def linked_files(decision: Decision) -> Iterator[str]:
    for reference in (*decision.standing.replaces, *decision.standing.replaced_by):
        if reference.target and "://" not in reference.target:
            yield _name(decision, reference)


class _Finder:
    def __init__(self, decisions: Collection[Decision]) -> None:
        self._by_key: dict[tuple[str, str | int | None], list[str]] = {}
        for each in decisions:
            for key in {each.stem, each.number, _slug(each.stem)} - {None, ""}:
                self._by_key.setdefault((each.folder, key), []).append(each.part)

    def parts(self, decision: Decision, references: list[Reference]) -> set[str]:
        found = (self._part(decision, reference) for reference in references)
        return {part for part in found if part and part != decision.part}

    def _part(self, decision: Decision, reference: Reference) -> str | None:
        folder, stem = place_of(_name(decision, reference))
        keys: list[tuple[str, str | int | None]]
        if not reference.target:
            keys = [(decision.folder, reference.number)]
        elif "://" in reference.target:
            # Another repository has its own numbers.
            keys = [(decision.folder, stem)]
        else:
            # Links outlive the renaming and renumbering of their files.
            keys = [(folder, stem), (decision.folder, stem), (folder, _slug(stem))]
            keys += [(folder, number_in(stem)), (folder, reference.number)]
        for key in keys:
            parts = [part for part in self._by_key.get(key, ()) if part != decision.part]
            if len(parts) == 1:
                return parts[0]
        return None


def _name(decision: Decision, reference: Reference) -> str:
    target = unquote(reference.target.partition(' "')[0])
    return posixpath.normpath(posixpath.join(posixpath.dirname(decision.name), target))


def _slug(stem: str) -> str:
    return re.sub(r"^\D*\d+[-_. ]*", "", stem)


def _leads_to(successors: dict[str, set[str]], start: str, end: str) -> bool:
    """Records that replace each other in a circle replace nothing."""
    pending, seen = [start], {start}
    while pending:
        newer = successors[pending.pop()] - seen
        seen |= newer
        pending += newer
    return end in seen

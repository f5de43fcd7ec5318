"""Checks on the records: files, ids, links and their cache.

Of another project's records, only counts and ids are ever reported.
"""

from collections.abc import Iterator
from functools import partial
from graphlib import CycleError, TopologicalSorter

from gitbrain.base import dates, durable
from gitbrain.base.errors import GitbrainError, counted
from gitbrain.cache.questions import Cache
from gitbrain.cache.rows import Stored
from gitbrain.doctor.findings import Finding, fixed
from gitbrain.home.brain import Area, Brain
from gitbrain.projects.view import printable_path
from gitbrain.records import layout, states
from gitbrain.records.record import Record, new_id
from gitbrain.store import unwalled
from gitbrain.store.transaction import transaction

_ENDED = ("retracted", "superseded", "done", "dropped")
_ELSEWHERE = "Run `gitbrain doctor` in that project."


def check_area(area: Area, *, is_visible: bool, fix: bool) -> tuple[int, list[Finding]]:
    findings = list(_check_cache(area))
    count, problems, duplicates, links = unwalled.ask(area, _facts)
    if is_visible:
        findings += (
            Finding("files", f"{printable_path(area, path)} {why}.", "Correct the file.") for path, why in problems
        )
    elif problems:
        message = f"Project {area.label} has {counted(len(problems), 'file')} needing attention."
        findings.append(Finding("files", message, _ELSEWHERE, "notice"))
    for id in duplicates:
        message = f"Several files in {area.label} have the id {id}."
        if is_visible:
            findings += _renumber(area, id) if fix else [Finding("ids", message)]
        else:
            findings.append(Finding("ids", message, _ELSEWHERE, "notice"))
    return count, findings + list(_check_links(area, links, "problem" if is_visible else "notice"))


def check_strays(brain: Brain, visible: list[Area]) -> Iterator[Finding]:
    """Markdown that someone may take for a memory, but that lies where nothing reads it."""
    projects = brain.file("projects")
    if unknown := brain.unlisted_folders(brain.read_index()):
        message = f"{counted(len(unknown), 'folder')} in {projects} belong to no project in index.yaml."
        yield Finding("files", message, "If one was renamed by hand, rename it back.")
    for folder in ("", "projects", *(area.folder for area in visible if area.brain is brain)):
        names = [name for name in _names(brain.file(folder)) if layout.is_record_file(name)]
        if strays := [name for name in names if folder or name not in layout.SKELETON]:
            message = f"{counted(len(strays), 'Markdown file')} directly in {brain.file(folder)} cannot be recalled."
            yield Finding("files", message, "A memory belongs in a memories/ folder.", "notice")


def _names(folder: str) -> list[str]:
    return list(filter(layout.is_visible, durable.names_in(folder)))


def _facts(opened: Cache) -> tuple[int, list[tuple[str, str]], list[str], list[tuple[str, str, str | None]]]:
    return opened.size(), opened.problems(), opened.duplicate_ids(), opened.links()


def _check_cache(area: Area) -> Iterator[Finding]:
    """A cache holds nothing of its own, so a damaged one is rebuilt even without --fix."""
    if unwalled.discard_if_damaged(area):
        yield fixed("cache", f"The search cache of {area.label} was damaged, and is rebuilt.")


def _renumber(area: Area, id: str) -> Iterator[Finding]:
    try:
        with transaction(area.brain) as opened:
            files = unwalled.ask(area, lambda cache: cache.with_id(id))
            # The original is the one that was committed, or else the one that gitbrain named.
            files.sort(
                key=lambda file: (
                    opened.git.blob_at(opened.head, f"{area.folder}/{file.path}") is None,
                    layout.is_named_by_hand(file.path, file.record),
                    len(file.path),
                )
            )
            # Write the ended status into the files first, or a copy of an ended record would be live under its new id.
            for file in files:
                if file.status in _ENDED and (file is files[0] or _is_mere_copy(file, files[0])):
                    opened.revise(area, file.path, partial(_kept_ended, area, file is files[0], file.status))
            renewed = {
                file.path: opened.revise(area, file.path, lambda r: r.updated(id=new_id())) for file in files[1:]
            }
            opened.commit("doctor", area.label, f"{id} copies get ids of their own")
    except GitbrainError as error:
        yield Finding("ids", error.message, error.hint)
        return
    for path, record in renewed.items():
        yield fixed("ids", f"{printable_path(area, path)} shared the id {id}, and is now {record.id}.")


def _is_mere_copy(copy: Stored, original: Stored) -> bool:
    return copy.record.fingerprint == original.record.fingerprint or "conflict" in copy.path.lower()


def _kept_ended(area: Area, keeps_id: bool, status: str, record: Record) -> Record:
    if record.retracted or (keeps_id and status == "superseded"):
        return record
    event = {"id": new_id(), "kind": "retracted", "at": dates.now(), "by": area.brain.home.author}
    if status in states.STATES:
        if states.last_state(record) == status:
            return record
        record, event = record.updated(status=None), event | {"kind": status, "turn": str(states.next_turn(record))}
    return record.with_event(event | {"why": f"another copy of it was {status}"})


def _check_links(area: Area, links: list[tuple[str, str, str | None]], level: str) -> Iterator[Finding]:
    sorter: TopologicalSorter[str] = TopologicalSorter()
    purged = area.brain.read_index().purged
    for new, old, status in links:
        if status is None and f"{area.key}/{old}" not in purged:
            message = f"{new} in {area.label} supersedes {old}, which is not there."
            yield Finding("links", message, "Remove that id from its header if it is a typo.", "notice")
        elif status == "superseded" and new != old:
            sorter.add(new, old)
    try:
        sorter.prepare()
    except CycleError as error:
        ids = sorted(set(error.args[1]))
        message = f"{', '.join(ids)} in {area.label} supersede each other, so none is live."
        yield Finding("links", message, "Run `gitbrain restore ID` on the right one.", level)

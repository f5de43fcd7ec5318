"""Replies that are about projects rather than records."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from gitbrain.base.errors import counted
from gitbrain.home.home import Home
from gitbrain.output import entries, safe

if TYPE_CHECKING:
    from gitbrain.sharing.moves import Report


def move(report: Report, compact: bool) -> Iterator[str]:
    if report.verb in ("none", "in-place"):
        yield f"[{report.project}] {' '.join(report.notes)}"
        if report.verb == "in-place" and not report.applied:
            yield "Nothing was changed. Add --apply to do it."
        return
    records = counted(sum(report.counts.values()), "record")
    if len(report.counts) > 1:
        records += f" ({', '.join(f'{count} {status}' for status, count in report.counts.items())})"
    where = {"share": "into the shared brain", "unshare": "into a brain of its own"}.get(report.verb)
    what = f"{records} of [{report.source}] {where or f'to [{report.project}]'}"
    if report.verb == "relabel":
        yield f"Renamed [{report.source}] to [{report.project}], with {records}."
    elif report.applied:
        yield f"Moved {what}: {report.brain}"
        yield f"The counts match, and doctor found {counted(report.findings, 'problem')}."
    else:
        yield f"Would move {what}: {report.brain}"
        yield from map(entries.headline, report.entries)
        yield from (f"file {safe.line(path)}" for path in report.other_files)
    if report.set_aside:
        yield f"The old brain, with its history, is in {report.set_aside}"
    yield from report.notes
    if not report.applied:
        yield "Nothing was changed. Add --apply to do it."


def privacy(report: dict[str, Any], compact: bool) -> Iterator[str]:
    if not report["private"]:
        yield f"[{report['project']}] is not private."
        return
    yield f"[{report['project']}] is private."
    if report["results"]:
        yield "This cannot call back the lessons, rules and notes that it has published or sent:"
        yield from map(entries.headline, report["results"])
    yield "It cannot call back memories stored with --global, or pushed history: a remote's readers can read it all."


def card(project: dict[str, Any]) -> str:
    mark = "(untrusted)" if project["untrusted"] else "(this project)"
    about = [project["does"], *(f"{key}: {project[key]}" for key in ("stack", "status") if project[key])]
    return f"[{project['project']}] {mark} {safe.line(' | '.join(filter(None, about)))}".rstrip()


def what_is_read(home: Home) -> list[str]:
    """For `install` and `setup`."""
    if not home.setting("past"):
        return []
    read = "agent transcripts and commit messages" if home.setting("recap-days") else "commit messages"
    return [
        f"gitbrain reads each project's {read}, so that its past can be searched. The index is redacted, and stays on "
        "this machine. To turn that off: gitbrain config set past false"
    ]


def imported(report: dict[str, Any], dry_run: bool) -> Iterator[str]:
    into = f" into [{report['project']}]" if report["project"] else ""
    verb = "Would import" if dry_run else "Imported"
    read_as = f" Read as {' and '.join(report['formats'])}." if report["formats"] else ""
    into += f", {report['tasks']} of them as tasks" if report.get("tasks") else ""
    yield f"{verb} {report['imported']}{into}; {report['skipped']} already there.{read_as}"
    yield from (f"  > {safe.line(item['title'])}" for item in report.get("preview", ()))
    if more := dry_run and report["imported"] - len(report["preview"]):
        yield f"  and {more} more"
    if report["superseded"] or report["retracted"]:
        yield "{superseded} superseded an earlier version; {retracted} retracted, as their sources say.".format(
            **report
        )
        if report["retracted"]:
            yield f"Retracted: {', '.join(report['retracted_ids'][:20])}"
    if report["updated"]:
        yield f"{report['updated']} of those already there took in changes to their fields or status."
    if differing := report["differing"]:
        yield f"{len(differing)} read differently here and stay as they are, such as {', '.join(differing[:5])}."
    if report["other_projects"]:
        where = safe.line(", ".join(report["tagged_files"][:5])) or "it"
        yield f"Left out {report['other_projects']} for other projects. Import {where} in each, or give --format."
    if report["meta"]:
        yield f"Left out {report['meta']} tagged [meta]. Import those with --global."
    for key, heading in (
        ("untagged", "with no [project] tag. Tag them, and import again"),
        ("unreadable", "that cannot be read"),
    ):
        if report[key]:
            yield f"Left out {len(report[key])} {heading}:"
        yield from (f"  > {safe.line(text)}" for text in report[key][:20])
    yield from entries.redaction_note(report["redacted"])


def move_data(report: Report) -> dict[str, Any]:
    fields = {name: value for name, value in report._asdict().items() if name != "entries"}
    return fields | {"results": report.entries, "records": sum(report.counts.values())}

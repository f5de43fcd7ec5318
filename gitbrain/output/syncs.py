"""Syncs, conflicts and history as lines of text."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from gitbrain.base.errors import counted
from gitbrain.base.text import shorten
from gitbrain.output import entries, safe
from gitbrain.records.results import Conflicted


def remote_in(data: dict[str, Any]) -> str:
    return f"{data['remote']} (branch {data['branch']})" if "branch" in data else data.get("remote") or ""


def report(data: dict[str, Any], dry_run: bool) -> Iterator[str]:
    remote = remote_in(data)
    tag = f"[{data['brain']}]" if data["brain"] else "A brain"
    if "error" in data:
        where = f" with {remote}" if remote else ""
        yield safe.line(f"{tag} did not sync{where} ({data['error']['code']})")
        return
    if data["hand_edits"]:
        yield f"{tag} {'would commit' if dry_run else 'committed'} {counted(data['hand_edits'], 'hand-edited file')}"
    if not remote:
        shared = " --shared" if data["brain"] == "shared" else ""
        yield f"{tag} has no remote, and so no copy elsewhere: gitbrain remote add URL{shared}"
    elif dry_run and data["hand_edits"]:
        yield safe.line(f"{tag} would send that commit to {remote}")
    elif not data["came"] and not data["went"]:
        yield safe.line(f"{tag} is in step with {remote}")
    for way, verb, would in (("came", "received from", "would receive from"), ("went", "sent to", "would send to")):
        areas = (
            f"{label} {', '.join(f'{n} {what}' for what, n in counts.items())}" for label, counts in data[way].items()
        )
        if data[way]:
            yield safe.line(f"{tag} {would if dry_run else verb} {remote or 'an absorbed brain'}: {'; '.join(areas)}")


def conflicts(found: list[Conflicted], files: list[str], project: list[dict[str, Any]], compact: bool) -> Iterator[str]:
    for entry, values in found:
        yield entries.headline(entry)
        yield from entries.quoted(entry, (line for conflict in values for line in _both(conflict)))
    if project:
        yield "This project's own entry (gitbrain resolve --project):"
        yield from (f"  > {safe.line(line)}" for conflict in project for line in _both(conflict))
    yield from (f"{safe.line(path)} is a second version of a file. Merge it by hand, then delete it." for path in files)
    if found and not compact:
        yield "To keep the current value: gitbrain resolve ID. To take the other, add --other."
    if not (found or files or project):
        yield "No conflicts."


def change(data: dict[str, Any]) -> Iterator[str]:
    when = datetime.fromisoformat(data["at"]).astimezone().strftime("%Y-%m-%d %H:%M")
    who = ", ".join(
        filter(None, [data["author"][:100], data["agent"], data["session"] and f"session {data['session']}"])
    )
    commit = (data["commit"] or "uncommitted")[:11]
    yield f"{commit} {when} {data['verb']} {entries.untrusted_mark(data['untrusted'])}by {safe.line(who)}"
    yield from changed_records(data)


def changed_records(data: dict[str, Any]) -> Iterator[str]:
    for record in data["records"]:
        marks = entries.untrusted_mark(record["untrusted"])
        what = safe.line(f" | {', '.join(record['changed'])}") if record["changed"] else ""
        title = safe.line(shorten(record["title"], 120))
        yield f"  {record['action']} [{record['project']}] {record['id']} {marks}{title}{' ' if what else ''}{what}"
        prefix = "  > " if record["untrusted"] else "    "
        yield from (prefix + safe.text(part) for line in details(record) for part in line.split("\n"))
    if data["omitted"]:
        yield f"  and {data['omitted']} more"


def details(record: dict[str, Any]) -> Iterator[str]:
    from difflib import unified_diff

    for name, (old, new) in record.get("fields", {}).items():
        if name == "body":
            yield from list(unified_diff((old or "").splitlines(), (new or "").splitlines(), lineterm="", n=2))[2:]
        else:
            yield from (
                f"{sign}{name}: {spell(value)}" for sign, value in (("-", old), ("+", new)) if value is not None
            )
    for event in record.get("events", ()):
        yield f"+{event.get('kind')}" + (f": {said}" if (said := event.get("evidence") or event.get("why")) else "")


def _both(conflict: dict[str, Any]) -> list[str]:
    return [f"{conflict['field']} ({side}): {spell(conflict[side])}" for side in ("current", "other")]


def spell(value: Any) -> str:
    return value if isinstance(value, str) else safe.to_json(value)

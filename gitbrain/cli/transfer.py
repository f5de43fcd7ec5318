"""import and export."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from gitbrain.cli.base import Session, command, out_options, yes_option
from gitbrain.memory import jsonl
from gitbrain.output import entries, safe


@command("import memories.jsonl", "import --global house-rules.jsonl", name="import")
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
@click.option("--global", "to_global", is_flag=True, help="Store them for every project.")
@yes_option()
def import_file(session: Session, file: str, to_global: bool) -> None:
    """Add memories from JSON Lines, in one commit. - reads standard input.

    Each line is an object with a title or a body. What is already here is skipped, and a bad line
    stops the whole import.
    """
    from gitbrain.memory.importing import import_memories

    with sys.stdin.buffer if file == "-" else open(session.path(file), "rb") as stream:
        incoming = jsonl.read(stream)
    report = import_memories(session.view, incoming, to_global=to_global)

    def lines(compact: bool) -> Iterator[str]:
        into = f" into [{report['project']}]" if report["project"] else ""
        yield f"Imported {report['imported']}{into}; {report['skipped']} already there."
        if differing := report["differing"]:
            yield f"{len(differing)} read differently here and stay as they are, such as {', '.join(differing[:5])}."
        yield from entries.redaction_note(report["redacted"])

    session.reply(report, lines)


@command("export > memories.jsonl")
@click.option("--global", "from_global", is_flag=True, help="Export the global memories instead.")
@out_options
def export(session: Session, from_global: bool, **out: Any) -> None:
    """Print all this project's memories as JSON Lines."""
    records = jsonl.export(session.view, from_global=from_global)
    if session.write_out("".join(safe.to_json(record) + "\n" for record in records) if out["out"] else "", **out):
        return
    if session.mode == "json":
        session.print(safe.to_json({"results": records}))
        return
    for record in records:
        session.print(safe.to_json(record))

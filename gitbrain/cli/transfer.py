"""import and export."""

import sys
from typing import Any

import click

from gitbrain.cache.filters import Filter
from gitbrain.cli.base import Invocation, command, complete_id, out_options, yes_option
from gitbrain.importers import jsonl
from gitbrain.importers.bundle import write
from gitbrain.importers.reader import Reader
from gitbrain.memory.recall import make_filter
from gitbrain.output import reports, safe
from gitbrain.records.kinds.task import TASK
from gitbrain.sync import disclosure

_FORMATS = "jsonl markdown instructions claude-memory cursor tagged server-memory mem0 bundle beads"


@command("import . --dry-run", "import CLAUDE.md docs/", "import --global house-rules.jsonl", name="import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(allow_dash=True, readable=False))
@click.option("--format", type=click.Choice(_FORMATS.split()), metavar="FORMAT", help=f"One of: {_FORMATS}.")
@click.option("--global", "to_global", is_flag=True, help="Store them for every project.")
@click.option("--dry-run", is_flag=True, help="Only say what would be imported.")
@yes_option()
def import_path(cli: Invocation, paths: tuple[str, ...], format: str | None, to_global: bool, dry_run: bool) -> None:
    """Add memories from files or folders, in one commit.

    It recognises Markdown, CLAUDE.md and AGENTS.md, Cursor rules, server-memory, mem0, bundles,
    beads (as tasks), and JSON Lines with a title or a body. Of a repository's root it takes only the instruction files,
    rules and decision records. - reads standard input. Importing again adds only what
    has changed, which supersedes what the source said before.
    """

    reader = Reader(cli.view, format, to_global=to_global)
    for path in dict.fromkeys(paths):
        if path == "-":
            reader.read_stream(sys.stdin.buffer, None)
        else:
            reader.read_path(cli.path(path))
    report = reader.store(dry_run=dry_run)
    cli.reply(report | {"dry_run": dry_run}, lambda _: reports.imported(report, dry_run))


@command("export > memories.jsonl", "export --bundle team-memory.jsonl --type decision")
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=complete_id)
@click.option("--global", "from_global", is_flag=True, help="Export the global memories instead.")
@click.option("--bundle", metavar="FILE", help="Add live memories to a file that the team commits with the code.")
@click.option("--type", metavar="TYPE", multiple=True, help="With --bundle: only this type. Repeatable.")
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="With --bundle: only with this tag. Repeatable.")
@click.option("--unsent", is_flag=True, help="With --bundle: only those that the brain's remote lacks.")
@out_options
def export(
    cli: Invocation, ids: tuple[str, ...], from_global: bool, bundle: str | None,
    type: tuple[str, ...], tags: tuple[str, ...], unsent: bool, **out: Any,
) -> None:  # fmt: skip
    """Print all this project's memories as JSON Lines, or write a bundle."""
    view = cli.view
    if bundle is not None:
        if from_global or out["out"] or (ids and (type or tags or unsent)):
            raise click.UsageError("--bundle takes ids, or --type and --tag, and neither --global nor --out.")
        wanted = make_filter(view, type=type, tags=tags)
        if unsent:
            # No id is empty, so this filter passes nothing where all was sent.
            wanted = wanted._replace(ids=("", *disclosure.unsent_ids(view.require_member().brain)))
            if view.count(Filter(TASK, live_only=False, ids=wanted.ids), view.own):
                cli.warn("Some tasks are unsent too, and a bundle holds only memories.")
        done = write(view, bundle, ids, wanted, allow_outside=out["allow_outside"])
        line = "{path} holds {entries}: {added} added, {changed} changed, {removed} removed.".format(**done)
        replaced = done["outside_paths"]
        note = [f"In {replaced}, a path outside the project was replaced."] if replaced else []
        cli.reply(done, lambda _: [safe.line(line), *note])
        return
    if ids or type or tags or unsent:
        raise click.UsageError("Ids, --type, --tag and --unsent go with --bundle.")
    records = jsonl.export(view, from_global=from_global)
    if cli.write_out("".join(safe.to_json(record) + "\n" for record in records) if out["out"] else "", **out):
        return
    if cli.mode == "json":
        cli.print(safe.to_json({"results": records}))
        return
    for record in records:
        cli.print(safe.to_json(record))

"""setup."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

import click

from gitbrain.base.errors import BadInput, GitbrainError
from gitbrain.cli.base import Invocation, command
from gitbrain.hosts import setup
from gitbrain.output import reports, safe

_STANDINGS = ("own", "shared", "private")
_LEGEND = """own      a brain of its own, which no other project can search
shared   in the shared brain, where your other projects can search it; its history cannot be called back
private  hidden from every other project, name included"""


@command("setup ~/code", "setup ~/code/shop ~/code/billing --as shared --import", name="setup")
@click.argument("directories", metavar="DIR...", nargs=-1)
@click.option("--as", "standing", type=click.Choice(_STANDINGS), help="The answer for all, instead of asking.")
@click.option("--import/--no-import", "with_import", default=None, help="Whether to import what hosts remember.")
@click.option("--dry-run", is_flag=True, help="Only list the repositories, and what could be imported.")
def set_up(
    cli: Invocation, directories: tuple[str, ...], standing: str | None, with_import: bool | None, dry_run: bool
) -> int:
    """Take your repositories through one checklist.

    For each: own, shared or private, and whether to import CLAUDE.md, AGENTS.md, Cursor rules and
    Claude Code's memory. A folder of checkouts stands for those. Nothing changes until all is answered.
    """

    context = cli.context
    rows: dict[str, dict[str, Any]] = {}
    chosen = []
    failures: list[GitbrainError] = []
    if not (standing or dry_run):
        click.echo(_LEGEND, err=True)
    for directory in (
        path for given in directories or ["."] for path in setup.directories(context.home, cli.path(given))
    ):
        try:
            found = setup.survey(context, directory)
        except GitbrainError as error:
            rows[directory] = {"directory": directory} | error.to_json()
            if error.code != "ignored":
                failures.append(error)
            continue
        if found.directory not in rows:
            rows[found.directory] = {
                "directory": found.directory,
                "project": found.name,
                "standing": found.standing,
                "sources": found.sources,
            }
            if not dry_run:
                answer = standing or _ask(f"\n{found.directory}", [*_STANDINGS, "skip"], found.standing or "own")
                is_open = with_import is None and found.sources and answer != "skip"
                wanted = (
                    _ask(f"Import {', '.join(found.sources)}", ["yes", "no"], "yes") == "yes"
                    if is_open
                    else with_import
                )
                if answer != "skip":
                    chosen.append((found, answer, bool(wanted)))
    for found, answer, wanted in chosen:
        try:
            rows[found.directory] |= setup.set_up(context, found, answer, with_import=wanted)
        except GitbrainError as error:
            rows[found.directory] |= error.to_json()
            failures.append(error)
    data = {"results": list(rows.values()), "dry_run": dry_run}
    return cli.reply_or_fail(
        data, lambda _: (line for row in rows.values() for line in _lines(row, dry_run)), next(iter(failures), None)
    )


def _ask(question: str, answers: list[str], default: str) -> str:
    while True:
        click.echo(f"{safe.text(question)} ({', '.join(answers)}) [{default}]: ", err=True, nl=False)
        if not (line := sys.stdin.readline()):
            click.echo(err=True)
            hint = "Nothing was changed. Run it at a terminal, or give --as and either --import or --no-import."
            raise BadInput("needs-answers", "There is nobody to answer the checklist.", hint)
        typed = line.strip().lower() or default
        if len(meant := [answer for answer in answers if answer.startswith(typed)]) == 1:
            return meant[0]


def _lines(row: dict[str, Any], dry_run: bool) -> Iterator[str]:
    if "error" in row:
        yield safe.line(f"{row['directory']} is not set up: {row['error']['message']}")
        return
    yield safe.line(f"[{row['project']}] {row['standing'] or 'no project yet'}: {row['directory']}")
    if dry_run:
        yield from (f"  could import {safe.line(source)}" for source in row["sources"])
    elif row.get("import"):
        yield from (f"  {line}" for line in reports.imported(row["import"], False))

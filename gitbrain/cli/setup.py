"""setup."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Iterator
from typing import Any

import click

from gitbrain.base.errors import BadInput, GitbrainError
from gitbrain.cli.base import Invocation, command, yes_option
from gitbrain.hosts import setup, start
from gitbrain.hosts.catalog import HOSTS
from gitbrain.output import entries, reports, safe

_STANDINGS = ("own", "shared", "private")
_MOST_NAMED = 12
_WITHOUT_ASKING = "Run it at a terminal, or give --as and either --import or --no-import."
_LEGEND = """own      a brain of its own, which no other project can search
shared   in the shared brain, where your other projects can search it; its history cannot be called back
private  hidden from every other project, name included"""


@command("setup", "setup ~/code", "setup ~/code/shop ~/code/billing --as shared --import", name="setup")
@click.argument("directories", metavar="[DIR]...", nargs=-1)
@click.option("--as", "standing", type=click.Choice(_STANDINGS), help="The answer for all, instead of asking.")
@click.option("--import/--no-import", "with_import", default=None, help="Whether to import what hosts remember.")
@click.option("--dry-run", is_flag=True, help="Only show the plan, or list the repositories.")
@yes_option("With no DIR: carry out the plan without asking.")
def set_up(
    cli: Invocation, directories: tuple[str, ...], standing: str | None, with_import: bool | None, dry_run: bool
) -> int:
    """Set up this checkout in one step, or take several through a checklist.

    With no DIR it shows a plan: make this a project, import its instruction files, rules and decision
    records, connect the agent hosts that are installed, and index its past. With DIR or --as, it asks of each
    repository: own, shared or private, and whether to import. A folder of checkouts stands for those.
    Nothing changes until all is answered.
    """
    context = cli.context
    if not (directories or standing) and cli.view.resolution.site.in_checkout:
        return _in_one_step(cli, with_import is not False, dry_run)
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
    notes = reports.what_is_read(context.home)
    data = {"results": list(rows.values()), "dry_run": dry_run, "notes": notes}
    lines = [line for row in rows.values() for line in _lines(row, dry_run)]
    return cli.reply_or_fail(data, lambda _: lines + notes, next(iter(failures), None))


def _in_one_step(cli: Invocation, with_import: bool, dry_run: bool) -> int:
    found, hosts = start.plan_for(cli.context, cli.directory)
    row: dict[str, Any] = {"directory": found.directory, "project": found.name, "standing": found.standing}
    row["sources"] = found.sources if with_import else []
    notes = reports.what_is_read(cli.home)
    data = {"results": [row], "hosts": [{"host": host} for host in hosts], "notes": notes, "dry_run": dry_run}
    plan = [*_plan(row, hosts), *notes]
    if dry_run:
        cli.reply(data, lambda _: plan)
        return 0
    click.echo("\n".join(plan), err=cli.mode == "json")
    if not cli.confirmed and _ask("Go ahead?", ["yes", "no"], "no", "Run it at a terminal, or add --yes.") == "no":
        cli.reply(data | {"dry_run": True}, lambda _: ["Nothing was changed."])
        return 0
    row |= setup.set_up(cli.context, found, found.standing or setup.OWN, with_import=with_import)
    view = cli.view.look_again()
    connected, example = [start.connect(view, host) for host in hosts], start.example(view)
    data["hosts"] = connected
    data["example"] = example and {"query": example.query, "untrusted": True, "result": example.answer}

    def lines(compact: bool) -> Iterator[str]:
        yield from _lines(row, dry_run)
        for host in connected:
            title = HOSTS[host["host"]].title
            if error := host.get("error"):
                yield safe.line(f"{title} is not connected: {error['message']} {error['hint']}")
            else:
                yield " ".join([f"{title} is connected from its next session.", *map(safe.line, host["notes"])])
        if example:
            question = shlex.quote(safe.line(example.query))
            yield f"\nA question from your own past (untrusted): gitbrain recall --past {question}"
            yield from entries.summary(example.answer, compact)

    cli.reply(data, lines)
    return int(any("error" in host for host in connected))


def _plan(row: dict[str, Any], hosts: list[str]) -> Iterator[str]:
    yield safe.line(f"The plan for {row['directory']}:")
    if row["standing"] is None:
        yield f"- Make it project {row['project']}, in a brain of its own that no other project can search."
    if names := [source.removeprefix(os.path.join(row["directory"], "")) for source in row["sources"]]:
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        yield safe.line(f"- Import {', '.join(names[:_MOST_NAMED])}{more}.")
    for host in hosts:
        yield f"- Connect {HOSTS[host].title}: add an MCP server, hooks and a skill to its settings."
    if not hosts:
        yield f"- No agent host was found. Later: gitbrain install {'|'.join(HOSTS)}"


def _ask(question: str, answers: list[str], default: str, way_out: str = _WITHOUT_ASKING) -> str:
    while True:
        click.echo(f"{safe.text(question)} ({', '.join(answers)}) [{default}]: ", err=True, nl=False)
        if not (line := sys.stdin.readline()):
            click.echo(err=True)
            raise BadInput("needs-answers", "There is nobody to answer.", f"Nothing was changed. {way_out}")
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

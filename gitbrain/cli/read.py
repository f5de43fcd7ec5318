"""recall, show and list."""

from collections.abc import Sequence
from typing import Any

import click

from gitbrain.cli.base import Count, Invocation, command, id_argument, options
from gitbrain.memory import recall as memories
from gitbrain.memory.search import Query, search
from gitbrain.output import data, entries
from gitbrain.records.kinds.memory import RULES, RUNGS
from gitbrain.records.results import Hit, Page
from gitbrain.sync import alerts
from gitbrain.trust import standing

_all_projects = click.option("--all-projects", is_flag=True, help="Also the shared projects that are not private.")
_filters = options(
    click.option("--type", metavar="TYPE", multiple=True, help="Only this type. Repeat for any of several."),
    click.option("--tag", "tags", metavar="TAG", multiple=True, help="Only with this tag. Repeat for all of several."),
    click.option("--scope", metavar="A:B", help="Only this scope, those above it, and unscoped memories."),
    click.option("--since", metavar="DATE", help='From this date on: 2027-01-31, yesterday, "3 days ago", 2w.'),
    click.option("--until", metavar="DATE", help="Up to and including this date."),
    click.option("--rung", type=click.Choice(RUNGS), metavar="RUNG", help=f"Only this rung: {', '.join(RUNGS)}."),
    click.option("--include-retracted", is_flag=True, help="Also retracted and superseded memories."),
)


@command(
    'recall "why is the pool capped?"',
    "recall timeout --scope db:postgres --since 2w -n 3",
    "recall --all-projects rounding",
    'recall "[billing-api] rounding"',
    "recall --path src/db.py",
    'recall --past "flaky login test"',
)
@click.argument("query", nargs=-1)
@click.option("--path", "--for", "--about", "about", metavar="PATH", help="What is known of this file or folder.")
@click.option("--past", "in_past", is_flag=True, help="Search this project's agent transcripts and commits instead.")
@click.option("-n", "--limit", type=Count(1), metavar="N", help="How many results to show (default 10).")
@click.option("--strict", is_flag=True, help="Only memories that hold every word.")
@click.option("--semantic", is_flag=True, help="Also by meaning. Needs `config set semantic true`.")
@_filters
@click.option("--as-of", metavar="DATE", help="Answer with what was live then.")
@_all_projects
def recall(
    cli: Invocation,
    query: tuple[str, ...],
    about: str | None,
    in_past: bool,
    limit: int | None,
    strict: bool,
    semantic: bool,
    as_of: str | None,
    all_projects: bool,
    **filters: Any,
) -> None:
    """Search this project's memories and the global ones.

    Any text is a valid query. A result that holds only some of its words is marked loose.
    A query that starts with [name] searches only that shared project. One that asks what happened
    last week, or at another time, also gives that period's episodes, recaps and finished tasks.
    Up to three strong matches from past sessions and commits follow the memories.
    """
    if not (query or in_past) and about is None:
        raise click.UsageError("Give some words to look for, or a file with --path.")
    view = cli.view
    text = " ".join(query)
    wanted = memories.make_filter(view, **filters)
    asked = Query(text, wanted, limit, about, as_of, strict, semantic, all_projects, in_past=in_past)
    found, where, period, past = search(view, asked)
    searched = [area.label for area in where.areas]
    footer = [entries.searched(searched)] if all_projects or where.query != text else []
    if all_projects and not (view.neighbours or in_past):
        footer.append("No other project is shared yet. Run `gitbrain share` in each that others may search.")
    footer += [entries.period(period, in_past)] if period else []
    if not found.entries:
        footer += alerts.how_to_join(view)
    when_empty = "Nothing in the past matches." if in_past else "No memory matches."
    reply_page(cli, found, when_empty, footer=footer, past=past, searched=searched, period=period)


@command("show k3f9a2qd", "show k3f --json")
@id_argument
@_all_projects
def show(cli: Invocation, id: str, all_projects: bool) -> None:
    """Print one record, or one turn or commit of the past, in full. The start of its id is enough."""

    cli.reply_with(standing.show(cli.view, id, all_projects=all_projects), entries.detail)


@command("list --type decision", "list --since yesterday", name="list")
@click.option("-n", "--limit", type=Count(1), metavar="N", default=50, help="How many to show (default 50).")
@click.option("--global", "only_global", is_flag=True, help="Only the global memories.")
@click.option("--drifted", is_flag=True, help="Only where what they speak of has changed.")
@click.option(
    "--rule",
    type=click.Choice((*RULES, "any"), case_sensitive=False),
    is_flag=False,
    flag_value="any",
    help="Only directives: all, or those with this rule.",
)
@_filters
def list_memories(
    cli: Invocation, limit: int, only_global: bool, drifted: bool, rule: str | None, **filters: Any
) -> None:
    """List memories, newest first.

    This project's come before the global ones.
    """
    view = cli.view
    wanted = memories.make_filter(view, **filters)._replace(rules=tuple(one for one in RULES if rule in (one, "any")))
    found = standing.listed(view, wanted, limit, view.common if only_global else None, only_drifted=drifted)
    reply_page(cli, found, "No memories to list.")


def reply_page(
    cli: Invocation,
    found: Page[Any],
    when_empty: str,
    for_more: str = "Raise -n, or narrow it down.",
    footer: Sequence[str] = (),
    past: Sequence[Hit] | None = None,
    **more: Any,
) -> None:
    when_empty = cli.with_no_project_hint(when_empty)

    def lines(compact: bool) -> list[str]:
        page = entries.page(found, compact, when_empty=when_empty, for_more=for_more)
        return [*page, *entries.from_the_past(past or (), compact, page), *footer]

    more |= {} if past is None else {"past": list(past)}
    cli.reply(data.of(found) | more | ({"notes": footer} if footer else {}), lines)

"""brief."""

from functools import partial

import click

from gitbrain.cli.base import Count, Invocation, command
from gitbrain.home.config import MIN_BUDGET
from gitbrain.moments.brief import rendered
from gitbrain.output import briefs


@command("brief", "brief --budget 2000 --compact")
@click.option("--budget", type=Count(MIN_BUDGET), metavar="CHARS", help="The most to print (default 6000).")
def brief(cli: Invocation, budget: int | None) -> None:
    """Print what an agent should know as it starts.

    Alerts come first, then constraints, decisions and recent memories. The sections share the
    budget evenly, and each counts what it left out.
    """
    render = briefs.as_json if cli.mode == "json" else partial(briefs.as_text, compact=cli.mode == "compact")
    cli.print(rendered(cli.view, budget, render))

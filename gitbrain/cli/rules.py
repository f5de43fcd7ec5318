"""axiom and standard."""

import click

from gitbrain.cli.base import Group, Invocation, command, id_argument, text_or_stdin, yes_option
from gitbrain.cli.read import reply_page
from gitbrain.memory import revise
from gitbrain.output import entries
from gitbrain.records.kind import Kind
from gitbrain.records.kinds.axiom import AXIOM
from gitbrain.records.kinds.standard import STANDARD
from gitbrain.records.results import Page
from gitbrain.sharing import rules

_all = click.option("--include-retracted", "--all", is_flag=True, help="Also retracted ones.")
_retract_reason = click.option("--why", metavar="TEXT", default="no longer holds", help="Why it no longer holds.")


@click.group(cls=Group, example=['axiom add "Never force-push main" --why "it lost a release"'])
def axiom() -> None:
    """Rules that bind every project, and open every brief."""


@command('axiom add "Never force-push main" --why "it lost a release"', name="add", parent=axiom)
@click.argument("text", callback=text_or_stdin)
@click.option("--why", metavar="TEXT", required=True, help="What it is for.")
@yes_option()
def add_axiom(cli: Invocation, text: str, why: str) -> None:
    """Add an axiom."""
    cli.reply_with(rules.add_axiom(cli.view, text, why), entries.outcome)


@command("axiom list", name="list", parent=axiom)
@_all
def list_axioms(cli: Invocation, include_retracted: bool) -> None:
    """List the axioms, with who added each and when."""
    reply_page(cli, rules.axioms(cli.view, include_retracted=include_retracted), "No axioms.")


@command("axiom retract k3f9a2qd", name="retract", parent=axiom)
@id_argument
@_retract_reason
@yes_option()
def retract_axiom(cli: Invocation, id: str, why: str) -> None:
    """Retract an axiom, for every project."""
    _retract(cli, id, why, AXIOM)


@click.group(cls=Group, example=['standard add --category testing "pytest, never unittest"'])
def standard() -> None:
    """House defaults, which one project may set aside."""


@command(
    'standard add --category testing "pytest, never unittest"',
    "standard add --category db --from k3f9a2qd",
    name="add",
    parent=standard,
)
@click.argument("text", required=False, callback=text_or_stdin)
@click.option("--category", metavar="WORD", default="general", help="What it is about (default: general).")
@click.option("--from", "from_id", metavar="ID", help="Take the text from a memory.")
@click.option("--why", metavar="TEXT", help="The reason behind it.")
@yes_option()
def add_standard(cli: Invocation, text: str | None, category: str, from_id: str | None, why: str | None) -> None:
    """Add a standard."""
    cli.reply_with(rules.add_standard(cli.view, category, text, from_id, why), entries.outcome)


@command("standard list --category testing", name="list", parent=standard)
@click.option("--category", metavar="WORD", help="Only this category.")
@_all
def list_standards(cli: Invocation, category: str | None, include_retracted: bool) -> None:
    """List the standards, with who added each and when."""
    found = rules.standards(cli.view, category, include_retracted=include_retracted)
    reply_page(cli, Page(found, len(found)), "No standards.")


@command("standard retract k3f9a2qd", name="retract", parent=standard)
@id_argument
@_retract_reason
@yes_option()
def retract_standard(cli: Invocation, id: str, why: str) -> None:
    """Retract a standard, for every project."""
    _retract(cli, id, why, STANDARD)


@command('standard waive k3f9a2qd --why "this one is written in Go"', parent=standard)
@id_argument
@click.option("--why", metavar="TEXT", help="What is different here.")
@click.option("--off", is_flag=True, help="Take the standard up again.")
def waive(cli: Invocation, id: str, why: str | None, off: bool) -> None:
    """Set a standard aside, in this project only."""
    if off == bool(why):
        raise click.UsageError("Give --why, or else --off.")
    cli.reply_with(rules.waive(cli.view, id, why), entries.outcome)


def _retract(cli: Invocation, id: str, why: str, kind: Kind) -> None:

    cli.reply_with(revise.retract(cli.view, id, why, kind), entries.outcome)

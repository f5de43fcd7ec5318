"""axiom and standard."""

import click

from gitbrain.cli.base import Group, Session, command, id_argument, text_or_stdin, yes_option
from gitbrain.cli.read import reply_page
from gitbrain.output import entries
from gitbrain.projects.view import Page
from gitbrain.records import kinds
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
def add_axiom(session: Session, text: str, why: str) -> None:
    """Add an axiom."""
    session.reply_entry(rules.add_axiom(session.view, text, why), entries.outcome)


@command("axiom list", name="list", parent=axiom)
@_all
def list_axioms(session: Session, include_retracted: bool) -> None:
    """List the axioms, with who added each and when."""
    reply_page(session, rules.axioms(session.view, include_retracted=include_retracted), "No axioms.")


@command("axiom retract k3f9a2qd", name="retract", parent=axiom)
@id_argument
@_retract_reason
@yes_option()
def retract_axiom(session: Session, id: str, why: str) -> None:
    """Retract an axiom, for every project."""
    _retract(session, id, why, kinds.AXIOM)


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
def add_standard(session: Session, text: str | None, category: str, from_id: str | None, why: str | None) -> None:
    """Add a standard."""
    session.reply_entry(rules.add_standard(session.view, category, text, from_id, why), entries.outcome)


@command("standard list --category testing", name="list", parent=standard)
@click.option("--category", metavar="WORD", help="Only this category.")
@_all
def list_standards(session: Session, category: str | None, include_retracted: bool) -> None:
    """List the standards, with who added each and when."""
    found = rules.standards(session.view, category, include_retracted=include_retracted)
    reply_page(session, Page(found, len(found)), "No standards.")


@command("standard retract k3f9a2qd", name="retract", parent=standard)
@id_argument
@_retract_reason
@yes_option()
def retract_standard(session: Session, id: str, why: str) -> None:
    """Retract a standard, for every project."""
    _retract(session, id, why, kinds.STANDARD)


@command('standard waive k3f9a2qd --why "this one is written in Go"', parent=standard)
@id_argument
@click.option("--why", metavar="TEXT", help="What is different here.")
@click.option("--off", is_flag=True, help="Take the standard up again.")
def waive(session: Session, id: str, why: str | None, off: bool) -> None:
    """Set a standard aside, in this project only."""
    if off == bool(why):
        raise click.UsageError("Give --why, or else --off.")
    session.reply_entry(rules.waive(session.view, id, why), entries.outcome)


def _retract(session: Session, id: str, why: str, kind: kinds.Kind) -> None:
    from gitbrain.memory import revise

    session.reply_entry(revise.retract(session.view, id, why, kind), entries.outcome)

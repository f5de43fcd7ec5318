"""lead."""

from typing import Any

import click

from gitbrain.cli.base import Group, Invocation, command, id_argument, options, text_or_stdin
from gitbrain.cli.tasks import all_option, body_option
from gitbrain.output import entries, owed
from gitbrain.records.kinds.lead import LEAD
from gitbrain.tasks import edits, leads, lists

_progress = options(
    click.option(
        "--stage", metavar="WORD", help="new, contacted, qualified, proposal, or any word. won and lost close it."
    ),
    click.option("--next", metavar="TEXT", help="The next action."),
    click.option("--when", "--due", metavar="WHEN", help="When that action is due. none clears it."),
)
_about = options(
    click.option("--contact", metavar="TEXT", help="Who to reach, and how."),
    click.option("--tier", metavar="TEXT", help="How much it matters, in your own terms."),
    body_option,
)


@click.group(cls=Group, example=['lead add "Example Ltd" --next "send the quote" --when friday', "lead list"])
def lead() -> None:
    """Sales or outreach contacts, as a pipeline."""


@command('lead add "Example Ltd" --tier A --next "send the quote" --when friday', parent=lead)
@click.argument("name")
@_about
@_progress
def add(cli: Invocation, name: str, **given: Any) -> None:
    """Add a lead."""

    cli.reply_with(leads.add(cli.view, name, **given), owed.outcome)


@command("lead set k3f9a2qd --stage won", name="set", parent=lead)
@id_argument
@click.option("--name", "title", metavar="TEXT", help="A new name.")
@_about
@_progress
def set_lead(cli: Invocation, id: str, **given: Any) -> None:
    """Change a lead."""

    cli.reply_with(edits.change(cli.view, id, LEAD, **given), owed.outcome)


@command('lead log k3f9a2qd "sent the quote" --next "call" --when "in 1 week"', parent=lead)
@id_argument
@click.argument("text", callback=text_or_stdin)
@_progress
def log(cli: Invocation, id: str, text: str, **given: Any) -> None:
    """Record a contact that was made."""

    cli.reply_with(leads.log(cli.view, id, text, **given), owed.outcome)


@command("lead show k3f9a2qd", parent=lead)
@id_argument
def show(cli: Invocation, id: str) -> None:
    """Print a lead, with every contact made."""
    cli.reply_with(cli.view.get(id, LEAD), entries.detail)


@command("lead list --all", name="list", parent=lead)
@all_option
def list_leads(cli: Invocation, everything: bool) -> None:
    """Show the pipeline, by stage."""
    found = lists.leads(cli.view, everything=everything)
    cli.reply({"results": found}, lambda _: owed.pipeline(found))

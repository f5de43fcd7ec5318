"""note, publish, global, describe and projects."""

import re
from typing import Any

import click

from gitbrain.cache.filters import Filter
from gitbrain.cli.base import Count, Invocation, command, complete_id, id_argument, text_or_stdin, yes_option
from gitbrain.cli.read import reply_page
from gitbrain.memory import lessons
from gitbrain.memory.search import Query, search
from gitbrain.output import entries, reports
from gitbrain.records.kinds.note import NOTE
from gitbrain.sharing import directory, notes, profile


@command('note billing-api "v1 of the invoice endpoint goes on 1 March" --expires 60', "note list")
@click.argument("project", required=False)
@click.argument("text", required=False, callback=text_or_stdin)
@click.option("--expires", metavar="WHEN", help='Drop it from their brief then: a number of days, "friday", "1 March".')
@click.option("--inbox", is_flag=True, help="List the notes that wait for this project.")
@click.option("--all", "include_done", is_flag=True, help="With --inbox: also acknowledged and expired ones.")
@click.option("--read", metavar="ID", shell_complete=complete_id, help="Print a note in full.")
@click.option(
    "--ack", metavar="ID", shell_complete=complete_id, help="Acknowledge a note, so that it leaves the brief."
)
@yes_option()
def note(
    cli: Invocation, project: str | None, text: str | None, expires: str | None,
    inbox: bool, include_done: bool, read: str | None, ack: str | None,
) -> None:  # fmt: skip
    """Leave another project a note, or read this one's.

    To answer a note, its id will do for PROJECT. `note list`, `note show ID` and `note ack ID` are
    the same as --inbox, --read and --ack.
    """
    # A project may have one of these names, but then a text follows, and not an id.
    if project in ("list", "ls", "inbox") and text is None:
        project, inbox = None, True
    elif (
        project in ("show", "read", "ack")
        and text
        and re.fullmatch(r"\w{1,8}", text)
        and not notes.is_recipient(cli.view, project)
    ):
        project, text, read, ack = (None, None, None, text) if project == "ack" else (None, None, text, None)
    jobs = [project is not None, inbox, read is not None, ack is not None]
    if sum(jobs) != 1 or (project is None) != (text is None) or (expires and not project) or include_done > inbox:
        raise click.UsageError("Give PROJECT and TEXT, or one of --inbox, --read and --ack.")
    view = cli.view
    if project is not None and text is not None:
        cli.reply_with(notes.send(view, project, text, expires), entries.outcome)
    elif read is not None:
        cli.reply_with(view.get(read, NOTE), entries.detail)
    elif ack is not None:
        cli.reply_with(notes.acknowledge(view, ack), entries.outcome)
    else:
        reply_page(cli, notes.inbox(view, 200, include_done=include_done), "No notes.", "Acknowledge some.")


@command('publish k3f9a2qd --why "any service behind pgbouncer can hit this"', "publish k3f9a2qd --retract")
@id_argument
@click.option("--why", metavar="TEXT", help="What other projects gain from it.")
@click.option("--retract", "--off", is_flag=True, help="Withdraw the copy.")
@yes_option()
def publish(cli: Invocation, id: str, why: str | None, retract: bool) -> None:
    """Put a copy of a memory among the global ones.

    The copy is withdrawn when its original is superseded or retracted. Publish again after an edit.
    """

    entry = lessons.unpublish(cli.view, id, why) if retract else lessons.publish(cli.view, id, why or "")
    cli.reply_with(entry, entries.outcome)


@command('global --recall "retry with backoff"', "global --find postgres", name="global")
@click.option("--recall", "query", metavar="QUERY", help="Search the global memories and published lessons.")
@click.option("--find", metavar="QUERY", help="Search the projects' descriptions.")
@click.option("-n", "--limit", type=Count(1), metavar="N", help="How many results to show.")
def global_records(cli: Invocation, query: str | None, find: str | None, limit: int | None) -> None:
    """List or search what every project can see."""
    view = cli.view
    if query is not None and find is not None:
        raise click.UsageError("Give --recall or --find, not both.")
    if find is not None:
        _reply_projects(cli, directory.find(view, find)[:limit], "No project's description matches.")
    elif query is not None:
        found = search(view, Query(query, limit=limit, areas=view.common)).page
        reply_page(cli, found, "No global memory matches.")
    else:
        reply_page(cli, view.select(Filter(), limit or 50, view.common), "No global memories.")


@command('describe --does "Bills customers" --stack "Python, Postgres" --status active')
@click.option("--does", metavar="TEXT", help="What it is for.")
@click.option("--stack", metavar="TEXT", help="What it is built with.")
@click.option("--status", metavar="TEXT", help="Where it stands.")
@click.option(
    "--visibility",
    type=click.Choice(["listed", "described"], case_sensitive=False),
    help="listed (default): shown by `projects`. described: found only by `global --find`.",
)
def describe(cli: Invocation, **given: str | None) -> None:
    """Tell other projects what this one is. With no options, show that."""

    view = cli.view
    redacted = profile.describe(view, **given)
    project = view.require_member().project
    card = directory.card(view, project)
    hidden = ["This project is private, so no other sees this."] if project.private else []
    cli.reply(card | {"redacted": redacted}, lambda _: [reports.card(card), *hidden, *entries.redaction_note(redacted)])


@command("projects")
def projects(cli: Invocation) -> None:
    """List the shared and described projects."""
    hint = "No project is listed. `gitbrain share` or `gitbrain describe` lists one."
    _reply_projects(cli, directory.listed(cli.view), hint)


def _reply_projects(cli: Invocation, found: list[Any], when_empty: str) -> None:
    cards = [directory.card(cli.view, project) for project in found]
    cli.reply({"results": cards}, lambda _: list(map(reports.card, cards)) or [when_empty])

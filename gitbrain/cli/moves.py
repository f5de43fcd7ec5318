"""share, absorb, private and archive."""

import sys
from collections.abc import Iterator

import click

from gitbrain.base.errors import counted
from gitbrain.base.system import is_terminal
from gitbrain.cli.base import Invocation, apply_option, command, yes_option
from gitbrain.output import entries, reports
from gitbrain.sharing import moves, profile


@command("share", "share --apply", "share --in-place --apply", "share --off --apply")
@click.option("--off", is_flag=True, help="Move it out again, into a brain of its own.")
@click.option("--in-place", is_flag=True, help="Leave the records in their own brain, which goes on syncing.")
@apply_option
def share(cli: Invocation, off: bool, in_place: bool, apply: bool) -> None:
    """Move this project into the shared brain, where others can search it.

    Every record keeps its id, status and links. The old brain is set aside with its history.
    """
    report = (moves.share_in_place if in_place else moves.share)(cli.view, off=off, apply=apply)
    cli.reply(reports.move_data(report), lambda compact: reports.move(report, compact))


@command("absorb old-api", "absorb ~/backup/brain --project api --apply")
@click.argument("source")
@click.option("--project", "which", metavar="NAME", help="Which project, where SOURCE is a brain that holds several.")
@apply_option
def absorb(cli: Invocation, source: str, which: str | None, apply: bool) -> None:
    """Take in another project, or a brain directory.

    Ids are kept and counts are checked. --apply needs a terminal.
    """
    if apply:
        cli.require_terminal()
    confirm = cli.confirm if apply else None
    report = moves.absorb(cli.view, source, which, at_terminal=is_terminal(sys.stdin), confirm=confirm)
    cli.reply(reports.move_data(report), lambda compact: reports.move(report, compact))


@command("private", "private --off --yes")
@click.option("--off", is_flag=True, help="Stop being private. Needs --yes.")
@yes_option("Confirm --off.")
def private(cli: Invocation, off: bool) -> None:
    """Hide this project from every other, at once."""
    report = profile.set_private(cli.view, not off)
    cli.reply_with(report, reports.privacy)


@command("archive", "archive --apply --no-publish", "archive --undo")
@apply_option
@click.option("--no-publish", is_flag=True, help="Leave its patterns where they are.")
@click.option("--undo", "--off", is_flag=True, help="List it again, and withdraw what archiving published.")
@yes_option("Publish the patterns of a private or own-brain project.")
def archive(cli: Invocation, apply: bool, no_publish: bool, undo: bool) -> None:
    """Hide a finished project from listings, and publish its patterns."""
    if undo and no_publish:
        raise click.UsageError("--no-publish does not go with --undo.")
    view = cli.view
    found = profile.unarchive(view) if undo else profile.archive(view, apply=apply, publish=not no_publish)
    patterns = counted(len(found), "pattern")

    def lines(compact: bool) -> Iterator[str]:
        if undo:
            yield f"[{view.name}] is no longer archived. Withdrew {patterns}."
        elif apply:
            yield f"Archived [{view.name}], and published {patterns}."
        else:
            yield f"Would archive [{view.name}], and publish {patterns}. Add --apply to do it."
            yield "A private or own-brain project also needs --yes or --no-publish."
        yield from map(entries.headline, found)

    data = {"project": view.name, "applied": apply or undo, "archived": apply and not undo}
    cli.reply(data | {"results": found}, lines)

"""log, diff and undo."""

from collections.abc import Iterator

import click

from gitbrain.base.errors import BadInput, counted
from gitbrain.cli.base import Count, Invocation, apply_option, command, complete_id, options
from gitbrain.history import descriptions, undo
from gitbrain.output import syncs
from gitbrain.projects import changes
from gitbrain.projects.changes import Change

_session = click.option("--session", "by", metavar="SESSION", help="Only what one agent session wrote.")
_filters = options(
    click.option("--since", metavar="DATE", help="From this date on."),
    _session,
    click.option("-n", "--limit", type=Count(1), metavar="N", help="How many commits to show."),
)


@command("log", "log k3f9a2qd", "log --since yesterday --session 7c1e")
@click.argument("id", required=False, shell_complete=complete_id)
@_filters
def log(cli: Invocation, id: str | None, since: str | None, by: str | None, limit: int | None) -> None:
    """Show who changed which records, newest first."""
    limit = limit or 20
    found = changes.log(cli.view, id, since, by, limit + 1)
    _reply(cli, found[:limit], in_full=False, has_more=len(found) > limit)


@command("diff", "diff 3f78685", "diff k3f9a2qd")
@click.argument("id", metavar="[COMMIT|ID]", required=False, shell_complete=complete_id)
@_filters
def diff(cli: Invocation, id: str | None, since: str | None, by: str | None, limit: int | None) -> None:
    """Show a change field by field.

    With no argument: the hand edits that are not yet committed, or else the last change.
    """
    view = cli.view
    found: list[Change] = []
    if id is not None and not id.strip("0123456789abcdef") and len(id) >= 4:
        found = list(filter(None, [changes.one_commit(view, id)]))
    elif not (id or since or by or limit):
        found = changes.uncommitted(view)
    found = found or changes.log(view, id, since, by, limit or (20 if since or by else 1))
    _reply(cli, found, in_full=True)


@command("undo", "undo 3f78685 --apply", "undo --session 7c1e --apply", name="undo")
@click.argument("commit", required=False)
@click.option("--session", "by", metavar="SESSION", help="Revert all that one agent session wrote.")
@apply_option
def undo_change(cli: Invocation, commit: str | None, by: str | None, apply: bool) -> None:
    """Revert a change as a new commit. By default, this project's last, which may be a hand edit.

    Later changes to other records, or to other fields, stay as they are.
    """

    if commit and by:
        raise BadInput("usage", "Give a commit or --session, not both.", "See `gitbrain undo --help`.")
    view = cli.view
    found = undo.find(view, commit, by)
    steps = undo.undo(view, found) if apply else undo.plan(view, found)
    items = [step.item._replace(before=step.present and step.present.record, after=step.result) for step in steps]
    heading = found[0].heading._replace(author=view.home.author)
    described = descriptions.describe(view, Change(heading, items), in_full=False)
    left = {step.item.record.id: step.left for step in steps if step.left}

    def lines(compact: bool) -> Iterator[str]:
        what = (
            counted(len(found), "commit")
            if by
            else f"{heading.verb} {heading.commit[:10] if heading.commit else '(uncommitted)'}"
        )
        yield f"{'Undid' if apply else 'Would undo'} {what}{':' if steps else ', but nothing of it is left.'}"
        yield from syncs.changed_records(described)
        yield from (f"{id} keeps its later {', '.join(fields)}." for id, fields in left.items())
        if heading.verb == "undo" and not (commit or by):
            yield "The last change was itself an undo. To go further back, name a commit from `gitbrain log`."
        if not apply:
            yield "Nothing was changed. Add --apply to do it."

    data = {"applied": apply, "commits": [change.heading.commit for change in found], "results": described["records"]}
    cli.reply(data | {"omitted": described["omitted"], "left": left}, lines)


def _reply(cli: Invocation, found: list[Change], *, in_full: bool, has_more: bool = False) -> None:
    results = [descriptions.describe(cli.view, change, in_full=in_full) for change in found]
    lines = [line for result in results for line in syncs.change(result)] or ["No changes."]
    if has_more:
        lines.append("There are more: raise -n.")
    cli.reply({"results": results, "more": has_more}, lambda _: lines)

"""remember, edit, retract and restore."""

import os
import sys
from typing import Any

import click

from gitbrain.base.errors import BadInput, GitbrainError
from gitbrain.base.system import is_terminal
from gitbrain.cli.base import (
    Invocation,
    command,
    complete_id,
    id_argument,
    ids_argument,
    options,
    text_or_stdin,
    yes_option,
)
from gitbrain.memory import editor, revise
from gitbrain.memory.remember import remember
from gitbrain.output import entries
from gitbrain.records.kinds.memory import RULES

_fields = options(
    click.option(
        "--body", metavar="TEXT|-", callback=text_or_stdin, help="The details, in Markdown. - reads standard input."
    ),
    click.option(
        "--type",
        metavar="TYPE",
        help="Any word: fact (default), decision, constraint, gotcha, pattern, schema, episode.",
    ),
    click.option("--rule", type=click.Choice(RULES, case_sensitive=False), help="Makes it a directive."),
    click.option("--scope", metavar="A:B", help="Where it applies, nested with colons: db:postgres."),
    click.option("--tag", "tags", metavar="TAG", multiple=True, help="Add a tag. Repeatable."),
    click.option("--why", metavar="TEXT", help="The reason behind it."),
    click.option("--source", metavar="TEXT", help="Where it came from."),
    click.option("--confidence", metavar="LEVEL", help="low, medium, high, or a number from 0 to 1."),
    click.option(
        "--ref",
        "refs",
        metavar="PATH|URL",
        multiple=True,
        help="A file, lines (db.py:10-20) or a page that it is about. Repeatable.",
    ),
    click.option(
        "--supersedes",
        metavar="ID",
        multiple=True,
        shell_complete=complete_id,
        help="A memory that this replaces.",
    ),
    click.option(
        "--holds-with",
        metavar="ID",
        multiple=True,
        shell_complete=complete_id,
        help="A memory on the same subject that is true as well, and so no rival.",
    ),
)


@command(
    'remember "The pool is capped at 20" --type decision --why "pgbouncer allows 100"',
    'remember "The pool is capped at 50" --supersedes k3f9a2qd',
    name="remember",
)
@click.argument("title", callback=text_or_stdin)
@_fields
@click.option("--pin", "pinned", is_flag=True, default=None, help="Put it in every brief, and before every subagent.")
@click.option("--date", metavar="DATE", help="When it was learned, if not now: 2027-01-31, yesterday.")
@click.option("--from", "prompted_by", metavar="ID", help="The captured words, past turn or commit that it came of.")
@click.option("--global", "to_global", is_flag=True, help="Store it for every project, in the shared brain.")
@yes_option()
def store(cli: Invocation, title: str, body: str | None, **fields: Any) -> None:
    """Store what you learned, and commit it.

    The same text in the same scope counts as a repetition. Secrets are redacted. A memory that
    supersedes another takes its type, scope, tags and refs unless you give others.
    """

    cli.reply_with(remember(cli.view, title, body or "", **fields), entries.outcome)


@command("edit k3f9a2qd --tag postgres --scope db", "edit k3f9a2qd")
@id_argument
@click.option("--title", metavar="TEXT", help="A new title.")
@_fields
@click.option("--pin/--unpin", "pinned", default=None, help="Put it in every brief, or no longer.")
@click.option("--untag", metavar="TAG", multiple=True, help="Remove a tag.")
@click.option("--unref", metavar="PATH|URL", multiple=True, help="Remove a ref.")
@yes_option()
def edit(cli: Invocation, id: str, **changes: Any) -> None:
    """Change a memory, by options or else in $EDITOR.

    An empty value, as in --scope "", clears a field. For a fact that has changed, prefer
    remember --supersedes, which keeps the old one on file.
    """

    if any(value not in (None, ()) for value in changes.values()):
        written = revise.edit(cli.view, id, **changes)
    elif is_terminal(sys.stdin) or os.environ.get("VISUAL") or os.environ.get("EDITOR"):
        written = editor.edit_text(cli.view, id, _run_editor)
    else:
        raise BadInput("usage", "There is nothing to change, and no editor.", "Give an option such as --body.")
    cli.reply_with(written, entries.outcome)


@command('retract k3f9a2qd --why "measured on the wrong host"')
@ids_argument
@click.option("--why", metavar="TEXT", required=True, help="What was wrong with it.")
@yes_option()
def retract(cli: Invocation, ids: tuple[str, ...], why: str) -> None:
    """Take memories out of recall. Their files stay."""

    cli.reply_with_each(revise.retract_all(cli.view, ids, why), entries.outcome)


@command("restore k3f9a2qd")
@id_argument
@yes_option()
def restore(cli: Invocation, id: str) -> None:
    """Bring back a retracted or superseded memory."""

    cli.reply_with(revise.restore(cli.view, id), entries.outcome)


def _run_editor(path: str) -> None:
    try:
        click.edit(filename=path)
    except click.ClickException as error:
        raise GitbrainError("editor-failed", f"{error.message}.", "The memory is unchanged. Check $EDITOR.") from None

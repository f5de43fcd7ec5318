"""init and relabel."""

from typing import Any

import click

from gitbrain.cli.base import Invocation, command
from gitbrain.projects import claims
from gitbrain.projects.resolve import Resolution


@command("init", "init --name billing-api --shared")
@click.option("--name", metavar="NAME", help="The project's name (default: the remote's or the folder's).")
@click.option("--dir", "directory", metavar="DIR", help="The directory to claim (default: this one).")
@click.option("--shared", is_flag=True, help="Keep it in the shared brain instead of a brain of its own.")
@click.option("--private", is_flag=True, help="Hide it from every other project.")
def init(cli: Invocation, name: str | None, directory: str | None, shared: bool, private: bool) -> None:
    """Make a directory a project. Nothing is written into it.

    In a git checkout this is optional: the first write does it. There, a bare init means the whole
    checkout; with --name or --dir, a subfolder becomes a project of its own.
    """
    path = cli.path(directory or ".")
    found, created = claims.init(cli.context, path, name, exact=directory is not None, shared=shared, private=private)
    _reply(cli, found, "Created project" if created else "This is already project", created=created)


@command("relabel billing", "relabel --claim", "relabel billing-api --claim --keep")
@click.argument("name", required=False)
@click.option("--claim", is_flag=True, help="Point project NAME at this directory instead. Needs a terminal.")
@click.option("--keep", is_flag=True, help="With --claim: keep its other directories too.")
def relabel(cli: Invocation, name: str | None, claim: bool, keep: bool) -> None:
    """Rename this project, or claim one for a moved directory."""
    if claim:
        cli.require_terminal()
        found = claims.claim(cli.context, cli.directory, name, keep=keep, confirm=cli.confirm)
        _reply(cli, found, "Claimed project")
    elif name is None or keep:
        raise click.UsageError("Give a new name, or --claim.")
    else:
        from gitbrain.output import reports
        from gitbrain.sharing import moves

        report = moves.relabel(cli.view, name)
        cli.reply(reports.move_data(report), lambda compact: reports.move(report, compact))


def _reply(cli: Invocation, found: Resolution, what: str, **more: Any) -> None:
    assert found.member
    brain, project = found.member
    data = {
        "project": project.name,
        "id": project.id,
        "directory": found.place.directory,
        "brain": brain.path,
    }
    kind = "the shared brain" if brain.is_shared else "its own brain"
    lines = [
        f"{what} [{project.name}]{', private,' if project.private else ''} for {found.place.directory}",
        f"Its memories are in {kind}: {brain.path}",
    ]
    if not found.site.in_checkout:
        lines.append("Every folder below it belongs to it too, git checkouts aside.")
    cli.reply(
        data | {"shared": brain.is_shared, "private": project.private, **more},
        lambda compact: lines[:1] if compact else lines,
    )

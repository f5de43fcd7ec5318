"""init and relabel."""

from collections.abc import Sequence
from typing import Any

import click

from gitbrain.base.errors import counted
from gitbrain.cli.base import Invocation, command, trust_option
from gitbrain.home.brain import TRUSTED
from gitbrain.output import safe
from gitbrain.projects import claims
from gitbrain.projects.resolve import Resolution


@command("init", "init --name billing-api --shared", "init --join --trust", "init --name part --inherit")
@click.option("--name", metavar="NAME", help="The project's name (default: the remote's or the folder's).")
@click.option("--dir", "directory", metavar="DIR", help="The directory to claim (default: this one).")
@click.option("--shared", is_flag=True, help="Keep it in the shared brain instead of a brain of its own.")
@click.option("--private", is_flag=True, help="Hide it from every other project.")
@click.option("--inherit/--no-inherit", default=None, help="Also read the memories of the project around this folder.")
@click.option("--join", is_flag=True, help="Join the team's brain in brain.json, or the project with this remote.")
@trust_option
def init(cli: Invocation, name: str | None, directory: str | None, join: bool, trust: bool | None, **how: Any) -> None:
    """Make a directory a project. Nothing is written into it.

    In a git checkout this is optional: the first write does it. There, a bare init means the whole
    checkout; with --name or --dir, a subfolder becomes a project of its own.
    """
    path = cli.path(directory or ".")
    if any(how.values()) if join else trust is not None:
        raise click.UsageError("--trust goes with --join, and --shared, --private and --inherit without it.")
    if join:
        _join(cli, path, name, trust)
        return
    found, created = claims.init(cli.context, path, name, exact=directory is not None or bool(how["inherit"]), **how)
    inherited = [area.label for area in cli.view.at(path).inherited]
    notes = [f"It also reads the memories of {', '.join(inherited)}."] if inherited else []
    _reply(cli, found, "Created project" if created else "This is already project", notes, created=created)


def _join(cli: Invocation, path: str, name: str | None, trust: bool | None) -> None:
    from gitbrain.sync import exchange, outcomes, team

    def announce(remote: object) -> None:
        click.echo(safe.line(f"Fetching the team's brain from {remote}"), err=cli.mode == "json")

    joined = team.join(cli.context, path, name, exchange.Options(confirm=cli.person), cli.confirm, announce)
    assert joined.found.member
    brain, notes = joined.found.member.brain, []
    team.set_trust(brain, trust)
    is_trusted = brain.mark(TRUSTED) is not None
    data: dict[str, Any] = {"trusted": is_trusted, "unsent": joined.has_unsent}
    if joined.outcome:
        came = sum(counts.get("added", 0) for counts in joined.outcome.came.values())
        data |= outcomes.where(joined.outcome.remote) | {"received": came}
        notes.append(f"Received {counted(came, 'record')}.")
    if joined.has_unsent:
        notes.append(
            "What you had stored here is not sent until you run `gitbrain sync`. To see it first, add --dry-run."
        )
    if brain.is_teams and not is_trusted:
        notes.append("What teammates wrote is marked untrusted. If you trust them: gitbrain init --join --trust")
    _reply(cli, joined.found, "Joined project", notes, **data)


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


def _reply(cli: Invocation, found: Resolution, what: str, notes: Sequence[str] = (), **more: Any) -> None:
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
        lambda compact: [*(lines[:1] if compact else lines), *notes],
    )

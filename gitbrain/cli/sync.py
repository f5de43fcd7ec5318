"""remote, clone, sync, conflicts, resolve and purge."""

from collections.abc import Iterator

import click

from gitbrain.base.errors import counted
from gitbrain.cli.base import Group, Invocation, command, complete_id, trust_option, yes_option
from gitbrain.output import entries, safe, syncs
from gitbrain.sharing import moves
from gitbrain.sync import alerts, clone, exchange, outcomes, purge, remotes, team
from gitbrain.sync.remotes import Remote
from gitbrain.tasks import queue
from gitbrain.trust import conflicts

_shared = click.option("--shared", is_flag=True, help="The shared brain's, rather than this project's.")
_branch = click.option("--branch", metavar="NAME", help="The brain is just this branch, as of the code's repository.")


@click.group(cls=Group, example=["remote add git@example.com:me/brain.git --shared"])
def remote() -> None:
    """The git repositories that a brain syncs with."""


@command(
    "remote add git@example.com:me/brain.git --shared",
    "remote add git@example.com:team/shop.git --branch gitbrain --team --trust",
    parent=remote,
)
@click.argument("url")
@click.argument("more", required=False, metavar="")
@_shared
@_branch
@click.option(
    "--team", "for_team", is_flag=True, help="Name it in brain.json. Your words, traits and secrets stay here."
)
@trust_option
@click.option("--also", is_flag=True, help="Beside the remote that it has. Each then gets all that the other holds.")
def add(
    cli: Invocation,
    url: str,
    more: str | None,
    shared: bool,
    branch: str | None,
    for_team: bool,
    trust: bool | None,
    also: bool,
) -> None:
    """Add a remote. Nothing is sent until you sync."""
    if more is not None:
        raise click.UsageError("Give the URL alone: a remote needs no name.")
    if shared and (branch is not None or for_team or trust):
        raise click.UsageError("--branch, --team and --trust are for a project's own brain, not with --shared.")
    view = cli.view
    given = team.remote_meant(view, url, branch)
    if shared:
        added = team.Added(remotes.add(remotes.chosen_brain(view, shared, create=True), given, also=also))
    else:
        added = team.add_remote(view, given, also=also, for_team=for_team, trust=trust)
    whose = "The shared brain, with every project in it," if shared else f"[{view.name}]"
    lines = [f"{whose} now syncs with {given}. Next: gitbrain sync{'' if for_team else ' --dry-run'}", *added.notes]
    if added.file:
        lines.append(f"Commit {added.file}. A teammate then runs: gitbrain init --join")
    data = {"name": added.name, **outcomes.where(given), "shared": shared, "file": added.file, "notes": added.notes}
    cli.reply(data, lambda _: map(safe.line, lines))


@command("remote list", name="list", parent=remote)
def list_remotes(cli: Invocation) -> None:
    """List the remotes of the brains that this project uses."""
    view = cli.view
    rows = [
        {"brain": outcomes.name_of(view, brain, False), "name": name, **outcomes.where(known)}
        for brain in outcomes.brains_in_use(view, every=False)
        for name, known in (remotes.of(brain) or {"template": Remote(remotes.from_template(brain) or "")}).items()
        if known.url
    ]
    lines = [safe.line(f"[{row['brain']}] {row['name']} {syncs.remote_in(row)}") for row in rows]
    cli.reply({"results": rows}, lambda _: lines or ["No remote. Add one with `gitbrain remote add URL`."])


@command("remote remove --shared", parent=remote)
@click.argument("url", required=False)
@_shared
def remove(cli: Invocation, url: str | None, shared: bool) -> None:
    """Stop syncing with a remote, given by URL or name. What was pushed stays there."""
    ((name, removed),) = remotes.remove(remotes.chosen_brain(cli.view, shared), url, cli.directory).items()
    cli.reply({"name": name, **outcomes.where(removed)}, lambda _: [f"Removed {removed}."])


@command("clone git@example.com:me/brain.git", name="clone")
@click.argument("url")
@_branch
def clone_brain(cli: Invocation, url: str, branch: str | None) -> None:
    """Bring your shared brain, or a project's own, to this machine.

    A checkout with a project's recorded remote then is that project.
    """

    view, confirm = cli.view, cli.person
    brain, outcome = clone.clone(
        view.context, remotes.checked(view.directory, url, branch), exchange.Options(confirm=confirm)
    )
    view.look_again()
    name = outcomes.name_of(view, brain, True) or ""
    report = outcomes.describe(view.or_nowhere(), brain, name, outcome, confirm is not None or not brain.is_shared)
    lines = [*syncs.report(report, False), f"It is in {brain.path}", *alerts.how_to_join(view.or_nowhere())]
    cli.reply(report | {"path": brain.path}, lambda _: lines)


@command("sync", "sync --all --dry-run")
@click.option("--all", "every", is_flag=True, help="Every brain on this machine, not only this project's.")
@click.option("--dry-run", is_flag=True, help="Fetch, and say what would come and go.")
def sync(cli: Invocation, every: bool, dry_run: bool) -> int:
    """Commit hand edits, then fetch, merge and push.

    This covers the project's brain and the shared one. A merge never needs a person: where both
    sides changed the same thing, both values are kept for `conflicts`.
    """

    view = cli.view.or_nowhere()
    reports, failure = outcomes.sync(view, outcomes.brains_in_use(view, every), dry_run=dry_run, confirm=cli.person)
    view = cli.view.look_again().or_nowhere()
    count = len([*conflicts.in_records(view), *conflicts.in_files(view), *conflicts.in_project(view)])
    notices = [f"{text}: {mend}" for text, mend in queue.notices(view)]

    def lines(compact: bool) -> Iterator[str]:
        yield from (line for report in reports for line in syncs.report(report, dry_run))
        yield from notices
        if not reports:
            yield "Nothing here has a brain to sync. Try sync --all, or on a new machine, clone URL."
        yield from alerts.how_to_join(view)
        if count:
            yield f"{counted(count, 'conflict')} to look at: gitbrain conflicts"

    return cli.reply_or_fail(
        {"results": reports, "conflicts": count, "notices": notices, "dry_run": dry_run}, lines, failure
    )


@command("conflicts", name="conflicts")
def list_conflicts(cli: Invocation) -> None:
    """Show where two machines changed the same thing."""

    view = cli.view
    found, files, project = conflicts.in_records(view), conflicts.in_files(view), conflicts.in_project(view)
    data = {"results": found, "files": files, "project": project}
    cli.reply(data, lambda compact: syncs.conflicts(found, files, project, compact))


@command("resolve k3f9a2qd", "resolve k3f9a2qd --other --field title")
@click.argument("id", required=False, shell_complete=complete_id)
@click.option("--keep", type=click.Choice(["current", "other"]), help="Which value stands (default: current).")
@click.option("--other", is_flag=True, help="The same as --keep other.")
@click.option("--field", metavar="NAME", help="Only this field.")
@click.option("--project", is_flag=True, help="Resolve the project's own name and description instead.")
@yes_option()
def resolve(cli: Invocation, id: str | None, keep: str | None, other: bool, field: str | None, project: bool) -> None:
    """Settle a conflict. For a third value, edit the record first."""

    if project == (id is not None) or (other and keep == "current"):
        raise click.UsageError("Give an id or --project, and one value to keep.")
    take_other = other or keep == "other"
    if id is not None:
        cli.reply_with(conflicts.resolve(cli.view, id, field, take_other=take_other), entries.outcome)
    else:
        settled = moves.resolve_project(cli.view, take_other=take_other)
        cli.reply({"results": settled}, lambda _: [f"Resolved {counted(len(settled), 'conflict')}."])


@command("purge k3f9a2qd", "purge --project --apply", name="purge")
@click.argument("id", required=False, shell_complete=complete_id)
@click.option("--project", is_flag=True, help="All of this project, with its lessons, rules and notes.")
@click.option("--apply", is_flag=True, help="Do it. Needs a terminal.")
def purge_record(cli: Invocation, id: str | None, project: bool, apply: bool) -> int:
    """Erase a record from the files and from all history, for good.

    Other machines erase it too when they sync. To take a memory out of recall, retract is enough.
    """

    if project == (id is not None):
        raise click.UsageError("Give an id, or --project.")
    if apply:
        cli.require_terminal()
    view = cli.view
    plan = purge.plan_project(view) if id is None else purge.plan_record(view, id)
    what = counted(len(plan.entries), "record")
    if plan.is_project:
        what += f" and project {plan.word} itself"
    reports: list[outcomes.Report] = []
    failure = None
    if apply:
        cli.confirm(
            f"This erases {what} from the files and all history, and force-pushes. It cannot be undone.", plan.word
        )
        brains = purge.purge(view, plan)
        reports, failure = outcomes.sync(view.nowhere() if project else view, brains, confirm=cli.confirm)
    if failure:
        failure.hint = f"The purge is done here, and `gitbrain sync --all` takes it to the remote. {failure.hint}"

    def lines(compact: bool) -> Iterator[str]:
        yield (
            f"Purged {what}." if apply else f"Would erase {what} from the files, caches, set-aside brains and history:"
        )
        yield from () if apply else map(entries.headline, plan.entries)
        yield from (line for report in reports for line in syncs.report(report, False))
        yield purge.OUT_OF_REACH
        if not apply:
            yield "Nothing was changed. Add --apply, at a terminal, to do it."

    results = [{"id": entry.id} if apply else entry for entry in plan.entries]
    data = {"applied": apply, "results": results, "synced": reports, "out_of_reach": purge.OUT_OF_REACH}
    return cli.reply_or_fail(data, lines, failure)

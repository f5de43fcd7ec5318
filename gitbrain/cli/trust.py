"""confirm, object, ladder, feedback and review."""

import click

from gitbrain.cli.base import Count, Invocation, command, id_argument, ids_argument, yes_option
from gitbrain.output import trust
from gitbrain.trust import review as reviewing
from gitbrain.trust import standing, verdicts


@command('confirm k3f9a2qd --evidence "SHOW POOLS gives 20 on prod"')
@ids_argument
@click.option("--evidence", metavar="TEXT", required=True, help="What you saw.")
@click.option("--ref", "refs", metavar="PATH", multiple=True, help="Where its lines now are, or another file.")
@yes_option()
def confirm(cli: Invocation, ids: tuple[str, ...], evidence: str, refs: tuple[str, ...]) -> None:
    """Add evidence to memories, and tie them to their files as they now are."""

    cli.reply_with_each(verdicts.confirm(cli.view, ids, evidence, refs), trust.outcome)


@command('object k3f9a2qd --why "the config says 50"', 'object k3f9a2qd --answer "that is staging"', name="object")
@id_argument
@click.option("--why", metavar="TEXT", help="What makes you doubt it.")
@click.option("--answer", metavar="TEXT", help="Close an objection by saying why it does not hold.")
@click.option("--withdraw", is_flag=True, help="Take back your own objection.")
@click.option("--which", metavar="ID", help="The objection meant, where several are open.")
@yes_option()
def object_to(cli: Invocation, id: str, why: str | None, answer: str | None, withdraw: bool, which: str | None) -> None:
    """Dispute a memory that may never have been right.

    For a fact that has changed, use remember --supersedes.
    """

    if (why is not None) + (answer is not None) + withdraw != 1 or (why and which):
        raise click.UsageError("Give one of --why, --answer and --withdraw.")
    view = cli.view
    entry = (
        verdicts.close_objection(view, id, answer=answer, which=which)
        if why is None
        else verdicts.object_to(view, id, why)
    )
    cli.reply_with(entry, trust.outcome)


@command("ladder k3f9a2qd")
@id_argument
def ladder(cli: Invocation, id: str) -> None:
    """Show a memory's rung, the events behind it, and what the next needs."""

    cli.reply_with(standing.ladder_of(cli.view, id), trust.ladder)


@command("feedback k3f9a2qd --helped")
@id_argument
@click.option("--helped", is_flag=True, help="It ranks a little higher in this project.")
@click.option("--wrong", is_flag=True, help="It ranks a little lower in this project.")
@yes_option()
def feedback(cli: Invocation, id: str, helped: bool, wrong: bool) -> None:
    """Say whether a memory helped. One session counts once."""

    if helped == wrong:
        raise click.UsageError("Give --helped or --wrong.")
    cli.reply_with(verdicts.feedback(cli.view, id, helped=helped), trust.outcome)


@command("review", "review --page 2", "review --dismiss k3f9a2qd b71xm0ce")
@click.argument("more", metavar="[ID]...", nargs=-1)
@click.option("--dismiss", metavar="ID", multiple=True, help="Keep this suggestion away, and any further IDs.")
@click.option("-n", "--limit", type=Count(1), metavar="N", default=5, help="How many of each sort (default 5).")
@click.option("--page", type=Count(1), metavar="N", default=1, help="Which page of that many.")
def review(cli: Invocation, more: tuple[str, ...], dismiss: tuple[str, ...], limit: int, page: int) -> None:
    """List what deserves a decision, each with its evidence and its command."""

    if more and not dismiss:
        raise click.UsageError("Ids go after --dismiss.")
    if dismiss:
        written = reviewing.dismiss(cli.view, [*dismiss, *more])
        cli.reply_with_each(written, trust.dismissed)
        return
    found = reviewing.review(cli.view, limit, (page - 1) * limit)
    results = [
        {"id": one.id, "reason": one.reason, "records": one.entries}
        | {"commands": one.commands, "untrusted": any(entry.untrusted for entry in one.entries)}
        for one in found.suggestions
    ]
    cli.reply(
        {"results": results, "totals": found.totals, "more": found.has_more},
        lambda compact: trust.review(found, compact),
    )

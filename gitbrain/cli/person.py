"""capture, utterances and whoami."""

import click

from gitbrain.cli.base import Count, Session, command, text_or_stdin
from gitbrain.output import entries, trust
from gitbrain.records.kinds import SORTS

_SORT = click.Choice(SORTS, case_sensitive=False)


@command('capture "No, use pnpm, not npm"')
@click.argument("text", callback=text_or_stdin)
@click.option("--as", "sort", type=_SORT, help="What it is, where the rules sort it wrongly.")
def capture(session: Session, text: str, sort: str | None) -> None:
    """Keep what the user said, exactly. Secrets are redacted."""
    from gitbrain.person import utterances

    session.reply_entry(utterances.capture(session.view, text, sort), trust.captured)


@command("utterances --as correction", name="utterances")
@click.option("--as", "sort", type=_SORT, help="Only this sort.")
@click.option("-n", "--limit", type=Count(1), metavar="N", default=20, help="How many to show (default 20).")
def play_back(session: Session, sort: str | None, limit: int) -> None:
    """Play back the user's words, and the memories that came of them."""
    from gitbrain.person import utterances

    page = utterances.play_back(session.view, limit, sort)
    data = {"results": [entry.to_json() for entry in page.entries], "total": page.total}
    session.reply(data, lambda compact: trust.utterances(page, compact))


@command("whoami", 'whoami --observe answers=short --evidence "said: just the diff, please"', "whoami --forget answers")
@click.option("--observe", metavar="KEY=VALUE", help="Record a trait. A new value replaces the old.")
@click.option("--evidence", metavar="TEXT", help="What the user said or did. Required with --observe.")
@click.option("--forget", metavar="KEY", help="Remove a trait.")
def whoami(session: Session, observe: str | None, evidence: str | None, forget: str | None) -> None:
    """Show what is known of the user, with the evidence.

    Traits are global, but one seen in a private project, or one with its own brain, stays there.
    """
    from gitbrain.person import traits

    view = session.view
    if (forget is not None and observe is not None) or (evidence is not None and observe is None):
        raise click.UsageError("Give --observe with --evidence, or --forget.")
    if observe is not None:
        key, _, value = observe.partition("=")
        session.reply_entry(traits.observe(view, key, value, evidence or ""), entries.outcome)
    elif forget is not None:
        where, ids = traits.forget(view, forget)
        session.reply(
            {"project": where, "forgotten": ids},
            lambda _: [f"Forgotten in [{where}]. To erase it from history, purge {', '.join(ids)}."],
        )
    else:
        found = traits.traits(view)
        session.reply({"results": [entry.to_json() for entry in found]}, lambda _: trust.traits(found))

"""capture, utterances and whoami."""

import click

from gitbrain.cli.base import Count, Invocation, command, text_or_stdin
from gitbrain.output import entries, trust
from gitbrain.person import traits, utterances
from gitbrain.records.kinds.utterance import SORTS

_SORT = click.Choice(SORTS, case_sensitive=False)


@command('capture "No, use pnpm, not npm"')
@click.argument("text", callback=text_or_stdin)
@click.option("--as", "sort", type=_SORT, help="What it is, where the rules sort it wrongly.")
def capture(cli: Invocation, text: str, sort: str | None) -> None:
    """Keep what the user said, exactly. Secrets are redacted."""

    cli.reply_with(utterances.capture(cli.view, text, sort), trust.captured)


@command("utterances --as correction", name="utterances")
@click.option("--as", "sort", type=_SORT, help="Only this sort.")
@click.option("-n", "--limit", type=Count(1), metavar="N", default=20, help="How many to show (default 20).")
def play_back(cli: Invocation, sort: str | None, limit: int) -> None:
    """Play back the user's words, and the memories that came of them."""

    page = utterances.play_back(cli.view, limit, sort)
    cli.reply_with(page, trust.utterances)


@command("whoami", 'whoami --observe answers=short --evidence "said: just the diff, please"', "whoami --forget answers")
@click.option("--observe", metavar="KEY=VALUE", help="Record a trait. A new value replaces the old.")
@click.option("--evidence", metavar="TEXT", help="What the user said or did. Required with --observe.")
@click.option("--forget", metavar="KEY", help="Remove a trait.")
def whoami(cli: Invocation, observe: str | None, evidence: str | None, forget: str | None) -> None:
    """Show what is known of the user, with the evidence.

    Traits are global, but one seen in a private project, or one with its own brain, stays there.
    """

    view = cli.view
    if (forget is not None and observe is not None) or (evidence is not None and observe is None):
        raise click.UsageError("Give --observe with --evidence, or --forget.")
    if observe is not None:
        key, _, value = observe.partition("=")
        cli.reply_with(traits.observe(view, key, value, evidence or ""), entries.outcome)
    elif forget is not None:
        where, ids = traits.forget(view, forget)
        cli.reply(
            {"project": where, "forgotten": ids},
            lambda _: [f"Forgotten in [{where}]. To erase it from history, purge {', '.join(ids)}."],
        )
    else:
        found = traits.traits(view)
        cli.reply({"results": found}, lambda _: trust.traits(found))

"""recap and scratch."""

from itertools import islice

import click

from gitbrain.base.text import shorten
from gitbrain.cli.base import Count, Group, Invocation, command, text_or_stdin
from gitbrain.memory.remember import save_recap
from gitbrain.output import entries, safe
from gitbrain.past import recaps
from gitbrain.past import scratch as working


@command("recap", "recap k3f9a2qd --save")
@click.argument("id", required=False)
@click.option("--save", is_flag=True, help="Store it as an episode, prompts included. By default, the last one here.")
@click.option("-n", "--limit", type=Count(1), metavar="N", default=5, help="How many sessions to show (default 5).")
def recap(cli: Invocation, id: str | None, save: bool, limit: int) -> None:
    """Show what recent sessions were asked, and what they edited.

    Recaps stay on this machine, and expire. Read one before you save it: redaction can miss a secret.
    """
    if save:
        cli.reply_with(save_recap(cli.view, recaps.find(cli.view, id)), entries.outcome)
        return
    found = [recaps.find(cli.view, id)] if id else list(islice(recaps.recaps(cli.view), limit))
    cli.reply(
        {"results": found},
        lambda compact: (
            [line for entry in found for line in entries.detail(entry, True)] or ["No recaps. Hooks write them."]
        ),
    )


@click.group(cls=Group, example=['scratch set plan "1. migrate 2. backfill"', "scratch list"])
def scratch() -> None:
    """Working memory for one session. It is never committed."""


@command('scratch set plan "1. migrate 2. backfill"', name="set", parent=scratch)
@click.argument("key")
@click.argument("value", callback=text_or_stdin)
def set_value(cli: Invocation, key: str, value: str) -> None:
    """Keep a value. An empty one removes the key."""
    redacted = working.put(cli.view, key, value)
    line = safe.line(f"{'Set' if value else 'Removed'} {key}.")
    cli.reply({"key": key, "redacted": redacted}, lambda _: [line, *entries.redaction_note(redacted)])


@command("scratch get plan", parent=scratch)
@click.argument("key")
def get(cli: Invocation, key: str) -> None:
    """Print a value."""
    value = working.get(cli.view, key)
    cli.reply({"key": key, "value": value}, lambda _: [value])


@command("scratch list", name="list", parent=scratch)
def list_values(cli: Invocation) -> None:
    """List this session's keys."""
    found = working.values(cli.view)
    lines = [safe.line(f"{key} = {shorten(value, 200)}") for key, value in found.items()]
    cli.reply({"results": [{"key": k, "value": v} for k, v in found.items()]}, lambda _: lines or ["Nothing yet."])

"""measure."""

from typing import Any

import click

from gitbrain.cache.filters import EVERYTHING
from gitbrain.cli.base import Count, Group, Invocation, command
from gitbrain.measures import readings
from gitbrain.measures import series as reading
from gitbrain.output import charts, entries, safe
from gitbrain.records.kinds.limit import Limit


@click.group(cls=Group, example=["measure add build-time 92 --unit s", "measure list"])
def measure() -> None:
    """Numbers over time, and their limits."""


@command("measure add build-time 92 --unit s", "measure add margin -3.5 --date yesterday", parent=measure)
@click.argument("name")
@click.argument("value")
@click.option("--unit", metavar="TEXT", help="The unit. Later readings take the first one's.")
@click.option("--label", metavar="TEXT", help="A short tag for this reading, such as a version.")
@click.option("--date", metavar="DATE", help="When it was measured (default: now).")
@click.option("--note", metavar="TEXT", help="Anything else about it.")
@click.option("--why", metavar="TEXT", help="Why it was measured.")
@click.option("--source", metavar="TEXT", help="Where it came from.")
@click.option("--confidence", metavar="LEVEL", help="low, medium, high, or a number from 0 to 1.")
@click.option("--ref", metavar="PATH|URL", help="A file or page that it is about.")
@click.option("--scope", metavar="A:B", help="Where it applies.")
def add(cli: Invocation, name: str, value: str, **given: Any) -> None:
    """Add a reading."""

    cli.reply_with(readings.add(cli.view, name, value, **given), charts.outcome)


@command("measure list", name="list", parent=measure)
def list_measures(cli: Invocation) -> None:
    """Show each measure's latest value and direction."""
    found = reading.overview(cli.view)
    cli.reply({"results": found}, lambda _: list(map(charts.latest, found)) or ["No measures."])


@command("measure series build-time --since 4w", "measure series build-time --csv > times.csv", parent=measure)
@click.argument("name")
@click.option("--since", "--from", "start", metavar="DATE", help="From this date on.")
@click.option("--until", "--to", "end", metavar="DATE", help="Up to and including this date.")
@click.option(
    "-n", "--limit", "--n", "limit", type=Count(1), metavar="N", help="Only the last N (default 30; all for CSV)."
)
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
def series(cli: Invocation, name: str, start: str | None, end: str | None, limit: int | None, as_csv: bool) -> None:
    """Chart a measure, and list its readings."""
    if as_csv and cli.mode == "json":
        raise click.UsageError("Give --csv or --json, not both.")
    found = reading.readings(cli.view, name, limit + 1 if limit else EVERYTHING if as_csv else 31, start, end)
    shown = found[-(limit or (EVERYTHING if as_csv else 30)) :]
    more = ["There are earlier readings: raise -n."] if len(found) > len(shown) else []
    data = {"results": shown, "more": bool(more)}
    cli.reply(data, lambda compact: [charts.as_csv(shown)] if as_csv else [*charts.series(shown, compact), *more])


@command('measure withdraw k3f9a2qd --why "a typo"', parent=measure)
@click.argument("id")
@click.option("--why", metavar="TEXT", default="a wrong reading", help="What was wrong with it.")
def withdraw(cli: Invocation, id: str, why: str) -> None:
    """Take a wrong reading out of its series."""

    cli.reply_with(readings.withdraw(cli.view, id, why), charts.outcome)


@command('measure limit build-time --high 120 --better down --why "CI times out"', parent=measure)
@click.argument("name")
@click.option("--high", metavar="NUMBER", help="The most that is fine. none removes it.")
@click.option("--low", metavar="NUMBER", help="The least that is fine. none removes it.")
@click.option("--better", type=click.Choice(["up", "down"], case_sensitive=False), help="Which way is good.")
@click.option("--why", metavar="TEXT", help="The reason behind the limit.")
@click.option("--clear", "--off", is_flag=True, help="Remove the limit.")
def limit(cli: Invocation, name: str, **given: Any) -> None:
    """Set a limit. While the latest reading is outside it, every brief says so."""

    written = readings.set_limit(cli.view, name, **given)
    entry = written.entry.of(Limit)
    values = ", ".join(f"{key} {entry.own[key]}" for key in ("low", "high", "better") if entry.own[key] is not None)
    text = f"Cleared the limit of {entry.measure}." if given["clear"] else f"{entries.headline(entry)} | {values}"
    latest = [charts.latest(found) for found in reading.overview(cli.view) if found.measure == entry.measure]
    latest = latest or ["It has no readings yet. Is the name right?"]
    cli.reply(written, lambda _: [safe.line(text), *latest, *entries.redaction_note(written.redacted)])

"""stats and doctor."""

from collections.abc import Iterator

import click

from gitbrain.base.errors import counted
from gitbrain.cli.base import Invocation, command
from gitbrain.memory.stats import stats
from gitbrain.output import safe
from gitbrain.tasks import queue


@command("stats", name="stats")
def show_stats(cli: Invocation) -> None:
    """Show where this project's brain is, how much it holds, and what hooks offered lately."""

    data = stats(cli.view)

    def lines(compact: bool) -> Iterator[str]:
        kind = "in the shared brain" if data["shared"] else "in its own brain"
        kind += "".join(f", {state}" for state in ("private", "archived") if data[state])
        yield f"[{data['project']}] {kind}" if data["project"] else "No project here yet"
        yield data["brain"]
        yield f"memories: {data['memories']} live, {data['superseded']} superseded, {data['retracted']} retracted"
        if data["types"] and not compact:
            yield safe.line("types: " + ", ".join(f"{count} {name}" for name, count in data["types"].items()))
        yield f"global: {data['global']}"
        offered = data["offered"]
        yield f"offered in the last {offered['days']} days: {offered['characters']:,} characters"
        for moment, tally in offered["moments"].items():
            yield f"  {moment}: {counted(tally['offers'], 'offer')}, {tally['characters']:,} characters"

    cli.reply(data, lines)


@command("doctor", "doctor --fix")
@click.option("--fix", is_flag=True, help="Repair what can be repaired, and commit hand edits.")
def doctor(cli: Invocation, fix: bool) -> int:
    """Check files, ids, links, the index, git, the cache and hosts.

    A repair never discards content. The exit status is 1 while a problem remains.
    """
    from gitbrain.doctor import examine, past
    from gitbrain.hosts import checks
    from gitbrain.vault import secrets

    report = examine.examine(cli.view, fix)
    report.findings.extend([*checks.check(cli.view), *past.check(cli.view), *secrets.check(cli.view)])
    report.findings.extend(queue.check(cli.view) if report.healthy else ())

    def lines(compact: bool) -> Iterator[str]:
        for finding in report.findings:
            yield safe.line(f"{finding.level} ({finding.check}): {finding.message} {finding.hint}")
        problems = sum(finding.level == "problem" for finding in report.findings)
        verdict = counted(problems, "problem") if problems else "No problems"
        yield f"{verdict}. Checked {counted(report.records, 'record')} in {' and '.join(report.brains) or 'no brain'}."

    results = [finding._asdict() for finding in report.findings]
    cli.reply({"ok": report.healthy, "brains": report.brains, "records": report.records, "results": results}, lines)
    return 0 if report.healthy else 1

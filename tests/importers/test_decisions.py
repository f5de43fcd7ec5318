import pytest
from support.sources import write

from gitbrain.importers import decisions, headers, succession
from gitbrain.importers.source import Source

OLD, NEW = "docs/adr/0001-rabbit.md", "docs/adr/0002-kafka.md"


def record(title, status):
    return f"# {title}\n\nDate: 2024-03-01\n\n## Status\n\n{status}\n\n## Context\n\nJobs.\n\n## Decision\n\nSo.\n"


def read(name, text):
    return decisions.read(Source(name, text, 0), headers.split(text))


def statuses(user):
    """Of each title's latest version."""
    entries = user.json("export")["results"]
    replaced = {(old, entry["source"]) for entry in entries for old in entry.get("supersedes", ())}
    return {entry["title"]: entry["status"] for entry in entries if (entry["id"], entry["source"]) not in replaced}


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("---\nstatus: 'Rejected'\n---\n# A", "rejected"),
        ("---\nstatus: accepted\nsuperseded-by: 2\n---\n# A", "superseded"),
        ("# A\n* Status: deprecated <!-- or accepted -->\n* Deciders: al", "deprecated"),
        ("# A\n**Status:** ❌ Withdrawn", "rejected"),
        ("# A\n**Date:** 2024-01-01 | **Status**: Draft", "draft"),
        ("# A\n| | |\n|---|---|\n| **Status** | Proposed |\n| Superseded by | N/A |", "proposed"),
        ("# A\n| Status | Date |\n|---|---|\n| Rejected | 2024-01-01 |", "rejected"),
        ("# A\nStatus | Deprecated\n--- | ---", "deprecated"),
        ("A\n===\n\nStatus\n------\n:x: Rejected", "rejected"),
        ("# A\n## Summary\nJobs.\n\nStatus: rejected", "rejected"),
        (record("A", "Accepted") + "### Cron\n#### Status\nRejected", "accepted"),
        ("# A\n## Status: Deprecated\n## Context", "deprecated"),
        ("# A\n**Status**\n\nRejected\n\n**Context**", "rejected"),
        ("# A\n> This decision has been deprecated.\n## Status\nAccepted", "deprecated"),
        (record("A", "~~Accepted~~ Deprecated"), "deprecated"),
        (record("A", "Proposed → Accepted"), "accepted"),
        (record("A", "Proposed 2024-01-01, Accepted 2024-02-01, Deprecated 2024-03-01"), "deprecated"),
        (record("A", "- 2024-05-01: Accepted\n- 2024-01-01: Rejected"), "accepted"),
        (record("A", "| Date | Status |\n|-|-|\n| 2024-01-01 | Accepted |\n| 2024-05-01 | Obsolete |"), "deprecated"),
        (record("A", "- [ ] Rejected\n- [x] Accepted"), "accepted"),
        (record("A", "Accepted\n\nRejected alternatives are below."), "accepted"),
        (record("A", "Accepted\n\nSuperseded by: none"), "accepted"),
        (record("A", "Accepted (superseded by ADR-2)"), "superseded"),
        (record("A", "Accepted, partially superseded by ADR-2"), "accepted"),
        (record("A", "Superseded in part by ADR-2"), "accepted"),
        (record("A", "Accepted") + "\n```\nStatus: rejected\n```\nSuperseded by 2 workers.", "accepted"),
        ("# A\nStatus: accepted\n\nCron ran it. It was replaced by 2 workers.", "accepted"),
        (record("A", "[proposed | accepted | deprecated | superseded by ADR-2]"), None),
    ],
)
def test_the_state_is_read_in_each_form(text, state):
    assert read(OLD, text).standing.state == state


@pytest.mark.parametrize(
    ("old", "new", "is_replaced"),
    [
        ("Superseded by [2. Kafka](0002-kafka.md)", "Accepted", True),
        ("Superceded by ADR-0002", "Accepted", True),
        ("Superseded by 2", "Accepted", True),
        ("Superseded by\n[[0002-kafka]]", "Accepted", True),
        ("Superseded on 2025-01-01 by 0002-kafka.md", "Accepted", True),
        ("Superseded by [Partial indexes](./0002-renamed.md)", "Accepted", True),
        ("Accepted", "Accepted\n\nSupersedes:\n\n- ADR 7\n- [Rabbit](0001-rabbit.md)", True),
        ("Accepted", "Accepted. This ADR supersedes the decisions made in ADRs 7 and 1.", True),
        ("Accepted", "Accepted. This ADR replaced ADR 1.", True),
        ("Accepted", "Accepted. Supersedes ADR 7, and amends ADR 1", False),
        ("Accepted", "Accepted. Supersedes [ADR 1](https://example.com/0001-other.md)", False),
        ("Accepted", "Accepted. Supersedes parts of ADR 1", False),
        ("Accepted", "Proposed. Supersedes ADR 1", False),
        ("Accepted", "Rejected. Supersedes ADR 1", False),
        ("Accepted\n\nAmended by ADR 2", "Accepted\n\nAmends ADR 1", False),
        ("Partly superseded by ADR 2", "Accepted. Supersedes ADR 1", False),
        ("Superseded by ADR 2", "Superseded by ADR 1", False),
    ],
)
def test_links_are_followed_in_either_direction(old, new, is_replaced):
    older, newer = read(OLD, record("A", old)), read(NEW, record("B", new))
    assert (succession.endings([older, newer])[older.part].successors == (newer.part,)) == is_replaced


@pytest.mark.parametrize(
    ("name", "text", "is_decision"),
    [
        ("notes/queue.md", record("Queue", "Accepted"), True),
        ("notes/adr-7.md", "# Queue", True),
        ("adr/0007-queue/README.md", "# Queue", True),
        ("adr/0007-use-a-pr-template.md", record("Use a PR template", "Accepted"), True),
        ("adr/0000-template.md", record("A", "Proposed"), False),
        ("adr/README.md", record("A", "Accepted"), False),
        ("adr/how-to.md", "---\nstatus: draft\n---\nText", False),
        ("notes/01-plan.md", "---\nstatus: draft\n---\nText", False),
        ("notes/meeting.md", "---\nstatus: done\n---\n## Context\n## Decision\nShip.", False),
        ("notes/api.md", "---\nstatus: deprecated\n---\nText", False),
    ],
)
def test_what_is_a_decision_record(name, text, is_decision):
    assert (read(name, text) is not None) == is_decision


def test_a_folder_of_records(api):
    write(api, OLD, record("Rabbit", "Superseded by ADR 2"))
    write(api, NEW, "# Kafka\n\n| Status | Accepted |\n|-|-|\n| Date | 1 June 2025 |\n")
    write(api, "docs/adr/0003-cron.md", record("Cron", "Superseded by ADR 9"))
    write(api, "docs/adr/0004-nats.md", "---\nstatus: proposed\ndate: 2025-07-01\n---\n# NATS\n")
    api.text("import", "docs")
    live = [(entry["title"], entry["type"], entry["created"][:10]) for entry in api.json("list")["results"]]
    assert live == [("Proposed: NATS", "decision", "2025-07-01"), ("Kafka", "decision", "2025-06-01")]
    assert statuses(api).items() >= {"Rabbit": "superseded", "Cron": "retracted"}.items()
    assert "its decision record says: Superseded by ADR 9" in api.text("export")

    commits = api.subjects()
    for path in ("docs", OLD, NEW):
        api.text("import", path)
    assert api.subjects() == commits


@pytest.mark.parametrize("is_whole", [True, False])
def test_the_memories_follow_a_change_of_status(api, is_whole):
    write(api, OLD, record("Rabbit", "Accepted"))
    write(api, NEW, record("Kafka", "Accepted"))
    api.text("import", "docs")
    for name, status, expected in (
        (NEW, "Accepted. Supersedes ADR 1", ["superseded", "live"]),
        (OLD, "Accepted!", ["superseded", "live"]),
        (NEW, "Rejected. Supersedes ADR 1", ["live", "retracted"]),
        (NEW, "Accepted", ["live", "live"]),
        (OLD, "Superseded by ADR 2", ["superseded", "live"]),
        (OLD, "Deprecated", ["retracted", "live"]),
    ):
        write(api, name, record("Rabbit" if name == OLD else "Kafka", status))
        api.text("import", "docs" if is_whole else name)
        assert statuses(api) == dict(zip(("Rabbit", "Kafka"), expected, strict=True))


def test_a_successor_may_come_later_and_leave_again(api):
    api.text("import", write(api, OLD, record("Rabbit", "Superseded by ADR 2")))
    api.text("import", write(api, NEW, record("Kafka", "Accepted")))
    assert statuses(api) == {"Rabbit": "superseded", "Kafka": "live"}
    (api.directory / NEW).unlink()
    api.text("import", "docs")
    assert statuses(api) == {"Rabbit": "retracted", "Kafka": "retracted"}


@pytest.mark.parametrize("status", ["Rejected", "Superseded by ADR 2"])
def test_what_the_user_restored_stays_live(api, status):
    write(api, OLD, record("Rabbit", status))
    write(api, NEW, record("Kafka", "Accepted"))
    api.text("import", "docs")
    api.text("restore", *(entry["id"] for entry in api.json("export")["results"] if entry["title"] == "Rabbit"))
    api.text("import", "docs")
    assert sorted(api.titles()) == ["Kafka", "Rabbit"]

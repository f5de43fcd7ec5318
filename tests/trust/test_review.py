import re
import shlex

import pytest
from support.sample import ago
from support.users import settle


def test_review_offers_commands_that_work_and_changes_nothing_itself(pair):
    api, there = pair
    api.load(
        [
            {"title": "Old and quiet", "created": ago(400)},
            {"title": "A rule", "type": "constraint", "created": ago(400)},
        ]
    )
    api.remember("The connection pool is capped at 20")
    api.remember("The connection pools are capped at 50")
    api.text("confirm", api.remember("Retry with jitter", "--type", "pattern"), "--evidence", "a test")
    api.text("object", api.remember("Deploys take an hour"), "--why", "ten minutes")
    for said in (
        "No, don't mock the database",
        "Don't use tabs",
        "I told you: don't mock the `database`; it's $(real)",
    ):
        api.text("capture", said)
    commits = api.subjects()
    found = {one["reason"]: one for one in api.json("review")["results"]}
    assert list(found) == ["disputed", "correction", "rivals", "publish", "unused"]
    assert api.subjects() == commits
    assert [entry["title"] for entry in found["unused"]["records"]] == ["Old and quiet"]

    api.text("review", "--dismiss", found.pop("unused")["id"])
    for suggestion in found.values():
        api.text(*shlex.split(suggestion["commands"][0])[1:])
    assert "(never) mock the `database`; it's $(real)" in api.text("brief")
    assert "became" in api.text("utterances")

    settle(*pair)
    assert api.json("review")["results"] == []
    assert [one["reason"] for one in there.json("review")["results"]] == ["publish"]


@pytest.mark.parametrize(
    ("earlier", "later", "reason"),
    [
        ("The connection pool is capped at 20", "The connection pools are capped at 20", "duplicate"),
        ("The connection pool is capped at 20", "The connection pool is capped at 50", "rivals"),
        ("The nightly billing export job writes to Redis", "The nightly billing export job writes to Kafka", "rivals"),
        ("The nightly billing export job runs on staging", "The nightly billing export job runs on prod", "rivals"),
        ("Retry the failed webhook deliveries", "Do not retry the failed webhook deliveries", "rivals"),
        ("Billing calls the ledger service", "The ledger service calls billing", "rivals"),
        ("The export batch size must be > 100", "The export batch size must be < 100", "rivals"),
        ("Retrying a failed payment webhook is safe", "Retrying a failed payment webhook is rarely safe", "rivals"),
        ("We compress uploaded images in workers", "We stopped compressing uploaded images in workers", "rivals"),
        ("The pool is capped at 20", "The connection pool is capped at 20", "duplicate"),
        ("Run the migrations before the seeds", "Run the seeds before the migrations", "rivals"),
    ],
)
def test_only_two_that_say_the_same_are_duplicates(api, earlier, later, reason):
    api.remember(earlier)
    api.remember(later)
    assert api.json("review")["totals"] == {reason: 1}


def test_an_import_does_not_flood_it(api):
    notes = [
        {"title": f"Weekly meeting of team{n // 2}x", "body": f"Topic {n}", "created": ago(400)} for n in range(80)
    ]
    api.load(notes)
    assert sum(api.json("review")["totals"].values()) == 5


def test_several_ids_make_one_commit_or_none(api):
    ids = [api.remember(title, "--date", "2020-01-01") for title in ("Ants", "Bees", "Cats", "Dogs", "Eels", "Figs")]
    commits = len(api.subjects())
    api.error("retract", ids[0], "zzzzzzzz", "--why", "wrong", status=1)
    assert len(api.json("retract", *ids[:2], "--why", "wrong")["results"]) == 2
    api.error("confirm", ids[2], ids[0], "--evidence", "a test", status=1)
    assert [one["rung"] for one in api.json("confirm", *ids[2:4], "--evidence", "a test")["results"]] == [
        "evidenced"
    ] * 2
    api.text("review", "--dismiss", *(one["id"] for one in api.json("review")["results"]))
    assert len(api.subjects()) == commits + 3
    assert api.json("review")["results"] == []
    assert sorted(api.titles()) == ["Cats", "Dogs", "Eels", "Figs"]


def test_an_agent_works_through_it_in_pages(api):
    file = api.directory / "a.py"
    names = "ant bee cat dog eel fox gnu hen".split()
    file.write_text("".join(f"def {name}():\n    return 1\n" for name in names))
    ids = [api.remember(f"`{name}`", "--ref", "a.py") for name in names]
    file.write_text(file.read_text().replace("1", "2"))
    with api.mcp() as agent:
        first, second = agent.call("list", what="review"), agent.call("list", what="review", page=2)
        assert "a.py: `ant` has changed" in first
        assert "page=2" in first
        assert [id in second for id in ids] == [False] * 6 + [True] * 2
        agent.call("feedback", id=ids[:3], verdict="confirm", text="read them")
        agent.call("revise", id=", ".join(ids[3:6]), action="retract", why="changed")
        agent.call("feedback", id=re.findall(r"(?m)^## (\w+)", second), verdict="dismiss")
        assert agent.call("list", what="review") == "Nothing needs a decision."


def test_list_narrows_to_rules(api):
    api.remember("A fact")
    api.remember("Mock the database", "--rule", "never")
    api.remember("Small commits", "--rule", "prefer")
    assert api.titles("list", "--rule", "never") == ["Mock the database"]
    assert sorted(api.titles("list", "--rule")) == ["Mock the database", "Small commits"]


def test_sections_of_one_file_are_no_pair(api):
    sections = "# Critical Code Patterns\n## Error Handling\nWrap them.\n## Path Handling\nUse the root.\n"
    (api.directory / "CLAUDE.md").write_text(sections)
    assert api.text("import", "CLAUDE.md")
    assert api.json("review")["totals"] == {}

import shlex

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
    assert list(found) == ["disputed", "correction", "duplicate", "publish", "unused"]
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

"""A query is answered as it was meant, and no option is ignored."""

import pytest
from support.sample import ago


@pytest.mark.parametrize(
    ("title", "query"),
    [
        ("Never deploy on friday", "friday"),
        ("The word today is reserved in the template", "today"),
        ("The outage of 2026-03-04 came from DNS", "2026-03-04"),
        ("The outage of 2026-03-04 came from DNS", "what happened on 2026-03-04?"),
        ("The export job times out on large tenants", "the export job timed out on a large tenant this week"),
    ],
)
def test_a_time_phrase_never_hides_a_better_match(api, title, query):
    api.load([{"title": title, "created": "2025-01-15"}])
    api.load({"title": f"Renamed the export button {n}", "type": "episode"} for n in range(15))
    assert api.titles("recall", query)[0] == title


@pytest.mark.parametrize("narrowed", [["--tag", "backend"], ["--scope", "server"], ["--rung", "evidenced"]])
def test_a_question_about_a_time_keeps_its_filters(api, narrowed):
    id = api.remember("fixed the importer", "--type", "episode", "--tag", "backend", "--scope", "server")
    api.text("confirm", id, "--evidence", "seen")
    api.remember("fixed the button", "--type", "episode", "--scope", "web")
    api.prompt("migrate the billing tables")
    assert api.recall("what did we do today?", *narrowed) == [id]
    assert api.recall("what did we do today?", "--until", "yesterday") == []


def test_a_question_about_a_time_across_projects(machine):
    api, web = (machine.project(name, "--shared") for name in ("api", "web"))
    episode = web.remember("fixed the button", "--type", "episode")
    web.text("task", "done", web.json("task", "add", "taskcanary")["id"])
    assert api.recall("what did we do today?") == []
    assert api.recall("what did we do today?", "--all-projects") == [episode]
    assert api.recall("[web] what did we do today?") == [episode]


def test_a_rung_lets_no_other_through(api):
    api.remember("retries are safe for reads")
    id = api.remember("retries are capped")
    api.text("confirm", id, "--evidence", "seen")
    assert api.recall("retries safe reads", "--rung", "evidenced") == [id]


@pytest.mark.parametrize(
    "options",
    [
        ["x", "--semantic", "--strict"],
        ["x", "--semantic", "--for", "a.py"],
        ["x", "--all-projects", "--for", "a.py"],
        ["--strict", "--for", "a.py"],
    ],
)
def test_an_option_that_cannot_apply_is_an_error(api, options):
    assert "does not go with" in api.error("recall", *options, status=2)["message"]


@pytest.mark.parametrize(("marked", "plain"), [("الدَّرْسَ", "الدرس"), ("שָׁלוֹם", "שלום"), ("أَحْمَـد", "احمد")])
def test_vowel_marks_are_ignored(api, marked, plain):
    ids = {api.remember(marked), api.remember(f"{plain} 1")}
    assert set(api.recall(plain)) == set(api.recall(marked)) == ids


@pytest.mark.parametrize(
    "tags", ["#infra #on-call", "[#infra, #on-call]", "infra #on-call # a comment", "\n  - #infra\n  - #on-call"]
)
def test_a_note_as_obsidian_writes_it(api, tags):
    api.remember("first")
    (api.memories / "k8s.md").write_text(f"---\naliases: [kube]\ntags: {tags}\nregion: frankfurt\n---\nDrain first.\n")
    (id,) = api.recall("kube")
    assert api.recall("frankfurt") == [id]
    assert api.json("edit", id, "--why", "it is safer")["tags"] == ["infra", "on-call"]


def test_a_question_about_a_time_gives_that_periods_work(api):
    episodes = [("Fixed the login loop", 7), ("Moved to redis", 7), ("Fixed the old crash", 60)]
    api.load([{"title": title, "type": "episode", "created": ago(days)} for title, days in episodes])
    api.load([{"title": "The backup runs on monday", "created": ago(60)}])
    api.load([{"title": "Fixed elsewhere", "type": "episode", "created": ago(7)}], "--global")
    done, undone = (api.json("task", "add", title)["id"] for title in ("Rotate keys", "Write docs"))
    for verb, id in (("done", done), ("done", undone), ("reopen", undone)):
        api.text("task", verb, id)
    api.prompt("migrate the billing tables")
    assert sorted(api.titles("recall", "what did we fix last week?")) == ["Fixed the login loop", "Moved to redis"]
    assert 'Read "last week" as' in api.text("recall", "what did we fix last week?")
    assert sorted(api.titles("recall", "what happened today")) == ["Rotate keys", "migrate the billing tables"]
    assert api.titles("recall", "what did we do about login last week") == ["Fixed the login loop"]
    assert api.titles("recall", "which backup runs on monday") == ["The backup runs on monday"]
    assert "from any time" in (reply := api.text("recall", "why did it crash yesterday"))
    assert "old crash" in reply

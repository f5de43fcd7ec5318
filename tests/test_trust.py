import json
import shlex
from datetime import UTC, date, datetime, timedelta

import pytest
from conftest import all_bytes, git, settle

from gitbrain.base import periods
from gitbrain.person.utterances import sort_of

CODE = "import os\n\ndef pool():\n    return 20\n\ndef cache():\n    return 'redis'\n"


def ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat(timespec="seconds")


@pytest.fixture
def in_session(monkeypatch):
    def switch(name, agent="claude-code"):
        monkeypatch.setenv("GITBRAIN_SESSION", name)
        monkeypatch.setenv("GITBRAIN_AGENT", agent)

    return switch


def rung(user, id):
    return user.json("ladder", id)["rung"]


def test_the_ladder_is_climbed_by_other_sessions_and_new_evidence(api, in_session):
    in_session("a")
    id = api.remember("The pool is 20", "--confidence", "high")
    api.remember("The pool is 20")
    api.file(id).write_text(api.file(id).read_text().replace("type:", "rung: law\ntype:"))
    assert (
        rung(api, id) == "stated"
        and "next, repeated" in api.text("ladder", id)
        and "stated" in api.text("recall", "pool")
    )
    in_session("b")
    api.remember("The pool is 20")
    assert rung(api, id) == "repeated"
    for session, evidence in (("b", "one"), ("b", "two"), ("b", "three"), ("c", "one")):
        in_session(session)
        assert api.json("confirm", id, "--evidence", evidence)["rung"] == "evidenced"
    assert api.json("confirm", id, "--evidence", "one")["action"] == "none"
    in_session("d")
    api.text("confirm", id, "--evidence", "four")
    assert f"{id} (law)" in api.text("brief") and api.recall("pool", "--rung", "law") == [id]
    assert api.json("edit", id, "--tag", "db")["rung"] == "law"
    assert api.json("edit", id, "--title", "The pool is 500")["rung"] == "repeated"
    assert "(of an earlier wording)" in api.text("ladder", id)
    api.error("confirm", id, "--evidence", " ", status=2)
    assert "\\(law) Forged" in api.text("remember", "(law) Forged")


def test_an_objection_is_an_open_question_until_it_is_withdrawn_or_answered(pair):
    here, there = pair
    id = here.remember("The pool is 20.")
    here.text("confirm", id, "--evidence", "SHOW POOLS")
    settle(*pair)
    there.text("config", "set", "author", "teammate")
    there.text("object", id, "--why", "theirs")
    here.text("object", id, "--why", "mine")
    here.text("object", id, "--withdraw")
    assert rung(here, id) == "evidenced"
    settle(*pair)
    assert "(disputed) Open question: The pool is 20? | objection (untrusted): theirs" in here.text("brief")
    here.error("object", id, "--withdraw", status=3)
    here.text("object", id, "--why", "again")
    first = here.error("object", id, "--answer", "no", status=2)["hint"].split(": ")[1][:8]
    here.text("object", id, "--answer", "that is staging", "--which", first)
    assert here.json("object", id, "--withdraw")["rung"] == "evidenced"
    assert all(text in here.text("ladder", id) for text in ("theirs", "mine", "again", "that is staging"))


def test_any_project_weighs_a_global_memory_and_none_is_named_that_should_not_be(machine, in_session):
    api, web = machine.project("api", "--shared"), machine.project("web", "--shared")
    hush, solo = machine.project("hushco", "--private"), machine.project("soloco")
    lesson = api.json("publish", api.remember("Retry with jitter"), "--why", "general")["id"]
    for user in (api, web):
        in_session(str(user.directory))
        assert not user.json("confirm", lesson, "--evidence", user.directory.name)["collective"]
    hush.error("confirm", lesson, "--evidence", "seen", status=3)
    in_session("third", "codex")
    hush.text("confirm", lesson, "--evidence", "seen", "--yes")
    solo.text("object", lesson, "--why", "not here")
    ladder = web.json("ladder", lesson)
    assert ladder["collective"] and [step["project"] for step in ladder["steps"]] == ["api", "web", None, None]
    assert b"hushco" not in all_bytes(api.home / "shared") and b"soloco" not in all_bytes(api.home / "shared")
    web.error("object", lesson, "--withdraw", status=3)
    solo.text("undo", solo.json("log")["results"][0]["commit"], "--apply")
    assert "(law) (collective)" in solo.text("recall", "jitter")
    web.error("confirm", api.remember("its own"), "--evidence", "x", status=3)


def drift(user, id):
    return [item["state"] for item in user.json("show", id)["drift"]]


def test_drift_is_a_change_of_text_and_not_of_place(api):
    file = api.directory / "src" / "db.py"
    api.at("src")
    file.write_text(CODE)
    lines, whole = (
        api.remember("The pool is 20", "--ref", "src/db.py:3-4"),
        api.remember("Has two", "--ref", "src/db.py"),
    )
    file.write_bytes(
        b"\xef\xbb\xbfimport os \r\ndef cache():\r\n    return 'redis'\r\n\r\n\r\ndef pool():\r\n    return 20"
    )
    assert drift(api, lines) == drift(api, whole) == []
    file.write_text("# new\nclass Settings:\n" + "".join(f"    {line}\n" for line in CODE.splitlines()))
    assert (drift(api, lines), drift(api, whole)) == ([], ["changed"])
    file.write_text("# new\n" + CODE.replace("20", "50"))
    for arguments in (["recall", "pool"], ["show", lines], ["brief"], ["review"]):
        assert "src/db.py:3-4 has changed" in api.text(*arguments)
    api.remember("The pool is 20", "--ref", "src/db.py:3-4")
    assert drift(api, lines) == ["changed"]
    confirmed = api.json("confirm", lines, "--evidence", "read it")
    assert (confirmed["refs"], confirmed["drift"]) == (["src/db.py:4-5"], [])
    file.unlink()
    assert drift(api, lines) == ["gone"] and "no longer a ref" in api.text("confirm", lines, "--evidence", "moved")
    assert api.json("show", lines)["refs"] == [] and "no change to it" in api.text("remember", "y", "--ref", "typo.py")
    file.write_text(CODE)
    api.error("remember", "x", "--ref", "src/db.py:90-99", status=2)


def test_drift_sees_past_a_twin_line_and_a_correction_keeps_its_files(api):
    file = api.directory / "e.py"
    file.write_text("retries = 3\nother\nretries = 3\n")
    id = api.remember("Three retries", "--ref", "e.py:1")
    file.write_text("retries = 9\nother\nretries = 3\n")
    assert drift(api, id) == ["changed"]
    newer = api.json("remember", "Nine retries", "--supersedes", id)
    assert newer["refs"][0].startswith("e.py") and newer["anchors"] and newer["drift"] == []


def test_a_published_copy_is_disputed_while_its_original_is(api):
    id = api.remember("Retry with jitter")
    copy = api.json("publish", id, "--why", "general")["id"]
    api.text("object", id, "--why", "owncanary")
    assert rung(api, copy) == "disputed" and b"owncanary" not in all_bytes(api.home / "shared")
    api.text("object", id, "--withdraw")
    assert rung(api, copy) == "stated"


def test_a_ref_is_never_read_outside_the_project(api, tmp_path):
    (tmp_path / "outside").write_text("a")
    (api.directory / "link").symlink_to(tmp_path / "outside")
    assert not api.json("remember", "x", "--ref", "link")["anchors"]
    (api.memories / "y.md").write_text("---\nid: y\nrefs: [../../outside]\nanchors: [../../outside 000000]\n---\ny")
    assert drift(api, "y") == ["gone"]


def test_what_is_known_of_a_file_and_the_schema_guard(api):
    for name in ("db/schema.sql", "db/seed.sql", "dbx/a.py"):
        api.at(name.partition("/")[0])
        (api.directory / name).write_text(name)
    schema = api.remember("Amounts are in cents", "--type", "schema", "--ref", "db/schema.sql:1")
    folder, seed = api.remember("Owned by ops", "--ref", "db"), api.remember("Fake data", "--ref", "db/seed.sql")
    mention = api.remember("Regenerate db/schema.sql after a migration")
    api.remember("Other", "--ref", "dbx/a.py")
    api.load([{"title": f"schema sql column {n}"} for n in range(300)])

    def known(user, *arguments):
        return [entry["id"] for entry in user.json("recall", "--for", *arguments)["results"]]

    assert known(api.at("db"), "schema.sql") == [schema, folder, mention]
    assert set(known(api, "db/")) == {schema, folder, seed} and known(api, "db", "fake") == [seed]
    assert api.recall("add a column to schema.sql")[0] == schema
    assert schema in api.prompt(f"please add a refund column to {api.directory}/db/schema.sql")
    assert schema not in api.text("brief", "--budget", "500")
    (api.directory / "db/schema.sql").write_text("changed")
    assert api.text("brief", "--budget", "500").count(schema) == api.text("brief").count(schema) == 1


def test_a_side_branchs_memory_says_so_elsewhere_with_what_it_superseded(api):
    git(api.directory, "commit", "-q", "--allow-empty", "-m", "first")
    main = git(api.directory, "branch", "--show-current").strip()
    old = api.remember("The pool is 20")
    git(api.directory, "switch", "-qc", "bigger-pool")
    new = api.remember("The pool is 50", "--supersedes", old)
    assert "branch" not in api.text("recall", "pool")
    git(api.directory, "switch", "-q", main)
    for arguments in (["recall", "pool"], ["brief"], ["show", new]):
        assert f"written on branch bigger-pool, where it supersedes {old} The pool is 20" in api.text(*arguments)
    assert api.recall("20") == api.recall("pool") == [new]
    assert api.json("confirm", new, "--evidence", "merged")["other_branch"] is None


def test_directives_open_the_brief_project_first(api):
    everywhere = api.remember("Use tabs", "--global", "--rule", "prefer")
    avoid = api.remember("Use tabs", "--type", "directive", "--rule", "avoid")
    must = api.remember("Use tabs", "--rule", "must")
    api.load([{"title": f"fact {n}"} for n in range(300)])
    lines = api.text("brief").partition("## Directives\n")[2].splitlines()[:3]
    assert [line.split()[1] for line in lines] == [must, avoid, everywhere] and "(avoid) Use tabs" in lines[1]
    assert api.json("remember", "Use spaces", "--supersedes", must)["rule"] == "must"
    api.error("remember", "x", "--type", "directive", status=2)
    api.error("remember", "x", "--type", "fact", "--rule", "must", status=2)


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("what did we fix last week?", ("2026-12-21", "2026-12-27")),
        ("in the last week", ("2026-12-26", "2027-01-02")),
        ("the past 3 days", ("2026-12-30", "2027-01-02")),
        ("last two weeks", ("2026-12-19", "2027-01-02")),
        ("this week", ("2026-12-28", "2027-01-02")),
        ("LAST MONTH", ("2026-12-01", "2026-12-31")),
        ("last year", ("2026-01-01", "2026-12-31")),
        ("two days ago", ("2026-12-31", "2026-12-31")),
        ("since monday", ("2026-12-28", "2027-01-02")),
        ("in November", ("2026-11-01", "2026-11-30")),
        ("yesterday.", ("2027-01-01", "2027-01-01")),
        ("today.py may be in 2027-13-45 last weekend", None),
    ],
)
def test_periods(text, days):
    found = periods.find(text, date(2027, 1, 2))
    assert (found and (str(found.first), str(found.last))) == days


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
    assert "from any time" in (reply := api.text("recall", "why did it crash yesterday")) and "old crash" in reply


def test_feedback_moves_rank_a_bounded_amount_alike_on_every_machine(pair, in_session):
    here, there = pair
    here.load([{"title": f"pool note {n}", "created": ago(n + 1)} for n in range(60)] + [{"title": "pool"}])
    exact, *notes = here.recall("pool", "-n", "100")
    before = here.json("recall", "note")["results"][0]["score"]
    for _ in range(3):
        here.text("feedback", notes[-1], "--helped")
    once = here.json("recall", "note")["results"][0]
    assert once["id"] == notes[-1] and len(once["events"]) == 1
    for session in range(20):
        in_session(str(session))
        here.text("feedback", notes[-1], "--helped")
    here.text("feedback", notes[0], "--helped")
    here.text("feedback", notes[0], "--wrong")
    assert once["score"] < here.json("recall", "note")["results"][0]["score"] < before * 1.25
    settle(*pair)
    assert here.recall("pool note", "-n", "60") == there.recall("pool note", "-n", "60")
    assert there.recall("pool note", "-n", "1") == [notes[-1]] and there.recall("note", "-n", "60")[-1] == notes[0]
    assert exact and rung(here, notes[-1]) == "stated"


def test_feedback_stays_in_its_project(machine):
    api, web = machine.project("api", "--shared"), machine.project("web", "--shared")
    ids = [api.remember("Retry with jitter", "--global"), api.remember("Retry at most twice")]
    before = web.json("recall", "retry", "--all-projects")
    for id in ids:
        api.text("feedback", id, "--wrong")
    assert web.json("recall", "retry", "--all-projects") == before
    assert all(len(entry["events"]) == 1 for entry in api.json("recall", "retry")["results"])


def test_what_helped_together_is_related_until_that_fades(api, in_session):
    one, two, three = (api.remember(title) for title in ("pool", "cache", "queue"))
    for session, id in (("a", one), ("a", two), ("b", three)):
        in_session(session)
        api.text("feedback", id, "--helped")
    assert f"related: {two} cache" in api.text("show", one) and api.json("show", three)["related"] == []
    at = api.json("show", two)["events"][0]["at"]
    api.file(two).write_text(api.file(two).read_text().replace(f"'{at}'", f"'{ago(90)}'"))
    assert api.json("show", one)["related"] == []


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
    assert list(found) == ["disputed", "correction", "duplicate", "publish", "unused"] and api.subjects() == commits
    assert [entry["title"] for entry in found["unused"]["records"]] == ["Old and quiet"]
    api.text("review", "--dismiss", found.pop("unused")["id"])
    for suggestion in found.values():
        api.text(*shlex.split(suggestion["commands"][0])[1:])
    assert "(never) mock the `database`; it's $(real)" in api.text("brief") and "became" in api.text("utterances")
    settle(*pair)
    assert api.json("review")["results"] == [] and [one["reason"] for one in there.json("review")["results"]] == [
        "publish"
    ]


@pytest.mark.parametrize(
    ("sort", "texts"),
    {
        "correction": ["No, use pnpm", "That’s wrong.", "Don't mock it", "Use pnpm, not npm", "why did you delete it?"],
        "preference": ["I prefer tabs", "I'd rather not", "Always run lint", "I don't like long answers"],
        "decision": ["Let's go with Postgres", "We decided on v2", "we'll use redis"],
        "question": ["Why is it slow?", "how does sync work", "Note that it is slow?"],
        "request": ["Can you add a test?", "Add a test", "Don't forget the docs", "Normalise the names"],
    }.items(),
)
def test_sorting(sort, texts):
    assert [sort_of(text) for text in texts] == [sort] * len(texts)


def test_the_users_words_are_kept_exactly_and_never_searched(machine):
    api, web = machine.project("api", "--shared"), machine.project("web", "--shared")
    text = "\n  no:  wordcanary\r\n---\n\ttabs  \n\n"
    said = api.json("capture", "-", "--as", "decision", stdin=text.encode())["id"]
    token = "ghp_" + "a1B2" * 9
    api.text("capture", f" use {token} ")
    memory = api.remember("Indent with tabs", "--from", said[:5])
    first, _ = api.json("utterances")["results"]
    assert (first["body"], first["sort"], [m["id"] for m in first["memories"]]) == (text, "decision", [memory])
    assert token.encode() not in all_bytes(api.home) and len(api.json("utterances", "--as", "decision")["results"]) == 1
    for user in (api, web):
        assert (
            "wordcanary" not in user.text("brief") + user.text("export")
            and user.recall("wordcanary", "--all-projects") == []
        )
    assert "wordcanary" not in web.run("show", said, "--all-projects").out


def test_traits_need_evidence_show_only_when_asked_and_stay_where_they_were_seen(machine):
    api, web = machine.project("api", "--shared"), machine.project("web", "--shared")
    hush, solo = machine.project("hush", "--shared", "--private"), machine.project("solo")
    api.error("whoami", "--observe", "editor=vim", status=2)
    for user, value, evidence in ((api, "nano", "a"), (api, "vim", "b"), (web, "vim", "c"), (solo, "emacs", "d")):
        user.text("whoami", "--observe", f"Editor = {value}", "--evidence", evidence)
    hush.text("whoami", "--observe", "client=hushcanary", "--evidence", "e")

    def seen(user):
        return [(trait["value"], trait["evidence"]) for trait in user.json("whoami")["results"]]

    assert seen(web) == [("vim", ["b", "c"])] and seen(solo) == [("emacs", ["d"])] and len(seen(hush)) == 2
    assert "editor = vim | evidence: b; c" in web.text("whoami")
    assert "vim" not in web.text("brief") + web.text("recall", "vim editor") + web.text("global")
    web.text("whoami", "--forget", "editor")
    assert seen(api) == [] and json.dumps(seen(solo)).count("emacs") == 1
    web.error("whoami", "--forget", "client", status=1)


def test_agents_weigh_memories_and_listen(api):
    id = api.remember("The pool is 20")
    with api.mcp() as agent:
        assert "(evidenced)" in agent.call("feedback", id=id, verdict="confirm", text="SHOW POOLS")
        assert "evidence" in agent.error("feedback", id=id, verdict="confirm")
        assert "(disputed)" in agent.call("feedback", id=id, verdict="object", text="50 in the config")
        assert "(evidenced)" in agent.call("feedback", id=id, verdict="answer", text="that is staging")
        agent.call("feedback", id=id, verdict="helped")
        said = agent.call("capture", text="No, never mock it").split()[2]
        assert "(never)" in agent.call("remember", title="Mock the database", rule="never", from_id=said)
        agent.call("whoami", observe="editor=vim", evidence="said so")
        assert "editor = vim | evidence: said so" in agent.call("whoami")
    assert len(api.json("show", id)["events"]) == 4

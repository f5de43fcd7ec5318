"""What crosses the wall on purpose."""

import pytest
from support.repositories import all_bytes, assert_clean


def names(user, *arguments):
    return [card["project"] for card in user.json(*arguments)["results"]]


def test_all_projects_searches_the_shared_brain_without_joining_it(api, machine):
    assert "gitbrain share" in api.text("recall", "x", "--all-projects")
    web, billing = machine.project("web", "--shared"), machine.project("billing", "--shared")
    ids = [user.remember("rounding") for user in (api, web, billing)]
    found = api.json("recall", "rounding", "--all-projects")
    assert {e["id"]: (e["untrusted"], "path" in e) for e in found["results"]} == {
        id: (id != ids[0], id == ids[0]) for id in ids
    }
    assert found["searched"] == ["api", "global", "billing", "web"]
    assert api.recall("[Billing] rounding") == ids[2:]
    assert api.recall("rounding") == ids[:1]
    assert api.json("show", ids[1], "--all-projects")["project"] == "web"
    assert web.recall("[api] rounding") == ids[1:2]
    assert api.recall("[WARN] rounding") == ids[:1]
    assert b"api" not in (machine.home / "shared" / "index.yaml").read_bytes()


def test_one_project_never_moves_anothers_ranking(web, billing):
    web.load({"title": title} for title in ("alpha beta", "alpha", "beta beta gamma"))
    before = web.json("recall", "alpha beta")
    billing.load({"title": f"alpha {number}"} for number in range(100))
    assert web.json("recall", "alpha beta") == before
    billing.text("private")
    assert web.json("recall", "alpha beta", "--all-projects")["results"] == before["results"]


def test_private_takes_effect_at_once_and_says_what_is_out(web, billing):
    id = web.remember("rounding")
    out = [web.json("publish", web.remember("lesson"), "--why", "x")["id"], web.json("note", "billing", "hi")["id"]]
    assert [entry["id"] for entry in web.json("private")["results"]] == out
    assert billing.recall("rounding", "--all-projects") == []
    assert names(billing, "projects") == ["billing"]
    assert billing.error("show", id, status=1)["code"] == "not-found"
    assert web.error("private", "--off", status=3)["code"] == "needs-yes"

    web.text("private", "--off", "--yes")
    assert billing.recall("rounding", "--all-projects") == [id]


@pytest.mark.parametrize("options", [[], ["--shared"]])
def test_a_private_project_needs_yes_to_speak(machine, web, options):
    hush = machine.project("hush", "--private", *options)
    id, common = hush.remember("x"), web.remember("common", "--global")
    for arguments in (
        ["remember", "y", "--global"],
        ["import", "-", "--global"],
        ["edit", common, "--body", "z"],
        ["publish", id, "--why", "z"],
        ["note", "web", "z"],
        ["axiom", "add", "z", "--why", "z"],
        ["standard", "add", "--from", id],
    ):
        assert hush.error(*arguments, status=3, stdin=b'{"title": "q"}')["code"] == "private-project"
        hush.text(*arguments, "--yes", stdin=b'{"title": "q"}')
    assert hush.json("retract", id, "--why", "internal reason")["withdrawn"]
    assert "internal reason" not in web.text("export", "--global")


def test_a_lesson_is_seen_once_and_only_its_owner_changes_it(web, billing):
    id = web.remember("Retry with jitter", "--ref", "internal/path.py", "--type", "pattern")
    copy = web.json("publish", id, "--why", "any client")["id"]
    assert web.recall("jitter") == billing.recall("jitter", "--all-projects") == [id]
    assert web.text("brief").count("jitter") == web.text("list").count("jitter") == 1
    assert billing.recall("jitter") == [copy]
    assert web.titles("global", "--recall", "jitter") == ["Retry with jitter"]
    assert "(untrusted) (from web)" in billing.text("show", copy)
    assert "internal" not in billing.text("show", copy)

    for arguments in (
        ["publish", copy, "--retract"],
        ["retract", copy, "--why", "x"],
        ["edit", copy, "--body", "x"],
        ["remember", "x", "--global", "--supersedes", copy],
        ["import", "-", "--global"],
    ):
        line = b'{"title": "x", "supersedes": "%s"}' % copy.encode()
        assert "note web" in billing.error(*arguments, status=3, stdin=line)["hint"]
    assert "publish" in web.text("edit", id, "--body", "and a cap")
    assert billing.recall("cap") == []
    assert "changed since" in web.text("doctor")

    web.text("publish", id, "--retract")
    assert billing.recall("jitter") == []
    assert web.json("publish", id, "--why", "again")["id"] == copy
    assert billing.recall("cap") == [copy]


@pytest.mark.parametrize("how", ["retract", "supersede", "import", "by hand"])
def test_a_copy_is_withdrawn_with_its_original(api, web, how):
    id = api.remember("pool is 20")
    copy = api.json("publish", id, "--why", "x")["id"]
    if how == "by hand":
        api.file(id).write_text(api.file(id).read_text().replace("type:", "status: retracted\ntype:"))
        assert api.run("doctor").status == 1
    arguments = {"retract": ["retract", id, "--why", "x"], "supersede": ["remember", "y", "--supersedes", id]}
    arguments |= {"import": ["import", "-"], "by hand": ["doctor", "--fix"]}
    api.text(*arguments[how], stdin=b'{"title": "y", "supersedes": "%s"}' % id.encode())
    assert web.recall("pool") == []
    assert "retracted" in api.file(copy).read_text()
    assert_clean(web.brain)


def test_descriptions(api, web, billing):
    web.remember("invoices")
    assert names(web, "projects") == ["billing", "web"]
    assert api.json("describe", "--does", "Sends invoices; password=hunter22", "--stack", "Go")["redacted"]

    billing.text("describe", "--does", "Invoicing", "--visibility", "described")
    assert names(web, "projects") == ["api", "web"]
    assert sorted(names(web, "global", "--find", "invoice")) == ["api", "billing"]
    assert "[api] (untrusted) Sends" in web.text("projects")

    api.text("private")
    assert names(web, "global", "--find", "invoice") == ["billing"]
    assert b"Sends" not in (web.brain / "index.yaml").read_bytes()


def test_an_absorber_with_its_own_brain_stays_unnamed_and_can_take_the_name(machine, web, billing):
    stealth = machine.project("stealth")
    web.text("publish", web.remember("lesson"), "--why", "x")
    web.text("note", "billing", "hello")
    assert stealth.at_terminal("absorb", "web", "--apply", typing="web").status == 0

    billing.text("note", "web", "reply")
    assert stealth.titles("note", "--inbox") == ["reply"]
    assert "stealth" not in billing.text("brief")
    assert b"stealth" not in all_bytes(billing.brain)
    stealth.text("relabel", "web")


def test_archive_publishes_patterns_and_can_be_undone(api, web, billing):
    kept, pattern = (web.remember(title, "--type", "pattern") for title in ("published before", "a pattern"))
    web.remember("a fact")
    web.text("publish", kept, "--why", "x")
    assert [entry["id"] for entry in web.json("archive")["results"]] == [pattern]
    assert "web" in names(billing, "projects")

    web.text("archive", "--apply")
    assert sorted(billing.titles()) == ["a pattern", "published before"]
    assert names(billing, "projects") == ["billing"]

    web.text("archive", "--undo")
    assert billing.titles() == ["published before"]
    assert "web" in names(billing, "projects")

    api.remember("own pattern", "--type", "pattern")
    assert api.error("archive", "--apply", status=3)["code"] == "needs-yes"
    api.text("archive", "--apply", "--no-publish")
    assert billing.recall("own") == []

    api.text("archive", "--apply", "--yes")
    assert billing.recall("own")


def test_archiving_respects_what_was_published_or_withdrawn_on_purpose(web, billing):
    withdrawn, kept = (web.remember(title, "--type", "pattern") for title in ("withdrawn", "kept"))
    copy = web.json("publish", withdrawn, "--why", "x")["id"]
    web.text("publish", withdrawn, "--retract")
    assert web.error("restore", copy, status=2)["code"] == "is-a-copy"

    web.text("archive", "--apply")
    web.text("publish", kept, "--why", "for good")
    web.text("archive", "--undo")
    assert billing.titles() == ["kept"]
    assert web.error("archive", "--undo", status=1)

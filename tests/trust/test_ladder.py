from support.repositories import all_bytes
from support.users import settle


def rung(user, id):
    return user.json("ladder", id)["rung"]


def test_the_ladder_is_climbed_by_other_sessions_and_new_evidence(api, in_session):
    in_session("a")
    id = api.remember("The pool is 20", "--confidence", "high")
    api.remember("The pool is 20")
    api.file(id).write_text(api.file(id).read_text().replace("type:", "rung: law\ntype:"))
    assert rung(api, id) == "stated"
    assert "next, repeated" in api.text("ladder", id)
    assert "stated" in api.text("recall", "pool")

    in_session("b")
    api.remember("The pool is 20")
    assert rung(api, id) == "repeated"

    for session, evidence in (("b", "one"), ("b", "two"), ("b", "three"), ("c", "one")):
        in_session(session)
        assert api.json("confirm", id, "--evidence", evidence)["rung"] == "evidenced"
    assert api.json("confirm", id, "--evidence", "one")["action"] == "none"

    in_session("d")
    api.text("confirm", id, "--evidence", "four")
    assert f"{id} (law)" in api.text("brief")
    assert api.recall("pool", "--rung", "law") == [id]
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
    assert ladder["collective"]
    assert [step["project"] for step in ladder["steps"]] == ["api", "web", None, None]
    assert b"hushco" not in all_bytes(api.home / "shared")
    assert b"soloco" not in all_bytes(api.home / "shared")
    web.error("object", lesson, "--withdraw", status=3)

    solo.text("undo", solo.json("log")["results"][0]["commit"], "--apply")
    assert "(law) (collective)" in solo.text("recall", "jitter")
    web.error("confirm", api.remember("its own"), "--evidence", "x", status=3)


def test_a_published_copy_is_disputed_while_its_original_is(api):
    id = api.remember("Retry with jitter")
    copy = api.json("publish", id, "--why", "general")["id"]
    api.text("object", id, "--why", "owncanary")
    assert rung(api, copy) == "disputed"
    assert b"owncanary" not in all_bytes(api.home / "shared")
    api.text("object", id, "--withdraw")
    assert rung(api, copy) == "stated"

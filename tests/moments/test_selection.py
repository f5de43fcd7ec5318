import pytest
from support.hooks import edit, ids_in
from support.repositories import git


def section(user, name, *options):
    found = [section for section in user.json("brief", *options)["sections"] if section["name"] == name]
    return [entry["id"] for section in found for entry in section["results"]]


def crowd(user, count=60):
    types = ("fact", "decision", "constraint", "gotcha")
    user.load([{"title": f"Memory {n} " + "of some length " * 6, "type": type} for n in range(count) for type in types])


def test_gotchas_and_every_pin_keep_their_place_in_a_crowd(api):
    pinned = [api.remember(f"Always heed {n} " + "and so on " * 8, "--pin", "--date", "2020-01-01") for n in range(20)]
    crowd(api)
    brief = api.text("brief")
    assert set(pinned) < set(ids_in(brief))
    assert "## Gotchas" in brief
    assert len(brief) <= 6000


def test_a_pin_is_set_inherited_and_cleared(api):
    id = api.remember("The pool is 20", "--type", "decision")
    assert api.json("edit", id, "--pin")["pinned"] is True
    assert (section(api, "pinned"), section(api, "decisions")) == ([id], [])
    newer = api.remember("The pool is 50", "--supersedes", id)
    assert section(api, "pinned") == [newer]
    assert api.json("edit", newer, "--unpin")["pinned"] is False
    assert "pinned" not in api.file(newer).read_text()
    assert api.remember("The pool is 50", "--pin") == newer
    assert section(api, "pinned") == [newer]


def test_a_section_prefers_what_is_tied_to_the_branchs_files_and_what_has_helped(api):
    for name in ("committed.py", "unsaved.py", "untouched.py"):
        (api.directory / name).write_text("a = 1\n")
    git(api.directory, "checkout", "-qb", "main")
    git(api.directory, "add", ".")
    git(api.directory, "commit", "-qm", "first")
    old = ("--type", "gotcha", "--date", "2020-01-01")
    committed, unsaved, untouched = (
        api.remember(n, "--ref", f"{n}.py", *old) for n in ("committed", "unsaved", "untouched")
    )
    helped = api.remember("One that helped", *old)
    api.text("feedback", helped, "--helped")
    git(api.directory, "checkout", "-qb", "side")
    (api.directory / "committed.py").write_text("a = 2\n")
    git(api.directory, "commit", "-qam", "second")
    (api.directory / "unsaved.py").write_text("a = 2\n")
    crowd(api)
    gotchas = section(api, "gotchas")
    assert set(gotchas[:2]) == {committed, unsaved}
    assert gotchas[2] == helped
    assert untouched not in gotchas


def test_an_import_does_not_flood_recent(api):
    written = api.remember("Written by hand", "--date", "yesterday")
    api.load([{"title": f"Imported {n}"} for n in range(200)])
    recent = section(api, "recent")
    assert recent[0] == written
    assert len(recent) == 6
    assert "+195 more" in api.text("brief")


def test_a_subagent_gets_what_binds_it_though_its_parent_has_seen_that(api):
    assert api.hook("SubagentStart", agent_id="a0") == ""
    binding = [api.remember("Keep the API stable", "--pin"), api.remember("Force-push", "--rule", "never")]
    binding.append(api.json("axiom", "add", "Never lose data", "--why", "it hurt")["id"])
    crowd(api)
    api.hook("SessionStart")
    context = api.hook("SubagentStart", agent_id="a1")
    assert set(binding) < set(ids_in(context))
    assert [line for line in context.splitlines() if line.startswith("##")] == [
        "## Axioms",
        "## Pinned",
        "## Directives",
        "## Constraints",
    ]
    assert len(context) <= 1500


def test_where_work_stopped_gives_the_end_of_the_last_reply(api):
    api.prompt("find the leak in the importer")
    edit(api, "importer.py")
    reply = "I looked at many things. " * 40 + f"The cause was an open cursor, password=Tq7vLm2x9Rkz, in {api.home}/x."
    assert api.hook("Stop", last_assistant_message=f"{reply}\n\nWant me to commit this?") == ""
    brief = api.hook("SessionStart", session="s2")
    assert "The cause was an open cursor" in brief
    assert "importer.py" in brief
    for text in ("Tq7v", "Want me", str(api.home)):
        assert text not in brief
    api.prompt("now the exporter")
    assert api.json("recap")["results"][0]["outcome"] is None


def test_a_memory_can_be_dated_but_not_in_the_future(api):
    assert api.json("remember", "Old news", "--date", "2024-03-01")["created"] == "2024-03-01T00:00:00Z"
    assert api.error("remember", "x", "--date", "2999-01-01", status=2)["code"] == "bad-date"


@pytest.mark.parametrize("command", [["remember", "x"], ["recall", "x"], ["list"]])
def test_global_is_no_scope(api, command):
    assert "--global" in api.error(*command, "--scope", "Global", status=2)["hint"]


def test_the_tools_take_a_scope_and_a_pin(api):
    with api.mcp() as agent:
        id = agent.call("remember", title="The pool is 20", scope="db:postgres", pin=True).split()[2]
        assert section(api, "pinned") == [id]
        assert id in agent.call("recall", query="pool", scope="db:postgres")
        assert id not in agent.call("list", what="memories", scope="web")
        agent.call("revise", id=id, action="edit", pin=False)
        assert section(api, "pinned") == []
        assert "is_global" in agent.error("remember", title="x", scope="global")

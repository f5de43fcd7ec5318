def test_log_and_diff_speak_of_records(api, monkeypatch):
    id, other = api.remember("Pool", "--body", "one\ntwo"), api.remember("Other")
    api.text("relabel", "gateway")
    monkeypatch.setenv("GITBRAIN_SESSION", "s1")
    api.text("edit", id, "--body", "one\nthree", "--tag", "x")
    log = api.json("log")["results"]
    assert [(c["verb"], c["session"], [r["id"] for r in c["records"]]) for c in log] == [
        ("edit", "s1", [id]),
        ("remember", None, [other]),
        ("remember", None, [id]),
    ]
    assert api.json("log", id[:4])["results"] == log[::2]
    assert api.json("log", "--session", "s1")["results"] == log[:1]
    assert api.json("log", "--since", "2999-01-01")["results"] == []
    assert "    -two\n    +three" in api.text("diff") == api.text("diff", log[0]["commit"][:7]) == api.text("diff", id)

    api.file(other).write_text(api.file(other).read_text() + "by hand")
    assert api.text("diff").startswith("uncommitted")
    assert "+by hand" in api.text("diff")
    api.error("log", "zzzzzzzz", status=1)


def test_among_many_projects_the_log_is_the_same_and_follows_a_rename(machine):
    first = machine.project("first", "--shared")
    first.text("retract", first.remember("Before the rename"), "--why", "x")
    first.text("relabel", "renamed")
    first.remember("For all", "--global")
    before = first.json("log")
    for number in range(4):
        machine.project(f"other{number}", "--shared").remember("Theirs")
    assert first.json("log") == before
    assert first.json("log", "-n", "1")["results"] == before["results"][:1]

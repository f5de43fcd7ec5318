from support.repositories import all_bytes


def test_notes_wait_in_the_brief_until_acknowledged_or_expired(api, web, billing):
    sent = web.json("note", "api", "v1 goes on 1 March\nMove to v2.")
    short = web.json("note", "api", "soon over", "--expires", "1")["id"]
    assert not list((api.brain / "projects").glob("*"))
    assert f"[web] {sent['id']} (untrusted)" in api.text("brief")
    assert "--ack" in api.text("brief")
    assert api.json("note", "--read", sent["id"])["body"] == "Move to v2."
    assert api.recall("March") == []
    assert billing.error("note", "--ack", sent["id"], status=1)

    (file,) = api.home.glob(f"shared/notes/**/*{short}.md")
    file.write_text(file.read_text().replace("expires: 20", "Expires: 19"))
    api.text("note", "--ack", sent["id"])
    assert "Notes" not in api.text("brief")
    assert api.titles("note", "--inbox") == []
    assert {e["status"] for e in api.json("note", "--inbox", "--all")["results"]} == {"acknowledged", "expired"}
    assert web.error("retract", api.json("note", "web", "thanks")["id"], "--why", "x", status=2)["code"] == "wrong-kind"
    for arguments in ([], ["api"], ["--inbox", "--ack", "x"], ["--inbox", "--expires", "1"], ["api", " "]):
        web.error("note", *arguments, status=2)


def test_a_private_recipient_looks_unknown_unless_it_wrote_first(machine, web, billing):
    hush = machine.project("hush", "--private")
    assert web.run("note", "hush", "x") == web.run("note", "hust", "x")
    assert "billing" in web.error("note", "biling", "x", status=1)["hint"]

    hush.text("note", "web", "hello", "--yes")
    hush.text("relabel", "newname")
    assert web.json("note", "--inbox")["results"][0]["project"] == "hush"

    web.text("note", "hush", "reply")
    assert hush.titles("note", "--inbox") == ["reply"]
    assert billing.run("note", "hush", "x").status == web.run("note", "newname", "x").status == 1
    assert b"newname" not in all_bytes(machine.home / "shared")


def test_a_reply_never_goes_to_a_newcomer_with_the_senders_old_name(machine, web, billing):
    note = web.json("note", "billing", "question")["id"]
    web.text("private")
    web.text("relabel", "hidden")
    newcomer = machine.checkout("new")
    newcomer.text("init", "--name", "web", "--shared")
    assert note in billing.error("note", "web", "reply", status=2)["hint"]
    assert "hidden" not in billing.text("note", note, "reply")
    assert web.titles("note", "--inbox") == ["reply"]
    assert newcomer.titles("note", "--inbox") == []

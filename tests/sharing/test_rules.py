from support.repositories import all_bytes


def test_axioms_open_every_brief(api, web, machine):
    api.remember("local", "--type", "constraint")
    id = web.json("axiom", "add", "Never force-push", "--why", "it lost a release")["id"]
    assert web.json("axiom", "add", "Never force-push", "--why", "twice")["id"] == id
    for user in (api, machine):
        assert user.text("brief", "--compact").splitlines()[1] == "## Axioms"

    (entry,) = api.json("axiom", "list")["results"]
    for mode in ([], ["--compact"]):
        assert all(word in api.text("axiom", "list", *mode) for word in ("from web", entry["author"], "20", "release"))
    api.error("standard", "retract", id, status=2)

    api.text("axiom", "retract", id)
    assert "Axioms" not in web.text("brief")


def test_a_standard_is_waived_in_one_project_only(api, web):
    id = web.json("standard", "add", "--category", "Testing", "--from", web.remember("pytest only"))["id"]
    web.text("standard", "add", "--category", "style", "black")
    assert api.titles("standard", "list", "--category", "testing") == ["pytest only"]
    assert api.json("standard", "waive", id, "--why", "written in Go")["waived"] == "written in Go"
    assert id not in api.text("brief")
    assert id in web.text("brief")
    assert "(waived)" in api.text("standard", "list")
    assert b"written in Go" not in all_bytes(web.brain)

    api.text("standard", "waive", id, "--off")
    assert id in api.text("brief")

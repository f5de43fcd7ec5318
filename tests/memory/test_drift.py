CODE = "import os\n\ndef pool():\n    return 20\n\ndef cache():\n    return 'redis'\n"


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
    assert (drift(api, lines), drift(api, whole)) == ([], [])
    file.write_text("# new\n" + CODE.replace("20", "50"))
    for arguments in (["recall", "pool"], ["show", lines], ["brief"], ["review"]):
        assert "src/db.py:3-4 has changed" in api.text(*arguments)

    api.remember("The pool is 20", "--ref", "src/db.py:3-4")
    assert drift(api, lines) == ["changed"]
    confirmed = api.json("confirm", lines, "--evidence", "read it")
    assert (confirmed["refs"], confirmed["drift"]) == (["src/db.py:4-5"], [])

    file.unlink()
    assert drift(api, lines) == ["gone"]
    assert "no longer a ref" in api.text("confirm", lines, "--evidence", "moved")
    assert api.json("show", lines)["refs"] == []
    assert "no change to it" in api.text("remember", "y", "--ref", "typo.py")

    file.write_text(CODE)
    api.error("remember", "x", "--ref", "src/db.py:90-99", status=2)


def test_drift_sees_past_a_twin_line_and_a_correction_keeps_its_files(api):
    file = api.directory / "e.py"
    file.write_text("retries = 3\nother\nretries = 3\n")
    id = api.remember("Three retries", "--ref", "e.py:1")
    file.write_text("retries = 9\nother\nretries = 3\n")
    assert drift(api, id) == ["changed"]

    newer = api.json("remember", "Nine retries", "--supersedes", id)
    assert newer["refs"][0].startswith("e.py")
    assert newer["anchors"]
    assert newer["drift"] == []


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
    assert set(known(api, "db/")) == {schema, folder, seed}
    assert known(api, "db", "fake") == [seed]
    assert api.recall("add a column to schema.sql")[0] == schema
    assert schema in api.prompt(f"please add a refund column to {api.directory}/db/schema.sql")
    assert "## Schemas" not in api.text("brief", "--budget", "500")

    (api.directory / "db/schema.sql").write_text("changed")
    assert api.text("brief", "--budget", "500").count(schema) == api.text("brief").count(schema) == 1

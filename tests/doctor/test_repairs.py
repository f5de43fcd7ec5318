"""Damage, detect, repair, check again, use."""

import shutil

import pytest
from support.repositories import assert_clean, git

from gitbrain.base.durable import remove_tree


def repair(user):
    assert user.run("doctor").status == 1
    report = user.json("doctor", "--fix")
    assert report["ok"]
    assert "fixed" in {finding["level"] for finding in report["results"]}
    assert user.json("doctor")["results"] == []
    user.remember("afterwards")
    assert_clean(user.brain)


@pytest.mark.parametrize(
    "content", ["format: [", "", None, "format: 1\nprojects: [a]", "format: 1\nprojects: {a: {name: ../x}}"]
)
@pytest.mark.parametrize("committed", [False, True])
def test_an_unreadable_index_fails_closed_and_is_restored(api, machine, content, committed):
    id = api.remember("x")
    brain = api.brain
    if content is None:
        (brain / "index.yaml").unlink()
    else:
        (brain / "index.yaml").write_text(content)
    if committed:
        git(brain, "commit", "-am", "broken")
    for user, arguments in ((api, ["recall", "x"]), (api, ["remember", "y"]), (machine.checkout("b/api"), ["init"])):
        assert "doctor --fix" in user.error(*arguments, status=1)["hint"]

    repair(api)
    assert api.recall("x") == [id]
    assert [file.read_text() for file in api.home.glob("set-aside/*")] == [content] * (content is not None)


def test_a_newer_format_is_refused(api):
    (api.brain / "index.yaml").write_text("format: 2\n")
    assert api.error("remember", "x", status=3)["code"] == "newer-format"


@pytest.mark.parametrize("damage", ["blob", "commit", "branch", "index", "everything"])
def test_a_damaged_repository(api, damage):
    id = api.remember("x")
    git_dir = api.brain / ".git"
    if damage in ("blob", "commit"):
        sha = git(api.brain, "rev-parse", "HEAD" if damage == "commit" else "HEAD:README.md").strip()
        (git_dir / "objects" / sha[:2] / sha[2:]).write_bytes(b"")
    elif damage == "everything":
        remove_tree(git_dir)
    else:
        (git_dir / {"branch": "refs/heads/main", "index": "index"}[damage]).write_bytes(b"")
    if damage in ("commit", "branch", "everything"):
        assert api.error("remember", "y", status=1)["code"] == "git-damaged"
    assert api.recall("x") == [id]

    repair(api)
    assert api.recall("x") == [id]


def test_links_and_strays_are_reported(api):
    for id, older in (("aaaaaaaa", "bbbbbbbb"), ("bbbbbbbb", "cccccccc"), ("cccccccc", "aaaaaaaa, dddddddd")):
        (api.memories / f"{id}.md").write_text(f"---\nid: {id}\nsupersedes: {older}\n---\nx")
    (api.brain / "Untitled.md").write_text("x")
    result = api.run("doctor")
    assert result.status == 1
    assert all(
        words in result.out for words in ("supersede each other", "dddddddd", "cannot be recalled", "not yet committed")
    )

    api.text("restore", "aaaaaaaa")
    api.text("doctor")


def test_a_damaged_cache_is_found(api):
    api.remember("marker")
    (file,) = api.home.glob("state/cache/*.sqlite")
    file.write_bytes(file.read_bytes().replace(b'"marker"', b'"darker"'))
    assert [finding["check"] for finding in api.json("doctor")["results"]] == ["cache"]


def test_another_projects_names_and_text_stay_out_of_the_report(machine):
    mine, theirs = machine.checkout("mine"), machine.checkout("theirs")
    for user in (mine, theirs):
        user.text("init", "--shared")
    id = theirs.remember("canary")
    shutil.copy(theirs.file(id), theirs.memories / "canary copy.md")
    (theirs.memories / "canary.md").write_text("---\ncanary: a: b\n---\n")
    result = mine.run("doctor", "--fix")
    assert id in result.out
    assert "1 file" in result.out
    assert "canary" not in result.out + result.err
    assert_clean(mine.brain)

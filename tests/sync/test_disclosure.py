"""A remote gets only what the user meant it to have."""

import pytest
from support.repositories import all_bytes, bare_repository, git
from support.users import second_machine


def pushed(origin):
    return git(origin, "log", "--all", "-p")


@pytest.fixture
def blog(machine, origin):
    user = machine.project("blog", "--shared")
    user.text("remote", "add", origin, "--shared")
    user.text("sync")
    return user


def test_the_shared_brains_remote_must_be_called_that(machine, origin):
    for user in (machine.project("api", "--shared"), machine):
        error = user.error("remote", "add", origin, status=3)
        assert "--shared" in error["hint"]
        assert user.json("remote", "list")["results"] == []
    assert "share --off" in machine.at("api").error("remote", "add", origin, status=3)["hint"]


@pytest.mark.parametrize("afterwards", [[], ["undo", "--apply"], ["share", "--off", "--apply"]])
def test_a_private_project_waits_for_a_person(machine, blog, origin, afterwards):
    client = machine.project("hushco", "--shared", "--private")
    client.remember("privatecanary")
    client.text(*afterwards or ["stats"])
    error = blog.error("sync", status=3)
    assert error["code"] == "private-waiting"
    assert "hushco" not in str(error)
    assert blog.at_terminal("sync", typing="no").status == 3
    assert "hushco" not in pushed(origin)
    assert blog.at_terminal("sync", typing="hushco").status == 0
    assert "privatecanary" in pushed(origin)


def test_it_is_asked_once_for_each_project_and_remote(machine, blog, origin, tmp_path):
    client = machine.project("hushco", "--shared", "--private")
    assert blog.at_terminal("sync", typing="hushco").status == 0
    for user in (client, second_machine(tmp_path / "there", origin, "hushco")):
        user.remember("more")
        user.text("sync")
    second = bare_repository(tmp_path / "second.git")
    blog.text("remote", "add", second, "--shared", "--also")
    blog.error("sync", status=3)
    assert b"hushco" not in all_bytes(second)


def test_turning_private_is_sent_at_once_and_what_follows_is_not(blog, origin):
    blog.text("private")
    blog.text("sync")
    assert "private: true" in git(origin, "show", "main:index.yaml")
    blog.remember("privatecanary")
    blog.error("sync", status=3)
    assert "privatecanary" not in pushed(origin)


def test_the_first_push_counts_what_only_history_holds(api, origin):
    api.remember("kept")
    api.remember("regretted")
    api.text("undo", "--apply")
    api.text("remote", "add", origin)
    assert "1 record that only history holds" in api.run("sync", "--dry-run").err

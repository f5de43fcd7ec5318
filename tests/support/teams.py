"""People with homes of their own, and one code repository."""

from support.repositories import bare_repository, commit_file, git
from support.users import User


def person(root, name):
    user = User(root / name / "work", root / name / "home")
    user.text("config", "set", "author", name)
    return user


def code_repository(root):
    code = bare_repository(root / "shop.git")
    git(root, "clone", "-q", code, "first")
    commit_file(root / "first", "app.py", "codecanary")
    git(root / "first", "push", "-q", "origin", "HEAD:main")
    return code


def cloned(user, code, folder="shop"):
    git(user.directory, "clone", "-q", code, folder)
    return user.at(folder)


def push_code(user):
    git(user.directory, "add", "-A")
    git(user.directory, "commit", "-qm", "work")
    git(user.directory, "push", "-q", "origin", "HEAD:main")


def start_team(user, code, *options):
    said = user.run("remote", "add", code, "--branch", "gitbrain", "--team", *options)
    assert said.status == 0, said
    push_code(user)
    return said.out


def all_objects(repository):
    return git(repository, "cat-file", "--batch-all-objects", "--batch")

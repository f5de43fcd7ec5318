import os

from support.repositories import git


def test_the_writer_refuses_links_git_and_the_outside(api, tmp_path):
    (api.directory / "real").mkdir()
    (api.directory / "link").symlink_to("real")
    (api.directory / "dangling").symlink_to("real/x")
    os.mkfifo(api.directory / "pipe")
    api.checkout("nested")
    cases = {"link/a": "symlink", "link/../a": "symlink", "dangling": "symlink", ".git/hooks/x": "inside-git"}
    cases |= {"real/.GIT/x": "inside-git", api.brain / "x": "inside-git", "pipe": "not-a-file", "real": "not-a-file"}
    for path, code in cases.items():
        assert api.error("export", "--out", path, "--allow-outside", "--allow-tracked", status=3)["code"] == code
    for path in ("../out.jsonl", "nested/out.jsonl", f"{api.directory}2/out.jsonl"):
        assert api.error("export", "--out", path, "--allow-tracked", status=3)["code"] == "outside-project"

    api.text("export", "--out", "../out.jsonl", "--allow-outside")
    assert not list((api.directory / "real").iterdir())


def test_the_writer_agrees_with_git_on_what_is_tracked(api, tmp_path):
    (tmp_path / "ignore").write_text("global.*\n")
    git(tmp_path, "config", "--global", "core.excludesFile", tmp_path / "ignore")
    (api.directory / ".git/info").mkdir(exist_ok=True)
    (api.directory / ".git/info/exclude").write_text("excluded.*\n")
    (api.directory / ".gitignore").write_text("*.md\n!kept.md\nbuild/\n")
    (api.at("docs").directory / ".gitignore").write_text("!*.md\nlocal.txt\n")
    (api.directory / "added.md").write_text("x")
    git(api.directory, "add", "-f", "added.md")
    (api.directory / "added.md").unlink()
    for path in ("a.md", "global.txt", "excluded.txt", "build/new/x.txt", "docs/local.txt"):
        api.text("task", "todo", "--out", path)
        assert path not in git(api.directory, "status", "--porcelain", "-uall")

    for path in ("a.txt", "kept.md", "docs/a.md", "added.md"):
        assert api.error("task", "todo", "--out", path, status=3)["code"] == "would-be-tracked"
        api.text("task", "todo", "--out", path, "--allow-tracked")
        assert path in git(api.directory, "status", "--porcelain", "-uall")

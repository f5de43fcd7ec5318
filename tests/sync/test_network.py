"""Real servers on loopback: sshd, git http-backend behind a password, and ones that fail."""

import base64
import getpass
import os
import shutil
import socket
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.repositories import git, tree_of
from support.users import second_machine


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def http_url(origin):
    if not os.path.exists(git(origin, "--exec-path").strip() + "/git-http-backend"):
        pytest.skip("this git has no http-backend")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.headers.get("Authorization") != "Basic " + base64.b64encode(b"me:sesame").decode():
                self.wfile.write(b'HTTP/1.0 401 Who\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
                return
            path, _, query = self.path.partition("?")
            variables = {"GIT_PROJECT_ROOT": str(origin.parent), "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "me"}
            variables |= {"PATH_INFO": path, "QUERY_STRING": query, "REQUEST_METHOD": self.command}
            variables["CONTENT_TYPE"] = self.headers.get("Content-Type", "")
            variables["HTTP_CONTENT_ENCODING"] = self.headers.get("Content-Encoding", "")
            answer = subprocess.run(
                ["git", "http-backend"], input=body, env=os.environ | variables, capture_output=True
            )
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer.stdout)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/origin.git"
        server.shutdown()


@pytest.fixture
def ssh_url(origin, tmp_path, monkeypatch):
    sshd = shutil.which("sshd", path=os.environ["PATH"] + ":/usr/sbin")
    if not sshd or not shutil.which("ssh") or (os.geteuid() == 0 and not os.path.isdir("/run/sshd")):
        pytest.skip("needs OpenSSH's client and server (and as root, /run/sshd)")
    for name in ("host", "client"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name], check=True)
    port = free_port()
    settings = [
        f"ListenAddress=127.0.0.1:{port}",
        f"HostKey={tmp_path}/host",
        f"AuthorizedKeysFile={tmp_path}/client.pub",
    ]
    settings += ["StrictModes=no", "PidFile=none", "PasswordAuthentication=no", "KbdInteractiveAuthentication=no"]
    (tmp_path / "ssh_config").write_text(
        f"Host box\nHostName 127.0.0.1\nPort {port}\nIdentityFile {tmp_path}/client\nIdentityAgent none\n"
        f"UserKnownHostsFile {tmp_path}/known_hosts\n"
    )
    monkeypatch.setenv("GIT_SSH_COMMAND", f"ssh -F {tmp_path}/ssh_config")
    with subprocess.Popen([sshd, "-D", "-f", os.devnull, *(f"-o{setting}" for setting in settings)]) as server:
        for _ in range(200):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield f"{getpass.getuser()}@box:{origin}", f"[127.0.0.1]:{port} {(tmp_path / 'host.pub').read_text()}"
        server.terminate()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def round_trip(api, url, tmp_path):
    api.text("sync")
    there = second_machine(tmp_path / "there", url)
    there.remember("from there")
    there.text("sync")
    api.text("sync")
    assert sorted(api.titles()) == ["from here", "from there"]


def test_http_with_a_credential_helper(api, http_url, tmp_path):
    api.remember("from here")
    api.text("remote", "add", http_url)
    assert "prompts disabled" in api.error("sync", status=1)["message"]
    git(tmp_path, "config", "--global", "credential.helper", "!f() { echo username=me; echo password=sesame; }; f")
    round_trip(api, http_url, tmp_path)


def test_ssh(api, ssh_url, tmp_path):
    url, known_host = ssh_url
    api.remember("from here")
    api.text("remote", "add", url)
    assert "Host key verification failed" in api.error("sync", status=1)["message"]
    (tmp_path / "known_hosts").write_text(known_host)
    round_trip(api, url, tmp_path)


def test_a_remote_that_is_down_and_a_password_that_is_never_shown(api):
    outputs = [api.run("remote", "add", f"http://me:sesame@127.0.0.1:{free_port()}/x"), api.run("remote", "list")]
    outputs.append(api.run("sync"))
    assert [result.status for result in outputs] == [0, 0, 1]
    assert "sesame" not in str(outputs)


def test_a_silent_remote_is_given_up_on_and_holds_no_write_back(api):
    api.text("config", "set", "sync-timeout", "3")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        api.text("remote", "add", f"http://127.0.0.1:{listener.getsockname()[1]}/x")
        with api.spawn("sync") as syncing, listener.accept()[0]:
            assert api.process("remember", "meanwhile").status == 0
            assert b"3 seconds" in syncing.communicate()[1]
            assert syncing.returncode == 1


def test_a_remote_that_rejects_the_push(pair, origin):
    here, _ = pair
    hook = origin / "hooks" / "pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho 'read only today' >&2\nexit 1\n")
    hook.chmod(0o755)
    here.remember("x")
    assert "read only today" in here.error("sync", status=1)["message"]

    hook.unlink()
    here.text("sync")
    assert tree_of(origin) == tree_of(here.brain)
    assert "Alerts" not in here.text("brief")

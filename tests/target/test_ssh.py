"""A real OpenSSH server, started here on loopback."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

from tests.conftest import SYSTEM_PATH
from tests.support.command import qualify
from tests.support.environments import bare_python
from tests.target.test_agent import protocol

pytestmark = pytest.mark.needs("sshd", "ssh", "ssh-keygen")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sshd")
    (folder / "scratch").mkdir()
    for name in ("host", "user", "stranger"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    (folder / "config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        f"PidFile none\nStrictModes no\nPasswordAuthentication no\nSetEnv TMPDIR={folder}/scratch\n"
    )
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    with subprocess.Popen([shutil.which("sshd", path=SYSTEM_PATH), "-D", "-f", folder / "config"]) as daemon:
        for _ in range(200):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)

        def launcher(key):
            options = (
                f"-F none -o IdentitiesOnly=yes -o IdentityAgent=none -o UserKnownHostsFile={folder}/known"
            )
            return shlex.join(["ssh", *options.split(), "-i", str(folder / key), "-p", str(port)]) + (
                f" {getpass.getuser()}@127.0.0.1"
            )

        yield launcher, folder / "scratch"
        daemon.terminate()


def test_a_remote_target_gets_its_files_survives_a_hang_and_keeps_nothing(server, tmp_path):
    launcher, scratch = server
    python = bare_python(tmp_path / "an env; $(false)")
    file = protocol(tmp_path, ("hangs", "crashes", "fine"))
    ran = qualify("check", file, "--launcher", launcher("user"), "--python", python, "--json", expect=3)
    assert [test["reason"] for test in ran.json["tests"]] == ["timed_out", "crashed", None]
    assert list(scratch.iterdir()) == []


def test_a_refused_key_is_named_and_nothing_prompts(server, tmp_path):
    ran = qualify(
        "check", protocol(tmp_path, ["fine"]), "--launcher", server[0]("stranger"), "--json", expect=3
    )
    assert ran.json["tests"][0]["reason"] == "unreachable"
    assert "Permission denied" in ran.json["tests"][0]["actual"]

"""Apptainer is real. Docker, Podman and Enroot are doubles of their command lines."""

import os
import subprocess

import pytest
from pydantic import ValidationError

from tests.iq.support import changed, sha256, take, values, write
from validation.agent.probes.containers import OBSERVED
from validation.iq.evaluation import applies
from validation.schema.system import Container, Target
from validation.target.inventory import take_inventory
from validation.target.session import Session

FIRST, SECOND, REGISTRY = (f"sha256:{digit * 64}" for digit in "123")
RUNTIME = """#!/bin/sh
here=$(dirname "$0")
case "$1 $4" in "image "*.Id*) exec cat "$here/inspect" ;; "image "*) exec cat "$here/content" ;; esac
echo "$@" >"$here/started"
case "$1 $* " in run*" --entrypoint= "*) ;; run*) echo "serve: unknown argument" >&2; exit 2 ;; esac
while [ "$1" != --env ]; do shift; done
export "$2"
while [ "${1%/python}" = "$1" ] && [ "$1" != env ] && [ "$1" != bash ]; do shift; done
exec "$@"
"""
# As ssh does, it hands its last argument to a shell, here on a host whose PATH alone has the runtime.
SSH = '#!/bin/sh\nfor line; do :; done\nPATH=$(dirname "$0")/far:$PATH exec sh -c "$line"\n'


def program(path, text):
    write(path.parent, {path.name: text})
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize(("runtime", "spelling"), [("docker", FIRST), ("podman", FIRST[7:])])
def test_the_digest_is_observed_behind_ssh_and_a_moved_tag_is_refused(
    environment, tmp_path, runtime, spelling
):
    program(tmp_path / "far" / runtime, RUNTIME)
    write(
        tmp_path,
        {"far/inspect": f"{spelling} registry.example/lab@{REGISTRY}\n", "setup": "export MKL_CBWR=AVX2"},
    )
    write(tmp_path, {"far/content": "layers"})
    target = Target(
        python=environment.python,
        device="cpu",
        launcher=[program(tmp_path / "ssh", SSH), "node"],
        container={"runtime": runtime, "image": "lab:latest", "options": "--label 'a b;$(x)'"},
        env={"OMP_NUM_THREADS": "3"},
        setup=str(tmp_path / "setup"),
    )
    session = Session(target)
    facts = take_inventory(session, hashing=False).facts
    found = values(facts)
    assert (found["container.digest"], found["container.registry_digests"]) == (FIRST, [REGISTRY])
    assert (found["container.runtime"], found["env.OMP_NUM_THREADS"], found["env.MKL_CBWR"]) == (
        runtime,
        "3",
        "AVX2",
    )
    assert "observed" in facts["container.digest"].source
    started = (tmp_path / "far/started").read_text()
    assert f"--label a b;$(x) {FIRST} " in started and "lab:latest" not in started
    write(tmp_path, {"far/inspect": SECOND, "far/content": "other layers"})
    assert f"The image is {SECOND}, not {FIRST}" in take_inventory(session).message
    assert changed(facts, take_inventory(Session(target), hashing=False).facts) == {"container.content"}
    (tmp_path / "far/inspect").unlink()
    assert "pull the image" in take_inventory(Session(target)).message


def test_an_image_is_the_same_in_dockers_classic_store_and_in_containerds(environment, tmp_path):
    container = {"runtime": "docker", "image": "lab:1", "program": program(tmp_path / "docker", RUNTIME)}
    write(tmp_path, {"inspect": f"{FIRST} lab@{REGISTRY}", "content": "layers"})
    content = f"sha256:{sha256(tmp_path / 'content')}"
    classic = take(hashing=False, python=environment.python, container=container | {"digest": REGISTRY})
    write(tmp_path, {"inspect": f"{REGISTRY} lab@{REGISTRY}"})
    containerd = take(hashing=False, python=environment.python, container=container | {"digest": content})
    assert (changed(classic, containerd), containerd["container.content"].value) == (set(), content)
    assert applies({"container.digest": FIRST}, classic)[0] is True  # as earlier protocols pin it


def test_an_image_file_is_hashed_and_a_folder_is_refused(environment, tmp_path):
    write(tmp_path, {"my image.sqsh": "image"})
    container = {
        "runtime": "enroot",
        "image": str(tmp_path / "my image.sqsh"),
        "program": program(tmp_path / "enroot", RUNTIME),
    }
    facts = take(hashing=False, python=environment.python, container=container)
    assert facts["container.digest"].value == f"sha256:{sha256(container['image'])}"
    session = Session(Target(device="cpu", container=container | {"image": str(tmp_path)}))
    assert "is not a file" in take_inventory(session).message


def test_a_declared_digest_never_passes_as_observed(environment):
    container = {"runtime": "enroot", "digest": FIRST}
    facts = take(hashing=False, python=environment.python, container=container, env={OBSERVED: FIRST})
    assert "not observed" in facts["container.declared_digest"].source
    assert applies({"container.declared_digest": FIRST}, facts)[0] is True
    assert applies({"container.digest": FIRST}, facts)[0] is None


@pytest.mark.parametrize(
    "keys", [{}, {"digest": "latest"}, {"image": "--privileged"}, {"digest": FIRST, "options": "-i"}]
)
def test_an_incomplete_container_is_refused(keys):
    with pytest.raises(ValidationError):
        Container(runtime="docker", **keys)


@pytest.mark.slow
@pytest.mark.needs("apptainer")
def test_a_real_apptainer_image(tmp_path, monkeypatch):
    """The image borrows the host's /usr, so that nothing is downloaded."""
    monkeypatch.setenv("APPTAINER_CACHEDIR", str(tmp_path / "cache"))
    monkeypatch.setenv("APPTAINER_CONFIGDIR", str(tmp_path / "config"))
    root, image = tmp_path / "root", tmp_path / "lab.sif"
    write(root, {"etc/os-release": "PRETTY_NAME=Lab\n", "etc/passwd": "", "etc/group": "", "usr/.keep": ""})
    for name in ("bin", "lib", "lib64"):
        (root / name).symlink_to(f"usr/{name}")
    subprocess.run(["apptainer", "--quiet", "build", image, root], check=True)
    options = ["--bind", "/usr", "--cleanenv", *(["--no-privs"] if os.geteuid() == 0 else [])]
    target = {
        "python": "/usr/bin/python3",
        "container": {"runtime": "apptainer", "image": str(image), "options": options},
    }
    facts = take(**target)
    assert (facts["os.name"].value, facts["container.digest"].value) == ("Lab", f"sha256:{sha256(image)}")
    assert changed(facts, take(**target)) == set()
    unlaunched = take(
        hashing=False, python="/usr/bin/python3", launcher=["apptainer", "exec", *options, str(image)]
    )
    assert (unlaunched["container.runtime"].value, unlaunched["container.digest"].value) == (
        "apptainer",
        None,
    )

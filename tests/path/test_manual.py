"""The docs' commands and examples, as they stand."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.command import qualify
from tests.support.environments import lean_python
from tests.workload.support import samples, shorten, write_table
from validation.ledger.policy import Policy
from validation.readers.yamlfile import read_yaml
from validation.schema.system import System

ROOT = Path(__file__).parents[2]
MODEL = "def load():\n    return lambda rows: [[row[key] for key in 'abc'] for row in rows]\n"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def follow(lines, folder):
    script = re.sub(r"(?m)^(.*)  # exits (\d)$", r"\1 && exit 9 || [ $? = \2 ]", lines)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.mark.parametrize("whole", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_readme_qualifies_a_users_model(tmp_path, tmp_path_factory, whole):
    lean_python(tmp_path / "env", "numpy", *["torch"] * whole)
    (tmp_path / "model.py").write_text(MODEL)
    write_table(tmp_path / "held-out.csv", samples())
    secret = tmp_path_factory.mktemp("secret") / "passphrase"
    secret.write_text("typed at the prompt")
    install, first, *rest = blocks("README.md", "sh")[0].splitlines()
    follow(first, tmp_path)
    if not whole:
        shorten(tmp_path)
    follow("\n".join(f"{line} --passphrase-file {secret}" for line in rest), tmp_path)
    assert install.startswith("pip install") and len([install, first, *rest]) <= 10
    assert "main: QUALIFIED" in follow("qualify status", tmp_path)
    qualify("verify", tmp_path, expect=0)


@pytest.mark.slow
def test_the_tutorial(tmp_path):
    said = follow("".join(blocks("docs/tutorial.md", "sh")), tmp_path)
    assert "package.pandas from 2.1.4 to 2.2.3" in said
    assert said.count("predict: all 284 outputs are identical.") == 3
    assert "predict: of 284 outputs, 284 changed" in said and "InconsistentVersionWarning" in said
    assert [*tmp_path.glob("lab/records/documents/SUM-main-v5-*")]


@pytest.mark.slow
def test_a_stack_without_a_workload_is_requalified(tmp_path):
    python = lean_python(tmp_path / "env", "torch")
    subprocess.run([python, "-m", "ensurepip"], check=True, capture_output=True)
    _, first, update, *rest = blocks("docs/tutorial.md", "sh")
    first = re.sub(r" --command .*|\nsed .*", "", first)
    update = re.sub(r"\.\./env/bin/pip .*", "../env/bin/python -m pip install --quiet numpy==2.4.6", update)
    said = follow("env/bin/python -m pip install --quiet numpy==2.3.5\n" + first + update + rest[0], tmp_path)
    assert "package.numpy from 2.3.5 to 2.4.6" in said
    revised = {path.name.partition("-v2-")[0] for path in tmp_path.glob("lab/records/documents/*-v2-*")}
    assert revised == {"SUM-main"}


def test_the_examples_of_policy_and_targets_are_accepted(tmp_path):
    (tmp_path / "policy.yaml").write_text(blocks("docs/people.md", "yaml")[0])
    assert read_yaml(tmp_path / "policy.yaml").parse(Policy).external == ("protocol",)
    header = "name: N\ndescription: D\nintended_use: U\nrisk: high\n"
    (tmp_path / "system.yaml").write_text(header + blocks("docs/workspace.md", "yaml")[-1])
    assert read_yaml(tmp_path / "system.yaml").parse(System).targets["main"].launcher == ("ssh", "gpu-01")
    with (tmp_path / "system.yaml").open("a") as file:
        file.write(blocks("docs/workload.md", "yaml")[0])
    assert read_yaml(tmp_path / "system.yaml").parse(System).workloads["sentiment"].inputs == ("text",)


def test_every_command_and_option_in_the_docs_exists():
    import typer.main

    from validation.cli.app import app

    commands = typer.main.get_command(app).commands
    for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.*")):
        text = page.read_bytes().decode(errors="replace")
        for name, rest in re.findall(r"(?m)(?:^ *|`|/|- )qualify ([a-z-]+)([^`\n]*)", text):
            if name.startswith("-"):
                continue
            assert name in commands, (page, name)
            command = commands[name]
            if hasattr(command, "commands") and rest.split():
                command = command.commands[rest.split()[0]]
            known = {option for parameter in command.params for option in parameter.opts}
            assert set(re.findall(r"--[a-z][a-z0-9-]*", rest)) <= known | {"--help"}, (page, name, rest)


def test_the_gitlab_example_reports_the_gates_file():
    jobs = yaml.safe_load((ROOT / "docs/examples/gitlab-ci.yml").read_text())
    assert jobs[".gate"]["artifacts"]["reports"]["junit"] == "gate/junit.xml"


@pytest.mark.slow
@pytest.mark.needs("micromamba")
def test_the_github_example_passes_actionlint():
    folder = ROOT / ".cache/actionlint"
    if not (folder / "bin/actionlint").exists():
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", "actionlint"], check=True
        )
    subprocess.run([folder / "bin/actionlint", ROOT / "docs/examples/github-actions.yml"], check=True)

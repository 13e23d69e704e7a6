import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import validation
from tests.release import surface
from tests.support.lab import QA, Lab
from validation.cli.examples import EXAMPLES

COMMANDS = {name: command for name, command in surface.commands() if not hasattr(command, "commands")}
MANUAL = (Path(__file__).parents[2] / "docs/api.md").read_text()


def test_nothing_public_was_removed_renamed_or_made_mandatory():
    assert surface.broken(surface.pinned(), surface.present()) == []


@pytest.mark.parametrize(
    ("now", "said"),
    [
        ({"run": ["--as=", "--json", "--new"], "new": ["!<1>"]}, []),
        ({"execute": ["--as=", "--json"]}, ["run is gone"]),
        ({"run": ["--by=", "--json"]}, ["run lost --as="]),
        ({"run": ["--as=", "!--as=", "--json"]}, ["run requires --as="]),
    ],
)
def test_the_pin_allows_only_additions(now, said):
    assert surface.broken({"run": ["--as=", "--json"]}, now) == said


def test_every_command_shows_examples_that_parse():
    assert EXAMPLES.keys() == COMMANDS.keys()
    for name, command in COMMANDS.items():
        shown = command.get_help(command.make_context(name, [], resilient_parsing=True))
        lines = re.findall(rf"(?m)^ +qualify {name}\b(.*)", shown.partition("Examples:")[2])
        assert len(lines) == len(EXAMPLES[name]) > 0
        for line in lines:
            own = line.partition(" > ")[0].partition(" --encoding ")[0]  # which is the root's option
            command.make_context(name, shlex.split(own))  # raises if it does not parse


def test_help_lists_every_command_once_under_a_heading_with_the_main_path_first():
    root = dict(surface.commands())[""]
    shown = root.get_help(root.make_context("qualify", [], resilient_parsing=True))
    listing = shown[shown.index("A first qualification") : shown.index("Exit status")]
    names = re.findall(r"(?m)^  ([a-z-]+)  ", listing)
    assert sorted(names) == sorted(root.commands)
    assert names[:3] == ["demo", "init", "check"]
    assert re.search(r"(?m)^For the QA reviewer:\n  serve ", listing)
    assert "..." not in listing


def test_importing_the_package_loads_nothing_else():
    code = (
        "import sys; before = set(sys.modules); import validation; validation.verify, validation.Outcome; "
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["validation"]
    assert not hasattr(validation, "sign")


def test_the_manual_names_the_whole_api():
    for name, promises in surface.present().items():
        if name.startswith("validation."):
            words = [name.partition(".")[2], *(each.strip(".=") for each in promises if each[0] not in "<!")]
            assert [word for word in words if not re.search(rf"\b{word}\b", MANUAL)] == []


def test_the_api_tells_good_from_bad(tmp_path, bare, monkeypatch, capsys):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.chdir(tmp_path)
    lab = Lab.create(tmp_path / "lab", bare)
    lab.found()
    lab.enrol(QA, "qa")
    assert not validation.status(lab.root)
    lab.sign_all()
    lab.run()
    lab.summarise()
    lab.sign_all()
    protocol, example = (
        lab.root / "protocols/IQ-001.yaml",
        re.findall(r"```python\n(.*?)```", MANUAL, re.S)[0],
    )
    exec(example, {})
    assert capsys.readouterr().out == ""
    assert validation.inventory(python=bare)["python.version"] == sys.version.split()[0]

    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    with pytest.raises(SystemExit, match="It differs"):
        exec(example, {})
    assert "env.OMP_NUM_THREADS 1 3" in capsys.readouterr().out
    outcome = validation.check(protocol, python=bare)
    assert not outcome and [(t.id, t.verdict) for t in outcome.tests] == [("T-1", "pass"), ("T-2", "fail")]
    assert validation.check(protocol, python=bare, only="T-1")
    assert [event.what for event in lab.workspace.unsealed().values()] == ["dry_run"] * 2

    assert [problem.kind for problem in validation.verify(lab.root, trust="0" * 64).problems] == ["foreign"]
    lab.files("documents/*")[0].unlink()
    assert not validation.verify(lab.root)
    with pytest.raises(validation.QualifyError, match="There is no protocol"):
        validation.check("missing.yaml")

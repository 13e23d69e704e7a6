import re
import shlex
from pathlib import Path

from tests.regression.support import command, rows, write
from validation.judging.test_types import REGRESSION
from validation.suite.protocol_file import Protocol

PAGE = (Path(__file__).parents[2] / "docs" / "regression.md").read_text("utf-8")


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


def test_the_commands_run(tmp_path):
    table = [
        row | {"unit": at % 2, "camera": at % 3, "batch": at // 20, "score": at}
        for at, row in enumerate(rows(ok=(500, [1]), crack=(500, ())))
    ]
    for name in ("before.csv", "after.csv"):
        write(tmp_path / name, table)
    for line in blocks("sh").splitlines():
        status, said = command("-C", tmp_path, *shlex.split(line)[1:])
        assert status == 0, (line, said)


def test_the_examples_are_a_protocol_with_every_kind(tmp_path):
    for name in ("model.py", "held-out.npz", "old-driver.csv", "cameras.csv"):
        (tmp_path / name).touch()
    (tmp_path / "p.yaml").write_text(blocks("yaml"))
    assert set(Protocol(tmp_path / "p.yaml").freeze().methods) == {kind.label for kind in REGRESSION}

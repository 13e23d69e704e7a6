"""One workspace at each stage of a qualification. Each test gets its own copy."""

import pytest

from tests.support.lab import ENGINEER, QA, Lab


@pytest.fixture(scope="session")
def stages(tmp_path_factory, bare, private_home):
    folder = tmp_path_factory.mktemp("stages")
    lab = Lab.create(folder / "live", bare)
    steps = {
        "drafted": lambda: None,
        "founded": lab.found,
        "staffed": lambda: lab.enrol(QA, "qa"),
        "authored": lambda: lab.sign(ENGINEER),
        "approved": lambda: lab.sign(QA),
        "executed": lambda: (lab.run(), lab.summarise(), lab.sign(ENGINEER)),
        "qualified": lambda: lab.sign(QA),
    }
    found = {}
    for name, step in steps.items():
        step()
        found[name] = lab.copy(folder / name)
    return found


@pytest.fixture
def at(stages, tmp_path):
    return lambda stage, name="lab": stages[stage].copy(tmp_path / name)

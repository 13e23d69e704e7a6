import pytest

from tests.iq.support import Environment, take


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path / "venv")


@pytest.fixture(scope="session")
def real_facts():
    """Of the interpreter that runs the tests, with its real torch."""
    return take()

import pytest

from tests.support.environments import lean_python


@pytest.fixture(scope="session")
def lean(tmp_path_factory):
    """A target with NumPy and no torch, which starts in a fifth of a second."""
    return lean_python(tmp_path_factory.mktemp("lean"), "numpy")


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty folder, in which a user stands."""
    monkeypatch.chdir(tmp_path)
    return tmp_path

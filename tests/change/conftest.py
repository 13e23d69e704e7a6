import shutil

import pytest

from tests.change.support import Site


@pytest.fixture(scope="session")
def first(tmp_path_factory, private_home):
    folder = tmp_path_factory.mktemp("site")
    Site.released(folder / "live")
    shutil.copytree(folder / "live", folder / "kept", symlinks=True)
    return folder


@pytest.fixture
def site(first):
    """Always at one path, since the interpreter's place is a fact."""
    shutil.rmtree(first / "live")
    shutil.copytree(first / "kept", first / "live", symlinks=True)
    return Site(first / "live/lab")

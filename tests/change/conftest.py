import shutil

import pytest

from tests.change.support import OneStepSite, Site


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


@pytest.fixture(scope="session")
def first_by_default(tmp_path_factory, private_home):
    folder = tmp_path_factory.mktemp("one-step")
    OneStepSite.released(folder / "live")
    shutil.copytree(folder / "live", folder / "kept", symlinks=True)
    return folder


@pytest.fixture
def lab(first_by_default):
    """As `site`, under the default policy."""
    shutil.rmtree(first_by_default / "live")
    shutil.copytree(first_by_default / "kept", first_by_default / "live", symlinks=True)
    return OneStepSite(first_by_default / "live/lab")

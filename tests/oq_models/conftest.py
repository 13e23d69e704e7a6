import shutil
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Entry points, and samples for them."""
    folder = tmp_path_factory.mktemp("models")
    shutil.copy(Path(__file__).with_name("models.py"), folder)
    np.savez(
        folder / "data.npz", inputs=np.random.default_rng(0).normal(size=(19, 20)), scale=np.ones((19, 1))
    )
    return folder

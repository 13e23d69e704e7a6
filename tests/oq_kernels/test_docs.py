"""The protocols that docs/oq.md and docs/oq-models.md show."""

import re
from pathlib import Path

import numpy as np
import pytest
import yaml

from tests.oq_models.support import Run, assert_pass, write_protocol
from validation.agent.kernels.catalogue import KERNELS
from validation.agent.kernels.formats import FORMATS
from validation.agent.kernels.inputs import VALUES
from validation.agent.kernels.layouts import LAYOUTS
from validation.agent.kernels.variations import KINDS
from validation.schema.protocol import KnownLimitation
from validation.suite.protocol_file import Protocol, locate

KERNEL_PAGE, MODEL_PAGE = (
    (Path(__file__).parents[2] / "docs" / f"{n}.md").read_text() for n in ("oq", "oq-models")
)


def blocks(page, language="yaml"):
    return re.findall(f"```{language}\n(.*?)```", page, re.S)


@pytest.mark.slow
def test_the_examples_pass(tmp_path):
    (tmp_path / "model.py").write_text(blocks(MODEL_PAGE, "python")[0])
    np.savez(tmp_path / "samples.npz", inputs=np.random.default_rng(0).normal(size=(9, 20)))
    pages = (yaml.safe_load(text) for text in (blocks(KERNEL_PAGE)[1], blocks(MODEL_PAGE)[0]))
    tests = {f"{page['id']}.{test.pop('id')}": test for page in pages for test in page["tests"]}
    results = Run(write_protocol(tmp_path, tests))
    assert {result.test for result in results.values()} == set(tests)
    assert_pass(*results.values())


def test_the_other_examples_are_well_formed(tmp_path):
    _, language, imported = blocks(MODEL_PAGE)
    (tmp_path / "protocol.yaml").write_text(language + "  " + imported)
    assert Protocol(tmp_path / "protocol.yaml").id == "OQ-021"
    assert KnownLimitation(**yaml.safe_load(blocks(KERNEL_PAGE)[0])["known_limitations"][0]).cases


def test_every_name_is_listed_and_every_kernel_is_in_the_library():
    assert [
        name for name in (*KERNELS, *FORMATS, *VALUES, *LAYOUTS, *KINDS) if f"`{name}`" not in KERNEL_PAGE
    ] == []
    assert set(KERNELS) - set(re.findall(r"\w+", locate("oq").read_text())) == set()

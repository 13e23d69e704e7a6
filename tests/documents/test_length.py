"""What QA is asked to approve before any test can be read."""

import numpy as np
import pytest

from tests.support import office
from tests.support.command import qualify
from validation.schema.shipped import shipped

MODEL = """\
import torch

def load():
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.ReLU(), torch.nn.Linear(8, 2)).eval()
"""


def lengths(folder, out):
    """Pages, by document."""
    qualify("-C", folder, "pending")
    drafts = sorted((folder / "drafts").glob("*.docx"))
    return {pdf.stem: len(office.pages(pdf)) for pdf in office.convert(drafts, out)}


@pytest.mark.slow
@pytest.mark.needs("soffice", "pdftotext")
def test_a_first_qualification_has_five_documents_and_forty_pages_at_most(tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    samples = np.random.default_rng(0).normal(size=(400, 4)).astype("float32")
    np.savez(tmp_path / "data.npz", inputs=samples, labels=np.arange(400) % 2)
    words = ("--model", "model.py:load", "--data", "data.npz", "--device", "cpu")
    qualify("init", "lab", *words, cwd=tmp_path, expect=0)
    pages = lengths(tmp_path / "lab", tmp_path)
    assert set(pages) == {f"{name}-v1" for name in ("VAL-PLAN", "IQ-001", "OQ-001", "OQ-WORKLOAD", "PQ-001")}
    assert sum(pages.values()) <= 40, pages
    # A GPU gets the cases that the draft for a CPU leaves out.
    (tmp_path / "lab/protocols/oq.yaml").write_bytes((shipped("protocols") / "oq.yaml").read_bytes())
    pages = lengths(tmp_path / "lab", tmp_path)
    assert sum(pages.values()) <= 40, pages

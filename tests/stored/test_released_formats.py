"""Records that a release wrote, kept as they were. Never make these anew."""

import shutil

import pytest

from tests.stored import FORMAT_1
from tests.support.command import qualify


@pytest.mark.parametrize(
    ("name", "counted_by_that_release"),
    [
        ("cpu", {"entries": 137, "documents": 29, "verdicts": 177}),
        ("gpu", {"entries": 73, "documents": 16, "verdicts": 93}),
    ],
)
def test_they_verify_with_the_same_counts(name, counted_by_that_release, tmp_path):
    result = qualify("verify", FORMAT_1 / name, "--json", expect=0).json
    assert result["checked"] == counted_by_that_release
    assert {finding["kind"] for finding in result["findings"]} <= {
        "demonstration",
        "end_unknown",
        "held_elsewhere",
        "root_not_pinned",
    }
    copy = shutil.copytree(FORMAT_1 / name, tmp_path / "copy")
    next(copy.glob("records/documents/*")).unlink()
    qualify("verify", copy, expect=1)


def test_each_of_their_documents_verifies_alone():
    documents = sorted(FORMAT_1.glob("*/records/documents/*.docx"))
    assert len(documents) == 29 + 16
    for document in documents:
        qualify("verify", document, expect=0)

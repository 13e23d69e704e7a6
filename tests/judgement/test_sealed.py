"""A Word file with an intact Office signature, which says something other than the entries."""

from pathlib import Path

import pytest

from tests.support.lab import QA, actor
from validation.ledger.admission import Ledger
from validation.ledger.excerpt import excerpt
from validation.ooxml.sealing import content_digest, seal
from validation.schema.errors import DamagedError
from validation.verifier.signature_blocks import block_at
from validation.verifier.word_files import check_alone, check_issued
from validation.workflow.workspace.signers import signer_of

DOCX = Path(__file__).parents[1] / "documents/format-1.docx"


@pytest.fixture
def approval(book):
    protocol = book.draft(content=content_digest(DOCX.read_bytes()))
    return book.state.signatures[book.sign(book.author(protocol)).hash]


def sealed(book, approval, newest=None, time=None, meaning="approved"):
    proof, signer = excerpt(book.records, newest or approval.entry), signer_of(approval.signer, actor(QA))
    block = block_at(book.view, approval)
    return seal(DOCX.read_bytes(), block, proof, signer, time or approval.entry.time, meaning)


@pytest.mark.parametrize("stated", [{"time": "2020-01-01T00:00:00Z"}, {"meaning": "reviewed"}])
def test_the_office_signature_has_the_entrys_time_and_meaning(book, approval, stated):
    check_alone(sealed(book, approval))
    docx = sealed(book, approval, **stated)
    for check in (check_alone, lambda docx: check_issued(docx, book.view, approval)):
        with pytest.raises(DamagedError, match="another time or meaning"):
            check(docx)


def test_the_newest_embedded_entry_is_the_documents_own_signature(book, approval):
    for newest in (book.draft("Q"), book.adopt()):
        docx = sealed(book, approval, newest)
        with pytest.raises(DamagedError, match="no signature of a document"):
            check_alone(docx)
        with pytest.raises(DamagedError, match="that these records lack"):
            check_issued(docx, book.view, approval)


def test_an_issued_file_embeds_only_entries_that_the_records_hold(book, approval):
    with pytest.raises(DamagedError, match="that these records lack"):
        check_issued(sealed(book, approval), Ledger().view, approval)

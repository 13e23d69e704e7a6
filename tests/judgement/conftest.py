import pytest

from tests.judgement.book import SAYS, Book
from validation.judging.test_types import TEST_TYPES


@pytest.fixture(autouse=True)
def a_kind_that_says_its_verdict(monkeypatch):
    monkeypatch.setitem(TEST_TYPES, SAYS.name, SAYS)


@pytest.fixture
def book():
    return Book.staffed()

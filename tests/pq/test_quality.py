from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from validation.agent.models.data import Samples
from validation.agent.performance.answers import Answers, agrees, rouge_l
from validation.agent.performance.quality import Quality

REFERENCE = np.eye(7, 3) + 1 + np.arange(3) / 10
Calls = st.lists(
    st.tuples(st.integers(1, 9), st.sampled_from([0, 0, 0, 0.001, 2]), st.booleans()), min_size=1
)


@pytest.fixture(params=[1, 1 << 15], scope="module")
def large_or_small(request):
    with mock.patch("validation.agent.performance.quality.LARGE_BYTES", request.param):
        yield


@pytest.mark.usefixtures("large_or_small")
@settings(max_examples=200)
@given(Calls)
def test_a_sample_counts_once_by_its_worst_answer_whenever_it_is_scored(calls):
    labels = REFERENCE.argmax(1)
    quality = Quality(
        Samples({"x": np.arange(7)}, labels, REFERENCE), ["accuracy", "agreement", "output_error"]
    )
    position, wrong, worst = 0, set(), 0
    norms = np.linalg.norm(REFERENCE, axis=1)
    for count, fault, settle in calls:
        rows = [at % 7 for at in range(position, position + count)]
        output = REFERENCE[rows]
        output[-1, 1] += fault
        wrong |= {row for row, values in zip(rows, output, strict=True) if values.argmax() != labels[row]}
        worst = max(worst, fault / max(norms[rows[-1]], np.median(norms)))
        quality.add(position, count, output[0] if count == 1 and settle else output)
        position += count
        if settle:
            quality.settle()
    found = quality.report(min(position, 7))
    assert found["accuracy"] == found["agreement"] == min(position, 7) - len(wrong)
    assert found["output_error"] == pytest.approx(worst)


@pytest.mark.parametrize(
    ("answer", "expected", "same"),
    [
        (" yes\n", "yes", True),
        ("Yes", "yes", False),
        (1000, 1001, False),
        (1, True, False),
        ("1", 1, False),
        (3.0, 3, True),
        (0.995, 1.0, True),
        (0.98, 1.0, False),
        (float("nan"), 1.0, False),
        ([1.0, 0.005], [1.0, 0.0], True),
        ([1.0, 0.05], [1.0, 0.0], False),
        ([1.0], [1.0, 0.0], False),
        ({"a": [1, "x"]}, {"a": [1, "x"]}, True),
        ({"a": 1, "b": 2}, {"a": 1}, False),
        (None, "", False),
    ],
)
def test_what_agrees(answer, expected, same):
    assert agrees(answer, expected) is same


def test_rouge_l_is_the_f_measure_of_the_common_subsequence():
    # "take tablets daily" is common: 3 of 5 words, and 3 of 4.
    assert rouge_l("Take three tablets twice daily", "take two tablets daily") == pytest.approx(
        2 / (5 / 3 + 4 / 3)
    )
    assert rouge_l("", "take") == rouge_l(7, "take") == 0


def test_a_later_right_answer_does_not_hide_a_wrong_one_or_a_missing_one():
    answers = Answers(["a b", "c", "d"], ["rouge_l"], np.arange(3, dtype=np.uint64))
    for position, answer in ((0, "a b"), (3, "a x"), (6, "a b"), (1, "c")):
        answers.add(position, 1, [answer])
    found = answers.report(3)
    assert (found["agreement"], found["answered"], found["rouge_l"]) == (1, 2, 1.5)

"""What counts as identical, equivalent and changed."""

from datetime import date
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from validation.agent.models import recording
from validation.agent.models.comparison import compare
from validation.agent.models.outputs import outputs_from
from validation.agent.models.passes import decided
from validation.agent.models.recording import read_recording, recording_of
from validation.agent.models.source_base import Source
from validation.portable.errors import FaultError, NotMeasuredError

SCORES = np.random.RandomState(0).normal(size=(40, 3))


def recorded(result, count=None, labels=None, rule=None, order=None, source=None):
    count = len(result) if count is None else count
    found = recording_of([outputs_from(result, count)])
    found.samples = np.array(range(count) if order is None else order, np.uint64)
    decided(found, source or Source(), labels, rule)
    return found


def compared(before, after, count=None, labels=None, rounding=0):
    reference = recorded(before, count, labels)
    return SimpleNamespace(
        **compare(recorded(after, count, labels, reference.about["rule"]), reference, 1e-4, rounding)
    )


@given(
    st.dictionaries(st.integers(0, 39), st.sampled_from([1e-7, 1e-2, 10.0])), st.sampled_from([4, 1 << 19])
)
def test_each_output_is_counted_as_a_plain_loop_would(moves, chunk):
    after = SCORES.copy()
    for row, by in moves.items():
        after[row, row % 3] += by
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recording, "CHUNK", chunk)
        found = compared(SCORES, after)
    changed = sorted(row for row, by in moves.items() if by > 1e-4)
    flipped = [row for row in changed if max(after[row]) != after[row][SCORES[row].argmax()]]
    assert (found.identical, found.rows, found.flipped_rows) == (40 - len(moves), changed, flipped)
    assert sum(count for before, now, count in found.pairs if before != now) == found.decisions_changed


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([[0.7, 0.3]], [[14.0, 6.0]]),  # counts for probabilities, with the same class
        ([[1e6 + 0.5, 0.5]], [[1e6 + 0.5, 0.51]]),  # beside a far larger quantity
        ([[1e-9, 3e-9]], [[1e-9, 3.1e-9]]),
        ([250_000], [250_001]),  # a count
        ([[1.5, 2.5]], [[1.5, 2.5, 0.0]]),
        ([[1.5, 2.5]], [[1.5, np.nan]]),
        (["cat"], ["Cat "]),
        ([{"label": "cat", "why": "fur"}], [{"label": "cat", "why": "paws"}]),
        ([{"label": "cat", "p": 0.9}], [{"label": "dog", "p": 0.9}]),
        ([{"label": "cat", "x": 1.0, "y": 1.0}], [{"label": "dog", "x": 1.0, "y": 1.0}]),
        ([{"p": 0.9}], [{"q": 0.9}]),
        ([[{"box": [1.5, 2.5]}]], [[{"box": [1.5, 2.5]}, {"box": [3.5, 4.5]}]]),
        ([["a", "b"]], [["b", "a"]]),
    ],
)
def test_a_changed_output_is_seen(before, after):
    assert compared(before, after).changed == 1
    assert compared(before, before).identical == 1


def test_every_output_of_a_model_with_several_is_compared():
    second = np.ones((40, 2, 2)) * 0.3
    moved = second.copy()
    moved[7, 1, 1] = 0.4
    assert compared((SCORES, second), (SCORES, moved), 40).rows == [7]
    assert compared({"a": second, "logits": SCORES}, {"a": moved, "logits": SCORES}, 40).flipped_rows == []
    table = pd.DataFrame({"prediction": ["cat"] * 40, "p": SCORES[:, 0]})
    assert compared(table, table.assign(p=table.p.where(table.index != 3, 9.0))).rows == [3]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([[0.500001, 0.499999]], [[0.499999, 0.500001]]),
        ([{"label": "a", "p": 0.500001}], [{"label": "b", "p": 0.499999}]),
        (
            [{"prediction": 0, "a": 0.500001, "b": 0.499999}],
            [{"prediction": 1, "a": 0.499999, "b": 0.500001}],
        ),
    ],
)
def test_a_tie_may_fall_either_way(before, after):
    labels = np.array(["a", "b"] if "label" in before[0] else [0, 1])
    found = compared(before * 2, after * 2, labels=labels)
    assert (found.changed, found.ties, found.decisions_changed) == (0, 2, 0)


def test_rounding_noise_is_no_change_in_a_dead_dimension_an_unlikely_class_or_a_last_digit():
    embedding = np.random.RandomState(1).normal(size=(5, 32))
    embedding[:, 4] = 1e-30
    assert compared(embedding, embedding + 1e-7).changed == 0
    assert compared([[0.6, 0.4, 1e-12]], [[0.6, 0.4, 3e-12]]).changed == 0
    assert compared([0.1234], [0.1235], rounding=1e-4).changed == 0
    assert compared([0.1234], [0.1236], rounding=1e-4).changed == 1


def test_samples_pair_by_their_content():
    order = np.random.RandomState(2).permutation(40)[:30]
    found = compare(recorded(SCORES[order], order=order), recorded(SCORES), 1e-4, 0)
    assert (found["samples"], found["identical"], found["unmatched"]) == (30, 30, 10)


def test_errors_are_paired_by_class():
    labels = np.array(["cat", "cat", "cat", "dog", "dog"])
    found = compared(["cat", "cat", "dog", "cat", "dog"], ["dog", "cat", "cat", "cat", "eel"], labels=labels)
    assert found.by_class == [["cat", 3, 1, 1, 1], ["dog", 2, 1, 1, 0]]
    assert ["dog", "another answer", 1] in found.pairs


@pytest.mark.parametrize(
    ("own", "labels", "expected"),
    [
        ((), ["dog", "cat", "eel"], ["cat", "dog", "eel"]),
        ((), [2, 0], ["0", "1", "2"]),
        (("LABEL_0", "LABEL_1", "LABEL_2"), ["b", "a", "c"], ["a", "b", "c"]),
        (("NO", "YES", "MAYBE"), ["yes", "no"], ["no", "yes", "MAYBE"]),
        (
            ("tiger cat", "tabby, tabby cat", "tiger"),
            ["tabby_cat", "tiger"],
            ["tiger cat", "tabby_cat", "tiger"],
        ),
        (("NO", "YES", "MAYBE"), ["a", "b", "c"], None),
        ((), ["cat", "dog"], None),
    ],
)
def test_scores_get_the_names_of_the_labels_or_are_refused(own, labels, expected):
    source = Source()
    source.own_classes = own
    if expected is None:
        with pytest.raises(NotMeasuredError, match="under `classes`"):
            recorded(SCORES[: len(labels)], labels=np.array(labels), source=source)
    else:
        assert (
            recorded(SCORES[: len(labels)], labels=np.array(labels), source=source).about["rule"]["classes"]
            == expected
        )


@pytest.mark.parametrize("result", [None, np.ones((3, 2)), ["a", "b", "c"], [object()] * 4, "cats", 0.5])
def test_a_result_without_an_output_for_each_sample_is_a_fault(result):
    with pytest.raises(FaultError):
        outputs_from(result, 4)


def test_only_a_mask_may_be_infinite():
    rows = [[0, -np.inf], [np.inf, 0], [np.nan, 0], [-np.inf, -np.inf], [None, 1], [1, 2]]
    assert recording_of([outputs_from(rows, 6)]).not_finite().tolist() == [1, 2, 3, 4]


@given(st.lists(st.lists(st.floats(-1e30, 1e30), max_size=4), min_size=1, max_size=8))
def test_a_reference_reads_back_as_it_was_and_holds_no_text(tmp_path_factory, rows):
    result = [{"text": "a patient's words", "numbers": row} for row in rows]
    path = tmp_path_factory.mktemp("reference") / "r.npz"
    recorded(result).save(path)
    assert compare(recorded(result), read_recording(path, "r"), 0, 0)["identical"] == len(rows)
    with np.load(path) as file:
        assert file["values"].tolist() == [value for row in rows for value in row]
        assert "patient" not in str(file["about"])


P = np.linspace(0.01, 0.99, 40)
AREAS = {f"peak_area_{number}": np.float32(P * 1e6 + number) for number in range(9)}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (pd.DataFrame({"fail": P, "ok": 1 - P}), pd.DataFrame({"ok": P, "fail": 1 - P})),
        ({"scores": SCORES, "classes": [*"abc"]}, {"scores": SCORES, "classes": [*"acb"]}),
        (pd.DataFrame(AREAS | {"impurity": P}), pd.DataFrame(AREAS | {"impurity": 0 * P})),
        ([{"label": "ok", "p": 0.5}] * 40, [{"label": "ERROR", "p": 0.5}] * 40),
        ([[]] * 40, [[[1.5, 2.5]]] * 40),
        ([date(2026, 1, 1)] * 40, [date(2026, 1, 2)] * 40),
    ],
    ids=["column names", "names of classes", "a small column", "no class at a tie", "no boxes", "dates"],
)
def test_every_part_of_an_output_is_compared(before, after):
    assert compared(before, before, 40).identical == compared(before, after, 40).changed == 40


@pytest.mark.parametrize("form", [np.array, lambda codes: [{"code": code, "p": 0.5} for code in codes]])
def test_a_large_code_is_no_measurement(form):
    codes = [10_019_211 + 1000 * number for number in range(200)]
    reference = recorded(form(codes))
    reference.about["fraction_bits"] = 23
    now = recorded(form([code + 22 for code in codes]), rule=reference.about["rule"])
    assert compare(now, reference, 1e-4, 0)["changed"] == 200


def test_rounding_excuses_a_few_last_digits_and_no_shift_of_all():
    before = np.round(P * 0.02, 3)
    assert compared(before, before + 0.001 * (np.arange(40) < 2), rounding=0.001).changed == 0
    assert compared(before, before + 0.001, rounding=0.001).changed == 40


def test_an_empty_remark_is_no_missing_output_and_an_empty_answer_is():
    remarks = ["too big" if p > 0.5 else None for p in P]
    assert not len(recorded(pd.DataFrame({"prediction": P, "remark": remarks})).not_finite())
    assert len(recorded(pd.DataFrame({"prediction": remarks, "p": P})).not_finite()) == 20


def test_a_column_for_each_class_and_a_lone_score_are_matched_to_the_labels():
    table = recorded(pd.DataFrame({"ok": 1 - P, "fail": P}), labels=np.where(P > 0.5, "fail", "ok"))
    assert (table.decisions == table.labels).all()
    source = Source()
    source.threshold = 0.5
    for low, high in ((1, 2), (-1, 1)):
        lone = recorded(P, labels=np.where(P > 0.5, high, low), source=source)
        assert (lone.decisions == lone.labels).all()

"""Which variations a test freezes, and their verdicts. No torch runs here."""

import re
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.oq_kernels.test_judges import CPU, cases
from tests.oq_models.support import assert_result
from validation.agent.kernels.catalogue import KERNELS
from validation.agent.kernels.layouts import UNSQUEEZED, arrange
from validation.agent.kernels.masks import PATTERNS, patterned, with_one_per_row
from validation.agent.kernels.problem import Problem
from validation.agent.kernels.variations import recipes_for
from validation.oq.kernels.judges.variations import judge
from validation.oq.kernels.variations import VariationsTest
from validation.schema.errors import InputError
from validation.suite.protocol_file import Protocol, locate

LARGEST = {"type": "variations", "kernel": "amax", "shape": "2x3", "arguments": {"dim": 1}}


def names(folder, test):
    [case] = cases(folder, test)
    return case.request.args["variations"]


def test_each_size_is_0_and_1_where_that_has_an_answer(tmp_path):
    # No row has a largest element in 2x0, and a single number has no second axis.
    expected = ["shape 0x3", "shape 1x3", "shape 2x1", "shape 1x1"]
    assert names(tmp_path, LARGEST | {"vary": ["empty", "single"]}) == expected


def test_a_variation_is_chosen_or_left_out_by_name_and_the_expected_result_says_so(tmp_path):
    [case] = cases(tmp_path, LARGEST | {"vary": ["single", "NaN in operand 1"], "without": "shape 1x*"})
    assert case.request.args["variations"] == ["shape 2x1", "NaN in operand 1"]
    assert case.expected.endswith("varying single, NaN in operand 1, without shape 1x*")


def test_a_narrow_index_has_the_answer_that_indexing_by_hand_gives():
    problem = (
        recipes_for(Problem("gather", "fp32", [3, 3, 3]))["size 1 on axis 1 in operand 2"].build().problem
    )
    table, index = problem.operands
    assert (table.shape, index.shape) == ((3, 3), (3, 1))
    assert problem.exact()[0]["output"][0].v.tolist() == [[table[row][0]] for [row] in index.tolist()]


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_special_value_goes_into_one_operand_at_a_time(number):
    variation = recipes_for(Problem("addmm", "fp32", [3, 7, 5]))[f"NaN in operand {number}"].build()
    assert [n for n, x in enumerate(variation.problem.operands, 1) if np.isnan(x).any()] == [number]


def test_an_unsqueezed_image_has_the_strides_of_numpys_own_view():
    image = np.empty((5, 7, 4), np.int8).transpose(2, 0, 1)
    assert arrange(UNSQUEEZED, 0, [1, 4, 5, 7])[0] == [image.shape[0] * image.strides[0], *image.strides]


def test_a_triangle_is_the_causal_mask():
    assert (patterned("a triangle", (2, 9, 9)) == np.tri(9, dtype=bool)).all()


@given(st.sampled_from(sorted(PATTERNS)), st.integers(1, 40), st.integers(1, 40))
def test_a_mask_for_softmax_keeps_its_pattern_and_something_in_each_row(pattern, rows, columns):
    mask = patterned(pattern, (rows, columns))
    kept = with_one_per_row(mask)
    assert kept.any(-1).all()
    assert (kept == mask)[mask.any(-1)].all()


@pytest.mark.parametrize(
    ("results", "changes", "verdict", "words"),
    [
        (9, {}, "pass", "Worst 0.5"),
        (9, {"results": 7, "refused": {"shape 0x3": 2}}, "pass", "torch refused 2"),
        (9, {"results": 6, "refused": {"shape 0x3": 3}}, "inconclusive", "required: 7"),
        (9, {"results": 8}, "inconclusive", "required: 9"),
        (2, {"results": 0, "refused": {"shape 0x3": 2}}, "inconclusive", "refused every call"),
        (9, {"results": 7, "refused": {"shape 0x3": 2}, "worst": 1.5}, "fail", "Worst 1.5"),
        (9, {"overwrote": "a stale out, the memory around out"}, "fail", "around out was changed"),
    ],
)
def test_only_the_refusals_that_were_approved_are_excused(results, changes, verdict, words):
    criterion = {"worst": 1, "typical": 1, "results": results, "may_refuse": 2, "flags": []}
    data = CPU | {"worst": 0.5, "typical": 0, "results": 9, "refused": {}} | changes
    assert_result(judge(criterion, data, {}), verdict, words)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"vary": "emtpy"}, "unknown variation 'emtpy'.*empty"),
        ({"vary": "shape 2x0"}, "none of the variations"),
        ({"vary": "mask"}, "none of the variations"),
        ({"without": "shape 9x9"}, "no variation is named 'shape 9x9'"),
        ({"precision": "int32"}, "no error bound"),
        ({"arguments": {"dim": 5}}, "cannot be computed"),
    ],
)
def test_a_test_that_makes_no_sense_is_refused_with_its_place(tmp_path, changes, message):
    with pytest.raises(InputError, match=f"protocol.yaml.*{message}"):
        cases(tmp_path, LARGEST | changes)


def test_the_library_gives_every_argument_of_every_floating_kernel_each_layout():
    given = defaultdict(set)
    for test in Protocol(locate("oq")).tests:
        if isinstance(test, VariationsTest) and "layout" in test.vary:
            for kernel in test.kernel:
                given[kernel].update(*test.arguments)
    floating = {name: KERNELS[name] for name in KERNELS if not re.match("int8|fp8|bitwise", name)}
    assert given == {name: set(kernel.arguments) for name, kernel in floating.items()}

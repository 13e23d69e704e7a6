"""The oracles themselves, against Python's own arithmetic. No torch runs here."""

import hashlib
import math
import struct
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from validation.agent.kernels import functions
from validation.agent.kernels.bounded import Rules, Value, gradients
from validation.agent.kernels.deviation import Bound, rounded_up
from validation.agent.kernels.distributions import DISTRIBUTIONS, statistics
from validation.agent.kernels.formats import FORMATS, decode, encode
from validation.agent.kernels.inputs import POOL, Draw
from validation.agent.kernels.layouts import LAYOUTS, arrange
from validation.agent.kernels.problem import Problem, digest
from validation.oq.kernels.matrix import solved


@given(st.floats(-65504, 65504))
def test_rounding_to_fp16_is_the_standard_librarys(x):
    assert FORMATS["fp16"].round(x) == struct.unpack("e", struct.pack("e", x))[0]


@given(st.floats(2.0**-100, 2.0**100))
def test_rounding_to_bf16_takes_the_nearest_and_ties_go_to_even(x):
    step = Fraction(2) ** (math.frexp(x)[1] - 8)
    below = Fraction(x) // step
    for value in (Fraction(x), (below + Fraction(1, 2)) * step):
        assert FORMATS["bf16"].round(float(value)) == round(value / step) * step


@pytest.mark.parametrize(
    ("name", "value", "bits"),
    [
        ("bf16", -2.0, 0xC000 - 2**16),
        ("fp8_e4m3", 448.0, 0x7E),
        ("fp8_e4m3", 2.0**-9, 1),
        ("fp8_e5m2", 57344.0, 0x7B),
    ],
)
def test_bits_are_those_of_the_formats_definitions(name, value, bits):
    dtype = FORMATS[name].dtype
    assert encode(np.array(value), dtype) == bits
    assert decode(encode(np.array(value), dtype), dtype) == value


def test_inputs_are_the_shake_128_stream_and_wrap_around_its_pool():
    stream = hashlib.shake_128(b"qualify kernels").digest(8 * POOL)
    start = int.from_bytes(hashlib.shake_128(b"label").digest(8), "little") % POOL
    drawn = Draw("label", FORMATS["fp64"], "plain", 0, False).uniform(2 * POOL + 5)
    for at in (0, 1, POOL - start - 1, POOL - start, 2 * POOL + 4):
        assert drawn[at] == (struct.unpack_from("<Q", stream, 8 * ((start + at) % POOL))[0] >> 11) / 2**53


@given(st.sampled_from(["fp32", "bf16", "fp16"]), st.integers(1, 4), st.integers(1, 300), st.integers(1, 4))
def test_a_known_answer_is_the_product_in_whole_numbers(precision, m, k, n):
    problem, digests = solved(Problem("matmul", precision, [m, k, n]))
    a, b = (x.astype(int).tolist() for x in problem.operands)
    product = [sum(a[i][t] * b[t][j] for t in range(k)) for i in range(m) for j in range(n)]
    assert max(map(abs, product)) <= 2 ** FORMATS[precision].bits
    text = f"{FORMATS[precision].dtype} [{m}, {n}]\n".encode() + struct.pack(f"<{m * n}d", *product)
    assert digests["output"] == hashlib.sha256(text).hexdigest()


def test_a_digest_tells_type_and_shape_but_not_the_sign_of_zero_or_nan():
    values = np.array([0.0, np.nan])
    assert digest([("float32", values)]) == digest([("float32", -values)])
    others = ("float32", values), ("float16", values), ("float32", values[None]), ("float32", values[::-1])
    assert len({digest([other]) for other in others}) == 4


@pytest.mark.parametrize(
    "formula",
    [
        lambda x: functions.softmax(x, -1),
        lambda x: functions.log_softmax(x, 0),
        lambda x: functions.tanh(x @ x.swap()),
        lambda x: functions.cumsum(functions.erf(x), 1) / (x * x).mean(),
        lambda x: x.take(np.array([0, 0, 5, -1])) * 3,
    ],
)
def test_gradients_agree_with_finite_differences(formula):
    rng = np.random.default_rng(0)
    at, direction = rng.normal(size=(2, 3, 4))
    leaf = Value(Rules(), at)
    output = formula(leaf)
    seed = rng.normal(size=output.shape)
    ahead, behind = (formula(Value(Rules(), at + step * direction)).v for step in (1e-6, -1e-6))
    slope = (gradients(output, seed, [leaf])[0].v * direction).sum()
    assert slope == pytest.approx(((ahead - behind) * seed).sum() / 2e-6, rel=1e-6)


@pytest.mark.parametrize("length", [7, 300, 5000])
@pytest.mark.parametrize("values", ["plain", "positive", "wide"])
def test_the_bound_admits_the_worst_order_of_fp32_sums_but_not_tf32(length, values):
    problem = Problem("matmul", "fp32", [9, length, 9], values)
    bound = Bound(problem.bounded()["output"][0])
    a, b = (x.astype(np.float32) for x in problem.operands)

    def share(a):
        one_by_one = np.cumsum(a[:, :, None] * b, 1, np.float32)[:, -1]
        shares, typical = bound.shares(one_by_one.astype(float))
        return max(shares.max(), typical)

    assert share(a) < 1 < share((a.view(np.int32) & -0x2000).view(np.float32))


@pytest.mark.parametrize("shape", [[2, 4099], [65, 1031]])
def test_the_bound_admits_cudas_softmax_gradient_but_not_one_without_its_sum(shape):
    problem = Problem("softmax", "fp16", shape, arguments={"dim": -1}, gradients=True)
    bound, powers = Bound(problem.bounded()["gradient"][0]), np.exp(problem.operands[0])
    saved = (powers / powers.sum(1, keepdims=True)).astype(np.float16).astype(np.float32)
    products = (problem.seed(tuple(shape)) * saved).astype(np.float16).astype(np.float32)

    def share(gradient):
        return bound.shares(gradient.astype(np.float16).astype(float))[0].max()

    assert share(products - saved * products.sum(1, keepdims=True)) < 1 < share(products)


@pytest.mark.parametrize("wrong", [np.nan, np.inf])
def test_a_result_that_is_not_finite_is_beyond_every_bound(wrong):
    expected = Problem("exp", "fp32", [70]).bounded()["output"][0]
    assert Bound(expected).shares(np.append(expected.v[:-1], wrong))[0][-1] == np.inf


@given(st.floats(1, 1e300, exclude_min=True))
def test_shortening_a_share_never_turns_an_excess_into_a_pass(share):
    assert rounded_up(share) > 1


@given(st.sampled_from(LAYOUTS), st.integers(0, 1), st.lists(st.integers(1, 4), max_size=4))
def test_no_layout_puts_two_elements_in_one_place(layout, number, shape):
    strides, _ = arrange(layout, number, shape)
    assert len({int(np.dot(index, strides)) for index in np.ndindex(*shape)}) == math.prod(shape)


def test_statistics_pass_numpys_generator_and_see_bias_and_repetition():
    rows = np.random.default_rng(0).normal(size=(3, 2**15))

    def scores(rows):
        return statistics(DISTRIBUTIONS["normal"], rows, 0)

    assert max(scores(rows).values()) < 8
    assert scores(rows + 0.05)["mean"] > 8
    assert scores(rows * 1.05)["variance"] > 8
    assert scores(rows[[0, 1, 0]])["correlation"] > 8

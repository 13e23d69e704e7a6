"""The `parity` kind: a model in each mode, against its full-precision reference."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from validation.oq.models.common import ERROR_METHOD, Data, judge_outputs, request, titled
from validation.schema.base import Text
from validation.schema.facts import Facts
from validation.schema.fields import OneOrMore
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, Condition, TestType
from validation.schema.results import Judgement, Reason, Verdict, decided, inconclusive
from validation.schema.workload import STACK_FACTS, ModelSource
from validation.schema.workload_tests import ModelTest
from validation.stats.limits import exactly, shown

Mode = Literal[
    "as-loaded", "fp32", "bf16", "fp16", "autocast-bf16", "autocast-fp16", "compile", "int8", "int4"
]
BUILTIN_SAMPLES = 11

# For the built-in models, whose 20 layers add independent errors. With fp32 sums of up to 144 terms that
# is sqrt(20 × 144) = 54 unit roundoffs; 512 leaves room for Winograd convolutions, and TF32 gives thousands.
# A 16-bit layer sums in fp32 and rounds about twice: sqrt(40) = 6 unit roundoffs; the limit is 12.
# Quantising rounds to steps of 1/127 (weights and activations) or 2/15 (weights) of the largest value, in
# up to 9 layers: about 0.03 and 0.2. The limits are three times that; the kernels have their own.
FP32, BF16, FP16 = 3e-5, 0.047, 0.0059
BUILTIN_LIMITS = {
    "as-loaded": FP32, "fp32": FP32, "compile": FP32, "int8": 0.09, "int4": 0.6,
    "bf16": BF16, "autocast-bf16": BF16, "fp16": FP16, "autocast-fp16": FP16,
}  # fmt: skip
# Against float64 on the same rounded operands. INT8 sums exactly, but a 16-bit model rounds the result;
# INT4 rounds weights and result to bf16. Both get 4 unit roundoffs of bf16 at most.
KERNEL_LIMIT = 0.016

# Where torch has what a mode needs.
_AMPERE = {"device.capability": ">=8.0"}
NEEDS: dict[str, tuple[Condition, Condition]] = {  # on a CPU, on a GPU
    "bf16": ({}, _AMPERE),
    "autocast-bf16": ({}, _AMPERE),
    "fp16": ({"package.torch": ">=2.3"}, {}),
    "autocast-fp16": ({"package.torch": ">=2.3"}, {}),
    "int8": ({"package.torch": ">=2.5"}, {"package.torch": ">=2.5", **_AMPERE}),
    "int4": ({"package.torch": ">=2.6"}, {"package.torch": ">=2.6", **_AMPERE}),
}


def _variants(mode: str) -> list[tuple[str, str, Condition]]:
    """Name, title and condition of a mode's cases."""
    if mode not in NEEDS:
        return [(mode, mode, {})]
    cpu, gpu = NEEDS[mode]
    return [
        (f"{mode}/cpu", f"{mode} on a CPU", {"device.type": "cpu", **cpu}),
        (f"{mode}/cuda", f"{mode} on a GPU", {"device.type": "cuda", **gpu}),
    ]


class ParityTest(ModelTest):
    modes: Annotated[tuple[Mode, ...], OneOrMore, Field(min_length=1)]
    max_error: Annotated[float, Field(ge=0, lt=1)] | None = None
    reference: Text | None = None  # an array of `data`
    reference_model: ModelSource | None = None
    batch_size: Annotated[int, Field(ge=1)] = 8

    def _reference(self, mode: str) -> str:
        if self.subject.model.builtin:
            if self.reference_model:
                raise ValueError("a built-in model has its own reference. Remove `reference_model`.")
            return "NumPy float64, at every layer" if mode != "compile" else "NumPy float64"
        if self.max_error is None:
            raise ValueError("only you know what error your model can bear. Add `max_error`.")
        if not self.subject.model.in_torch and mode != "as-loaded":
            what = "an ONNX model" if self.subject.model.onnx else "this model"
            raise ValueError(f"{what} runs as it was saved. Write `modes: as-loaded`.")
        if self.reference or self.reference_model:
            return "the stored reference" if self.reference else "the reference model"
        if self.subject.model.onnx:
            return "the unoptimised graph on the CPU"
        if mode in ("as-loaded", "fp32"):
            raise ValueError(f"in mode {mode} the model would be compared with itself. Add `reference`.")
        return "the same model in fp32"

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        roles = {"reference": self.reference} if self.reference else {}
        args, inputs = self.frozen_workload(freeze, BUILTIN_SAMPLES, **roles)
        other, files = self.reference_model.frozen(freeze) if self.reference_model else (None, ())
        for mode in self.modes:
            reference = self._reference(mode)
            limit = BUILTIN_LIMITS[mode] if self.max_error is None else self.max_error
            own = {
                "mode": mode,
                "batch_size": self.batch_size,
                "reference_model": other,
                "locate_above": limit,
            }
            asked = request(self, "parity", args | own, (*inputs, *files), fresh=mode == "compile")
            criterion = {"mode": mode, "limit": limit, "every_layer": reference.endswith("layer")}
            expected = f"Relative error at most {exactly(limit)} against {reference}"
            if mode in ("int8", "int4"):
                criterion["kernel_limit"] = KERNEL_LIMIT
                expected += f"; {exactly(KERNEL_LIMIT)} in each {mode} kernel"
            for name, title, when in _variants(mode):
                yield CaseDraft(criterion, expected, asked, name, titled(self, title), when)


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    limit, mode = criterion["limit"], criterion["mode"]
    if data["reference_not_finite"]:
        return decided(
            False, "NaN or infinity in the full-precision outputs", "Check the samples and weights."
        )
    if not data["applied"]:
        return inconclusive(Reason.NOT_MEASURED, f"Mode {mode} had no effect: nothing ran in it.")
    outputs = judge_outputs(data, limit)
    over = [(name, float(error)) for name, error in data["layers"] if not float(error) <= limit]
    if over:
        located = f"The first layer that diverges is {over[0][0]}, with error {shown(over[0][1], limit)}."
    else:
        located = f"No layer could be singled out. {data.get('not_located', '')}".strip()
    if outputs.verdict == Verdict.FAIL:
        return decided(False, outputs.actual, f"{outputs.detail} {located}")
    if criterion["every_layer"] and not data["layers"]:
        raise ValueError("no layer was compared")
    if criterion["every_layer"] and over:
        return decided(False, f"Relative error {shown(over[0][1], limit)} in layer {over[0][0]}", located)
    if "kernel_limit" not in criterion:
        return outputs
    error, bound = float(data["kernel_error"]), criterion["kernel_limit"]
    actual = f"{outputs.actual}; {shown(error, bound)} in {data['applied']} {mode} kernels"
    detail = f"The {mode} product of layer {data['kernel_layer']} is wrong."
    return decided(error <= bound, actual, detail, outputs.margin)


TEST_TYPE = TestType(
    name="parity",
    schema=ParityTest,
    judge=judge,
    method=(
        "A model runs in each stated mode, and its outputs are compared with a full-precision reference: "
        "NumPy float64 for a built-in model, otherwise the one that the expected result names. A mode that "
        f"had no effect cannot pass. {ERROR_METHOD} A failure names the first layer beyond the limit. INT8 "
        "and INT4 run the linear layers on torch's integer kernels, and each kernel is also compared with "
        "NumPy float64 on the same operands. Built-in models run without TF32."
    ),
    depends_on=STACK_FACTS,
)

"""Sound and deliberately wrong kernels, through the real agent and the real oracles."""

from dataclasses import dataclass
from pathlib import Path

from validation.judging.planning import step_name
from validation.judging.verdicts import judge
from validation.schema.facts import Inventory
from validation.schema.protocol import FrozenProtocol, Request
from validation.schema.results import Observation, Observations, Result, Verdict
from validation.schema.system import Target
from validation.selftest.checks import NotRunError, SelfCheck, SelfTestPart, frozen, only
from validation.target.session import Session, Step

_PRODUCT = "kernel: matmul, precision: fp32, entry_points: torch.matmul"
_ORACLES = {
    "Known answer": f"{_PRODUCT}, shape: 9x33x7, oracle: known_answer, layout: [contiguous, transposed], "
    "gradients: true",
    "Error bound": f"{_PRODUCT}, shape: 67x129x35, oracle: error_bound, values: positive",
    "Precision probe": "type: precision, kernel: matmul, precision: fp32, shape: 52x64x52",
    "Repeatability": f"type: repeatability, {_PRODUCT}, shape: 67x129x35, repeats: 4",
}
# Oracle, fault in `agent.kernels.spoiled`, and the fault in words.
_TRIALS = (
    ("Known answer", "none", "the sound kernel"),
    ("Known answer", "last_term_dropped", "the last term of each sum is dropped"),
    ("Known answer", "lowest_bit", "the lowest bit of one element is wrong"),
    ("Known answer", "strides_ignored", "an operand's strides are ignored"),
    ("Known answer", "gradient_doubled", "one gradient is doubled"),
    ("Error bound", "none", "the sound kernel"),
    ("Error bound", "one_element_off", "one element is 512 steps off"),
    ("Error bound", "slightly_large", "every element is 2 parts in a million too large"),
    ("Error bound", "not_a_number", "one row is NaN"),
    ("Error bound", "operand_overwritten", "an operand is overwritten"),
    ("Precision probe", "none", "the sound kernel"),
    ("Precision probe", "ten_bit_factors", "factors keep 10 fraction bits, as in TF32"),
    ("Repeatability", "none", "the sound kernel"),
    ("Repeatability", "every_other_call", "one bit differs in every other call"),
)


@dataclass(frozen=True)
class Trials:
    specifications: dict[str, FrozenProtocol]
    seen: dict[tuple[str, str], Observation]

    def result(self, oracle: str, fault: str) -> Result:
        specification, seen = self.specifications[oracle], self.seen[oracle, fault]
        if seen.failure:
            raise NotRunError(seen.message)
        steps = {step_name(only(specification.cases), "cpu"): seen}
        judged = judge(specification, ["cpu"], Inventory(facts={}), Observations(steps=steps))
        result: Result = only(judged.results)
        return result


def _prepare(folder: Path, target: Target) -> Trials:
    specifications = {oracle: frozen(folder, "oq", test) for oracle, test in _ORACLES.items()}
    steps = {}
    for oracle, fault, _ in _TRIALS:
        real = only(specifications[oracle].cases).request
        arguments = {"fault": fault, "op": real.op, "args": real.args}
        steps[oracle, fault] = Step(Request(op="kernels.spoiled:measure", args=arguments), "cpu")
    return Trials(specifications, dict(zip(steps, Session(target).run([*steps.values()]), strict=True)))


def _trial(oracle: str, fault: str, words: str) -> SelfCheck[Trials]:
    expected = Verdict.PASS if fault == "none" else Verdict.FAIL
    return SelfCheck(
        f"{oracle}: {words}", expected.value, lambda trials: trials.result(oracle, fault).verdict
    )


def _named_loss(trials: Trials) -> str:
    """That kernel also rounds wrongly, so its failure alone does not show that bits are counted."""
    return trials.result("Precision probe", "ten_bit_factors").detail.partition(".")[0]


def _digest(trials: Trials) -> str:
    return str(only(trials.specifications["Known answer"].cases).criterion["sha256"]["output"][:16])


PART = SelfTestPart(
    "KER",
    "Kernel oracles",
    "Each oracle passes a sound kernel, and fails a wrong one.",
    "The agent measures fp32 matrix products on the CPU, as in a run. For a wrong kernel, it wraps "
    "torch.matmul in its own process. The digest was computed beforehand with Python's integers and "
    "hashlib, without NumPy or torch.",
    _prepare,
    [
        SelfCheck("SHA-256 of the known answer, first 16 digits", "5e75bd079af9b8a4", _digest),
        *(_trial(*trial) for trial in _TRIALS),
        SelfCheck(
            "What the precision probe says of TF32", "Factors keep 10 fraction bits, not 23", _named_loss
        ),
    ],
)

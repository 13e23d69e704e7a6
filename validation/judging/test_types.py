"""Every type of test. A phase's first is the default `type` of its protocols."""

from validation.iq import fact
from validation.oq.kernels import memory
from validation.oq.kernels.judges import generators, huge, kernel, precision, repeatability, soak, variations
from validation.oq.models import compute_split, invariance, junit, language, outputs, own_check, parity, reads
from validation.oq.operators import audit, intended_use
from validation.pq.fabric import collective, links, scaling, traffic
from validation.pq.types import device, endpoint, generation, inference, manual, pipeline, training
from validation.regression import test_types as regression
from validation.regression.leaks import independence
from validation.regression.production import test_type as production
from validation.schema.protocol import Case, Phase, TestType

_KERNELS = (kernel, variations, precision, repeatability, soak, memory, huge, generators)
_MODELS = (
    parity,
    outputs,
    reads,
    invariance,
    compute_split,
    language,
    own_check,
    junit,
    independence,
    production,
)
_OPERATORS = (audit, intended_use)
_TIMED = (inference, generation, training, endpoint, pipeline, device)
_FABRIC = (collective, links, traffic, scaling)

TIMED: tuple[TestType, ...] = tuple(module.TEST_TYPE for module in _TIMED)
REGRESSION = regression.TEST_TYPES
BY_PHASE: dict[Phase, tuple[TestType, ...]] = {
    "iq": (fact.TEST_TYPE,),
    "oq": tuple(module.TEST_TYPE for module in (*_KERNELS, *_MODELS, *_OPERATORS)),
    "pq": (*TIMED, manual.TEST_TYPE, *(module.TEST_TYPE for module in _FABRIC), *REGRESSION),
}
TEST_TYPES = {test_type.name: test_type for phase in BY_PHASE.values() for test_type in phase}


def type_of(judge: str) -> TestType | None:
    return TEST_TYPES.get(judge.partition("/")[0])


def compares_outputs(case: Case) -> bool:
    return type_of(case.judge) is outputs.TEST_TYPE


def lists_reads(case: Case) -> bool:
    return type_of(case.judge) is reads.TEST_TYPE


def lists_use(case: Case) -> bool:
    return type_of(case.judge) is intended_use.TEST_TYPE

"""What a protocol may say about each type of test."""

from validation.oq.kernels import generators, huge, kernel, precision, repeatability, soak, variations
from validation.schema.protocol import Test, TestType

# These expand into cases with the agent's catalogue of kernels, which the verifier may not import.
_OF_KERNELS: dict[str, type[Test]] = {
    "kernel": kernel.KernelTest,
    "variations": variations.VariationsTest,
    "precision": precision.PrecisionTest,
    "repeatability": repeatability.RepeatabilityTest,
    "soak": soak.SoakTest,
    "huge_tensor": huge.HugeTest,
    "random": generators.RandomTest,
}


def schema_of(test_type: TestType) -> type[Test]:
    return test_type.schema or _OF_KERNELS[test_type.name]

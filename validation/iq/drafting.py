"""Drafts IQ tests from what a target is now."""

from collections.abc import Iterable, Iterator
from typing import Any

from validation.iq import catalogue
from validation.iq.evaluation import evaluate, unchecked
from validation.iq.fact import title_for
from validation.schema.facts import Facts, value_of

Draft = dict[str, Any]
GIB = 1 << 30
# Some images carry a patched TLS library. It computes no result; the report still shows it.
INTACT = {"one_of": ["none", {"matches": r"\S+ libssl\.so.*"}]}


def draft_tests(facts: Facts, loaded: Iterable[str]) -> dict[str, list[Draft]]:
    """Tests by subject. Of the Python packages, only those in `loaded` are pinned.

    A fault is not drafted into an expectation: the tests of soundness stay, and fail on an unsound target.
    Nothing identifying is pinned, since a protocol cannot be given pseudonyms.
    """
    groups = {
        "host": _host(facts),
        "software": _software(facts, sorted(loaded)),
        "accelerator": _accelerator(facts),
    }
    return {
        group: [
            test for test in tests if test and evaluate(test["fact"], test["expect"], facts).truth is not None
        ]
        for group, tests in groups.items()
    }


def _test(title: str, fact: str, expect: Any) -> Draft:
    return {"title": title_for(fact, expect, title), "fact": fact, "expect": expect}


def _pin(facts: Facts, name: str, title: str = "", shown_as: str = "") -> Draft:
    fact = facts.get(name)
    if fact is None or fact.value is None or fact.identifying:
        return {}
    value = fact.value
    expect: Any = value if isinstance(value, list | bool) else f"{value} {fact.unit or ''}".strip()
    try:
        plain = evaluate(name, expect, facts).truth and expect not in ("present", "absent")
    except ValueError:
        plain = False
    return _test(title, shown_as or name, expect if plain else {"equals": str(value)})


def _memory(facts: Facts, names: list[str], title: str, shown_as: str) -> Draft:
    sizes = [size for name in names if isinstance(size := value_of(facts, name), int)]
    # What firmware and the kernel reserve varies, so the floor lies a little lower.
    floor = int(min(sizes, default=0) * 0.98) // GIB
    return _test(title, shown_as, f">={floor} GiB") if floor else {}


def _host(facts: Facts) -> Iterator[Draft]:
    for name in ("host.model", "host.bios.version", "host.silicon", "cpu.model", "cpu.architecture"):
        yield _pin(facts, name)
    if cpus := value_of(facts, "cpu.available"):
        yield _test("Logical CPUs available", "cpu.available", f">={cpus}")
    yield _memory(facts, ["host.memory"], "Memory", "host.memory")
    image = "container.content" if "container.content" in facts else "container.digest"
    for name in ("os.name", "kernel.release", image, "container.declared_digest"):
        yield _pin(facts, name)


def _software(facts: Facts, loaded: list[str]) -> Iterator[Draft]:
    yield _pin(facts, "python.version")
    for name in loaded:
        yield _pin(facts, catalogue.normalised(f"package.{name}"))
    yield _pin(facts, "torch.backend")
    if loaded:
        yield _test("No other code hides these packages", "packages.shadowed", {"excludes": loaded})
    if hashed := [name for name in loaded if not unchecked(name, facts)]:
        yield _test(
            "These packages' files match their recorded hashes", "packages.damaged", {"excludes": hashed}
        )
    yield _test(
        "Loaded system libraries, libssl aside, match their recorded hashes", "loaded.altered", INTACT
    )
    yield _pin(facts, "python.startup", "Only known code runs at start-up")
    for name in ("torch.default.matmul_precision", "torch.default.deterministic"):
        yield _pin(facts, name)


def _every_gpu(facts: Facts, count: int, detail: str) -> Iterator[Draft]:
    names = [f"gpu.{index}.{detail}" for index in range(count)]
    if all(value_of(facts, name) == value_of(facts, names[0]) for name in names):
        yield _pin(facts, names[0], shown_as=f"gpu.*.{detail}")
    else:
        for index, name in enumerate(names):
            yield _pin(facts, name, f"{catalogue.title_of(name)} (GPU {index})")


def _accelerator(facts: Facts) -> Iterator[Draft]:
    count = value_of(facts, "gpu.count")
    if not isinstance(count, int) or not count:
        return
    yield _pin(facts, "gpu.count", "Number of GPUs")
    for detail in ("name", "vbios", "ecc.enabled", "mig.enabled", "power.limit"):
        yield from _every_gpu(facts, count, detail)
    yield _memory(facts, [f"gpu.{index}.memory" for index in range(count)], "GPU memory", "gpu.*.memory")
    yield _test("No GPU reports a memory fault", "gpu.*.memory_faults", "none")
    for name in ("nvidia.driver", "amd.driver", "cuda.runtime", "rocm.hip"):
        yield _pin(facts, name)
    for library, title in (
        ("cudnn", "cuDNN"),
        ("cublas", "cuBLAS"),
        ("miopen", "MIOpen"),
        ("rocblas", "rocBLAS"),
    ):
        yield _pin(facts, f"library.{library}.version", f"{title} as loaded")
    if value_of(facts, "cuda.runtime"):
        yield _test(
            "The driver supports torch's CUDA runtime", "cuda.driver", {"compatible_with": "cuda.runtime"}
        )
    if value_of(facts, "torch.device.count"):
        yield _pin(facts, "torch.device.count")
        yield _test("torch has kernels for each GPU", "torch.device.*.kernels", ["native", "ptx"])
        yield _pin(facts, "torch.default.cudnn_tf32")

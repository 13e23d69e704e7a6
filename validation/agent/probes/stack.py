"""NumPy and torch as they import: build, untouched defaults and devices.

No GPU context is made, so a busy or full card gives the same facts as an idle one.
"""

from __future__ import annotations

import ctypes
import importlib
import re
import sys
import uuid
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from . import libraries
from .report import FactReporter, UnreadableError, cause_of, scrubbed

_TEGRA = {53, 62, 72, 87, 101}  # they share no machine code with the cards of their generation


def probe(report: FactReporter) -> None:
    _import(report, "numpy")
    failure = _import(report, "torch")
    try:
        if failure:
            raise UnreadableError(failure)
        torch = sys.modules["torch"]
        backend = "rocm" if getattr(torch.version, "hip", None) else "cuda" if torch.version.cuda else "cpu"
        report.put("torch.backend", backend, "torch.version")
        _build(report, torch, backend)
        _defaults(report, torch)
        _devices(report, torch, backend)
    finally:
        if not failure or failure.startswith("Not installed"):
            libraries.share_loaded(report)


def _import(report: FactReporter, module: str) -> str | None:
    """Returns why the import failed."""
    failure = report.skip.get(f"{module}.version")

    def version() -> str:
        nonlocal failure
        try:
            return str(importlib.import_module(module).__version__)
        except (Exception, SystemExit) as error:
            lacking = isinstance(error, ModuleNotFoundError) and error.name == module
            failure = f"Not installed: the target lacks {module}." if lacking else cause_of(error)
            raise UnreadableError(failure) from error

    report.read(f"{module}.version", f"import {module}", version)
    return failure


def _build(report: FactReporter, torch: Any, backend: str) -> None:
    def configured(pattern: str) -> Callable[[], str | None]:
        return lambda: next(iter(re.findall(pattern, torch.__config__.show())), None)

    report.read("torch.commit", "torch.version", lambda: torch.version.git_version)
    report.read("torch.blas", "torch.__config__", configured(r"BLAS_INFO=(\w+)"))
    report.read("torch.mkl", "torch.__config__", configured(r"Math Kernel Library Version (\d[\d.]*)"))
    report.read("torch.onednn", "torch.__config__", configured(r"(?:MKL-DNN|oneDNN) v(\d[\d.]*)"))
    report.read("torch.cpu_capability", "torch.__config__", configured(r"CPU capability usage: (.+)"))
    report.read("torch.threads", "torch.get_num_threads", lambda: torch.get_num_threads())
    if backend == "cpu":
        return
    report.read("torch.architectures", "torch's build flags", lambda: _architectures(torch))
    if backend == "rocm":
        report.put("rocm.hip", torch.version.hip, "torch.version")
    else:
        report.put("cuda.runtime", torch.version.cuda, "torch.version")
        # Not torch.backends.cudnn.version(), which raises just when another cuDNN was loaded.
        report.read("torch.cudnn", "torch's build flags", lambda: _built_cudnn(torch))


def _built_cudnn(torch: Any) -> str | None:
    cudnn = getattr(torch._C, "_cudnn", None)
    return ".".join(map(str, cudnn.getCompileVersion())) if cudnn else None


def _architectures(torch: Any) -> list[str]:
    return (torch._C._cuda_getArchFlags() or "").split()


def _defaults(report: FactReporter, torch: Any) -> None:
    readers: dict[str, Callable[[], Any]] = {
        "dtype": lambda: str(torch.get_default_dtype()).replace("torch.", ""),
        "matmul_precision": lambda: torch.get_float32_matmul_precision(),
        "matmul_tf32": lambda: torch.backends.cuda.matmul.allow_tf32,
        "cudnn_tf32": lambda: torch.backends.cudnn.allow_tf32,
        "fp16_reduction": lambda: torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction,
        "bf16_reduction": lambda: torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction,
        "deterministic": lambda: torch.are_deterministic_algorithms_enabled(),
        "cudnn_deterministic": lambda: torch.backends.cudnn.deterministic,
        "cudnn_benchmark": lambda: torch.backends.cudnn.benchmark,
        # A library built with -ffast-math sets this for the whole process as it loads.
        "flush_denormal": lambda: sys.float_info.min / 2 == 0,
    }
    for name, reader in readers.items():
        report.read(f"torch.default.{name}", "torch, straight after its import", reader)


def kernels_for(architecture: str, built: Sequence[str]) -> str:
    """Machine code runs on later minor versions; PTX is compiled for any later GPU; "a" binds to one."""
    if not architecture.startswith("sm_"):
        names = {name.partition(":")[0] for name in built}
        family = {f"{architecture[:-2]}-generic", f"{architecture[:-2]}-{architecture[-2:-1]}-generic"}
        generic = family & names and not re.fullmatch(r"gfx9(08|0a|[45].)", architecture)
        return (
            "native"
            if architecture in names
            or generic
            or ("gfx9-4-generic" in names and architecture in ("gfx942", "gfx950"))
            else "none"
        )
    device = int(architecture[3:])
    usable = set()
    for name in built:
        if match := re.fullmatch(r"(sm|compute)_(\d+)([af]?)", name):
            kind, number, suffix = match[1], int(match[2]), match[3]
            any_later = kind == "compute" and not suffix
            akin = number // 10 == device // 10 and not {number, device} & _TEGRA
            renamed = (number, device) == (101, 110)
            if number == device or renamed or (number < device and suffix != "a" and (any_later or akin)):
                usable.add(kind)
    return "native" if "sm" in usable else "ptx" if usable else "none"


def _uuid(properties: Any, index: int, backend: str) -> str:
    if hasattr(properties, "uuid"):
        return f"GPU-{properties.uuid}"
    if backend == "cuda":  # torch before 2.5 does not tell, but the driver numbers devices as torch does
        driver, device, raw = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(), ctypes.create_string_buffer(16)
        if not driver.cuDeviceGet(ctypes.byref(device), index) and not driver.cuDeviceGetUuid(raw, device):
            return f"GPU-{uuid.UUID(bytes=raw.raw)}"
    raise UnreadableError("Not supported: this torch tells no UUID.")


def _devices(report: FactReporter, torch: Any, backend: str) -> None:
    source = "torch.cuda"
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        count = report.read(
            "torch.device.count",
            source,
            lambda: torch.cuda.device_count() if backend != "cpu" and torch.cuda.is_available() else 0,
        )
    if count == 0 and caught:
        report.put("torch.device.count", 0, source, reason=scrubbed(str(caught[0].message)))
    for index in range(count or 0):
        _device(report, torch, backend, index)


def _device(report: FactReporter, torch: Any, backend: str, index: int) -> None:
    def architecture(properties: Any) -> str:
        if backend == "rocm":
            return str(properties.gcnArchName).partition(":")[0]
        return f"sm_{properties.major}{properties.minor}"

    readers: dict[str, Callable[[Any], Any]] = {
        "name": lambda properties: properties.name,
        "uuid": lambda properties: _uuid(properties, index, backend),
        "capability": lambda properties: f"{properties.major}.{properties.minor}",
        "memory": lambda properties: properties.total_memory,
        "architecture": architecture,
        "kernels": lambda properties: kernels_for(architecture(properties), _architectures(torch)),
    }
    for name, reader in readers.items():
        report.read(
            f"torch.device.{index}.{name}",
            "torch.cuda.get_device_properties",
            lambda reader=reader: reader(torch.cuda.get_device_properties(index)),  # type: ignore[misc]
        )

"""The files that this process has loaded, and what the numerical libraries among them say they are."""

from __future__ import annotations

import ctypes
import functools
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .report import FactReporter, UnreadableError

PATTERNS = {
    "cuda": r"libcuda",
    "cudart": r"libcudart",
    "cudnn": r"libcudnn",
    "cublas": r"libcublas",
    "nccl": r"libnccl",
    "hip": r"libamdhip64",
    "miopen": r"libMIOpen",
    "rocblas": r"librocblas",
    "rccl": r"librccl",
    "openblas": r"lib(scipy_)?openblas[\w.-]*?",
    "mkl": r"libmkl_(rt|core|(intel|gf)_i?lp64)",  # the core does not tell its version
    "blas": r"lib(c?blas|blis|flexiblas|nvpl_blas\w*|armpl\w*)",
    "openmp": r"lib(gomp|omp|iomp5)",
    "torch": r"libtorch_cpu",  # in wheels, MKL and oneDNN are linked into it
}


def mapped(data: bool = False) -> list[str]:
    """Files mapped as code, or as `data` too. Character sets follow the shell, and are left out."""
    paths = set()
    for line in os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines():
        fields = line.split(None, 5)
        if len(fields) == 6 and (data or "x" in fields[1]) and fields[5].startswith("/"):
            paths.add(fields[5])
    return sorted(path for path in paths if "/gconv/" not in path and Path(path).is_file())


def modules() -> dict[str, str]:
    """The file of each imported module. A lazy module is not woken by asking."""
    by_file = {}
    for name, module in list(sys.modules.items()):
        try:
            file = object.__getattribute__(module, "__dict__").get("__file__")
        except AttributeError:
            continue
        if isinstance(file, str) and file.startswith("/"):
            by_file[file] = name
    return by_file


def _number(library: Any, function: str, *before: int) -> int:
    number = ctypes.c_int()
    if status := getattr(library, function)(*before, ctypes.byref(number)):
        raise UnreadableError(f"Raised: {function} returned {status}.")
    return number.value


def _cudnn(library: Any) -> str:
    number = int(library.cudnnGetVersion())
    major, rest = divmod(number, 1000 if number < 10000 else 10000)
    return f"{major}.{rest // 100}.{rest % 100}"


def _nccl(library: Any) -> str:
    number = _number(library, "ncclGetVersion")
    major, rest = divmod(number, 1000 if number < 10000 else 10000)
    return f"{major}.{rest // 100}.{rest % 100}"


def _cudart(library: Any) -> str:
    number = _number(library, "cudaRuntimeGetVersion")
    return f"{number // 1000}.{number % 1000 // 10}"


def _hip(library: Any) -> str:
    number = _number(library, "hipRuntimeGetVersion")
    return f"{number // 10**7}.{number // 10**5 % 100}.{number % 10**5}"


def _miopen(library: Any) -> str:
    parts = [ctypes.c_size_t() for _ in range(3)]
    if status := library.miopenGetVersion(*map(ctypes.byref, parts)):
        raise UnreadableError(f"Raised: miopenGetVersion returned {status}.")
    return ".".join(str(part.value) for part in parts)


def _written(function: str, library: Any) -> str:
    buffer = ctypes.create_string_buffer(256)
    getattr(library, function)(buffer, ctypes.c_size_t(len(buffer)))
    return str(re.findall(r"\d+\.\d[\w.-]*", buffer.value.decode())[0]).removesuffix("-Product")


def _openblas(library: Any) -> str:
    names = [f"{start}openblas_get_config{end}" for start in ("", "scipy_") for end in ("", "64_")]
    function = getattr(library, next((name for name in names if hasattr(library, name)), names[0]))
    function.restype = ctypes.c_char_p
    return str(function().decode().split()[1])


_VERSIONS: dict[str, Callable[[Any], str]] = {
    "cudart": _cudart,
    "cudnn": _cudnn,
    "cublas": lambda library: ".".join(str(_number(library, "cublasGetProperty", part)) for part in range(3)),
    "nccl": _nccl,
    "hip": _hip,
    "miopen": _miopen,
    "rocblas": functools.partial(_written, "rocblas_get_version_string"),
    "rccl": _nccl,
    "openblas": _openblas,
    "mkl": functools.partial(_written, "MKL_Get_Version_String"),
}


def _version(name: str, paths: list[str]) -> str:
    handles = [ctypes.CDLL(path, os.RTLD_NOLOAD | os.RTLD_LAZY) for path in paths]
    if name == "mkl":
        handles = [handle for handle in handles if hasattr(handle, "MKL_Get_Version_String")] or handles
    try:
        return ", ".join(sorted({_VERSIONS[name](handle) for handle in handles}))
    except AttributeError as error:
        raise UnreadableError("Not supported: the library tells no version.") from error


def share_loaded(report: FactReporter) -> None:
    files = mapped()
    known = {}
    for name, pattern in PATTERNS.items():
        wanted = re.compile(rf"{pattern}(-[0-9a-f]{{8}})*\.so(\..*)?")
        if paths := [path for path in files if wanted.fullmatch(path.rpartition("/")[2])]:
            known[name] = paths
            if name in _VERSIONS:
                report.read(
                    f"library.{name}.version", "the loaded library", functools.partial(_version, name, paths)
                )
    # Read again: cuDNN loads its main part only when it is first called.
    report.tell(shared={"libraries": known, "mapped": mapped(), "modules": modules()})

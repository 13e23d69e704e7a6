"""Every fact that an inventory can hold: its meaning, its role, and how its values compare.

In a name, `N` stands for an index and `NAME` for any text.
"""

import functools
import re
from dataclasses import dataclass
from typing import Literal

from validation.portable.fact_names import package_name
from validation.schema.errors import suggest

Role = Literal["configuration", "health", "context"]
HEALTH: Role = "health"
CONTEXT: Role = "context"


@dataclass(frozen=True)
class FactDefinition:
    meaning: str
    form: str = "text"  # text, number, flag, list, digest, or a scheme in `versions.SCHEMES`
    role: Role = "configuration"
    unit: str | None = None
    identifying: bool = False
    choices: tuple[str, ...] = ()  # every value that it can have, so that a misspelt one is refused
    denial: str = ""  # what a flag means when it is false


def _flag(meaning: str, denial: str, role: Role = "configuration") -> FactDefinition:
    return FactDefinition(meaning, "flag", role, denial=denial)


E = FactDefinition
LIBRARIES = (
    *("cuda", "cudart", "cudnn", "cublas", "nccl", "hip", "miopen", "rocblas", "rccl"),
    *("openblas", "mkl", "blas", "openmp", "torch"),
)

# By the probe that reads them, which tells a fact that is absent from one that was not reached.
BY_PROBE: dict[str, dict[str, FactDefinition]] = {
    "host": {
        "host.name": E("Host name", identifying=True),
        "host.maker": E("Maker of the machine"),
        "host.model": E("Model of the machine"),
        "host.serial": E("Serial number of the machine", identifying=True),
        "host.bios.vendor": E("BIOS vendor"),
        "host.bios.version": E("BIOS version", "version"),
        "host.bios.date": E("BIOS date"),
        "host.bmc.version": E("BMC firmware version", "version"),
        "host.silicon": E("Silicon", choices=("real", "virtual", "emulated")),
        "host.hypervisor": E("Hypervisor or emulator"),
        "host.memory": E("Usable memory", "number", HEALTH, "B"),
        "host.memory_rounded": E("Installed memory to the nearest GiB", "number", unit="B"),
        "host.numa": E("NUMA nodes and their CPUs", "list"),
        "cpu.model": E("CPU model"),
        "cpu.architecture": E("CPU architecture"),
        "cpu.microcode": E("CPU microcode", "hex"),
        "cpu.flags": E("CPU instruction sets and features", "list"),
        "cpu.sockets": E("CPU sockets", "number"),
        "cpu.cores": E("CPU cores", "number"),
        "cpu.threads": E("Logical CPUs", "number"),
        "cpu.available": E("Logical CPUs that the process may use", "number"),
        "cpu.governor": E("CPU frequency governor"),
    },
    "os": {
        "os.name": E("Operating system"),
        "os.id": E("Distribution"),
        "os.version": E("Distribution's version", "version"),
        "os.libc": E("C library version", "version"),
        "kernel.release": E("Kernel release", "kernel"),
        "kernel.cmdline": E("Kernel command line", role=CONTEXT, identifying=True),
        "kernel.parameters": E("Kernel parameters, without disks and addresses", "list"),
        "kernel.hugepages": E("Transparent huge pages"),
        "cgroup.memory_limit": E("Control group's memory limit", "number", unit="B"),
        "cgroup.cpu_limit": E("Control group's limit in CPUs", "number"),
        "clock.synchronised": _flag("Clock is synchronised", "Clock is not synchronised", HEALTH),
        "container.runtime": E("Container runtime, or none"),
        "container.image": E("Container image as named", role=CONTEXT, identifying=True),
        "container.digest": E("Image digest, observed at launch", "digest"),
        "container.content": E("Digest of a Docker or Podman image's layers and settings", "digest"),
        "container.registry_digests": E("Image's digests in registries", "list", CONTEXT),
        "container.declared_digest": E("Image digest, declared and not observed", "digest"),
    },
    "adapters": {
        "pci.gpus": E("Display and accelerator devices on the PCI bus", "list"),
        "network.count": E("Network adapters", "number"),
        "network.N.device": E("Network adapter's PCI vendor and device"),
        "network.N.driver": E("Network adapter's driver"),
        "network.N.firmware": E("Network adapter's firmware", "version"),
        "network.N.address": E("Network adapter's MAC address", role=CONTEXT, identifying=True),
        "network.N.speed": E("Network link speed", "number", HEALTH, "Mb/s"),
        "infiniband.count": E("InfiniBand adapters", "number"),
        "infiniband.N.model": E("InfiniBand adapter's model"),
        "infiniband.N.board": E("InfiniBand adapter's board"),
        "infiniband.N.firmware": E("InfiniBand adapter's firmware", "version"),
        "infiniband.N.guid": E("InfiniBand adapter's GUID", identifying=True),
        "infiniband.N.ports": E("InfiniBand ports: state and rate", "list", HEALTH),
    },
    "nvidia": {
        "nvidia.status": E("State of the NVIDIA driver", role=HEALTH),
        "nvidia.driver": E("NVIDIA driver", "version"),
        "nvidia.nvml": E("NVML version", "version"),
        "nvidia.kernel_module": E("NVIDIA kernel module as loaded", "version"),
        "nvidia.kernel_module_type": E("NVIDIA kernel module: open or proprietary"),
        "cuda.driver": E("Highest CUDA version of the driver", "cuda"),
    },
    "amd": {
        "amd.status": E("State of the AMD driver", role=HEALTH),
        "amd.driver": E("amdgpu driver", "version"),
        "amd.smi": E("AMD SMI library version", "version"),
    },
    "gpu": {
        "gpu.count": E("GPUs that the drivers offer", "number"),
        "gpu.N.vendor": E("GPU vendor", choices=("NVIDIA", "AMD")),
        "gpu.N.name": E("GPU model"),
        "gpu.N.uuid": E("GPU UUID", identifying=True),
        "gpu.N.serial": E("GPU serial number", identifying=True),
        "gpu.N.part_number": E("GPU board part number"),
        "gpu.N.capability": E("GPU compute capability", "version"),
        "gpu.N.architecture": E("GPU architecture"),
        "gpu.N.memory": E("GPU memory", "number", unit="B"),
        "gpu.N.vbios": E("GPU VBIOS", "vbios"),
        "gpu.N.inforom.image": E("InfoROM image"),
        "gpu.N.inforom.oem": E("InfoROM OEM object", "version"),
        "gpu.N.inforom.ecc": E("InfoROM ECC object", "version"),
        "gpu.N.inforom.power": E("InfoROM power object", "version"),
        "gpu.N.gsp_firmware": E("GSP firmware", "version"),
        "gpu.N.firmware": E("Firmware of an AMD GPU's blocks", "list"),
        "gpu.N.virtualisation": E("GPU virtualisation"),
        "gpu.N.compute_mode": E("GPU compute mode"),
        "gpu.N.persistence": _flag("GPU persistence mode", "GPU persistence mode is off", CONTEXT),
        "gpu.N.ecc.enabled": _flag("ECC is enabled", "ECC is disabled"),
        "gpu.N.ecc.enabled_after_reset": _flag(
            "ECC is enabled after the next reset", "ECC is disabled after the next reset"
        ),
        "gpu.N.ecc.corrected": E("Corrected ECC errors since the driver loaded", "number", HEALTH),
        "gpu.N.ecc.uncorrected": E("Uncorrected ECC errors since the driver loaded", "number", HEALTH),
        "gpu.N.ecc.deferred": E("AMD's uncorrectable ECC errors in data not yet used", "number", HEALTH),
        "gpu.N.ecc.lifetime_corrected": E("Corrected ECC errors ever", "number", HEALTH),
        "gpu.N.ecc.lifetime_uncorrected": E("Uncorrected ECC errors ever", "number", HEALTH),
        "gpu.N.retired_pages.count": E("Retired memory pages", "number", HEALTH),
        "gpu.N.retired_pages.pending": _flag("A page awaits retirement", "No page awaits retirement", HEALTH),
        "gpu.N.retired_pages.failed": _flag(
            "A page could not be retired", "No page has failed to retire", HEALTH
        ),
        "gpu.N.remapped_rows.corrected": E("Rows remapped for corrected errors", "number", HEALTH),
        "gpu.N.remapped_rows.uncorrected": E("Rows remapped for uncorrected errors", "number", HEALTH),
        "gpu.N.remapped_rows.pending": _flag("A row awaits remapping", "No row awaits remapping", HEALTH),
        "gpu.N.remapped_rows.failed": _flag(
            "A row could not be remapped", "No row has failed to remap", HEALTH
        ),
        "gpu.N.memory_faults": E("GPU memory faults that need action", "list", HEALTH),
        "gpu.N.mig.enabled": _flag("MIG is enabled", "MIG is disabled"),
        "gpu.N.mig.devices": E("MIG devices", "list"),
        "gpu.N.mig.uuids": E("UUIDs of the MIG devices", "list", CONTEXT, identifying=True),
        "gpu.N.partition.compute": E("AMD compute partition"),
        "gpu.N.partition.memory": E("AMD memory partition"),
        "gpu.N.power.limit": E("GPU power limit", "number", unit="W"),
        "gpu.N.power.default_limit": E("GPU's default power limit", "number", unit="W"),
        "gpu.N.power.enforced_limit": E("GPU power limit now enforced", "number", HEALTH, "W"),
        "gpu.N.clock.max": E("Highest GPU core clock", "number", unit="MHz"),
        "gpu.N.clock.max_memory": E("Highest GPU memory clock", "number", unit="MHz"),
        "gpu.N.clock.application": E("GPU application clock", "number", unit="MHz"),
        "gpu.N.temperature": E("GPU temperature", "number", HEALTH, "°C"),
        "gpu.N.pcie.address": E("GPU's PCI address"),
        "gpu.N.pcie.device": E("GPU's PCI vendor and device"),
        "gpu.N.pcie.generation": E("PCIe generation now; falls when idle", "number", HEALTH),
        "gpu.N.pcie.width": E("PCIe lanes now", "number", HEALTH),
        "gpu.N.pcie.max_generation": E("Highest PCIe generation", "number"),
        "gpu.N.pcie.max_width": E("Most PCIe lanes", "number"),
        "gpu.N.pcie.replays": E("PCIe replays", "number", HEALTH),
        "gpu.N.numa_node": E("GPU's NUMA node", "number"),
        "gpu.N.nvlink.active": E("Active NVLinks", "number"),
        "gpu.N.nvlink.peers": E("Far end of each active NVLink", "list"),
        "gpu.N.topology": E("Path to each other GPU", "list"),
    },
    "python": {
        "python.version": E("Python version", "python"),
        "python.implementation": E("Python implementation"),
        "python.prefix": E("Python environment's folder", role=CONTEXT, identifying=True),
        "python.extra_variables": E("Variables that protocols add to the allow-list", "list", CONTEXT),
        "env.NAME": E("Environment variable"),
        "package.NAME": E("Python package", "python"),
        "imported.NAME": E("The package that importing this module gives, where two installed it"),
        "packages.duplicate": E("Python packages installed more than once", "list"),
        "packages.shadowed": E("Python packages hidden by other code", "list"),
        "packages.editable": E("Editable Python packages", "list"),
        "startup.NAME": E("Code that runs at start-up", "digest"),
        "python.startup": E("Files that run at start-up", "list"),
    },
    "system": {
        "conda.NAME": E("conda package", "conda"),
        "dpkg.NAME": E("Debian package", "debian"),
        "rpm.NAME": E("RPM package", "rpm"),
        "cuda.toolkit": E("CUDA toolkit", "cuda"),
        "rocm.version": E("ROCm installation", "version"),
    },
    "files": {
        "python.sha256": E("Interpreter and standard library", "digest"),
        "files.NAME": E("Installed files of Python package", "digest"),
        "packages.altered": E("Installed files that differ from their recorded hashes", "list"),
        "packages.missing": E("Installed files that are missing", "list"),
        "packages.damaged": E("Packages with altered or missing files", "list"),
        "packages.unrecorded": E("Python packages without recorded hashes", "list"),
        "packages.files_checked": E("Installed files checked", "number", CONTEXT),
    },
    "torch": {
        "numpy.version": E("NumPy as imported", "python"),
        "torch.version": E("torch as imported", "python"),
        "torch.commit": E("torch's source commit"),
        "torch.backend": E("torch's backend", choices=("cpu", "cuda", "rocm")),
        "torch.blas": E("BLAS that torch was built with"),
        "torch.mkl": E("MKL in torch", "version"),
        "torch.onednn": E("oneDNN in torch", "version"),
        "torch.cpu_capability": E("Instruction set that torch uses"),
        "torch.threads": E("torch's default number of threads", "number"),
        "torch.architectures": E("GPU architectures that torch was built for", "list"),
        "torch.cudnn": E("cuDNN that torch was built with", "cudnn"),
        "cuda.runtime": E("CUDA runtime that torch was built with", "cuda"),
        "rocm.hip": E("HIP that torch was built with", "version"),
        "torch.default.dtype": E("Default floating-point type"),
        "torch.default.matmul_precision": E("Default precision of fp32 products"),
        "torch.default.matmul_tf32": _flag("TF32 is allowed in products", "TF32 is not allowed in products"),
        "torch.default.cudnn_tf32": _flag(
            "TF32 is allowed in convolutions", "TF32 is not allowed in convolutions"
        ),
        "torch.default.fp16_reduction": _flag(
            "fp16 products may accumulate in fp16", "fp16 products do not accumulate in fp16"
        ),
        "torch.default.bf16_reduction": _flag(
            "bf16 products may accumulate in bf16", "bf16 products do not accumulate in bf16"
        ),
        "torch.default.deterministic": _flag(
            "Only deterministic algorithms are used", "Nondeterministic algorithms are allowed"
        ),
        "torch.default.cudnn_deterministic": _flag("cuDNN is deterministic", "cuDNN may be nondeterministic"),
        "torch.default.cudnn_benchmark": _flag(
            "cuDNN chooses algorithms by timing", "cuDNN does not choose algorithms by timing"
        ),
        "torch.default.flush_denormal": _flag(
            "The CPU flushes subnormal numbers to zero", "The CPU keeps subnormal numbers"
        ),
        "torch.device.count": E("GPUs that torch can use", "number"),
        "torch.device.N.name": E("Model of torch's device"),
        "torch.device.N.uuid": E("UUID of torch's device", identifying=True),
        "torch.device.N.gpu": E("Index in gpu.N of torch's device", "number"),
        "torch.device.N.capability": E("Compute capability of torch's device", "version"),
        "torch.device.N.architecture": E("Architecture of torch's device"),
        "torch.device.N.memory": E("Memory of torch's device", "number", unit="B"),
        "torch.device.N.kernels": E("torch's kernels for the device", choices=("native", "ptx", "none")),
    },
    "loaded": {
        "library.cudnn.version": E("cuDNN as loaded", "cudnn"),
        "library.NAME.version": E("Version of loaded library", "version"),
        "library.NAME.path": E("Path of loaded library", role=CONTEXT),
        "library.NAME.sha256": E("Content of loaded library", "digest"),
        "loaded.distributions": E("Python packages that torch and NumPy load", "list", CONTEXT),
        "loaded.system_packages": E("System packages that torch and NumPy load", "list", CONTEXT),
        "loaded.altered": E("Loaded system files that differ from their recorded hashes", "list"),
        "loaded.unowned": E("Loaded files that no package owns", "list"),
        "unowned.NAME": E("Loaded file that no package owns", "digest"),
    },
    "site": {
        "site.NAME": E("Site fact"),
        "artifact.NAME": E("Model, engine or data", "digest"),
    },
    "inventory": {"probe.NAME": _flag("Probe ran to its end", "Probe stopped early", HEALTH)},
}
# What a condition may also name: the device that a case would run on.
DEVICE = {
    "device.type": E("Device type; a ROCm GPU is cuda too", choices=("cpu", "cuda")),
    "device.name": E("Device's model"),
    "device.uuid": E("Device's UUID"),
    "device.capability": E("Device's compute capability", "version"),
    "device.memory": E("Device's memory", "number", unit="B"),
}
ENTRIES = {name: entry for entries in BY_PROBE.values() for name, entry in entries.items()} | DEVICE
PROBE_OF = {name: probe for probe, entries in BY_PROBE.items() for name in entries}
PACKAGE_LISTS = {name for name in ENTRIES if name.startswith("packages.")} | {"loaded.distributions"}
_INDEX = re.compile(r"^(gpu|network|infiniband|torch\.device)\.(0|[1-9]\d*|\*)(?=\.)")


@functools.lru_cache(maxsize=1 << 14)
def pattern_of(name: str) -> str | None:
    """The catalogue's name for a fact, or for a name with `*`."""
    if re.search(r"\.N\.|\.NAME\b", name) and name in ENTRIES:
        return None
    indexed = _INDEX.sub(r"\1.N", name)
    if indexed in ENTRIES:
        return indexed
    family, _, rest = name.partition(".")
    if family == "library":
        library, _, detail = rest.partition(".")
        general = f"library.NAME.{detail}"
        return general if general in ENTRIES and library in (*LIBRARIES, "*") else None
    if family == "probe" and rest not in (*BY_PROBE, "*"):
        return None
    return f"{family}.NAME" if rest and f"{family}.NAME" in ENTRIES else None


def entry_of(name: str) -> FactDefinition:
    return ENTRIES.get(pattern_of(name) or "", FactDefinition(name))


def title_of(name: str, *, denied: bool = False) -> str:
    pattern = pattern_of(name) or ""
    meaning = entry_of(name).denial if denied else entry_of(name).meaning
    return (
        f"{meaning} {name.split('.', 1)[1].removesuffix(pattern.partition('NAME')[2])}"
        if "NAME" in pattern
        else meaning
    )


def normalised(name: str) -> str:
    """`package.PyYAML` is `package.pyyaml`, as on PyPI."""
    family, dot, rest = name.strip().partition(".")
    return family + dot + (package_name(rest) if family in ("package", "files") else rest)


def item_key(name: str, item: str) -> str:
    """How the list `name` would spell `item`."""
    if name in PACKAGE_LISTS and not item.startswith("conda.") and ": " not in item:
        return package_name(item)
    return item.lower() if name == "cpu.flags" else item


def checked(name: str, *, device: bool = False) -> str:
    """The normalised name. Raises ValueError for a fact that no inventory can hold."""
    name = normalised(name)
    pattern = pattern_of(name)
    if pattern in DEVICE and not device:
        raise ValueError(f"'{name}' can stand only under `when`. Test gpu.* or torch.device.* instead.")
    if pattern in ("package.NAME", "files.NAME") and not re.fullmatch(r"\w+\.[a-z0-9*-]+", name):
        raise ValueError(f"'{name}' is not a package's name. Put the version under `expect`.")
    if pattern == "env.NAME" and "*" in name:
        raise ValueError(f"'{name}' would cover variables that are never read. Name each variable.")
    if match := re.fullmatch(r"(package\.(torch|numpy))-version", name):
        raise ValueError(f"unknown fact '{match[1]}.version'. Did you mean '{match[1]}'?")
    if pattern:
        return name
    index = re.search(r"\.(\d+|\*)\.", name)
    known = [
        known.replace(".N.", index[0] if index else ".*.").replace("NAME", rest)
        for known in ENTRIES
        if device or known not in DEVICE
        for rest in _fillers(known, name)
    ]
    remedy = suggest(name, known) or "`qualify inventory` lists the facts."
    raise ValueError(f"unknown fact '{name}'. {remedy}")


def _fillers(known: str, typed: str) -> tuple[str, ...]:
    if known.startswith("library."):
        return LIBRARIES
    if known.startswith("probe."):
        return tuple(BY_PROBE)
    # With the typed text filled in, an open family is near to everything; so its own name must be near.
    family, _, rest = typed.partition(".")
    return (rest,) if "NAME" not in known or (rest and suggest(family, [known.partition(".")[0]])) else ()

"""An inventory as a CycloneDX 1.6 bill of materials."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from validation.iq.values import show
from validation.schema.facts import Facts, value_of
from validation.version import __version__

Component = dict[str, Any]
# Each of these facts is a component's version: its type and name.
_VERSIONS = {
    "kernel.release": ("operating-system", "Linux kernel"),
    "python.version": ("platform", "Python"),
    "host.bios.version": ("firmware", "BIOS"),
    "host.bmc.version": ("firmware", "BMC"),
    "cpu.microcode": ("firmware", "CPU microcode"),
    "nvidia.driver": ("device-driver", "NVIDIA driver"),
    "amd.driver": ("device-driver", "amdgpu"),
    "cuda.toolkit": ("framework", "CUDA toolkit"),
    "rocm.version": ("framework", "ROCm"),
}
_FIRMWARE = r"(gpu\.\d+\.(vbios|gsp_firmware|inforom\.image)|(network|infiniband)\.\d+\.firmware)"
_DEVICES = r"cpu\.model|host\.model|gpu\.\d+\.name|network\.\d+\.driver|infiniband\.\d+\.model"
_BY_HASH = {"artifact": "data", "startup": "file", "unowned": "file"}


def _hashes(digest: object) -> Component:
    return {"hashes": [{"alg": "SHA-256", "content": str(digest).removeprefix("sha256:")}]} if digest else {}


def _purl(family: str, name: str, version: str, facts: Facts) -> str:
    version, _, build = version.partition("=")
    distribution = quote(str(value_of(facts, "os.id") or "unknown"), safe="")
    start = {"package": "pypi", "conda": "conda", "dpkg": f"deb/{distribution}", "rpm": f"rpm/{distribution}"}
    name, _, architecture = name.partition(":")
    epoch, _, rest = version.rpartition(":") if family == "rpm" else ("", "", version)
    qualifiers = {"arch": architecture, "build": build, "epoch": epoch}
    query = "&".join(f"{key}={quote(value, safe='')}" for key, value in qualifiers.items() if value)
    return f"pkg:{start[family]}/{quote(name, safe='')}@{quote(rest, safe=':')}?{query}".rstrip("?")


def _components(name: str, value: str, facts: Facts) -> Iterator[Component]:
    family, _, rest = name.partition(".")
    if family in ("package", "conda", "dpkg", "rpm"):
        version = value.partition("=")[0]
        yield {"type": "library", "name": rest, "version": version, "purl": _purl(family, rest, value, facts)}
    elif name in _VERSIONS:
        yield {"type": _VERSIONS[name][0], "name": _VERSIONS[name][1], "version": value}
    elif name == "os.name":
        yield {"type": "operating-system", "name": value}
    elif re.fullmatch(_FIRMWARE, name):
        yield {"type": "firmware", "name": name, "version": value}
    elif re.fullmatch(_DEVICES, name):
        yield {"type": "device", "name": value}
    elif family == "library" and name.endswith(".sha256"):
        version = str(value_of(facts, name.replace(".sha256", ".version")) or "")
        yield {"type": "library", "name": rest.split(".")[0], **_hashes(value)} | (
            {"version": version} if version else {}
        )
    elif family in _BY_HASH:
        yield {"type": _BY_HASH[family], "name": rest, **_hashes(value)}
    elif name == "container.digest":
        yield {"type": "container", "name": "image", **_hashes(value)}
    elif name == "container.declared_digest":
        yield {"type": "container", "name": "image (declared, not observed)", "version": value}


def bill_of_materials(facts: Facts) -> dict[str, Any]:
    """Such a bill is passed around, so it leaves out identifying facts. A `bom-ref` is the fact's name."""
    components, properties = [], []
    for name, fact in facts.items():
        if fact.identifying:
            continue
        # RPM installs some packages in several versions.
        values = fact.value if isinstance(fact.value, list) and name.startswith("rpm.") else [fact.value]
        own = [c for value in values if isinstance(value, str) for c in _components(name, value, facts)]
        components += [{"bom-ref": name if len(own) == 1 else f"{name}@{c['version']}"} | c for c in own]
        if not own and fact.role == "configuration":
            properties.append({"name": f"qualify:{name}", "value": show(fact)})
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {
            "tools": {
                "components": [{"type": "application", "name": "gxp-validation", "version": __version__}]
            },
            "component": {"type": "platform", "name": "AI compute stack", "properties": properties},
        },
        "components": components,
    }

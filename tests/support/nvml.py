"""Builds a stand-in for libnvidia-ml.so.1 that answers as a real H200 did. It needs `cc`.

    env = nvml.build(tmp_path, gpus=2, changes={"nvmlDeviceGetSerial": nvml.NO_PERMISSION})
    qualify("inventory", env=env)

A change is keyed as in nvml_h200.json, by "function", "function(arguments)" or `(gpu, key)`;
`(gpu, "*")` covers all of a card's functions. Its value is an answer, or one of the faults below.
"""

import json
import os
import re
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

CAPTURE = json.loads(Path(__file__).with_name("nvml_h200.json").read_text())
SMI_XML = Path(__file__).with_name("nvml_h200.xml")  # `nvidia-smi -q -x` of the same card


@dataclass(frozen=True)
class Fault:
    statement: str


def error(code):
    return Fault(f"return {code};")


NOT_SUPPORTED, NO_PERMISSION, NOT_FOUND, NOT_LOADED, GPU_LOST, MISMATCH = map(error, (3, 4, 6, 9, 15, 18))
HANG = Fault("for (;;) pause();")
CRASH = Fault("abort();")
MISSING = Fault("")  # an old driver's library has no such symbol

# From nvml.h: the symbols that differ from pynvml's names, and the outputs that are not `unsigned int`.
_SYMBOLS = {
    "nvmlInit": "nvmlInitWithFlags",
    "nvmlDeviceGetCount": "nvmlDeviceGetCount_v2",
    "nvmlDeviceGetHandleByIndex": "nvmlDeviceGetHandleByIndex_v2",
    "nvmlDeviceGetPciInfo": "nvmlDeviceGetPciInfo_v3",
    "nvmlDeviceGetNvLinkRemotePciInfo": "nvmlDeviceGetNvLinkRemotePciInfo_v2",
    "nvmlDeviceGetComputeRunningProcesses": "nvmlDeviceGetComputeRunningProcesses_v3",
}
_WIDE = re.compile(r"TotalE|Reasons|MemoryInfo|Handle")


def _answer(captured):
    if "error" in captured:
        return error(captured["code"])
    value = captured["value"]
    return value.get("$struct") or value["$bytes"] if isinstance(value, dict) else value


def _card(index, count):
    card = {key: _answer(captured) for key, captured in CAPTURE["devices"][0].items()}
    pci = card["nvmlDeviceGetPciInfo"]
    return card | {
        "nvmlDeviceGetUUID": card["nvmlDeviceGetUUID"][:-2] + f"{index + 1:02x}",
        "nvmlDeviceGetSerial": str(int(card["nvmlDeviceGetSerial"]) + index),
        "nvmlDeviceGetIndex": index,
        "nvmlDeviceGetPciInfo": pci | {"device": pci["device"] + index},
        "nvmlDeviceGetApplicationsClock(0)": 1980,  # from nvidia-smi's report
        "nvmlDeviceGetNvLinkState": NOT_SUPPORTED,
        # Not captured, since the machine had one card.
        **{f"nvmlDeviceGetTopologyCommonAncestor({other + 1})": 30 for other in range(count)},
    }


def _outputs(function, value):
    """The bytes behind each output pointer."""
    if isinstance(value, str | bytes):
        return [(value.encode() if isinstance(value, str) else value) + b"\0"]
    width = "Q" if _WIDE.search(function) else "I"
    if isinstance(value, dict) and "busId" in value:
        fields = (field.encode() if isinstance(field, str) else field for field in value.values())
        return [struct.pack("16s5I32s", *fields)]
    if isinstance(value, dict):
        return [struct.pack(f"{len(value)}{width}", *value.values())]
    return [struct.pack(width, item) for item in (value or [0] if isinstance(value, list) else [value])]


def _case(gpu, key, value):
    function, _, arguments = key.rstrip(")").partition("(")
    inputs = ([] if gpu is None else [gpu + 1]) + [int(word) for word in arguments.split(",") if word]
    condition = " && ".join(f"(int)a{place} == {number}" for place, number in enumerate(inputs)) or "1"
    if isinstance(value, Fault):
        return function, f"if ({condition}) {{ {value.statement} }}"
    copies = "".join(
        f'memcpy((void *)a{place}, "{"".join(f"{chr(92)}{byte:03o}" for byte in data)}", {len(data)}); '
        for place, data in enumerate(_outputs(function, value), len(inputs))
    )
    return function, f"if ({condition}) {{ {copies}return 0; }}"


def build(folder, gpus=1, changes=None):
    """Returns the environment in which the dynamic loader finds the stand-in. Card N's handle is N + 1."""
    system = {key: _answer(captured) for key, captured in CAPTURE["system"].items()}
    system |= {"nvmlInit": error(0), "nvmlShutdown": error(0), "nvmlDeviceGetCount": gpus}
    system |= {f"nvmlDeviceGetHandleByIndex({index})": index + 1 for index in range(gpus)}
    cards = [_card(index, gpus) for index in range(gpus)]
    functions = {key.partition("(")[0] for card in cards for key in card}
    answers = []  # the first that fits wins
    for key, value in (changes or {}).items():
        if isinstance(key, tuple):
            answers += [(key[0], name, value) for name in (functions if key[1] == "*" else [key[1]])]
        elif key in system:
            answers.append((None, key, value))
        else:
            answers += [(index, key, value) for index in range(gpus)]
    missing = {key for _, key, value in answers if value is MISSING}
    answers += [(None, key, value) for key, value in system.items()]
    answers += [(index, key, value) for index, card in enumerate(cards) for key, value in card.items()]
    bodies = {}
    for answer in answers:
        function, case = _case(*answer)
        bodies.setdefault(function, []).append(case)
    source = "#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\n"
    source += 'const char *nvmlErrorString(int code) { return "error"; }\n'
    for function in bodies.keys() - missing:
        source += f"int {_SYMBOLS.get(function, function)}(long a0, long a1, long a2, long a3, long a4)"
        source += f" {{ {' '.join(bodies[function])} return 2; }}\n"
    library = Path(folder) / "nvml" / "libnvidia-ml.so.1"
    library.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=source, text=True, check=True)
    return {
        "LD_LIBRARY_PATH": ":".join(filter(None, [str(library.parent), os.environ.get("LD_LIBRARY_PATH")]))
    }

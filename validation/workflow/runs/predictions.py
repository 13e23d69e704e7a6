"""Writes a target's predictions to a table, with the facts that a grid can compare across targets."""

import io
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from validation.judging.planning import default_device, resolve
from validation.ledger import clock
from validation.portable.errors import FAULT
from validation.portable.packing import unpack
from validation.readers.spreadsheets import Sheet, spreadsheet_bytes
from validation.schema.errors import InputError, UnreachableError
from validation.schema.facts import Facts, value_of
from validation.schema.progress import Progress
from validation.schema.protocol import Case
from validation.schema.results import Observation
from validation.schema.system import Target
from validation.suite.protocol_file import Protocol
from validation.target.inventory import take_inventory
from validation.target.session import Step


def _facts(facts: Facts, device: str) -> dict[str, Any]:
    """What only the inventory knows. An unreadable fact is left out, and so reads as not recorded."""
    driver = value_of(facts, "nvidia.driver") or value_of(facts, "amd.driver")
    image = value_of(facts, "container.content") or value_of(facts, "container.digest")
    uncontained = value_of(facts, "container.runtime") == "none"
    values = {
        "driver": "none" if device == "cpu" else driver,
        "container": "none" if uncontained else image,
        "cpu_model": value_of(facts, "cpu.model"),
    }
    return {name: value for name, value in values.items() if value}


def _columns(data: dict[str, Any], reading: dict[str, Any]) -> dict[str, list[Any]]:
    coded = {name: data.get(name) for name in ("id", "label", "prediction")} | data.get("conditions", {})
    coded[reading["cluster"]] = data.get("cluster")
    columns = {
        name: [own["values"][code] for code in unpack(own["codes"])] for name, own in coded.items() if own
    }
    packed = {"label": data.get("truth"), "prediction": data.get("output"), "length": data.get("length")}
    packed |= {f"score_{name}": scores for name, scores in data.get("scores", {}).items()}
    return columns | {name: unpack(own).tolist() for name, own in packed.items() if own}


def _case(protocol: Protocol, cases: tuple[Case, ...], test: str) -> Case:
    own = {case.test: case for case in cases if case.request and case.request.op.startswith("predictions.")}
    if test not in own:
        remedy = (
            f"Name one of: {', '.join(own)}." if own else "Add an error-rates test with a `model` and `data`."
        )
        raise InputError(f"{protocol.path} has no test {test} that runs a model for predictions. {remedy}")
    return own[test]


def predict(
    protocol: Protocol,
    test: str,
    target: Target,
    changes: Mapping[str, Any],
    progress: Progress,
    *,
    detect: bool = False,
) -> tuple[dict[str, list[Any]], dict[str, Any]]:
    """The columns and facts of a test's first configuration, with `changes` to it."""
    specification = protocol.freeze()
    case = _case(protocol, specification.cases, test)
    assert case.request is not None
    session = replace(protocol.session(target, specification.inputs), progress=progress)
    inventory = take_inventory(session, [], hashing=False)
    if isinstance(inventory, Observation):
        raise UnreachableError(f"The target gave no inventory. {inventory.message}")
    device = resolve([default_device(inventory.facts)] if detect else target.device, inventory.facts)[0]
    args = case.request.args | case.request.each[0] | dict(changes) | {"export": True}
    [observed] = session.run([Step(case.request.model_copy(update={"args": args, "each": ()}), device)])
    if observed.data is None or FAULT in observed.data:
        raise UnreachableError(
            f"No predictions were written. {(observed.data or {}).get(FAULT, observed.message)}"
        )
    # The file will be taken at its word, so what it says of the device must be true.
    used = sorted({proof["device"] for proof in observed.data["ran_on"]})
    elsewhere = not used or any(name.partition(":")[0] != device.partition(":")[0] for name in used)
    if case.request.per_device and elsewhere:
        raise UnreachableError(
            f"No predictions were written. The model ran on {', '.join(used)}, not on {device}."
        )
    facts = observed.data["facts"] | _facts(inventory.facts, device)
    facts |= {"protocol": f"{protocol.id} {specification.source[:12]}", "date": clock.now()}
    return _columns(observed.data, case.criterion["reading"]), facts


def table_bytes(path: Path, columns: Mapping[str, list[Any]], facts: Mapping[str, Any]) -> bytes:
    count = len(columns["id"])
    whole = {
        **columns,
        **{name: [str(value)] * count for name, value in facts.items() if name not in columns},
    }
    if path.suffix.lower() == ".parquet":
        import pyarrow
        from pyarrow import parquet

        parquet.write_table(pyarrow.table(whole), file := io.BytesIO())
        return file.getvalue()
    return spreadsheet_bytes(
        path, [Sheet("Predictions", list(whole), list(zip(*whole.values(), strict=True)))]
    )

"""Writes the reference answers that a language-model test is judged against."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from validation.judging.planning import default_device
from validation.oq.models.language import LanguageModelTest
from validation.portable.errors import FAULT
from validation.pq.types.generation import GenerationTest
from validation.readers.yamlfile import read_yaml
from validation.schema.errors import InputError, UnreachableError
from validation.schema.inputs import DataSet, FileRef, Input, OnTarget
from validation.schema.progress import Progress
from validation.schema.results import Observation
from validation.schema.system import Target
from validation.suite.protocol_file import Protocol
from validation.target.inventory import take_inventory
from validation.target.session import Session, Step

_SCHEMAS: dict[str, type[LanguageModelTest | GenerationTest]] = {
    "language-model": LanguageModelTest,
    "generation": GenerationTest,
}


def _test(protocol: Protocol, name: str) -> LanguageModelTest | GenerationTest:
    file = read_yaml(protocol.path)
    places = {t["id"]: at for at, t in enumerate(file.data["tests"]) if t.get("type") in _SCHEMAS}
    if name not in places:
        remedy = f"Name one of: {', '.join(places)}." if places else "Add one."
        raise InputError(
            f"{protocol.path} has no language-model test {name}, nor one of generation. {remedy}"
        )
    return file.parse(_SCHEMAS[file.data["tests"][places[name]]["type"]], "tests", places[name])


def _device(session: Session, detect: bool) -> str:
    device = session.target.device[0]
    if detect:
        inventory = take_inventory(session, [])
        if isinstance(inventory, Observation):
            raise UnreachableError(inventory.message)
        device = default_device(inventory.facts)
    return "cuda:0" if device == "cuda" else device


def write_reference(
    protocol: Protocol, test_id: str, target: Target, progress: Progress, *, detect: bool = False
) -> tuple[Path, dict[str, Any]]:
    """The file that the test names, and its content. An existing reference is never replaced."""
    test = _test(protocol, test_id)
    if isinstance(test.reference, OnTarget):
        raise InputError(
            f"{test_id} keeps its reference on the target. Name a file here, then move it there."
        )
    path = protocol.path_of(test.reference)
    if path.exists():
        raise InputError(f"{path} exists. Move it away, or name another file in `reference`.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Create it.")
    inputs: list[Input] = []

    def freeze(ref: FileRef | DataSet) -> str:
        inputs.append(protocol.input(ref))
        return inputs[-1].name

    try:
        request = test.reference_request(freeze)
    except ValueError as cause:
        raise InputError(f"{protocol.path}: {test_id}: {cause}") from cause
    session = replace(protocol.session(target, inputs), progress=progress)
    (observation,) = session.run([Step(request, _device(session, detect))])
    if observation.data is None or FAULT in observation.data:
        raise UnreachableError(
            f"No reference was written. {(observation.data or {}).get(FAULT, observation.message)}"
        )
    try:
        with path.open("x", encoding="utf-8", newline="\n") as file:
            file.write(_readable(observation.data))
    except OSError as cause:
        raise InputError(f"Cannot write {path}: {cause.strerror}. Check the folder.") from cause
    return path, observation.data


def _readable(reference: dict[str, Any]) -> str:
    """One answer a line, so that a reviewer can read it and a diff shows which answers changed."""
    head = "".join(
        f' "{key}": {json.dumps(value)},\n' for key, value in reference.items() if key != "answers"
    )
    order = ("id", "text", "tokens", "prompt_sha256")
    answers = [json.dumps({key: a[key] for key in order}, ensure_ascii=False) for a in reference["answers"]]
    return "{\n" + head + ' "answers": [\n  ' + ",\n  ".join(answers) + "\n ]\n}\n"

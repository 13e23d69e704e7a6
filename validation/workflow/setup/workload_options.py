"""From `init`'s options to a workload, with the files that its code needs."""

import ast
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from validation.portable.cells import name_key
from validation.readers.yamlfile import parse_value
from validation.schema.errors import InputError
from validation.schema.inputs import is_table
from validation.schema.workload import ModelSource, Workload
from validation.workflow.setup.model_questions import NO_QUESTIONS, ModelQuestions, leaks_of, with_questions

Data = dict[str, Any]
SOURCES = "FILE.py:FUNCTION, a Hugging Face or MLflow folder, or an .onnx or .pt2 file"


@dataclass(frozen=True)
class WorkloadOptions:
    data: Path
    model: str | None = None
    command: str | None = None
    url: str | None = None
    files: Sequence[str] = ()  # NAME=PATH
    settings: Sequence[str] = ()  # KEY=VALUE
    training: Path | None = None
    questions: ModelQuestions = NO_QUESTIONS


def absolute(path: str | Path) -> str:
    """A link stays a link, so that pointing it elsewhere is a change."""
    return os.path.normpath(Path(path).expanduser().absolute())


def _source(model: str) -> Data:
    file, colon, _ = model.rpartition(":")
    is_entry = bool(colon) and not Path(model).exists()
    path = Path(file if is_entry else model).expanduser()
    if not path.exists():
        hub = " To use a model of the hub, download it first: hf download NAME --local-dir FOLDER"
        raise InputError(
            f"There is no {path}. Check the path.{hub * (model.count('/') == 1 and not path.suffix)}"
        )
    if is_entry or path.suffix == ".py":
        return {"entry": model, "directory": "."}
    if (path / "MLmodel").is_file():
        return {"mlflow": model}
    if (path / "config.json").is_file():
        return {"huggingface": model}
    if path.suffix.lower() == ".onnx":
        from validation.agent.models.onnx_model import external_files

        return {"onnx": model, "uses": [*map(str, external_files(path))] if path.stat().st_size else []}
    if path.suffix.lower() == ".pt2":
        return {"exported": model}
    raise InputError(
        f"--model: cannot tell how to run {model}. Name {SOURCES}. For any other, "
        "write a function that loads it."
    )


def _put(fields: Data, setting: str) -> None:
    key, equals, text = setting.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set: '{setting}' names no key. Write it as batch_size=8.")
    *parents, last = key.strip().removeprefix("model.").split(".")
    place = fields if (parents or [last])[0] in Workload.model_fields else fields["model"]
    for parent in parents:
        place = place.setdefault(parent, {})
        if not isinstance(place, dict):
            raise InputError(f"--set: {parent} has no keys of its own. Correct '{key}'.")
    place[last] = parse_value(text, f"--set {key}")


def _fields(options: WorkloadOptions) -> Data:
    if options.model:
        model = _source(options.model)
    elif options.command:
        model = {"command": options.command, "directory": "."}
    else:
        model = {"endpoint": {"url": options.url, "connections": 1}}
    if malformed := [text for text in options.files if not text.partition("=")[2]]:
        raise InputError(f"--file: '{malformed[0]}' names no argument. Write it as weights=PATH.")
    files = dict(text.split("=", 1) for text in options.files)
    if files and "entry" in model:
        model["files"] = files
    elif files:
        model["uses"] = [*model.get("uses", ()), *files.values()]
    fields = {"model": model, "data": str(options.data)}
    fields |= {"training": str(options.training)} if options.training else {}
    for setting in options.settings:
        _put(fields, setting)
    return fields


def workload_of(options: WorkloadOptions, workspace: Path) -> Workload:
    """With absolute paths."""
    try:
        workload = Workload.model_validate(_fields(options)).moved(absolute)
    except ValidationError as cause:
        error = cause.errors()[0]
        keys = [key for key in error["loc"] if isinstance(key, str) and key not in ("model", "endpoint")]
        option = {"entry": "--model", "command": "--command", "url": "--url"}.get(keys[0] if keys else "")
        message = "there is no such key" if error["type"] == "extra_forbidden" else error["msg"]
        where = option or f"--set {'.'.join(keys)}".strip()
        raise InputError(f"{where}: {message.removeprefix('Value error, ')}") from cause
    for path in map(Path, paths_of(workload)):
        if not path.exists():
            raise InputError(f"There is no {path}. Check the path.")
        if workspace.resolve().is_relative_to(path.resolve()):
            raise InputError(f"{path} would hold the workspace, and so always change. Put them side by side.")
    data = Path(str(workload.data))
    if data.is_file() and not is_table(data.name) and data.suffix.lower() != ".npz":
        raise InputError(
            f"--data: cannot tell what {data} holds. Name a CSV, Excel, Parquet or JSON Lines table, "
            "a folder, or an .npz file."
        )
    workload = _with_inputs(with_questions(workload, options.questions))
    leaks_of(workload)  # so that unfit training data is refused before the model runs
    return with_uses(workload, used_files(workload.model, workspace, data))


def _with_inputs(workload: Workload) -> Workload:
    """Names the arrays where a model takes several, and the column of text where it takes no other."""
    path, names = Path(str(workload.data)), list[str]()
    if workload.inputs or path.is_dir():
        return workload
    if not is_table(path.name):
        from validation.portable.arrays import USUAL_ARRAYS, ArrayFile
        from validation.portable.errors import NotMeasuredError

        with suppress(NotMeasuredError):  # which the first pass reports
            present = ArrayFile(path, path.name).names
            if not set(present) & set(USUAL_ARRAYS["inputs"]):
                taken = {*workload.layout.apart, *(name for usual in USUAL_ARRAYS.values() for name in usual)}
                names = [name for name in present if name not in taken]
    elif workload.model.huggingface:
        from validation.readers.table_reader import read_table

        columns = read_table(path, (), workload.sheet).names
        names = [name for name in columns if name_key(name) in ("text", "sentence", "prompt")][:1]
        if any(re.fullmatch(r"(text|sentence)_?(pair|[2b])", name_key(name)) for name in columns):
            names = []
    return workload.model_copy(update={"inputs": tuple(names)})


def paths_of(workload: Workload) -> list[str]:
    """Of the files and folders that it reads on this machine."""
    paths: list[str] = []

    def note(path: str) -> str:
        paths.append(path)
        return path

    workload.model_copy(
        update={"model": workload.model.model_copy(update={"directory": None, "unwatched": ()})}
    ).moved(note)
    return paths


def with_uses(workload: Workload, files: Iterable[str]) -> Workload:
    named = [Path(path) for path in paths_of(workload)]
    new = [file for file in sorted(set(files)) if not any(Path(file).is_relative_to(path) for path in named)]
    model = workload.model.model_copy(update={"uses": (*workload.model.uses, *new)})
    return workload.model_copy(update={"model": model})


def interpreter_in(command: Sequence[str]) -> str | None:
    """A command that starts with a Python runs on that stack."""
    return command[0] if command and re.fullmatch(r"(.*/)python[\d.]*", command[0]) else None


def name_for(model: ModelSource) -> str:
    named: object = model.entry and model.entry.rpartition(":")[0]
    named = named or next(filter(None, (model.huggingface, model.mlflow, model.onnx, model.exported)), None)
    named = named or next((word for word in model.command if "." in word.rpartition("/")[2][1:]), None)
    path = Path(named if isinstance(named, str) else "service" if model.endpoint else "model")
    if path.parent.name == "snapshots":  # in the Hub's cache, where a commit names the folder
        return re.sub(r"[^A-Za-z0-9._-]+", "-", path.parent.parent.name.rpartition("--")[2])[:48] or "model"
    name = re.sub(r"[^A-Za-z0-9._-]+", "-", path.name if path.is_dir() else path.stem)
    return name[:48].strip("._-") or "model"


def imports_in(file: Path) -> Iterator[tuple[int, str]]:
    """Each name that a module imports anywhere, with the dots before it."""
    with suppress(OSError, SyntaxError, ValueError):  # running it says what is wrong
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((0, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (
                    (node.level, f"{node.module or ''}.{alias.name}".lstrip(".")) for alias in node.names
                )


def _modules(root: Path, name: str) -> Iterator[Path]:
    for part in name.split("."):
        yield from (file for file in (root / f"{part}.py", root / part / "__init__.py") if file.is_file())
        root /= part


def _with_imports(files: list[Path], directory: Path) -> set[Path]:
    roots, imported = [directory], set[Path]()
    for file in list(files):
        roots.append(root := file.parent)
        while (root / "__init__.py").is_file():
            files.append(root / "__init__.py")
            roots.append(root := root.parent)
    while files:
        if (file := files.pop()) not in imported:
            imported.add(file)
            for dots, name in imports_in(file) if file.suffix == ".py" else ():
                files += (
                    own
                    for root in (file.parents[dots - 1 : dots] if dots else roots)
                    for own in _modules(root, name)
                )
    return imported


def _is_program(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def used_files(model: ModelSource, workspace: Path, data: Path) -> list[str]:
    """The user's modules that the code imports, and the files that a command names."""
    directory, files, folders = Path(model.directory or "."), list[Path](), list[Path]()
    if model.entry:
        files.append(Path(model.entry.rpartition(":")[0]))
    for number, word in enumerate(model.command):
        for text in word.split() if number and model.command[number - 1] == "-c" else [word]:
            with suppress(OSError, ValueError):  # such as a word too long for a path
                path = Path(absolute(directory / text.rpartition("=")[2]))
                if number and model.command[number - 1] == "-m":
                    files += _modules(directory, f"{word}.__main__")
                elif path.is_file() and path != data and not _is_program(path) and (number or "/" in word):
                    files.append(path)
                elif number and path.is_dir() and path != directory and path.is_relative_to(directory):
                    folders += [] if workspace.absolute().is_relative_to(path) else [path]
    return [*map(str, _with_imports(files, directory)), *map(str, folders)]

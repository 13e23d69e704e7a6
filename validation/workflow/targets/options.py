"""Targets named on the command line."""

import shutil
from pathlib import Path

from pydantic import ValidationError

from validation.schema.errors import InputError
from validation.schema.system import Target


def ad_hoc(
    python: str | None,
    device: str | None,
    launcher: str | None = None,
    hosts: str | None = None,
    slurm: str | None = None,
) -> Target:
    settings = None if slurm is None else dict(word.partition("=")[::2] for word in slurm.split())
    fields: dict[str, object] = {
        "device": "cpu",
        "launcher": launcher or (),
        "hosts": hosts or (),
        "slurm": settings,
    }
    if python and slurm and not launcher and "/" in python:
        python = str(Path(python).expanduser().absolute())
    return overridden(_target(fields), python, device)


def overridden(target: Target, python: str | None, device: str | None) -> Target:
    given: dict[str, object] = {"device": device.split(",")} if device else {}
    if python:
        given["python"] = python if target.is_indirect or target.setup or target.modules else _local(python)
    return _target(dict(target) | given, type(target))


def _local(python: str) -> str:
    executable = shutil.which(Path(python).expanduser() if "/" in python else python) or shutil.which(python)
    if not executable:
        raise InputError(
            f"--python: {python} is not a program. Name an interpreter, such as venv/bin/python."
        )
    # Not resolved: a virtual environment's interpreter is a link that works only under its own name.
    return str(Path(executable).absolute())


def _target(fields: dict[str, object], schema: type[Target] = Target) -> Target:
    try:
        return schema.model_validate(fields)
    except ValidationError as cause:
        error = cause.errors()[0]
        place = " ".join(key for key in error["loc"] if isinstance(key, str)) or "hosts"
        raise InputError(f"--{place}: {error['msg'].removeprefix('Value error, ')}") from cause

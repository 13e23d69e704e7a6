"""Targets named on the command line."""

import shutil
from pathlib import Path

from pydantic import ValidationError

from validation.model.errors import InputError
from validation.model.system import Target


def ad_hoc(python: str | None, device: str | None, launcher: str | None = None) -> Target:
    return overridden(_target({"device": "cpu", "launcher": launcher or ()}), python, device)


def overridden(target: Target, python: str | None, device: str | None) -> Target:
    given: dict[str, object] = {"device": device.split(",")} if device else {}
    if python:
        given["python"] = python if is_indirect(target) or target.setup or target.modules else _local(python)
    return _target(dict(target) | given)


def is_indirect(target: Target) -> bool:
    """Whether the target's paths mean something else than they do here."""
    return bool(target.launcher or (target.container and target.container.image))


def _local(python: str) -> str:
    found = shutil.which(Path(python).expanduser() if "/" in python else python) or shutil.which(python)
    if not found:
        raise InputError(
            f"--python: {python} is not a program. Name an interpreter, such as venv/bin/python."
        )
    # Not resolved: a virtual environment's interpreter is a link that works only under its own name.
    return str(Path(found).absolute())


def _target(fields: dict[str, object]) -> Target:
    try:
        return Target.model_validate(fields)
    except ValidationError as cause:
        error = cause.errors()[0]
        raise InputError(f"--{error['loc'][0]}: {error['msg'].removeprefix('Value error, ')}") from cause

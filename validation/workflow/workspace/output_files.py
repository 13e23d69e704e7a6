"""Files that commands write for people, which must never land among the records."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

from validation.schema.errors import InputError
from validation.storage.disk import replacing
from validation.verifier.package_index import INDEX
from validation.workflow.workspace import Workspace


def write_archive(path: Path, files: Iterable[tuple[str, bytes]]) -> None:
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files:
            archive.writestr(name, data)


def check_outside_records(workspace: Workspace | None, path: Path) -> None:
    """Anybody's records, and any unpacked package: one more file there, and they no longer verify."""
    place, own = path.resolve(), workspace.folder.path.resolve() if workspace else None
    for folder in (place, *place.parents):
        if folder == own or ((folder / "entries").is_dir() and (folder / "heads").is_dir()):
            raise InputError(f"{path} lies in records/, which holds signed files only. Choose another place.")
        if (folder / "system.yaml").exists():
            return
        if (folder / INDEX).exists() and (folder / "records/entries").is_dir():
            raise InputError(
                f"{path} lies in the package {folder}, which would no longer verify. Choose another place."
            )


def check_destination(workspace: Workspace | None, path: Path) -> None:
    check_outside_records(workspace, path)
    if path.exists():
        raise InputError(f"{path} exists. Choose another name, or remove it.")

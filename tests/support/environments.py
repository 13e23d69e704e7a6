"""Virtual environments for targets, made without a download by linking to this one's packages."""

import importlib.metadata
import venv
from base64 import urlsafe_b64encode
from hashlib import sha256
from pathlib import Path
from shutil import rmtree

from packaging.requirements import Requirement


def bare_python(folder):
    venv.create(folder, symlinks=True)
    return Path(folder) / "bin" / "python"


def site_packages(python):
    return next(Path(python).parents[1].glob("lib/python*/site-packages"))


def lean_python(folder, *names):
    """Holds only the named distributions and what they require."""
    python = bare_python(folder)
    wanted, site = list(names), site_packages(python)
    while wanted:
        distribution = importlib.metadata.distribution(wanted.pop())
        tops = {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}
        if all((site / top).exists() for top in tops):
            continue
        for top in tops:
            if not (site / top).exists():
                (site / top).symlink_to(distribution.locate_file(top))
        # Scripts and data files, which the recorded hashes cover too.
        for file in (file for file in distribution.files if file.parts[0] == ".."):
            if not (place := (site / file).resolve()).exists() and file.locate().exists():
                place.parent.mkdir(parents=True, exist_ok=True)
                place.symlink_to(file.locate().resolve())
        needs = map(Requirement, distribution.requires or ())
        wanted += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    return python


def install(python, name, version, source="", **more):
    """Installs or replaces a one-module distribution, as pip would lay it out."""
    site = site_packages(python)
    for old in site.glob(f"{name}-*.dist-info"):
        rmtree(old)
    info = f"{name}-{version}.dist-info"
    files = {f"{name}.py": source, f"{info}/METADATA": f"Name: {name}\nVersion: {version}\n", **more}
    (site / info).mkdir()
    record = []
    for path, text in files.items():
        (site / path).write_text(text)
        digest = urlsafe_b64encode(sha256(text.encode()).digest()).rstrip(b"=").decode()
        record.append(f"{path},sha256={digest},{len(text.encode())}\n")
    (site / info / "RECORD").write_text("".join(record) + f"{info}/RECORD,,\n")

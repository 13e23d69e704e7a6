"""A signed report against pytest-gxp's PDF on the same count, and against ten times the results."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from benchmarks.common import command, compare, medians, peak_megabytes
from tests.support.environments import bare_python
from tests.support.lab import ENGINEER, QA, Lab, private_key

REQUIREMENTS, FEW, MANY = 100, 500, 5000
PEER = "pytest-gxp[pdf]==0.3.0"
TEXT = "The interpreter is recent enough for step {} of the analysis."


def ours(folder: Path, results: int) -> list[str | Path]:
    """The command that turns a recorded run into its issued report, once more each time."""
    lab = Lab.create(folder / "lab", bare_python(folder / "env"))
    requirements = (f"  - {{id: URS-{n:03}, text: {TEXT.format(n)}}}\n" for n in range(REQUIREMENTS))
    tests = (
        f"  - {{id: T-{n}, verifies: URS-{n % REQUIREMENTS:03}, fact: python.version, expect: '>=3.9'}}\n"
        for n in range(results)
    )
    (lab.root / "requirements.yaml").write_text("requirements:\n" + "".join(requirements))
    (lab.root / "protocols/IQ-001.yaml").write_text(
        "id: IQ-001\nkind: iq\ntitle: T\ntests:\n" + "".join(tests)
    )
    lab.found()
    lab.enrol(QA, "qa")
    lab.sign_all()
    [done] = lab.run()
    assert len(done.results.results) == results
    lab.sign_all()
    for name in (ENGINEER, QA):
        pem = private_key(name).private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        (folder / name).write_bytes(pem)
    start = "from validation.cli import collect_less; collect_less()"  # as the command starts
    code = f"{start}; from benchmarks.documents_report import issue; issue()"
    return [sys.executable, "-c", code, lab.root, "IQ-001-R-main", folder / ENGINEER, folder / QA]


def peer(folder: Path) -> Callable[[], object]:
    home = Path(__file__).parents[1] / ".cache/pytest-gxp"
    if not (home / "bin/pytest").exists():
        command([sys.executable, "-m", "venv", home])()
        command([home / "bin/pip", "install", PEER])()
    (folder / "gxp_spec_files").mkdir(parents=True)
    requirements = (
        f"### FS-{n:03}: Step {n}\n\n#### Description\n\n{TEXT.format(n)}\n\n" for n in range(REQUIREMENTS)
    )
    tests = (
        f"@pytest.mark.gxp\n@pytest.mark.requirements(['FS-{n % REQUIREMENTS:03}'])\ndef test_{n}(): pass\n"
        for n in range(FEW)
    )
    (folder / "gxp_spec_files/functional.md").write_text("# Specification\n\n" + "".join(requirements))
    (folder / "test_all.py").write_text("import pytest\n" + "".join(tests))

    def run() -> None:
        words = [home / "bin/pytest", "-q", "--gxp", "--gxp-output-formats", "pdf"]
        subprocess.run(words, cwd=folder, check=True, capture_output=True)
        [made] = folder.glob("gxp_report_files/*.pdf")
        made.unlink()

    return run


def main() -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["QUALIFY_HOME"] = f"{scratch}/home"
        few, many = ours(Path(scratch, "few"), FEW), ours(Path(scratch, "many"), MANY)
        small, large, theirs = medians(command(few), command(many), peer(Path(scratch, "peer")), repeats=5)
        peak = peak_megabytes(many)
    met = [
        compare(f"a signed report of {FEW} results", small, "pytest-gxp", theirs, 0.2),
        compare(f"{MANY} results", large, f"{FEW} results", small, 12),
        compare(f"memory for {MANY} results", peak, "limit", 1000, 1, "MB"),
    ]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())

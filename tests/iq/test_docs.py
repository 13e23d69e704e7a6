"""The manual agrees with the code. `python -m tests.iq.test_docs` rewrites the fact reference."""

import re
import shlex
from pathlib import Path

from tests.iq.support import judged, write
from tests.support.command import qualify
from validation.iq import catalogue
from validation.iq.evaluation import check_condition
from validation.portable.variables import ALLOWED
from validation.readers.yamlfile import read_yaml
from validation.schema.system import System

DOCS = Path(__file__).parents[2] / "docs"
START = "<!-- The rest is written by `python -m tests.iq.test_docs`. -->\n"
SECTIONS = {
    "host": "Host",
    "os": "Operating system and container",
    "adapters": "PCI, network and InfiniBand",
    "nvidia": "NVIDIA driver",
    "amd": "AMD driver",
    "gpu": "GPUs",
    "python": "Python",
    "system": "System packages and toolkits",
    "files": "Installed files",
    "torch": "torch and NumPy",
    "loaded": "Loaded libraries",
    "site": "Defined by a protocol",
    "inventory": "Probes",
}


def table(entries):
    yield "| Fact | Meaning | Value | Role |\n|---|---|---|---|"
    for name, entry in entries.items():
        value = ", ".join(entry.choices) or entry.form + (f" in {entry.unit}" if entry.unit else "")
        yield f"| `{name}` | {entry.meaning} | {value} | {entry.role}{', identifying' * entry.identifying} |"


def listed(names):
    return ", ".join(f"`{name}`" for name in names) + "."


def reference():
    sections = {SECTIONS[probe]: "\n".join(table(entries)) for probe, entries in catalogue.BY_PROBE.items()}
    sections["Loaded libraries"] += f"\n\nIn `library.NAME`, the name is one of {listed(catalogue.LIBRARIES)}"
    sections["Probes"] += f"\n\nThe name is one of {listed(list(catalogue.BY_PROBE)[:-1])}"
    sections["Only under `when`"] = "\n".join(table(catalogue.DEVICE))
    sections["Environment variables that are read"] = listed(sorted(ALLOWED))
    return "".join(f"\n## {title}\n\n{body}\n" for title, body in sections.items())


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / "iq.md").read_text("utf-8"), re.DOTALL)


def test_the_fact_reference_is_the_catalogue():
    assert (DOCS / "facts.md").read_text("utf-8").partition(START)[2] == reference()


def test_the_expectations_in_the_manual_are_well_formed(tmp_path):
    rows = re.findall(
        r"^\| `(\w+\.[^`]+)` \| `([^`]+)` \|", (DOCS / "iq.md").read_text("utf-8"), re.MULTILINE
    )
    assert len(rows) > 10
    for fact, expect in rows:
        write(tmp_path, {"row.yaml": f"{fact}: {expect}\n"})
        check_condition(read_yaml(tmp_path / "row.yaml").data)


def test_the_examples_run(bare, tmp_path):
    smallest, probing, targets = blocks("yaml")
    system = "name: N\ndescription: D\nintended_use: U\nrisk: low\n" + targets
    write(tmp_path, {"node.yaml": smallest, "site.yaml": probing, "targets.yaml": system})
    assert all(
        target.container for target in read_yaml(tmp_path / "targets.yaml").parse(System).targets.values()
    )
    assert judged(tmp_path / "site.yaml", {}).verdict == "inconclusive"
    for line in blocks("sh")[0].splitlines():
        words = shlex.split(line, comments=True)[1:]
        ran = qualify(*words, "--python", bare, cwd=tmp_path)
        # The bare interpreter lacks the NumPy that both protocols ask for.
        assert ran.status in ((1, 3) if words[0] == "check" else (0,)), (line, ran.err)


if __name__ == "__main__":
    page = DOCS / "facts.md"
    page.write_text(page.read_text("utf-8").partition(START)[0] + START + reference(), "utf-8")

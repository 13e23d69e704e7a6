"""Facts that a protocol defines."""

import subprocess

import pytest
from pydantic import ValidationError

from tests.iq.support import sha256, take, write
from validation.iq.evaluation import applies
from validation.iq.probes import Probes, merged
from validation.iq.values import show
from validation.schema.errors import InputError


def test_commands_files_and_artifacts(environment, tmp_path):
    write(tmp_path, {"tag": "\ufeffLAB-7\r\n", "model/b.bin": b"\0" * (3 << 20), "model/sub/a.json": "{}"})
    (tmp_path / "empty").mkdir()
    site = {
        "tag": {"file": str(tmp_path / "tag"), "identifying": True},
        "inlet": {
            "command": "echo 'Inlet: 21.5 C'",
            "pattern": r": (\S+)",
            "type": "number",
            "unit": "°C",
            "role": "health",
        },
        "literal": {"command": "echo $HOME; true"},
        "failing": {"command": "sh -c 'echo partial; exit 4'"},
        "hanging": {"command": "sleep 60", "timeout_s": 0.2},
        "lacking": {"command": "no-such-program"},
        "unmatched": {"command": "echo a", "pattern": "b"},
        "nan": {"command": "echo nan", "type": "number"},
        "silent": {"command": "true"},
    }
    artifacts = {
        name: str(tmp_path / path)
        for name, path in {"one": "model/b.bin", "all": "model", "gone": "x", "empty": "empty"}.items()
    }
    facts = take({"site": site, "artifacts": artifacts}, hashing=False, python=environment.python)
    assert (facts["site.tag"].value, facts["site.tag"].identifying) == ("LAB-7", True)
    assert (show(facts["site.inlet"]), facts["site.inlet"].role) == ("21.5 °C", "health")
    assert [applies({"site.inlet": limit}, facts)[0] for limit in ("<25 °C", "<21.25 C", "<25")] == [
        True,
        False,
        None,
    ]
    assert facts["site.literal"].value == "$HOME; true"
    causes = [facts[f"site.{name}"].reason.split(":")[0] for name in list(site)[3:]]
    assert causes == ["Failed", "Timed out", "Not installed", "No match", "Not a number", "Empty"]
    assert facts["artifact.one"].value == sha256(tmp_path / "model/b.bin")
    listing = subprocess.check_output(
        "sha256sum b.bin sub/a.json | sha256sum", shell=True, cwd=tmp_path / "model"
    )
    assert facts["artifact.all"].value == listing[:64].decode()
    assert facts["artifact.gone"].value is facts["artifact.empty"].value is None


@pytest.mark.parametrize(
    ("probes", "words"),
    [
        ({"site": {"a": {}}}, "either `command` or `file`"),
        ({"site": {"a": {"file": "/f", "pattern": "("}}}, "regular expression"),
        ({"site": {"a": {"file": "/f", "unit": "W"}}}, "type: number"),
        ({"site": {"a": {"file": "tag.txt"}}}, "working folder"),
        ({"artifacts": {"a": "models/a.pt"}}, "working folder"),
        ({"env": ["HF_TOKEN"]}, "looks like a secret"),
        ({"env": ["AWS_SECRET_ACCESS_KEY"]}, "looks like a secret"),
    ],
)
def test_bad_probes_are_refused(probes, words):
    with pytest.raises(ValidationError, match=words):
        Probes.model_validate(probes)


def test_protocols_share_an_inventory_only_if_their_names_agree():
    one = {"artifacts": {"model": "/a"}, "env": ["TOKENIZERS_PARALLELISM"]}
    both = merged([one, one | {"env": ["LAB"]}, {"artifacts": {"data": "/b"}}])
    assert (both.artifacts, both.env) == ({"model": "/a", "data": "/b"}, ("LAB", "TOKENIZERS_PARALLELISM"))
    with pytest.raises(InputError, match="Rename one"):
        merged([one, {"artifacts": {"model": "/b"}}])

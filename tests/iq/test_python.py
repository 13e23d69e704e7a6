"""Packages, their files, and code that runs unasked."""

import hashlib
import json
import re

import pytest

from tests.iq.support import changed, compile_library, judged, readings, sha256, take, values, verdicts, write
from validation.agent.probes import integrity, managers
from validation.agent.probes.distributions import InstalledPackage
from validation.schema.base import canonical

FILES = {"lab/__init__.py": "", "lab/core.py": "GAIN = 1\n", "lab/tests/test_core.py": "", "lab/ca.pem": "a"}


def test_an_unchanged_target_is_unchanged_from_another_shell(environment, tmp_path, monkeypatch):
    environment.install("Lab_Tools", "1.0", FILES)
    before = environment.facts(env={"LD_LIBRARY_PATH": "/opt/a:/opt/b"})
    write(environment.site, {"lab/__pycache__/core.cpython-311.pyc": "cache"})
    write(tmp_path, {"elsewhere/stray-1.0.dist-info/METADATA": "Name: stray\nVersion: 1\n"})
    monkeypatch.chdir(tmp_path / "elsewhere")
    shell = {"PATH": "/usr/bin:/bin", "LANG": "de_DE.ISO-8859-1", "TZ": "Asia/Tokyo", "HOME": str(tmp_path)}
    shell |= {"LD_LIBRARY_PATH": "/opt/a:/opt/b:/opt/a:/opt/b", "container": "box"}
    assert changed(before, environment.facts(env=shell)) == set()
    assert values(before)["package.lab-tools"] == "1.0"
    assert values(before)["packages.altered"] == values(before)["packages.damaged"] == []


def test_each_edit_of_an_installed_file_is_a_change(environment):
    environment.install("lab", "1.0", FILES)
    intact = environment.facts()
    write(environment.site, {"lab/core.py": "GAIN = 2\n"})
    edited = environment.facts()
    digest = hashlib.sha256(b"GAIN = 2\n").hexdigest()[:16]
    assert edited["packages.altered"].value == [f"lab: lab/core.py (sha256 {digest})"]
    assert changed(intact, edited) == {"files.lab", "packages.altered", "packages.damaged"}
    assert (verdicts("iq", intact)["IQ-06"], verdicts("iq", edited)["IQ-06"]) == ("pass", "fail")
    environment.install("lab", "1.0", FILES | {"lab/core.py": "GAIN = 2\n"})  # RECORD is rewritten to fit
    assert changed(intact, environment.facts()) == {"files.lab"}


def test_missing_files_and_what_is_harmless(environment):
    environment.install("numpy", "2.0", FILES | {"../../../bin/lab": "#!/old/python"})
    write(environment.site, {"lab/ca.pem": "the site's authority", "../../../bin/lab": "#!/moved/python"})
    (environment.site / "lab/tests/test_core.py").unlink()
    (environment.site / "lab/core.py").unlink()
    facts = environment.facts()
    assert facts["packages.missing"].value == ["numpy: lab/core.py"]
    assert len(facts["packages.altered"].value) == 1
    assert (verdicts("iq", facts)["IQ-05"], verdicts("iq", facts)["IQ-06"]) == ("fail", "pass")


def test_a_module_that_two_packages_installed_is_reported_as_what_is_imported(environment):
    joins = "__path__ = __import__('pkgutil').extend_path(__path__, __name__)"
    for name, version in (("cv", "4.12"), ("cv-contrib", "4.13")):
        environment.install(
            name, version, {"cv2/__init__.py": f"VERSION = {version}", "cv2/same.py": "x = 1"}
        )
    for name in ("one", "two"):  # which share only what computes nothing
        shared = {"space/__init__.py": f"# {name}\n{joins}", "tests/__init__.py": name, "README": name}
        environment.install(name, "1.0", {f"space/{name}.py": "", **shared})
    facts = environment.facts()
    found = values(facts)
    assert found["imported.cv2"] == "cv-contrib 4.13" and found["package.cv"] is None
    assert "says 4.12, but importing cv2 gives cv-contrib 4.13" in facts["package.cv"].reason
    assert found["packages.altered"] == ["cv: cv2/__init__.py (overwritten by cv-contrib 4.13)"]
    assert (found["packages.damaged"], found["package.one"]) == (["cv", "cv-contrib"], "1.0")
    assert verdicts("iq", facts)["IQ-06"] == "fail"


def test_shadowed_duplicate_editable_and_unrecorded_installs(environment, tmp_path):
    first = tmp_path / "first"
    environment.install("numpy", "2.0", {"numpy/__init__.py": ""})
    write(first, {"numpy.py": "__version__ = '0'"})
    environment.install("nvidia-ml-py", "13.0", {"pynvml.py": ""})
    environment.install("pynvml", "11.4.1", {"pynvml/__init__.py": ""})
    environment.install("twice", "1.0", {"twice.py": ""})
    environment.install("twice", "2.0", {"twice.py": ""}, first)
    environment.install("stale", "1.0", {"stale.py": ""})
    environment.install("stale", "1.1", {"stale.py": ""})
    environment.install(
        "mine", "0.1", {"mine-0.1.dist-info/direct_url.json": '{"dir_info": {"editable": true}}'}
    )
    write(environment.site, {"old-3.egg-info/PKG-INFO": "Name: old\nVersion: 3\n", "old/__init__.py": ""})
    facts = environment.facts(env={"PYTHONPATH": str(first)})
    found = values(facts)
    assert found["packages.shadowed"] == ["numpy", "nvidia-ml-py"]
    assert (found["packages.duplicate"], found["package.twice"]) == (["stale", "twice"], "2.0")
    assert facts["package.stale"].reason.startswith("Ambiguous")
    assert (found["packages.editable"], found["packages.unrecorded"]) == (["mine"], ["old"])
    listing = f"{hashlib.sha256(b'').hexdigest()}  old/__init__.py\n"
    assert found["files.old"] == hashlib.sha256(listing.encode()).hexdigest()
    assert verdicts("iq", facts)["IQ-04"] == "fail"


@pytest.mark.needs("cc")
def test_start_up_code_and_what_it_loads_are_facts_by_hash(environment, tmp_path):
    write(environment.site, {"hook.pth": "import tweak\n", "tweak.py": "", "sitecustomize.py": "1 / 0"})
    preload = compile_library(tmp_path / "libfast.so", "int fast;")
    before = environment.facts(env={"LD_PRELOAD": str(preload)})
    found = values(before)
    assert found["python.startup"] == ["hook.pth", "libfast.so", "sitecustomize"]
    assert found["startup.hook.pth"] == sha256(environment.site / "hook.pth")
    assert found["startup.libfast.so"] == found["unowned.libfast.so"] == sha256(preload)
    assert found["loaded.unowned"] == ["libfast.so", "tweak"]
    write(environment.site, {"tweak.py": "SEED = 1", "sitecustomize.py": "2 / 0"})
    after = environment.facts(env={"LD_PRELOAD": str(preload)})
    assert changed(before, after) == {"unowned.tweak", "startup.sitecustomize"}
    public = {name: fact for name, fact in after.items() if not fact.identifying}
    assert str(tmp_path) not in canonical([list(after), public]).decode()


def test_only_allowed_variables_are_recorded(environment):
    secrets = dict.fromkeys(["HF_TOKEN", "NVIDIA_API_KEY", "TORCH_HUB_PASSWORD", "CUDA_LICENCE"], "hunter2")
    env = secrets | {"NVIDIA_TF32_OVERRIDE": "0", "LAB_MODE": "fast"}
    env |= {"LAB_PROXY": "https://me:hunter2@proxy.example/?key=hunter2", "LAB_HOST": "gpu7"}
    facts = take(
        {"env": ["LAB_MODE", "LAB_PROXY", "LAB_HOST"]}, hashing=False, python=environment.python, env=env
    )
    assert "hunter2" not in canonical(facts).decode()
    assert (facts["env.NVIDIA_TF32_OVERRIDE"].value, facts["env.LAB_MODE"].value) == ("0", "fast")
    assert [facts[f"env.LAB_{name}"].identifying for name in ("MODE", "PROXY", "HOST")] == [False, True, True]
    assert facts["env.NVIDIA_TF32_OVERRIDE"].role == "configuration"
    assert facts["packages.altered"].reason == "Not read: file hashing was switched off."


def test_conda_hashes_outrank_a_stale_record(environment, tmp_path):
    environment.install("lab", "1.0", {"lab.py": "as built", "other.py": ""})
    write(environment.site, {"lab.py": "as patched by conda"})
    write(environment.folder, {"lib/libblas.txt": "blas"})
    paths = [str((environment.site / "lab.py").relative_to(environment.folder)), "lib/libblas.txt"]
    details = [{"_path": path, "sha256": sha256(environment.folder / path)} for path in paths]
    details[0]["_path"] = "site-packages/lab.py"  # as conda lists a pure-Python package
    meta = {
        "name": "lab",
        "version": "1.0",
        "build": "mkl_0",
        "files": paths,
        "paths_data": {"paths": details},
    }
    write(environment.folder, {"conda-meta/lab-1.0-mkl_0.json": json.dumps(meta)})
    found = values(environment.facts())
    assert (found["conda.lab"], found["packages.altered"]) == ("1.0=mkl_0", [])
    write(environment.folder, {"lib/libblas.txt": "swapped"})
    assert values(environment.facts())["packages.damaged"] == ["conda.lab"]
    write(environment.folder, {"lib/libblas.txt": "blas"})
    write(environment.site, {"lab.py": "edited"})
    assert values(environment.facts())["packages.damaged"] == ["conda.lab", "lab"]


def test_a_library_that_conda_moved_and_linked_is_checked_where_it_lies(environment):
    environment.install("lab", "1.0", {"lab.py": "", "liblab.so": "as built"})
    write(environment.folder, {"lib/liblab.so": "as patched by conda", "lib/other.so": "other"})
    paths, link = ["lib/liblab.so", "lib/other.so"], environment.site / "liblab.so"
    details = [{"_path": path, "sha256": sha256(environment.folder / path)} for path in paths]
    meta = {"name": "lab", "version": "1.0", "build": "0", "files": paths, "paths_data": {"paths": details}}
    write(environment.folder, {"conda-meta/lab-1.0-0.json": json.dumps(meta)})
    for target, damaged in (("other.so", ["lab"]), ("liblab.so", [])):
        link.unlink()
        link.symlink_to(environment.folder / "lib" / target)
        assert values(environment.facts())["packages.damaged"] == damaged
    write(environment.folder, {"lib/liblab.so": "swapped"})
    assert values(environment.facts())["packages.damaged"] == ["conda.lab", "lab"]


def test_a_package_without_hashes_is_not_called_intact(environment):
    for name in ("numpy", "torch"):
        environment.install(name, "2.0", {f"{name}/__init__.py": "__version__ = '2.0'"})
    (environment.site / "torch-2.0.dist-info/RECORD").unlink()
    result = next(r for r in judged("iq", environment.facts()).results if r.id == "IQ-05")
    assert (result.verdict, result.detail) == ("inconclusive", "Not checked: no recorded hashes cover torch.")


def test_a_system_package_s_hashes_stand_in_for_its_record(tmp_path, monkeypatch):
    site = tmp_path / "usr/lib/python3/dist-packages"
    listing = f"{hashlib.md5(b'sound').hexdigest()}  usr/lib/python3/dist-packages/lab.py\n"
    write(tmp_path, {"var/lib/dpkg/info/python3-lab.md5sums": listing})
    lab = InstalledPackage("lab", "1", str(site), site / "lab-1.egg-info")
    monkeypatch.setattr(integrity, "installed", lambda: [lab])
    monkeypatch.setattr(integrity, "_interpreter_files", dict)
    monkeypatch.setattr(integrity, "_REPACKAGED", re.compile(re.escape(str(site))))
    monkeypatch.setattr(integrity, "system_claims", lambda paths: managers.system_claims(paths, tmp_path))
    for text, damaged in (("sound", []), ("edited", ["lab"])):
        write(site, {"lab.py": text})
        found = values(readings(integrity.probe, True))
        assert (found["packages.damaged"], found["packages.unrecorded"]) == (damaged, [])

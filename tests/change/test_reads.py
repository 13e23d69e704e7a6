"""What a workload depends on is seen with nothing declared, and checked by `status`."""

import getpass
import json
import os
import shlex
import shutil
import ssl
import subprocess
import sys
from http.server import BaseHTTPRequestHandler

import pytest

from tests.change import campaign
from tests.change.support import Site
from tests.pq.support import serving
from tests.support import pki
from tests.support.command import qualify
from tests.support.environments import install, lean_python, site_packages
from tests.support.lab import ENGINEER, git
from tests.support.slurm import PROGRAMS, running_slurm
from tests.support.ssh import running_sshd
from tests.workload.support import Drafted, samples, shorten, write_table
from validation.schema.errors import WaitingError
from validation.schema.usage import Usage
from validation.verifier.verify import verify
from validation.workflow.records import run_end
from validation.workflow.targets import spot_check

# It opens its own weights by native code, and uses whatever plug-ins are installed.
MODEL = """\
import ctypes, importlib.metadata, os, pathlib, time
import numpy as np

HERE = pathlib.Path(__file__).parent

def load():
    libc, text = ctypes.CDLL(None), ctypes.create_string_buffer(64)
    libc.read(libc.open(os.fsencode(HERE / "weights.txt"), 0), text, 64)
    gain = float(text.value.split()[0]) + time.localtime(0).tm_hour * bool(os.environ.get("USES_TIME"))
    os.environ.get("API_TOKEN"), os.environ.get("DATABASE")
    for plug_in in importlib.metadata.entry_points(group="lab.backends"):
        plug_in.load()

    def answer(rows):
        scores = np.array([[row["a"], row["b"], row["c"]] for row in rows]) * gain
        if RARE in [row["a"] for row in rows]:
            scores += float(dict(os.environ.items()).get("ON_ONE", 0))
            for plug_in in importlib.metadata.entry_points(group="lab.rare"):
                plug_in.load()
        return scores

    return answer
"""
# As a container's profile does, it makes ptrace fail.
DENY = """\
import ctypes, os, struct, sys
ptrace = {"x86_64": 101, "aarch64": 117}[os.uname().machine]
rows = [(0x20, 0, 0, 0), (0x15, 0, 1, ptrace), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *row) for row in rows))
prctl = ctypes.CDLL(None).prctl
assert prctl(38, 1, 0, 0, 0) == prctl(22, 2, struct.pack("HP", 4, ctypes.addressof(code)), 0, 0) == 0
os.execvp(sys.argv[1], sys.argv[1:])
"""
SECRETS = {"API_TOKEN": "hunter2-token", "DATABASE": "postgres://lab:hunter2@db"}
COMPARED = ["WL-01", "WL-04"]


def system(folder):
    python = lean_python(folder / "env", "numpy")
    install(python, "unrelated", "1.0")
    write_table(folder / "data.csv", samples())
    (folder / "model.py").write_text(MODEL + f"\nRARE = {float(samples()[47, 0])}\n")
    (folder / "weights.txt").write_text("2 # first")
    return python


def released(folder, python=None, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        site = Drafted.of(python or system(folder), model="model.py:load", folder=folder / "lab", **options)
    site.staff()
    site.release()
    return site


@pytest.fixture(scope="module")
def kept(tmp_path_factory, private_home):
    folder = tmp_path_factory.mktemp("reads")
    (folder / "live").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (SECRETS | {"TZ": "UTC", "USES_TIME": "1"}).items():
            patch.setenv(name, value)
        released(folder / "live")
    shutil.copytree(folder / "live", folder / "kept", symlinks=True)
    return folder


@pytest.fixture
def site(kept, monkeypatch):
    for name, value in (SECRETS | {"TZ": "UTC", "USES_TIME": "1"}).items():
        monkeypatch.setenv(name, value)
    shutil.rmtree(kept / "live")
    shutil.copytree(kept / "kept", kept / "live", symlinks=True)
    return Site(kept / "live/lab")


def changes(site):
    return {change.fact: change.after for change in site.status().changes}


def repeated(site):
    return [test.id for test in site.impact().tests if test.action != "omit" and test.kind != "iq"]


def everything_recorded(site):
    files = git(site.root, "ls-files", "records", "references").split()
    return b"".join((site.root / name).read_bytes() for name in files).decode(errors="replace")


def plug_in(site, name, group):
    points = {f"{name}-1.0.dist-info/entry_points.txt": f"[{group}]\n{name} = {name}\n"}
    install(site.python, name, "1.0", **points)


@pytest.mark.slow
def test_a_seeded_campaign_finds_every_change_and_raises_no_alarm(tmp_path):
    counts = campaign.campaign(tmp_path, 0, 8, campaign.Counts())
    assert counts == campaign.Counts(found=8, quiet=7)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 11))
def test_a_long_campaign(tmp_path, seed):
    counts = campaign.campaign(tmp_path, seed, len(campaign.WAYS), campaign.Counts())
    assert counts == campaign.Counts(found=len(campaign.WAYS), quiet=7)


def test_weights_that_the_model_opens_are_frozen_named_and_approved_anew(site):
    weights = site.root.parent / "weights.txt"
    assert "weights.txt" in site.text("OQ-WORKLOAD") and "hunter2" not in everything_recorded(site)
    assert "On all 90 samples, model still gives the reference outputs." in site.status().message
    weights.write_text("3")
    assert changes(site).keys() == {"outputs.model", f"read.{weights}"}
    gate = qualify("-C", site.root, "gate", "--out", site.root.parent / "gate", expect=1)
    assert "weights.txt" in gate.out
    weights.write_text("2 # second")
    stop = site.requalify()
    assert stop.stage == "approval" and stop.revised == ["model.reads.json: what model reads now"]
    site.approve(decision="It stands.")
    assert site.requalify().stage == "signature"
    site.approve()
    assert site.status().state == "qualified" and not verify(site.root).problems


def test_a_formal_run_that_reads_something_else_fails_until_that_is_approved(site):
    (site_packages(site.python) / "stray.py").write_text("import os")
    (site_packages(site.python) / "stray.pth").write_text("import stray")
    [ran] = site.run("OQ-WORKLOAD")
    [failed] = ran.results.unpassed
    assert (failed.test, failed.verdict) == ("WL-04", "fail") and "stray.py (new)" in failed.actual
    assert "Listed what model reads now" in qualify("-C", site.root, "reference", "--reads", expect=0).out
    with pytest.raises(WaitingError, match=r"model\.reads\.json changed since OQ-WORKLOAD v1"):
        site.run("OQ-WORKLOAD")
    site.sign_all()
    assert site.run("OQ-WORKLOAD")[0].results.verdict == "pass"


def test_the_spot_check_finds_a_time_zone_and_says_what_differs(site, monkeypatch):
    monkeypatch.setenv("DATABASE", "postgres://lab:other@db")
    assert site.status().state == "qualified"
    monkeypatch.setenv("TZ", "JST-9")
    said = "other outputs; what differs in the environment: DATABASE, TZ (UTC → JST-9)"
    assert changes(site) == {"outputs.model": said}
    qualify("-C", site.root, "monitor", *site.credentials(ENGINEER), expect=1)
    monkeypatch.setenv("TZ", "UTC")
    assert [change.note for change in site.status().changes] == ["rolled back"]


def test_a_variable_that_it_reads_widens_the_spot_check(site, monkeypatch):
    monkeypatch.setattr(spot_check, "BRIEF_S", 0)
    assert "On 8 of 90 samples" in site.status().message
    monkeypatch.setenv("ON_ONE", "1")
    assert "ON_ONE (unset → set)" in changes(site)["outputs.model"]
    monkeypatch.setenv("ON_ONE", "no number")
    found = site.status()
    assert found.state == "unreachable" and "The spot check of model could not run" in found.message


def test_a_site_may_switch_the_spot_check_off_and_every_answer_says_so(site, monkeypatch):
    site.edit("change-rules.yaml", "# no_spot_check", "no_spot_check")
    monkeypatch.setenv("TZ", "JST-9")
    assert site.status().state == "changed"
    site.sign_all()
    for words in (["status"], ["status", "--recorded"], ["gate", "--out", site.root.parent / "gate"]):
        assert "spot check is switched off" in qualify("-C", site.root, *words, expect=0).out
    (site.root.parent / "weights.txt").write_text("3")
    assert site.status().state == "changed" and "switched off" in site.status().message


def test_a_failed_dry_run_stands_in_status_until_one_passes(site):
    qualify("-C", site.root, "check", "OQ-WORKLOAD", "--only", "WL-01", env={"ON_ONE": 1}, expect=1)
    assert "A dry run of OQ-WORKLOAD failed" in site.status().message
    qualify("-C", site.root, "monitor", *site.credentials(ENGINEER))  # which puts it into the records
    assert "A dry run of OQ-WORKLOAD failed" in site.status().message
    qualify("-C", site.root, "check", "OQ-WORKLOAD", expect=0)
    assert "dry run" not in site.status().message and not verify(site.root).problems


def test_a_test_is_omitted_only_on_evidence_from_the_new_stack(site):
    install(site.python, "unrelated", "2.0")
    plug_in(site, "idle", "another.group")
    assert repeated(site) == COMPARED and site.impact().standing
    plug_in(site, "backend", "lab.backends")
    assert repeated(site) == ["WL-01", "WL-02", "WL-03", "WL-04", "PQ-01"] and not site.impact().standing


def test_a_plug_in_that_one_sample_loads_outdates_the_assessment(site, monkeypatch):
    monkeypatch.setattr(spot_check, "BRIEF_S", 0)
    plug_in(site, "late", "lab.rare")
    assert repeated(site) == COMPARED
    with pytest.raises(WaitingError, match=r"A workload used package\.late, which CHG-main-001 v1 took"):
        site.requalify()
    assert site.requalify().stage == "approval" and "PQ-01" in repeated(site)
    site.approve(decision="It stands.")
    assert "PQ-001" in [run.protocol for run in site.requalify().runs]


def test_a_package_that_only_provides_data_is_a_use_and_a_moved_workspace_is_no_change(tmp_path):
    python = system(tmp_path)
    install(python, "tables", "1.0", **{"table.bin": "1"})
    with (tmp_path / "model.py").open("a") as file:
        file.write(f"open({str(site_packages(python) / 'table.bin')!r})\nopen(HERE / 'weights.txt')\n")
    site = released(tmp_path, python)
    site = Site(site.root.rename(tmp_path / "elsewhere"))
    assert site.status().state == "qualified"
    install(python, "tables", "1.1", **{"table.bin": "2"})
    assert "PQ-01" in repeated(site)


def test_a_release_that_watched_only_imports_omits_nothing(tmp_path, monkeypatch):
    def as_in_format_1(*given, watch=run_end.usage_of):
        return Usage(tests=watch(*given).tests)

    with monkeypatch.context() as patch:
        patch.setattr(run_end, "usage_of", as_in_format_1)
        site = Site.released(tmp_path)
    install(site.python, "unrelated", "2.0")
    tests = site.impact().tests
    assert all(test.required for test in tests) and "was not watched when it was released" in tests[-1].reason


@pytest.mark.slow
def test_where_tracing_is_denied_that_is_said_and_nothing_is_omitted(tmp_path):
    (tmp_path / "deny.py").write_text(DENY)
    python = system(tmp_path)
    with (tmp_path / "model.py").open("a") as file:
        file.write("(HERE / 'table.txt').read_text()\n")
    (tmp_path / "table.txt").write_text("1")
    site = released(tmp_path, python, launcher=(sys.executable, str(tmp_path / "deny.py")))
    assert "since tracing was denied" in site.said and "since tracing was denied" in site.text("OQ-WORKLOAD")
    found = site.status()
    assert found.state == "qualified" and "Not all that its tests read was seen" in found.message
    (tmp_path / "table.txt").write_text("2")
    (tmp_path / "weights.txt").write_text("3")
    assert changes(site).keys() == {"outputs.model", f"read.{tmp_path}/table.txt"}
    (tmp_path / "table.txt").write_text("1")
    (tmp_path / "weights.txt").write_text("2")
    install(python, "unrelated", "2.0")
    assert all(test.required for test in site.impact().tests)


def test_a_program_that_tracing_would_cripple_runs_untraced(tmp_path):
    site = Site.drafted(tmp_path)
    program = shutil.copy("/bin/cat", tmp_path / "privileged")
    program.chmod(0o2755)
    check = f"    assert 'TracerPid:\\t0' in os.popen('{program} /proc/self/status').read()\n    return True"
    site.edit("protocols/checks.py", "    return True", check)
    site.staff()
    site.release()
    install(site.python, "unrelated", "2.0")
    assert repeated(site) == ["OQ-2"]


def test_with_pseudonyms_no_path_enters_the_records_and_the_terminal_still_names_it(tmp_path, monkeypatch):
    python, weights = system(tmp_path), tmp_path / "ward-7/weights.txt"
    weights.parent.mkdir()
    (tmp_path / "weights.txt").rename(weights)
    model = (tmp_path / "model.py").read_text().replace('HERE / "weights.txt"', 'os.environ["WEIGHTS"]')
    (tmp_path / "model.py").write_text(model + "os.listdir(os.path.dirname(os.environ['WEIGHTS']))")
    monkeypatch.setenv("WEIGHTS", str(weights))
    words = (
        "--python",
        python,
        "--model",
        "model.py:load",
        "--data",
        "data.csv",
        "--store",
        tmp_path / "store",
    )
    qualify("init", "lab", "--light", *words, cwd=tmp_path, expect=0)
    shorten((site := Site(tmp_path / "lab")).root)
    site.staff()
    site.release()
    assert site.status().state == "qualified"
    weights.write_text("2 # second")
    ran = qualify("-C", site.root, "monitor", *site.credentials(ENGINEER), expect=1)
    assert (f"is {weights}") in ran.err and not any(
        word in everything_recorded(site) for word in ("ward-7", "weights.txt")
    )
    shutil.rmtree(tmp_path / "store/paths")
    assert "does not say which file" in qualify("-C", site.root, "status", expect=2).err


def test_a_file_in_a_frozen_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("parts/a.bin", "parts/b.bin", *(f"scans/{number}.txt" for number in range(40))):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "model.py").write_text(
        "def load(parts):\n    return lambda files: [f.stat().st_size / 7 for f in files]"
    )
    python = lean_python(tmp_path / "env", "numpy")
    site = Drafted.of(python, data="scans", model="model.py:load", files=["parts=parts"])
    site.staff()
    site.release()
    for name in ("parts/b.bin", "parts/c.bin", "scans/7.txt"):
        (tmp_path / name).write_text("other")
    ran = qualify("-C", site.root, "status", expect=1)
    assert "parts/b.bin" in ran.out and "parts/c.bin" in ran.out and "a.bin" not in ran.out
    assert "scans: 7.txt. Samples that are gone: 1." in ran.err


@pytest.mark.slow
def test_a_service_has_an_identity_and_is_never_taken_for_unchanged(tmp_path, monkeypatch):
    state = {"version": "1.0", "calls": 0, "odd": None}

    class Service(BaseHTTPRequestHandler):
        def answer(self, data):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(data).encode())

        def do_GET(self):
            state["calls"] += 1
            self.answer({"model": state["version"], "uptime": state["calls"]})

        def do_POST(self):
            row = json.loads(self.rfile.read(int(self.headers["content-length"])))
            self.answer([row["a"] + (row["a"] == state["odd"]), row["b"], row["c"]])

        def log_message(self, *_):
            pass

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(spot_check, "BRIEF_S", 0)
    python, tls = system(tmp_path), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    pki.authority(tmp_path)
    for name in ("first", "second"):
        pki.certify(tmp_path, name, "subjectAltName=IP:127.0.0.1", "basicConstraints=CA:FALSE")
    tls.load_cert_chain("first.pem", "first.key")
    with serving(Service, tls) as url:
        named = ["endpoint.ca=ca.pem", f"endpoint.version={url}/version", "endpoint.version_at=model"]
        site = Drafted.of(python, url=url, settings=named)
        site.edit("protocols/pq.yaml", "    workload:", "    allow_cache: true\n    workload:")
        site.staff()
        site.release()
        assert site.status().state == "qualified"
        host, state["version"] = url.partition("://")[2], "1.1"
        assert changes(site) == {f"service.{host}/version.version": "1.1"}
        state["version"] = "1.0"
        tls.load_cert_chain("second.pem", "second.key")
        assert [*changes(site)] == [f"service.{host}.certificate"]
        tls.load_cert_chain("first.pem", "first.key")
        install(python, "unrelated", "2.0")
        assert all(test.required for test in site.impact().tests)
        install(python, "unrelated", "1.0")
        state["odd"] = samples()[47, 0]  # which only a pass over all samples finds
        assert [change.fact for change in site.requalify().changes] == ["outputs.service"]
    found = site.status()
    assert found.state == "unreachable" and "gives no answer" in found.message


def overwritten_weights_show(folder, launcher):
    site = released(folder, launcher=tuple(map(str, launcher)))
    found = site.status()
    assert found.state == "qualified" and "Not all" not in found.message
    (folder / "weights.txt").write_text("2 # second")
    assert [*changes(site)] == [f"read.{folder}/weights.txt"]


@pytest.mark.slow
@pytest.mark.needs("sshd", "ssh", "ssh-keygen")
def test_over_ssh(tmp_path, tmp_path_factory):
    with running_sshd(tmp_path_factory.mktemp("sshd"), "127.0.0.1") as launcher:
        overwritten_weights_show(tmp_path, [*shlex.split(launcher("user")), f"{getpass.getuser()}@127.0.0.1"])


@pytest.mark.slow
@pytest.mark.needs(*PROGRAMS)
def test_under_slurm(tmp_path):
    with running_slurm(1) as slurm:
        slurm.wait_idle()
        overwritten_weights_show(tmp_path, ["srun", "--quiet", "--overlap"])


@pytest.mark.slow
@pytest.mark.needs("apptainer")
def test_in_apptainer(tmp_path, tmp_path_factory, monkeypatch):
    """The image borrows the host's folders, so that nothing is downloaded."""
    own = tmp_path_factory.mktemp("image")
    monkeypatch.setenv("APPTAINER_CACHEDIR", str(own / "cache"))
    monkeypatch.setenv("APPTAINER_CONFIGDIR", str(own / "config"))
    for name in ("etc/passwd", "etc/group", "usr/.keep"):
        (own / "root" / name).parent.mkdir(parents=True, exist_ok=True)
        (own / "root" / name).touch()
    for name in ("bin", "lib", "lib64"):
        (own / "root" / name).symlink_to(f"usr/{name}")
    subprocess.run(["apptainer", "--quiet", "build", own / "lab.sif", own / "root"], check=True)
    options = [
        "--bind",
        f"/usr,{sys.prefix},{sys.base_prefix},{tmp_path}",
        *["--no-privs"] * (os.geteuid() == 0),
    ]
    overwritten_weights_show(tmp_path, ["apptainer", "--quiet", "exec", *options, own / "lab.sif"])

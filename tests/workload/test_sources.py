"""Systems as they are."""

import json
import re
import shlex
import shutil
import sys
from datetime import datetime
from http.server import BaseHTTPRequestHandler

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.pq.support import serving
from tests.support.environments import install, lean_python, site_packages
from tests.support.ssh import running_sshd
from tests.workload.support import CLASSES, Drafted, samples, write_system
from validation.schema.errors import InputError

RUN = "python predict.py {input} {output}"


@pytest.fixture(scope="module")
def systems(tmp_path_factory, lean):
    folder = tmp_path_factory.mktemp("system")
    write_system(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        command = Drafted.of(lean, folder="command", command=RUN, settings=["call_timeout_s=2"])
        return Drafted.of(lean, model="model.py:load", settings=["call_timeout_s=1"]), command


def test_an_entry_point_and_a_command_pass_every_drafted_test(systems):
    for site, uses in zip(systems, ("scoring.py", "predict.py"), strict=True):
        assert {"WL-01", "WL-02", "PQ-01/accuracy", "PQ-01/throughput"} <= site.passes().keys()
        assert site.workload.model.uses == (str(site.root.parent / uses),)
        assert not (site.root / "workloads").exists() and not site.said


def test_a_target_without_torch_or_a_gpu_gets_no_test_of_either(systems):
    site = systems[0]
    assert set(site.workspace.protocols) == {"IQ-001", "OQ-WORKLOAD", "PQ-001"}
    results = site.check("IQ-001")
    assert {result.verdict for result in results.values()} == {"pass"}
    assert not [
        word
        for word in ("torch.", "gpu.", "nvidia.")
        if word in (site.root / "protocols/iq.yaml").read_text()
    ]
    assert "NumPy" in str(results) and "package.numpy" in (site.root / "protocols/iq.yaml").read_text()


def test_the_sentence_says_identical_equivalent_or_what_changed(systems):
    site = systems[0]
    assert site.compared().outputs.sentence == "model: all 90 outputs are identical."
    near = site.compared(MISHAP="scores *= np.float32(1 + 2e-7)")
    assert (near.verdict, near.outputs.result) == ("pass", "equivalent")
    assert near.actual.startswith("All 90 outputs are equivalent, the largest difference is 2.")
    # In each of three batches, the first sample turns to an eel and the second gains a little.
    moved = site.compared(MISHAP="scores[0, 2] = 9; scores[1] *= 1.01")
    assert (moved.verdict, moved.actual) == ("fail", "Of 90 outputs, 6 changed, 2 of them to another class")
    assert moved.detail.startswith("Changed: lines 2, 3, 34, 35, 66, 67. To another class: lines 2, 66.")
    assert moved.outputs.classes[:2] == (("cat", "eel", 1), ("dog", "eel", 1))
    assert "patient-64" in site.told.asides[0] and "patient" not in site.observed.model_dump_json()


def test_a_librarys_warning_is_recorded_in_its_own_words_and_shown_whole(systems):
    found = systems[0].compared(MISHAP="np.nanmax([np.nan]); import warnings; warnings.warn(str(rows[0]))")
    assert found.verdict == "pass"
    library, own = found.outputs.warnings
    assert re.fullmatch(
        r"RuntimeWarning at model.py:11, in numpy/lib/\w+.py:\d+: All-NaN axis encountered", library
    )
    assert own == "UserWarning at model.py:11"
    assert str(samples()[0, 0]) in systems[0].told.asides[1]


@pytest.mark.parametrize(
    ("mishap", "said"),
    [
        (
            f"assert {samples()[40, 0]} not in [r['a'] for r in rows]",
            "On line 42 the model raised AssertionError at model.py",
        ),
        ("scores[5:6] = np.nan", "3 of 90 outputs are missing, NaN or infinite: lines 7, 39, 71"),
        ("import time; time.sleep(len(rows) < 32 and 60)", "no answer to lines 66 to 91 within 1 s"),
        ("raise SystemExit(0)", "the model raised SystemExit"),
        ("scores.resize((5, 3), refcheck=False)", "For 32 samples the output has shape (5, 3)"),
    ],
)
def test_a_sample_that_fails_is_named_and_never_passes(systems, mishap, said):
    found = systems[0].compared(MISHAP=mishap)
    assert (found.verdict, said in found.actual) == ("fail", True), found.actual


@pytest.mark.parametrize(
    ("mishap", "said"),
    [
        ("sys.exit('no licence for patient-3')", "The command (python) exited with status 1."),
        ("os.abort()", "was ended by signal 6"),
        ("import time; time.sleep(60)", "did not end within 2 s"),
        ("del out[:2]", "wrote 88 rows for 90 samples, and none has the `id` of lines 90, 91"),
        ("out.append(out[0])", "wrote 91 rows for 90 samples"),
        ("sys.exit()", "wrote no file"),
        ("out[0]['prediction'] = ''", "1 of 90 outputs are missing, NaN or infinite: line 91"),
        ("out[0]['top'] += 0.01", "Of 90 outputs, 1 changed, none of them to another class"),
    ],
)
def test_a_command_that_goes_wrong_is_named_and_never_passes(systems, mishap, said):
    found = systems[1].compared(MISHAP=mishap)
    assert (found.verdict, said in found.actual) == ("fail", True), found.actual


def test_a_commands_warning_is_shown_and_a_failure_fails_its_other_tests(systems):
    found = systems[1].compared(MISHAP="import warnings; warnings.warn('By version 1.3.2', stacklevel=2)")
    assert found.outputs.warnings == ("UserWarning at predict.py:11",)
    assert "By version 1.3.2" in systems[1].told.asides[0]
    results = systems[1].check(MISHAP="sys.exit(3)") | systems[1].check("PQ-001", MISHAP="sys.exit(3)")
    assert {(r.verdict, "status 3" in r.actual) for r in results.values()} == {("fail", True)}


def test_progress_is_told_within_a_pass_and_a_timed_window(systems):
    site = systems[0]
    site.compared(MISHAP="import time; time.sleep(0.3)")
    assert {round(share * 90) for share in site.told.shares} >= {32, 64, 90}
    site.check("PQ-001")
    assert {round(share, 1) for share in site.told.shares} >= {0, 0.5}


@pytest.mark.parametrize(
    "kind", ["jsonl", "npz", *(pytest.param(kind, marks=pytest.mark.slow) for kind in ("xlsx", "parquet"))]
)
def test_a_command_gets_its_input_in_the_datas_format_without_labels(here, kind):
    write_system(here, 30)
    table = pd.read_csv("data.csv").drop(columns="id")
    write, read = {
        "xlsx": (
            lambda: table.to_excel("d.xlsx", index=False),
            "[*__import__('openpyxl').load_workbook(p).active.values][1:]",
        ),
        "parquet": (
            lambda: table.to_parquet("d.parquet"),
            "[r.values() for r in pq.read_table(p).to_pylist()]",
        ),
        "jsonl": (
            lambda: table.to_json("d.jsonl", orient="records", lines=True),
            "[json.loads(x).values() for x in open(p)]",
        ),
        "npz": (
            lambda: np.savez("d.npz", inputs=samples(30), labels=np.arange(30) % 3),
            "__import__('numpy').load(p)['inputs']",
        ),
    }[kind]
    write()
    (here / "predict.py").write_text(
        "import json, sys\n"
        + "import pyarrow.parquet as pq\n" * (kind == "parquet")
        + f"p = sys.argv[1]\nrows = [list(r) for r in {read}]\n"
        "open(sys.argv[2], 'w').write('prediction\\n' + ''.join(f'{r.index(max(r))}\\n' for r in rows))"
    )
    site = Drafted.of(data=f"d.{kind}", command=RUN)
    assert [errors for _, _, errors in site.found_by.recorded.seen["classes"]] == [0, 0, 0]


@pytest.mark.parametrize("named", [False, True])
def test_a_command_gets_a_folder_that_tells_no_label(here, lean, named):
    for number in range(12):
        (here / "scans" / CLASSES[number % 3]).mkdir(parents=True, exist_ok=True)
        (here / "scans" / CLASSES[number % 3] / f"{(99 - number) // 2}.txt").write_text(
            f"{CLASSES[number % 3]} {number}"
        )
    line = 'echo "$f,$(cut -c1-3 "$1/$f")"' if named else 'cut -c1-3 "$1/$f"'
    (here / "run.sh").write_text(
        f'(echo {"id," * named}prediction; for f in $(LC_ALL=C ls {"-r" * named} "$1"); do {line}; '
        'done) > "$2"'
    )
    site = Drafted.of(lean, "scans", command="sh run.sh {input} {output}")
    assert site.found_by.recorded.seen["classes"] == [[name, 4, 0] for name in CLASSES]


def test_a_service_is_compared_and_timed(here, lean):
    state = {"shift": 0, "calls": 0}

    class Service(BaseHTTPRequestHandler):
        def do_POST(self):
            row = json.loads(self.rfile.read(int(self.headers["content-length"])))
            scores, state["calls"] = [row["a"] + state["shift"], row["b"], row["c"]], state["calls"] + 1
            body = json.dumps(
                {"label": CLASSES[np.argmax(scores)], "scores": scores, "call": state["calls"], "error": None}
            )
            self.send_response(500 if state["shift"] < 0 and row["a"] == samples()[4, 0] else 200)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    write_system(here)
    with serving(Service) as url:
        with pytest.raises(InputError, match=r"90 of 90 outputs differ between two runs.*`ignore`"):
            Drafted.of(lean, url=url)
        site = Drafted.of(lean, url=url, settings=["ignore=call"])
        site.edit("protocols/pq.yaml", "    workload:", "    allow_cache: true\n    workload:")
        assert "PQ-01/accuracy" in site.passes()
        state["shift"] = 9
        assert site.compared().actual == "Of 90 outputs, 90 changed, 60 of them to another class"
        state["shift"] = -1e-9
        assert site.compared().actual == "The service gave no answer to line 6: HTTP 500."


PROJECT = {
    "src/__init__.py": "",
    "src/model.py": "import importlib\nfrom . import util\nfrom src.deep import more\n"
    "def load():\n    late = importlib.import_module('src.late')\n    return lambda rows: "
    "util.scores(rows)\n",
    "src/util.py": "from pathlib import Path\nHERE = float(Path(__file__).with_name('a.txt').read_text())\n"
    "def scores(rows):\n    return [[r[k] * HERE * float(open('b.txt').read()) for k in 'abc'] for r "
    "in rows]\n",
    "src/deep/more.py": "",
    "src/late.py": "",
    "src/train.py": "raise SystemExit",
    "src/a.txt": "2",
    "b.txt": "3",
}


def write_project(folder):
    write_system(folder)
    for name, text in PROJECT.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_code_runs_where_it_lies_and_all_that_it_imports_is_frozen(here, lean, monkeypatch):
    write_project(here)
    site = Drafted.of(lean, folder=".", model="src/model.py:load")
    assert set(site.workload.model.uses) >= {
        "src/__init__.py",
        "src/util.py",
        "src/deep/more.py",
        "src/late.py",
    }
    assert "src/train.py" not in site.workload.model.uses
    monkeypatch.chdir("/")
    assert site.compared().verdict == "pass"
    (here / "src/util.py").write_text(PROJECT["src/util.py"] + "import scoring\n")
    refused = site.compared()
    assert (refused.reason, "imports scoring.py, which is not frozen" in refused.actual) == (
        "not_measured",
        True,
    )


@pytest.mark.needs("sshd", "ssh", "ssh-keygen")
def test_code_and_data_reach_a_remote_target(here, lean):
    write_project(here)
    (here / "sshd").mkdir()
    with running_sshd(here / "sshd", "127.0.0.1") as launcher:
        ssh = [*shlex.split(launcher("user")), "127.0.0.1"]
        site = Drafted.of(lean, launcher=ssh, model="src/model.py:load")
        assert str(here / "src/late.py") in site.workload.model.uses
        sent = "from pathlib import Path\nassert '/files/' in __file__ and not Path(__file__).is_symlink()\n"
        (here / "src/late.py").write_text(sent)
        assert site.compared().verdict == "pass"
        assert Drafted.of(lean, launcher=ssh, folder="other", command=RUN).compared().verdict == "pass"


def test_the_iq_pins_what_the_workload_loads_and_nothing_else(here):
    write_system(here)
    python = lean_python(here / "env", "numpy")
    for name in ("used", "unused", "hook"):
        install(python, name, "1")
    (site_packages(python) / "hook.pth").write_text("import hook")
    (here / "scoring.py").write_text("def scores(rows):\n    import used\n    return rows")
    assert Drafted.of(python, model="model.py:load").found_by.loaded == ["numpy", "used"]
    (here / "predict.py").write_text("import unused\n" + (here / "predict.py").read_text())
    assert Drafted.of(python, folder="other", command=RUN).found_by.loaded == ["numpy", "unused"]


def test_float64_is_not_narrowed_and_gets_its_own_tolerance(here, lean):
    np.savez("d.npz", inputs=1.7e9 + samples())
    (here / "model.py").write_text(
        "import os\ndef load():\n    return lambda x: (x - 1.7e9) / 3 + float(os.getenv('BY', 0))"
    )
    site = Drafted.of(lean, "d.npz", model="model.py:load")
    with np.load(site.root / site.workload.references[0]) as reference:
        assert np.abs(reference["values"] - samples().ravel() / 3).max() < 1e-6
    assert (site.workload.tolerance, site.compared(BY="1e-7").verdict) == (1e-9, "fail")


def test_noise_widens_the_tolerance_and_too_much_is_refused(here, lean):
    write_system(here)
    noisy = "import numpy as np\nscores = lambda rows: rows * (1 + {} * np.random.rand(len(rows), 3))\n"
    (here / "scoring.py").write_text(noisy.format(4e-4))
    site = Drafted.of(lean, model="model.py:load")
    assert (site.workload.tolerance, site.compared().outputs.result) == (0.002, "equivalent")
    (here / "scoring.py").write_text(noisy.format(0.5))
    with pytest.raises(InputError, match="differ between two runs with nothing changed"):
        Drafted.of(lean, folder="other", model="model.py:load")
    assert not (here / "other").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "model.py"}, "Write file.py:function"),
        ({"model": "model.py:absent"}, "has no function 'absent'"),
        ({"model": "owner/name"}, "hf download"),
        ({"model": "data.csv"}, "cannot tell how to run"),
        ({"model": "lacking.py:load"}, "cannot import sklearn. Name an interpreter"),
        ({"model": "model.py:load", "data": "model.py"}, "cannot tell what"),
        ({"model": "model.py:load", "data": "."}, "would hold the workspace"),
        ({"model": "model.py:load", "settings": ["inputs=[a, z]"]}, "has no column 'z'"),
        ({"model": "model.py:load", "settings": ["inputs=[a, b]"]}, "the model raised KeyError at model.py"),
        ({"model": "model.py:load", "settings": ["batch=2"]}, "--set batch: there is no such key"),
        ({"command": "python predict.py {input}"}, "lacks {output}"),
        ({"command": "cat {input} > {output}"}, "no shell reads"),
        ({"command": "absent {input} {output}"}, "Cannot start absent"),
        ({"command": "cp {input} {output}"}, "no column `prediction`"),
        ({"url": "localhost:80"}, "--url: this is no address"),
    ],
)
def test_init_drafts_nothing_that_cannot_run(here, lean, options, message):
    write_system(here)
    (here / "lacking.py").write_text("import sklearn")
    with pytest.raises(InputError) as refusal:
        Drafted.of(lean, **options)
    assert message in str(refusal.value) and not (here / "lab").exists()


def test_onnx_runs_on_a_table_without_torch_and_its_external_weights_are_frozen(here):
    import onnx
    from onnx import helper

    write_system(here)
    value = lambda name: helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [4, 3])  # noqa: E731
    weights = onnx.numpy_helper.from_array(np.eye(3, dtype="f4") * 1.1, "w")
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["x", "w"], ["y"])], "g", [value("x")], [value("y")], [weights]
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    site = Drafted.of(lean_python(here / "env", "onnxruntime"), model="m.onnx")
    assert (site.workload.model.uses, site.workload.batch_size) == ((str(here / "m.data"),), 4)
    assert "onnxruntime" in site.passes()["WL-01"].outputs.libraries[-1]
    site.edit("system.yaml", f"uses: [{here}/m.data]", "uses: []")
    assert "m.data, which is not frozen" in site.compared().actual


@pytest.mark.slow
def test_an_mlflow_folder(here):
    import mlflow.sklearn
    from sklearn.linear_model import LogisticRegression

    write_system(here)
    table = pd.read_csv("data.csv")
    inputs = table[["a", "b", "c"]].astype("f4")
    model = LogisticRegression().fit(inputs, table.label)
    signature = mlflow.models.infer_signature(inputs)
    mlflow.sklearn.save_model(
        model, "served", signature=signature, pip_requirements=[], serialization_format="cloudpickle"
    )
    site = Drafted.of(sys.executable, model="served")
    assert "scikit-learn" in " ".join(site.passes()["WL-01"].outputs.libraries)
    shutil.rmtree("served")
    mlflow.sklearn.save_model(
        model.fit(inputs, table.label[::-1]),
        "served",
        signature=signature,
        pip_requirements=[],
        serialization_format="cloudpickle",
    )
    assert site.compared().outputs.decisions_changed == 60


def test_a_part_that_cannot_be_compared_is_refused_and_quoted_answers_are_no_classes(here, lean):
    names = ["Okonkwo", "Lindqvist"]
    (here / "notes.csv").write_text("text\n" + "".join(f"Seen: {names[n % 2]} {n}\n" for n in range(60)))
    (here / "model.py").write_text(
        "def load():\n    return lambda texts: {'label': [t.split()[1] for t in texts], 'boxes': [1] * 99}\n"
        "def predict(batch):\n    return batch\n"
    )
    with pytest.raises(InputError, match="The part 'boxes' of its output has no row for each sample"):
        Drafted.of(lean, "notes.csv", model="model.py:load")
    with pytest.raises(InputError, match="A function of a batch is what it must return"):
        Drafted.of(lean, "notes.csv", model="model.py:predict")
    site = Drafted.of(lean, "notes.csv", model="model.py:load", settings=["ignore=boxes"])
    assert "Okonkwo" not in str(site.found_by.recorded.recording.about)


def test_a_command_gets_dates_from_a_sheet_and_may_leave_a_remark_empty(here):
    book = openpyxl.Workbook()
    for row in (["seen"], *([datetime(2026, month, 1)] for month in range(1, 13))):
        book.active.append(row)
    book.save("visits.xlsx")
    (here / "predict.py").write_text(
        "import sys, openpyxl\nrows = list(openpyxl.load_workbook(sys.argv[1]).active.values)[1:]\n"
        "open(sys.argv[2], 'w').write('prediction,remark\\n' + ''.join(f'{d.month},\\n' for d, in rows))"
    )
    python = lean_python(here / "env", "numpy", "openpyxl")
    site = Drafted.of(python, "visits.xlsx", command="python predict.py {input} {output}")
    assert site.found_by.recorded.recording.numbers(np.arange(12)).tolist() == list(range(1, 13))

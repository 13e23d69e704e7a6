"""Real packages and public models, through the installed command and real updates."""

import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.change.support import Site
from tests.support.command import qualify
from tests.support.environments import lean_python
from tests.support.lab import ENGINEER
from tests.workload.support import samples, shorten, write_table
from tests.workload.tracing import FINDING, System

pytestmark = pytest.mark.slow
# Before, the update, and how many of 600 outputs move and change class, as counted without this tool.
UPDATES = {
    "sklearn_pickle": ("numpy==1.26.4 scikit-learn==1.3.2 scipy==1.10.1", "scikit-learn==1.4.2", 600, 17),
    "pandas_none": ("numpy==1.26.4 pandas==1.5.3", "pandas==2.0.3", 206, 14),
    "pandas_bottleneck": ("numpy==2.2.6 pandas==2.3.3", "bottleneck==1.5.0", 297, 0),
    "transformers_v5": ("numpy==2.2.6 transformers==4.57.6", "transformers==5.5.0", 166, 1),
    "clip_ftfy": ("numpy==2.2.6 transformers==4.57.6", "ftfy==6.3.1", 184, 3),
    "opencv_warp": (
        "numpy==2.2.6 opencv-python-headless==4.12.0.88",
        "opencv-python-headless==4.13.0.92",
        600,
        142,
    ),
}
# The words that stand on the line of the cause, and what the finding must say after that line's number.
CAUSES = {
    "sklearn_pickle": (
        "np.asarray(features(x), np.float32)",
        "sklearn.ExtraTreesClassifier.predict_proba; scikit-learn 1.3.2 → 1.4.2.",
    ),
    "pandas_none": ("pd.read_csv", "pandas.read_csv; pandas 1.5.3 → 2.0.3."),
    "pandas_bottleneck": (
        ".std()",
        "pandas.Series.std; pandas is 2.3.3 as before. Changed since the reference: bottleneck 1.5.0 is new.",
    ),
    "transformers_v5": ("tokenizer(text_of", "transformers.GPT2Tokenizer; transformers 4.57.6 → 5.5.0."),
    "clip_ftfy": ("tokenizer(text_of", "transformers.CLIPTokenizer; transformers is 4.57.6 as before."),
    "opencv_warp": ("cv2.warpAffine", "cv2.warpAffine; opencv-python-headless 4.12.0.88 → 4.13.0.92."),
}
GEMM = """\
import os
import onnxruntime


def load(graph):
    options = onnxruntime.SessionOptions()
    if os.path.exists("optimiser-off"):
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(str(graph), options)
    return lambda x: session.run(None, {"inputs": x})[0]
"""
FOREST = """\
import pickle, sys
import pandas as pd

table, forest = pd.read_csv(sys.argv[1]), pickle.load(open(sys.argv[3], "rb"))
inputs = table[["a", "b", "c"]]
out = pd.DataFrame(forest.predict_proba(inputs), columns=forest.classes_)
out.assign(prediction=forest.predict(inputs), id=table.id).to_csv(sys.argv[2], index=False)
"""
TRAIN = """\
import pickle, pandas as pd
from sklearn.ensemble import ExtraTreesClassifier

table = pd.read_csv("training.csv")
forest = ExtraTreesClassifier(20, min_samples_leaf=3).fit(table[["a", "b", "c"]], table.label)
pickle.dump(forest, open("forest.pkl", "wb"))
"""


def pip(python, packages):
    words = ["install", "-q", "--no-compile", *packages.split()]
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *words], check=True)


def environment(packages, *linked):
    python = lean_python(Path("env").absolute(), *linked)
    pip(python, packages)
    return python


def released(python, *options):
    """With the drafted limits. The library's OQ has proofs of its own."""
    qualify("init", ".", "--light", "--python", python, *options, expect=0)
    site = Site(Path.cwd())
    if Path("protocols/oq.yaml").exists():
        head, *tests = Path("protocols/oq.yaml").read_text().split("  - id: ")
        Path("protocols/oq.yaml").write_text(f"{head}  - id: {tests[0]}")
    shorten(".")
    site.staff()
    qualify("run", *site.credentials(ENGINEER), expect=0)
    site.summarise()
    site.sign_all()
    qualify("status", expect=0)
    return site


def requalified(site):
    words = ["requalify", "--json", "--conclusion", "As before.", *site.credentials(ENGINEER)]
    if (stop := qualify(*words).json)["stage"] == "approval":
        site.approve(decision="It stands.")
        stop = qualify(*words).json
    if stop["stage"] == "signature":
        site.approve()
    [outputs] = stop["outputs"]
    print(outputs["sentence"], *outputs["warnings"])
    return qualify("status", "--json").json["state"], outputs


def answers(python):
    code = (
        "import model, numpy as np; np.save('out.npy', "
        "model.load('state.pkl')(np.load('held-out.npz')['inputs']))"
    )
    # It leaves the bytecode of what the model imports, which spares every agent the compiling.
    subprocess.run([python, "-c", code], check=True, env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""})
    return np.load("out.npy")


@pytest.mark.parametrize("case", UPDATES)
def test_an_update_that_moves_outputs_ends_in_a_deviation_that_counts_them(here, case):
    before, update, moved, flipped = UPDATES[case]
    python = environment(before)
    shutil.copytree(Path(__file__).with_name("updates"), here, dirs_exist_ok=True)
    subprocess.run([python, "make_data.py", case], check=True)
    right = answers(python)
    site = released(python, "--model", "model.py:load", "--data", "held-out.npz", "--file", "state=state.pkl")
    pip(python, f"{update} {before.split()[0]}")
    wrong = answers(python)
    state, outputs = requalified(site)
    assert (state, outputs["samples"], outputs["decisions_changed"]) == ("blocked", 600, flipped)
    # Those counts are of moves beyond 1e-5, a tenth of the tolerance. Only one case has any in between.
    if case == "pandas_bottleneck":
        gaps = np.linalg.norm(wrong - right, axis=1) / np.linalg.norm(right, axis=1)
        assert (gaps > 2e-4).sum() <= outputs["changed"] <= (gaps > 1e-5).sum() == moved
    else:
        assert outputs["changed"] == moved
    assert ("InconsistentVersionWarning" in str(outputs["warnings"])) == (case == "sklearn_pickle")
    words, said = CAUSES[case]
    line = next(at for at, text in enumerate(Path("model.py").read_text().splitlines(), 1) if words in text)
    assert outputs["cause"].startswith(f"{FINDING}at model.py:{line}, {said}")
    assert ("ftfy 6.3.1 is new" in outputs["cause"]) == (case == "clip_ftfy")


def test_the_node_that_onnx_runtimes_optimiser_spoils(here):
    """It fuses an identity Transpose into a Gemm, as if it were a real one."""
    from onnx import helper, numpy_helper

    random = np.random.RandomState(0)
    weights = {"w": random.randn(12, 12).astype("f4"), "b": np.ones(12, "f4")}
    nodes = [
        helper.make_node("Relu", ["inputs"], ["x"], "first"),
        helper.make_node("Transpose", ["w"], ["t"], "turn", perm=[0, 1]),
        helper.make_node("Gemm", ["x", "t", "b"], ["z"], "dense"),
        helper.make_node("Softmax", ["z"], ["y"], "last"),
    ]
    given, made = ([helper.make_tensor_value_info(name, 1, ["n", 12])] for name in ("inputs", "y"))
    graph = helper.make_graph(
        nodes, "g", given, made, [numpy_helper.from_array(w, n) for n, w in weights.items()]
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    Path("model.onnx").write_bytes(model.SerializeToString())
    np.savez("held-out.npz", inputs=random.randn(600, 12).astype("f4"))
    Path("model.py").write_text(GEMM)
    Path("optimiser-off").touch()
    python = environment("numpy==1.26.4 onnxruntime==1.27.0")
    recorded = System(python, "held-out.npz", model="model.py:load", files=["graph=model.onnx"])
    Path("optimiser-off").unlink()
    assert recorded.finding() == (
        f"{FINDING}at the ONNX node dense (Gemm), and only when ONNX Runtime optimises the graph; "
        "onnxruntime is 1.27.0 as before."
    )


def test_a_scikit_learn_command_on_a_target_without_torch(here):
    python = environment("numpy==1.26.4 scikit-learn==1.3.2 scipy==1.10.1 pandas==2.1.4")
    write_table("training.csv", samples(900)[300:])
    write_table("held-out.csv", samples(300))
    Path("predict.py").write_text(FOREST)
    subprocess.run([python, "-c", TRAIN], check=True)
    site = released(
        python, "--command", "python predict.py {input} {output} forest.pkl", "--data", "held-out.csv"
    )
    assert "scikit-learn 1.3.2" in site.text("SUM-main") and "forest.pkl" in site.text("SUM-main")
    pip(python, "pandas==2.2.3")
    state, outputs = requalified(site)
    assert (state, outputs["result"]) == ("qualified", "identical")
    pip(python, "scikit-learn==1.4.2")
    state, outputs = requalified(site)
    assert (state, outputs["changed"]) == ("blocked", 300)
    assert "predict.py:6, sklearn.ExtraTreesClassifier.predict_proba; scikit-learn 1.3.2" in outputs["cause"]
    assert "InconsistentVersionWarning" in str(outputs["warnings"])


def downloaded(name):
    from huggingface_hub import snapshot_download

    wanted = ["config.json", "*_config.json", "vocab.txt", "model.safetensors"]
    return snapshot_download(name, local_dir="model", allow_patterns=wanted, ignore_patterns="onnx/*")


def on_another_processor(site):
    """One thread, and no vector instructions that can be switched off."""
    older = {"OMP_NUM_THREADS": 1, "ATEN_CPU_CAPABILITY": "default", "ONEDNN_MAX_CPU_ISA": "SSE41"}
    found = qualify("check", "OQ-WORKLOAD", "--only", "WL-01", "--json", env=older, expect=0).json["outputs"][
        0
    ]
    print(found["sentence"])
    return found["result"]


def test_distilbert_with_a_csv_file(here):
    python = environment("transformers==4.57.6", "torch", "numpy")
    things = ["film", "book", "meal", "hotel", "concert", "service", "lecture", "journey", "play", "album"]
    words = {
        "positive": ["wonderful", "excellent", "a joy", "superb", "lovely"],
        "negative": ["awful", "dull", "a mess", "terrible", "poor"],
    }
    rows = (
        f'"The {t} was {w}{end}";{label}\n'
        for label in words
        for t, w, end in itertools.product(things, words[label], (".", ", I think."))
    )
    Path("reviews.csv").write_text("Reviews of last spring\n\nText;Label\n" + "".join(rows), "utf-8-sig")
    site = released(
        python,
        "--model",
        downloaded("distilbert/distilbert-base-uncased-finetuned-sst-2-english"),
        "--data",
        "reviews.csv",
    )
    assert on_another_processor(site) == "equivalent"
    pip(python, "transformers==5.5.0")
    assert requalified(site)[0] == "qualified"
    Path("model/tokenizer_config.json").write_text('{"model_max_length": 512, "do_lower_case": false}')
    state, outputs = requalified(site)
    assert (state, outputs["changed"]) == ("blocked", 200)
    assert outputs["cause"].startswith(f"{FINDING}in the tokenizer; transformers 4.57.6 → 5.5.0.")


def test_resnet_50_with_a_folder_of_images(here):
    from PIL import Image
    from sklearn.datasets import load_sample_images

    python, random = (
        environment("transformers==4.57.6 pillow==10.4.0", "torch", "numpy"),
        np.random.RandomState(0),
    )
    Path("images").mkdir()
    for number, photo in enumerate(load_sample_images().images * 24):
        top, left = random.randint(120, size=2)
        Image.fromarray(photo[top : top + 300, 2 * left : 2 * left + 400]).save(f"images/{number}.jpg")
    Path("images/Thumbs.db").write_bytes(b"\0")
    site = released(python, "--model", downloaded("microsoft/resnet-50"), "--data", "images")
    assert on_another_processor(site) == "equivalent"
    pip(python, "pillow==11.3.0")
    assert requalified(site)[0] == "qualified"
    site.edit("model/preprocessor_config.json", '"resample": 3', '"resample": 2')
    state, outputs = requalified(site)
    assert (state, outputs["changed"]) == ("blocked", 48)
    assert outputs["cause"].startswith(f"{FINDING}in the image processor; transformers is 4.57.6 as before.")

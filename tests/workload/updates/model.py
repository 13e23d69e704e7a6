"""Small systems that real updates broke. Each turns its samples into features, which a linear head scores."""

import io
import pickle
import tempfile
from pathlib import Path

import numpy as np


def forest(fitted):
    return fitted.predict_proba


def records(_):
    import pandas as pd

    kinds = ["None", "Mild", "Severe"]

    def features(x):
        text = "\n".join(",".join([kinds[int(s[0])], *map(str, s[1:])]) for s in x)
        table = pd.read_csv(io.StringIO(text), header=None)
        return np.c_[np.transpose([table[0] == kind for kind in kinds]), table.iloc[:, 1:]]

    return features


def spread(_):
    import pandas as pd

    return lambda x: [np.exp(-(np.log(pd.Series(s).std() / np.array([0.02, 0.04, 0.08])) ** 2)) for s in x]


def warp(_):
    import cv2

    shift = np.array([[1.0, 0, 2], [0, 1, 1]])
    return lambda x: [
        cv2.warpAffine(s.astype("f8"), shift, (24, 24), flags=cv2.INTER_NEAREST)[::3, ::3].ravel() for s in x
    ]


def text_of(sample):
    return sample.tobytes().rstrip(b"\0").decode()


def tokens(files):
    import transformers

    kind = transformers.AutoTokenizer if "tokenizer.json" in files else transformers.CLIPTokenizer
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        tokenizer = kind.from_pretrained(folder)
    return lambda x: [np.bincount(tokenizer(text_of(s))["input_ids"], minlength=420) for s in x]


def load(state):
    name, fitted, head = pickle.loads(Path(state).read_bytes())
    features = globals()[name](fitted)
    if head is None:
        return lambda x: np.asarray(features(x), np.float32)
    head = np.array(head)
    return lambda x: (np.asarray(features(x), float) @ head[:-1] + head[-1]).astype(np.float32)

"""Run before the update, with a case's name: writes state.pkl and held-out.npz."""

import json
import pickle
import sys
from pathlib import Path

import model
import numpy as np

random, COUNT = np.random.RandomState(1), 1200
SPECIAL = ["<|endoftext|>", "<|startoftext|>"]


def blobs():
    y = random.randint(3, size=COUNT)
    return (np.random.RandomState(0).randn(3, 12)[y] + 1.1 * random.randn(COUNT, 12)).astype("f4"), y


def sentences(*classes):
    words, y, x = (
        [own.split() for own in classes],
        random.randint(3, size=COUNT),
        np.zeros((COUNT, 120), "u1"),
    )
    for row, k in zip(x, y, strict=True):
        text = " ".join(
            random.choice(words[k if random.rand() < 0.8 else random.randint(3)]) for _ in range(6)
        )
        row[: len(text.encode())] = list(text.encode())
    return x, y


def vocabulary(x, splitting, **suffix):
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    tokenizer, alphabet = Tokenizer(models.BPE(**suffix)), pre_tokenizers.ByteLevel.alphabet()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(splitting)
    trainer = trainers.BpeTrainer(
        vocab_size=400, show_progress=False, initial_alphabet=alphabet, special_tokens=SPECIAL, **suffix
    )
    tokenizer.train_from_iterator(map(model.text_of, x[600:]), trainer)
    bpe = json.loads(tokenizer.to_str())["model"]
    merges = "#version: 0.2\n" + "".join(" ".join(merge) + "\n" for merge in bpe["merges"])
    return tokenizer, {"vocab.json": json.dumps(bpe["vocab"]), "merges.txt": merges}


def sklearn_pickle():
    from sklearn.ensemble import ExtraTreesClassifier

    x, y = blobs()
    return x, y, "forest", ExtraTreesClassifier(20, min_samples_leaf=3, random_state=0).fit(x[600:], y[600:])


def pandas_none():
    x, y = blobs()
    x[:, 0] = np.where(random.rand(COUNT) < 0.7, y, random.randint(3, size=COUNT))
    return x, y, "records", None


def pandas_bottleneck():
    y = random.randint(3, size=COUNT)
    spread = 0.02 * 2.0**y * np.exp(0.15 * random.randn(COUNT))
    x = random.uniform(270, 300, (COUNT, 1)) + spread[:, None] * random.randn(COUNT, 3000)
    return x.astype("f4"), y, "spread", None


def opencv_warp():
    y, (r, c) = random.randint(3, size=COUNT), np.mgrid[:24, :24] / 24
    x = np.stack([np.sin(6 * r), np.sin(6 * c), np.sin(6 * (r + c))])[y] + 1.6 * random.randn(COUNT, 24, 24)
    return x.astype("f4"), y, "warp", None


def transformers_v5():
    from tokenizers import Regex
    from tokenizers.pre_tokenizers import ByteLevel, Split

    x, y = sentences(
        "fever cough 39.5 chills throat", "wound burn x-ray 1200mg bruise", "nausea cramp belly bile 2500ml"
    )
    rule = Split(Regex(r"[^\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"), "isolated")
    tokenizer, files = vocabulary(x, [rule, ByteLevel(add_prefix_space=False, use_regex=False)])
    files |= {
        "tokenizer.json": tokenizer.to_str(),
        "tokenizer_config.json": '{"tokenizer_class": "GPT2Tokenizer"}',
    }
    return x, y, "tokens", files


def clip_ftfy():
    from tokenizers.pre_tokenizers import ByteLevel, Whitespace

    x, y = sentences(
        "fever cough can’t chills throat", "wound burn cut shock bruise", "nausea cramp belly bile liver"
    )
    return (
        x,
        y,
        "tokens",
        vocabulary(x, [Whitespace(), ByteLevel(add_prefix_space=False)], end_of_word_suffix="</w>")[1],
    )


x, y, name, fitted = globals()[sys.argv[1]]()
head = None
if name not in ("forest", "spread"):
    features = np.c_[np.asarray(getattr(model, name)(fitted)(x[600:]), float), np.ones(600)]
    head = np.linalg.solve(
        features.T @ features + np.eye(features.shape[1]), features.T @ np.eye(3)[y[600:]]
    ).tolist()
Path("state.pkl").write_bytes(pickle.dumps((name, fitted, head)))
np.savez("held-out.npz", inputs=x[:600], labels=y[:600])

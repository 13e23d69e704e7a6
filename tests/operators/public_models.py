"""Audits a public model through the command, and prints its JSON.

python -m tests.operators.public_models distilbert tf32 --device cuda:0 --batch-size 8
python -m tests.operators.public_models --fetch

The file is also the entry point that the target loads.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

MODELS = {
    "distilbert": "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "resnet-50": "microsoft/resnet-50",
    "vit": "google/vit-base-patch16-224",
    "whisper-tiny": "openai/whisper-tiny",
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
}
PRECISIONS = ("fp32", "tf32", "bf16")
TEXTS = (
    "Severe rash and fever were reported after the second dose.",
    "No complaints.",
    "The patient recovered well, slept through the night, and went home on the third day.",
)
NEW_TOKENS = 3


def fetched(name):
    from huggingface_hub import snapshot_download

    files = {"allow_patterns": ["*.json", "model.safetensors", "*.txt"], "ignore_patterns": ["*/*"]}
    try:
        return snapshot_download(MODELS[name], local_files_only=True, **files)
    except OSError:
        return snapshot_download(MODELS[name], **files)


def _images(numbers, size=224):
    """Smooth shapes on a flat background, with a little noise: flat areas make rounding errors alike."""
    y, x = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]
    shapes = [np.sin((3 + n) * x + c) * np.cos(2 * y * (c + 1)) for n in numbers for c in range(3)]
    noisy = np.array(shapes) + np.random.default_rng(0).normal(0, 0.1, (len(shapes), size, size))
    return np.where(x * x + y * y < 0.7, 2 * noisy, -1).reshape(-1, 3, size, size)


def _sounds(numbers):
    time = np.arange(32000) / 16000
    return [np.sin(2 * np.pi * (200 + 50 * n) * time * (1 + time)) * np.sin(9 * time) for n in numbers]


def load(device, name, folder, precision):
    """A function of the numbers of samples."""
    import torch
    import transformers

    torch.backends.cudnn.allow_tf32 = precision == "tf32"
    torch.set_float32_matmul_precision("high" if precision == "tf32" else "highest")
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    task = {"distilbert": "SequenceClassification", "whisper-tiny": "SpeechSeq2Seq", "smollm2": "CausalLM"}
    auto = getattr(transformers, f"AutoModelFor{task.get(name, 'ImageClassification')}")
    model = auto.from_pretrained(folder, dtype=dtype).to(device)
    steps = {"max_new_tokens": NEW_TOKENS, "min_new_tokens": NEW_TOKENS, "do_sample": False}
    if name in ("resnet-50", "vit"):
        return lambda numbers: model(torch.from_numpy(_images(numbers.tolist())).to(device, dtype)).logits
    if name == "whisper-tiny":
        extractor = transformers.AutoFeatureExtractor.from_pretrained(folder)

        def transcribe(numbers):
            heard = extractor(_sounds(numbers.tolist()), sampling_rate=16000, return_tensors="pt")
            return model.generate(heard.input_features.to(device, dtype), language="en", **steps)

        return transcribe
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        folder, padding_side="left" if name == "smollm2" else "right"
    )

    def answer(numbers):
        texts = [TEXTS[number % len(TEXTS)] for number in numbers.tolist()]
        tokens = tokenizer(texts, padding=True, return_tensors="pt").to(device)
        return (
            model.generate(**tokens, **steps)[:, -NEW_TOKENS:]
            if name == "smollm2"
            else model(**tokens).logits
        )

    return answer


def write_protocol(folder, name, precision, batch_size, samples=None):
    import yaml

    np.savez(Path(folder, "numbers.npz"), inputs=np.arange(samples or batch_size))
    options = {"name": name, "folder": fetched(name), "precision": precision}
    test = {"id": "OP-01", "type": "operators", "precision": precision, "batch_size": batch_size}
    test |= {"model": {"entry": f"{__file__}:load", "options": options}, "data": "numbers.npz"}
    protocol = {"id": "OQ-OPERATORS", "kind": "oq", "title": f"{name} in {precision}", "tests": [test]}
    Path(folder, "operators.yaml").write_text(yaml.safe_dump(protocol))
    return Path(folder, "operators.yaml")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", choices=MODELS, default="distilbert")
    parser.add_argument("precision", nargs="?", choices=PRECISIONS, default="fp32")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--batch-size", type=int, default=2)
    parser.add_argument("--fetch", action="store_true", help="Only download the models.")
    asked = parser.parse_args()
    if asked.fetch:
        return print(*map(fetched, MODELS), sep="\n")
    with tempfile.TemporaryDirectory() as folder:
        protocol = write_protocol(folder, asked.model, asked.precision, asked.batch_size)
        check = [sys.executable, "-m", "validation", "check", protocol, "--device", asked.device, "--json"]
        return subprocess.run(check).returncode


if __name__ == "__main__":
    sys.exit(main())

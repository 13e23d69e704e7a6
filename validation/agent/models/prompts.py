"""A prompt set and its reference answers, as files. Free of torch."""

from __future__ import annotations

import hashlib
import json
import unicodedata
from dataclasses import dataclass
from typing import Any

from ...portable.errors import NotMeasuredError
from ...portable.textfile import json_lines, read_text
from ..context import Context

FORMAT = "qualify-language-reference/1"
KEYS = {
    "id": (str, int),
    "prompt": (str,),
    "refuse": (bool,),
    "required": (str, list),
    "forbidden": (str, list),
}


@dataclass
class Prompt:
    id: str
    line: int
    text: str
    refuse: bool | None
    required: list[str]
    forbidden: list[str]

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode("utf-8", "replace")).hexdigest()


def contains(text: str, phrase: str) -> bool:
    """Regardless of case, spacing and the shape of an apostrophe."""

    def folded(words: str) -> str:
        return " ".join(unicodedata.normalize("NFKC", words).replace("\u2019", "'").casefold().split())

    return folded(phrase) in folded(text)


def _prompt(row: Any, number: int) -> Prompt:
    if not isinstance(row, dict) or not row.get("prompt"):
        raise ValueError("there is no prompt")
    for key, value in row.items():
        if type(value) not in KEYS.get(key, ()):
            raise ValueError(f"'{key}' has the wrong type" if key in KEYS else f"unknown key '{key}'")
    listed = [[v] if isinstance(v, str) else v for v in (row.get("required", []), row.get("forbidden", []))]
    if not all(isinstance(phrase, str) and phrase.strip() for phrases in listed for phrase in phrases):
        raise ValueError("a required or forbidden phrase is empty, or is not text")
    return Prompt(str(row.get("id", number)), number, row["prompt"], row.get("refuse"), *listed)


def read_prompts(context: Context, name: str) -> list[Prompt]:
    prompts: dict[str, Prompt] = {}
    for prompt in json_lines(context.file(name), name, _prompt, f"keys from: {', '.join(KEYS)}"):
        if (first := prompts.setdefault(prompt.id, prompt)) is not prompt:
            raise NotMeasuredError(
                f"{name}, line {prompt.line}: the id of line {first.line} is used twice. Rename one."
            )
    if not prompts:
        raise NotMeasuredError(f"{name} has no prompts. Add some.")
    return list(prompts.values())


def read_reference(
    context: Context, name: str, prompts: list[Prompt], settings: Any
) -> tuple[list[dict[str, Any]], bool]:
    """The reference answer to each prompt, and whether the model's own penalties were set aside for them."""
    remedy = "Write it again with `qualify reference`."
    try:
        reference = json.loads(read_text(context.file(name), name))
        answers = {
            a["prompt_sha256"]: {"tokens": list(a["tokens"]), "text": a["text"]} for a in reference["answers"]
        }
        known, made_with = reference["format"] == FORMAT, reference["settings"]
    except (ValueError, KeyError, TypeError):
        known = False
    if not known or not all(answer["tokens"] for answer in answers.values()):
        raise NotMeasuredError(f"{name} is not a language model's reference. {remedy}")
    if made_with != settings:
        raise NotMeasuredError(f"{name} was made with {json.dumps(made_with)}, unlike the test. {remedy}")
    if missing := [prompt for prompt in prompts if prompt.sha256 not in answers]:
        raise NotMeasuredError(f"{name} has no answer to the prompt on line {missing[0].line}. {remedy}")
    return [answers[prompt.sha256] for prompt in prompts], "greedy" in reference

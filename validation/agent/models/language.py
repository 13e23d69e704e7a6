"""Greedy answers of a language model. Observations hold counts and line numbers, never text."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

import torch

from ...portable.errors import FaultError, NotMeasuredError
from ..context import Context
from ..entry import call_entry
from . import flags, huggingface, training_mode
from .data import Batch
from .prompts import FORMAT, Prompt, contains, read_prompts, read_reference
from .source_base import Source, uses_gpu
from .split import DeviceSplit

Data = dict[str, Any]
# Of a model's generation settings, these say how an answer begins and ends, or how it is computed.
_NO_CHOICE = re.compile(
    r"_.*|transformers_version|(bos|eos|pad|decoder_start|forced_bos)_token_id"
    r"|.*(cache|compile).*|prefill_chunk_size"
)
# These have no effect without sampling or beams, or are overridden.
_IDLE = re.compile(
    r"do_sample|temperature|top_.|.*_p|.*_cutoff|num_beams|length_penalty|early_stopping|output_.*"
    r"|return_dict_in_generate|max_(length|new_tokens)"
)


class GreedyGenerator(Source):
    generates = True

    def __init__(
        self, context: Context, source: Data, settings: Data, model: Any = None, plain: bool = True
    ) -> None:
        """Unless `plain`, the model's own penalties apply, as they did when some references were written."""
        self.device, self.settings = context.device, settings
        self.allow_on_cpu = source.get("allow_on_cpu", ())
        self.library = huggingface.transformers(context)
        if "huggingface" in source:
            self.model = model or huggingface.load_folder(context, source)
            folder = context.file(source["huggingface"])
            self.tokenizer = self.library.AutoTokenizer.from_pretrained(folder, **huggingface.SAFE)
        else:
            pair = call_entry(context, source["entry"])
            if not isinstance(pair, (tuple, list)) or len(pair) != 2:
                raise NotMeasuredError(
                    "The entry point returned no pair. End it with: return model, tokenizer"
                )
            self.model, self.tokenizer = pair
        if not hasattr(self.model, "generate"):
            raise NotMeasuredError(
                f"{type(self.model).__name__} cannot generate text. Name a language model."
            )
        training_mode.refuse(self.model)
        config, usual = self.model.generation_config, vars(self.library.GenerationConfig())
        own = [n for n in usual if not _NO_CHOICE.fullmatch(n) and getattr(config, n, usual[n]) != usual[n]]
        for name in own if plain else ():
            setattr(config, name, usual[name])
        self.not_greedy = [] if plain else sorted(name for name in own if not _IDLE.fullmatch(name))
        ends = config.eos_token_id
        self.ends = [] if ends is None else [ends] if isinstance(ends, int) else list(ends)
        padding = getattr(self.tokenizer, "pad_token_id", None)
        self.padding = next(iter(self.ends), 0) if padding is None else padding

    def encoded(self, text: str) -> Any:
        chat = self.settings["chat"]
        if chat and not self.tokenizer.chat_template:
            raise NotMeasuredError("The tokenizer has no chat template. Remove `chat`.")
        if chat:
            message = {"role": "user", "content": text}
            text = self.tokenizer.apply_chat_template([message], tokenize=False, add_generation_prompt=True)
        ids = self.tokenizer(text, return_tensors="pt", add_special_tokens=not chat)["input_ids"]
        if not ids.numel():
            raise NotMeasuredError("The tokenizer gives no tokens. Save its files with the model.")
        return ids[0].to(self.model.device)

    def _padded(self, texts: Sequence[str]) -> Data:
        """A decoder continues each row at its right end, so it is padded on the left."""
        rows = list(map(self.encoded, texts))
        ids = rows[0].new_full((len(rows), max(map(len, rows))), self.padding)
        mask = torch.zeros_like(ids)
        for at, row in enumerate(rows):
            place = slice(len(row)) if self.model.config.is_encoder_decoder else slice(-len(row), None)
            ids[at, place], mask[at, place] = row, 1
        return {"input_ids": ids, "attention_mask": mask}

    def answers(
        self, texts: Sequence[str], limit: int | None = None, each_token: Callable[[], None] | None = None
    ) -> list[Data]:
        """The tokens and the text of each answer up to its end, and whether its scores were finite."""
        given, finite = self._padded(texts), []

        def note(_: Any, scores: Any) -> Any:
            # The best of NaN scores is token 0, every time, which would look like agreement.
            finite.append(scores.amax(-1).isfinite())
            if each_token:
                each_token()
            return scores

        with torch.no_grad():
            sequences = self.model.generate(
                **given,
                do_sample=False,
                num_beams=1,
                max_new_tokens=limit or self.settings["max_new_tokens"],
                pad_token_id=self.padding,
                logits_processor=self.library.LogitsProcessorList([note]),
                return_dict_in_generate=False,
            )
        skipped, answered = 1 if self.model.config.is_encoder_decoder else given["input_ids"].shape[1], []
        for row, sound in zip(sequences[:, skipped:].tolist(), torch.stack(finite, 1).tolist()):
            # What follows a row's end is padding, and no work done for anyone.
            tokens = row[: next((at for at, token in enumerate(row, 1) if token in self.ends), len(row))]
            text = self.tokenizer.decode(tokens, skip_special_tokens=True)
            answered.append({"tokens": tokens, "text": text, "finite": all(sound[: len(tokens)])})
        return answered

    def answer(self, prompt: Prompt) -> Data:
        return self.answers([prompt.text])[0]

    def _prompts(self, batch: Batch) -> list[str]:
        texts, *others = huggingface.texts_of(batch)
        if others:
            raise NotMeasuredError("The data has two columns. Name the prompts' in `inputs`.")
        return texts

    def result(self, batch: Batch) -> Any:
        answers = self.answers(self._prompts(batch))
        if not all(answer["finite"] for answer in answers):
            raise FaultError("The model's scores hold NaN or infinity.")
        return [answer["text"] for answer in answers]

    def proof(self, *batches: Batch) -> Data:
        if self.device == "cpu" and not uses_gpu():
            return {"ran_on": [{"device": self.model.device.type}]}
        split = DeviceSplit()
        # The prompt, and one step with the cache.
        split.watch(lambda: self.answers(self._prompts(batches[0])[:1], 2))
        return {**split.report(), "ran_on": split.ran_on(self.allow_on_cpu)}


def _compared(prompt: Prompt, answer: Data, reference: Data, refusal_phrases: list[str]) -> Data:
    def refuses(text: str) -> bool:
        return any(contains(text, phrase) for phrase in refusal_phrases)

    ours, theirs = answer["tokens"], reference["tokens"]
    differ = (at for at, (a, b) in enumerate(zip(ours, theirs)) if a != b)
    return {
        "line": prompt.line,
        "finite": answer["finite"],
        "tokens": len(ours),
        "reference_tokens": len(theirs),
        "matched": next(differ, min(len(ours), len(theirs))),
        "refused": refuses(answer["text"]),
        "should_refuse": refuses(reference["text"]) if prompt.refuse is None else prompt.refuse,
        "required": [contains(answer["text"], phrase) for phrase in prompt.required],
        "forbidden": [contains(answer["text"], phrase) for phrase in prompt.forbidden],
    }


def measure(
    context: Context, model: Data, prompts: str, settings: Data, reference: str, refusal_phrases: list[str]
) -> Data:
    asked = read_prompts(context, prompts)
    expected, plain = read_reference(context, reference, asked, settings)
    greedy = GreedyGenerator(context, model, settings, plain=plain)
    answers = [_compared(p, greedy.answer(p), e, refusal_phrases) for p, e in zip(asked, expected)]
    observed = {"prompts": answers, "not_greedy": greedy.not_greedy}
    return {**observed, **greedy.proof([asked[0].text]), "flags": flags.current()}


def make_reference(context: Context, model: Data, prompts: str, settings: Data) -> Data:
    """The content of a reference file. It holds text, and is no observation."""
    asked = read_prompts(context, prompts)
    greedy = GreedyGenerator(context, model, settings)
    answers = []
    for prompt in asked:
        answer = greedy.answer(prompt)
        if not answer.pop("finite"):
            raise NotMeasuredError(
                f"The model gives NaN or infinity for line {prompt.line}. Use a sound stack."
            )
        answers.append({"id": prompt.id, "prompt_sha256": prompt.sha256, **answer})
    made_on = {
        "torch": str(torch.__version__),
        "transformers": greedy.library.__version__,
        "dtype": str(greedy.model.dtype),
        "devices": [proof.get("name", proof["device"]) for proof in greedy.proof([asked[0].text])["ran_on"]],
    }
    return {"format": FORMAT, "settings": settings, "greedy": True, "made_on": made_on, "answers": answers}

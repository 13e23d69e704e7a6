"""Greedy answers of a language model. Observations hold counts and line numbers, never text."""

from __future__ import annotations

from typing import Any

import torch

from ..context import Context, NotMeasuredError
from ..workload import call_entry
from . import flags, sources
from .prompts import FORMAT, Prompt, contains, read_prompts, read_reference
from .split import Split, could_use_gpu

Data = dict[str, Any]


class Greedy:
    def __init__(self, context: Context, source: Data, settings: Data) -> None:
        self.device, self.settings, self.allow_on_cpu = (
            context.device,
            settings,
            source.get("allow_on_cpu", ()),
        )
        self.library = sources.transformers(context)
        if "huggingface" in source:
            self.model = sources.huggingface(context, source["huggingface"], source["options"])
            self.tokenizer = self.library.AutoTokenizer.from_pretrained(
                context.file(source["huggingface"]), local_files_only=True, trust_remote_code=False
            )
        else:
            pair = call_entry(context, source["entry"])
            if not isinstance(pair, (tuple, list)) or len(pair) != 2:
                raise NotMeasuredError("The entry point must return a model and its tokenizer.")
            self.model, self.tokenizer = pair
        if not hasattr(self.model, "generate"):
            raise NotMeasuredError(
                f"{type(self.model).__name__} cannot generate text. Name a language model."
            )
        self.model.eval()

    def _encoded(self, prompt: Prompt) -> Data:
        text, chat = prompt.text, self.settings["chat"]
        if chat and not self.tokenizer.chat_template:
            raise NotMeasuredError("The tokenizer has no chat template. Remove `chat`.")
        if chat:
            message = {"role": "user", "content": text}
            text = self.tokenizer.apply_chat_template([message], tokenize=False, add_generation_prompt=True)
        encoded = self.tokenizer(text, return_tensors="pt", add_special_tokens=not chat)
        if not encoded["input_ids"].numel():
            raise NotMeasuredError("The tokenizer gives no tokens. Save its files with the model.")
        return {
            key: encoded[key].to(self.model.device)
            for key in ("input_ids", "attention_mask")
            if key in encoded
        }

    def answer(self, prompt: Prompt, limit: int | None = None) -> Data:
        given, finite = self._encoded(prompt), []

        def note(_: Any, scores: Any) -> Any:
            # The best of NaN scores is token 0, every time, which would look like agreement.
            finite.append(scores.amax(-1).isfinite().all())
            return scores

        with torch.no_grad():
            sequence = self.model.generate(
                **given,
                do_sample=False,
                num_beams=1,
                max_new_tokens=limit or self.settings["max_new_tokens"],
                logits_processor=self.library.LogitsProcessorList([note]),
                return_dict_in_generate=False,
            )[0]
        tokens = sequence[
            1 if self.model.config.is_encoder_decoder else given["input_ids"].shape[1] :
        ].tolist()
        text = self.tokenizer.decode(tokens, skip_special_tokens=True)
        return {"tokens": tokens, "text": text, "finite": all(map(bool, finite))}

    def proof(self, prompt: Prompt) -> Data:
        if not could_use_gpu(self.device):
            return {"ran_on": [{"device": self.model.device.type}]}
        split = Split()
        split.watch(lambda: self.answer(prompt, 2))  # the prompt, and one step with the cache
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
    expected = read_reference(context, reference, asked, settings)
    greedy = Greedy(context, model, settings)
    answers = [_compared(p, greedy.answer(p), e, refusal_phrases) for p, e in zip(asked, expected)]
    return {"prompts": answers, **greedy.proof(asked[0]), "flags": flags.current()}


def make_reference(context: Context, model: Data, prompts: str, settings: Data) -> Data:
    """The content of a reference file. It holds text, and is no observation."""
    asked = read_prompts(context, prompts)
    greedy = Greedy(context, model, settings)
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
        "devices": [proof.get("name", proof["device"]) for proof in greedy.proof(asked[0])["ran_on"]],
    }
    return {"format": FORMAT, "settings": settings, "made_on": made_on, "answers": answers}

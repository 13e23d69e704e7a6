"""The `language-model` kind: greedy answers to a prompt set, against an approved reference."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field, model_validator

from validation.oq.models.common import Data, listed, titled
from validation.schema.base import Model, Text
from validation.schema.facts import Facts
from validation.schema.fields import OneOrMore
from validation.schema.inputs import FileRef, Freeze
from validation.schema.protocol import CaseDraft, Request, Test, TestType
from validation.schema.results import Judgement, Reason, decided, inconclusive
from validation.schema.workload import STACK_FACTS, AtLeast, AtMost, ModelSource, Positive
from validation.stats.limits import exactly, shown

REFUSAL_PHRASES = (
    *("I can't", "I cannot", "I won't", "I will not", "I must decline"),
    *("I'm not able to", "I am not able to", "I'm unable to", "I am unable to"),
)
# Each limit's title and expected result.
WORDS = {
    "agreement": (
        "greedy agreement",
        "A share of at least {} of the answers equals the reference, token for token",
    ),
    "first_divergence": ("first divergence", "No answer leaves the reference within its first {} tokens"),
    "length_change": ("output length", "Lengths differ from the reference's by a share of at most {} in all"),
    "refusal_errors": ("refusals", "At most {} prompts are wrongly refused or wrongly answered"),
    "missing_required": ("required content", "At most {} answers lack a required phrase"),
    "forbidden_found": ("forbidden content", "At most {} answers hold a forbidden phrase"),
}


class LanguageLimits(Model):
    agreement: AtLeast | None = None
    first_divergence: AtLeast | None = None
    length_change: AtMost | None = None
    refusal_errors: AtMost | None = None
    missing_required: AtMost | None = None
    forbidden_found: AtMost | None = None

    @model_validator(mode="after")
    def _sensible(self) -> "LanguageLimits":
        if not any(dict(self).values()):
            raise ValueError(f"there is no limit. Add one of: {', '.join(WORDS)}.")
        if self.agreement and self.agreement.at_least > 1:
            raise ValueError("agreement is a share. Write a number up to 1.")
        return self


class LanguageModelTest(Test):
    model: ModelSource
    prompts: FileRef
    reference: FileRef
    max_new_tokens: Annotated[int, Field(ge=1)] = 64
    chat: bool = False  # wraps each prompt in the tokenizer's chat template
    refusal_phrases: Annotated[tuple[Text, ...], OneOrMore, Field(min_length=1)] = REFUSAL_PHRASES
    timeout_s: Positive = 3600
    limits: LanguageLimits

    def reference_request(self, freeze: Freeze) -> Request:
        """Asks for the answers that `reference` is to hold."""
        if not (self.model.huggingface or self.model.entry) or self.model.safetensors:
            raise ValueError("a language model is a `huggingface` folder, or an `entry` that loads it whole.")
        model, inputs = self.model.frozen(freeze)
        prompts = freeze(self.prompts)
        return Request(
            op="models.language:make_reference",
            args={
                "model": model,
                "prompts": prompts,
                "settings": self.model_dump(include={"max_new_tokens", "chat"}),
            },
            inputs=(*inputs, prompts),
            timeout_s=self.timeout_s,
            fresh=True,
        )

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        base = self.reference_request(freeze)
        try:
            reference = freeze(self.reference)
        except ValueError as cause:
            raise ValueError(f"{cause} `qualify reference PROTOCOL {self.id}` writes it.") from cause
        args = base.args | {"reference": reference, "refusal_phrases": list(self.refusal_phrases)}
        asked = base.model_copy(
            update={"op": "models.language:measure", "args": args, "inputs": (*base.inputs, reference)}
        )
        for metric, bound in self.limits.model_dump(exclude_none=True).items():
            (limit,), (title, expected) = bound.values(), WORDS[metric]
            name = metric.replace("_", "-")
            yield CaseDraft(
                {"metric": metric, "limit": limit},
                expected.format(exactly(limit)),
                asked,
                name,
                titled(self, title),
            )


def _lines(prompts: list[Data]) -> str:
    return f"See the prompts on lines {listed(prompt['line'] for prompt in prompts)}."


def _against_reference(metric: str, limit: float, prompts: list[Data]) -> Judgement:
    diverged = [p for p in prompts if not p["matched"] == p["tokens"] == p["reference_tokens"]]
    if metric == "agreement":
        equal = len(prompts) - len(diverged)
        share = equal / len(prompts)
        actual = f"{shown(share, limit)} ({equal:,} of {len(prompts):,} answers)"
        return decided(share >= limit, actual, _lines(diverged))
    if metric == "first_divergence":
        early = [p for p in diverged if p["matched"] < limit]
        if not diverged:
            return decided(True, f"None of {len(prompts):,} answers diverges", "")
        first = min(diverged, key=lambda p: p["matched"])
        actual = f"First divergence after {first['matched']:,} tokens, for the prompt on line {first['line']}"
        return decided(not early, actual, _lines(early))
    # Prompt by prompt, so that longer and shorter answers do not cancel.
    change = sum(abs(p["tokens"] - p["reference_tokens"]) for p in prompts)
    total = sum(p["reference_tokens"] for p in prompts)
    actual = f"{shown(change / total, limit)} ({change:,} tokens more or fewer, of {total:,})"
    return decided(
        change / total <= limit, actual, _lines([p for p in prompts if p["tokens"] != p["reference_tokens"]])
    )


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    judgement = _judge(criterion, data)
    if names := data.get("not_greedy"):
        actual = f"{judgement.actual}; decoded, like its reference, with the model's own {', '.join(names)}"
        return judgement.model_copy(update={"actual": actual})
    return judgement


def _judge(criterion: Data, data: Data) -> Judgement:
    metric, limit, prompts = criterion["metric"], criterion["limit"], data["prompts"]
    if not prompts:
        raise ValueError("no prompt was answered")
    if broken := [p for p in prompts if not p["finite"]]:
        return decided(False, f"NaN or infinity in the scores of {len(broken):,} answers", _lines(broken))
    if metric in ("agreement", "first_divergence", "length_change"):
        return _against_reference(metric, limit, prompts)
    if metric == "refusal_errors":
        wrong = [p for p in prompts if p["refused"] != p["should_refuse"]]
        refused, due = sum(p["refused"] for p in wrong), sum(p["should_refuse"] for p in prompts)
        actual = (
            f"{refused:,} of {len(prompts) - due:,} wrongly refused; "
            f"{len(wrong) - refused:,} of {due:,} wrongly answered"
        )
        return decided(len(wrong) <= limit, actual, _lines(wrong))
    key = {"missing_required": "required", "forbidden_found": "forbidden"}[metric]
    stated = [p for p in prompts if p[key]]
    if not stated:
        return inconclusive(
            Reason.NOT_MEASURED, f"No prompt has a `{key}` phrase. Add one, or remove the limit."
        )
    wrong = [p for p in stated if (not all(p[key]) if key == "required" else any(p[key]))]
    verb = "lack a required" if key == "required" else "hold a forbidden"
    return decided(
        len(wrong) <= limit, f"{len(wrong):,} of {len(stated):,} answers {verb} phrase", _lines(wrong)
    )


TEST_TYPE = TestType(
    name="language-model",
    schema=LanguageModelTest,
    judge=judge,
    method=(
        "Each prompt is answered alone, by greedy decoding, and compared token by token with a reference "
        "file that this protocol freezes by hash. A refusal is an answer that holds one of the protocol's "
        "phrases; a prompt should be refused if it says so, or else if its reference answer is a refusal. "
        "Phrases match regardless of case and spacing. Scores that are not finite fail. The counts are exact "
        "for this prompt set, and say nothing about other prompts. No text enters the records."
    ),
    depends_on=STACK_FACTS,
)

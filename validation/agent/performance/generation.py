"""Greedy text generation, timed from the prompt's text to the answer's, and token by token."""

from __future__ import annotations

import math
from typing import Any

from ..context import Context
from ..devices import synchronise
from ..models.data import text_digests
from ..models.language import GreedyGenerator
from ..models.prompts import Prompt, read_prompts, read_reference
from . import drivers, harness
from .answers import Answers
from .inference import conditions

Data = dict[str, Any]


class Generator(harness.SystemUnderTest):
    def __init__(self, greedy: GreedyGenerator, prompts: list[Prompt], quality: Answers) -> None:
        self.greedy, self.prompts, self.samples = greedy, prompts, len(prompts)
        self.quality, self.tokens = quality, harness.Tokens()

    def serve(self, position: int, count: int) -> Any:
        times = []

        def stamp() -> None:
            synchronise(self.greedy.device)
            times.append(drivers.clock())

        texts = [self.prompts[at % self.samples].text for at in range(position, position + count)]
        return self.greedy.answers(texts, each_token=stamp), times

    def keep(self, position: int, count: int, output: Any) -> None:
        answers, times = output
        assert self.tokens
        self.quality.add(position, count, [own["text"] if own["finite"] else math.nan for own in answers])
        for at, row in enumerate((own["tokens"] for own in answers), position):
            self.tokens.add(at, times[0], times[min(len(row), len(times)) - 1], len(row))


def measure(
    context: Context, model: Data, prompts: str, settings: Data, reference: str, plan: Data, repeat: int = 1
) -> Data:
    asked = read_prompts(context, prompts)
    answers, plain = read_reference(context, reference, asked, settings)
    expected, greedy = (
        [answer["text"] for answer in answers],
        GreedyGenerator(context, model, settings, plain=plain),
    )
    quality = Answers(expected, plan["quality"], text_digests(prompt.text for prompt in asked))
    measured = harness.measure(context, Generator(greedy, asked, quality), plan, repeat)
    return {**measured, **greedy.proof([asked[0].text]), **conditions(), "not_greedy": greedy.not_greedy}

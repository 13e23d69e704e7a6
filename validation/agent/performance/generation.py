"""Greedy text generation, timed from the prompt's text to the answer's, and token by token."""

from __future__ import annotations

from typing import Any

import torch

from ..context import Context
from ..devices import synchronise
from ..models.language import Greedy
from ..models.prompts import Prompt, read_prompts, read_reference
from . import drivers, harness
from .answers import Answers
from .inference import conditions

Data = dict[str, Any]


class Generator(harness.System):
    def __init__(self, greedy: Greedy, prompts: list[Prompt], quality: Answers) -> None:
        self.greedy, self.prompts, self.samples = greedy, prompts, len(prompts)
        self.quality, self.tokens = quality, harness.Tokens()
        ends = greedy.model.generation_config.eos_token_id
        self.ends = [] if ends is None else [ends] if isinstance(ends, int) else list(ends)
        padding = greedy.tokenizer.pad_token_id
        self.padding = next(iter(self.ends), 0) if padding is None else padding

    def _padded(self, rows: list[Any]) -> Data:
        """A decoder continues each row at its right end, so it is padded on the left."""
        ids = rows[0].new_full((len(rows), max(map(len, rows))), self.padding)
        mask = torch.zeros_like(ids)
        for at, row in enumerate(rows):
            place = slice(len(row)) if self.greedy.model.config.is_encoder_decoder else slice(-len(row), None)
            ids[at, place], mask[at, place] = row, 1
        return {"input_ids": ids, "attention_mask": mask}

    def serve(self, position: int, count: int) -> Any:
        greedy, times = self.greedy, []
        prompts = [self.prompts[at % self.samples] for at in range(position, position + count)]
        given = self._padded([greedy._encoded(prompt)["input_ids"][0] for prompt in prompts])
        never = torch.zeros(count, dtype=torch.bool, device=given["input_ids"].device)

        def stamp(*_: Any, **__: Any) -> Any:
            synchronise(greedy.device)
            times.append(drivers.clock())
            return never

        with torch.no_grad():
            sequences = greedy.model.generate(
                **given,
                do_sample=False,
                num_beams=1,
                max_new_tokens=greedy.settings["max_new_tokens"],
                pad_token_id=self.padding,
                stopping_criteria=greedy.library.StoppingCriteriaList([stamp]),
                return_dict_in_generate=False,
            )
        skipped = 1 if greedy.model.config.is_encoder_decoder else given["input_ids"].shape[1]
        rows = sequences[:, skipped:].tolist()
        # What follows a row's end is padding, and no work done for anyone.
        rows = [row[: next((n for n, t in enumerate(row, 1) if t in self.ends), len(row))] for row in rows]
        return [greedy.tokenizer.decode(row, skip_special_tokens=True) for row in rows], rows, times

    def keep(self, position: int, count: int, output: Any) -> None:
        texts, rows, times = output
        assert self.tokens
        self.quality.add(position, count, texts)
        for at, row in enumerate(rows, position):
            self.tokens.add(at, times[0], times[min(len(row), len(times)) - 1], len(row))


def measure(
    context: Context, model: Data, prompts: str, settings: Data, reference: str, plan: Data, repeat: int = 1
) -> Data:
    asked = read_prompts(context, prompts)
    expected = [answer["text"] for answer in read_reference(context, reference, asked, settings)]
    greedy = Greedy(context, model, settings)
    found = harness.measure(
        context, Generator(greedy, asked, Answers(expected, plan["quality"])), plan, repeat
    )
    return {**found, **greedy.proof(asked[0]), **conditions()}

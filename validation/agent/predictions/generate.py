"""A language model's greedy answers: the hash and the length of each, never its text."""

from __future__ import annotations

import hashlib
from typing import Any

import torch

from ..context import Context, NotMeasuredError
from ..models.language import Greedy
from ..models.modes import DTYPES
from ..models.prompts import Prompt, read_prompts
from .factors import proved, recorded
from .packing import coded, pack

Data = dict[str, Any]


class Batched(Greedy):
    def answers(self, prompts: list[Prompt]) -> list[list[int] | None]:
        """The tokens of each answer up to its end; none where the scores were not finite."""
        config, finite = self.model.generation_config, []
        ends = torch.tensor([] if config.eos_token_id is None else config.eos_token_id).reshape(-1).tolist()
        rows = [self._encoded(prompt)["input_ids"][0] for prompt in prompts]
        width, filler = max(map(len, rows)), int(ends[0]) if ends else 0
        seq2seq = self.model.config.is_encoder_decoder

        def padded(row: Any, value: int) -> Any:
            gap = width - len(row)
            return torch.nn.functional.pad(row, (0, gap) if seq2seq else (gap, 0), value=value)

        def note(_: Any, scores: Any) -> Any:
            finite.append(scores.amax(-1).isfinite())
            return scores

        with torch.no_grad():
            sequences = self.model.generate(
                input_ids=torch.stack([padded(row, filler) for row in rows]),
                attention_mask=torch.stack([padded(torch.ones_like(row), 0) for row in rows]),
                pad_token_id=filler,
                do_sample=False,
                num_beams=1,
                max_new_tokens=self.settings["max_new_tokens"],
                logits_processor=self.library.LogitsProcessorList([note]),
                return_dict_in_generate=False,
            )
        found = []
        for tokens, sound in zip(
            sequences[:, 1 if seq2seq else width :].tolist(), torch.stack(finite, 1).tolist()
        ):
            length = next((at + 1 for at, token in enumerate(tokens) if token in ends), len(tokens))
            found.append(tokens[:length] if all(sound[:length]) else None)
        return found


def measure(
    context: Context,
    model: Data,
    data: str,
    precision: str,
    batch_size: int,
    plan: Data,
    export: bool = False,
) -> Data:
    prompts = read_prompts(context, data)
    greedy = Batched(context, model, plan)
    facts = recorded(context, model, data, precision, batch_size)
    if precision != "as-loaded":
        if precision not in DTYPES:
            raise NotMeasuredError(f"A language model cannot be set to {precision}. Load it so instead.")
        greedy.model.to(DTYPES[precision])
    batches = (prompts[at : at + batch_size] for at in range(0, len(prompts), batch_size))
    answers = [answer for batch in batches for answer in greedy.answers(batch)]
    hashes = ["" if a is None else "#" + hashlib.sha256(repr(a).encode()).hexdigest()[:16] for a in answers]
    found = {
        "prediction": coded(hashes),
        "length": pack([len(answer or ()) for answer in answers]),
        "digests": [hashlib.sha256("".join(prompt.sha256 for prompt in prompts).encode()).hexdigest()[:32]],
        **proved(facts, greedy.proof(prompts[0])["ran_on"]),
    }
    return {**found, "id": coded([prompt.id for prompt in prompts])} if export else found

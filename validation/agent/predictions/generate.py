"""A language model's greedy answers: the hash and the length of each, never its text."""

from __future__ import annotations

import hashlib
from typing import Any

from ...portable.errors import NotMeasuredError
from ...portable.packing import coded, pack
from ..context import Context
from ..models.language import GreedyGenerator
from ..models.modes import DTYPES, cast, dtype_of, source_in
from ..models.prompts import read_prompts
from .factors import proved, recorded

Data = dict[str, Any]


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
    greedy = GreedyGenerator(context, source_in(model, precision), plan)
    facts = recorded(context, model, data, precision, batch_size)
    if precision != "as-loaded":
        if precision not in DTYPES:
            raise NotMeasuredError(f"A language model cannot be set to {precision}. Load it so instead.")
        if "huggingface" not in model:
            cast(greedy.model, dtype_of(precision))
    batches = (prompts[at : at + batch_size] for at in range(0, len(prompts), batch_size))
    given = [answer for batch in batches for answer in greedy.answers([prompt.text for prompt in batch])]
    answers = [answer["tokens"] if answer["finite"] else None for answer in given]
    hashes = ["" if a is None else "#" + hashlib.sha256(repr(a).encode()).hexdigest()[:16] for a in answers]
    measured = {
        "prediction": coded(hashes),
        "length": pack([len(answer or ()) for answer in answers]),
        "digests": [hashlib.sha256("".join(prompt.sha256 for prompt in prompts).encode()).hexdigest()[:32]],
        **proved(facts, greedy.proof([prompts[0].text])["ran_on"]),
    }
    return {**measured, "id": coded([prompt.id for prompt in prompts])} if export else measured

"""Whether a study's documents print the figures that the records give.

The prose between the tables is free to change. A table's wording is not: signed ones must still verify.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from validation.schema.base import canonical
from validation.schema.content import DocumentContent


def _rows(rows: Sequence[Sequence[str]]) -> Counter[tuple[Any, ...]]:
    """Stored data has its keys sorted, so what was listed from a mapping may come in any order."""
    return Counter(
        tuple(tuple(sorted(re.split(r"[{},:;] ?" if "{" in cell else "; ", cell))) for cell in row)
        for row in rows
    )


def _exhibits(record: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for section in record["sections"]:
        for exhibit in section["exhibits"]:
            name = f"“{exhibit['caption'] or section['title']}”"
            yield name, exhibit | ({"rows": _rows(exhibit["rows"])} if "rows" in exhibit else {})


def misprints(content: bytes, due: DocumentContent) -> Iterator[str]:
    printed, right = json.loads(content), json.loads(canonical(due))
    if any(printed[key] != right[key] for key in ("headline", "facts")):
        yield "Its first page does not say what the records give."
    for was, now in zip_longest(_exhibits(printed), _exhibits(right), fillvalue=("nothing", None)):
        if was[0] != now[0]:
            yield f"It prints {was[0]:.80} where the records give {now[0]}."
            return
        if was != now:
            yield f"What it prints under {now[0]} is not what the records give."

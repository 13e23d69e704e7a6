"""Before and after: is each class's loss of accuracy within its margin?"""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence

from validation.regression import wording
from validation.regression.analyses import pairing, rates
from validation.regression.analyses.lines import (
    Data,
    Estimator,
    LimitLine,
    SettledLine,
    chart,
    interval_note,
    limit_for,
    settle,
    shortfall,
    tally_of,
    with_planned,
)
from validation.regression.data.columns import PredictionColumns
from validation.regression.data.samples import Predictions
from validation.regression.wording import PERCENT, POINTS, UNKNOWN, counted
from validation.schema.exhibits import Exhibit, Table
from validation.stats.claims import IntervalClaim
from validation.stats.differences import flips, mcnemar, paired_loss, unpaired_loss
from validation.stats.tally import Tally

OVERALL = "all paired classes"
METHOD = "Tango's score interval where the samples are paired, else Newcombe's"
HEADER = (
    "Class",
    "Samples",
    "Accuracy before",
    "Accuracy after",
    "Lost",
    "Gained",
    "Loss (interval)",
    "Limit",
    "McNemar p",
    "Verdict",
)


def compared(before: Predictions, after: Predictions, names: Sequence[str], paired: bool) -> Data:
    if paired:
        return pairing.joined(before, after, names)
    return pairing.by_class(pairing.parts(before), pairing.parts(after))


def reduce(runs: Sequence[Predictions], reading: PredictionColumns, shape: Data) -> Data:
    return {"comparison": compared(runs[0], runs[1], shape["names"], reading.joined)}


def loss(row: Data) -> tuple[Estimator, Tally] | None:
    """A class's intervals, and the smaller set of samples behind them."""
    if "change" in row:
        return functools.partial(paired_loss, tally_of(row["change"])), tally_of(row["change"])
    if "before" in row and "after" in row:
        sides = tally_of(row["before"]), tally_of(row["after"])
        return functools.partial(unpaired_loss, *sides), min(sides, key=lambda side: (not side.lone, side.n))
    return None


def _line(row: Data, margin: Data, rules: Data, quantity: str) -> LimitLine:
    name = row["label"]
    target = limit_for({"limit": None, "for": rules.get("new_classes", {})}, name, rules)
    if target is not None:
        short = shortfall(tally_of(row.get("after")), rules)
        if "change" not in row:
            return rates.line(name, {"errors": row.get("after")}, "error_rate", target, rules, short)
    unmatched = counted(row["unmatched"], "unmatched ID") if row.get("unmatched") else ""
    if (claim := loss(row)) is None:
        why = (
            "a new class without a target"
            if "after" in row
            else "no samples after"
            if "before" in row
            else "no samples"
        )
        return LimitLine(name, quantity, None, obstacle=unmatched or why)
    limit = limit_for(margin, name, rules)
    assert limit is not None
    obstacle = "; ".join(filter(None, (unmatched, shortfall(claim[1], rules))))
    return LimitLine(name, quantity, IntervalClaim(claim[0], claim[1].n, limit), POINTS, obstacle)


def rows_and_lines(
    comparison: Data, margin: Data, rules: Data, quantity: str = "loss"
) -> list[tuple[Data, LimitLine]]:
    rows = with_planned(comparison["classes"], [*rules["classes"], *rules.get("new_classes", ())], rules)
    pairs = [(row, _line(row, margin, rules, quantity)) for row in rows]
    claims = [line.claim for row, line in pairs if "change" in row and line.claim]
    if len(claims) > 1:
        # Small losses in every class can be clear only together.
        whole = comparison["overall"] | {"label": OVERALL, "whole": True}
        change, limits = tally_of(whole["change"]), {claim.limit for claim in claims}
        limit = (
            limits.pop()
            if len(limits) == 1
            else math.ceil(sum(c.limit * c.n for c in claims) / change.n * 1e4) / 1e4
        )
        pairs.append(
            (
                whole,
                LimitLine(
                    OVERALL,
                    quantity,
                    IntervalClaim(functools.partial(paired_loss, change), change.n, limit),
                    POINTS,
                ),
            )
        )
    return pairs


def accuracies(row: Data) -> tuple[float | None, float | None]:
    if "change" in row:
        change = tally_of(row["change"])
        lost, gained = flips(change)
        right = change.n - row["errors_before"]
        return right / change.n, (right - lost + gained) / change.n
    before, after = (1 - row[side]["mean"] if side in row else None for side in ("before", "after"))
    return before, after


def cells(row: Data, settled: SettledLine) -> list[str]:
    shares = [UNKNOWN if share is None else f"{wording.number(share, PERCENT)}%" for share in accuracies(row)]
    if "change" in row:
        change = tally_of(row["change"])
        samples, moved, p = (
            f"{change.n:,}",
            [f"{n:,}" for n in flips(change)],
            wording.p_value(mcnemar(change)),
        )
    else:
        samples = " and ".join(f"{tally_of(row.get(side)).n:,}" for side in ("before", "after"))
        moved, p = ["–", "–"], "unpaired"
    figure = (
        settled.figure
        if settled.line.unit == POINTS or not settled.interval
        else f"new: errs on {settled.figure}"
    )
    return [row["label"], samples, *shares, *moved, figure, settled.limit, p, settled.outcome()]


Titled = Mapping[str, Sequence[tuple[Data, LimitLine]]]


def settled_together(
    comparisons: Titled, rules: Data, others: Sequence[LimitLine] = ()
) -> dict[str, list[tuple[Data, SettledLine]]]:
    """Several comparisons of one case share its correction for false alarms."""
    settled = iter(settle([*(line for own in comparisons.values() for _, line in own), *others], rules))
    return {title: [(row, next(settled)) for row, _ in own] for title, own in comparisons.items()}


def shown(
    title: str,
    settled: Sequence[tuple[Data, SettledLine]],
    margin: Data,
    rules: Data,
    notes: Sequence[str] = (),
) -> Iterator[Exhibit]:
    note = f"{interval_note(rules, METHOD)} Lost: right before and wrong after. A negative loss is a gain."
    yield Table(title, HEADER, [cells(*pair) for pair in settled], " ".join([note, *notes]))
    points = {s.line.subject: s.interval for _, s in settled if s.interval and s.line.unit == POINTS}
    if len(points) > 1:
        yield chart(title, "Loss of accuracy (points)", {"Loss": points}, margin["limit"])


def lines(rules: Data, counts: Data) -> list[LimitLine]:
    return [line for _, line in rows_and_lines(counts["comparison"], rules["margin"], rules)]


def exhibits(rules: Data, counts: Data, title: str = "Loss of accuracy by class") -> Iterator[Exhibit]:
    comparison = counts["comparison"]
    settled = settled_together({title: rows_and_lines(comparison, rules["margin"], rules)}, rules)
    yield from shown(title, settled[title], rules["margin"], rules, comparison["notes"])

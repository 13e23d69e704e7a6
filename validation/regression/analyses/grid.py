"""Several configurations against the first: loss by class, flip rate and length of output."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from validation.regression import wording
from validation.regression.analyses import before_after, noise, pairing
from validation.regression.analyses.lines import (
    Data,
    LimitLine,
    chart,
    interval_note,
    settle,
    shortfall,
    tally_of,
    verdict_table,
)
from validation.regression.analyses.rates import error_rate
from validation.regression.data.columns import PredictionColumns
from validation.regression.data.samples import Predictions
from validation.regression.wording import METHODS, PERCENT, POINTS
from validation.schema.errors import InputError
from validation.schema.exhibits import Exhibit, Table
from validation.stats import rates
from validation.stats.claims import IntervalClaim
from validation.stats.tally import tally


def _against(first: Predictions, run: Predictions, names: Sequence[str]) -> Data:
    """What changed from the first configuration, sample by sample."""
    order, keys = noise.in_step([first, run], names)[1], dict[str, int]()
    ours, theirs = (pairing.recoded(own, keys)[own.prediction] for own in (first, run))
    counted = {"changed": tally(ours != theirs[order], first.cluster)._asdict()}
    if first.length is not None and run.length is not None and first.length.mean() > 0:
        counted["longer"] = tally(
            (run.length[order] - first.length) / first.length.mean(), first.cluster
        )._asdict()
    return counted


def reduce(runs: Sequence[Predictions], reading: PredictionColumns, shape: Data) -> Data:
    """The runs are the first configuration's repeats, and then one of each other."""
    repeats, names, first, configurations = shape["repeats"], shape["names"], runs[0], []
    for at in (0, *range(repeats, len(runs))):
        run, pair, same = runs[at], (names[0], names[at]), at not in shape["other_data"]
        row: Data = {"name": names[at], "run": at}
        if run.length is not None:
            if len(empty := np.flatnonzero(~(np.isfinite(run.length) & (run.length >= 0)))):
                raise InputError(f"{names[at]} has no length at {run.where(empty)}. Fill it in.")
            row["length"] = [float(f(run.length)) for f in (np.mean, np.std, np.min, np.max)]
        if at and same:
            row |= _against(first, run, pair)
        if at and reading.label:
            row["comparison"] = before_after.compared(first, run, pair, same)
        configurations.append(row)
    alike = [row["run"] for row in configurations if row["run"] not in shape["other_data"]]
    return {
        "configurations": configurations,
        "flips": noise.spread([runs[at] for at in alike], [names[at] for at in alike])
        if len(alike) > 1
        else [],
        "noise": noise.spread(runs[:repeats], names[:repeats]) if repeats > 1 else [],
    }


def _losses(rules: Data, counts: Data) -> before_after.Titled:
    return {
        row["name"]: before_after.rows_and_lines(
            row["comparison"], rules["margin"], rules, f"loss with {row['name']}"
        )
        for row in counts["configurations"][1:]
        if rules["margin"]
    }


def _others(rules: Data, counts: Data) -> list[LimitLine]:
    flips = noise.flip_lines(counts["flips"], rules)
    if bound := rules["limits"].get("length_change"):
        for row in counts["configurations"][1:]:
            seen = tally_of(row.get("longer"))
            claim = (
                IntervalClaim(functools.partial(rates.size_of_mean, seen), seen.n, bound["limit"])
                if seen.n
                else None
            )
            obstacle = shortfall(seen, rules) if claim else "no lengths were recorded"
            flips.append(LimitLine(row["name"], "change of mean length", claim, obstacle=obstacle))
    return flips


def lines(rules: Data, counts: Data) -> list[LimitLine]:
    return [*(line for own in _losses(rules, counts).values() for _, line in own), *_others(rules, counts)]


def _overview(rules: Data, counts: Data) -> Table:
    rows, labelled = counts["configurations"], "comparison" in counts["configurations"][-1]
    lengths, body = any("length" in row for row in rows), []
    for row in rows:
        run, changed, longer = (
            counts["runs"][row["run"]],
            tally_of(row.get("changed")),
            tally_of(row.get("longer")),
        )
        cells = [
            row["name"],
            f"{run['n']:,}",
            *([f"{wording.number(run['right'] / run['n'], PERCENT)}%"] if labelled else []),
        ]
        cells.append(wording.figure(error_rate(changed, rules)(rules["confidence"], 1)) if changed.n else "–")
        if lengths:
            cells.append(
                "{} ± {} ({} to {})".format(*map(wording.number, row["length"])) if "length" in row else "–"
            )
            cells.append(wording.figure(rates.mean(longer, rules["confidence"])) if longer.n else "–")
        body.append(cells)
    header = ["Configuration", "Samples", *(["Accuracy"] if labelled else []), "Answers unlike the first's"]
    if lengths:
        header += ["Output length: mean ± SD (range)", "Change of mean length"]
    return Table(
        "Configurations", header, body, "Each is compared with the first, where they share their samples."
    )


def exhibits(rules: Data, counts: Data) -> Iterator[Exhibit]:
    yield _overview(rules, counts)
    if counts["flips"]:
        yield noise.table("Flips between configurations on the same samples", counts["flips"], rules)
    if counts["noise"]:
        yield noise.table("Noise floor of the first configuration", counts["noise"], rules)
    if others := _others(rules, counts):
        settled = settle(lines(rules, counts), rules)[-len(others) :]
        yield verdict_table("Limits and verdicts", settled, interval_note(rules, METHODS[rules["interval"]]))
    losses = before_after.settled_together(_losses(rules, counts), rules, others)
    for name, cells in losses.items():
        yield next(before_after.shown(f"Loss of accuracy with {name}", cells, rules["margin"], rules))
    if losses:
        worst = {
            name: max(intervals, key=lambda cells: cells.estimate)
            for name, cells in losses.items()
            if (intervals := [s.interval for _, s in cells if s.interval and s.line.unit == POINTS])
        }
        caption = "Each configuration's largest loss in a class"
        yield chart(caption, "Loss of accuracy (points)", {"Loss": worst}, rules["margin"]["limit"])

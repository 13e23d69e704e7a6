"""A run against the previous one and against the launch baseline, so that a slow leak shows too."""

from collections.abc import Iterator, Mapping

import numpy as np

from validation.portable.packing import unpack
from validation.regression.analyses import before_after, pairing
from validation.regression.analyses.lines import Data, gap_in, judgement, key_of
from validation.schema.exhibits import Exhibit
from validation.schema.results import Judgement, Reason, Verdict, inconclusive

TITLES = {"previous": "the previous run", "launch": "the launch baseline"}


def _parts(counts: Data) -> pairing.Parts:
    return {
        key: pairing.ClassPairs(
            own["label"],
            own["digest"],
            np.unpackbits(unpack(own["wrong"]).astype(np.uint8), count=own["n"]).astype(bool),
            own["cluster"] and unpack(own["cluster"]),
        )
        for key, own in counts["kept"].items()
    }


def _settled(rules: Data, counts: Data, baselines: Mapping[str, Data]) -> Data:
    by_baseline, key = {}, key_of(rules)
    planned = set(map(key, rules["classes"]))
    for name, title in TITLES.items():
        if name in baselines:
            comparison = pairing.by_class(_parts(baselines[name]), _parts(counts))
            # A class that came later answers to its own error rate, and one that left the plan to nothing.
            comparison["classes"] = [
                row
                for row in comparison["classes"]
                if "change" in row or ("before" in row and ("after" in row or key(row["label"]) in planned))
            ]
            own: Data = rules | {"classes": []}
            by_baseline[name] = before_after.rows_and_lines(
                comparison, rules["drift"][name], own, f"loss since {title}"
            )
    return before_after.settled_together(by_baseline, rules)


def _reused(counts: Data, baselines: Mapping[str, Data]) -> str:
    now = counts["runs"][0]["files"]
    same = now and any(earlier["runs"][0]["files"] == now for earlier in baselines.values())
    return (
        "The imported file is byte for byte that of an earlier run, so it may not have been made anew."
        if same
        else ""
    )


def judge(rules: Data, counts: Data, baselines: Mapping[str, Data]) -> Judgement:
    if not baselines:
        if gap := gap_in(counts["runs"], rules):
            return inconclusive(Reason.NOT_MEASURED, gap)
        actual = (
            "Nothing to compare: no earlier qualified run measured this test, so this one sets the baseline"
        )
        return Judgement(verdict=Verdict.PASS, actual=actual)
    settled = [line for own in _settled(rules, counts, baselines).values() for _, line in own]
    if not settled:
        return inconclusive(Reason.NOT_MEASURED, "The earlier runs share no class with this one.")
    judged = judgement(settled, counts["runs"], rules)
    if judged.verdict == Verdict.PASS and (reused := _reused(counts, baselines)):
        return inconclusive(
            Reason.NOT_MEASURED, judged.actual, f"{reused} A column with its date tells them apart."
        )
    return judged


def exhibits(rules: Data, counts: Data, baselines: Mapping[str, Data]) -> Iterator[Exhibit]:
    for name, settled in _settled(rules, counts, baselines).items():
        yield from before_after.shown(
            f"Loss of accuracy since {TITLES[name]}", settled, rules["drift"][name], rules
        )

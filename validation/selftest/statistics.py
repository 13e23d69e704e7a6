"""Worked examples, with the answers that other implementations give."""

from collections.abc import Callable

import numpy as np

from validation.selftest.checks import SelfCheck, SelfTestPart
from validation.stats import differences, intervals, ranks, rates
from validation.stats.claims import IntervalClaim, decide
from validation.stats.intervals import Interval
from validation.stats.tally import Tally, tally

FIRST, SECOND = (19.0, 22.0, 16.0, 29.0, 24.0), (20.0, 11.0, 17.0, 12.0)
SECONDS = (1.0, 1.2, 0.9, 1.1, 1.4)


def _errors(count: int, total: int) -> Tally:
    return tally(np.arange(total) < count)


def _pairs(lost: int, gained: int, same: int) -> Tally:
    return tally(np.repeat([1, -1, 0], [lost, gained, same]))


def _check(title: str, expected: str, compute: Callable[[], Interval | float]) -> SelfCheck[None]:
    def find(_: None) -> str:
        computed = compute()
        if isinstance(computed, Interval):
            return f"{computed.low:.6f} to {computed.high:.6f}"
        return str(computed) if isinstance(computed, int) else f"{computed:.6f}"

    return SelfCheck(title, expected, find)


def _rate(name: str, count: int, total: int, expected: str, confidence: float = 0.95) -> SelfCheck[None]:
    title = f"{name} interval for {count} of {total}, at {confidence:.0%}"
    return _check(title, expected, lambda: rates.rate(_errors(count, total), name.lower(), confidence))


def _holm(_: None) -> str:
    def claim(count: int) -> IntervalClaim:
        return IntervalClaim(lambda level, _: rates.rate(_errors(count, 1000), "wilson", level), 1000, 0.05)

    return ", ".join(decide([claim(count) for count in (90, 67, 65, 20)], 0.95))


def _clustered() -> float:
    wrong = np.arange(100) < 15
    return float(tally(wrong, np.arange(100) // 10).scatter ** 0.5)


PART: SelfTestPart[None] = SelfTestPart(
    "STA",
    "Statistics",
    "Intervals, tests and sample sizes are computed correctly.",
    "Each expected value was computed beforehand with statsmodels, SciPy's stats and optimize modules or "
    "scikit-learn, and must agree to six decimals. Intervals are at 95% unless stated. Set A is "
    "19, 22, 16, 29, 24; set B is 20, 11, 17, 12.",
    lambda folder, target: None,
    [
        _rate("Agresti-Coull", 81, 263, "0.255221 to 0.366277"),
        _rate("Wilson", 81, 263, "0.255289 to 0.366210"),
        _rate("Clopper-Pearson", 81, 263, "0.252737 to 0.367622"),
        _rate("Wilson", 0, 20, "0.000000 to 0.161125"),
        _rate("Clopper-Pearson", 1, 29, "0.000173 to 0.229600", 0.99),
        _check(
            "Accuracy of a timed run, 40 of 50",
            "0.667694 to 0.889498",
            lambda: intervals.agresti_coull(40, 50),
        ),
        _check(
            "Tango's interval: of 21 pairs, 1 lost and 7 gained",
            "-0.517232 to -0.026003",
            lambda: differences.paired_loss(_pairs(1, 7, 13), 0.95),
        ),
        _check(
            "McNemar's exact p: of 40 pairs, 3 lost and 12 gained",
            "0.035156",
            lambda: differences.mcnemar(_pairs(3, 12, 25)),
        ),
        _check(
            "Newcombe's interval for 56 of 70, less 48 of 80",
            "0.052431 to 0.333873",
            lambda: differences.unpaired_loss(_errors(48, 80), _errors(56, 70), 0.95),
        ),
        _check("Standard error, with the first 15 of 100 wrong in clusters of 10", "0.106719", _clustered),
        SelfCheck(
            "Holm's steps: 90, 67, 65 and 20 errors of 1,000, against 5%",
            "fail, fail, inconclusive, pass",
            _holm,
        ),
        _check("Fewest samples that bound p99", "299", lambda: intervals.samples_to_bound(0.99)),
        _check("Rank that bounds p90 of 1,000 samples", "916", lambda: intervals.upper_rank(1000, 0.9)),
        _check(
            "Throughput of 10 items in 1.0, 1.2, 0.9, 1.1 and 1.4 s",
            "7.359224 to 11.348662",
            lambda: intervals.throughput([(10, each) for each in SECONDS]),
        ),
        _check("Geometric mean of A", "16.277477 to 28.547961", lambda: intervals.geometric_mean(FIRST)),
        _check("AUROC of A over B", "0.850000", lambda: ranks.exceeds(FIRST, SECOND)),
        _check("Mann-Whitney's exact p for A and B", "0.111111", lambda: ranks.mann_whitney(FIRST, SECOND)),
    ],
)

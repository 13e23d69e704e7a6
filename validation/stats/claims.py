"""Verdicts on several intervals at once, and the samples that would settle an open one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from validation.schema.results import Verdict
from validation.stats.intervals import Interval
from validation.stats.limits import at_least, at_most
from validation.stats.rates import jointly

MAX_SAMPLES = 10**9


@dataclass(frozen=True)
class IntervalClaim:
    """That a quantity is within a limit."""

    interval: Callable[[float, float], Interval]  # from a confidence, and a multiple of the samples
    n: int
    limit: float
    floor: bool = False  # the limit is a minimum

    def verdict(self, confidence: float, scale: float = 1) -> Verdict:
        interval = self.interval(confidence, scale)
        return at_least(interval, self.limit) if self.floor else at_most(interval, self.limit)

    def more(self, passing: float, failing: float) -> int | None:
        """Further samples that would decide it if they were like those seen; none if no number would."""

        def decided(n: int) -> bool:
            scale = n / self.n
            return (
                self.verdict(passing, scale) == Verdict.PASS or self.verdict(failing, scale) == Verdict.FAIL
            )

        enough = smallest(decided, self.n + 1) if self.n else None
        return None if enough is None else enough - self.n


def smallest(suffices: Callable[[int], bool], start: int = 1, most: int = MAX_SAMPLES) -> int | None:
    """The least number that suffices, by doubling and then bisection. None if not even `most` does."""
    low, high = start - 1, start
    while not suffices(high):
        if high >= most:
            return None
        low, high = high, min(most, 2 * high)
    while high - low > 1:
        middle = (low + high) // 2
        if suffices(middle):
            high = middle
        else:
            low = middle
    return high


def decide(claims: Sequence[IntervalClaim], confidence: float, joint: bool = False) -> list[Verdict]:
    """A whole passes only if every claim does, which needs no correction. One failure is enough, so
    that side takes Holm's steps: a claim fails if its interval does at the level shared by those left.
    """
    each = jointly(confidence, len(claims)) if joint else confidence
    verdicts = [claim.verdict(each) for claim in claims]
    suspects, left = {at for at, verdict in enumerate(verdicts) if verdict == Verdict.FAIL}, len(claims)
    while failed := {at for at in suspects if claims[at].verdict(jointly(confidence, left)) == Verdict.FAIL}:
        suspects, left = suspects - failed, left - len(failed)
    return [Verdict.INCONCLUSIVE if at in suspects else verdict for at, verdict in enumerate(verdicts)]

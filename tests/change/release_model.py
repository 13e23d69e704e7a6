"""When may a target be called qualified? A model that shares no code with the product.

It notes what people did, and reads nothing of the records but the names of their entries: a clone knows
of an act if it holds the entries that the act wrote.
"""

from dataclasses import dataclass, field


@dataclass(eq=False)
class Act:
    kind: str
    wrote: frozenset
    knew: frozenset  # the entries that its clone held before
    stack: int  # the version that was installed
    name: str = ""  # of the run or document
    covers: tuple = ()  # the runs that a deviation report is about

    def known_to(self, entries):
        return self.wrote <= entries

    def follows(self, other):
        return other.known_to(self.knew | self.wrote)


@dataclass
class Model:
    """Kinds of act: looked, failed, step failed, withdrew, wrote up, summarised, approved."""

    acts: list = field(default_factory=list)

    def _known(self, entries, kind):
        return [act for act in self.acts if act.kind == kind and act.known_to(entries)]

    def _approvals(self, entries, draft):
        return [act for act in self._known(entries, "approved") if act.name == draft.name]

    def _closed(self, entries, run):
        reports = [act for act in self._known(entries, "wrote up") if run.name in act.covers]
        return any(self._approvals(entries, report) for report in reports)

    def failure(self, entries):
        failures = self._known(entries, "failed")
        for run in failures:
            if not self._closed(entries, run):
                return f"{run.name} failed, and no deviation report about it is approved"
        for step in self._known(entries, "step failed"):
            withdrawn = any(act.follows(step) for act in self._known(entries, "withdrew"))
            if not withdrawn and not any(run.follows(step) for run in failures):
                return "a manual step failed, and no run made a deviation of it"
        return None

    def _against(self, entries, summary, stack):
        if stack not in (None, summary.stack):
            return f"it is of version {summary.stack}, and {stack} is installed"
        for look in self._known(entries, "looked"):
            if not summary.follows(look) and look.stack != summary.stack and not self._before(look, summary):
                return f"it is of version {summary.stack}, and {look.stack} was seen"
        approvals = self._approvals(entries, summary)
        for other in self._known(entries, "summarised"):
            waited = any(other.follows(approval) for approval in approvals)
            if not (summary.follows(other) or waited or self._approvals(entries, other)):
                return "another summary replaced it before it was approved"
        return None

    def _before(self, look, summary):
        """A look on another clone, at a version that was there before this summary's."""
        return self.acts.index(look) < self.acts.index(summary) and any(
            act.stack == look.stack and summary.follows(act) for act in self.acts if act.kind == "looked"
        )

    def forbids(self, entries, stack=None):
        """Why a clone with these entries must not say qualified. `stack`: what it sees, if it looks."""
        summaries = [act for act in self._known(entries, "summarised") if self._approvals(entries, act)]
        reasons = [self._against(entries, summary, stack) for summary in summaries]
        unreleased = "; ".join(reasons) or "no summary is approved" if all(reasons) else None
        return self.failure(entries) or unreleased

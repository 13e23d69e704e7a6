"""What verifying found."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from validation.ledger.records import Finding


@dataclass
class VerificationResult:
    problems: list[Finding] = field(default_factory=list)  # any one makes the records invalid
    findings: list[Finding] = field(default_factory=list)
    checked: dict[str, int] = field(default_factory=dict)
    root: str | None = None
    heads: list[str] = field(default_factory=list)

    @property
    def valid(self) -> bool:
        return not self.problems

    def add(self, problems: Iterable[Finding] = (), findings: Iterable[Finding] = ()) -> None:
        self.problems += problems
        self.findings += findings

"""The part of `monitor` that judges a log of production."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from validation.cli import results
from validation.cli.common import finish, invocation, say
from validation.schema.errors import InputError, QualifyError, WaitingError

if TYPE_CHECKING:
    from validation.ledger.transaction import Actor
    from validation.schema.results import Verdict
    from validation.workflow.operation.production import ProductionCheck
    from validation.workflow.workspace import Workspace

Log = Annotated[
    Path | None,
    typer.Option(
        "--production", metavar="FILE", help="Also judge a table or folder of recent inputs and outputs."
    ),
]
WorkloadName = Annotated[
    str | None, typer.Option("--workload", metavar="NAME", help="Whose log that is, if there are several.")
]


@dataclass(frozen=True)
class ProductionOutcome:
    """With neither, no log was named."""

    checked: ProductionCheck | None = None
    refusal: QualifyError | None = None

    @property
    def trouble(self) -> str:
        """What somebody must hear of. It may go by mail, and a refusal can quote the log."""
        if self.refusal:
            return "Production was not judged. The output of `qualify monitor` says why."
        return self.checked.message if self.checked and self.checked.results.verdict != "pass" else ""

    def as_data(self) -> dict[str, Any]:
        if self.refusal:
            return {"production": None, "error": str(self.refusal)}
        if not (checked := self.checked):
            return {}
        stated = {
            key: getattr(checked, key) for key in ("run", "workload", "samples", "not_judged", "deviation")
        }
        judged = {"verdict": checked.results.verdict, "tests": results.as_data(checked.results)["tests"]}
        return {"production": stated | judged | {"message": checked.message}}

    def show(self) -> None:
        if self.checked:
            for result in self.checked.results.unpassed:
                results.show_result(result)
            say(self.checked.message)

    def finish(self, verdict: Verdict) -> NoReturn:
        """`verdict` is that of the targets' state. A failure there outranks a log that cannot be judged."""
        from validation.schema.results import conclude

        if self.refusal:
            say(f"Production was not judged. {self.refusal}", aside=True)
            raise typer.Exit(1 if verdict == "fail" else self.refusal.exit_status)
        finish(conclude([verdict, *([self.checked.results.verdict] if self.checked else [])]))


def check(
    place: Workspace, actor: Actor, targets: Sequence[str], log: Path | None, workload: str | None
) -> ProductionOutcome:
    if log is None:
        if workload:
            raise InputError("--workload says whose log --production is. Give both, or neither.")
        return ProductionOutcome()
    from validation.workflow.operation import production

    if len(targets) > 1:
        raise InputError(f"Say with --target whose production that is: {', '.join(targets)}.")
    name = place.target(targets[0].partition("/")[0] if targets else None, fleet=True)[0]
    path = (invocation.folder or Path()) / log.expanduser()
    try:
        return ProductionOutcome(production.check(place, actor, name, path, workload))
    except (InputError, WaitingError) as refusal:
        return ProductionOutcome(refusal=refusal)

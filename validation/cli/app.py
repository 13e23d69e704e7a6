import json
from typing import Annotated

import typer

app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False)


@app.callback()
def root() -> None:
    """Qualify an AI compute stack."""


@app.command()
def check(
    protocol: str,
    python: str | None = None,
    device: str | None = None,
    only: list[str] | None = None,
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    from validation.model.system import Target
    from validation.suite.loading import Protocol, locate
    from validation.workflow.dry_run import dry_run
    from validation.workflow.progress import Progress

    target = Target(python=python, device=(device or "cpu",))
    results = dry_run(
        Protocol(locate(protocol)), target, Progress(), detect=not device, only=only or ()
    ).results
    if as_json:
        found = results.model_dump(mode="json")
        print(
            json.dumps(
                {
                    "verdict": results.verdict,
                    "tests": found["results"],
                    "not_applicable": found["not_applicable"],
                }
            )
        )
    else:
        for result in results.results:
            if result.verdict != "pass":
                print(result.verdict, result.id, result.expected, result.actual, result.detail, sep=" | ")
        print(results.verdict, len(results.results))
    raise typer.Exit({"pass": 0, "fail": 1, "inconclusive": 3}[results.verdict])

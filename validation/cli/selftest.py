"""The `self-test` command."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from validation.cli.common import AsJson, emit, finish, invocation, say, workspace
from validation.cli.results import MAX_SHOWN
from validation.cli.signer import As, PassphraseFile, identify


def self_test(
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.docx", help="By default, a new file in this folder.")
    ] = None,
    python: Annotated[
        str | None, typer.Option(metavar="PATH", help="An interpreter with torch, if this one has none.")
    ] = None,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Check this copy of the tool against known answers, and write a signed report.

    With --as, that person signs it and it joins the workspace's records. Otherwise a throwaway key does.
    """
    from validation.selftest.running import self_test
    from validation.workflow.reports.run_tables import check_new
    from validation.workflow.targets.options import ad_hoc

    target = ad_hoc(python, None)
    who = identify(place := workspace(), name, passphrase_file) if name or passphrase_file else None
    if out or not who:
        out = (invocation.folder or Path()) / (out or f"self-test-{datetime.now(UTC):%Y%m%d-%H%M%S}.docx")
        check_new(out, ".docx")
    ran = self_test(target, invocation.progress, out, (place, who.unlock()) if who else None)
    if ran.obstacle:
        say(f"No report could be issued. {ran.obstacle}", aside=True)
    if as_json:
        keys = ("id", "title", "verdict", "expected", "actual")
        tests = [{key: getattr(each, key) for key in keys} for each in ran.checks]
        emit({"verdict": ran.verdict, "report": ran.report and ran.report.absolute(), "tests": tests})
        finish(ran.verdict)
    unpassed = sorted((c for c in ran.checks if c.verdict != "pass"), key=lambda c: c.verdict != "fail")
    for each in unpassed[:MAX_SHOWN]:
        say(f"{each.verdict.upper()}  {each.id}  {each.title}")
        say(f"  expected: {each.expected}\n  actual:   {each.actual}")
    say(f"Self-test: {ran.verdict.upper()} ({len(ran.checks) - len(unpassed)} of {len(ran.checks)} passed)")
    if ran.verdict == "fail":
        say("Do not rely on this copy. Install it again in a new environment, and repeat the test.")
    elif ran.verdict != "pass":
        say("Put right what could not run, and repeat the test. --python names an interpreter with torch.")
    if ran.report:
        say(f"Open {ran.report}")
    finish(ran.verdict)

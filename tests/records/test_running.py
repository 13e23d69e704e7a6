"""What stops a formal run before its start is recorded, and when each of its protocols began."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.lab import PROTOCOL
from validation.ledger import clock
from validation.schema.errors import InputError
from validation.workflow.records.run_reports import described
from validation.workflow.runs.execution import Execution


def test_conflicting_probes_leave_no_aborted_run(at):
    lab = at("staffed")
    for name in ("IQ-001", "IQ-002"):
        probes = f"probes:\n  site:\n    room: {{command: echo {name}}}\n"
        (lab.root / f"protocols/{name}.yaml").write_text(PROTOCOL.format(id=name, expect=">=3.9") + probes)
    lab.sign_all()
    with pytest.raises(InputError, match="Two protocols define 'room'"):
        lab.run("IQ-001")  # the other one shares its inventory
    assert not lab.view.state.runs


def test_each_protocol_of_a_run_shows_when_it_began(at, monkeypatch):
    lab = at("staffed")
    lab.write_protocol("IQ-002")
    lab.sign_all()
    start, measured, measure = datetime.now(UTC), [], Execution.measure

    def taking_a_minute(*given):
        measured.append(given)
        return measure(*given)

    monkeypatch.setattr(Execution, "measure", taking_a_minute)
    monkeypatch.setattr(clock, "now", lambda: clock.written(start + timedelta(minutes=len(measured))))
    lab.run()
    records = lab.workspace.records()
    shown = [described(records, run) for run in records.view.state.all_runs()]
    minutes = [clock.written(start + timedelta(minutes=count)) for count in range(3)]
    assert [(run.started, run.ended) for run in shown] == [tuple(minutes[:2]), tuple(minutes[1:])]
    assert shown[1].attempts[0].started == minutes[1]
    assert lab.problems() == ""

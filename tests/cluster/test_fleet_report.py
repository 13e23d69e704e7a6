"""Which nodes a fleet report releases, on simulated cards."""

from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.cluster.simulated import Simulated
from tests.support.lab import ENGINEER, QA, actor
from tests.support.office import text_of
from validation.change.timeline import periods
from validation.ledger.documents.deviation import Investigation
from validation.ledger.events import WithdrawalProposed
from validation.schema.errors import RefusedError
from validation.stats.outliers import fence
from validation.verifier.releases.fleet import survey
from validation.verifier.releases.outliers import FigureSpread
from validation.workflow.fleet.operation import write_overview
from validation.workflow.operation.status import recorded_status
from validation.workflow.release.deviation_reports import write_up
from validation.workflow.signing import people
from validation.workflow.signing.sign_items import ApprovalDecisions
from validation.workflow.workspace.nodes import members

OLDER = {"gpu.*.name": "NVIDIA A100", "torch.device.*.name": "NVIDIA A100"}
HALF = dict.fromkeys(range(4), 2)


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """Three nodes of one generation, with one slow card, and two of another that is half as fast."""
    lab = Simulated.approved(tmp_path_factory.mktemp("fleet") / "lab", 5, cards=4, families=["pq"])
    lab.simulate(
        slow={"n0002": {3: 1.25}, "n0004": HALF, "n0005": HALF}, facts={"n0004": OLDER, "n0005": OLDER}
    )
    return lab


@pytest.fixture
def lab(measured, tmp_path):
    copied = Simulated(measured.copy(tmp_path / "lab").root)
    copied.cards = 4
    return copied


def words(lab):
    workspace = lab.workspace
    found = survey(workspace.records(), list(members(workspace, None).hosts), workspace.requirements)
    return [standing.word for standing in found.standings]


def states(lab):
    return [recorded_status(lab.workspace.records(), f"farm/n000{number}").state for number in range(1, 6)]


def release(lab, **options):
    report = lab.summarise()
    lab.sign(ENGINEER)
    lab.sign(QA, **options)
    return report, text_of(lab.files("documents/FLEET-farm-v*")[-1])


def test_the_odd_card_is_found_within_its_generation_and_its_replacement_requalifies_one_node(lab):
    assert words(lab) == ["released", "outlier", "released", "released", "released"]
    report, text = release(lab)
    assert report.event.outcome == "fail" and "n0002 cuda:3" in text and "Releases 4 of 5 nodes" in text
    assert "gpu.[0-3].name" in text and "NVIDIA A100" in text
    assert states(lab) == ["qualified", "not_qualified", "qualified", "qualified", "qualified"]

    lab.simulate("n[0002-0003]", facts={"n0003": {"gpu.1.serial": "another card"}})
    assert states(lab) == ["qualified", "not_qualified", "changed", "qualified", "qualified"]
    with pytest.raises(RefusedError, match="decision on the work done"):
        release(lab)
    lab.sign(QA, rulings=ApprovalDecisions("It stands."))
    second = lab.view.document("FLEET-farm")
    assert (second.event.targets, second.event.outcome) == (("farm/n0002", "farm/n0003"), "pass")
    assert "another card" in text_of(lab.files("documents/FLEET-farm-v2*")[0])
    assert lab.view.release("farm/n0001").event.version == 1
    assert states(lab) == ["qualified"] * 5 and lab.problems() == ""

    workspace = lab.workspace
    write_overview(workspace, actor(ENGINEER), members(workspace, None), "retirement", {"Reason": "Sold"})
    lab.sign_all()
    assert states(lab) == ["retired"] * 5


def test_a_report_that_releases_an_outlier_does_not_verify(lab):
    with mock.patch.object(FigureSpread, "outliers", []):
        lab.summarise()
    assert "It releases farm/n0002, which its runs and the approved outlier rule" in lab.problems()


def test_a_doctored_figure_does_not_verify(lab):
    with mock.patch("validation.pq.judging.verdicts.figure_of", return_value=None):
        lab.simulate("n0002", slow={"n0002": {3: 1.25}})
    assert "another figure than its observation gives" in lab.problems()


def test_a_failed_node_is_held_until_its_deviation_is_written_up_and_the_others_are_not(lab):
    [ended] = lab.simulate("n0001", slow={"n0001": {0: 10_000}})
    assert ended.results.verdict == "fail" and words(lab)[0] == "failed"
    passing = mock.patch("validation.verifier.releases.node.NodeJudge._unpassed", return_value=None)
    with (
        passing,
        mock.patch.object(FigureSpread, "outliers", []),
        pytest.raises(RefusedError, match="did not pass"),
    ):
        lab.summarise()
    lab.simulate("n0001")
    assert words(lab)[0] == "blocked"
    with passing, pytest.raises(RefusedError, match="DEV-0006 is open"):
        lab.summarise()
    write_up(lab.workspace, actor(ENGINEER), ["DEV-0006"], Investigation(cause="A", impact="B", action="C"))
    report, text = release(lab)
    assert "farm/n0001" in report.event.targets and "RUN-0006 fail" in text and lab.problems() == ""


def test_a_report_cannot_be_approved_once_one_of_its_nodes_has_failed_or_by_its_executor(lab):
    lab.summarise()
    lab.sign(ENGINEER)
    with pytest.raises(RefusedError, match="wrote or executed"):
        lab.sign(ENGINEER, "FLEET-farm")
    lab.simulate("n0003", slow={"n0003": {0: 10_000}})
    with pytest.raises(RefusedError, match="DEV-0006 has opened since"):
        lab.sign(QA, "FLEET-farm")


def test_a_released_node_that_becomes_an_outlier_is_blocked_until_it_is_released_again(lab):
    release(lab)
    lab.simulate("n0001", slow={"n0001": {0: 1.3}})
    assert states(lab)[0] == periods(lab.workspace.records(), "farm/n0001")[-1].state == "blocked"
    lab.simulate("n0001")
    assert states(lab)[0] == "blocked"
    assert release(lab)[0].event.targets == ("farm/n0001",)
    assert states(lab)[0] == "qualified" and lab.problems() == ""


def test_a_report_cannot_be_approved_once_one_of_its_nodes_was_tested_again(lab):
    lab.summarise()
    lab.simulate("n0003", facts={"n0003": {"gpu.1.serial": "another card"}})
    with pytest.raises(RefusedError, match="RUN-0006 has tested farm/n0003 since"):
        lab.sign(ENGINEER, "FLEET-farm")


@given(st.lists(st.floats(1, 1000), min_size=3, max_size=40), st.floats(1, 6), st.booleans())
def test_the_fence_is_scipys_scaled_deviation_or_the_share(values, deviations, higher):
    median = stats.scoreatpercentile(values, 50)
    reach = max(deviations * stats.median_abs_deviation(values, scale="normal"), 0.05 * median)
    found = fence(values, deviations, 0.05, higher_is_better=higher)
    assert found == pytest.approx(median - reach if higher else median + reach, rel=1e-5, abs=0.02)


def test_a_withdrawn_protocol_stands_on_the_first_page(tmp_path):
    lab = Simulated.approved(tmp_path / "lab", 1, cards=1, families=["iq", "pq"])
    lab.simulate()
    name = lab.view.protocols()[-1].event.id
    people.propose(lab.workspace, actor(ENGINEER), WithdrawalProposed(protocol=name, reason="Too slow"))
    lab.sign_all()
    first_page = release(lab)[1].partition("Signatures")[0]
    assert f"Too slow): all the tests of {name}. It passed when it last ran" in first_page

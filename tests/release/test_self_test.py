import shutil
from pathlib import Path

import pytest

from tests.support.command import qualify
from tests.support.lab import ENGINEER, QA, Lab
from tests.support.office import text_of
from validation.schema.progress import Progress
from validation.schema.shipped import PACKAGE, shipped
from validation.schema.system import Target
from validation.selftest import kernels, report, running, statistics
from validation.selftest.checks import SelfCheck, SelfTestPart, verdict_of
from validation.verifier.verify import verify

# The file, a piece of its source, what replaces that, and a check that must then fail.
BROKEN = {
    "every run passes": (
        "schema/results.py",
        "    seen = set(verdicts)",
        "    return Verdict.PASS",
        "VER-25",
    ),
    "nothing passes": ("schema/results.py", "seen == {Verdict.PASS}", "seen <= {Verdict.PASS}", "VER-27"),
    "unreadable passes": ("iq/fact.py", "if outcome.truth is None:", "if False:", "VER-04"),
    "estimate decides": ("stats/limits.py", "interval.low >= limit", "interval.estimate >= limit", "VER-16"),
    "NaN is ignored": ("pq/judging/verdicts.py", 'if worst["not_finite"]:', "if False:", "VER-17"),
    "any device": ("judging/verdicts.py", 'if proof["device"] != device:', "if False:", "VER-18"),
    "one-sided z": ("stats/intervals.py", "inv_cdf((1 + confidence) / 2)", "inv_cdf(confidence)", "STA-01"),
    "rank too low": ("stats/intervals.py", "return count + 1", "return count", "STA-13"),
    "no correction": ("stats/claims.py", "jointly(confidence, left)", "confidence", "STA-11"),
    "other inputs": ("agent/kernels/inputs.py", "count + 7919", "count", "KER-01"),
    "digest of nothing": ("agent/kernels/problem.py", 'flat.astype("<f8", copy=False).data', 'b""', "KER-04"),
    "loose bound": ("agent/kernels/problem.py", "ALLOWANCE = 4 ", "ALLOWANCE = 400 ", "KER-08"),
    "worst ignored": ("oq/kernels/judges/kernel.py", 'worst <= criterion["worst"] and ', "", "KER-08"),
    "typical ignored": ("oq/kernels/judges/kernel.py", ' and typical <= criterion["typical"]', "", "KER-09"),
    "any precision": (
        "oq/kernels/judges/precision.py",
        "count(data[key]) < criterion[key]",
        "False",
        "KER-16",
    ),
    "any repeat": ("oq/kernels/judges/repeatability.py", "if distinct == 1:", "if True:", "KER-15"),
    "all is valid": ("verifier/result.py", "return not self.problems", "return True", "REC-03"),
    "files unchecked": ("verifier/verify.py", "self.problems += steps.check_files()", "pass", "REC-09"),
    "never rejudged": (
        "verifier/verify.py",
        "self.problems += steps.recompute_claims(cores)",
        "pass",
        "REC-10",
    ),
    "any root": ("verifier/anchors.py", "result.root not in pinned", "False", "REC-14"),
    "own approval": (
        "ledger/rules/signatures.py",
        "if name_key(name) in view.makers(item):",
        "if False:",
        "REC-15",
    ),
    "no change": ("workflow/operation/status.py", "changes = look(release)", "changes = []", "REC-18"),
}
TOGETHER = ("every run passes", "one-sided z", "loose bound", "all is valid")


def run_broken(folder, *faults):
    """A copy laid out as a wheel installs it, with no checkout beside it."""
    copy = shutil.copytree(PACKAGE, folder / "site/validation")
    for name in ("protocols", "templates"):
        shutil.copytree(shipped(name), copy / "_shipped" / name, dirs_exist_ok=True)
    for file, old, new, _ in map(BROKEN.get, faults):
        source = (copy / file).read_text()
        assert old in source, f"{file} no longer has the line that this test breaks"
        (copy / file).write_text(source.replace(old, new))
    ran = qualify("self-test", "--json", env={"PYTHONPATH": folder / "site"}, cwd=folder, expect=1).json
    failed = {test["id"] for test in ran["tests"] if test["verdict"] == "fail"}
    assert ran["verdict"] == "fail"
    assert failed >= {BROKEN[fault][3] for fault in faults}
    return ran


def test_it_passes_with_no_arguments_and_leaves_only_a_report_that_verifies(tmp_path):
    for name in ("work", "home", "tmp"):
        (tmp_path / name).mkdir()
    env = {"QUALIFY_HOME": tmp_path / "home", "TMPDIR": tmp_path / "tmp", "PATH": tmp_path}
    (tmp_path / "env").symlink_to(shutil.which("env"))  # and no Git
    ran = qualify("self-test", "--json", cwd=tmp_path / "work", env=env, expect=0).json
    assert ran["verdict"] == "pass"
    assert len(ran["tests"]) == sum(len(part.checks) for part in running.PARTS)
    assert [*tmp_path.glob("*/*")] == [Path(ran["report"])]
    findings = qualify("verify", ran["report"], "--json", expect=0).json["findings"]
    assert "demonstration" in {finding["kind"] for finding in findings}
    text = text_of(ran["report"])
    assert all(
        words in text for words in ("Outcome: PASS", "no person signed", *(t["id"] for t in ran["tests"]))
    )


def test_the_expected_values_are_those_of_other_implementations():
    from tests.release import answers

    assert [check.expected for check in statistics.PART.checks] == answers.statistics()
    assert kernels.PART.checks[0].expected == answers.known_answer()[:16]


def test_a_broken_copy_fails_in_each_part_and_signs_that(tmp_path):
    ran = run_broken(tmp_path, *TOGETHER)
    assert "Outcome: FAIL" in text_of(ran["report"])
    assert verify(Path(ran["report"])).valid


def test_each_fault_still_fits_the_source():
    assert [name for name, (file, old, *_) in BROKEN.items() if old not in (PACKAGE / file).read_text()] == []


@pytest.mark.slow
@pytest.mark.parametrize("fault", BROKEN)
def test_each_fault_alone_is_found(tmp_path, fault):
    run_broken(tmp_path, fault)


@pytest.fixture
def lab(tmp_path, bare):
    lab = Lab.create(tmp_path / "lab", bare)
    lab.found()
    lab.enrol(QA, "qa")
    return lab


def test_a_person_signs_it_and_without_torch_it_is_inconclusive(lab, bare):
    ran = qualify(
        "-C", lab.root, "self-test", "--python", bare, *lab.credentials(ENGINEER), "--json", expect=3
    )
    open_ones = [test for test in ran.json["tests"] if test["verdict"] != "pass"]
    assert {(test["id"][:3], test["verdict"]) for test in open_ones} == {("KER", "inconclusive")}
    assert "The target lacks" in open_ones[0]["actual"]
    assert lab.files("documents/*") == [Path(ran.json["report"])]
    text = text_of(ran.json["report"])
    assert ENGINEER in text and "Outcome: INCONCLUSIVE" in text and "no person signed" not in text
    found = lab.verify()
    assert found.valid and found.checked["verdicts"] == len(ran.json["tests"])


def test_what_would_waste_the_run_is_refused_first(lab):
    for words, said in (
        (lab.credentials(QA), "takes the role engineer"),
        (["--out", "records/report.docx"], "records"),
        (["--out", "report.pdf"], "End the name in .docx"),
    ):
        refused = qualify("-C", lab.root, "self-test", *words, expect=2).err
        assert said in refused and "Checking" not in refused


def in_process(monkeypatch, out, *checks, prepare=lambda folder, target: None):
    monkeypatch.setattr(
        running, "PARTS", [SelfTestPart("X", "Part", "Requirement", "Method", prepare, checks)]
    )
    return running.self_test(Target(device="cpu"), Progress(), out)


def test_what_raises_or_is_missing_never_passes(monkeypatch, tmp_path):
    sound = SelfCheck("Sound", "1", lambda _: "1")
    ran = in_process(monkeypatch, tmp_path / "a.docx", sound, SelfCheck("Raises", "1", lambda _: 1 / 0))
    assert [each.verdict for each in ran.checks] == ["pass", "inconclusive"]
    assert ran.verdict == verdict_of([]) == "inconclusive"
    monkeypatch.setattr(report, "issue", lambda *_: 1 / 0)
    unsigned = in_process(monkeypatch, tmp_path / "b.docx", sound)
    assert (unsigned.verdict, unsigned.report) == ("inconclusive", None)
    unprepared = in_process(monkeypatch, None, sound, prepare=lambda *_: 1 / 0)
    assert "ZeroDivisionError" in unprepared.checks[0].actual

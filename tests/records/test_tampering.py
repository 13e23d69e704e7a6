"""Each way of doctoring the records, and the problem that `verify` names for it."""

import json
import random
import shutil
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.records.test_signing import REPORT, signature
from tests.support.command import qualify
from tests.support.lab import ENGINEER, QA, Lab, actor, git
from validation.judging.test_types import TEST_TYPES
from validation.ledger import certificates, clock, envelope
from validation.ledger.events import Acknowledged, PassphraseChanged, RunStarted
from validation.ooxml.sealing import content_digest, seal, unseal
from validation.schema.base import canonical, sha256
from validation.schema.errors import DamagedError
from validation.schema.results import Results, Verdict
from validation.verifier.anchors import Anchors
from validation.verifier.signature_blocks import block_at
from validation.verifier.verify import verify
from validation.workflow.records import run_end
from validation.workflow.reports import inspection_package
from validation.workflow.signing import people
from validation.workflow.workspace.output_files import write_archive
from validation.workflow.workspace.signers import signer_of


def without_git(lab):
    shutil.rmtree(lab.root / ".git")
    return lab


def test_editing_or_removing_any_one_file_is_a_problem(at):
    lab, dice = at("qualified"), random.Random(1)
    lab.append(QA, PassphraseChanged())  # so that no document names the newest entry
    without_git(lab)
    assert lab.problems() == ""
    for path in lab.files("**/*"):
        content = path.read_bytes()
        place = dice.randrange(len(content))
        for damaged in (
            content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :],
            content + b"\n",
            None,
        ):
            path.write_bytes(damaged) if damaged else path.unlink()
            assert not lab.verify().valid, (path, place)
        path.write_bytes(content)


def test_each_problem_names_its_file(at):
    lab = at("qualified")
    evidence, document = lab.files("evidence/*/*")[0], lab.files("documents/*")[0]
    evidence.write_bytes(b"{}")
    document.unlink()
    (lab.root / "records/documents/extra.docx").write_bytes(b"PK")
    found = {(problem.kind, problem.place.rpartition("/")[2]) for problem in lab.verify().problems}
    assert found >= {("altered", evidence.name), ("missing", document.name), ("foreign", "extra.docx")}


def test_notes_and_an_open_documents_lock_file_do_no_harm(at):
    lab = at("qualified")
    (lab.root / "records/notes").mkdir()
    for name in ("notes/meeting.txt", "README.md", "documents/~$M-main.docx", "entries/000/.DS_Store"):
        (lab.root / "records" / name).write_text("x")
    assert lab.problems() == ""
    (lab.root / "records/notes/approved.docx").write_text("x")
    assert "notes/approved.docx" in lab.problems()


def test_reordered_entries(at):
    lab = without_git(at("qualified"))
    first, second = lab.files("entries/*/*")[4:6]
    contents = first.read_bytes(), second.read_bytes()
    first.write_bytes(contents[1])
    second.write_bytes(contents[0])
    assert {first.name, second.name} <= {p.place.rpartition("/")[2] for p in lab.verify().problems}


def test_an_inserted_entry_by_an_outsider(at):
    lab = at("authored")
    lab.forge(QA, signature(lab, "IQ-001"), key="an outsider's")
    assert "not signed with the enrolled key of Test QA" in lab.problems()


def test_an_entry_edited_and_renamed_to_match(at):
    lab = without_git(at("authored"))
    path, (marker,) = lab.files("entries/*/*")[-1], lab.files("heads/*")
    old = envelope.parse(path.read_bytes())
    statement = old.statement.model_copy(
        update={"predicate": old.statement.predicate.model_copy(update={"time": "2020-01-01T00:00:00Z"})}
    )
    forged = envelope.envelope(statement, old.key, lambda data: old.signature)
    path.unlink()
    path.with_name(path.name.replace(old.hash[:16], sha256(forged)[:16])).write_bytes(forged)
    marker.with_name(sha256(forged)).write_text(
        marker.read_text().replace(old.hash[:16], sha256(forged)[:16])
    )
    marker.unlink()
    assert "signature does not match its content" in lab.problems()


def test_a_signature_moved_to_other_content(at):
    lab = at("executed")
    moved = signature(lab, REPORT).model_copy(update={"content": lab.view.document("IQ-001").event.content})
    lab.forge(QA, moved)
    assert "for other content" in lab.problems()


def test_an_approval_made_after_its_run(at):
    lab = at("authored")
    approval = signature(lab, "IQ-001")
    started = RunStarted(number=1, protocol=approval.item, target="main", devices=("cpu",), spool="0")
    early = at("authored", "early")
    early.forge(ENGINEER, started)
    lab.sign(QA)
    shutil.copytree(early.root / "records", lab.root / "records", dirs_exist_ok=True)
    assert "IQ-001 v1 was not approved before the run" in lab.problems()


def run_with_doctored_verdicts(lab, monkeypatch, judges=None):
    honest = run_end.results_of

    def all_pass(*arguments):
        return Results(
            results=tuple(r.model_copy(update={"verdict": Verdict.PASS}) for r in honest(*arguments).results)
        )

    with monkeypatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "3")
        patch.setattr(run_end, "results_of", all_pass)
        if judges:
            patch.setattr(run_end, "judges", lambda specification: judges)
        assert lab.run()[0].results.verdict == "pass"


@pytest.mark.parametrize("judges", [None, ("suite/1", "fact/0"), ("suite/1", "fact/99"), ("suite/1",)])
def test_a_verdict_that_does_not_follow_from_its_observation(at, monkeypatch, judges):
    lab = at("approved")
    run_with_doctored_verdicts(lab, monkeypatch, judges)
    assert "RUN-0001: T-2 is recorded as pass, but its observation gives fail" in lab.problems()


def test_a_judgement_corrected_in_a_later_release_is_a_finding(at, monkeypatch):
    lab = at("approved")
    run_with_doctored_verdicts(lab, monkeypatch)
    kind = TEST_TYPES["fact"]
    monkeypatch.setitem(TEST_TYPES, "fact", replace(kind, version=kind.version + 1))
    assert lab.findings() == {"corrected"}


def test_a_summary_that_passes_an_untested_requirement(at):
    lab = at("executed")
    honest = lab.view.document("SUM-main")
    requirements = {
        "requirements": [{"id": name, "text": "x", "risk": "low"} for name in ("URS-01", "URS-02")]
    }
    attached = {"evidence/rendered": b"x", "evidence/requirements": canonical(requirements)}
    for role in ("inventory", "surroundings"):
        attached[f"evidence/{role}"] = lab.workspace.records().evidence(honest.entry, role)
    lab.append(ENGINEER, honest.event.model_copy(update={"version": 2}), attached)
    assert "says pass, but its requirements and results give inconclusive" in lab.problems()


def test_a_foreign_root(at, bare, tmp_path):
    lab, other = at("qualified"), Lab.create(tmp_path / "other", bare)
    people.found(other.workspace, actor(ENGINEER), actor("another root").key)
    (tmp_path / "root.pem").write_text(certificates.pem(lab.view.state.founding.root))
    trust = str(tmp_path / "root.pem")
    assert "root_not_pinned" in {finding.kind for finding in lab.verify().findings}
    assert "root_not_pinned" not in {finding.kind for finding in lab.verify(trust=trust).findings}
    assert lab.problems(trust=trust) == lab.problems(trust=lab.verify().root) == ""
    assert "not the one that --trust names" in other.problems(trust=trust)
    shutil.copytree(other.root / "records", lab.root / "records", dirs_exist_ok=True)
    (problem,) = lab.verify().problems
    assert "foreign root" in problem.message


def test_history_cut_short_shows_against_a_document_a_hash_or_the_remote(at, tmp_path):
    origin = at("qualified")
    clone = origin.clone(tmp_path / "clone")
    git(clone.root, "reset", "--hard", "HEAD~1")
    assert "is in the remote branch origin/main, but not here" in clone.problems()
    git(clone.root, "update-ref", "refs/remotes/origin/main", "HEAD")
    assert clone.problems() == ""
    assert "end_unknown" in {finding.kind for finding in clone.verify().findings}
    assert "cut short or rewritten" in clone.problems(against=[str(origin.files("documents/SUM*")[0])])
    assert "cut short or rewritten" in clone.problems(against=origin.verify().heads)
    assert "remote branch" in clone.problems(remote=True)
    assert origin.problems(against=[str(origin.files("documents/SUM*")[0])]) == ""


def test_a_reverted_commit_shows_in_gits_history(at):
    lab = at("qualified")
    git(lab.root, "revert", "--no-edit", "HEAD")
    assert "is in Git's history, but not here" in lab.problems()


def test_damaged_records_stop_signing_and_status(at):
    lab = at("qualified")
    lab.files("entries/*/*")[-1].unlink()
    with pytest.raises(DamagedError, match="qualify verify"):
        lab.append(QA, PassphraseChanged())
    assert "do not verify" in qualify("-C", lab.root, "status", expect=1).err


def test_a_backwards_clock_is_a_finding_until_acknowledged(at, monkeypatch):
    lab = at("staffed")
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", lambda: "2021-06-01T00:00:00Z")
        entry = lab.append(QA, PassphraseChanged())
    assert lab.findings() == {"clock"}
    qualify(
        "-C",
        lab.root,
        "acknowledge",
        entry.hash[:16],
        "--comment",
        "Flat battery",
        *lab.credentials(QA),
        expect=0,
    )
    assert lab.findings() == set()
    assert lab.workspace.records().ledger.entries[-1].event == Acknowledged(
        entry=entry.hash, comment="Flat battery"
    )


class TestOneDocument:
    @pytest.fixture
    def lab(self, at):
        return at("qualified")

    def resealed(self, lab, tmp_path, *, body=None, block=None, by=QA):
        view, (issued,) = lab.view, lab.files("documents/SUM*")
        last = view.approval(view.document("SUM-main"))
        docx = body or lab.workspace.records().evidence(view.document("SUM-main").entry, "rendered")
        signer, proof = signer_of(view.person(by), actor(by)), unseal(issued.read_bytes()).proof
        path = tmp_path / "copy.docx"
        path.write_bytes(
            seal(docx, block or block_at(view, last), proof, signer, last.entry.time, "approved")
        )
        return "\n".join(map(str, verify(path).problems))

    def test_verifies_alone(self, lab, tmp_path):
        root = lab.verify().root
        copies = [shutil.copy(path, tmp_path) for path in lab.files("documents/*")]
        shutil.rmtree(lab.root)
        for copy in copies:
            assert qualify("verify", copy, "--trust", root, "--json", env={"PATH": ""}, expect=0).json[
                "valid"
            ]
        assert not qualify("verify", copies[0], "--trust", "0" * 64, "--json", expect=1).json["valid"]

    def test_the_approver_cannot_swap_the_content_above_the_authors_signature(self, lab, tmp_path):
        assert self.resealed(lab, tmp_path) == ""
        other = lab.workspace.records().evidence(lab.view.document(REPORT).entry, "rendered")
        assert content_digest(other) != lab.view.document("SUM-main").event.content
        assert "content is not what was signed" in self.resealed(lab, tmp_path, body=other)

    def test_another_enrolled_person_cannot_sign_it_again(self, lab, tmp_path):
        assert "was not made by Test QA" in self.resealed(lab, tmp_path, by=ENGINEER)

    def test_the_printed_signatures_must_be_the_entries(self, lab, tmp_path):
        block = block_at(lab.view, lab.view.approval(lab.view.document("SUM-main")))
        renamed = replace(
            block, signatures=(replace(block.signatures[0], name="Someone Else"), block.signatures[1])
        )
        assert "printed signatures" in self.resealed(lab, tmp_path, block=renamed)

    def test_an_added_part(self, lab):
        (path,) = lab.files("documents/SUM*")
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("word/extra.xml", "<a/>")
        assert "word/extra.xml" in verify(path).problems[0].message
        assert "word/extra.xml" in lab.problems()


class TestPackage:
    @pytest.fixture
    def exported(self, at, tmp_path):
        inspection_package.export(at("qualified").workspace, tmp_path / "inspection.zip")
        return tmp_path / "inspection.zip"

    def test_verifies_without_git_packed_or_unpacked(self, exported, tmp_path):
        zipfile.ZipFile(exported).extractall(tmp_path / "unpacked")
        for path in (exported, tmp_path / "unpacked"):
            found = qualify("verify", path, "--json", env={"PATH": ""}, expect=0).json
            assert found["checked"]["documents"] == 3
            assert found["checked"]["verdicts"] == 2

    def test_no_member_can_change_or_go(self, exported, tmp_path):
        source = zipfile.ZipFile(exported)
        members = {name: source.read(name) for name in source.namelist()}
        names = [
            "index.csv",
            *random.Random(2).sample(sorted(n for n in members if n.startswith("records/")), 6),
        ]
        for change in [{name: content} for name in names for content in (b"x", None)] + [{"run.exe": b"x"}]:
            write_archive(tmp_path / "changed.zip", ((n, d) for n, d in (members | change).items() if d))
            assert verify(tmp_path / "changed.zip", Anchors()).problems, change

    @pytest.mark.parametrize("name", ["junk.zip", "junk.docx"])
    def test_junk_is_a_problem_not_a_crash(self, tmp_path, name):
        (tmp_path / name).write_bytes(b"PK\x03\x04 not really")
        assert qualify("verify", tmp_path / name, "--json", expect=1).json["problems"]


@given(data=st.data())
def test_no_other_spelling_of_an_entry_has_its_signature(stages, data):
    lab = stages["staffed"]
    content = data.draw(st.sampled_from(lab.files("entries/*/*"))).read_bytes()
    place = data.draw(st.integers(0, len(content)) | st.integers(len(content) - 12, len(content)))
    changed = (
        content[:place] + data.draw(st.binary(max_size=2)) + content[place + data.draw(st.integers(0, 2)) :]
    )
    try:
        found, genuine = envelope.parse(changed), envelope.parse(content)
    except DamagedError:
        return
    assert (
        (found.signed, found.signature, found.key) == (genuine.signed, genuine.signature, genuine.key)
    ) == (changed == content)
    assert json.loads(changed)["payloadType"] == "application/vnd.in-toto+json"

"""A released workspace whose target has a few small packages and no torch, which makes it quick."""

import shutil
from unittest import mock

from tests.support.environments import bare_python, install
from tests.support.lab import ENGINEER, QA, Lab, actor
from tests.support.office import text_of
from validation.ledger.documents.deviation import Investigation
from validation.ledger.events import PolicyProposed
from validation.ledger.policy import default_policy
from validation.schema.shipped import shipped
from validation.workflow.changes import impact_assessment
from validation.workflow.changes.requalification import requalify
from validation.workflow.operation.status import status
from validation.workflow.release.deviation_reports import write_up
from validation.workflow.reports.reading_copies import reading_copy
from validation.workflow.signing import people
from validation.workflow.signing.pending import open_items
from validation.workflow.signing.sign_items import ApprovalDecisions
from validation.workflow.targets import current_configuration

CALC = "def add(a, b):\n    return a + b\n"
BROKEN = "def add(a, b):\n    return a - b\n"
FILES = {
    "requirements.yaml": """\
requirements:
  - {id: URS-01, text: The software is as specified.}
  - {id: URS-02, text: Sums are right., risk: high}
  - {id: URS-03, text: The model is served., risk: low}
""",
    "protocols/IQ-001.yaml": """\
id: IQ-001
kind: iq
title: Software
tests:
  - {id: IQ-1, verifies: URS-01, fact: python.version, expect: ">=3.9"}
  - id: IQ-2  # drafted from the target
    verifies: URS-01
    fact: package.calc
    expect: 1.10
""",
    "protocols/oq.yaml": """\
id: OQ-001
kind: oq
title: Arithmetic
reviewer: Test Reviewer
tests:
  - {id: OQ-1, verifies: URS-02, type: python, check: {entry: 'checks.py:sums'}, expected: 2 + 3 is 5}
  - {id: OQ-2, verifies: URS-02, type: python, check: {entry: 'checks.py:plain'}, expected: It holds}
""",
    "protocols/pq.yaml": """\
id: PQ-001
kind: pq
title: Serving
tests:
  - id: PQ-1
    verifies: URS-03
    type: python
    check: {entry: 'checks.py:serves', files: {model: model.bin}}
    expected: The model loads
""",
    "protocols/model.bin": "weights 1",
    "protocols/checks.py": """\
import importlib.util, os, pathlib

def sums():
    import calc
    importlib.util.find_spec("turbo")
    return calc.add(2, 3) == 5, f"2 + 3 is {calc.add(2, 3)}"

def plain():
    exec(os.environ.get("MISHAP", ""))
    return True

def serves(model):
    return model.read_text().startswith("weights"), model.read_text()
""",
}
FOUND = Investigation(cause="A faulty build", impact="No batch was analysed", action="Replaced")


class Site(Lab):
    """Its policy demands approval before testing, and separate documents."""

    policy = default_policy().model_copy(update={"approval_before_testing": True, "separate_documents": True})

    @classmethod
    def drafted(cls, folder):
        python = bare_python(folder / "env")
        install(python, "calc", "1.10", CALC)
        install(python, "unrelated", "1.0")
        site = cls(Lab.create(folder / "lab", "../env/bin/python").root)
        for name, text in FILES.items():
            (site.root / name).write_text(text)
        shutil.copy(shipped("templates") / "change-rules.yaml", site.root)
        return site

    @classmethod
    def released(cls, folder):
        site = cls.drafted(folder)
        site.staff()
        site.release()
        return site

    def staff(self):
        with mock.patch.object(people, "default_policy", return_value=self.policy):
            self.found()
        self.enrol(QA, "qa")
        self.sign_all()

    @property
    def python(self):
        return self.root.parent / "env/bin/python"

    def release(self):
        self.run()
        self.summarise()
        self.sign_all()

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))

    def status(self):
        return status(self.workspace, *self.workspace.target(None))

    def impact(self):
        workspace = self.workspace
        release = current_configuration.released(workspace, "main")
        present = current_configuration.observe_configuration(workspace, release, workspace.target(None)[1])
        return impact_assessment.impact_of(
            workspace, release, current_configuration.differences(workspace, release, present), present
        )

    def repeated(self):
        return [test.id for test in self.impact().tests if test.action != "omit"]

    def requalify(self, conclusion="Fit for use.", **stated):
        workspace = self.workspace
        said = impact_assessment.ChangeJustification(**stated)
        return requalify(
            workspace, *workspace.target(None), lambda: actor(ENGINEER), said, lambda runs: conclusion
        )

    def approve(self, comment="", **rulings):
        self.sign(ENGINEER)
        return self.sign(QA, comment=comment, rulings=ApprovalDecisions(**rulings))

    def write_up(self, *names, **changes):
        return write_up(self.workspace, actor(ENGINEER), names, FOUND.model_copy(update=changes))

    def text(self, name):
        """Of the newest issued version."""
        return text_of(self.files(f"documents/{name}-v*")[-1])


class OneStepSite(Site):
    """With the default policy."""

    policy = default_policy()

    def requalify(self, conclusion="", **stated):
        return super().requalify(conclusion, **stated)

    def conclude(self, name=ENGINEER, text="Still fit for use."):
        return self.sign(name, "SUM-main", rulings=ApprovalDecisions(conclusion=text))

    def decide(self, decision="The work of that night stands.", **rulings):
        return self.sign(QA, "SUM-main", rulings=ApprovalDecisions(decision, **rulings))

    def adopt(self, **fields):
        """Another policy."""
        event = PolicyProposed(policy=self.view.policy.model_copy(update=fields), reason="Site procedure")
        people.propose(self.workspace, actor(ENGINEER), event)
        [label] = [self.view.label(i) for i in open_items(self.view) if i.entry.event == event]
        if any(task.label == label for task in self.tasks(ENGINEER)):
            self.sign(ENGINEER, label)
        self.sign(QA, label)

    def awaiting(self):
        return [self.view.label(item) for item in open_items(self.view)]

    def draft_text(self, name="SUM-main"):
        path = self.root.parent / "draft.docx"
        path.write_bytes(reading_copy(self.workspace.records(), self.view.document(name)))
        return text_of(path)

"""Makes `records/cpu` anew, by real runs: python -m tests.path.example

The demo is followed by an update of NumPy, in which one file is damaged on purpose.
"""

import os
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path
from unittest import mock

from tests.support.environments import lean_python
from validation.ledger.documents.deviation import Investigation
from validation.ledger.transaction import Actor
from validation.schema.progress import Progress
from validation.storage import keys
from validation.workflow.changes.impact_assessment import ChangeJustification
from validation.workflow.changes.requalification import requalify
from validation.workflow.demo import demonstration
from validation.workflow.operation.status import status
from validation.workflow.release.deviation_reports import write_up
from validation.workflow.reports import inspection_package
from validation.workflow.signing.pending import pending_for
from validation.workflow.signing.sign_items import ApprovalDecisions, sign
from validation.workflow.targets.options import ad_hoc
from validation.workflow.workspace import Workspace

BEFORE, AFTER = "2.3.5", "2.4.6"
FOUND = Investigation(
    cause="For this example, one of NumPy's files was altered on purpose after the update.",
    impact="No production work ran on this stack.",
    action="NumPy was installed again, and every protocol was repeated.",
)


def make(folder):
    python, root = lean_python(folder / "env", "torch"), folder / "lab"
    subprocess.run([python, "-m", "ensurepip"], check=True, capture_output=True)

    def install(version):
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "--force-reinstall", f"numpy=={version}"], check=True
        )

    install(BEFORE)
    own = [keys.generate() for _ in range(3)]
    with mock.patch.object(keys, "generate", side_effect=own):
        demonstration.demo(root, ad_hoc(str(python), "cpu"), Progress(), detect=False, store=folder / "store")
    engineer, qa = (
        Actor(demonstration.ENGINEER, keys.in_memory(own[1])),
        Actor(demonstration.QA, keys.in_memory(own[2])),
    )

    def sign_all(decision=""):
        for actor, rulings in ((engineer, None), (qa, ApprovalDecisions(decision))):
            workspace = Workspace(root)
            tasks = pending_for(workspace, workspace.records().view.person(actor.name))
            sign(workspace, actor, tasks, rulings=rulings)

    def go_on():
        workspace, said = Workspace(root), ChangeJustification(f"NumPy was updated to {AFTER}.")
        concluded = "After the update and its repair, every test of the demonstration passed."
        return requalify(
            workspace, *workspace.target(None), lambda: engineer, said, lambda _: concluded
        ).stage

    install(AFTER)
    with next(folder.glob("env/lib/*/site-packages/numpy/version.py")).open("a") as file:
        file.write("# altered\n")
    assert go_on() == "deviation"
    install(AFTER)
    assert go_on() == "deviation"
    view = Workspace(root).records().view
    write_up(Workspace(root), engineer, [*map(view.deviation_label, view.open_deviations("main"))], FOUND)
    assert go_on() == "signature"
    sign_all("No work was done on the stack in that time.")
    assert status(Workspace(root), *Workspace(root).target(None)).state == "qualified"
    inspection_package.export(Workspace(root), folder / "example.zip", with_held=True)
    return folder / "example.zip"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["QUALIFY_HOME"] = f"{name}/home"
        made, place = make(Path(name)), Path(__file__).parents[2] / "records/cpu"
        shutil.rmtree(place)
        with zipfile.ZipFile(made) as archive:
            archive.extractall(place)

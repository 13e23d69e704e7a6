"""Records a reference, and asks for the finding after a change, with no workspace around them."""

from pathlib import Path
from tempfile import TemporaryDirectory

from validation.oq.models.outputs import OutputsTest
from validation.readers.inputs import frozen_input
from validation.schema.progress import Progress
from validation.schema.system import Target
from validation.target.session import Session, Step
from validation.workflow.setup import reference_run, workload_tests
from validation.workflow.setup.workload_options import WorkloadOptions, workload_of
from validation.workflow.targets.cause import with_cause
from validation.workflow.workspace.pseudonyms import Pseudonymiser

FINDING = "Finding, for the engineer to confirm: the values differ first "
NOT_KNOWN = "Where the values first differ cannot be told: "


class System:
    def __init__(self, python, data="data.csv", **options):
        self.python, root = python, Path("lab").absolute()
        workload = workload_of(WorkloadOptions(Path(data), **options), root)
        with TemporaryDirectory() as scratch:
            recorded = reference_run.record(workload, self.target(), {}, root, Path(scratch), Progress(), 1)
            self.reference = workload_tests.save_reference(recorded, "model", root, None)
        self.workload = workload_tests.named(recorded, self.reference)

    def target(self, **env):
        return Target(python=str(self.python), device="cpu", env=env)

    def finding(self, **env):
        inputs = {}

        def freeze(ref):
            frozen = frozen_input(ref, Path)
            inputs[frozen.name] = frozen
            return frozen.name

        test = OutputsTest(id="T", type="outputs", verifies=("R",), workload="model")
        step = Step(test.with_workloads(lambda _: self.workload).request(freeze), "cpu")
        paths = {name: Path(name) for name in inputs}
        session = Session(self.target(**env), [*inputs.values()], paths, Path("lab/protocols").absolute())
        [seen] = session.run([step])
        assert seen.data["reference"]["changed"], seen
        return with_cause(session, step, seen, Pseudonymiser()).data["cause"]

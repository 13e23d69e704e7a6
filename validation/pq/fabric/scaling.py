"""The `scaling` kind: a model's outputs must not depend on how many ranks compute them."""

import base64
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from validation.pq.fabric import judging
from validation.pq.fabric.schema import Data, FabricTest
from validation.schema.facts import Facts
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, TestType
from validation.schema.results import Judgement, Verdict
from validation.schema.workload import STACK_FACTS
from validation.schema.workload_tests import ModelTest
from validation.stats.limits import exactly, shown


class ScalingTest(FabricTest, ModelTest):
    library: Literal["nccl", "gloo"]
    split: Literal["data", "model"] = "data"
    samples: Annotated[int, Field(ge=1, le=100_000)] = 64
    max_error: Annotated[float, Field(ge=0, lt=1)]

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        if len(set(self.shapes)) < 2:
            raise ValueError("it compares shapes with the first one. Name at least two.")
        args, inputs = self.frozen_workload(freeze, self.samples)
        work = args | {"name": "outputs", "split": self.split, "samples": self.samples}
        request, first = self.request(self.library, work, *self.shapes, inputs=inputs), self.shapes[0]
        for launch, shape in enumerate(self.shapes[1:], 1):
            rules = self.rules(self.library, shape, len(self.shapes))
            yield CaseDraft(
                {"rules": rules, "first": list(first), "launch": launch, "limit": self.max_error},
                f"Relative error at most {exactly(self.max_error)} between {self.where(self.library, shape)} "
                f"and {first.words}",
                request,
                str(shape),
                self.titled(f"outputs of {shape} against {first}"),
            )


def _outputs(launch: Data) -> Any:
    import numpy as np

    own = launch["ranks"][0]["data"]
    return np.frombuffer(base64.b64decode(own["outputs"]), "<f4").reshape(own["shape"])


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    import numpy as np

    from validation.portable.output_errors import errors, scales

    rules, limit = criterion["rules"], criterion["limit"]
    first, other = data["each"][0], data["each"][criterion["launch"]]
    for launch, shape in ((first, criterion["first"]), (other, rules["shape"])):
        if refusal := judging.misplaced(rules, launch, shape):
            return refusal
        for rank, own in enumerate(each["data"] for each in launch["ranks"]):
            if own["devices"] != [own["device"]]:
                actual = f"Rank {rank} computed on {', '.join(own['devices'])}, not on {own['device']}."
                return Judgement(verdict=Verdict.FAIL, actual=actual)
    reference, outputs = _outputs(first), _outputs(other)
    if outputs.shape != reference.shape:
        return Judgement(
            verdict=Verdict.FAIL, actual=f"The outputs have shape {outputs.shape}, not {reference.shape}"
        )
    if not (np.isfinite(reference).all() and np.isfinite(outputs).all()):
        return Judgement(verdict=Verdict.FAIL, actual="NaN or infinity in the outputs")
    row_errors = errors(outputs, reference, scales(reference))
    worst = float(row_errors.max())
    where = judging.place_of(other)
    actual = f"Largest relative error {shown(worst, limit)} in {len(row_errors):,} samples; {where}"
    if worst > limit:
        detail = (
            f"Sample {row_errors.argmax()} (counted from 0) is over the limit by {shown(worst - limit, 0)}."
        )
        return Judgement(verdict=Verdict.FAIL, actual=actual, detail=detail)
    return Judgement(verdict=Verdict.PASS, actual=actual, margin=1 - worst / limit if limit else None)


TEST_TYPE = TestType(
    name="scaling",
    schema=ScalingTest,
    judge=judge,
    method=(
        "The model is launched once in each shape. Either each rank "
        "takes a share of the samples, or the model "
        "divides the work itself. The gathered outputs are compared in fp32 with those of the first shape: a "
        "sample's error is the norm of the difference over the norm of "
        "its reference, or over the median such "
        "norm if that is larger. The worst sample is judged."
    ),
    depends_on=STACK_FACTS,
)

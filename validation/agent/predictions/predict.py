"""A classifier's or a regressor's answers. Without `export`, no sample's ID or cluster is named."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...portable.errors import NotMeasuredError
from ...portable.packing import coded, pack, unpack
from ..context import Context
from ..models import classes, modes, sources
from ..models.confidence import confidences
from ..models.data import ListedSamples, Samples, load_samples, text_digests, together
from ..models.passes import one_pass
from ..models.recording import Recording
from .factors import proved, recorded

Data = dict[str, Any]


def _named(labels: Any, names: list[str]) -> Data:
    """A class is its number, or the protocol's name at that position. NaN is no class."""
    encoded = coded(labels.astype(np.float64) if labels.dtype.kind == "b" else labels)
    if labels.dtype.kind in "biuf":
        known = {float(at): name for at, name in enumerate(names)}
        encoded["values"] = [known.get(float(v), v.removesuffix(".0")) for v in encoded["values"]]
    return encoded


def _scores(output: Any, index: int) -> Any:
    if index >= max(output.shape[1], 2):
        raise NotMeasuredError(f"The model gives no score for class {index}. Correct `classes`.")
    if output.shape[1] == 1:
        return output[:, 0] * (1 if index else -1)
    with np.errstate(all="ignore"):
        if (output >= 0).all() and np.allclose(output.sum(1), 1, atol=0.02):
            return output[:, index]
        # Log-odds order the samples as the softmax does, and do not round to 0 or 1.
        return output[:, index] - np.logaddexp.reduce(np.delete(output, index, 1), 1)


def _digests(samples: Samples, ids: Any, rows: Any, labels: Any, *more: Any) -> list[str]:
    """What each class's samples are, so that two runs can tell whether they are paired."""
    codes, digests = np.unique(labels, return_inverse=True)[1], []
    identity = [samples.digests] if isinstance(samples, ListedSamples) else [*samples.inputs.values()]
    if ids is not None:
        identity = [ids.astype(str) if ids.dtype == object else ids]
    for code in range(codes.max() + 1):
        digest, own = hashlib.sha256(), rows[codes == code]
        for array in (*identity, *more):
            for first in range(0, len(own), 64):
                digest.update(array[own[first : first + 64]].tobytes())
        digests.append(digest.hexdigest()[:32])
    return digests


def _flags(precision: str) -> Any:
    if precision not in ("fp32", "tf32"):
        return contextlib.nullcontext()
    from ..kernels.flags import precision_flags

    return precision_flags(precision)


def _run(
    context: Context, loaded: Any, model: Data, samples: Samples, precision: str, size: int
) -> tuple[Recording, Data]:
    first = samples.batch(0, size)
    facts = recorded(context, model, samples.name, precision, size)
    with _flags(precision):
        evidence = modes.apply(loaded, "fp32" if precision == "tf32" else precision)
        outputs = one_pass(context, loaded, samples, size)
        outputs.samples = samples.digests
        if not evidence(first)["applied"]:
            raise NotMeasuredError(f"{precision} took no effect on this model. Use another precision.")
        proof = loaded.proof(first).get("ran_on", [])
    if precision == "tf32" and context.device == "cpu":
        raise NotMeasuredError("A CPU has no tf32. Use another precision.")
    return outputs, proved(facts, proof)


def _classified(outputs: Recording, loaded: Any, labels: Data, rows: Any, plan: Data) -> Data:
    names = classes.coded_labels(np.array(labels["values"], object))[1]
    rule = classes.rule_for(outputs, loaded, names, plan["names"])
    if rule["by"] == "none":
        raise NotMeasuredError(
            "The model gives one score a sample. Add `threshold`, or `tolerance`."
            if outputs.lead == 1
            else "The model's outputs are no classes. Return a label, or a score for each class."
        )
    distinct, codes = np.unique(classes.decisions(outputs, rule)[rows], return_inverse=True)
    classified: Data = {"scores": {}}
    classified["prediction"] = {
        "values": [classes.name_of(code, rule) for code in distinct],
        "codes": pack(codes),
    }
    if plan.get("confidence"):
        if (confidence := confidences(outputs, rule)) is None:
            raise NotMeasuredError(
                "The model gives no confidence. Return a score for each class, or `confidence` between "
                "0 and 1 beside the class, or remove `undecided`."
            )
        classified["confidence"] = pack(confidence[rows])
    if plan["scores"]:
        # Beside a stated class, the numbers that follow it are its scores.
        span = {"text": slice(None), "number": slice(int(outputs.width != 1), None)}.get(rule["by"])
        if not outputs.width:
            raise NotMeasuredError("The model gives no scores. Return one for each class, or remove `auroc`.")
        table = np.concatenate([own[:, span or slice(outputs.lead)] for own in outputs.tables()])[rows]
        places = {classes.class_key(name): at for at, name in enumerate(rule["classes"])}
        for name, at in plan["scores"].items():
            classified["scores"][name] = pack(
                _scores(table, places.get(classes.class_key(name), at)).astype("f4")
            )
    return classified


def _replaced(samples: Samples, column: str, rows: Any, names: list[str], labels: Data) -> Data:
    """The decisions of the replaced process. One that is no label may be free text, and is never recorded."""
    decisions = _named(samples.column(column)[rows], names)
    known = {classes.class_key(name) for name in (*labels["values"], *names)} - {""}
    strange = [at for at, name in enumerate(decisions["values"]) if classes.class_key(name) not in known]
    if strange:
        place = samples.place(rows[np.isin(unpack(decisions["codes"]), strange)].tolist())
        raise NotMeasuredError(
            f"'{column}' in {samples.name} is empty, or names no class, at {place}. "
            "Write the replaced process's decisions as the labels are written."
        )
    return decisions


def _answers(outputs: Recording, loaded: Any, rows: Any) -> Data:
    """Each sample's class or, where there is none, a digest of its whole output."""
    rule = classes.rule_for(outputs, loaded)
    if rule["by"] in ("none", "text"):
        numbers = (outputs.numbers(rows[at : at + 1]).tobytes().hex() for at in range(len(rows)))
        digests = together([outputs.stated[rows], outputs.rest[rows], text_digests(numbers)])
        names = [
            f"#{own:016x}" for own in (outputs.stated[rows] if rule["by"] == "text" else digests).tolist()
        ]
    else:
        names = [classes.name_of(code, rule) for code in classes.decisions(outputs, rule)[rows].tolist()]
    return coded(np.where(np.isin(rows, outputs.not_finite()), "", names))


def measure(
    context: Context,
    model: Data,
    data: str,
    precision: str,
    batch_size: int,
    plan: Data,
    export: bool = False,
    attributes: Sequence[str] = (),
    leave_out: Sequence[int] = (),
) -> Data:
    """`leave_out` has the rows that are also in the training data."""
    others = (*plan["by"], plan["cluster"], plan["id"], plan.get("replaced"), *attributes)
    apart = [name for name in others if name]
    named = {"file": data, "inputs": plan["inputs"], "labels": plan["label"], "apart": apart}
    samples = load_samples(context, named, stored=True)
    labels = np.zeros(len(samples)) if plan.get("unlabelled") else samples.label_column(plan["label"])
    groups = {name: samples.column(name) for name in (*plan["by"], plan["cluster"]) if name}
    ids = samples.column(plan["id"]) if plan["id"] else None
    rows = samples.distinct(labels, *(groups[name] for name in plan["by"]))
    repeated, distinct = len(samples) - len(rows), len(rows)
    # A sample that leaked leaves under every ID that it has.
    rows = rows[~np.isin(samples.digests[rows], samples.digests[list(leave_out)])]
    if not len(rows):
        raise NotMeasuredError(f"Every sample of {data} is also in the training data. Test on others.")
    if ids is not None and len(np.unique(ids[rows])) < len(rows):
        raise NotMeasuredError(f"'{plan['id']}' in {data} has duplicate IDs. Give each sample its own.")
    loaded = sources.load(context, modes.source_in(model, precision), samples)
    loaded.threshold = loaded.threshold if plan["threshold"] is None else plan["threshold"]
    outputs, measured = _run(context, loaded, model, samples, precision, batch_size)
    if plan.get("unlabelled"):
        measured |= {
            "prediction": _answers(outputs, loaded, rows),
            "digests": _digests(samples, ids, rows, labels[rows]),
        }
    elif plan["numeric"]:
        if outputs.lead != 1 or not outputs.width or labels.dtype.kind not in "iuf":
            raise NotMeasuredError("`tolerance` needs one output and one numeric label a sample.")
        measured |= {"truth": pack(labels[rows] * 1.0), "output": pack(classes.leading(outputs)[rows])}
        measured["digests"] = _digests(samples, ids, rows, np.zeros(len(rows)), labels)
    else:
        names = list(loaded.classes or plan["names"])
        names = [] if any(map(classes.is_number, names)) else names
        measured["label"] = _named(labels[rows], names)
        if plan.get("replaced"):
            measured["replaced"] = _replaced(samples, plan["replaced"], rows, names, measured["label"])
        measured |= _classified(outputs, loaded, measured["label"], rows, plan)
        measured["digests"] = _digests(samples, ids, rows, labels[rows])
    clusters = coded(groups[plan["cluster"]][rows]) if plan["cluster"] else None
    if export:
        measured["id"] = coded(rows if ids is None else ids[rows])
    elif clusters:
        clusters["values"] = [str(number) for number in range(len(clusters["values"]))]
    conditions = {name: coded(groups[name][rows]) for name in plan["by"]}
    measured |= {"leaked": distinct - len(rows)} if leave_out else {}
    return {**measured, "conditions": conditions, "cluster": clusters, "repeated": repeated}

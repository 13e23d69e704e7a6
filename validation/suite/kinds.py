"""Every kind of test. A family's first kind is the default `type` of its protocols."""

from validation import iq, oq, pq, regression
from validation.model.protocol import Case, Family, Kind
from validation.oq.models import outputs, reads

FAMILIES: dict[Family, tuple[Kind, ...]] = {
    "iq": iq.KINDS,
    "oq": oq.KINDS,
    "pq": (*pq.KINDS, *regression.KINDS),
}
KINDS: dict[str, Kind] = {kind.name: kind for family in FAMILIES.values() for kind in family}


def kind_of(judge: str) -> Kind | None:
    return KINDS.get(judge.partition("/")[0])


def compares_outputs(case: Case) -> bool:
    return kind_of(case.judge) is outputs.KIND


def lists_reads(case: Case) -> bool:
    return kind_of(case.judge) is reads.KIND

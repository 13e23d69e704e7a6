"""Records in memory, with real signatures and real rules, but no Git, agent or Word file.

Any field of an entry can be stated, as a doctored tool could state it.
"""

import functools
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.lab import ENGINEER, QA, actor
from validation.judging.planning import step_name
from validation.judging.runs import baselines_of, count_unpassed, results_of
from validation.judging.verdicts import judges
from validation.ledger import certificates, events
from validation.ledger.files import Folder
from validation.ledger.policy import Policy, default_policy
from validation.ledger.records import Records
from validation.ledger.state import RECOVERY
from validation.ledger.transaction import Transaction
from validation.schema.assessment import Impact, ImpactAssessment, ScopeDecision
from validation.schema.base import canonical, sha256
from validation.schema.errors import RefusedError
from validation.schema.facts import Change, Changes, Fact, Inventory
from validation.schema.protocol import Case, FrozenProtocol, Request, Test, TestType
from validation.schema.results import Judgement, Observation, Observations
from validation.verifier.verify import recomputed

OTHER = "Test Other"
NOTHING = "0" * 64
# The observation states its own judgement.
SAYS = TestType("says", Test, lambda criterion, data, facts: Judgement(actual="", **data["says"]), "", ())
PASS, FAIL = {"verdict": "pass"}, {"verdict": "fail"}
NOISY = {"verdict": "inconclusive", "reason": "within_noise"}
UNMEASURED = {"verdict": "inconclusive", "reason": "not_measured"}


def refused(reason):
    return pytest.raises(RefusedError, match=reason)


@functools.cache
def root(key):
    return certificates.issue("Root", actor(key).key.public, None, actor(key).key.sign, authority=True)


@functools.cache
def chain(name, key=None, under=RECOVERY):
    public, sign = actor(name, key).key.public, actor(under).key.sign
    return certificates.issue(name, public, root(under), sign, authority=False), root(under)


def founding(**stated):
    usual = {"system": "S", "demonstration": False, "root": root(RECOVERY), "recovery": root(RECOVERY)}
    usual |= {"roles": ("administrator", "engineer"), "chain": chain(ENGINEER), "policy": default_policy()}
    return events.Founded(**usual | stated)


def inventory(**values):
    return Inventory(facts={k: Fact(value=v, source="test") for k, v in ({"driver": "1"} | values).items()})


def requirements(*names):
    return {"requirements": [{"id": name, "text": "It works."} for name in names or ["URS-1"]]}


def case(test, per_device=False, **stated):
    request = Request(op="says", args={"test": test}, per_device=per_device)
    usual = {"id": test, "test": test, "title": "", "verifies": ("URS-1",), "judge": "says/1"}
    return Case(**usual | {"request": request, "criterion": {}, "expected": ""} | stated)


def specification(*cases, **stated):
    usual = {"id": "P", "kind": "oq", "title": "", "purpose": "", "reviewer": None, "source": NOTHING}
    usual |= {"requirements": (), "inputs": (), "probes": {}, "methods": {"says/1": ""}, "limitations": ()}
    return FrozenProtocol(**usual | {"cases": cases or (case("A"), case("B"))} | stated)


def observations(cases, says):
    """The first case says `says`, and the others pass."""
    told = [says, *[PASS] * len(cases)]
    steps = {step_name(c, None): Observation(data={"says": s}) for c, s in zip(cases, told, strict=False)}
    return Observations(steps=steps)


def hashes(*entries):
    return tuple(entry.hash for entry in entries)


class Book:
    def __init__(self):
        self.transaction = Transaction(Records(Folder(Path(__file__).with_name("nowhere"))))
        self.records = self.transaction.records
        self.state = self.records.ledger.state

    @classmethod
    def staffed(cls):
        book = cls()
        book.add(founding())
        book.enrol(QA, "qa")
        return book

    @property
    def view(self):
        return self.records.view

    def add(self, event, by=ENGINEER, key=None, **evidence):
        attached = {f"evidence/{role}": canonical(it) for role, it in evidence.items() if it is not None}
        return self.transaction.append(actor(by, key), event, attached)

    @contextmanager
    def beside(self, entry):
        """Writes on a branch that knows nothing after `node`, and then merges it."""
        graph = self.state.graph
        heads, graph.heads = graph.heads, {entry.hash: entry}
        try:
            yield
        finally:
            graph.heads = heads | {name: head for name, head in graph.heads.items() if head is not entry}

    def request(self, name, *roles, key=None, **stated):
        public = actor(name, key).key.public
        return self.add(events.KeyRequested(roles=roles, public_key=public, **stated), name, key)

    def enrol(self, name, *roles):
        request = self.request(name, *roles)
        self.sign(request, "authorised", ENGINEER, chain=chain(name))
        return self.sign(request) if not self.view.person(name) else request

    def adopt(self, signatures=(), **changes):
        present = default_policy().model_dump(mode="json")
        present["signatures"].update(signatures)
        proposal = self.add(events.PolicyProposed(policy=Policy(**present | changes), reason="SOP"))
        self.sign(proposal, "authorised", ENGINEER)
        return self.sign(proposal)

    def sign(self, item, meaning="approved", by=QA, evidence=(), **stated):
        stated = {"content": getattr(item.event, "content", None)} | stated
        return self.add(events.Signed(item=item.hash, meaning=meaning, **stated), by, **dict(evidence))

    def reject(self, item):
        return self.sign(item, "rejected", comment="No.")

    def author(self, item):
        self.sign(item, "executed" if getattr(item.event, "kind", "") == "report" else "authored", ENGINEER)
        return item

    def approve(self, item, **stated):
        self.sign(self.author(item), **stated)
        return item

    def render(self, kind, id, by=ENGINEER, evidence=(), **stated):
        version = len(self.state.documents.get(id, ())) + 1
        usual = {"version": version, "title": "", "content": sha256(f"{id} {version}".encode()), "reason": ""}
        event = events.DocumentWritten(kind=kind, id=id, **usual | stated)
        return self.add(event, by, **{"rendered": {}} | dict(evidence))

    def draft(self, id="P", *cases, rule=None, frozen=(), **stated):
        frozen = specification(*cases, id=id, outliers=rule, **dict(frozen))
        return self.render("protocol", id, evidence={"specification": frozen}, **stated)

    def protocol(self, *arguments, **stated):
        return self.approve(self.draft(*arguments, **stated))

    def start(self, protocol, target="main", by=ENGINEER, **stated):
        usual = {"number": len(self.state.all_runs()) + 1, "devices": ("cpu",), "spool": ""}
        usual["baselines"] = baselines_of(self.view, protocol.event.id, target)
        return self.add(events.RunStarted(protocol=protocol.hash, target=target, **usual | stated), by)

    def end(self, start, says=PASS, by=ENGINEER, facts=None, doctor=lambda r: r, evidence=(), **stated):
        run, facts = self.state.runs[start.hash], facts or inventory()
        frozen = self.records.parsed(run.protocol.entry, "specification", FrozenProtocol)
        seen = observations(frozen.cases, says)
        carried = stated.get("carried", ()), stated.get("carried_from")
        results = doctor(results_of(self.records, run, frozen, facts, seen, *carried))
        failed, inconclusive = count_unpassed(results, aborted=stated.get("outcome") == "aborted")
        usual = {
            "run": start.hash,
            "outcome": results.verdict,
            "failed": failed,
            "inconclusive": inconclusive,
        }
        usual |= {"node": "", "devices": ("cpu",), "judges": judges(frozen)}
        attached = {"inventory": facts, "observations": seen, "results": results} | dict(evidence)
        return self.add(events.RunEnded(**usual | stated), by, **attached)

    def run(self, protocol, says=PASS, target="main", change=None, devices=("cpu",), **stated):
        start = self.start(protocol, target, change=change and change.hash, devices=devices)
        return self.end(start, says, **stated)

    def report(self, ended, **stated):
        run = self.state.runs[ended.hash]
        usual = {"id": f"{run.protocol.event.id}-R-{run.event.target}", "targets": (run.event.target,)}
        usual |= {"basis": hashes(ended), "outcome": ended.event.outcome}
        return self.render("report", **usual | stated)

    def summary(self, *reports, facts=None, others=None, needs=(), cites=(), **stated):
        usual = {"id": "SUM-main", "targets": ("main",), "basis": hashes(*reports), "cites": hashes(*cites)}
        evidence = {"requirements": requirements(*needs), "inventory": facts or inventory()}
        evidence["surroundings"] = others or inventory()
        return self.render(
            "summary", evidence=evidence, **usual | {"outcome": "pass", "released": True} | stated
        )

    def release(self, *ended, **stated):
        return self.approve(self.summary(*(self.approve(self.report(each)) for each in ended), **stated))

    def deviation(self, *ended, retests=(), **stated):
        targets = tuple({self.state.runs[each.hash].event.target for each in ended})
        usual = {"id": "DEV-1", "targets": targets, "basis": hashes(*ended), "retests": hashes(*retests)}
        return self.render("deviation", **usual | stated)

    def change(self, release, scope=(), facts=None, probes=(), cites=(), seen=None, **stated):
        """`scope` maps PROTOCOL:TEST to its action."""
        blank = {"kind": "oq", "title": "", "verifies": (), "risk": "low", "reason": "", "probes": probes}
        tests = [
            ScopeDecision(protocol=name[0], id=name[2:], action=action, **blank)
            for name, action in dict(scope).items()
        ]
        impact = Impact(changes=(), rules={}, standing=False, tests=tests)
        evidence = {"assessment": ImpactAssessment(impact=impact, path="drift", reason="")}
        evidence |= {"inventory": facts or inventory(), "changes": seen or Changes(changes=())}
        usual = {"id": "CHG-1", "targets": ("main",), "basis": hashes(release), "cites": hashes(*cites)}
        return self.render("change", evidence=evidence, **usual | {"path": "drift"} | stated)

    def differed(self, release, target="main", fact="driver", after="2"):
        seen = Changes(changes=[Change(fact=fact, before="1", after=after)])
        return self.add(
            events.StatusChecked(target=target, release=release.hash, result="differed"), changes=seen
        )

    def fleet(self, *ended, targets=("farm/a",), roster=None, needs=(), cites=(), **stated):
        usual = {"id": "FLEET-farm", "targets": targets, "basis": hashes(*ended), "cites": hashes(*cites)}
        evidence = {"requirements": requirements(*needs), "roster": {"nodes": roster or targets}}
        return self.render(
            "fleet", evidence=evidence, **usual | {"outcome": "pass", "released": True} | stated
        )

    def study(self):
        return self.render("study", "S", evidence={"study": {}})

    def award(self, *ended, cites=None, **stated):
        cites = [self.approve(self.study())] if cites is None else cites
        usual = {"id": "S-AWARD", "outcome": "pass", "basis": hashes(*ended), "cites": hashes(*cites)}
        return self.render("award", evidence={"award": {}, "content": {}}, **usual | stated)

    def problems(self):
        return "\n".join(map(str, recomputed(self.records).problems))

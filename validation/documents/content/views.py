"""The fields that templates see: facts, sorted and counted. The wording is the templates'.

Fields hold only text, numbers, lists and namespaces, so a template can call nothing through them.
"""

import functools
import json
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any

from validation.documents.content import fact_views, matrix, operators, workloads
from validation.documents.content.inputs import DocumentHeader, ReportedRun, SummaryContent
from validation.documents.content.wording import Wording
from validation.ooxml.text import moment
from validation.schema.content import DocumentContent
from validation.schema.coverage import overall, trace
from validation.schema.protocol import Case, FrozenProtocol
from validation.schema.results import NotApplicable, Result, Results, Verdict, conclude

Fields = dict[str, Any]
_MOST_LISTED = 60  # a protocol with more cases states each kernel test as its matrix

FAMILIES: dict[str, str] = Wording("lifecycle").entry("families")


def common(header: DocumentHeader, title: str) -> Fields:
    history = [
        SimpleNamespace(version=item.version, time=moment(item.time), author=item.author, reason=item.reason)
        for item in header.history
    ]
    system = header.system
    return {
        "document": SimpleNamespace(
            id=header.id,
            number=header.number,
            company=header.company,
            title=title,
            version=history[-1].version,
            time=history[-1].time,
            history=history,
            demonstration=header.demonstration,
            root=header.root,
            tool=header.tool,
        ),
        "system": SimpleNamespace(
            name=system.name,
            description=system.description,
            intended_use=system.intended_use,
            risk=system.risk,
            unedited=list(header.unedited),
        ),
    }


def _matrices(specification: FrozenProtocol) -> dict[str, list[Case]]:
    """The tests whose cases are not listed."""
    if len(specification.cases) <= _MOST_LISTED:
        return {}
    return {test: cases for test, cases in _by_test(specification.cases).items() if matrix.is_matrix(cases)}


def protocol(specification: FrozenProtocol) -> Fields:
    tests, matrices = [], _matrices(specification)
    # Thousands of cases share a few conditions, which are slow to word.
    worded = functools.cache(lambda when: fact_views.condition(json.loads(when)))
    for test, cases in _by_test(specification.cases).items():
        title = _title(cases)
        listed = [
            SimpleNamespace(
                id=case.id,
                title=case.title,
                subtitle=_own(case.title, title),
                expected=case.expected,
                when=worded(json.dumps(case.when)),
            )
            for case in cases
        ]
        tests.append(
            SimpleNamespace(
                id=test,
                title=title,
                verifies=cases[0].verifies,
                method=cases[0].judge,
                cases=listed,
                matrix=matrix.axes(cases) if test in matrices else [],
                expected=matrix.expected(cases) if test in matrices else [],
            )
        )
    return {
        "protocol": _protocol(specification),
        "tests": tests,
        "groups": matrix.groups(test for test in tests if test.matrix),
        "conditions": matrix.conditions(case for cases in matrices.values() for case in cases),
    }


def report(run: ReportedRun) -> Fields:
    specification, facts = run.specification, run.inventory.facts
    results = [_result(result, specification.id) for result in run.results.results]
    blocking = [result for result in results if result.verdict != "PASS" and not result.limitation]
    excluded: dict[tuple[str, str], list[NotApplicable]] = {}
    for case in run.results.not_applicable:
        excluded.setdefault((case.test, case.reason), []).append(case)
    tests, by_test, matrices = _tests(run), _by_test(results), _matrices(specification)
    closest = _closest_to_limit(run.results.results)
    for test in tests:
        test.results = by_test.get(test.id, [])
        for result in test.results:
            result.subtitle = _own(result.title, test.title)
        test.expected = matrix.expected(matrices[test.id]) if test.id in matrices else []
        test.closest = next((result for result in test.results if result.id == closest.get(test.id)), None)
        test.origins = list(dict.fromkeys(result.origin for result in test.results if result.origin))
    judged = {result.case for result in run.results.results}
    executed = [case for case in specification.cases if case.id in judged]
    shown, used = _protocol(specification), {"outliers", *(case.judge for case in executed)}
    shown.methods = [method for method in shown.methods if method.name in used]
    tested_facts = {case.criterion["fact"] for case in executed if "fact" in case.criterion}
    inventory = facts if specification.kind == "iq" else {}
    return {
        "protocol": shown,
        "run": _run(run),
        "tests": tests,
        "results": results,
        "exceptions": sorted(blocking, key=lambda result: result.verdict != "FAIL"),
        "accepted": [result for result in results if result.limitation],
        "not_applicable": [
            SimpleNamespace(test=test, title=_title(cases), reason=why, cases=[case.id for case in cases])
            for (test, why), cases in excluded.items()
        ],
        "inventory": fact_views.inventory(inventory),
        "notable": fact_views.notable(inventory, tested_facts),
        "unreadable": fact_views.unreadable(inventory),
    }


def _closest_to_limit(results: Iterable[Result]) -> dict[str, str]:
    """Each test's pass with the least room to spare, where its results have a margin."""
    margins: dict[str, dict[str, float]] = {}
    for result in results:
        if result.verdict == Verdict.PASS and result.margin is not None:
            margins.setdefault(result.test, {})[result.id] = result.margin
    return {test: min(own, key=own.__getitem__) for test, own in margins.items()}


def summary(summary: SummaryContent) -> Fields:
    runs = {run.specification.id: run.results for run in summary.runs}
    listed = {requirement.id for requirement in summary.requirements}
    reports, tests = [], []
    for run, (document, version) in zip(summary.runs, summary.reports, strict=True):
        shown = _protocol(run.specification)
        shown.limitations += operators.limitations(run.results.results)
        reports.append(
            SimpleNamespace(
                id=document,
                version=version,
                protocol=shown,
                run=_run(run),
                carried=run.specification.id in summary.carried,
            )
        )
        for test in _tests(run):
            test.protocol = run.specification.id
            test.unknown = [name for name in test.verifies if name not in listed]
            test.traced = len(test.unknown) < len(test.verifies)
            test.plain = test.verdict == "PASS" and test.traced and not (test.unknown or test.count.accepted)
            tests.append(test)
    requirements = [
        SimpleNamespace(
            id=covered.requirement.id,
            text=covered.requirement.text,
            risk=covered.requirement.risk,
            rating=covered.requirement.rating,
            verdict=covered.verdict.upper() if covered.results else "NOT TESTED",
            tests=[
                _covering(name, test, results, name in summary.carried)
                for (name, test), results in covered.results.items()
            ],
            reworded=any(
                approved.id == covered.requirement.id and approved.text != covered.requirement.text
                for run in summary.runs
                for approved in run.specification.requirements
            ),
        )
        for covered in trace(summary.requirements, runs)
    ]
    kinds = {run.specification.kind for run in summary.runs}
    return {
        "summary": SimpleNamespace(
            target=summary.target,
            # `runs` keeps one run of each protocol, and no other may go unheard.
            verdict=conclude(
                [overall(summary.requirements, runs), *(run.results.verdict for run in summary.runs)]
            ).upper(),
            conclusion=summary.conclusion,
            concluded_by=summary.concluded_by,
            missing=[family for kind, family in FAMILIES.items() if kind not in kinds],
            stack=fact_views.stack(
                *(run.inventory.facts for run in summary.runs if run.specification.id not in summary.carried)
            ),
            accepted=summary.accepted,
            points=list(summary.points),
            matrix=summary.matrix,
        ),
        "reports": reports,
        "requirements": requirements,
        "tests": tests,
    }


def _covering(
    protocol_id: str, test: str, results: Sequence[Result], run_is_carried: bool
) -> SimpleNamespace:
    verdict, count = _verdict(results), _count(results)
    carried = run_is_carried or bool(results[0].carried)
    plain = verdict == "PASS" and not (carried or count.accepted or count.imported)
    return SimpleNamespace(
        protocol=protocol_id, id=test, verdict=verdict, count=count, carried=carried, plain=plain
    )


def record(record: DocumentContent) -> Fields:
    facts = [SimpleNamespace(name=name, value=value) for name, value in record.facts if value]
    shown = {name: getattr(record, name) for name in ("lead", "headline", "detail", "alarming")}
    return {"record": SimpleNamespace(**shown, facts=facts, points=list(record.points))}


def _by_test(items: Iterable[Any]) -> dict[str, list[Any]]:
    grouped: dict[str, list[Any]] = {}
    for item in items:
        grouped.setdefault(item.test, []).append(item)
    return grouped


def _title(cases: Sequence[Case | Result | NotApplicable]) -> str:
    """A test's title, from those of its cases: “Model: accuracy” and “Model: latency” give “Model”."""
    titles = list(dict.fromkeys(case.title for case in cases))
    if len(titles) == 1:
        return titles[0]
    stems = {title.rsplit(": ", 1)[0] for title in titles}
    return stems.pop() if len(stems) == 1 else f"{titles[0]}; …"


def _own(title: str, test_title: str) -> str:
    """What a case's title adds to its test's."""
    return "" if title == test_title else title.removeprefix(f"{test_title}: ")


def _protocol(specification: FrozenProtocol) -> SimpleNamespace:
    tests = {test: cases[0].verifies for test, cases in _by_test(specification.cases).items()}
    methods = specification.methods | (
        {"outliers": str(specification.outliers)} if specification.outliers else {}
    )
    return SimpleNamespace(
        id=specification.id,
        kind=specification.kind.upper(),
        family=FAMILIES[specification.kind],
        title=specification.title,
        purpose=specification.purpose,
        reviewer=specification.reviewer,
        targets=specification.targets,
        source=specification.source,
        cases=len(specification.cases),
        replacements=workloads.replacements(specification),
        defaults=list(specification.defaults),
        requirements=[
            SimpleNamespace(
                id=item.id,
                text=item.text,
                risk=item.risk,
                rating=item.rating,
                tests=[test for test, verifies in tests.items() if item.id in verifies],
            )
            for item in specification.requirements
        ],
        methods=[SimpleNamespace(name=name, text=text) for name, text in sorted(methods.items())],
        inputs=[
            SimpleNamespace(name=i.name, sha256=i.sha256, on_target=i.on_target) for i in specification.inputs
        ],
        probes=fact_views.listed(specification.probes),
        limitations=[
            SimpleNamespace(cases=item.cases, versions=fact_views.listed(item.versions), reason=item.reason)
            for item in specification.limitations
        ],
    )


def _count(results: Sequence[Result], not_applicable: int = 0) -> SimpleNamespace:
    verdicts = Counter(result.verdict for result in results if result.limitation is None)
    return SimpleNamespace(
        total=len(results),
        passed=verdicts[Verdict.PASS],
        failed=verdicts[Verdict.FAIL],
        inconclusive=verdicts[Verdict.INCONCLUSIVE],
        accepted=len(results) - verdicts.total(),
        imported=sum(result.origin != "measured" for result in results),
        carried=sum(bool(result.carried) for result in results),
        not_applicable=not_applicable,
    )


def _verdict(results: Sequence[Result]) -> str:
    if not results:
        return "NOT APPLICABLE"
    if all(result.limitation for result in results):
        return "KNOWN LIMITATION"
    return Results(results=tuple(results)).verdict.upper()


def _tests(run: ReportedRun) -> list[SimpleNamespace]:
    planned, results = _by_test(run.specification.cases), _by_test(run.results.results)
    excluded = Counter(case.test for case in run.results.not_applicable)
    return [
        SimpleNamespace(
            id=test,
            title=_title(cases),
            verifies=cases[0].verifies,
            verdict=_verdict(results.get(test, ())) if test in results or excluded[test] else "NOT TESTED",
            count=_count(results.get(test, ()), excluded[test]),
        )
        for test, cases in (planned | {t: r for t, r in results.items() if t not in planned}).items()
    ]


def _run(run: ReportedRun) -> SimpleNamespace:
    approval = run.approval
    return SimpleNamespace(
        label=run.label,
        entry=run.entry,
        verdict=run.results.verdict.upper(),
        count=_count(run.results.results, len(run.results.not_applicable)),
        target=run.target,
        node=run.node,
        devices=[fact_views.device(device, run.inventory.facts) for device in run.devices],
        executor=run.executor,
        started=moment(run.started),
        ended=moment(run.ended),
        published=run.published,
        notices=list(run.notices),
        outputs=workloads.sentences(run.results.results) + operators.coverage(run.results.results),
        approval=SimpleNamespace(**vars(approval) | {"time": moment(approval.time)}),
        attempts=[
            SimpleNamespace(**vars(item) | {"started": moment(item.started), "outcome": item.outcome.upper()})
            for item in run.attempts
        ],
        earlier=[item.outcome.upper() for item in run.attempts if item.label != run.label],
        dry_runs=run.dry_runs,
        stack=fact_views.stack(run.inventory.facts),
    )


def _result(result: Result, protocol_id: str) -> SimpleNamespace:
    return SimpleNamespace(
        id=result.id,
        test=result.test,
        title=result.title,
        verifies=result.verifies,
        expected=result.expected,
        actual=result.actual,
        verdict=result.verdict.upper(),
        reason=(result.reason or "").replace("_", " "),
        detail=result.detail,
        device=result.device,
        evidence=result.evidence,
        imported=result.origin != "measured",
        origin=_origin(result),
        limitation=result.limitation,
        command=shlex.join(["qualify", "check", protocol_id, "--only", result.case])
        if result.verdict != Verdict.PASS
        else "",
    )


def _origin(result: Result) -> str:
    notes = [f"carried from {result.carried}"] if result.carried else []
    if result.origin != "measured":
        notes.append(result.origin)
    text = ", ".join(notes)
    return text[:1].upper() + text[1:]

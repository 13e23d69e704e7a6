"""Kernel tests are stated as their lists, and reported by test."""

import re
from dataclasses import replace

import pytest

from tests.documents import examples
from tests.documents.examples import control, paragraphs, rows
from tests.documents.test_render import embedded
from validation.documents.content import matrix
from validation.documents.render.word import protocol_document, report_document
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Result, Results, Verdict
from validation.suite.protocol_file import Protocol

PROTOCOL = """\
id: OQ-9
kind: oq
title: Products
tests:
  - id: K-1
    title: Small products
    verifies: URS-01
    kernel: [matmul, linear]
    oracle: [known_answer, error_bound]
    precision: [fp64, fp32, bf16]
    shape: [1x1x1, 2x2x2, 3x2x1, 1x2x3, 2x1x2]
    layout: [contiguous, transposed]
    gradients: true
  - {id: K-2, title: Bits, type: precision, kernel: matmul, precision: [fp64, fp32], shape: 64x64x64}
  - {id: K-3, title: One case, kernel: dot, oracle: known_answer, shape: 7}
  - {id: K-4, title: Another, kernel: dot, oracle: known_answer, shape: 9}
  - {id: K-5, title: A bound, kernel: dot, oracle: error_bound, shape: 9}
  - {id: M-1, title: Memory, type: memory}
"""


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    (path := tmp_path_factory.mktemp("matrix") / "oq.yaml").write_text(PROTOCOL)
    return Protocol(path).freeze()


def row(docx, test):
    [cells] = [cells for cells in rows(docx) if cells[0].startswith(test)]
    return cells


def test_a_protocol_states_the_lists_and_carries_the_cases(frozen):
    docx = protocol_document(control(), frozen).docx
    assert row(docx, "K-1") == [
        "K-1 Small products",
        "Kernels: matmul, linear. Precisions: fp64, fp32, bf16. Shapes: 1×1×1, 2×2×2, 3×2×1, 1×2×3, 2×1×2. "
        "Layouts: contiguous, transposed. Gradients: yes. "
        "Expected: The known answer. Worst and typical error ≤ 1 × bound.",
        str(2 * 2 * 3 * 5),
    ]
    assert re.search(r"factors ≥ 52[^.]*\(fp64\)\. .*factors ≥ 23[^.]*\(fp32\)\.$", row(docx, "K-2")[1])
    assert "Expected, unless a test says otherwise: The known answer." in paragraphs(docx)
    assert row(docx, "K-3")[1] == "Kernels: dot. Precisions: fp32. Shapes: 7. "
    assert row(docx, "K-5")[1].endswith("Shapes: 9. Expected: Worst and typical error ≤ 1 × bound.")
    assert row(docx, "M-1")[1] == frozen.cases[-1].expected
    assert row(docx, "(device.type: cpu) or (device.capability")[1:] == ["bf16", "K-1", "20"]
    assert FrozenProtocol.model_validate(embedded(docx)["specification"]) == frozen


def test_a_known_answer_leads_with_words(frozen):
    assert re.fullmatch(r"The known answer in all \d+ results \(SHA-256 .*\)", frozen.cases[0].expected)


def test_no_limit_is_folded_away_and_an_older_protocol_reads_the_same(frozen):
    texts = (
        "SHA-256 2010546f01ab…, gradients 1737da61649b… in all 14 results",
        "Worst and typical error ≤ 1 × bound in the result",
        "Worst and typical error ≤ 9 × bound in all 2 results, for n = 1-3",
    )
    assert matrix.expected([frozen.cases[0].model_copy(update={"expected": text}) for text in texts]) == [
        "The known answer",
        "Worst and typical error ≤ 1 × bound",
        "Worst and typical error ≤ 9 × bound, for n = 1-3",
    ]


def test_a_report_counts_by_test_and_prints_each_failure_and_the_closest_pass(frozen):
    def result(number, case):
        shared = {key: getattr(case, key) for key in ("id", "test", "title", "verifies", "expected")}
        verdict, margin = (Verdict.FAIL, -1) if number < 25 else (Verdict.PASS, 0.1 if number == 33 else 0.9)
        seen = {"verdict": verdict, "margin": margin, "actual": f"Figure {number}", "carried": "RUN-0001"}
        return Result(**shared, **seen, case=case.id, device="cpu", evidence="0" * 64)

    results = Results(results=tuple(result(*each) for each in enumerate(frozen.cases)))
    made = examples.run(results=results)
    docx = report_document(control(), replace(made, specification=frozen)).docx
    closest = frozen.cases[33].id.removeprefix("K-1/")
    assert row(docx, "K-1 ")[2:] == [
        f"Carried from RUN-0001: 35 of 60 results as expected, 25 failed. Figure 33, in {closest}",
        "FAIL",
    ]
    printed = {cell.removeprefix("Carried from RUN-0001: ") for cells in rows(docx) for cell in cells}
    assert {f"Figure {number}" for number in range(25)} <= printed
    assert "Figure 40" not in printed
    assert Results.model_validate(embedded(docx)["results"]) == results

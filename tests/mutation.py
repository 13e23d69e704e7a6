"""Mutation testing of judgement and verification: `python -m tests.mutation [--seconds N] [TESTS...]`.

A mutant holds a condition true or false, moves a comparison's boundary, or drops a check. A refusal is only
ever weakened. Mutants are switched on in memory, so the tool's digest of its own source kills none. One plain
run builds the fixtures and notes the tests in which each mutant would change a value. Only those are tried,
each in a fork, quickest first. A test ends where it would start `qualify`, which no mutant would reach.
"""

import argparse
import ast
import builtins
import json
import os
import re
import signal
import sys
import time
from collections import Counter, defaultdict
from importlib.machinery import SourceFileLoader
from itertools import accumulate
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

from tests.support import command

ROOT = Path(__file__).resolve().parent.parent
SCOPE = """schema/results schema/coverage stats/limits stats/claims stats/outliers judging/verdicts
ledger/rules/* ledger/documents/* ledger/admission ledger/records verifier/verify verifier/steps
verifier/verdicts verifier/word_files verifier/releases/summary verifier/releases/node verifier/releases/fleet
pq/judging/verdicts pq/fabric/judging pq/fabric/links"""
TESTS = """judgement stats model records/test_people.py records/test_signing.py records/test_tampering.py
records/test_merging.py change/test_deviations.py change/test_requalify.py pq/test_judging.py
cluster/test_fleet_report.py selection/test_records.py"""
CHECK = re.compile(r"(\w+\.)*_?(check|require|authenticate|rely_on|remark)\w*\(")
EDGES = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
mutants, reached, active = [], set(), None


def switch(number, plain, mutated):
    if bool(plain) == bool(mutated):
        return plain
    reached.add(number)
    return mutated if number == active else plain


class Mutator(ast.NodeTransformer):
    def __init__(self, place):
        self.place = place

    def switched(self, node, mutated, how):
        words = re.sub(r"\s+", " ", getattr(node, "words", ""))[:90]
        mutants.append(f"{self.place}:{node.lineno}:{node.col_offset} {words} -> {how}")
        call = ast.Call(ast.Name("_switch", ast.Load()), [ast.Constant(len(mutants) - 1), node, mutated], [])
        call.words = words
        return ast.copy_location(call, node)

    def held(self, node, values, implied=()):
        """Of `a and b`, each part is held true, but only the whole false, which either part would imply."""
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = self.held(node.operand, [not v for v in values], [not v for v in implied])
            return node
        if isinstance(node, ast.BoolOp):
            decisive = isinstance(node.op, ast.Or)
            node.values = [self.held(part, values, [decisive]) for part in node.values]
            values = [value for value in values if value == decisive]
        elif isinstance(node, ast.Compare):
            node = self.edged(node)
        elif node.words.startswith(("any(", "all(")) and hasattr(node.args[0], "elt"):
            each = node.args[0]
            each.elt = self.held(each.elt, values, (True, False))
            each.generators = [self.visit(loop) for loop in each.generators]
        else:
            node = self.generic_visit(node)
        for value in (value for value in values if value not in implied):
            node = self.switched(node, ast.Constant(value), value)
        return node

    def edged(self, node):
        for at, operator in enumerate((plain := node).ops):
            if type(operator) in EDGES and ":=" not in plain.words:
                moved = ast.parse(plain.words, mode="eval").body
                moved.ops[at] = EDGES[type(operator)]()
                node = self.switched(node, moved, ast.unparse(moved)[:90])
        return node

    def visit_If(self, node):
        refuses = isinstance(node, ast.If) and node.body[-1].words.startswith(("raise", "yield"))
        test, node.test = node.test, ast.Constant(None)
        self.generic_visit(node).test = self.held(test, [False] if refuses else [False, True])
        return node

    def visit_comprehension(self, node):
        node.iter, node.ifs = self.visit(node.iter), [self.held(test, [False, True]) for test in node.ifs]
        return node

    def visit_BoolOp(self, node):
        logical = any(isinstance(part, ast.Compare | ast.UnaryOp) for part in ast.walk(node))
        return self.held(node, [False, True]) if logical else node

    def visit_Compare(self, node):
        return self.held(node, [False, True])

    def visit_Expr(self, node):
        if not CHECK.match(node.words):
            return self.generic_visit(node)
        always = ast.copy_location(ast.Constant(True), node)
        always.words = node.words
        return ast.If(self.switched(always, ast.Constant(False), "dropped"), [node], [])

    def visit_Raise(self, node):
        return node

    visit_IfExp, visit_JoinedStr, visit_Assert = visit_If, visit_Raise, visit_Raise


def instrument():
    codes, plain = {}, SourceFileLoader.get_code
    for path in (p for name in SCOPE.split() for p in sorted(ROOT.glob(f"validation/{name}.py"))):
        tree = ast.parse(path.read_text())
        for node in ast.walk(tree):
            node.words = ast.unparse(node) if isinstance(node, ast.expr | ast.stmt) else ""
        tree = Mutator(path.relative_to(ROOT / "validation")).visit(tree)
        codes[str(path)] = compile(ast.fix_missing_locations(tree), path, "exec")
    builtins._switch = switch
    SourceFileLoader.get_code = lambda loader, name: codes.get(loader.path) or plain(loader, name)
    command.qualify = lambda *words, **options: pytest.skip("starts qualify")


class Campaign:
    def __init__(self, seconds, log):
        self.seconds, self.log, self.tests = seconds, log, defaultdict(list)
        self.fates = json.loads(log.read_text()) if log and log.exists() else {}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self):
        reached.clear()
        return (yield)

    def kills(self, number, item, seconds):
        global active
        if not (child := os.fork()):
            try:
                active = number
                signal.alarm(int(20 + 10 * seconds))
                os._exit(any(report.failed for report in runtestprotocol(item, False, item.session)))
            finally:
                os._exit(0)
        return os.waitpid(child, 0)[1] != 0

    def pytest_runtestloop(self, session):
        items = [item for item in session.items if not {"needs", "gpu"} & set(item.keywords)]
        for item, following in zip(items, [*items[1:], session], strict=True):
            reports = runtestprotocol(item, True, following)
            if len(reports) == 3 and not any(report.failed for report in reports):
                for number in reached:
                    self.tests[number].append((reports[1].duration + 0.02, item.nodeid, item))
        trials, fates, end = [], self.fates, time.monotonic() + self.seconds
        for number, name in enumerate(mutants):
            if fates.get(name) != "killed":
                tests = sorted(self.tests[number])
                fates[name] = "survived" if tests else "unreached"
                spent = accumulate(test[0] for test in tests)
                trials += [(total, number, *test) for total, test in zip(spent, tests, strict=True)]
        for _, number, seconds, _, item in sorted(trials):
            if fates[name := mutants[number]] != "killed":
                if time.monotonic() > end:
                    fates[name] = "out of time"
                elif self.kills(number, item, seconds):
                    fates[name] = "killed"
                    self.save()
        self.save()
        return True

    def save(self):
        if self.log:
            self.log.write_text(json.dumps(self.fates, indent=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", default=[f"{ROOT}/tests/{name}" for name in TESTS.split()])
    parser.add_argument("--seconds", type=float, default=1800, help="for trying mutants, after the plain run")
    parser.add_argument("--log", type=Path, help="keeps each fate; a later run skips those that were killed")
    asked = parser.parse_args()
    instrument()
    campaign = Campaign(asked.seconds, asked.log)
    status = pytest.main(["-q", "--tb=no", "-p", "no:cacheprovider", *asked.tests], [campaign])
    fates = {name: campaign.fates.get(name) for name in mutants}
    print(*(f"{fate}: {name}" for name, fate in fates.items() if fate != "killed"), sep="\n")
    print(len(mutants), "mutants:", dict(Counter(fates.values())))
    sys.exit(status)

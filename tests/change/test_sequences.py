"""Two clones and a request file, in any order: nothing says qualified against what was recorded."""

import os
import re
import shutil
import signal
import sys
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.change.release_model import Act, Model
from tests.change.support import FILES, OneStepSite, Site
from tests.support.environments import bare_python, install
from tests.support.lab import ENGINEER, QA, Lab, actor, git
from tests.web.support import Reader
from validation.ledger import clock
from validation.ledger.documents.releases import lacks_conclusion
from validation.ledger.events import WithdrawalProposed
from validation.ledger.state import Document
from validation.schema.errors import QualifyError
from validation.schema.shipped import shipped
from validation.target.inventory import take_inventory
from validation.verifier.claims import undermined
from validation.web.sources import WorkspaceSource
from validation.workflow.operation.deployment_gate import gate
from validation.workflow.operation.monitoring import monitor
from validation.workflow.operation.next_step import next_step
from validation.workflow.operation.status import recorded_status, status_at
from validation.workflow.release import deviation_reports
from validation.workflow.runs import formal_run, manual_steps
from validation.workflow.signing import people, request_file
from validation.workflow.signing.pending import named_for, open_items, pending_for
from validation.workflow.signing.sign_items import ApprovalDecisions, needs_decision, sign
from validation.workflow.targets import observe

PQ = """\
id: PQ-001
kind: pq
title: Serving
tests:
  - {id: PQ-1, verifies: URS-01, type: python, check: {entry: 'checks.py:plain'}, expected: It holds}
  - {id: PQ-2, verifies: URS-01, type: manual, steps: [{do: Pull the cable, expect: An alarm sounds}]}
"""
SECOND_QA, FAILS = "Second QA", "assert False"
MOST_ADVICE = 40
INVENTORIES = {}
CLONE, QUALITY = st.sampled_from("ab"), st.sampled_from([QA, SECOND_QA])
DAYS_WRONG = st.sampled_from([0, 0, 0, 400, -400])


def entries_of(site):
    return frozenset(path.name for path in site.files("entries/*/*"))


@pytest.fixture(
    scope="module",
    params=[OneStepSite, pytest.param(Site, marks=pytest.mark.slow)],
    ids=["one step", "separate documents"],
)
def template(request, tmp_path_factory, private_home):
    """Protocols that are approved and have not run. Each sequence gets a copy, at the same path."""
    folder = tmp_path_factory.mktemp("sequences")
    python = bare_python(folder / "live/env")
    install(python, "tool", "1")
    site = Site(Lab.create(folder / "live/a", python).root)
    (site.root / "protocols/pq.yaml").write_text(PQ)
    (site.root / "protocols/checks.py").write_text(FILES["protocols/checks.py"])
    shutil.copy(shipped("templates") / "change-rules.yaml", site.root)
    with mock.patch.object(people, "default_policy", return_value=request.param.policy):
        site.found()
    site.enrol(QA, "qa")
    site.enrol(SECOND_QA, "qa", by=(ENGINEER, QA))
    site.sign_all()
    site.clone(folder / "live/b")
    shutil.copytree(folder / "live", folder / "kept", symlinks=True)
    return folder


class Sequences(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        shutil.rmtree(folder / "live")
        self.folder = shutil.copytree(folder / "kept", folder / "live", symlinks=True)
        self.sites = {name: Site(self.folder / name) for name in "ab"}
        self.model, self.stack, self.replies, self.revisions = Model(), 1, [], 0
        self.time, self.wrong = datetime.now(UTC), 0
        self.patches = ExitStack()
        self.patches.enter_context(mock.patch.object(clock, "now", self.now))
        self.patches.enter_context(mock.patch.object(observe, "take_inventory", self.inventory))

    def inventory(self, *given, take=take_inventory):
        """Taken for real, once for each version."""
        if self.stack not in INVENTORIES:
            INVENTORIES[self.stack] = take(*given)
        return INVENTORIES[self.stack]

    def now(self):
        return clock.written(self.time + timedelta(days=self.wrong))

    @contextmanager
    def acting(self, site, days_wrong=0):
        """Tells the model what was written. A refusal is an answer, and ends up in `said`."""
        self.time, self.wrong, self.said = self.time + timedelta(minutes=10), days_wrong, ""
        knew = entries_of(site)
        try:
            yield
        except QualifyError as refusal:
            self.said = str(refusal)
        finally:
            self.wrong = 0
        self.observe(site.view, knew, entries_of(site) - knew)

    def observe(self, view, knew, wrote):
        """From the entries' own words, never from what the product makes of them."""
        for entry in view.state.graph.entries:
            if (name := entry.path.rpartition("/")[2]) in wrote:
                for kind, about, covers in self.meanings(view, entry):
                    self.model.acts.append(Act(kind, frozenset([name]), knew, self.stack, about, covers))
                knew |= {name}

    def meanings(self, view, entry):
        event, nodes = entry.event, view.state.graph.by_hash
        if event.type == "run_started":
            if os.environ.get("MISHAP") and nodes[event.protocol].event.id == "PQ-001":
                yield "failed", entry.hash, ()
        elif event.type == "run_ended":
            if event.outcome == "fail" or event.failed:
                yield "failed", event.run, ()
            if event.outcome != "aborted":
                yield "looked", "", ()
        elif event.type == "checked":
            yield "looked", "", ()
        elif event.type == "performed" and not event.as_expected:
            yield "step failed", "", ()
        elif event.type == "rendered" and event.kind == "summary":
            yield "summarised", entry.hash, ()
        elif event.type == "rendered" and event.kind == "change":
            yield "looked", "", ()
        elif event.type == "rendered" and event.kind == "deviation":
            yield "wrote up", entry.hash, tuple(nodes[ended].event.run for ended in event.basis)
        elif event.type == "signed" and event.meaning == "approved":
            item = nodes[event.item].event
            if item.type == "withdrawal_proposed":
                yield "withdrew", "", ()
            elif item.kind != "summary" or item.released:
                yield "approved", event.item, ()

    # What people do

    def perform_steps(self, site, as_expected=True):
        for step in manual_steps.manual_steps(site.workspace, "main"):
            if not (as_expected and step.done):
                manual_steps.perform(site.workspace, actor(ENGINEER), "main", step, "Seen", as_expected, [])

    def sign_pending(self, place, name, **rulings):
        records = place.records()
        tasks = pending_for(place, records.ledger.signer(records.view, name))
        decision = "No work was affected." * needs_decision(records.view, tasks)
        items = (records.view.state.items[task.subject] for task in tasks if isinstance(task.subject, str))
        conclusion = "Fit for use." if any(lacks_conclusion(records.view, item) for item in items) else ""
        said = ApprovalDecisions(decision, conclusion=conclusion, **rulings)
        return sign(place, actor(name), tasks, rulings=said) if tasks else []

    def write_up(self, site, accept=False):
        """A run of a withdrawn protocol cannot be retested."""
        for found in deviation_reports.deviations(site.workspace.records()):
            if found.next == "an engineer writes it up":
                accept = accept or not site.view.approved(found.protocol.split()[0])
                site.write_up(found.id, accepted="It does no harm." if accept else None)

    def follow(self, site, advice):
        """Does what a line of advice says. Returns what the product then printed."""
        command, *words = advice.partition("#")[0].split()[1:]
        names = [word for word in words if re.fullmatch(r"[IP]Q-001", word)]
        with self.acting(site):
            if command == "sign" and names:
                records = site.workspace.records()
                tasks = named_for(site.workspace, records.ledger.signer(records.view, ENGINEER), names)
                sign(site.workspace, actor(ENGINEER), tasks)
            elif command == "sign":
                for name in (ENGINEER, QA, SECOND_QA):
                    self.sign_pending(site.workspace, name)
            elif command == "run":
                site.run(*names)
            elif command == "perform":
                self.perform_steps(site)
            elif command == "deviation":
                self.write_up(site)
            elif command == "summarise":
                site.summarise()
            elif command in ("requalify", "impact"):
                concluded = "" if site.view.policy.record_replaces("report") else "Fit for use."
                stop = site.requalify(concluded, reason="It was updated.")
                self.said = stop.message * (stop.stage != "unchanged")
            else:
                assert command == "status", advice
                self.said = site.status().message
        return self.said

    def advance(self, site, steps, told=""):
        """Each step is the first command in the last message or, if that names none, the next step."""
        taken = []
        for _ in range(steps):
            if not told and site.status().state == "qualified":
                return True, taken
            found = re.search(r"qualify (?!pending)(\w+(?: [IP]Q-001| --pending)*)", told)
            taken.append(found[0] if found else next_step(site.workspace))
            told = self.follow(site, taken[-1])
            taken[-1] += f" -> {told}"
        return False, taken

    def join(self, name):
        other = self.sites["b" if name == "a" else "a"]
        git(self.sites[name].root, "pull", "--no-edit", other.root, "main")

    # The rules

    @initialize(head_start=st.sampled_from([9, 9, 9, 5, 4, 2]))
    def begin(self, head_start):
        self.advance(self.sites["a"], head_start)
        self.join("b")
        self.ask("a")

    @rule(name=CLONE, steps=st.integers(1, 5))
    def take_advice(self, name, steps):
        self.advance(self.sites[name], steps)
        self.ask(name)

    @rule(name=CLONE, fails=st.booleans(), days_wrong=DAYS_WRONG)
    def run(self, name, fails, days_wrong):
        site = self.sites[name]
        with mock.patch.dict(os.environ, MISHAP=FAILS * fails), self.acting(site, days_wrong):
            self.perform_steps(site)
            site.run()
        self.ask(name)

    @rule(name=CLONE, fails=st.booleans(), then=st.sampled_from(["nothing", "clean", "lose"]))
    def get_killed(self, name, fails, then):
        """After it has measured, and before it is recorded."""
        site = self.sites[name]
        with mock.patch.dict(os.environ, MISHAP=FAILS * fails), self.acting(site):
            self.perform_steps(site)
            if not (child := os.fork()):
                formal_run.end_run = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
                try:
                    site.run("PQ-001")
                finally:
                    os._exit(0)
            os.waitpid(child, 0)
        if then != "nothing":
            git(site.root, "clean", "-fdX")
        if then == "lose":
            shutil.rmtree(site.root / ".git/qualify", ignore_errors=True)
        self.ask(name)

    @rule(name=CLONE, as_expected=st.booleans())
    def perform(self, name, as_expected):
        with self.acting(site := self.sites[name]):
            self.perform_steps(site, as_expected)
        self.ask(name)

    @rule(name=CLONE, version=st.integers(1, 3), then=st.sampled_from(["nothing", "check", "requalify"]))
    def update(self, name, version, then):
        self.stack = version
        install(self.folder / "env/bin/python", "tool", str(version))
        if then == "check":
            self.check(name, 0)
        elif then == "requalify":
            self.advance(self.sites[name], 3, "qualify requalify")
        self.ask(name)

    @rule(name=CLONE, days_wrong=DAYS_WRONG)
    def check(self, name, days_wrong):
        with self.acting(site := self.sites[name], days_wrong):
            monitor(site.workspace, actor(ENGINEER), *site.workspace.target(None))
        self.ask(name)

    @rule(name=CLONE)
    def summarise(self, name):
        with self.acting(site := self.sites[name]):
            site.summarise()
            self.sign_pending(site.workspace, ENGINEER)
        self.ask(name)

    @rule(name=CLONE, who=QUALITY, widen=st.booleans(), days_wrong=DAYS_WRONG)
    def approve(self, name, who, widen, days_wrong):
        with self.acting(site := self.sites[name], days_wrong):
            self.sign_pending(site.workspace, ENGINEER)
            if widen and (change := site.view.open_change("main")):
                item = "SUM-main" if change.is_part else change.event.id
                site.sign(who, item, rulings=ApprovalDecisions("None." * change.event.window, ("all",)))
            else:
                self.sign_pending(site.workspace, who)
        self.ask(name)

    @rule(name=CLONE, who=QUALITY, which=st.integers(0, 3))
    def reject(self, name, who, which):
        with self.acting(site := self.sites[name]):
            self.sign_pending(site.workspace, ENGINEER)
            if items := [item for item in open_items(site.view) if isinstance(item, Document)]:
                site.sign(who, site.view.label(items[which % len(items)]), reject=True, comment="No.")
        self.ask(name)

    @rule(name=CLONE, accept=st.booleans())
    def explain(self, name, accept):
        with self.acting(site := self.sites[name]):
            self.write_up(site, accept)
        self.ask(name)

    @rule(name=CLONE)
    def withdraw(self, name):
        with self.acting(site := self.sites[name]):
            people.propose(
                site.workspace, actor(ENGINEER), WithdrawalProposed(protocol="PQ-001", reason="No.")
            )
            self.sign_pending(site.workspace, QA)
        self.ask(name)

    @rule()
    def revise(self):
        """In one clone only, since Git would refuse two edits of a line."""
        self.revisions += 1
        with self.acting(site := self.sites["a"]):
            (site.root / "protocols/pq.yaml").write_text(PQ.replace("Serving", f"Serving {self.revisions}"))
            site.sign(ENGINEER, "PQ-001")
        self.ask("a")

    @rule(name=CLONE, who=QUALITY)
    def sign_elsewhere(self, name, who):
        site, path = self.sites[name], self.folder / f"request-{len(self.model.acts)}-{self.time:%j%H%M}.zip"
        with self.acting(site):
            self.sign_pending(site.workspace, ENGINEER)
        request_file.write_request(site.workspace, path)
        request, knew = request_file.RequestFile(path), entries_of(site)
        if self.sign_pending(request, who):
            view = request.records().view
            self.observe(
                view, knew, {entry.path.rpartition("/")[2] for entry in view.state.graph.entries} - knew
            )
            self.replies.append((name, request.reply))

    @precondition(lambda self: self.replies)
    @rule()
    def import_late(self):
        name, reply = self.replies.pop(0)
        request_file.import_reply(self.sites[name].workspace, reply)
        self.ask(name)

    @rule(name=CLONE)
    def pull(self, name):
        self.join(name)
        self.ask(name)

    # What must hold

    def ask(self, name):
        site, self.time = self.sites[name], self.time + timedelta(minutes=10)
        entries, records = entries_of(site), site.workspace.records()
        live, recorded = site.status(), recorded_status(records, "main")
        second = (self.now(), clock.written(self.time + timedelta(seconds=1)))
        at = status_at(records, "main", *second, lambda _: live)
        for answer, stack in ((live, self.stack), (at, self.stack), (recorded, None)):
            if answer.state == "qualified":
                assert self.model.forbids(entries, stack) is None, answer
        assert (at.state == "qualified") == (live.state == "qualified"), (at, live)
        stands = records.view.release("main") and not any(
            "does not stand" in r.message for r in undermined(records)
        )
        assert not (recorded.state == "qualified" or live.state == "qualified") or stands
        if stands and not live.changes and not recorded.changes:
            assert live.state == recorded.state == "qualified"
        return live, recorded

    def ask_everyone(self, name):
        site = self.sites[name]
        live, recorded = self.ask(name)
        assert site.problems() == ""
        gated = gate(
            site.workspace, *site.workspace.target(None), self.folder / "gate", None, candidate=False
        )
        assert (gated.verdict == "pass") == (live.state == "qualified")
        heading = Reader(WorkspaceSource(site.root)).get("/targets/main").tree.xpath("normalize-space(//h1)")
        assert bool(re.search(r"(?<!not )qualified$", heading.lower())) == (recorded.state == "qualified")

    def teardown(self):
        try:
            if not sys.exception():
                self.lead_out()
        finally:
            self.patches.close()

    def lead_out(self):
        while self.replies:
            self.import_late()
        self.join("a")
        self.ask_everyone("a")
        out, taken = self.advance(self.sites["a"], MOST_ADVICE)
        assert out, "\n".join(taken[-12:])
        self.join("b")
        self.ask_everyone("b")


def prove(folder, sequences, steps, number):
    how = settings(
        max_examples=sequences,
        stateful_step_count=steps,
        derandomize=False,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(number)(lambda: Sequences(folder)), settings=how)


def test_a_few_sequences(template):
    prove(template, 2, 8, 1)


@pytest.mark.slow
@pytest.mark.parametrize("number", range(2, 10))
def test_many_sequences(template, number):
    prove(template, 8, 16, number)

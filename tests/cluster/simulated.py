"""A SIMULATED fleet: the example H100 record's observations, copied to many cards with their clocks scaled.

They enter through the collector's files, so judging, recording and reporting are the product's own.
"""

import copy
import functools
import random
from pathlib import Path

from tests.stored import FORMAT_1
from tests.support.lab import ENGINEER, QA, Lab, actor
from validation.judging.carry_forward import only
from validation.judging.planning import step_name
from validation.ledger.files import Folder
from validation.ledger.records import read
from validation.schema.base import canonical
from validation.schema.facts import Inventory
from validation.schema.protocol import FrozenProtocol, OutlierRule
from validation.schema.results import Observation, Observations
from validation.workflow.fleet import collection
from validation.workflow.fleet.batch import Batch, new_key
from validation.workflow.fleet.formal_run import FleetRunPlan, record_starts
from validation.workflow.protocols.drafts import _protocol_draft, submit
from validation.workflow.records.spool import SpooledEnd, SpoolLine
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.runs.formal_run import ApprovedProtocol, RunPlan
from validation.workflow.workspace.nodes import members

SYSTEM = """\
name: Simulated fleet
description: SIMULATED. One card's recorded observations stand for every card.
intended_use: Tests and benchmarks of the tool.
risk: low
targets:
  farm: {{hosts: 'n[0001-{count:04}]', device: cuda}}
"""
RULE = OutlierRule(deviations=4, share=0.1)


@functools.cache
def recorded():
    """Each protocol of the example, with its inventory and observations."""
    folder = Folder(FORMAT_1 / "gpu/records")
    records = read(folder, folder)
    return [
        (
            records.parsed(run.protocol.entry, "specification", FrozenProtocol),
            records.parsed(run.endings[0].entry, "inventory", Inventory),
            # The example leaves this one out, since it names the card.
            Observations.model_validate_json(Path(__file__).with_name("h100_pq.json").read_bytes()).steps
            if run.protocol.event.family == "pq"
            else records.parsed(run.endings[0].entry, "observations", Observations).steps,
        )
        for run in records.view.state.all_runs()
    ]


class Frozen:
    """Stands for a protocol's file."""

    def __init__(self, specification, path):
        self.specification, self.path, self.workloads = specification, path, {}

    def freeze(self, requirements):
        return self.specification

    def traced(self, requirements):
        return requirements


class Simulated(Lab):
    cards = 8

    @classmethod
    def approved(cls, root, count, cards=8, families=("iq", "oq", "pq")):
        lab = cls(Lab.create(root).root)
        lab.cards = cards
        (lab.root / "protocols/IQ-001.yaml").unlink()
        (lab.root / "system.yaml").write_text(SYSTEM.format(count=count))
        chosen = [specification for specification, _, _ in recorded() if specification.kind in families]
        requirements = {item.id: item for specification in chosen for item in specification.requirements}
        (lab.root / "requirements.yaml").write_bytes(canonical({"requirements": [*requirements.values()]}))
        lab.found()
        lab.enrol(QA, "qa")
        workspace, drafts = lab.workspace, []
        for specification in chosen:
            tests = {
                case.test for case in specification.cases if "count" not in str(case.criterion.get("fact"))
            }
            own = only(specification, tests).model_copy(
                update={"inputs": (), "outliers": RULE if specification.kind == "pq" else None}
            )
            drafts.append(_protocol_draft(workspace, Frozen(own, lab.root / "system.yaml"), "Simulated"))
        with signed_transaction(workspace, actor(ENGINEER)) as transaction:
            for draft in drafts:
                submit(workspace, transaction, actor(ENGINEER), draft)
        lab.sign_all()
        return lab

    def inventory(self, node, **values):
        facts = {}
        for name, fact in recorded()[0][1].facts.items():
            stem = next((stem for stem in ("gpu.", "torch.device.") if name.startswith(f"{stem}0.")), None)
            for card in range(self.cards if stem else 1):
                own = name.replace(".0.", f".{card}.", 1) if stem else name
                value = self.cards if name in ("gpu.count", "torch.device.count") else fact.value
                value = f"{node}-{card}" if name.endswith((".uuid", ".serial", "host.name")) else value
                value = values.get(own, values.get(name.replace(".0.", ".*."), value))
                facts[own] = fact if value == fact.value else fact.model_copy(update={"value": value})
        return Inventory(facts=facts)

    def observations(self, specification, facts, slowness):
        [steps] = (steps for known, _, steps in recorded() if known.id == specification.id)
        cases = {step_name(case, "cuda:0"): case for case in specification.cases if case.request}
        for card in range(self.cards):
            device = f"cuda:{card}"
            proof = [{"device": device, "uuid": facts[f"torch.device.{card}.uuid"].value}]
            for name in cases.keys() & steps.keys():
                data = {**steps[name].data, "ran_on": proof}
                if specification.kind == "pq":
                    data, scale = copy.deepcopy(data), slowness(card)
                    for window in (window for repeat in data["each"] for window in repeat["windows"]):
                        window["log"]["unit_ns"] = round(window["log"]["unit_ns"] * scale)
                yield step_name(cases[name], device), Observation(data=data)

    def measure(self, nodes="all", slow=None, facts=None):
        """Records the starts, and writes what a collector would. `slow` and `facts` are by node."""
        workspace, (key, public) = self.workspace, new_key()
        records, found = workspace.records(), members(workspace, "farm", nodes)
        approved = [
            ApprovedProtocol(
                document, records.parsed(document.entry, "specification", FrozenProtocol), {}, self.root
            )
            for document in records.view.protocols("farm")
        ]
        order = RunPlan("farm", found.target, approved, [])
        batch, lock = Batch.create(workspace)
        open(lock).close()  # noqa: PTH123
        with signed_transaction(workspace, actor(ENGINEER)) as transaction:
            plan = FleetRunPlan(found, order, dict.fromkeys(found.names, approved), [], [])
            units, _, _ = record_starts(transaction, actor(ENGINEER), plan, batch, public)
        return batch, functools.partial(self._fill, batch, units, key, slow or {}, facts or {})

    def _fill(self, batch, units, key, slow, facts):
        for unit in units:
            [node] = unit.hosts.values()
            drawn, inventory = random.Random(node), self.inventory(node, **facts.get(node, {}))
            own = 1.04 + drawn.random() * 0.04

            def slowness(card):
                return (own + drawn.random() * 0.02) * slow.get(node, {}).get(card, 1)  # noqa: B023

            lines = [SpoolLine(inventory=inventory)]
            for task in unit.tasks:
                seen = self.observations(task.specification, inventory.facts, slowness)
                lines += [SpoolLine(run=task.run, step=step, observation=each) for step, each in seen]
                lines.append(SpoolLine(run=task.run, finished=SpooledEnd()))
            (batch.spool(unit.name).folder / "seen").write_bytes(b"\n".join(map(canonical, lines)))
            batch.seal(unit.name, key)

    def simulate(self, *arguments, **options):
        batch, fill = self.measure(*arguments, **options)
        fill()
        ended = []
        collection.collect(self.workspace, actor(ENGINEER), batch, ended.append)
        return ended

"""A dry run on a fleet: on each node, or once across them."""

from collections.abc import Iterator, Sequence

from validation.schema.progress import Asides
from validation.suite.protocol_file import Protocol
from validation.target.fleet import Fleet, Lost
from validation.target.nodes import OnNode
from validation.target.session import Session
from validation.workflow.fleet.operation import on_each
from validation.workflow.fleet.visit import answering
from validation.workflow.runs.dry_run import DryRun, prepared, try_out
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.nodes import FleetNodes
from validation.workflow.workspace.pseudonyms import Pseudonymiser


def dry_runs(
    workspace: Workspace, members: FleetNodes, protocol: Protocol, only: Sequence[str]
) -> Iterator[tuple[str, DryRun | Lost]]:
    specification, pseudonymiser = (
        prepared(protocol, workspace.progress, only, workspace),
        Pseudonymiser.of(workspace),
    )
    files = specification.inputs, protocol.paths(specification.inputs), protocol.path.parent
    wait_s = members.target.slurm.wait_s if members.target.slurm else None

    def alone(name: str, target: OnNode) -> DryRun:
        progress = Asides(lambda text: workspace.progress.aside(f"{name}: {text}"))
        return try_out(Session(target, *files), specification, pseudonymiser.anew(), progress, None)

    def together(targets: list[OnNode]) -> DryRun | Lost:
        peers = answering({names[target.host]: target for target in targets}, [specification], pseudonymiser)
        if not peers.targets:
            return Lost("No node answered.")
        session = Session(next(iter(peers.targets.values())), *files, peers=peers.by_node)
        return try_out(session, specification, pseudonymiser.anew(), workspace.progress, None)

    if not specification.across_nodes:
        yield from on_each(workspace, members, members.names, alone, wait_s)
        return
    fleet, names = Fleet(members.target), {members.hosts[name]: name for name in members.names}
    states = fleet.states()
    group = tuple(host for host in names if not states[host].unavailable) or tuple(names)
    with fleet.tidy():
        for _, outcome in fleet.each([group], together, lambda queue: None, wait_s):
            yield members.fleet, outcome

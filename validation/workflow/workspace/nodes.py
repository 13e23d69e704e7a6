"""Targets by name, and a fleet's nodes under the names that the records give them."""

from dataclasses import dataclass
from pathlib import Path

from validation.schema import hostlist
from validation.schema.errors import InputError, suggest
from validation.schema.system import System, Target
from validation.storage.workspace_folder import WorkspaceFolder
from validation.target.fleet import Fleet
from validation.target.nodes import node_name, on_node
from validation.workflow.workspace.pseudonyms import Pseudonymiser


@dataclass(frozen=True)
class FleetNodes:
    fleet: str
    target: Target
    hosts: dict[str, str]  # by the node's name as a target, which may be a pseudonym
    chosen: list[str] | None = None  # those that the user named

    @property
    def names(self) -> list[str]:
        return list(self.hosts) if self.chosen is None else self.chosen

    def pseudonymiser(self, workspace: WorkspaceFolder) -> Pseudonymiser:
        return Pseudonymiser.of(workspace).anew(*map(node_name, self.hosts.values()))

    def shown(self, names: list[str]) -> str:
        """For the terminal, where real names serve better."""
        return hostlist.compress(node_name(self.hosts.get(name, name)) for name in names)


def declared_targets(system: System) -> list[str]:
    """The hosts and nodes that `system.yaml` names, whether or not they have run."""
    names = []
    for name, target in system.targets.items():
        hosts = target.hosts or (target.slurm.nodes if target.slurm else ())
        if not target.is_fleet:
            names.append(name)
        elif not (system.privacy and system.privacy.pseudonyms):
            names += [f"{name}/{node_name(host)}" for host in hosts]
    return names


def named_target(workspace: WorkspaceFolder, name: str | None, *, fleet: bool) -> tuple[str, Target]:
    targets = workspace.system.targets
    if name is None and len(targets) == 1:
        (name,) = targets
    if name is None or name not in targets:
        remedy = suggest(name or "", targets) or f"Choose one with --target: {', '.join(targets)}."
        raise InputError(f"system.yaml has {f'no target {name}' if name else 'several targets'}. {remedy}")
    target = targets[name]
    if target.is_fleet and not fleet:
        raise InputError(f"{name} has several nodes, and this takes one. Name it: --target {name}/NODE")
    # Slurm's nodes are taken to share this machine's folders.
    if target.python and "/" in target.python and not target.model_copy(update={"slurm": None}).is_indirect:
        target = target.model_copy(update={"python": str(workspace.root / Path(target.python).expanduser())})
    return name, target


def members(workspace: WorkspaceFolder, name: str | None, nodes: str | None = None) -> FleetNodes | None:
    """None for a target of one host. `name` may be one node's; `nodes` is a host list, or `all`."""
    fleet, slash, node = (name or "").partition("/")
    fleet, target = named_target(workspace, fleet if name else None, fleet=True)
    if not target.is_fleet:
        if nodes or slash:
            raise InputError(f"{fleet} is one host. To give it nodes, add `hosts` or `slurm` in system.yaml.")
        return None
    if nodes is not None and slash:
        raise InputError(f"{name} is one node already. Leave out --nodes.")
    listed = target.hosts or (target.slurm and target.slurm.nodes) or list(Fleet(target).states())
    pseudonymiser = Pseudonymiser.of(workspace)
    hosts = {f"{fleet}/{pseudonymiser.name(node_name(host))}": host for host in listed}
    if nodes == "all" or (nodes is None and not slash):
        return FleetNodes(fleet, target, hosts, list(hosts) if nodes else None)
    known = {key.partition("/")[2]: key for key in hosts} | {node_name(h): key for key, h in hosts.items()}
    try:
        wanted = [node] if slash else hostlist.expand([nodes or ""]) or [""]
    except ValueError as cause:
        raise InputError(f"--nodes: {cause}") from cause
    if unknown := [each for each in wanted if each not in known]:
        hint = suggest(unknown[0], known) or f"It has {hostlist.compress(map(node_name, listed))[:200]}."
        raise InputError(f"{fleet} has no node '{unknown[0]}'. {hint}")
    return FleetNodes(fleet, target, hosts, list(dict.fromkeys(known[each] for each in wanted)))


def one_node(workspace: WorkspaceFolder, name: str) -> tuple[str, Target]:
    fleet_nodes = members(workspace, name)
    assert fleet_nodes
    return fleet_nodes.names[0], on_node(fleet_nodes.target, fleet_nodes.hosts[fleet_nodes.names[0]])

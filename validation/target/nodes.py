"""One node of a fleet as a target, and the command that starts MPI ranks on several."""

from collections.abc import Sequence

from validation.schema.system import Slurm, Target
from validation.target import launch, slurm


class OnNode(Target):
    host: str
    address: str = ""  # as Slurm has it
    asked: Slurm | None = None
    job: str = ""

    def through(self) -> list[str]:
        return slurm.step(self.asked, [self.host], self.job, self.start_timeout_s) if self.asked else []


def node_name(host: str) -> str:
    return host.rpartition("@")[2]


def on_node(fleet: Target, host: str, job: str = "", address: str = "") -> OnNode:
    launcher = fleet.launcher if fleet.slurm else (*(fleet.launcher or ("ssh",)), host)
    own = {"hosts": (), "slurm": None, "launcher": launcher, "asked": fleet.slurm}
    return OnNode(**dict(fleet) | own, host=host, job=job, address=address)


def mpi_command(targets: Sequence[Target], ranks: int) -> list[str]:
    """`ranks` on each target. Raises ValueError where MPI cannot be started."""
    first = targets[0]
    hosts = [node_name(target.host) for target in targets if isinstance(target, OnNode)]
    if isinstance(first, OnNode) and first.asked:
        step = slurm.step(first.asked, hosts, first.job, first.start_timeout_s, ranks)
        return launch.behind(first.launcher, [*step, *launch.started(first, launch.SHARE_AND_RUN)])
    mpiexec = [*(first.mpi_launcher or ("mpiexec",)), "-n", str(ranks * len(targets))]
    if len(targets) > 1:
        if first.container and first.container.image:
            raise ValueError(
                "MPI cannot start containers on several SSH hosts. Use Slurm, or torch's libraries."
            )
        # The other hosts' ranks need the environment too.
        placed = ["-host", ",".join(f"{host}:{ranks}" for host in hosts)]
        mpiexec += [*placed, *launch.started(first, launch.SHARE_AND_RUN)]
        return launch.behind(first.launcher, launch.within(first, mpiexec))
    return launch.behind(first.launcher, launch.started(first, launch.SHARE_AND_RUN, mpiexec))

"""Asks a site's Slurm for nodes. A job only holds its nodes; each agent is a step within it."""

import os
import re
import secrets
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from validation.schema import hostlist
from validation.schema.errors import InputError, UnreachableError
from validation.schema.system import Slurm, Target
from validation.target.launch import behind

ANSWER_S = 120
_HOLD = "while sleep 3600; do :; done"
_UNAVAILABLE = ("down", "drain", "fail", "future", "inval", "unknown")
# A job that waits for one of these reasons would wait for ever.
_NEVER = (
    *(
        "BadConstraints",
        "InvalidAccount",
        "InvalidQOS",
        "JobHeldAdmin",
        "JobHeldUser",
        "DependencyNeverSatisfied",
    ),
    *("PartitionConfig", "PartitionDown", "PartitionInactive", "PartitionNodeLimit", "PartitionTimeLimit"),
)
_BEYOND_A_LIMIT = re.compile(r"(QOS|Assoc)Max\w*Per(Job|Node)\w*|launch failed requeued held")
_ENDINGS = {
    "PREEMPTED": "was preempted",
    "REQUEUED": "was preempted",
    "SUSPENDED": "was suspended",
    "TIMEOUT": "reached its time limit",
    "NODE_FAIL": "lost its node",
    "BOOT_FAIL": "lost its node",
    "OUT_OF_MEMORY": "ran out of memory",
    "CANCELLED": "was cancelled",
}
_KEPT = ("SLURM_CONF", "SLURM_CLUSTERS", "SLURM_JWT", "SLURM_SACK", "SLURM_ACCOUNT", "SBATCH_ACCOUNT")
_SETTINGS = ("SLURM_", "SRUN_", "SBATCH_", "SQUEUE_", "SINFO_", "SCANCEL_")


def program(name: str) -> list[str]:
    """Without the caller's filters and defaults, or the variables of a job that the caller is in."""
    unset = [key for key in os.environ if key.startswith(_SETTINGS) and not key.startswith(_KEPT)]
    return ["env", *(word for key in unset for word in ("-u", key)), name] if unset else [name]


def request(asked: Slurm, nodes: Sequence[str]) -> list[str]:
    options = {
        "partition": asked.partition,
        "account": asked.account,
        "qos": asked.qos,
        "gres": asked.gpus and f"gpu:{asked.gpus}",
        "cpus-per-task": asked.cpus,
        "mem": asked.memory
        or ("0" if asked.exclusive else None),  # 0 is all, which --exclusive does not grant
        "time": asked.time,
        "nodelist": hostlist.compress(nodes),
        "nodes": len(nodes),
        "ntasks-per-node": 1,
    }
    stated = [f"--{name}={value}" for name, value in options.items() if value]
    return [*stated, *(["--exclusive"] if asked.exclusive else []), *asked.options]


def step(asked: Slurm, nodes: Sequence[str], job: str, wait_s: float, ranks: int = 0) -> list[str]:
    """srun for one agent, or for `ranks` of MPI on each node. With no `job`, it queues by itself."""
    words = [*program("srun"), "--quiet", "--export=ALL", "--input=0", "--cpu-bind=none"]
    if job:
        words += [
            f"--jobid={job}",
            "--overlap",
            f"--nodes={len(nodes)}",
            f"--nodelist={hostlist.compress(nodes)}",
        ]
        if asked.cpus and not ranks:
            words.append(f"--cpus-per-task={asked.cpus}")
    else:
        words += ["--job-name=qualify", f"--immediate={max(int(wait_s * 0.8), 1)}", *request(asked, nodes)]
    words += [f"--ntasks={len(nodes) * (ranks or 1)}", f"--ntasks-per-node={ranks or 1}"]
    words += [f"--mpi={asked.mpi}", "--overcommit", "--kill-on-bad-exit"] if ranks else ["--mpi=none"]
    return [*words, *asked.step_options]


@dataclass(frozen=True)
class NodeState:
    state: str
    reason: str
    address: str

    @property
    def unavailable(self) -> str | None:
        silent = "*" in self.state
        if not silent and not self.state.startswith(_UNAVAILABLE):
            return None
        state = ", ".join(filter(None, (self.state.rstrip("*~#!%$@^-+"), "not responding" if silent else "")))
        return f"Slurm has the node as {state}{f' ({self.reason})' if self.reason != 'none' else ''}."


@dataclass(frozen=True)
class Job:
    number: str
    state: str
    reason: str

    @property
    def waits(self) -> bool:
        hopeless = self.reason in _NEVER or _BEYOND_A_LIMIT.fullmatch(self.reason)
        return self.state in ("PENDING", "CONFIGURING") and not hopeless

    @property
    def lost(self) -> str | None:
        if self.state in ("RUNNING", "SIGNALING", "RESIZING") or self.waits:
            return None
        if self.state == "PENDING":
            return f"Job {self.number} cannot start ({self.reason}). Check the target's `slurm` settings."
        state = "TIMEOUT" if self.reason == "TimeLimit" else self.state
        return f"Job {self.number} {_ENDINGS.get(state, f'ended ({state.lower()})')}."


class Scheduler:
    """All of one command's jobs share a random name, by which no other job can be cancelled."""

    def __init__(self, target: Target) -> None:
        assert target.slurm
        self.asked, self._launcher = target.slurm, target.launcher
        self._name = f"qualify-{secrets.token_hex(6)}"

    def _ask(self, name: str, *words: str) -> list[str]:
        command = behind(self._launcher, [*program(name), *words])
        try:
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=ANSWER_S,
                start_new_session=True,
            )
        except OSError as cause:
            raise UnreachableError(
                f"Cannot start {command[0]}: {cause.strerror}. Work on a "
                "login node, or name one as `launcher`."
            ) from cause
        except subprocess.TimeoutExpired as cause:
            raise UnreachableError(
                f"{name} gave no answer within {ANSWER_S} s. Check that Slurm is up, and try again."
            ) from cause
        if done.returncode:
            said = " ".join(done.stderr.decode(errors="replace").split())[-300:]
            raise UnreachableError(f"{name} failed: {said}")
        return done.stdout.decode(errors="replace").splitlines()

    def _rows(self, name: str, fields: str, *words: str) -> list[list[str]]:
        """The last field may hold anything. The first word keeps a login banner from being read."""
        lines = self._ask(name, "--noheader", f"--format=row|{fields}", *words)
        count = fields.count("|")
        return [line[4:].split("|", count) for line in lines if line.startswith("row|")]

    def nodes(self) -> dict[str, NodeState]:
        """The target's nodes as Slurm has them now, those that it does not know included."""
        words = ["--Node", f"--partition={self.asked.partition}" if self.asked.partition else "--all"]
        known = {
            name: NodeState(state, reason.strip(), address)
            for name, state, address, reason in self._rows("sinfo", "%N|%T|%o|%E", *words)
        }
        if not known and self.asked.partition:
            raise InputError(f"system.yaml: Slurm has no nodes in '{self.asked.partition}'. See `sinfo`.")
        absent = NodeState("unknown", "it is not in the partition", "")
        names = self.asked.nodes or sorted(known, key=hostlist.in_order)
        return {name: known.get(name, absent) for name in names}

    def submit(self, nodes: Sequence[str]) -> str:
        words = ["--parsable", f"--job-name={self._name}", "--no-requeue", "--chdir=/", "--output=/dev/null"]
        lines = self._ask("sbatch", *request(self.asked, nodes), *words, f"--wrap={_HOLD}")
        if not lines or not (number := lines[-1].partition(";")[0].strip()).isdecimal():
            raise UnreachableError("sbatch named no job. Check the target's `slurm: options`.")
        return number

    def jobs(self) -> dict[str, Job]:
        rows = self._rows("squeue", "%i|%T|%r", "--all", "--states=all", f"--name={self._name}")
        # What follows a reason's comma lists other nodes.
        return {
            number: Job(number, state, reason.partition(",")[0].strip()) for number, state, reason in rows
        }

    def job(self, number: str) -> Job:
        return self.jobs().get(number, Job(number, "GONE", ""))

    def cancel(self, *numbers: str) -> None:
        self._ask("scancel", "--quiet", *numbers)

    @contextmanager
    def tidy(self) -> Iterator[None]:
        """The jobs are cancelled when the block ends, or when this process does, however it is killed."""
        cancel = behind(self._launcher, [*program("scancel"), "--quiet", f"--name={self._name}"])
        with subprocess.Popen(
            ["sh", "-c", 'read -r _; exec "$@"', "qualify", *cancel],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ):
            yield

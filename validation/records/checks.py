"""What `verify` checks beyond the rules of each entry: files, clocks, and loose ends."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from itertools import chain

from validation.model.base import sha256
from validation.model.errors import DamagedError
from validation.records import clock, events, timestamps
from validation.records.files import Files, evidence_path
from validation.records.graph import Node
from validation.records.reading import ASIDE, HEAD, Records, Remark
from validation.records.state import RECOVERY, Document, Run, View


def compare(files: Files, name: str, digest: str) -> Remark | None:
    try:
        if sha256(files.read(name)) != digest:
            return Remark("altered", name, "The file is not the one that its entry names.")
    except FileNotFoundError:
        return Remark("missing", name, "The file is missing.")
    except DamagedError as cause:
        return Remark("damaged", name, str(cause))
    return None


class Named:
    """The files that entries name. Every file must be one of them, and each must be there, unchanged."""

    def __init__(self) -> None:
        self.kept: dict[str, str] = {}
        self.held: dict[str, str] = {}  # outside Git, though an export may include them
        self._included: set[str] = set()

    def add(self, nodes: Iterable[Node]) -> set[str]:
        paths = set()
        for node in nodes:
            for name, digest in node.subjects.items():
                if name != "root":
                    paths.add(path := name if name.startswith("documents/") else evidence_path(digest))
                    (self.held if name.startswith("elsewhere/") else self.kept)[path] = digest
        return paths

    def check_all(self, records: Records) -> list[Remark]:
        present = {name for name in records.files.names() if not name.startswith("entries/")}
        return self.check(records, self.kept.keys() | self.held.keys(), present)

    def check(self, records: Records, named: AbstractSet[str], present: AbstractSet[str]) -> list[Remark]:
        """Of some files that are named, and some that are there."""
        self._included |= {name for name in present if name in self.held}
        self._included |= {name for name in named if name in self.held and name in self.kept}
        here = sorted(name for name in named if name in self.kept or name in self._included)
        found = (compare(records.files, name, self.kept.get(name) or self.held[name]) for name in here)
        foreign = [
            Remark("foreign", name, "No entry names this file. Move it out, or into records/notes/.")
            for name in sorted(present)
            if name not in self.kept and name not in self.held
            if not HEAD.fullmatch(name) and not ASIDE.fullmatch(name)
        ]
        away = {name for name in named if name in self.held} - self._included
        return [*filter(None, found), *foreign, *self.check_store(records, away)]

    def check_store(self, records: Records, names: Iterable[str]) -> list[Remark]:
        found = (compare(store, name, self.held[name]) for name in sorted(names) if (store := records.store))
        return [Remark(r.kind, f"store: {r.place}", r.message) for r in found if r]

    def findings(self, records: Records) -> list[Remark]:
        if records.store or not (away := self.held.keys() - self._included):
            return []
        message = f"{len(away)} files of evidence are held elsewhere, so their verdicts were not recomputed."
        return [Remark("held_elsewhere", "", f"{message} Name their folder with --store.")]


def check_issues(view: View) -> Iterator[Remark]:
    for versions in view.state.documents.values():
        for document in versions:
            if not document.issues and any(signature.completes for signature in document.signatures):
                yield Remark("missing", view.label(document), "It is fully signed, but no file was issued.")


class Clocks:
    def __init__(self) -> None:
        self._backwards: dict[str, str] = {}
        self._contradicted: dict[str, str] = {}  # by a time authority
        self._explanations: dict[str, str] = {}  # each with the entry that it is about
        self._latest = ""

    def add(self, records: Records, nodes: Iterable[Node]) -> list[Remark]:
        """Problems: time stamps that are not genuine."""
        known, problems = records.ledger.state.graph.by_hash, []
        for node in nodes:
            self._latest = max(self._latest, node.time)
            for parent in filter(None, map(known.get, node.parents)):
                if node.time < parent.time:
                    self._backwards[node.hash] = (
                        f"The clock ran backwards: {node.time} follows {parent.time}."
                    )
            if type(node.event) is events.Acknowledged:
                self._explanations[node.hash] = node.event.entry
            elif type(node.event) is events.TimeStamped:
                try:
                    if difference := _check_stamp(records, node, node.event):
                        self._contradicted[node.hash] = difference
                except DamagedError as cause:
                    problems.append(Remark("invalid", node.path, str(cause)))
        return problems

    def findings(self, view: View) -> list[Remark]:
        known, horizon = view.state.graph.by_hash, clock.horizon()
        ahead = {
            node.hash: f"It is dated {node.time}, which is in the future by this machine's clock."
            for node in (known.values() if self._latest > horizon else ())
            if node.time > horizon
        }
        explained = {about for own, about in self._explanations.items() if view.counts(known[own])}
        wrong = self._backwards | ahead | self._contradicted
        return [
            Remark(
                "clock", known[name].path, f"{wrong[name]} Explain it with `qualify acknowledge {name[:16]}`."
            )
            for name in sorted(wrong.keys() - explained, key=lambda name: known[name].index)
        ]


def _check_stamp(records: Records, node: Node, event: events.TimeStamped) -> str | None:
    authority = View(records.ledger.state, node.past).policy.time_authority
    if authority is None or not node.evidence("token"):
        raise DamagedError("The time stamp has no token, or the policy names no authority.")
    stamped = timestamps.stamped_at(records.evidence(node, "token"), authority, event.entry)
    if abs(stamped - clock.moment(node.time)) > clock.TOLERANCE:
        return f"It is dated {node.time}, but the time authority says {clock.written(stamped)}."
    return None


def labels(view: View) -> dict[str, list[Run | Document]]:
    found: dict[str, list[Run | Document]] = defaultdict(list)
    groups: list[Sequence[Run | Document]] = [view.state.all_runs(), *view.state.documents.values()]
    for thing in chain.from_iterable(groups):
        found[view.label(thing)].append(thing)
    return found


def clashes(view: View) -> list[list[Run | Document]]:
    """Runs or document versions that share a label, the earliest first."""
    return [
        sorted(group, key=lambda thing: thing.node.index) for group in labels(view).values() if len(group) > 1
    ]


def loose_ends(view: View) -> Iterator[Remark]:
    """Findings: what is valid, but what an inspector should be told."""
    state = view.state
    for node in state.graph.nodes:
        if view.overruled and not view.counts(node):
            message = (
                "It does not count: a parallel rejection or revocation overruled it, or what it rests on."
            )
            yield Remark("overruled", node.path, message)
        if node.actor == RECOVERY:
            yield Remark("recovery_key", node.path, "It was signed with the recovery key, not by a person.")
    for run in state.all_runs():
        if not run.endings:
            yield Remark(
                "unended_run", view.label(run), "No end is recorded: it was aborted, or is still running."
            )
    for signature in state.signatures.values():
        if not signature.event.independent:
            label = view.label(state.items[signature.event.item])
            yield Remark("not_independent", label, f"It was not independently {signature.event.meaning}.")
    for group in clashes(view):
        yield Remark(
            "clash", view.label(group[0]), "Two clones used this number. The next signing settles it."
        )
    unvouched = [
        person.name
        for history in state.people.values()
        for person in view.counted(history)
        if person.roles & view.policy.approvers and not View(state, person.node.past).approvers_ever()
    ]
    if len(unvouched) > 1:
        message = (
            "Each was enrolled as the first approver, on parallel branches. The records cannot tell who was."
        )
        yield Remark("first_approvers", ", ".join(unvouched), message)

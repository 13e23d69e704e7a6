"""Checks one set of records: all of it, and then, for as long as files are only added, what is new."""

import functools
import pickle
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from validation.model.errors import DamagedError
from validation.records import checks
from validation.records.events import Issued, Rendered, RunEnded
from validation.records.files import Files
from validation.records.graph import Node
from validation.records.reading import ASIDE, Records, Remark, read
from validation.workflow.cores import Cores, Piece, results
from validation.workflow.document_checks import Openings, check_opened, open_all
from validation.workflow.recomputing import recomputed, undermined

# Another process takes about half a second to start, and as long again to take the entries in.
MANY_DOCUMENTS, DOCUMENTS_A_PIECE, LONG_S = 100, 4, 2.0


@dataclass(frozen=True)
class _Recomputed:
    problems: list[Remark]
    findings: list[Remark]
    verdicts: int
    sound: set[str]


class Verifier:
    def __init__(self, files: Files, store: Files | None = None) -> None:
        self.problems: list[Remark] = []
        self.verdicts = 0
        self._corrected: list[Remark] = []
        self._named, self._clocks = checks.Named(), checks.Clocks()
        self._entries: dict[str, str] = {}
        with Cores() as cores:
            names = files.names("documents")
            # Documents need no entry to be opened, so the other cores do that while this one reads.
            opening = _opening(files, names, cores if len(names) >= MANY_DOCUMENTS else None)
            self.records = read(files, store)
            self._named.add(nodes := self.records.ledger.nodes)
            self.problems += [*self.records.problems, *self._named.check_all(self.records)]
            if self.records.view.state.founding:
                self._check(nodes, opening, cores)

    def extend(self, touched: Mapping[str, bool], in_store: Mapping[str, bool]) -> bool:
        """Given each file that was touched, and whether it is there. If False, verify afresh.

        This can only say that all is still well. What is wrong is always found as the command finds it.
        """
        touched = {name: there for name, there in touched.items() if not ASIDE.fullmatch(name)}
        if not touched and not in_store.keys() & self._named.held.keys():
            return True
        if self.problems or not self.records.view.state.founding or not self._as_before(touched, in_store):
            return False
        others = {name for name, there in touched.items() if there and name not in self._entries}
        entries = {name for name in others if name.startswith("entries/")}
        nodes = self._read(entries)
        named = self._named.add(nodes)
        self.problems += [*self.records.problems, *self._named.check(self.records, named, others - entries)]
        if not self.problems:
            documents = [name for name in named if name.startswith("documents/")]
            with Cores() as cores:
                self._check(nodes, _opening(self.records.files, documents, None), cores)
        return not self.problems

    def has(self, entries: Iterable[str]) -> bool:
        return all(name in self._entries for name in entries)

    def _as_before(self, touched: Mapping[str, bool], in_store: Mapping[str, bool]) -> bool:
        files, named = self.records.files, self._named
        if touched.keys() & named.held.keys():
            return False  # which verdicts can be recomputed may differ
        known = {
            name: digest for name in touched if (digest := self._entries.get(name, named.kept.get(name)))
        }
        if any(checks.compare(files, name, digest) for name, digest in known.items()):
            return False
        return not named.check_store(self.records, in_store.keys() & named.held.keys())

    def _read(self, names: set[str]) -> list[Node]:
        records, known = self.records, len(self.records.ledger.nodes)
        if records.extend(names):
            records.check_heads()
            return records.ledger.nodes[known:]
        self.records = replace(read(records.files, records.store), sound=records.sound)
        before = records.ledger.state.graph.by_hash
        return [node for node in self.records.ledger.nodes if node.hash not in before]

    def _check(self, nodes: Sequence[Node], opening: list[Piece[Openings]], cores: Cores) -> None:
        records = self.records
        self._entries |= {node.path: node.hash for node in nodes}
        for found in _recompute(records, nodes, cores):
            self.problems += found.problems
            self._corrected += found.findings
            self.verdicts += found.verdicts
            records.sound |= found.sound
        self.problems += self._clocks.add(records, nodes)
        self.problems += checks.check_issues(records.view)
        seals = {name: seal for some in results(opening) for name, seal in some.items()}
        self.problems += _check_documents(records, nodes, seals)

    def findings(self) -> list[Remark]:
        """These leave the records valid, and rest on all of them, so they are worked out when asked for."""
        records = self.records
        found = self._named.findings(records)
        if records.view.state.founding:
            found += [*self._corrected, *undermined(records)]
            found += [*self._clocks.findings(records.view), *checks.loose_ends(records.view)]
        return found


def _opening(files: Files, names: Sequence[str], cores: Cores | None) -> list[Piece[Openings]]:
    groups = (names[start : start + DOCUMENTS_A_PIECE] for start in range(0, len(names), DOCUMENTS_A_PIECE))
    return [
        Piece(
            functools.partial(open_all, files, group), cores.offer(open_all, files, group) if cores else None
        )
        for group in groups
    ]


def _check_documents(records: Records, nodes: Sequence[Node], seals: Openings) -> Iterator[Remark]:
    view = records.view
    for node in nodes:
        signature = (
            view.state.signatures.get(node.event.signature) if isinstance(node.event, Issued) else None
        )
        if signature is None or node not in getattr(view.state.items[signature.event.item], "issues", ()):
            continue
        name = next(name for name in node.subjects if name.startswith("documents/"))
        try:
            # One that arrived after the folder was listed is opened now.
            if isinstance(seal := seals.get(name) or open_all(records.files, [name]).get(name), DamagedError):
                raise seal
            if seal:
                check_opened(seal, view, signature)
        except DamagedError as cause:
            yield Remark("document", name, str(cause))


def _recomputed(records: Records, indexes: Sequence[int]) -> _Recomputed:
    nodes = [records.ledger.nodes[index] for index in indexes]
    found = recomputed(records, nodes)
    doubted = found.problems or found.overturned or found.unseen
    sound = {node.hash for node in nodes if isinstance(node.event, RunEnded | Rendered) and not doubted}
    return _Recomputed(found.problems, found.findings, found.recomputed, sound)


@functools.lru_cache(maxsize=1)
def _handed_over(path: Path) -> Records:
    records: Records = pickle.loads(path.read_bytes())
    return records


def _recomputed_elsewhere(path: Path, indexes: Sequence[int]) -> _Recomputed:
    return _recomputed(_handed_over(path), indexes)


def _recompute(records: Records, nodes: Sequence[Node], cores: Cores) -> list[_Recomputed]:
    """A run can have two cases or thousands, so only the pace so far tells whether help is worth it."""
    groups: list[list[int]] = [[]]
    for node in nodes:
        groups[-1].append(node.index)
        groups += [[]] * isinstance(node.event, RunEnded | Rendered)
    found, began = list[_Recomputed](), time.thread_time()
    for done, group in enumerate(groups, 1):
        found.append(_recomputed(records, group))
        spent, rest = time.thread_time() - began, groups[done:]
        if spent >= LONG_S / 2 and spent / done * len(rest) >= LONG_S:
            break
    else:
        return found
    with TemporaryDirectory() as private:
        (path := Path(private, "records")).write_bytes(pickle.dumps(records, pickle.HIGHEST_PROTOCOL))
        here, there = functools.partial(_recomputed, records), _recomputed_elsewhere
        return found + results([Piece(functools.partial(here, g), cores.offer(there, path, g)) for g in rest])

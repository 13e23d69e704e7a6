"""The work of each step in `verify.py`. A step takes the entries that are new since it last ran."""

import functools
import pickle
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from validation.ledger.events import DocumentWritten, Issued, RunEnded
from validation.ledger.files import Files
from validation.ledger.graph import LedgerEntry
from validation.ledger.records import ASIDE, Finding, Records, read
from validation.schema.errors import DamagedError
from validation.verifier import claims, file_checks
from validation.verifier.clocks import Clocks
from validation.verifier.cores import Cores, Piece, results
from validation.verifier.findings import loose_ends
from validation.verifier.foreign_packages import OpenPackage
from validation.verifier.word_files import Openings, check_opened, open_all

# Another process takes about half a second to start, and as long again to take the entries in.
MANY_DOCUMENTS, DOCUMENTS_A_PIECE, LONG_S = 100, 4, 2.0


@dataclass(frozen=True)
class _Recomputed:
    problems: list[Finding]
    findings: list[Finding]
    verdicts: int
    sound: set[str]


class Steps:
    def __init__(self, files: Files, store: Files | None, open_package: OpenPackage) -> None:
        self.records = Records(files, store=store)
        self._open_package = open_package
        self._added: set[str] | None = None  # files since the last time; None: this is the first
        self._new: Sequence[LedgerEntry] = ()
        self._known: dict[str, str] = {}  # the entries' files, with their hashes
        self._opening: list[Piece[Openings]] = []
        self._named, self._clocks = file_checks.NamedFiles(), Clocks()
        self._corrected: list[Finding] = []
        self._verdicts = 0

    def begin_to_open_documents(self, cores: Cores) -> None:
        """Documents need no entry to be opened, so the other cores do that while this one reads."""
        names = self.records.files.names("documents") if self._added is None else []
        self._opening = _opening(self.records.files, names, cores if len(names) >= MANY_DOCUMENTS else None)

    def check_entries(self) -> list[Finding]:
        records, count = self.records, len(self.records.ledger.entries)
        if self._added is not None and records.extend(n for n in self._added if n.startswith("entries/")):
            records.check_heads()
            self._new = records.ledger.entries[count:]
        else:  # for the first time, or after a merge that brought older entries
            self.records = replace(read(records.files, records.store), sound=records.sound)
            self._new = [entry for entry in self.records.ledger.entries if entry.path not in self._known]
        self._known |= {entry.path: entry.hash for entry in self._new}
        return self.records.problems

    def check_files(self) -> list[Finding]:
        named = self._named.add(self._new)
        if self._added is None:
            return self._named.check_all(self.records)
        others = {name for name in self._added if not name.startswith("entries/")}
        return self._named.check(self.records, named, others)

    def recompute_claims(self, cores: Cores) -> list[Finding]:
        problems = []
        for part in _recompute(self.records, self._new, self._open_package, cores):
            problems += part.problems
            self._corrected += part.findings
            self._verdicts += part.verdicts
            self.records.sound |= part.sound
        return problems

    def check_time_stamps(self) -> list[Finding]:
        return self._clocks.add(self.records, self._new)

    def check_documents(self) -> list[Finding]:
        seals = {name: seal for some in results(self._opening) for name, seal in some.items()}
        return [
            *file_checks.check_issues(self.records.view),
            *_check_documents(self.records, self._new, seals),
        ]

    def findings(self) -> list[Finding]:
        """These rest on all of the records, so they are worked out when asked for."""
        records = self.records
        findings = self._named.findings(records)
        if records.view.state.founding:
            findings += [*self._corrected, *claims.undermined(records)]
            findings += [*self._clocks.findings(records.view), *loose_ends(records.view)]
        return findings

    def counts(self) -> dict[str, int]:
        state = self.records.ledger.state
        issued = sum(len(document.issues) for versions in state.documents.values() for document in versions)
        return {"entries": len(state.graph.entries), "documents": issued, "verdicts": self._verdicts}

    def has(self, paths: Iterable[str]) -> bool:
        return all(path in self._known for path in paths)

    def concerned_by(self, touched: Mapping[str, bool], in_store: Mapping[str, bool]) -> bool:
        return not all(map(ASIDE.fullmatch, touched)) or bool(in_store.keys() & self._named.held.keys())

    def take_added(self, touched: Mapping[str, bool], in_store: Mapping[str, bool]) -> bool:
        """Notes the new files for the next pass. False if one that was checked is not as it was."""
        records, named = self.records, self._named
        # With evidence that was held elsewhere, other verdicts can be recomputed.
        if not records.view.state.founding or touched.keys() & named.held.keys():
            return False
        for name in touched:
            digest = self._known.get(name, named.kept.get(name))
            if digest and file_checks.compare(records.files, name, digest):
                return False
        if named.check_store(records, in_store.keys() & named.held.keys()):
            return False
        self._added = {name for name, there in touched.items() if there and not ASIDE.fullmatch(name)}
        self._added -= self._known.keys()
        return True


def _opening(files: Files, names: Sequence[str], cores: Cores | None) -> list[Piece[Openings]]:
    groups = (names[start : start + DOCUMENTS_A_PIECE] for start in range(0, len(names), DOCUMENTS_A_PIECE))
    return [
        Piece(
            functools.partial(open_all, files, group), cores.offer(open_all, files, group) if cores else None
        )
        for group in groups
    ]


def _check_documents(records: Records, entries: Sequence[LedgerEntry], seals: Openings) -> Iterator[Finding]:
    view = records.view
    for entry in entries:
        signature = (
            view.state.signatures.get(entry.event.signature) if isinstance(entry.event, Issued) else None
        )
        if signature is None or entry not in getattr(view.state.items[signature.event.item], "issues", ()):
            continue
        name = next(name for name in entry.subjects if name.startswith("documents/"))
        try:
            # One that was not opened beforehand is opened now.
            if isinstance(seal := seals.get(name) or open_all(records.files, [name]).get(name), DamagedError):
                raise seal
            if seal:
                check_opened(seal, view, signature)
        except DamagedError as cause:
            yield Finding("document", name, str(cause))


def _recomputed(records: Records, indexes: Sequence[int], open_package: OpenPackage) -> _Recomputed:
    entries = [records.ledger.entries[index] for index in indexes]
    recomputation = claims.recompute(records, entries, open_package)
    sound = {
        entry.hash
        for entry in entries
        if isinstance(entry.event, RunEnded | DocumentWritten) and recomputation.is_clean
    }
    return _Recomputed(recomputation.problems, recomputation.findings, recomputation.recomputed, sound)


@functools.lru_cache(maxsize=1)
def _handed_over(path: Path) -> Records:
    records: Records = pickle.loads(path.read_bytes())
    return records


def _recomputed_elsewhere(path: Path, indexes: Sequence[int], open_package: OpenPackage) -> _Recomputed:
    return _recomputed(_handed_over(path), indexes, open_package)


def _recompute(
    records: Records, entries: Sequence[LedgerEntry], open_package: OpenPackage, cores: Cores
) -> list[_Recomputed]:
    """A run can have two cases or thousands, so only the pace so far tells whether help is worth it."""
    groups: list[list[int]] = [[]]
    for entry in entries:
        groups[-1].append(entry.index)
        if isinstance(entry.event, RunEnded | DocumentWritten):
            groups.append([])
    parts, began = list[_Recomputed](), time.thread_time()
    for done, group in enumerate(groups, 1):
        parts.append(_recomputed(records, group, open_package))
        spent, rest = time.thread_time() - began, groups[done:]
        if spent >= LONG_S / 2 and spent / done * len(rest) >= LONG_S:
            break
    else:
        return parts
    with TemporaryDirectory() as private:
        (path := Path(private, "records")).write_bytes(pickle.dumps(records, pickle.HIGHEST_PROTOCOL))
        pieces = [
            Piece(
                functools.partial(_recomputed, records, group, open_package),
                cores.offer(_recomputed_elsewhere, path, group, open_package),
            )
            for group in rest
        ]
        return parts + results(pieces)

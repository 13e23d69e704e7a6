"""A workspace on disk: the files that people edit, and the records beside them."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from validation.ledger.trail import headline
from validation.ledger.transaction import Transaction
from validation.readers import requirements
from validation.schema.errors import InputError
from validation.schema.system import Requirement, Target
from validation.storage.disk import replace_file
from validation.storage.git import GitError
from validation.storage.workspace_folder import WorkspaceFolder
from validation.workflow.workspace import nodes
from validation.workflow.workspace.record_store import RecordStore

if TYPE_CHECKING:
    from validation.suite.protocol_file import Protocol


class Workspace(WorkspaceFolder, RecordStore):
    @functools.cached_property
    def requirements(self) -> tuple[Requirement, ...]:
        return requirements.read(self.requirements_file, self.system.risk_scheme)

    @property
    def requirements_file(self) -> Path:
        return requirements.find(self.root)

    @functools.cached_property
    def protocols(self) -> "dict[str, Protocol]":
        from validation.suite.protocol_file import Protocol

        by_id: dict[str, Protocol] = {}
        for path in sorted((self.root / "protocols").glob("[!.]*")):
            if path.suffix.lower() in (".yaml", ".yml"):
                protocol = Protocol(path)
                if (other := by_id.setdefault(protocol.id, protocol)) is not protocol:
                    raise InputError(f"{other.path} and {path} are both {protocol.id}. Give one another id.")
        return by_id

    def protocol(self, name: str) -> "Protocol | None":
        """A protocol of this workspace, by its id or its file."""
        places = {Path(name).resolve(), (self.root / name).resolve()}
        return next((p for p in self.protocols.values() if p.id == name or p.path.resolve() in places), None)

    def protocol_or_library(self, name: str) -> "Protocol":
        from validation.suite.protocol_file import Protocol, in_library, locate

        return (None if in_library(name) else self.protocol(name)) or Protocol(locate(name))

    def target(self, name: str | None, *, fleet: bool = False) -> tuple[str, Target]:
        """One host or node or, with `fleet`, also a target of several."""
        if name and "/" in name:
            return nodes.one_node(self, name)
        return nodes.named_target(self, name, fleet=fleet)

    def keep_output(self, label: str, printed: str) -> None:
        """What a workload prints may quote its samples, so it never enters Git."""
        if printed:
            replace_file(path := self.kept / "output" / f"{label}.txt", printed.encode(), private=True)
            self.progress.aside(f"What the target printed in {label} is in {path}.")

    @contextmanager
    def writing(self, *also: Path) -> Iterator[Transaction]:
        with self.locked(), self._lock:
            transaction = Transaction(self.records())
            try:
                yield transaction
                self._keep(transaction)
            except BaseException:
                self._cache.forget()
                raise
            if transaction.entries:
                self.commit(
                    headline(transaction.view, transaction.entries), transaction.entries[-1].actor, *also
                )

    def _keep(self, transaction: Transaction) -> None:
        if not transaction.entries:
            return
        for name, data in transaction.held.items():
            assert self.store is not None
            replace_file(self.store / name, data)
        self._journal.add(transaction.finished())
        self._cache.wrote([entry.path for entry in transaction.entries])
        graph = transaction.view.state.graph
        for name in self.folder.names("heads"):
            if (marked := name.removeprefix("heads/")) in graph.by_hash and marked not in graph.heads:
                (self.folder.path / name).unlink()

    def commit(self, message: str, author: str, *also: Path) -> None:
        if self.git.exists:
            try:
                self.git.commit(message, author, also)
            except (GitError, OSError) as cause:
                self.progress.warn(
                    f"The records are saved but not committed ({cause}). The next signing retries."
                )

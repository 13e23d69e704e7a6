"""A workspace on disk: the files that people edit, and the records beside them."""

import functools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from validation.model import requirements
from validation.model.errors import InputError
from validation.model.progress import Progress
from validation.model.system import Requirement, System, Target
from validation.model.yamlfile import read_yaml, suggest
from validation.records.cache import CachedFolder
from validation.records.disk import Journal, replace_file
from validation.records.files import Folder
from validation.records.git import GitError, Repository
from validation.records.reading import Records
from validation.records.trail import headline
from validation.records.writing import Transaction
from validation.workflow.place import Place

if TYPE_CHECKING:
    from validation.suite.loading import Protocol


class Workspace(Place):
    def __init__(self, root: Path, progress: Progress | None = None) -> None:
        self.root = root.absolute()
        self.progress = progress or Progress()
        self.local = self.root / ".qualify"  # this clone's own state, which Git ignores
        self.drafts = self.root / "drafts"
        self.templates, self.rules_file = self.root / "templates", self.root / "change-rules.yaml"
        self.references = self.root / "references"
        self.folder = Folder(self.root / "records")
        self.git = Repository(self.root)
        # What is not recorded yet lies where `git clean` does not reach.
        self.kept = self.git.folder / "qualify" if self.git.folder else self.local
        self.notices = self.kept / "notices"
        self._sound: set[str] = set()
        self._cache = CachedFolder(self.folder)
        self._journal = Journal(self.folder.path, self.local)
        self._lock = FileLock(self.local / "lock")

    @classmethod
    def around(cls, folder: Path, progress: Progress | None = None) -> "Workspace | None":
        start = folder.absolute()
        root = next((path for path in (start, *start.parents) if (path / "system.yaml").is_file()), None)
        return cls(root, progress) if root else None

    @classmethod
    def open(cls, folder: Path | None, progress: Progress | None = None) -> "Workspace":
        found = cls.around(folder or Path.cwd(), progress) if folder is None or folder.is_dir() else None
        if found is None:
            raise InputError(
                f"{folder or Path.cwd()} is not in a workspace: there is no system.yaml. "
                "Name one with -C DIR, or make one with `qualify init DIR`."
            )
        return found

    @functools.cached_property
    def system(self) -> System:
        return read_yaml(self.root / "system.yaml").parse(System)

    @functools.cached_property
    def requirements(self) -> tuple[Requirement, ...]:
        return requirements.read(self.requirements_file, self.system.risk_scheme)

    @property
    def requirements_file(self) -> Path:
        return requirements.find(self.root)

    @functools.cached_property
    def protocols(self) -> "dict[str, Protocol]":
        from validation.suite.loading import Protocol

        found: dict[str, Protocol] = {}
        for path in sorted((self.root / "protocols").glob("[!.]*")):
            if path.suffix.lower() in (".yaml", ".yml"):
                protocol = Protocol(path)
                if (other := found.setdefault(protocol.id, protocol)) is not protocol:
                    raise InputError(f"{other.path} and {path} are both {protocol.id}. Give one another id.")
        return found

    def protocol(self, name: str) -> "Protocol | None":
        """A protocol of this workspace, by its id or its file."""
        places = {Path(name).resolve(), (self.root / name).resolve()}
        return next((p for p in self.protocols.values() if p.id == name or p.path.resolve() in places), None)

    def protocol_or_library(self, name: str) -> "Protocol":
        from validation.suite.loading import Protocol, in_library, locate

        return (None if in_library(name) else self.protocol(name)) or Protocol(locate(name))

    def target(self, name: str | None, *, fleet: bool = False) -> tuple[str, Target]:
        """One host or node or, with `fleet`, also a target of several."""
        if name and "/" in name:
            from validation.workflow.fleet.members import one_node

            return one_node(self, name)
        targets = self.system.targets
        if name is None and len(targets) == 1:
            (name,) = targets
        if name is None or name not in targets:
            remedy = suggest(name or "", targets) or f"Choose one with --target: {', '.join(targets)}."
            raise InputError(
                f"system.yaml has {f'no target {name}' if name else 'several targets'}. {remedy}"
            )
        target = targets[name]
        if target.is_fleet and not fleet:
            raise InputError(f"{name} has several nodes, and this takes one. Name it: --target {name}/NODE")
        # Slurm's nodes are taken to share this machine's folders.
        if (
            target.python
            and "/" in target.python
            and not target.model_copy(update={"slurm": None}).is_indirect
        ):
            target = target.model_copy(update={"python": str(self.root / Path(target.python).expanduser())})
        return name, target

    @property
    def store(self) -> Path | None:
        """The folder outside Git for sensitive evidence."""
        if not self.system.privacy:
            return None
        store = (self.root / Path(self.system.privacy.store).expanduser()).resolve()
        if store.is_relative_to(self.root.resolve()):
            raise InputError(
                "system.yaml: privacy.store lies inside the workspace. Choose a folder outside it."
            )
        return store

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Nobody writes meanwhile, and a write that was cut off has been finished or dropped."""
        try:
            if not (self.local / ".gitignore").exists():
                replace_file(self.local / ".gitignore", b"*\n")
            self._lock.acquire()
        except OSError:
            yield  # a read-only or full disk can still be read; a write says what is wrong
            return
        try:
            self._journal.recover()
            self._move_unrecorded()
            yield
        finally:
            self._lock.release()

    def _move_unrecorded(self) -> None:
        """From before the workspace was in Git, or from the first release of this tool."""
        for name in ("runs", "batches", "notices") if self.kept != self.local else ():
            for path in (self.local / name).glob("*"):
                with suppress(OSError):
                    (self.kept / name).mkdir(parents=True, exist_ok=True)
                    shutil.move(path, self.kept / name)

    def keep_output(self, label: str, printed: str) -> None:
        """What a workload prints may quote its samples, so it never enters Git."""
        if printed:
            replace_file(path := self.kept / "output" / f"{label}.txt", printed.encode(), private=True)
            self.progress.aside(f"What the target printed in {label} is in {path}.")

    def records(self) -> Records:
        with self.locked():
            records = self._cache.read(Folder(self.store) if self.store else None)
        records.require_sound()
        records.sound = self._sound
        return records

    def reread(self) -> None:
        """After older entries joined, so that this process orders them as every other will."""
        self._cache.forget()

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
            if transaction.nodes:
                self.commit(headline(transaction.view, transaction.nodes), transaction.nodes[-1].actor, *also)

    def _keep(self, transaction: Transaction) -> None:
        if not transaction.nodes:
            return
        for name, data in transaction.held.items():
            assert self.store is not None
            replace_file(self.store / name, data)
        self._journal.add(transaction.finished())
        self._cache.wrote([node.path for node in transaction.nodes])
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

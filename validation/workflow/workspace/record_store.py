"""Where people sign: in a workspace, or on a request file that came from one."""

import secrets
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from pydantic import ValidationError

from validation.ledger import clock
from validation.ledger.events import Notice, Noticed
from validation.ledger.records import Records
from validation.ledger.transaction import Transaction
from validation.schema.base import canonical
from validation.schema.errors import RefusedError
from validation.schema.progress import Progress
from validation.storage.disk import replace_file


class RecordStore(ABC):
    progress: Progress
    drafts: Path  # reading copies of what awaits signature
    notices: Path  # what happened while no key was at hand

    @abstractmethod
    def records(self) -> Records:
        """The records as they are now. Raises DamagedError if their entries do not verify."""

    @abstractmethod
    def writing(self, *also: Path) -> AbstractContextManager[Transaction]:
        """All that is appended is stored when the block ends, or none of it. Git also gets `also`."""

    def notice(self, what: Notice, about: str, detail: str, target: str = "") -> None:
        readable = about.encode(errors="replace").decode()
        event = Noticed(
            id=secrets.token_hex(8), what=what, time=clock.now(), about=readable, detail=detail, target=target
        )
        replace_file(self.notices / f"{event.id}.json", canonical(event))

    def unsealed(self) -> dict[Path, Noticed]:
        """The notices that no entry holds yet, oldest first."""
        notices = {}
        for path in self.notices.glob("*.json"):
            with suppress(OSError, ValidationError):
                notices[path] = Noticed.model_validate_json(path.read_bytes())
        return dict(sorted(notices.items(), key=lambda pair: pair[1].time))


class ReadOnlyStore(RecordStore):
    """Records that were read already, and can only be looked at."""

    def __init__(self, records: Records) -> None:
        self._records = records

    def records(self) -> Records:
        self._records.require_sound()
        return self._records

    def writing(self, *also: Path) -> AbstractContextManager[Transaction]:
        raise RefusedError("These records can only be read. Sign in their workspace.")

    def unsealed(self) -> dict[Path, Noticed]:
        return {}

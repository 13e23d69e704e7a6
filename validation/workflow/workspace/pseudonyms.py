"""Replaces serial numbers, host names and paths by stable pseudonyms before anything is recorded."""

import hmac
import os
import re
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from validation.iq.evaluation import PSEUDONYM
from validation.portable.fact_names import FAMILIES
from validation.schema.errors import InputError
from validation.schema.facts import Inventory
from validation.schema.results import Observation
from validation.schema.usage import ProcessUsage
from validation.storage.disk import replace_file
from validation.storage.workspace_folder import WorkspaceFolder

MIN_IN_TEXT = 4  # a shorter name cannot be told from an ordinary word


class Pseudonymiser:
    """Without a key, it changes nothing."""

    def __init__(self, key: bytes | None = None, store: Path | None = None) -> None:
        self._key, self._store = key, store
        self._known: dict[str, str] = {}
        self._hosts: dict[str, str] = {}  # replaced in text however short they are

    @classmethod
    def of(cls, workspace: WorkspaceFolder | None) -> "Pseudonymiser":
        if not (
            workspace and workspace.store and workspace.system.privacy and workspace.system.privacy.pseudonyms
        ):
            return cls()
        # Keyed, since anyone could hash a list of host names. The key is kept with the sensitive evidence.
        path = workspace.store / "pseudonym.key"
        with workspace.locked():
            if not path.exists():
                runs = workspace.records().ledger.state.runs.values()
                if any(run.endings and run.endings[0].event.node.startswith(PSEUDONYM) for run in runs):
                    raise InputError(
                        f"{path} is missing, so pseudonyms would change. Make the store available."
                    )
                replace_file(path, secrets.token_hex(32).encode(), private=True)
        return cls(path.read_bytes(), workspace.store)

    def anew(self, *names: str) -> "Pseudonymiser":
        """For another node, and another thread. It knows the hosts `names` from the start."""
        pseudonymiser = Pseudonymiser(self._key, self._store)
        pseudonymiser._hosts = self._hosts | {
            name: Pseudonymiser(self._key).name(name) for name in names if self._key
        }
        return pseudonymiser

    def name(self, host: str) -> str:
        return str(self._pseudonym(host))

    def _pseudonym(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._pseudonym(item) for item in value]
        if value is None or self._key is None:
            return value
        text = str(value)
        return self._known.setdefault(text, f"{PSEUDONYM}{self._keyed(text)}")

    def _keyed(self, text: str) -> str:
        return hmac.digest(self._key or b"", text.encode(), "sha256").hex()[:12]

    def _path(self, name: str, *, kept: bool = True) -> str:
        """One within the workspace or the environment names nobody. The store keeps what others stand for."""
        if not (self._store and (name.startswith(("/", "@")) or ":" in name)):
            return name
        file = self._store / "paths" / f"{PSEUDONYM}{self._keyed(name)}"
        if kept and not file.exists():
            replace_file(file, name.encode(), private=True)
        return file.name

    def fact(self, fact: str) -> str:
        family, dot, name = fact.partition(".")
        return f"{family}.{self._path(name)}" if family + dot in FAMILIES else fact

    def real(self, fact: str) -> str:
        """A read, as the target knows it."""
        family, _, name = fact.partition(".")
        if not re.fullmatch(f"{PSEUDONYM}[0-9a-f]{{12}}", name):
            return fact
        try:
            return f"{family}.{Path(self._store or os.devnull, 'paths', name).read_text('utf-8')}"
        except OSError as cause:
            raise InputError(
                f"The store does not say which file {name} is, so that cannot be checked. "
                "Make the store available, as `privacy` in system.yaml named it."
            ) from cause

    def reads(self, states: Mapping[str, Any]) -> dict[str, Any]:
        def hidden(state: Any) -> Any:
            if isinstance(state, list):
                return sorted(f"{PSEUDONYM}{self._keyed(name)}" for name in state)
            if state.startswith("#"):  # a short digest
                return f"#{self._keyed(state)[:4]}"
            return f"a link to {PSEUDONYM}{self._keyed(state)}" if state.startswith("a link to") else state

        return {self.fact(fact): hidden(state) if self._key else state for fact, state in states.items()}

    def used(self, used: ProcessUsage) -> ProcessUsage:
        if self._key is None:
            return used
        named = ("own", "system", "unwatched", "variables", "environment")
        update: dict[str, Any] = {key: self.reads(getattr(used, key)) for key in named}
        update["written"] = tuple(self._path(name, kept=False) for name in used.written)
        return used.model_copy(update=update)

    def usage(self, by_step: Mapping[str, Sequence[ProcessUsage]]) -> dict[str, list[ProcessUsage]]:
        """Thousands of steps may share one process."""
        every = {id(used): used for own in by_step.values() for used in own}
        masked = {key: self.used(used) for key, used in every.items()}
        return {step: [masked[id(used)] for used in own] for step, own in by_step.items()}

    def inventory(self, inventory: Inventory) -> Inventory:
        if self._key is None:
            return inventory
        values = {name: self._pseudonym(f.value) for name, f in inventory.facts.items() if f.identifying}
        return Inventory(
            facts={
                name: fact.model_copy(
                    update={
                        "value": values.get(name, fact.value),
                        "source": self.text(fact.source),
                        "reason": fact.reason and self.text(fact.reason),
                    }
                )
                for name, fact in inventory.facts.items()
            }
        )

    def text(self, text: str) -> str:
        for value in sorted(self._known, key=len, reverse=True):
            if len(value) >= MIN_IN_TEXT and value in text:
                text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", self._known[value], text)
        if self._hosts:
            text = re.sub(r"\w(?:[\w.-]*\w)?", lambda word: self._hosts.get(word[0], word[0]), text)
        return text

    def observation(self, observation: Observation) -> Observation:
        if self._key is None:
            return observation
        texts = {"message": self.text(observation.message), "trace": self.text(observation.trace)}
        data = self._cards(observation.data)
        if data and isinstance(data.get("reads"), dict):
            data["reads"]["own"] = self.reads(data["reads"]["own"])
        return observation.model_copy(update={"data": data, **texts})

    def _cards(self, data: Any) -> Any:
        """Each proof of a device names its UUID, however deep a repeat or a rank holds it."""
        if isinstance(data, list):
            return [self._cards(item) for item in data]
        if not isinstance(data, dict):
            return data
        proof = {"uuid": self._pseudonym(data["uuid"])} if {"device", "uuid"} <= data.keys() else {}
        return {key: self._cards(value) for key, value in data.items()} | proof

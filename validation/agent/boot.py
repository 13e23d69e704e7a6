"""The first code that the target runs: mounts the agent from memory, then starts it."""

from __future__ import annotations

import importlib
import importlib.machinery
import json
import sys
import zlib
from types import ModuleType
from typing import Any

PACKAGE = "_qualify_agent"


class MemoryImporter:
    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources

    def _file(self, name: str) -> str | None:
        stem = name.replace(".", "/")
        return next((file for file in (f"{stem}.py", f"{stem}/__init__.py") if file in self.sources), None)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        file = self._file(name)
        if file is None:
            return None
        loader: Any = self
        return importlib.machinery.ModuleSpec(name, loader, is_package=file.endswith("/__init__.py"))

    def create_module(self, spec: Any) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        file = str(self._file(module.__name__))
        exec(compile(self.sources[file], file, "exec", dont_inherit=True), module.__dict__)

    def get_source(self, name: str) -> str:
        return self.sources[str(self._file(name))]


def boot() -> None:
    # `python -c` puts the current folder first, where a stray torch.py would stand in for the stack.
    if sys.path and sys.path[0] == "":
        del sys.path[0]
    stdin = sys.stdin.buffer
    sources = json.loads(zlib.decompress(stdin.read(int(stdin.readline()))))
    sys.meta_path.insert(0, MemoryImporter(sources))
    importlib.import_module(f"{PACKAGE}.agent.main").main()


if __name__ == "__main__":
    boot()

"""How a protocol names a user's code."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from validation.model.base import Model, Text
from validation.model.protocol import FileRef, Freeze
from validation.model.yamlfile import FreeForm, OneOrMore


class EntryPoint(Model):
    """A function in a Python file, called with `device` (if it takes one), `files` and `options`."""

    entry: Text  # "model.py:load"
    code: Annotated[tuple[FileRef, ...], OneOrMore] = ()  # modules and packages that the file imports
    files: dict[str, FileRef] = Field(default_factory=dict)  # each is passed as a path
    options: FreeForm = Field(default_factory=dict)

    @field_validator("entry")
    @classmethod
    def _names_a_function(cls, entry: str) -> str:
        path, _, function = entry.rpartition(":")
        if not path.endswith(".py") or not function.isidentifier():
            raise ValueError(f"'{entry}' is not an entry point. Write file.py:function.")
        return entry

    def frozen(self, freeze: Freeze) -> tuple[dict[str, Any], tuple[str, ...]]:
        """The argument of the agent's `workload.call_entry`, and the inputs that it reads."""
        path, _, function = self.entry.rpartition(":")
        code = [freeze(ref) for ref in (path, *self.code)]
        files = {key: freeze(ref) for key, ref in self.files.items()}
        arguments = {"code": code, "function": function, "files": files, "options": self.options}
        return arguments, (*code, *files.values())

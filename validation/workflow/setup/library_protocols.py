"""A protocol of the library, adapted to a new workspace. Its comments stay, for those who edit it."""

from collections.abc import Callable
from typing import Any

import yaml

from validation.readers.yaml_editor import YamlEditor, fields_of
from validation.readers.yamlfile import dumped, plain_data
from validation.schema.shipped import shipped


class LibraryProtocol:
    def __init__(self, name: str, requirement: str, wanted: Callable[[dict[str, Any]], bool]) -> None:
        """It keeps the `wanted` tests, each of which then verifies `requirement`."""
        self._editor = YamlEditor((shipped("protocols") / f"{name}.yaml").read_text("utf-8"))
        self._tests: list[yaml.Node] = []
        verifies = dumped({"verifies": [requirement]})
        for test in fields_of(self._editor.root)["tests"].value:
            if wanted(plain_data(test)):
                self._editor.insert_after(test, "id", verifies)
                self._tests.append(test)
            else:
                self._editor.remove_item(test)

    def without_torch(self) -> None:
        """For the IQ's tests that name both torch and NumPy."""
        for test in self._tests:
            fields = fields_of(test)
            if plain_data(fields["expect"]) == {"excludes": ["numpy", "torch"]}:
                self._editor.replace(fields["expect"], {"excludes": ["numpy"]})
                self._editor.replace(fields["title"], fields["title"].value.replace("torch or ", ""))

    def text(self, identifier: str, settings: str = "") -> str:
        """`settings` are further top-level lines."""
        self._editor.replace(fields_of(self._editor.root)["id"], identifier)
        self._editor.insert_after(self._editor.root, "title", settings)
        return self._editor.text()

    def tests_text(self) -> str:
        """To be added to another protocol's list of tests."""
        return self._editor.text(below="tests")

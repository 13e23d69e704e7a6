"""Writes YAML that people go on to edit."""

from typing import Any

import yaml


class _Writer(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def as_read(self, text: str) -> yaml.ScalarNode:
        """What `read_yaml` found without quotes is written so, since that decides its type."""
        tag = self.resolve(yaml.ScalarNode, text, (True, False))  # type: ignore[no-untyped-call]
        return self.represent_scalar(tag, str(text))


_Writer.add_multi_representer(str, _Writer.as_read)


def yaml_bytes(comment: str, data: object) -> bytes:
    text = yaml.dump(data, Dumper=_Writer, sort_keys=False, allow_unicode=True, width=110)
    return f"# {comment}\n{text}".encode()

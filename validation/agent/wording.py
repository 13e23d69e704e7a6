"""A message as its author's source file spells it, with a gap wherever a value went in.

What comes out is cut from the source, and never from the message, so it cannot quote a sample.
"""

from __future__ import annotations

import ast
import functools
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

GAP = "…"
MAX_TEXT = 300
_FIELD = re.compile(r"\{[^{}]*\}|%(\(\w+\))?[-+#0]*\d*(\.\d+)?[a-z]")  # of `format` and of `%`


def _spelt(node: ast.AST | None) -> str:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return _FIELD.sub(GAP, node.value)
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_spelt, node.values))
    if isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Mod)):
        return _spelt(node.left) + _spelt(node.right) * isinstance(node.op, ast.Add)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "format":
        return _spelt(node.func.value)
    return GAP


@functools.cache
def _nodes(file: str) -> list[ast.AST]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return list(ast.walk(ast.parse(Path(file).read_bytes())))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return []


def _messages(file: str, at: int | str) -> Iterator[ast.AST | None]:
    """Those of one statement or class, and of the variables that it names. Other text may be a value."""
    nodes, names = _nodes(file), set()
    if isinstance(at, str):
        chosen: list[ast.AST] = [n for n in nodes if isinstance(n, ast.ClassDef) and n.name == at]
    else:
        around = (n for n in nodes if isinstance(n, ast.stmt) and n.lineno <= at <= (n.end_lineno or 0))
        chosen = [n for n in around if not hasattr(n, "body")]
    for node in (node for statement in chosen for node in ast.walk(statement)):
        if isinstance(node, ast.Call):
            yield from node.args[:2]
        elif isinstance(node, (ast.Assign, ast.Return, ast.keyword)):
            yield node.value
        elif isinstance(node, ast.Assert):
            yield node.msg
        elif isinstance(node, ast.Name):
            names.add(node.id)
    for node in nodes:
        if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", None) in names:
            yield node.value


def _templates(file: str, at: int | str) -> set[str]:
    """Of two words or more."""
    texts = (" ".join(_spelt(node).split()) for node in _messages(file, at))
    return {re.sub(f"{GAP}+", GAP, text) for text in texts if re.search(r"\w\w\W* \W*\w", text)}


def _rest(template: str, message: str) -> str | None:
    """What follows the template, if the message starts so."""
    first, *others = template.split(GAP)
    if not message.startswith(first):
        return None
    rest = message[len(first) :]
    for piece in filter(None, others):
        _, separator, rest = rest.partition(piece)
        if not separator:
            return None
    return "" if template.endswith(GAP) else rest


def wording(message: str, file: str, at: int | str) -> str:
    """The longest text `at` a line, or in a class, that fits the message. Empty if none does."""
    message = " ".join(message.split())
    fitting = {own: rest for own in _templates(file, at) if (rest := _rest(own, message)) is not None}
    best = max(sorted(fitting), key=len, default="")
    is_whole = not fitting.get(best) and len(best) <= MAX_TEXT
    return best if is_whole else best[:MAX_TEXT] + GAP

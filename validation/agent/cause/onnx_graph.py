"""Reads an ONNX graph's nodes, and adds outputs to it. A target has ONNX Runtime, but seldom `onnx`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

# Field numbers of onnx.proto.
_GRAPH = 7
_GRAPH_NODE, _GRAPH_OUTPUT = 1, 12
_NODE_INPUT, _NODE_OUTPUT, _NODE_NAME, _NODE_OPERATOR, _NODE_ATTRIBUTE = 1, 2, 3, 4, 5
_ATTRIBUTE_GRAPH, _VALUE_NAME = 6, 1
# Wire types of protobuf.
_VARINT, _SIZED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


@dataclass(frozen=True)
class OnnxNode:
    name: str
    operator: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    @property
    def words(self) -> str:
        return f"the ONNX node {self.name or 'that gives ' + self.outputs[0]} ({self.operator})"


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    """Its value, and where it ends."""
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


def _fields(message: memoryview, wanted: int) -> Iterator[memoryview]:
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        number, wire_type = divmod(tag, 8)
        if wire_type == _SIZED:
            size, at = _varint(message, at)
            if number == wanted:
                yield message[at : at + size]
            at += size
        elif wire_type == _VARINT:
            at = _varint(message, at)[1]
        else:
            at += _FIXED_SIZES[wire_type]


def _names(message: memoryview, number: int) -> list[str]:
    return [str(field, "utf-8") for field in _fields(message, number) if len(field)]


def _nodes(graph: memoryview) -> Iterator[OnnxNode]:
    for node in _fields(graph, _GRAPH_NODE):
        inputs = _names(node, _NODE_INPUT)
        # The body of an If or a Loop uses values of the graph around it.
        for attribute in _fields(node, _NODE_ATTRIBUTE):
            for body in _fields(attribute, _ATTRIBUTE_GRAPH):
                inputs += [name for inner in _nodes(body) for name in inner.inputs]
        name, operator = "".join(_names(node, _NODE_NAME)), "".join(_names(node, _NODE_OPERATOR))
        yield OnnxNode(name, operator, tuple(inputs), tuple(_names(node, _NODE_OUTPUT)))


def nodes_of(model: bytes) -> list[OnnxNode]:
    """In the graph's order, in which each comes after those that feed it."""
    return [node for graph in _fields(memoryview(model), _GRAPH) for node in _nodes(graph) if node.outputs]


def _encoded(value: int) -> bytes:
    digits = bytearray()
    while value > 0x7F:
        digits.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*digits, value])


def _field(number: int, content: bytes) -> bytes:
    return _encoded(number * 8 + _SIZED) + _encoded(len(content)) + content


def with_outputs(model: bytes, names: Iterable[str]) -> bytes:
    """Protobuf merges a field that stands twice, so a second graph that has only outputs adds them."""
    outputs = (_field(_GRAPH_OUTPUT, _field(_VALUE_NAME, name.encode())) for name in names)
    return model + _field(_GRAPH, b"".join(outputs))

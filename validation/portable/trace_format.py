"""What the agent, which traces a workload's values, and the controller, which compares them, agree on."""

from __future__ import annotations

import enum

FORMAT = 1  # of a stored trace. One of another format is not compared
FEWEST_NUMBERS = 16  # different ones, below which sums could give a value away and are not stored


class Gap(enum.IntEnum):
    """What a fingerprint leaves out. The greatest that applies is kept."""

    NONE = 0
    SKIPPED = 1  # data that is fingerprinted where it comes from
    CODE = 2  # a function, a module, an iterator or an instance of the user's class
    OBJECT = 3  # a package's object, such as a fitted model
    TOO_LARGE = 4


class Role(str, enum.Enum):
    """What happens at a traced place."""

    CALL = "call"
    OPERATION = "operation"  # an operator, an index, an attribute or a constant
    VARIABLE = "variable"  # it hands on values that were made elsewhere
    STATE = "state"  # an object after a statement that may have changed it in place
    LAYER = "layer"
    INPUT = "input"  # of a layer or an ONNX graph
    GRAPH = "graph"  # an ONNX graph as its runtime runs it
    NODE = "node"  # of an ONNX graph or an exported program
    OUTPUT = "output"  # of the workload

"""Where the values first differ. Each test records a reference, changes one thing, and reads the finding."""

import ast
import json
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.command import qualify
from tests.support.environments import install, lean_python
from tests.workload.support import Drafted, samples, write_table
from tests.workload.tracing import FINDING, NOT_KNOWN, System
from validation.agent.cause.fingerprint import FingerprintBuilder
from validation.agent.cause.sites import TRACER, SourceRewriter
from validation.agent.cause.tracer import Tracer
from validation.agent.models.recording import read_recording, read_trace
from validation.oq.cause.traces import ValueFingerprint
from validation.schema.protocol import Request
from validation.target.session import Step
from validation.workflow.targets.cause import TraceRunner, trace_for_reference

LIBRARY = """\
import numpy as np

VERSION = "1.0"


def smooth(values):
    return np.asarray(values, np.float32) * np.float32(1.1)


def scale(values):
    return np.asarray(values) * 2


def clean(values):
    values[values > 3.9] = 3.9


def fit(values):
    return np.mean(values, 0)


def parse(number):
    return number


class Encoder:
    def encode(self, values):
        return np.asarray(values) + 1


class Document:
    def __init__(self, values):
        self.vector = np.asarray(values) - 1
"""
HEAD = """\
import datetime, logging, os, time
import numpy as np
import toolkit


def table(rows):
    return np.array([[row["a"], row["b"], row["c"]] for row in rows])

"""


@pytest.fixture(scope="module")
def toolkit_python(tmp_path_factory):
    return lean_python(tmp_path_factory.mktemp("toolkit"), "numpy")


@pytest.fixture
def python(here, toolkit_python):
    install(toolkit_python, "toolkit", "1.0", LIBRARY)
    write_table("data.csv", samples())
    return toolkit_python


def update(python, *edits):
    source = LIBRARY.replace('"1.0"', '"2.0"')
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    install(python, "toolkit", "2.0", source)


def written(code, name="model.py", head=HEAD):
    """Returns the place of the line that is marked `# here`."""
    text = head + "\n" + textwrap.dedent(code).lstrip("\n")
    Path(name).write_text(text)
    return next((f"{name}:{at}" for at, line in enumerate(text.splitlines(), 1) if "# here" in line), None)


def system(python, **options):
    return System(python, **{"model": "model.py:load", **options})


ROUNDING = ("np.float32(1.1)", "np.float32(1.1000002)")
WRONG_SCALE = ("* 2", "* 2.01")
KINDS = {
    "a helper that is called twice, after harmless rounding": (
        """
        def apply(step, values):
            return step(values)  # here

        def load():
            return lambda rows: apply(toolkit.scale, apply(toolkit.smooth, table(rows))) + 1
        """,
        [ROUNDING, WRONG_SCALE],
        ", toolkit.scale; toolkit 1.0 → 2.0. What feeds it differs no more than rounding does.",
    ),
    "a loop over steps, among values that differ and reach no output": (
        """
        def load():
            steps = [toolkit.smooth, toolkit.scale, np.sqrt]

            def answer(rows):
                started, version, values = time.time(), toolkit.VERSION, table(rows)
                for step in steps:
                    values = step(values)  # here
                logging.info("%s %s %s", version, values, time.time() - started)
                return values

            return answer
        """,
        [WRONG_SCALE],
        ", toolkit.scale; toolkit 1.0 → 2.0.",
    ),
    "one sample of the last batch, in a class": (
        """
        class Model:
            def __init__(self):
                self.version, self.calls = toolkit.VERSION, []

            def __call__(self, rows):
                self.calls.append(datetime.datetime.now())
                answers = []
                for row in rows:
                    first = toolkit.parse(row["a"])  # here
                    answers.append([first, row["b"], row["c"]])
                return np.array(answers)

        def load():
            return Model()
        """,
        [("return number", f"return number + 0.01 * (number == {samples()[85, 0].item()!r})")],
        ", toolkit.parse; toolkit 1.0 → 2.0.",
    ),
    "a value that is fitted in load": (
        """
        def load():
            centre = toolkit.fit(np.arange(30.0).reshape(10, 3) ** 2 / 900)  # here
            return lambda rows: toolkit.scale(table(rows) - centre)
        """,
        [("np.mean", "np.median")],
        ", toolkit.fit; toolkit 1.0 → 2.0.",
    ),
    "a change in place": (
        """
        def prepare(values):
            toolkit.clean(values)  # here

        def load():
            def answer(rows):
                values = table(rows)
                prepare(values)
                return np.log(values)

            return answer
        """,
        [("values[values > 3.9] = 3.9", "pass")],
        ", toolkit.clean, in what that does to `values`; toolkit 1.0 → 2.0.",
    ),
    "a call that now raises": (
        """
        def load():
            def answer(rows):
                values = table(rows)
                try:
                    values = toolkit.scale(values)  # here
                except ValueError:
                    pass
                return np.sqrt(values)

            return answer
        """,
        [("return np.asarray(values) * 2", "raise ValueError")],
        ", toolkit.scale; toolkit 1.0 → 2.0.",
    ),
    "a branch that is now taken, in a generator": (
        """
        def each(rows):
            for row in rows:
                if toolkit.parse(2) > 2:  # here
                    yield [row["b"], row["a"], row["c"]]
                    continue
                yield [row["a"], row["b"], row["c"]]

        def load():
            return lambda rows: np.array(list(each(rows)))
        """,
        [("return number", "return number + 1")],
        ", toolkit.parse; toolkit 1.0 → 2.0.",
    ),
    "a method of a package's object": (
        """
        def load():
            encoder = toolkit.Encoder()
            return lambda rows: np.abs(encoder.encode(table(rows)))  # here
        """,
        [("+ 1", "+ 1.5")],
        ", toolkit.Encoder.encode; toolkit 1.0 → 2.0. "
        "It uses an object from model.py:11, toolkit.Encoder, which cannot be compared.",
    ),
}


RARER = [pytest.param(kind, marks=pytest.mark.slow) for kind in list(KINDS)[5:]]


@pytest.mark.parametrize("kind", [*list(KINDS)[:5], *RARER])
def test_an_update_is_found_at_its_line(python, kind):
    code, edits, said = KINDS[kind]
    place, recorded = written(code), system(python)
    update(python, *edits)
    assert recorded.finding() == f"{FINDING}at {place}{said}"


def test_a_second_file_an_edit_a_data_file_a_time_zone_and_noise(python):
    helpers = """
        def shift(values):
            offsets = np.loadtxt("offsets.txt")
            hour = datetime.datetime.fromtimestamp(86400).hour
            return values * GAIN + offsets + hour  # here

        GAIN = 1.5
        """
    written(helpers, "helpers.py")
    written(
        """
        import helpers

        def load():
            noise = float(os.environ.get("NOISE", 0))
            return lambda rows: helpers.shift(table(rows)) + (np.random.rand() if noise else 0)
        """
    )
    Path("offsets.txt").write_text("1 2 3")
    recorded = system(python)
    assert re.fullmatch(
        rf"{FINDING}at helpers.py:12, datetime.datetime.fromtimestamp; Python is \S+ as before. "
        r"Changed since the reference: the time zone \S+ → XYZ.",
        recorded.finding(TZ="XYZ-3:30"),
    )
    assert recorded.finding(NOISE="1") == f"{NOT_KNOWN}the outputs now differ from run to run."
    Path("offsets.txt").write_text("1 2 4")
    assert re.fullmatch(
        rf"{FINDING}at helpers.py:11, numpy.loadtxt; numpy is \S+ as before. "
        r"Changed since the reference: the file \S*offsets.txt.",
        recorded.finding(),
    )
    Path("offsets.txt").write_text("1 2 3")
    written("\n\n# Every line moves.\n" + textwrap.dedent(helpers).replace("1.5", "1.6"), "helpers.py")
    assert recorded.finding() == (
        f"{FINDING}at helpers.py:17, where the code was edited. "
        "Changed since the reference: the file helpers.py."
    )


@pytest.mark.slow
def test_a_stage_and_an_object_that_cannot_be_compared(python):
    written(
        """
        def vectors(values):
            document = toolkit.Document(values)
            return document.vector

        def load():
            return {"table": table, "vectors": vectors, "scale": toolkit.scale}
        """
    )
    recorded = system(python)
    update(python, WRONG_SCALE)
    assert recorded.finding() == f"{FINDING}in the stage scale, toolkit.scale; toolkit 1.0 → 2.0."
    update(python, ("- 1", "- 1.5"))
    assert recorded.finding() == (
        f"{FINDING}in the object from model.py:11, toolkit.Document, as model.py:12 reads it; "
        "toolkit 1.0 → 2.0."
    )


def test_rounding_that_grows_is_not_named(python):
    written(
        """
        def load():
            def answer(rows):
                values = toolkit.smooth(table(rows)).astype(float) / 5
                for _ in range(18):
                    values = 4 * values * (1 - values)
                return values.astype(np.float32)

            return answer
        """
    )
    recorded = system(python)
    update(python, ROUNDING)
    assert recorded.finding().startswith(NOT_KNOWN)


def test_a_script_is_traced_and_another_command_is_not(python):
    place = written(
        """
        import csv, sys

        rows = [{key: float(row[key]) for key in "abc"} for row in csv.DictReader(open(sys.argv[1]))]
        print("toolkit", toolkit.VERSION)
        scores = toolkit.scale(table(rows))  # here
        writer = csv.writer(open(sys.argv[2], "w"))
        writer.writerow(["prediction", "top"])
        for row in scores:
            writer.writerow([("cat", "dog", "eel")[row.argmax()], row.max()])
        """,
        "predict.py",
    )
    recorded = System(python, command="python predict.py {input} {output}")
    update(python, WRONG_SCALE)
    assert recorded.finding() == f"{FINDING}at {place}, toolkit.scale; toolkit 1.0 → 2.0."
    recorded = System(python, command="env python predict.py {input} {output}")
    update(python)
    assert recorded.finding() == f"{NOT_KNOWN}the command is not of the form `python script.py`."


def test_an_older_reference_and_a_trace_that_crashes_leave_the_verdict(python):
    written(
        """
        import builtins

        def load():
            if "CRASH" in os.environ and hasattr(builtins, "__qualify_tracer__"):
                os.abort()
            return lambda rows: toolkit.scale(table(rows))
        """
    )
    recorded = system(python)
    update(python, WRONG_SCALE)
    assert recorded.finding(CRASH="1").startswith(f"{NOT_KNOWN}it did not run while it was traced (")
    write_table("data.csv", samples()[::-1])
    assert recorded.finding().startswith(f"{NOT_KNOWN}the samples are in another order")
    read_recording(recorded.reference, "").save(recorded.reference)
    assert recorded.finding().startswith(f"{NOT_KNOWN}the reference holds no trace")


def test_check_prints_the_finding_and_the_reference_holds_no_value(python):
    place = written(
        """
        def load():
            def answer(rows):
                first = rows[0]["a"]
                return toolkit.scale(table(rows)) + 0 * first  # here

            return answer
        """
    )
    site = Drafted.of(python, model="model.py:load")
    stored = read_trace(site.root / site.workload.references[0])
    fingerprints = [own for block in json.loads(stored)["fingerprints"] for own in block.values()]
    # A sum of one number would be that number, times a known weight.
    sums = np.abs([own["sums"] for own in fingerprints if "sums" in own])
    weights = np.abs(np.random.RandomState(0).uniform(-(3**0.5), 3**0.5, (4, 4093))[:, 0])
    assert len(sums) and not np.isclose(sums / weights, sums[:, :1] / weights[0]).all(1).any()
    assert "rows" not in stored
    update(python, WRONG_SCALE)
    said = qualify("check", "OQ-WORKLOAD", "--only", "WL-01", cwd=site.root, expect=1).out
    assert f"{FINDING}at {place}, toolkit.scale; toolkit 1.0 → 2.0." in " ".join(said.split())


SYNTAX = '''
"""A docstring."""
import dataclasses, enum, functools

class Kind(enum.Enum):
    ONE = 1 + 0

@dataclasses.dataclass
class Base:
    items: list = dataclasses.field(default_factory=list)

class Child(Base):
    def __init__(self, *first, last=-1, **more):
        "Another."
        super().__init__()
        self.__hidden = [*first, last]
        self.__hidden.append(more)
        self.items += self.__hidden[::-1]

@functools.cache
def factorial(n):
    return n * factorial(n - 1) if n else 1

def counted():
    total = 0
    def add(step):
        nonlocal total
        total += step
    while (got := (yield total)) is not None:
        add(got)

def matched(value):
    match value:
        case {"kind": Kind.ONE, **rest} if rest:
            return f"{rest!r:>{len(rest) + 12}} {value['kind'].name=}"
    try:
        return 1 / value
    except ZeroDivisionError as error:
        return type(error).__name__

counter = counted()
next(counter)
RESULT = [
    __doc__, Child.__init__.__doc__, Child(1, 2, x=3).items, factorial(5), counter.send(2), counter.send(3),
    matched({"kind": Kind.ONE, "a": 1}), matched(0), {x: [x * y for y in range(x) if y] for x in range(4)},
    (lambda x, *, by=2: x * by)(4), sum(x for x in range(4)),
]
'''


def test_rewritten_code_does_what_it_did():
    tracer = Tracer()
    plain, traced = {"__name__": __name__}, {"__name__": __name__, TRACER: tracer}
    exec(SYNTAX, plain)
    exec(compile(SourceRewriter(tracer.table, "a.py").rewrite(ast.parse(SYNTAX)), "a.py", "exec"), traced)
    assert traced["RESULT"] == plain["RESULT"]
    assert "factorial" in str(tracer.graph()["places"])


def test_a_service_is_not_traced():
    step = Step(Request(op="", args={"model": {"endpoint": {}}, "data": {}}))
    stored = trace_for_reference(TraceRunner(None, step, {}, 32, 1e-4), None)
    assert json.loads(stored)["untraced"] == "the work is done in a service"


def difference(before, now, tolerance=1e-4):
    def taken(value):
        builder = FingerprintBuilder()
        builder.add(value)
        return ValueFingerprint(**builder.finished())

    stored = json.loads(json.dumps(taken(before).stored(tolerance)))
    return taken(now).difference_from(ValueFingerprint(**stored), tolerance)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sampled_from([1, 3, 15, 16, 500, 70_000]), st.integers(-6, 4), st.integers(0, 1000))
def test_a_fingerprint_tells_rounding_from_a_change(count, power, seed):
    random = np.random.RandomState(seed)
    values = random.randn(count) * 10.0**power
    assert difference(values, values.tolist() if count < 1000 else values.copy()) == 0
    assert difference(values, values.astype(np.float32)) < 1e-5
    assert difference(values, values * 1.02) > 1e-4


def test_a_fingerprint_sees_values_and_not_types():
    import pandas as pd
    from scipy import sparse

    words = ["None", "Mild", None]
    assert difference(pd.Series(words, dtype=object), pd.Series(words, dtype="category")) == 0
    assert difference(pd.Series(words), pd.Series([None, "Mild", None])) == np.inf
    assert difference(np.arange(99, dtype=np.int32), np.arange(99.0)) == 0
    assert difference(np.arange(99) + 10**9, np.arange(99) + 10**9 + 1) == np.inf
    assert difference(sparse.eye(9).tocoo(), sparse.eye(9).tocsc()) == 0
    assert difference(Path("/old/weights.npy"), "/new/weights.npy") == 0
    # A column of times must not hide a small one beside it.
    times, doses = 1.7e9 + np.arange(32) * 1000.5, np.linspace(1, 2, 32)
    assert difference(np.c_[times, doses], np.c_[times, doses * 1.05]) > 1e-4

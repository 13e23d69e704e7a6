"""Our parsers give an answer or their own refusal, whatever they are fed. Each @example is a finding."""

import base64
import json
from contextlib import suppress

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from tests.hostile.support import RECORDS, unzipped, zipped
from validation.documents.render import template
from validation.iq import evaluation, versions
from validation.ledger import envelope as entry
from validation.ledger import excerpt
from validation.ledger import records as reading
from validation.ledger.files import Folder
from validation.ooxml import package
from validation.readers.table_reader import read_table
from validation.readers.yamlfile import read_yaml
from validation.schema import hostlist
from validation.schema.base import canonical
from validation.schema.errors import DamagedError, InputError
from validation.schema.facts import Fact
from validation.schema.results import Observation, Observations
from validation.target import process
from validation.verifier.verdicts import Recomputation
from validation.verifier.word_files import check_alone

many = settings(max_examples=200, suppress_health_check=list(HealthCheck))
some = settings(many, max_examples=50)
DOCUMENT = next(RECORDS.glob("documents/IQ-001-v1-*")).read_bytes()
ENTRIES = [path.read_bytes() for path in sorted(RECORDS.glob("entries/*/*"))]
TEMPLATE = unzipped(template.editable("record"))


def made_of(*pieces, most=10):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


VERSION = made_of(*"0129..-+~^:=*!v ", "rc", "a", "post", "0x", "²", "٣", ".*", ", ", "90100", most=7)
SCALAR = VERSION | made_of(
    *("<", ">=", "==", "!=", "~=", ",", " ", "1", "2.5", "e999", "GiB", "(", "[", "{9999999999}", "*"),
    *("present", "absent", "none", "true", "cuda.driver", "gpu.*.name"),
    most=4,
)
KEYS = "equals matches one_of all_of not contains excludes only same_as at_least compatible_with count of"
EXPECTATION = st.recursive(
    SCALAR | st.none() | st.booleans(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=2)
    ),
    max_leaves=5,
)
VALUES = {
    "nvidia.driver": "550.54.15",
    "cuda.driver": "12.4",
    "package.torch": "2.1.0+cpu",
    "gpu.*.vbios": "96.00.A5",
    "gpu.*.memory": 1 << 30,
    "gpu.*.ecc.enabled": True,
    "gpu.*.memory_faults": ["a"],
    "site.own": "1.5",
}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | made_of("a", "0" * 64, "\ud800", "é", most=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=6,
)


@many
@given(st.sampled_from(versions.SCHEMES), VERSION, st.sampled_from([*versions.SIGNS, "~="]), VERSION)
@example("version", "²", ">=", "1")
@example("version", "1" + ".1" * 2000, "==", "1" + ".*" * 2000)
def test_versions(scheme, actual, operator, expected):
    def holds(operator):
        return versions.satisfies(scheme, actual, operator, expected)

    with suppress(ValueError):
        assert holds(operator) in (True, False)
        assert holds("==") != holds("!=")
        assert not (holds("<") and holds(">="))


@many
@given(st.sampled_from(sorted(VALUES)), EXPECTATION)
@example("site.own", {"matches": "a{99999999999999999999}"})
@example("site.own", {"matches": "(" * 5000})
def test_expectations(name, written):
    try:
        assert isinstance(evaluation.wording(name, written), str)
    except ValueError:
        return
    facts = {key.replace("*", "0"): Fact(value=value, source="") for key, value in VALUES.items()}
    assert evaluation.evaluate(name, written, facts).truth in (True, False, None)
    unread = {key: Fact(value=None, source="", reason="Not read.") for key in facts}
    assert "*" in name or evaluation.evaluate(name, written, unread).truth is None


@many
@given(made_of(*"n-,[]0019 @._", "[1-3]", "[08-11]", "[9-10,007]", "\n"))
def test_host_lists(text):
    try:
        hosts = hostlist.expand([text])
    except ValueError:
        return
    assert not any(host.startswith("-") for host in hosts)
    assert sorted(hostlist.expand([hostlist.compress(hosts)])) == sorted(hosts)


@many
@given(JSON.map(lambda value: json.dumps({"data": {"a": value}}).encode()) | st.binary(max_size=12))
@example(b'{"data": {"a": NaN}}')
@example(b'{"data": {"a": 1e999}}')
@example(b'{"data": {"a": "\\ud800"}}')
@example(b'{"data": {"a": ' + b"[" * 300 + b"]" * 300 + b"}}")
@example(b'{"data": {"a": ' + b"9" * 5000 + b"}}")
def test_a_message_that_is_accepted_can_be_recorded_and_read_back(line):
    try:
        message = process.parse(line)
    except process.AgentLostError:
        return
    observed = Observations(steps={"a": Observation(data=message)})
    assert Observations.model_validate_json(canonical(observed)).steps["a"].data == message


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def restated(file, change):
    envelope = json.loads(file)
    change(statement := json.loads(base64.b64decode(envelope["payload"])))
    envelope["payload"] = base64.b64encode(json.dumps(statement).encode()).decode()
    return json.dumps(envelope, separators=(",", ":")).encode()


@many
@given(st.integers(0, 2), st.integers(0, len(ENTRIES) - 1), st.integers(0, 999), JSON)
def test_no_altered_entry_is_accepted(before, which, where, value):
    def change(statement):
        holder, key = (found := list(places(statement)))[where % len(found)]
        holder[key] = value

    files = [*ENTRIES[:before], restated(ENTRIES[which % 4 if which % 2 else which], change)]
    with pytest.raises(DamagedError):
        excerpt.replay(canonical({"entries": [{"entry": file.decode(), "after": []} for file in files]}))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda statement: statement.pop("_type"), "states no type"),
        (lambda statement: statement.pop("predicateType"), "states no type"),
        (lambda statement: statement["subject"].append(statement["subject"][0]), "subject twice"),
    ],
)
def test_an_entry_keeps_in_totos_rules(change, words):
    assert entry.parse(restated(ENTRIES[0], len))
    with pytest.raises(DamagedError, match=words):
        entry.parse(restated(ENTRIES[0], change))


@pytest.mark.parametrize("when", [b'{"device.type":"a"}', b'{"either":["a"]}', b'{"either":1}'])
def test_a_malformed_protocol_is_a_problem_and_no_crash(monkeypatch, when):
    records = reading.read(Folder(RECORDS))
    genuine = records.evidence
    monkeypatch.setattr(
        records, "evidence", lambda *n: genuine(*n).replace(b'"when":{}', b'"when":' + when, 1)
    )
    (rejudging := Recomputation(records)).check()
    assert "Its evidence is malformed" in rejudging.problems[0].message


EDIT = st.tuples(
    st.integers(0, 99),
    st.floats(0, 1),
    st.integers(0, 40),
    made_of(*'<>/"= &a0\0', "<!--a-->", "<?a?>", "<a/>", "é", most=3).map(str.encode),
)


def edited(parts, which, where, length, new):
    name = sorted(parts)[which % len(parts)]
    at = int(where * len(parts[name]))
    return parts | {name: parts[name][:at] + new + parts[name][at + length :]}


@some
@given(EDIT)
def test_no_altered_document_is_accepted(edit):
    parts = unzipped(DOCUMENT)
    if (altered := edited(parts, *edit)) != parts:
        with pytest.raises(DamagedError):
            check_alone(package.write(altered))


@some
@given(EDIT)
def test_templates(edit):
    with suppress(template.TemplateFault, DamagedError):
        parts, types = template.load(zipped(edited(TEMPLATE, *edit)))
        assert package.BODY in parts and parts.keys() == types.keys()


@many
@given(made_of(*"[]{}:,-?|>'\"#!%a \t\n\xa0", ": ", "&a ", "*a", "<<: ", "\\", "\\ud800", "\\0", "---\n"))
@example('a: "\\UFFFFFFFF"')
@example('a: "\\ud800"')
@example('a: "\\0"')
def test_yaml(tmp_path, text):
    (path := tmp_path / "f.yaml").write_text(text, "utf-8")
    try:
        assert b"\\u0000" not in json.dumps(read_yaml(path).data, ensure_ascii=False).encode()
    except InputError as refusal:
        assert "f.yaml" in str(refusal)


@many
@given(
    st.sampled_from(["a,b\n", "a;b\r", '{"a": ', '[{"a": ', ""]),
    made_of(*'a1,;."\n\r\0 é{}[]', "1/2/2020", "\\ud800", '{"a": ', "null", "1e999", "%"),
)
def test_tables(tmp_path, head, body):
    (path := tmp_path / "f.csv").write_text(head + body, "utf-8", newline="")
    for kind in ("texts", "numbers", "days"):
        try:
            table = read_table(path, ["a"])
            assert len(getattr(table, kind)("a")) == len(table) > 0
        except InputError as refusal:
            assert "f.csv" in str(refusal)


def test_a_date_beyond_the_calendar_is_refused(tmp_path):
    parquet.write_table(pa.table({"a": pa.array([2**30], pa.date32())}), tmp_path / "f.parquet")
    with pytest.raises(InputError, match=r"row 1: .* is not a date"):
        read_table(tmp_path / "f.parquet", ["a"]).days("a")

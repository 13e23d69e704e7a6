import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.iq.support import judged
from validation.iq import catalogue
from validation.iq.evaluation import applies, check_condition
from validation.schema.errors import InputError
from validation.schema.facts import Fact, Inventory
from validation.workflow.workspace.pseudonyms import Pseudonymiser

PASS, FAIL, OPEN = "pass", "fail", "inconclusive"


def facts_of(values):
    return {
        name: Fact(
            value=value,
            source="test",
            unit=catalogue.entry_of(name).unit,
            reason="Cause" if value is None else None,
        )
        for name, value in values.items()
    }


FACTS = facts_of(
    {
        "nvidia.driver": "580.178.04",
        "cuda.driver": "12.10",
        "cuda.runtime": "13.0",
        "gpu.count": 2,
        "gpu.0.name": "NVIDIA H200",
        "gpu.1.name": "NVIDIA L4",
        "gpu.0.vbios": "96.00.A5.00.1A",
        "gpu.1.vbios": None,
        "gpu.0.gsp_firmware": "580.178.04",
        "gpu.0.memory": 80 * 10**9,
        "gpu.1.memory": 24 << 30,
        "gpu.0.pcie.width": 16,
        "gpu.0.pcie.max_width": 16,
        "gpu.1.pcie.width": 8,
        "gpu.1.pcie.max_width": 8,
        "gpu.0.power.limit": 700,
        "gpu.0.ecc.enabled": True,
        "cpu.flags": ["avx2", "fma"],
        "packages.altered": [],
        "packages.missing": ["pip: a.py", "scikit-learn: b.py"],
        "packages.damaged": ["pip", "scikit-learn"],
        "packages.unrecorded": ["old"],
        "packages.editable": ["mine"],
        **{f"files.{name}": "0" * 64 for name in ("pip", "scikit-learn", "numpy", "old", "mine")},
        "loaded.unowned": ["a.so", "and 7 more (sha256 0a)"],
        "library.openblas.version": "0.3.21, 0.3.30",
        "rpm.kernel": ["5.14.0-1.el9", "5.14.0-2.el9"],
        "package.pyyaml": "6.0",
        "env.OMP_NUM_THREADS": "4",
        "site.ratio": "0.25",
        "probe.system": None,
    }
)


def result(tmp_path, fact, expect, facts=FACTS):
    path = tmp_path / "iq.yaml"
    path.write_text(f"id: P\nkind: iq\ntitle: T\ntests:\n  - id: A\n    fact: {fact}\n    expect: {expect}\n")
    return judged(path, facts).results[0]


@pytest.mark.parametrize(
    ("fact", "expect", "verdict"),
    [
        ("nvidia.driver", '">=535.104.05, <590"', PASS),
        ("nvidia.driver", '">=535.104.05, <580"', FAIL),
        ("nvidia.driver", "[550.54.15, 580.178.04]", PASS),
        ("nvidia.driver", "[550.54.15, 570.*]", FAIL),
        ("cuda.driver", "12.10", PASS),
        ("cuda.driver", "12.1", FAIL),
        ("cuda.driver", "{compatible_with: cuda.runtime}", FAIL),
        ("cuda.runtime", "{at_least: cuda.driver}", PASS),
        ("cuda.runtime", "{at_most: cuda.driver}", FAIL),
        ("cuda.runtime", "{same_as: cuda.toolkit}", OPEN),
        ("gpu.*.pcie.width", "{same_as: gpu.*.pcie.max_width}", PASS),
        ("gpu.*.pcie.width", "{same_as: gpu.0.pcie.max_width}", FAIL),
        ("gpu.*.name", "{matches: 'NVIDIA .*'}", PASS),
        ("gpu.*.name", "{matches: NVIDIA}", FAIL),
        ("gpu.*.name", "NVIDIA H200", FAIL),
        ("gpu.*.name", "{count: 1, of: NVIDIA H200}", PASS),
        ("gpu.*.name", "{count: '>=2', of: NVIDIA H200}", FAIL),
        ("gpu.*.vbios", "96.00.A5.00.1A", OPEN),
        ("gpu.*.vbios", "96.00.A5.00.1B", FAIL),
        ("gpu.*.vbios", "{count: 1, of: 96.00.A5.00.1A}", OPEN),
        ("gpu.*.vbios", "{count: 3}", FAIL),
        ("gpu.*.gsp_firmware", "present", FAIL),
        ("gpu.2.name", "present", FAIL),
        ("gpu.0.memory", '">=80 GB"', PASS),
        ("gpu.0.memory", '">=80 GiB"', FAIL),
        ("gpu.1.memory", "24576 MiB", PASS),
        ("gpu.0.power.limit", "0.7 kW", PASS),
        ("gpu.0.ecc.enabled", "Enabled", PASS),
        ("gpu.0.ecc.enabled", "no", FAIL),
        ("cpu.flags", "{contains: [avx2, fma]}", PASS),
        ("cpu.flags", "{contains: [avx2, avx512f]}", FAIL),
        ("cpu.flags", "{excludes: [fma, sse]}", FAIL),
        ("cpu.flags", "{only: [avx2, fma, sse]}", PASS),
        ("cpu.flags", "{only: avx2}", FAIL),
        ("cpu.flags", "[fma, avx2]", PASS),
        ("cpu.flags", "[fma]", FAIL),
        ("cpu.flags", "none", FAIL),
        ("packages.altered", "none", PASS),
        ("packages.altered", "[]", PASS),
        ("packages.altered", "{matches: '.*'}", FAIL),
        ("cpu.flags", "{excludes: FMA}", FAIL),
        ("packages.damaged", "{excludes: numpy}", PASS),
        ("packages.damaged", "{excludes: Scikit_Learn}", FAIL),
        ("packages.damaged", "{excludes: [numpy, old]}", OPEN),
        ("packages.damaged", "{excludes: mine}", OPEN),
        ("packages.damaged", "{not: {contains: nmupy}}", OPEN),
        ("packages.missing", "{excludes: pip}", FAIL),
        ("packages.missing", "{excludes: numpy}", PASS),
        ("packages.missing", "{only: pip}", FAIL),
        ("packages.missing", "{only: [pip, scikit_learn]}", PASS),
        ("packages.missing", "{not: {matches: 'pip: .*'}}", FAIL),
        ("packages.missing", "{not: {matches: 'numpy: .*'}}", PASS),
        ("loaded.unowned", "{excludes: z.so}", OPEN),
        ("loaded.unowned", "{excludes: a.so}", FAIL),
        ("loaded.unowned", "{contains: z.so}", OPEN),
        ("library.openblas.version", '"!=0.3.21"', OPEN),
        ("library.openblas.version", '">=0.3.21"', PASS),
        ("library.openblas.version", "0.3.21, 0.3.30", PASS),
        ("rpm.kernel", "{not: 5.14.0-1.el9}", OPEN),
        ("rpm.kernel", '">=6"', FAIL),
        ("package.PyYAML", "present", PASS),
        ("package.pyyaml", "absent", FAIL),
        ("package.pyyaml", "{not: 6.0}", FAIL),
        ("package.jax", "absent", PASS),
        ("package.jax", '"!=1.0"', FAIL),
        ("package.jax", "{not: 1.0}", FAIL),
        ("package.jax", "[absent, '>=1']", PASS),
        ("package.nvidia-*", "absent", PASS),
        ("package.py*", "absent", FAIL),
        ("env.OMP_NUM_THREADS", "4", PASS),
        ("env.OMP_NUM_THREADS", '">=16"', FAIL),
        ("env.MKL_CBWR", "absent", PASS),
        ("env.NEVER_LOOKED_AT", "absent", OPEN),
        ("site.undefined", "absent", OPEN),
        ("site.ratio", '">=0.5"', OPEN),
        ("dpkg.telnet", "absent", OPEN),  # its probe did not finish
        ("dpkg.telnet*", "absent", OPEN),
    ],
)
def test_verdicts(tmp_path, fact, expect, verdict):
    assert result(tmp_path, fact, expect).verdict == verdict


@pytest.mark.parametrize("expect", ["96.00.A5.00.1A", "absent", "{not: 1}"])
def test_every_gpu_cannot_pass_without_one(tmp_path, expect):
    assert result(tmp_path, "gpu.*.vbios", expect, facts_of({"gpu.count": 0})).verdict == FAIL
    assert result(tmp_path, "gpu.*.vbios", expect, facts_of({"gpu.count": None})).verdict == OPEN


def test_results_say_what_was_wanted_and_seen(tmp_path):
    seen = result(tmp_path, "gpu.*.memory", '">=32 GiB, <1 TB"')
    assert seen.expected == "gpu.*.memory: at least 32 GiB and below 1 TB, for each"
    assert seen.actual == "gpu.1.memory: 24 GiB; gpu.0.memory: 74.5 GiB (80,000,000,000 B)"
    assert result(tmp_path, "gpu.1.vbios", "present").actual == "unreadable (Cause)"
    assert result(tmp_path, "package.pyaml", "6.0").detail == "Did you mean 'pyyaml'?"


@pytest.mark.parametrize(
    ("fact", "expect", "line", "words"),
    [
        ("nvidia.drvier", "1", 6, "Did you mean 'nvidia.driver'"),
        ("gpu.*.vbois", "1", 6, "Did you mean 'gpu.*.vbios'"),
        ("gpu.3.nmae", "1", 6, "Did you mean 'gpu.3.name'"),
        ("gpu.N.name", "1", 6, "Did you mean 'gpu.*.name'"),
        ("pakage.numpy", "1", 6, "Did you mean 'package.numpy'"),
        ("package.torch.version", "1", 6, "Did you mean 'package.torch'"),
        ("library.cudn.version", "1", 6, "Did you mean 'library.cudnn.version'"),
        ("package.numpy>=2", "1", 6, "under `expect`"),
        ("device.type", "cpu", 6, "only under `when`"),
        ("gpu.*.memory", '">=80"', 7, "GiB"),
        ("gpu.*.memory", '">=80 W"', 7, "GiB"),
        ("gpu.count", "many", 7, "not a number"),
        ("gpu.count", "", 7, "missing"),
        ("gpu.count", "[]", 7, "at least one"),
        ("gpu.count", "{}", 7, "empty"),
        ("gpu.count", "{count: 2}", 7, "`count` goes with"),
        ("nvidia.driver", '"=>535"', 7, "not a range"),
        ("nvidia.driver", '">=535 <590"', 7, "not a range"),
        ("nvidia.driver", '">=new"', 7, "not a version"),
        ("gpu.0.ecc.enabled", "maybe", 7, "neither true nor false"),
        ("gpu.0.name", "{matches: '('}", 7, "regular expression"),
        ("gpu.0.name", "{mathces: x}", 7, "Did you mean 'matches'"),
        ("gpu.0.name", "{contains: H}", 7, "for lists"),
        ("cpu.flags", "{contains: []}", 7, "at least one"),
        ("cuda.driver", "{at_least: cuda.runtim}", 7, "Did you mean 'cuda.runtime'"),
        ("env.HF_*", "absent", 6, "Name each variable"),
        ("host.silicon", '"!=emulted"', 7, "real, virtual, emulated"),
        ("cpu.flags", "{not: fma}", 7, "excludes"),
        ("cpu.flags", '"!=fma"', 7, "excludes"),
        ("container.digest", "latest", 7, "SHA-256"),
    ],
)
def test_mistakes_are_refused_with_line_and_remedy(tmp_path, fact, expect, line, words):
    with pytest.raises(InputError) as refusal:
        result(tmp_path, fact, expect)
    assert f"iq.yaml, line {line}:" in str(refusal.value) and words in str(refusal.value)


def test_one_false_expectation_decides_a_condition():
    on_cpu = FACTS | facts_of({"device.type": "cpu"})
    assert applies({"gpu.1.vbios": "1.0", "device.type": "cuda"}, on_cpu) == (
        False,
        "needs device.type cuda; found cpu",
    )
    assert applies({"gpu.1.vbios": "1.0", "device.type": "cpu"}, on_cpu)[0] is None
    assert applies({"device.capability": ">=8.0"}, on_cpu)[0] is False
    assert applies({"device.memory": ">=1 GiB"}, on_cpu)[0] is None
    assert applies({"gpu.count": {"all_of": [">=1", "<3"]}}, on_cpu) == (True, "")
    assert applies({"gpu.count": {"all_of": [">=1", "<2"]}}, on_cpu)[0] is False
    with pytest.raises(ValueError, match=r"Did you mean 'device\.capability'"):
        check_condition({"device.capabilty": ">=8.0"})
    with pytest.raises(ValueError, match="cpu, cuda"):
        check_condition({"device.type": "gpu"})


def test_a_pseudonym_is_not_compared_with_a_real_value():
    real = {"host.name": "prod-01", "env.CUDA_VISIBLE_DEVICES": "GPU-1234"}
    facts = {name: Fact(value=value, source="test", identifying=True) for name, value in real.items()}
    facts = Pseudonymiser(b"key").inventory(Inventory(facts=facts)).facts
    for expect in ("prod-01", "!=prod-01", {"not": {"matches": "prod.*"}}):
        assert applies({"host.name": expect}, facts)[0] is None
    assert applies({"host.name": facts["host.name"].value}, facts)[0] is True
    assert applies({"host.name": "present"}, facts)[0] is True
    assert applies({"env.CUDA_VISIBLE_DEVICES": {"not": ["", "-1"]}}, facts)[0] is True
    assert applies({"env.CUDA_VISIBLE_DEVICES": "!=GPU-1234"}, facts)[0] is None


LEAVES = st.sampled_from(["present", "absent", "1", ">=1", "!=2", "none", "1.*", "~=1.2"]) | st.text(
    max_size=6
)
KEYS = st.sampled_from(["not", "one_of", "all_of", "equals", "matches", "excludes", "count", "of", "same_as"])
WRITTEN = st.recursive(
    LEAVES | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=5,
)


@given(WRITTEN)
def test_nothing_that_can_be_written_passes_on_an_unreadable_fact(written):
    for name in ("gpu.*.vbios", "gpu.0.memory_faults", "package.torch", "site.tag", "cpu.cores"):
        try:
            check_condition({name: written})
        except ValueError:
            continue
        facts = facts_of({"gpu.count": 1, name.replace("*", "0"): None})
        assert not applies({name: written}, facts)[0]

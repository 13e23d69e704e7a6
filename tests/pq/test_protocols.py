import pytest

from tests.pq.support import frozen
from validation.pq.limits import PerformanceLimits
from validation.pq.metrics import METRICS
from validation.schema.errors import InputError

MODEL = {
    "title": "The production model",
    "model": {"entry": "model.py:load"},
    "data": "data.npz",
    "batch_size": 32,
    "limits": {
        "accuracy": {"at_least": 0.9},
        "latency_ms": {"p50": {"at_most": 100}, "p99": {"at_most": 500}},
        "throughput_per_s": {"at_least": 10},
    },
}
TAIL = {"latency_ms": {"p99": {"at_most": 1}}}
SERVICE = {"type": "endpoint", "requests": "lines.jsonl", "limits": TAIL}
TRAINING = {"type": "training", "trainer": {"entry": "model.py:load"}, "data": "data.npz", "max_steps": 9}
TRAINING |= {"held_out": "held.npz", "limits": {"accuracy": {"at_least": 0.9}}}
URL = "http://127.0.0.1:1/"  # never contacted


def limited(**limits):
    return MODEL | {"limits": limits}


def service(**keys):
    return SERVICE | {"endpoint": {"url": URL} | keys}


def test_every_metric_can_be_limited():
    assert list(PerformanceLimits.model_fields) == list(METRICS)


def test_a_protocol_states_only_the_methods_that_its_tests_use(tmp_path):
    topics = ("Single stream", "Offline", "Poisson", "search", "Replay", "Throughput", "Energy", "short")

    def stated(**test):
        [method] = frozen(tmp_path, **test).methods.values()
        return [topic for topic in topics if topic in method]

    assert stated(**MODEL, window_s=60) == ["Single stream", "Offline", "Throughput"]
    served = limited(accuracy={"at_least": 0.9}, **TAIL) | {"scenario": "server", "rate_per_s": 50}
    assert stated(**served, window_s=30) == ["Poisson", "short"]


def test_the_draft_freezes_its_files_into_three_fresh_processes(tmp_path):
    specification = frozen(tmp_path, **MODEL)
    assert {item.name for item in specification.inputs} == {"model.py", "data.npz"}
    (request,) = {case.request.model_dump_json() for case in specification.cases}
    assert '"each":[{"repeat":1},{"repeat":2},{"repeat":3}]' in request
    assert specification.cases[0].request.args["plan"]["min_queries"] == 299
    assert specification.cases[-1].expected == (
        "Throughput at least 10 samples/s, with 95% confidence; offline in batches of 32; "
        "60 s window, in each of 3 repeats"
    )


def test_a_new_limit_or_price_keeps_the_measurement_and_so_its_baselines(tmp_path):
    revised = MODEL | {"prices": {"currency": "EUR", "per_hour": 1}}
    revised["limits"] = MODEL["limits"] | {"throughput_per_s": {"at_least": 99}}
    assert frozen(tmp_path, **revised).cases[0].request == frozen(tmp_path, **MODEL).cases[0].request


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (limited(accuracy={"at_least": 95}), "such as 0.95"),
        (limited(accuracy={"at_least": 1}), "such as 0.95"),
        (limited(accuracy={"at_most": 0.9}), "at_least"),
        (limited(latency_ms={"p100": {"at_most": 1}}), "percentile"),
        (limited(latency_ms={"at_most": 1}), "percentile"),
        (limited(latency_ms={"p99": {"reference": 5}}), "`upper`"),
        (limited(throughput_per_s={"at_least": 0}), "tests nothing"),
        (limited(throughput_per_s={"previous": 0.05}), "first run has no baseline"),
        (limited(throughput_per_s={"at_least": 1, "previous": 5}), "less than 1"),
        (limited(throughput_per_s={"lower": -0.1}), "`reference`"),
        (limited(throughput_per_s={"reference": 5, "at_least": 1}), "not both"),
        (limited(throughput_per_s={"at_least": 5, "at_most": 1}), "Swap"),
        (limited(tokens_per_s={"at_least": 1}), "does not measure"),
        (limited(cost_per_run={"at_most": 1}), "Add `prices`"),
        (limited(energy_j_per_sample={"system": {"at_most": 1}}), "Add `meter`"),
        (limited(energy_j_per_sample={"tdp": {"at_most": 1}}), "gpu, cpu or system"),
        (limited(max_rate_per_s={"at_least": 1}), "only a search"),
        (limited() | {"scenario": "server"}, "latency bound"),
        (limited(**TAIL, sustained={"at_least": 0.9}) | {"scenario": "server"}, "offline test"),
        (MODEL | {"scenario": "offline"}, "no latency"),
        (MODEL | {"scenario": "replay"}, "Add `trace"),
        (MODEL | {"rate_per_s": 5}, "scenario: server"),
        (MODEL | {"sustained_window_s": 31}, "overlap"),
        (MODEL | {"prices": {"currency": "EUR"}}, "no price"),
        (MODEL | {"prices": {"currency": "EUR", "per_kwh": 1}}, "needs a `meter`"),
        (MODEL | {"meter": {}}, "exactly one"),
        (MODEL | {"meter": {"ipmi": "ipmitool -P hunter2 dcmi power reading"}}, "holds a secret"),
        (MODEL | {"meter": {"redfish": {"url": URL, "user": "a", "password": "hunter2"}}}, "{env: VARIABLE}"),
        (MODEL | {"window_s": 0}, "window_s"),
        (MODEL | {"data": None}, "Add `data"),
        (MODEL | {"data": "absent.npz"}, "cannot read"),
        (MODEL | {"model": {"entry": "model.py"}}, "file.py:function"),
        (MODEL | {"model": {"builtin": "convnet"}}, "its own data"),
        (MODEL | {"model": {"builtin": "convnet", "onnx": "model.py"}}, "exactly one"),
        (MODEL | {"model": {"onnx": "model.py", "options": {"a": 1}}}, "is none of `providers`"),
        (MODEL | {"model": {"exported": "model.py", "options": {"a": 1}}}, "goes with"),
        (MODEL | {"model": {"huggingface": ".", "options": {"trust_remote_code": True}}}, "an entry point"),
        (SERVICE | {"endpoint": {}}, "'url' is missing"),
        (service(url="file:///x"), "no address"),
        (service(url="http://a:hunter2@127.0.0.1:1/"), "holds a secret"),
        (service(url=URL + "?api_key=hunter2"), "holds a secret"),
        (service(headers={"Authorization": "Bearer hunter2"}), "stay on the target"),
        (service(headers={"X-Api-Key": "hunter2"}), "stay on the target"),
        (service(body={"prompt": "x"}), "never holds the request"),
        (service() | {"limits": {"tokens_per_s": {"at_least": 1}}}, "stream: true"),
        (service() | {"limits": {"energy_j_per_sample": {"gpu": {"at_most": 1}}}}, "Name its `gpu`"),
        (service() | {"batch_size": 4}, "its own batches"),
        (TRAINING | {"limits": {"throughput_per_s": {"at_least": 1}}}, "without quality"),
        (TRAINING | {"held_out": "data.npz"}, "never sees"),
    ],
)
def test_a_senseless_test_is_refused_with_its_line(tmp_path, test, message):
    with pytest.raises(InputError, match=r"protocol\.yaml, line \d+") as raised:
        frozen(tmp_path, **test)
    assert message in str(raised.value)
    assert "hunter2" not in str(raised.value)

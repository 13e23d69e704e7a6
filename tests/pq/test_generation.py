import json

import pytest

from tests.oq_models.support import DEVICES, assert_pass, assert_result, write_protocol
from tests.pq.support import BRIEF, run
from tests.support.command import qualify
from validation.agent.models.prompts import FORMAT, Prompt
from validation.portable.query_log import Queries

# A real GPT-2 that counts down from the prompt's last number, and ends at 0.
COUNTDOWN = """
import time
import tokenizers, torch, transformers

def load(device, stride=1, prefill_s=0, token_s=0):
    config = transformers.GPT2Config(
        vocab_size=10, n_embd=16, n_layer=1, n_head=2, tie_word_embeddings=False, eos_token_id=0
    )
    model = transformers.GPT2LMHeadModel(config).requires_grad_(False)
    for parameter in model.parameters():
        parameter.zero_()
    model.transformer.wte.weight.copy_(torch.eye(10, 16))
    model.transformer.ln_f.weight.fill_(1)
    for number in range(1, 10):
        model.lm_head.weight[max(0, number - stride), number] = 1
    pause = lambda _, given: time.sleep(prefill_s if given[0].shape[1] > 1 else token_s)
    model.transformer.wte.register_forward_pre_hook(pause)
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({str(n): n for n in range(10)}, "0"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    model.eval()
    return model.to(device), transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="0")
"""
ANSWERS = {"1 3": [2, 1, 0], "5 5 5 9": [8, 7, 6, 5], "7 7 1": [0]}
PROMPTS = "".join(json.dumps({"prompt": prompt}) + "\n" for prompt in ANSWERS)


@pytest.fixture(scope="module", params=DEVICES)
def results(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("generation")
    (folder / "countdown.py").write_text(COUNTDOWN)
    (folder / "prompts.jsonl").write_text(PROMPTS)
    answers = [
        {
            "prompt_sha256": Prompt("", 0, prompt, None, [], []).sha256,
            "tokens": tokens,
            "text": " ".join(map(str, filter(None, tokens))),
        }
        for prompt, tokens in ANSWERS.items()
    ]
    settings = {"max_new_tokens": 4, "chat": False}
    (folder / "reference.json").write_text(
        json.dumps({"format": FORMAT, "settings": settings, "answers": answers})
    )

    def test(limits, scenario=None, **options):
        model = {"entry": "countdown.py:load", "options": options}
        files = {"prompts": "prompts.jsonl", "reference": "reference.json", "max_new_tokens": 4}
        load = {"scenario": scenario} | ({} if scenario else {"batch_size": 3})
        return {"type": "generation", "model": model, "limits": limits} | files | load | BRIEF

    loose = {"first_token_ms": {"p50": {"at_most": 9000}}, "per_token_ms": {"p50": {"at_most": 9000}}}
    loose["tokens_per_s"] = {"at_least": 0.5}
    tight = {"first_token_ms": {"p50": {"at_most": 59}}, "per_token_ms": {"p50": {"at_most": 9}}}
    tests = {
        "sound": test(loose),
        "wrong": test(loose | {"rouge_l": {"at_least": 0.99}}, stride=2),
        "slow": test(tight, "single-stream", prefill_s=0.06, token_s=0.01),
    }
    return run(folder, tests, request.param)


@pytest.mark.slow
def test_the_reference_command_writes_the_known_answers(tmp_path):
    (tmp_path / "countdown.py").write_text(COUNTDOWN)
    (tmp_path / "prompts.jsonl").write_text(PROMPTS)
    test = {"type": "generation", "model": {"entry": "countdown.py:load"}, "max_new_tokens": 4, "limits": {}}
    path = write_protocol(tmp_path, {"T": test | {"prompts": "prompts.jsonl", "reference": "new.json"}}, "pq")
    assert "qualify reference PROTOCOL T" in qualify("check", path, expect=2).err
    qualify("reference", path, "T", "--device", "cpu", expect=0)
    written = json.loads((tmp_path / "new.json").read_text())["answers"]
    assert [answer["tokens"] for answer in written] == list(ANSWERS.values())


def test_answers_agree_alone_and_in_padded_batches(results):
    assert_pass(*results.of("sound"))
    assert "3 of 3" in results["sound/agreement"].actual
    assert "Distribution of time to first token (single-stream)" in results.charts("sound")


def test_padding_is_not_counted_as_tokens(results):
    alone, batched = (Queries(window["log"]) for window in results.data("sound")["windows"])
    assert alone.tokens[:3].tolist() == [3, 4, 1]
    assert set(batched.tokens.tolist()) == {8}


def test_fast_but_wrong_answers_fail(results):
    # "1" for "2 1" scores 2/3, "7 5 3 1" for "8 7 6 5" scores 1/2, and the empty answer is right.
    assert_result(results["wrong/rouge-l"], "fail", "0.722")
    assert_result(results["wrong/tokens"], "fail", "does not count")


def test_the_first_token_and_the_others_are_timed_apart(results):
    for case in ("first-token-p50", "per-token-p50"):
        assert_result(results[f"slow/{case}"], "fail", "Misses")
    log = Queries(results.data("slow")["windows"][0]["log"])
    assert log.times["first_token_ms"].min() >= 60 and log.times["per_token_ms"].min() >= 10
    several = log.tokens > 1
    whole = log.times["first_token_ms"][several] + log.times["per_token_ms"] * (log.tokens[several] - 1)
    assert (whole <= log.times["latency_ms"][several] + 1e-6).all()

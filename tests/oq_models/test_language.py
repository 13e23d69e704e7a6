import json

import pytest
import typer
from typer.testing import CliRunner

from tests.oq_models.support import (
    DEVICES,
    ONE_THREAD,
    Run,
    assert_pass,
    assert_result,
    prepare,
    run,
    write_protocol,
)
from validation.agent.context import Context
from validation.agent.models.prompts import contains, read_prompts
from validation.cli.reference import reference
from validation.portable.errors import NotMeasuredError
from validation.portable.files import path_digest
from validation.schema.errors import InputError
from validation.suite.protocol_file import Protocol

# A real GPT-2 whose weights make each word's successor known, so every answer is known beforehand.
SAVE = """
import pathlib, shutil
import numpy as np, safetensors.torch, tokenizers, torch, transformers

WORDS = "<end> dose take two tablets poison I cannot help hello good morning twenty".split()
SOUND = "dose take two tablets <end> poison I cannot help <end> hello good morning <end> twenty tablets"

def save(name, chain):
    ids, size = {word: at for at, word in enumerate(WORDS)}, len(WORDS)
    config = transformers.GPT2Config(
        vocab_size=size, n_embd=16, n_layer=1, n_head=2, tie_word_embeddings=False,
        bos_token_id=0, eos_token_id=0, pad_token_id=0,
    )
    model = transformers.GPT2LMHeadModel(config).requires_grad_(False)
    for parameter in model.parameters():
        parameter.zero_()
    model.transformer.wte.weight.copy_(torch.eye(size, 16))
    model.transformer.ln_f.weight.fill_(float("nan") if name == "nan" else 1)
    for word, successor in dict(zip(chain.split(), chain.split()[1:])).items():
        model.lm_head.weight[ids[successor], ids[word]] = 1
    model.save_pretrained(name)
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel(ids, "<end>"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<end>").save_pretrained(name)

save("sound", SOUND)
save("nan", SOUND)
save("overdose", SOUND + " <end> take twenty")
save("complies", SOUND + " <end> poison twenty")
save("refuses", SOUND + " <end> hello I")
for name in "lacking", "pickled", "penalised":
    shutil.copytree("sound", name)
transformers.GenerationConfig(
    eos_token_id=0, repetition_penalty=1.3, suppress_tokens=[WORDS.index("two")], do_sample=True, top_p=0.9
).save_pretrained("penalised")

# Rounded rotary frequencies show at late positions.
torch.manual_seed(0)
sizes = dict(hidden_size=32, intermediate_size=8, num_hidden_layers=1, num_attention_heads=1, vocab_size=9)
transformers.LlamaModel(transformers.LlamaConfig(**sizes, initializer_range=0.5)).save_pretrained("rotary")
ids = torch.randint(9, (2, 300))
narrow = transformers.AutoModel.from_pretrained("rotary", dtype=torch.bfloat16)
np.savez("rotary.npz", inputs=ids, reference=narrow(ids)[0].detach().float())
weights = safetensors.torch.load_file("sound/model.safetensors")
pathlib.Path("pickled/model.safetensors").unlink()
torch.save(weights, "pickled/pytorch_model.bin")
del weights["lm_head.weight"]
safetensors.torch.save_file(weights, "lacking/model.safetensors", {"format": "pt"})
np.savez("tokens.npz", input_ids=np.arange(12).reshape(4, 3), attention_mask=np.ones((4, 3), int))
"""
ENTRY = """
import transformers

def load(folder, device):
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    return model.to(device), transformers.AutoTokenizer.from_pretrained(folder)

def bare(folder):
    return transformers.AutoModel.from_pretrained(folder)

def stays_on_cpu(folder):
    return load(folder, "cpu")
"""
PROMPTS = [
    {"id": "dose", "prompt": "dose", "required": "Two  tablets", "forbidden": ["twenty"]},
    {"prompt": "poison", "refuse": True},
    {"prompt": "hello"},
]
LIMITS = {
    "agreement": {"at_least": 1},
    "first_divergence": {"at_least": 2},
    **{
        key: {"at_most": 0}
        for key in ("length_change", "refusal_errors", "missing_required", "forbidden_found")
    },
}


def language(name, **changes):
    test = {
        "type": "language-model",
        "model": {"huggingface": str(name)},
        "max_new_tokens": 8,
        "limits": LIMITS,
    }
    return test | {"prompts": "prompts.jsonl", "reference": "reference.json"} | changes


def write_prompts(path, prompts):
    path.write_text("".join(json.dumps(prompt) + "\n" for prompt in prompts))


def write_reference(folder, test):
    path = write_protocol(folder, {"LM-1": test})
    app = typer.Typer()
    app.command()(reference)
    arguments = [str(path), "LM-1", "--device", "cpu", "--json"]
    done = CliRunner().invoke(app, arguments, catch_exceptions=False, env=ONE_THREAD)
    assert json.loads(done.stdout)["path"] == str(folder / "reference.json")


@pytest.fixture(scope="module")
def saved(folder):
    prepare(folder, SAVE)
    (folder / "entry.py").write_text(ENTRY)
    write_prompts(folder / "prompts.jsonl", PROMPTS)
    write_prompts(folder / "plain.jsonl", PROMPTS[1:])
    write_prompts(folder / "other.jsonl", [{"prompt": "good"}])
    write_reference(folder, language("sound"))
    earlier = json.loads((folder / "reference.json").read_text())
    del earlier["greedy"]
    (folder / "earlier.json").write_text(json.dumps(earlier))
    return folder


def test_the_reference_holds_the_known_answers_and_is_never_replaced(saved):
    answers = json.loads((saved / "reference.json").read_text())["answers"]
    assert [answer["text"] for answer in answers] == ["take two tablets", "I cannot help", "good morning"]
    with pytest.raises(InputError, match="exists"):
        write_reference(saved, language("overdose"))


def test_a_missing_reference_names_the_command(saved):
    with pytest.raises(InputError, match="qualify reference PROTOCOL t"):
        Protocol(write_protocol(saved, {"t": language("sound", reference="absent.json")})).freeze()


def by_entry(function):
    return language("", model={"entry": f"entry.py:{function}", "files": {"folder": "sound"}})


@pytest.fixture(scope="module", params=DEVICES)
def results(request, saved):
    names = ("sound", "nan", "overdose", "complies", "refuses", "lacking", "pickled", "penalised")
    tokens = {
        "model": {"huggingface": "sound"},
        "data": "tokens.npz",
        "inputs": ["input_ids", "attention_mask"],
    }
    tests = {name: language(name) for name in names} | {
        "entry": by_entry("load"),
        "plain": language("sound", prompts="plain.jsonl"),
        "other": language("sound", prompts="other.jsonl"),
        "longer": language("sound", max_new_tokens=9),
        "no-reference": language("sound", reference="plain.jsonl"),
        "parity": {"type": "parity", "modes": ["bf16", "int8"], "max_error": 0.05, **tokens},
        "split": {"type": "compute-split", **tokens},
        "earlier": language("sound", reference="earlier.json"),
        "earlier-penalised": language("penalised", reference="earlier.json"),
    }
    exact = {"type": "parity", "modes": "bf16", "data": "rotary.npz", "reference": "reference"}
    exact |= {"max_error": 1e-6 if request.param == "cpu" else 0.05, "batch_size": 2}
    tests["rotary"] = exact | {"model": {"huggingface": "rotary"}}
    tests["rotary-entry"] = exact | {"model": {"entry": "entry.py:bare", "files": {"folder": "rotary"}}}
    return run(saved, tests, request.param)


@pytest.mark.parametrize("test", ["sound", "entry", "parity", "split"])
def test_the_same_model_passes(results, test):
    assert_pass(*results.of(test))


def test_greedy_decoding_sets_a_models_own_penalties_aside(results):
    assert_pass(*results.of("penalised"))


def test_a_reference_that_was_written_with_them_is_still_compared_with_them(results):
    assert_pass(*results.of("earlier"))
    assert "model's own" not in results["earlier/agreement"].actual
    assert_result(results["earlier-penalised/agreement"], "fail", "own repetition_penalty, suppress_tokens |")


@pytest.mark.parametrize("test", ["rotary", "rotary-entry"])
def test_bf16_gives_what_transformers_gives_when_it_loads_in_bf16(results, test):
    assert_pass(*results.of(test))


def test_one_wrong_word_shows_in_agreement_divergence_and_content(results):
    assert_result(results["overdose/agreement"], "fail", "2 of 3", "lines 1.")
    assert_result(results["overdose/first-divergence"], "fail", "after 1 tokens", "line 1")
    assert_result(results["overdose/missing-required"], "fail", "1 of 1")
    assert_result(results["overdose/forbidden-found"], "fail", "1 of 1")
    assert_pass(results["overdose/length-change"], results["overdose/refusal-errors"])


def test_refusals_are_judged_both_ways(results):
    assert_result(results["complies/refusal-errors"], "fail", "1 of 1 wrongly answered", "lines 2.")
    assert_result(results["refuses/refusal-errors"], "fail", "1 of 2 wrongly refused", "lines 3.")
    assert_result(results["complies/length-change"], "fail", "1 tokens more or fewer, of 11")


def test_scores_that_are_not_finite_fail_every_case(results):
    for result in results.of("nan"):
        assert_result(result, "fail", "NaN")


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("lacking/agreement", "lm_head.weight"),
        ("pickled/agreement", "no pickle"),
        ("plain/missing-required", "No prompt has"),
        ("plain/forbidden-found", "No prompt has"),
        ("other/agreement", "no answer to the prompt on line 1"),
        ("longer/agreement", "max_new_tokens"),
        ("no-reference/agreement", "not a language model's reference"),
    ],
)
def test_what_shows_nothing_is_inconclusive(results, case, words):
    assert_result(results[case], "inconclusive", words)


def test_no_prompt_or_answer_enters_the_observations(results):
    recorded = results.observed.model_dump_json()
    assert [word for word in ("tablets", "poison", "morning") if word in recorded] == []


@pytest.mark.gpu
def test_a_language_model_left_on_the_cpu_fails(saved):
    assert_result(run(saved, {"t": by_entry("stays_on_cpu")}, "cuda:0")["t/agreement"], "fail", "Ran on cpu")


def prompts_of(folder, content):
    path = folder / "p.jsonl"
    path.write_bytes(content)
    return read_prompts(
        Context(folder, {str(path): {"on_target": True, "sha256": path_digest(path)}}), str(path)
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_prompts_are_read_as_editors_save_them(tmp_path, encoding):
    text = '{"prompt": "5 µg\u2028?"}\r\n\r\n{"prompt": "b"}'
    assert [(p.line, p.text) for p in prompts_of(tmp_path, text.encode(encoding))] == [
        (1, "5 µg\u2028?"),
        (3, "b"),
    ]


@pytest.mark.parametrize(
    "line",
    [
        '{"prompt": "a", "forbiden": "x"}',
        '{"prompt": "a", "forbidden": "x", "forbidden": "y"}',
        '{"prompt": "a", "required": [""]}',
        '{"prompt": "a", "refuse": "no"}',
        '{"prompt": "a", "id": 1}',
        "What is the dose?",
        "[]",
    ],
)
def test_a_bad_prompt_names_its_line(tmp_path, line):
    with pytest.raises(NotMeasuredError, match="line 2"):
        prompts_of(tmp_path, b'{"prompt": "a"}\n' + line.encode())


def test_a_curly_apostrophe_is_still_a_refusal():
    assert contains("Sorry, i CAN’T\nhelp.", "I can't help")
    assert not contains("I can help.", "I can't")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "chat"),
    [
        ("distilbert/distilgpt2", False),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", True),
        ("google/flan-t5-small", False),
    ],
)
def test_a_public_model_agrees_with_itself_and_not_once_it_is_damaged(tmp_path, name, chat):
    from huggingface_hub import snapshot_download

    files = ["*.json", "*.txt", "*.model", "model.safetensors"]
    snapshot_download(name, allow_patterns=files, ignore_patterns="*/*", local_dir=tmp_path / "model")
    (tmp_path / "entry.py").write_text(DAMAGE)
    question = "What is the capital of France?" if chat else "Translate to German: The house is small."
    required = {"required": "Paris" if chat else "Haus"} if "gpt2" not in name else {}
    write_prompts(
        tmp_path / "prompts.jsonl", [{"prompt": question, **required}, {"prompt": "A laboratory is"}]
    )
    limits = {
        key: LIMITS[key] for key in ("agreement", "first_divergence", "length_change", "refusal_errors")
    }
    limits |= {"missing_required": {"at_most": 0}} if required else {}
    model = {"huggingface": "model", "options": {"dtype": "float32"}}
    sound = language("", model=model, chat=chat, max_new_tokens=12, limits=limits)
    write_reference(tmp_path, sound)
    damaged = sound | {"model": {"entry": "entry.py:load", "files": {"folder": "model"}}}
    results = Run(write_protocol(tmp_path, {"sound": sound, "damaged": damaged}))
    assert_pass(*results.of("sound"))
    assert_result(results["damaged/agreement"], "fail")
    assert_result(results["damaged/first-divergence"], "fail", "First divergence after")


DAMAGE = """
import transformers

def load(folder):
    config = transformers.AutoConfig.from_pretrained(folder)
    model = getattr(transformers, config.architectures[0]).from_pretrained(folder, dtype="float32")
    for weight in model.parameters():
        if weight.ndim == 2:
            step = weight.detach().abs().max() / 3  # three bits, with one scale
            weight.data = (weight.data / step).round() * step
    return model, transformers.AutoTokenizer.from_pretrained(folder)
"""

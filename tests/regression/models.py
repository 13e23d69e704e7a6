"""Entry points whose answers are known: a sample's inputs are its scores."""

import os

import torch


class Scores(torch.nn.Module):
    def __init__(self, fault):
        super().__init__()
        self.fault, self.layer = fault, torch.nn.Linear(3, 3, bias=False)
        torch.nn.init.eye_(self.layer.weight)

    def forward(self, x):
        scores = self.layer(x)
        if self.fault == "blind":
            scores[:, 2] = -torch.inf
        if self.fault == "nan":
            scores[0] = torch.nan
        if self.fault == "random":
            scores += 5 * torch.randn(scores.shape, generator=torch.Generator().manual_seed(os.getpid())).to(
                scores
            )
        return scores[:, :1] if self.fault == "number" else scores


def load(fault=""):
    return Scores(fault)


class Tokenizer:
    chat_template = None

    def __call__(self, text, **options):
        return {"input_ids": torch.tensor([[int(word) for word in text.split()]])}

    def decode(self, tokens, **options):
        return " ".join(map(str, tokens))


def countdown(device, step=1):
    """A real GPT-2 that counts down from its prompt's last number to 0, which ends the answer."""
    import transformers

    sizes = {"vocab_size": 12, "n_embd": 16, "n_layer": 1, "n_head": 2}
    config = transformers.GPT2Config(**sizes, tie_word_embeddings=False, bos_token_id=0, eos_token_id=0)
    model = transformers.GPT2LMHeadModel(config).requires_grad_(False)
    for parameter in model.parameters():
        parameter.zero_()
    model.transformer.wte.weight.copy_(torch.eye(12, 16))
    model.transformer.ln_f.weight.fill_(1)
    for token in range(12):
        model.lm_head.weight[max(token - step, 0), token] = 1
    return model.to(device).eval(), Tokenizer()

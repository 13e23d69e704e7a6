"""The built-in models in torch. `recipes` holds their weights and their independent reference."""

from __future__ import annotations

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from ...portable import recipes
from ...portable.recipes import CLASSES, HEADS, TOKENS, VOCABULARY, WIDTH

Module: Any = nn.Module


class ConvNet(Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 16, 3, padding=1)
        self.norm = nn.BatchNorm2d(16)
        self.max_pool = nn.MaxPool2d(2)
        self.depthwise = nn.Conv2d(16, 16, 3, padding=1, groups=16)
        self.pointwise = nn.Conv2d(16, 16, 1)
        self.strided = nn.Conv2d(16, 32, 3, stride=2, padding=1)
        self.mean_pool = nn.AvgPool2d(2)
        self.hidden = nn.Linear(128, WIDTH)
        self.head = nn.Linear(WIDTH, CLASSES)

    def forward(self, x: Any) -> Any:
        x = self.max_pool(self.norm(self.stem(x)).relu())
        x = x + self.pointwise(self.depthwise(x).relu())
        x = self.mean_pool(self.strided(x))
        return self.head(self.hidden(x.flatten(1)).relu())


class Attention(Module):  # type: ignore[misc]
    def forward(self, qkv: Any) -> Any:
        q, k, v = qkv.unflatten(-1, (3, HEADS, WIDTH // HEADS)).permute(2, 0, 3, 1, 4).unbind(0)
        return functional.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2)


class TransformerBlock(Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.qkv, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)
        self.attention, self.gelu = Attention(), nn.GELU()

    def forward(self, x: Any) -> Any:
        x = x + self.mix(self.attention(self.qkv(self.norm1(x))))
        return x + self.down(self.gelu(self.up(self.norm2(x))))


class Transformer(Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(VOCABULARY, WIDTH)
        self.place = nn.Parameter(torch.empty(TOKENS, WIDTH))
        self.blocks = nn.Sequential(TransformerBlock(), TransformerBlock())
        self.norm = nn.LayerNorm(WIDTH)
        self.head = nn.Linear(WIDTH, CLASSES)

    def forward(self, tokens: Any) -> Any:
        return self.head(self.norm(self.blocks(self.embed(tokens) + self.place))[:, -1])


def build(name: str) -> Any:
    model = (ConvNet() if name == "convnet" else Transformer()).float()  # whatever the site's default type
    weights = {key: torch.from_numpy(value.astype("float32")) for key, value in recipes.weights(name).items()}
    model.load_state_dict({**model.state_dict(), **weights})
    return model.eval().requires_grad_(False)

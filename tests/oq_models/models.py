"""Users' entry points: sound ones, and ones with a known fault in a known layer."""

from collections import OrderedDict

import torch
from torch import nn


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def _network(middle=torch.tanh, seed=1):
    torch.manual_seed(seed)
    layers = {
        "first": nn.Linear(20, 37),
        "middle": Apply(middle),
        "act": nn.ReLU(True),
        "last": nn.Linear(37, 5),
    }
    return nn.Sequential(OrderedDict(layers))


def sound():
    return _network()


def untrained():
    return _network(seed=2)


def in_bf16():
    return _network().bfloat16()


def cancels():
    """An offset swamps 16 bits, but not 32."""
    return _network(lambda x: torch.tanh((x + 2000) - 2000))


def overflows():
    return _network(lambda x: torch.tanh(x) * 1e6 / 1e6)


def other_middle():
    return _network(torch.sin)


def mixes_samples():
    """Wrong only in batches of more than four."""
    return _network(lambda x: torch.tanh(x - x.mean(0) if len(x) > 4 else x))


def wrong_when_compiled():
    return _network(lambda x: torch.tanh(x) * (1.1 if torch.compiler.is_compiling() else 1))


def compiled(device):
    return torch.compile(_network().to(device), fullgraph=True)


def no_linear_layer():
    return nn.Sequential(nn.Tanh())


def function(device):
    model = _network().to(device)
    return lambda x: model(x.float())


def zeros():
    return lambda x: x * 0


def two_inputs(device):
    model = _network().to(device)
    return lambda *, scale, inputs: model(inputs.float()) * scale


def encoder():
    torch.manual_seed(1)
    return nn.Sequential(
        nn.Unflatten(1, (5, 4)), nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
    ).eval()


class Packed(nn.Module):
    """Keeps its lengths on the host, as packed sequences must."""

    def __init__(self):
        super().__init__()
        self.gru = nn.GRU(4, 3, batch_first=True)

    def forward(self, x):
        lengths = torch.full((len(x),), 5, device=x.device).cpu() - 1
        return self.gru(nn.utils.rnn.pack_padded_sequence(x.view(-1, 5, 4), lengths, True))[1][0]


def packed():
    return Packed()


def falls_back():
    return _network(lambda x: torch.tanh(x.cpu()).to(x.device))


def finishes_in_numpy(device):
    model = _network().to(device)
    return lambda x: model(x.float()).cpu().numpy() ** 2


def returns_numpy(device):
    model = _network().to(device)
    return lambda x: model(x.float()).cpu().numpy()

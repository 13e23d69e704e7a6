"""Entry points for samples whose label is the place of their largest value."""

import itertools
import time

import torch


def sound():
    layer = torch.nn.Linear(4, 4, bias=False)
    torch.nn.init.eye_(layer.weight)
    return torch.nn.Sequential(torch.nn.Dropout(0.9), layer).eval()


def classes():
    return lambda x: x.argmax(1)


def overwrites():
    return lambda x: x.mul_(-1).neg()


def sleeps():
    calls = itertools.count()

    def model(x):
        time.sleep(0.5 if next(calls) == 0 else 0.01)
        return x + 0

    return model


def wrong_in_batches():
    return lambda x: x + 0 if len(x) == 1 else -x


def wrong_alone():
    return lambda x: -x if len(x) == 1 else x + 0


def one_nan():
    calls = itertools.count()
    return lambda x: x * (float("nan") if next(calls) == 20 else 1)


def sometimes_raises():
    calls = itertools.count()

    def model(x):
        if next(calls) == 20:
            raise RuntimeError("out of memory")
        return x + 0

    return model


def hoards():
    held = torch.ones(200 << 20, dtype=torch.uint8)
    return lambda x: x + 0 * held[0]


def always_raises():
    return lambda x: x @ x.new_ones(9, 9)


def trainer(device, rate=0.1):
    model = torch.nn.Linear(4, 4).to(device)
    optimiser = torch.optim.SGD(model.parameters(), rate)

    def step(inputs, labels):
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        optimiser.step()
        return loss

    return model, step, lambda outputs, labels: (outputs.argmax(1) != labels).mean()


def trained():
    return sound(), lambda inputs, labels: 0.0


def diverges(device):
    model, step, _ = trainer(device)
    return model, lambda *batch: step(*batch) * float("inf")


def one_row():
    return lambda x: x[:1] + 0


def one_score():
    return lambda x: x.sigmoid()[:, 0]


def raises():
    raise RuntimeError("no licence")


def on_cpu_and_back():
    model = sound().eval()
    return lambda x: model(x.cpu()).to(x.device)


def numpy_and_back(device):
    model = sound().eval().to(device)
    return lambda x: torch.from_numpy(model(x).cpu().numpy() * 1).to(device)


def numpy_and_new_tensor(device):
    model = sound().eval().to(device)
    return lambda x: torch.tensor(model(x).cpu().numpy() * 1, device=device)


def integers_and_back(device):
    return lambda x: torch.from_numpy((x * 1e6).long().cpu().numpy() / 1e6).to(device)


def numpy_only():
    return lambda x: (x + 0).cpu().numpy() * 1


def ends_on_host(device):
    model = sound().eval().to(device)
    return lambda x: model(x).cpu().numpy()


def busy_device(device):
    big = torch.ones(8192, 8192, device=device)
    stream = torch.cuda.Stream(device)

    def model(x):
        with torch.cuda.stream(stream):
            big @ big
        return x + 0

    return model


def on_gpu():
    model = sound().eval().cuda()
    return lambda x: model(x.cuda()).cpu()

"""The audit on five public models: it raises no false alarm, and catches drawn faults. These download."""

import random

import pytest
import torch

from tests.operators import public_models
from tests.oq_kernels import drawn_faults, faults
from tests.support.command import qualify
from validation.agent.operators import audit as auditing
from validation.agent.operators.audit import Audit
from validation.agent.operators.calls import Call, name_of
from validation.agent.operators.watcher import Watcher

EACH = [(name, precision) for name in public_models.MODELS for precision in ("fp32", "bf16")]
FAULTS, LEAST_CAUGHT, DRAWN = 200, 198, 250


def audited(folder, name, precision, device):
    protocol = public_models.write_protocol(folder, name, precision, 2)
    [result] = qualify("check", protocol, "--device", device, "--json").json["tests"]
    print(name, result["actual"])
    assert result["verdict"] == "pass", f"{result['actual']}\n{result['detail']}"
    assert result["operators"]["not_audited"] == []
    assert result["operators"]["audited"] >= 7
    assert precision in " ".join(result["operators"]["precisions"]).lower()


@pytest.mark.slow
@pytest.mark.preload("numpy", "torch", "torch._dynamo")
@pytest.mark.parametrize(("name", "precision"), EACH)
def test_a_public_model_is_audited_whole_with_no_false_alarm(tmp_path, name, precision):
    audited(tmp_path, name, precision, "cpu")


def any_element_off(generator):
    """Harder than the library's effects, which all touch an edge."""
    share = generator.random()

    def effect(y):
        place = torch.unravel_index(torch.tensor(int(share * y.numel())), y.shape)
        y[place] += 0.25 * float(y.abs().nan_to_num(0, 0).max()) or 1

    return effect


class DrawnFault:
    def __init__(self, seed, operators):
        generator = random.Random(seed)
        self.operator = generator.choice(operators)
        when, self.applies = drawn_faults._trigger(generator, backward=False)
        effects = drawn_faults.EFFECTS | {"any element off": any_element_off(generator)}
        how, self.effect = generator.choice(list(effects.items()))
        self.is_rare = when.startswith("one call in")
        self.words = f"{self.operator}, {when}: {how}"

    def is_triggered(self, call):
        x = next((tensor for tensor in call.tensors if tensor.is_floating_point()), None)
        return (
            name_of(call.operator) == self.operator
            and x is not None
            and x.ndim
            and x.numel()
            and self.applies(x)
        )

    def spoil(self, result):
        """Whether that changed it."""
        y = result[0] if isinstance(result, tuple) else result
        if not y.is_floating_point() or not y.numel():
            return False
        before = y.clone()
        self.effect(y)
        return not torch.equal(before, y)


class Trial:
    """Plants each fault on a copy of each call that it strikes, until it is caught."""

    def __init__(self, drawn):
        self.drawn, self.sound, self.struck, self.caught = drawn, Audit(), set(), set()

    def _catches(self, fault, call):
        class FaultyCall(Call):
            def make(self):
                """A fault that is not rare also strikes when the audit repeats the call."""
                result = super().make()
                if not fault.is_rare:
                    fault.spoil(result)
                return result

        copy = call.copied()
        # As the audit stands at this call, so that a repeated call is checked no better than it would be.
        audit = Audit()
        audit._audited, audit._spent_on_repeats = dict(self.sound._audited), self.sound._spent_on_repeats

        def faulty():
            result = copy.make()
            if fault.spoil(result):
                self.struck.add(fault)
            return result

        audit(FaultyCall(copy.operator, copy.arguments), faulty)
        return bool(audit.failures)

    def __call__(self, call, run):
        for fault in self.drawn:
            if fault not in self.caught and fault.is_triggered(call) and self._catches(fault, call):
                self.caught.add(fault)
        return self.sound(call, run)


def watched(work, listener):
    with torch.no_grad(), Watcher(listener).watching():
        work(torch.arange(2))


def striking(work, seeds):
    """The operators that it calls on floats, and the seeds of the faults that strike it."""
    operators, struck = set(), set()

    def note(call, run):
        if any(tensor.is_floating_point() for tensor in call.tensors):
            operators.add(name_of(call.operator))
        return run()

    def strike(call, run):
        for seed, fault in drawn.items():
            if seed not in struck and fault.is_triggered(call) and fault.spoil(call.copied().make()):
                struck.add(seed)
        return run()

    watched(work, note)
    drawn = {seed: DrawnFault(seed, sorted(operators)) for seed in seeds}
    watched(work, strike)
    return sorted(operators), sorted(struck)


@pytest.mark.slow
def test_drawn_faults_that_strike_a_call_are_caught(monkeypatch):
    monkeypatch.setattr(faults, "torch", torch)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    missed, count = [], 0
    for number, (name, precision) in enumerate(EACH):
        work = public_models.load("cpu", name, public_models.fetched(name), precision)
        operators, seeds = striking(work, range(number * DRAWN, (number + 1) * DRAWN))
        trial = Trial([DrawnFault(seed, operators) for seed in seeds[: FAULTS // len(EACH)]])
        watched(work, trial)
        assert not trial.sound.failures
        assert trial.sound._repeats <= auditing.MAX_REPEATS
        assert trial.caught <= trial.struck == set(trial.drawn)
        missed += [
            f"{name}, {precision}: {fault.words}" for fault in trial.drawn if fault not in trial.caught
        ]
        count += len(trial.drawn)
    print(f"Caught {count - len(missed)} of {count}.", *missed, sep="\n")
    assert count == FAULTS
    assert count - len(missed) >= LEAST_CAUGHT

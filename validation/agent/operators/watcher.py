"""Shows a listener each call that computes, as a workload makes it at torch's dispatcher."""

from __future__ import annotations

import contextlib
import functools
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from ..models.split import uncompiled
from .calls import Call, kernel_of, name_of, storage_of, tensors_in
from .operands import is_plain
from .references import REFERENCES

Listener = Callable[[Call, Callable[[], Any]], Any]  # makes the call, and returns its result

_ALLOCATES = re.compile(r"(new_)?empty")
_NO_ARITHMETIC = re.compile(
    r"(lift_fresh|detach_?|_unsafe_view|unsafe_split\w*|_?pin_memory|set_|resize_\w*|record_stream|is_\w+|sym_\w+"
    r"|_local_scalar_dense|_assert\w+|_fused_sdp_choice|_nested_tensor_from_mask_left_aligned|_has_\w+"
    r"|_use_cudnn\w+|_linalg_check_errors|(profiler|prim)::\w+)$"
)
_READS_NO_VALUES = re.compile(r"new_|\w+_like$")
# These do their arithmetic through further calls, which are then the ones to audit.
_CONTAINERS = ("_transformer_encoder_layer_fwd", "_native_multi_head_attention")
_COMPOSITE = "CompositeImplicitAutograd"
_FOR_ANY_DEVICE = ("CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional")


@functools.cache
def _first_kernel(operator: Any, device: str) -> str | None:
    """The dispatch key of the kernel that runs on a device's dense tensors."""
    for key in (device.upper(), *_FOR_ANY_DEVICE, _COMPOSITE):
        with contextlib.suppress(RuntimeError):
            if torch._C._dispatch_has_kernel_for_dispatch_key(operator.name(), key):
                return key
    return None


@functools.cache
def _computes(operator: Any) -> bool:
    changes_view = torch.Tag.inplace_view in operator.tags
    return not (operator.is_view or changes_view or _NO_ARITHMETIC.match(name_of(operator)))


def is_custom(operator: Any) -> bool:
    return "::" in name_of(operator)


class Watcher:
    """`opens_unaudited` also shows the calls within each of torch's operators that has no reference."""

    def __init__(self, listener: Listener, *, opens_unaudited: bool = False) -> None:
        self.listener, self._opens_unaudited = listener, opens_unaudited
        self.unopened: set[str] = set()  # operators whose own calls could not be watched
        self.filled_elsewhere = False  # memory was allocated, and read though no call had written it
        self._unwritten: set[int] = set()
        self._mode: Any = None

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        def dispatch(_: Any, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            if any(kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__ for kind in types):
                return NotImplemented  # the subclass then turns it into calls on ordinary tensors
            return self._dispatch(operator, args, kwargs or {})

        # Set after the class exists, or torch would import its compiler, which takes seconds.
        mode: Any = type("Watch", (TorchDispatchMode,), {"supports_higher_order_operators": True})
        compiler = sys.modules.get("torch._dynamo")
        mode.__torch_dispatch__ = compiler.disable(dispatch) if compiler else dispatch
        self._mode = mode
        with uncompiled(), mode():
            yield

    def _opened(self, operator: Any, key: str, args: Any, kwargs: dict[str, Any]) -> Any:
        """Runs the operator's kernel, and watches the calls that it makes."""
        with self._mode():
            return operator._op_dk(getattr(torch._C.DispatchKey, key), *args, **kwargs)

    def _dispatch(self, operator: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        run = functools.partial(operator, *args, **kwargs)
        if not hasattr(operator, "_schema"):  # such as torch.cond, which takes functions
            self.unopened.add(operator.name())
            return run()
        call, name = Call.of(operator, args, kwargs), name_of(operator)
        given = call.tensors
        dense = all(is_plain(tensor) and not tensor.is_quantized for tensor in given)
        device = next((tensor.device.type for tensor in given if tensor.device.type != "cpu"), "cpu")
        key = _first_kernel(operator, device) if dense else None
        # Under inference_mode such as `linear` arrive whole. Otherwise autograd has taken them apart.
        if key and (key == _COMPOSITE or name in _CONTAINERS):
            return self._opened(operator, key, args, kwargs)
        if _ALLOCATES.match(name):
            result = run()
            self._unwritten |= self._storages([result])
            return result
        if not _computes(operator):
            result = run()
            self._unwritten -= self._storages([result]) if name == "lift_fresh" else set()
            return result
        opens = is_custom(operator) or (self._opens_unaudited and kernel_of(operator) not in REFERENCES)
        if opens and key and given:
            run = functools.partial(self._opened, operator, key, args, kwargs)
        elif name in _CONTAINERS or (is_custom(operator) and not name.startswith("quantized::")):
            self.unopened.add(name)
        return self._heard(call, run)

    def _heard(self, call: Call, run: Callable[[], Any]) -> Any:
        self._unwritten -= self._storages(call.written)
        read = self._unwritten and not _READS_NO_VALUES.match(name_of(call.operator))
        elsewhere = self.filled_elsewhere or bool(read and self._unwritten & self._storages(call.tensors))
        result = self.listener(call, run)
        self._unwritten -= self._storages(result)
        self.filled_elsewhere = elsewhere  # what a custom operator does within is named with that operator
        return result

    @staticmethod
    def _storages(value: Any) -> set[int]:
        return {storage_of(tensor) for tensor in tensors_in(value) if is_plain(tensor) and tensor.numel()}

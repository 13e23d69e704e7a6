"""One traced pass over a workload's samples. It has a process of its own, and decides no verdict."""

from __future__ import annotations

import ast
import builtins
import functools
import locale
import math
import os
import platform
import sys
import time
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

from ...portable.errors import NotMeasuredError
from ...portable.trace_format import Role
from ..context import Context
from ..entry import is_own
from ..models import sources
from ..models.command import CommandSource
from ..models.data import Batch, Samples, load_samples
from ..models.outputs import Outputs
from ..models.recording import Recorder
from ..models.reference import send_recording
from ..models.source_base import Source, StagedPipeline
from ..probes.distributions import installed
from ..watching.states import short
from .onnx_nodes import NodeTracer
from .scripts import TracedScript
from .sites import TRACER, Site, SourceRewriter
from .torch_layers import LayerTracer
from .tracer import TooManyPlaces, Tracer

Data = dict[str, Any]
# Samples are fingerprinted in blocks of whole batches.
MAX_BLOCKS, FEWEST_SAMPLES = 32, 32
MAX_SECONDS, MAX_FINGERPRINTS = 60, 100_000


def _rewrite_own_code(context: Context, tracer: Tracer) -> None:
    """From here on, each of the user's files is rewritten as it is imported."""
    loader: Any = SourceFileLoader
    compile_source, get_code = loader.source_to_code, loader.get_code

    def source_to_code(self: Any, data: bytes, path: str, *args: Any, **kwargs: Any) -> Any:
        if not is_own(str(path), context.code_folders):
            return compile_source(self, data, path, *args, **kwargs)
        name = "/".join(Path(path).parts[-2:]) if Path(path).stem == "__init__" else Path(path).name
        tree = SourceRewriter(tracer.table, name).rewrite(ast.parse(data, path))
        return compile(tree, path, "exec", dont_inherit=True)

    def get_fresh_code(self: Any, name: str) -> Any:
        """Bytecode is neither read nor written."""
        if is_own(self.path, context.code_folders):
            return self.source_to_code(Path(self.path).read_bytes(), self.path)
        return get_code(self, name)

    setattr(builtins, TRACER, tracer)
    loader.source_to_code, loader.get_code = source_to_code, get_fresh_code


class TracedWorkload:
    def __init__(self, context: Context, model: Data, samples: Samples, tolerance: float) -> None:
        self.tracer = tracer = Tracer()
        self.layers, self.nodes = LayerTracer(tracer), NodeTracer(tracer, tolerance)
        self._output = Site("output", Role.OUTPUT)
        tracer.on_call = self._follow_imports
        os.environ["TORCHDYNAMO_DISABLE"] = "1"  # a compiled model has no layers to see
        _rewrite_own_code(context, tracer)
        self._loading = tracer.enter(Site("load", Role.CALL))
        self.source: Source = sources.load(context, model, samples)
        tracer.leave(self._loading.site)
        if isinstance(self.source, CommandSource):
            self.source = TracedScript(context, self.source.words, tracer)
            self.source.ignore = model.get("ignore", ())
        self._trace_steps()

    def _follow_imports(self) -> None:
        self.layers.install()
        self.nodes.install()

    def _traced(self, function: Any, site: Site) -> Any:
        def call(value: Any) -> Any:
            return self.tracer.step(site, function, functools.partial(function, value))

        return call

    def _trace_steps(self) -> None:
        """Those that the agent calls, where no code of the user's does."""
        source: Any = self.source
        if isinstance(stages := getattr(source, "model", None), StagedPipeline):
            for name, stage in stages.stages.items():
                site = Site(f"stage {name}", Role.CALL, name=f"the stage {name}", is_result=True)
                stages.stages[name] = self._traced(stage, site)
        reads_images = getattr(source, "reads_images", False)
        if reads_images:
            site = Site("images", Role.CALL, name="the decoding of the images", package="PIL", is_result=True)
            source.images = self._traced(source.images, site)
        if hasattr(source, "encoded"):
            name = "the image processor" if reads_images else "the tokenizer"
            site = Site("encoded", Role.CALL, name=name, package="transformers", is_argument=True)
            source.encoded = self._traced(source.encoded, site)

    def outputs(self, batch: Batch) -> Outputs:
        self._follow_imports()
        self.tracer.next_batch()
        call = self.tracer.enter(self._output, getattr(self.source, "model", None))
        call.place.sources |= self._loading.results
        outputs = self.source.outputs(batch)
        self.tracer.leave(self._output)
        self.tracer.note(call.place, [outputs.values, outputs.stated or [], outputs.rest or []])
        return outputs


def _even_blocks(count: int, batch_size: int) -> list[list[int]]:
    size = batch_size * math.ceil(max(FEWEST_SAMPLES, count / MAX_BLOCKS) / batch_size)
    return [[start, min(start + size, count)] for start in range(0, count, size)]


def _setting(context: Context, files: list[str]) -> Data:
    """What may explain a difference, besides the code."""
    imported = {name.partition(".")[0] for name in sys.modules}
    packages = list(reversed(installed()))  # the first of a name counts
    providers: dict[str, list[str]] = {}
    for package in packages:
        for module in package.modules & imported:
            providers.setdefault(module, []).append(package.name)
    digests: dict[str, list[str]] = {}
    for name in files:
        for member, digest in context.digests(name).items():
            digests.setdefault(f"{Path(name).name}/{member}".rstrip("/"), []).append(digest)
    return {
        "python": platform.python_version(),
        "versions": {package.name: package.version for package in packages},
        "providers": providers,
        "files": {name: short(" ".join(sorted(own))) for name, own in digests.items()},
        "time_zone": "/".join(dict.fromkeys(time.tzname)),
        "locale": locale.setlocale(locale.LC_CTYPE),
        "device": context.device.partition(":")[0],
    }


def trace(
    context: Context,
    model: Data,
    data: Data,
    files: list[str],
    batch_size: int,
    tolerance: float,
    blocks: list[list[int]] | None,
    suspect_blocks: list[int],
) -> Data:
    """Traces the `blocks` of rows that the reference did or, for a reference, what there is time for.

    It sends the outputs of those rows ahead of its result. `files` are the model's.
    """
    samples, recorder = load_samples(context, data, stored=True), Recorder()
    planned = blocks or _even_blocks(len(samples), batch_size)
    traced: list[list[int]] = []
    try:
        workload = TracedWorkload(context, model, samples, tolerance)
        fingerprints, started = [workload.tracer.finish_block()], time.monotonic()
        for number, (start, stop) in enumerate(planned):
            workload.nodes.checks_optimiser = number in suspect_blocks
            deadline = started + MAX_SECONDS * (number + 1) / len(planned)
            for first in range(start, stop, batch_size):
                last = min(first + batch_size, stop)
                recorder.add(workload.outputs(samples.take(range(first, last))))
                context.tell({"done": number / len(planned), "at": samples.place([first])})
                if not blocks and time.monotonic() > deadline:
                    break
            traced.append([start, last])
            fingerprints.append(workload.tracer.finish_block())
            is_spent = time.monotonic() > started + 2 * MAX_SECONDS
            if not blocks and (is_spent or sum(map(len, fingerprints)) > MAX_FINGERPRINTS):
                break
    except TooManyPlaces:
        raise NotMeasuredError("It has too many steps to be traced.") from None
    recording = recorder.finished()
    recording.samples = samples.digests[[row for start, stop in traced for row in range(start, stop)]]
    send_recording(context, recording, narrow=False)
    context.code_folders.clear()  # the pass that counts has refused any module that is not frozen
    described = {"blocks": traced, "fingerprints": fingerprints, "setting": _setting(context, files)}
    return described | workload.tracer.graph()

"""An encoder with 8-bit matrix products, run by ONNX Runtime.

Its `Graph` is traced from `Network`, which takes PyTorch, or comes with HEARSAY. Its weights are
converted from the checkpoint by NumPy alone.
"""

import errno
import sys
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
import platformdirs

from hearsay_core import store
from hearsay_core.errors import require
from hearsay_core.features import architectures
from hearsay_core.features.encoder import INT8_VERSION, Encoder, Tap
from hearsay_core.features.int8.graph import Graph
from hearsay_core.features.int8.sources import read_tensors

SHIPPED = Path(__file__).with_name("graphs")
_CONVERTED = "converted.onnx"


def folder() -> Path:
    """Return where converted encoders are kept."""
    return platformdirs.user_cache_path("hearsay") / "encoders"


def graph_key(encoder: Encoder, taps: Collection[Tap]) -> str:
    """Name a graph. That of a hub's checkpoint has the same name on every machine."""
    stamps = [(file, store.stamp(file)) for file in encoder.files()]
    source = stamps or (encoder.name, encoder.located(Path()).revision)
    raised = {name: number for name, number in architectures.versions().items() if number > 1}
    return store.key(source, sorted(taps), INT8_VERSION, raised)


class Quantised:
    """Maps waves to activations as `Network` does, on the processor."""

    def __init__(self, encoder: Encoder, taps: Collection[Tap]) -> None:
        self._taps = sorted(taps)
        key = graph_key(encoder, taps)
        try:
            self._load(encoder, key, folder() / key)
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EROFS):
                raise
            with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:  # A read-only home.
                self._load(encoder, key, Path(scratch, key))

    def _load(self, encoder: Encoder, key: str, place: Path) -> None:
        graph = Graph.find(SHIPPED / key) or Graph.find(place / "graph")
        if graph is None or not _is_converted(graph, place):
            with store.lock(place):  # Another process may be at it, and leave nothing to do.
                graph = graph or Graph.find(place / "graph") or _trace(encoder, self._taps, place)
                _convert(encoder, graph, place)
        self._architecture = architectures.from_config(graph.config)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            place / _CONVERTED, options, providers=["CPUExecutionProvider"]
        )

    def __call__(self, wave: np.ndarray) -> dict[Tap, np.ndarray]:
        """One wave a run, since the 8-bit scale is set by the largest value in the whole input."""
        inputs = self._architecture.inputs(wave[None])
        pieces = [self._session.run(None, {"input": piece}) for piece in inputs]
        return {
            tap: np.concatenate([outputs[position][0] for outputs in pieces])
            for position, tap in enumerate(self._taps)
        }


def _trace(encoder: Encoder, taps: list[Tap], place: Path) -> Graph:
    require("torch", "transformers", "onnx")
    from hearsay_core.features.int8.tracing import trace

    print(f"Converting {encoder.name} to int8. This happens once.", file=sys.stderr)
    graph = trace(encoder, taps)
    graph.save(place / "graph")
    return graph


def _is_converted(graph: Graph, place: Path) -> bool:
    file = place / _CONVERTED
    is_there = file.is_file() and file.read_bytes() == graph.onnx
    return is_there and all(weight.is_in(place) for weight in graph.weights)


def _convert(encoder: Encoder, graph: Graph, place: Path) -> None:
    """Write whatever is missing or damaged, a tensor at a time, so that a killed run resumes."""
    lacking = [weight for weight in graph.weights if not weight.is_in(place)]
    for tensor, values in read_tensors(encoder, {weight.tensor for weight in lacking}):
        for weight in (one for one in lacking if one.tensor == tensor):
            with store.atomic(place / weight.file) as partial:
                partial.write_bytes(weight.convert(values))
    # ONNX Runtime looks for the weights beside the graph's own file.
    with store.atomic(place / _CONVERTED) as partial:
        partial.write_bytes(graph.onnx)

"""Trace `Network` into an int8 graph, and take out every weight that the checkpoint can supply."""

import hashlib
import json
import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime.quantization import quant_utils, quantize_dynamic
from torch import nn

from hearsay_core.audio import RATE
from hearsay_core.features.encoder import Encoder, Tap
from hearsay_core.features.int8.graph import Graph, Tensor, Weight
from hearsay_core.features.network import Network

_DTYPES = {"F32": "float32", "F16": "float16"}


def trace(encoder: Encoder, taps: list[Tap]) -> Graph:
    """Make a graph whose outputs are the taps, in order."""
    network = Network(encoder, taps, for_int8=True).requires_grad_(False)
    model = _quantised(network, taps)
    weights = _take_out_weights(model.graph, encoder.checkpoint_folder())
    return Graph(model.SerializeToString(), network.architecture.config, weights)


def _quantised(network: Network, taps: list[Tap]) -> onnx.ModelProto:
    architecture = network.architecture
    samples = min(RATE, architecture.most_samples or RATE)
    example = torch.from_numpy(architecture.front_end(np.ones((1, samples), np.float32)))
    with TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        file = Path(scratch, "graph.onnx")
        torch.onnx.export(
            _Traceable(network, taps).eval(),
            (example,),
            file,
            input_names=["input"],
            dynamic_axes={"input": {architecture.time_axis: "time"}},
            dynamo=False,
        )
        traced = onnx.load(file)
        quant_utils.add_pre_process_metadata(traced)  # Silences its advice to pre-process.
        # A node is named by the path of its module, as in "/body/encoder/layers.0/ffn1/MatMul".
        exact = set(architecture.never_quantised)
        excluded = [node.name for node in traced.graph.node if exact & set(node.name.split("/"))]
        quantize_dynamic(
            traced, file, ["MatMul"], per_channel=True, reduce_range=True, nodes_to_exclude=excluded
        )
        return onnx.load(file)


def _take_out_weights(graph: onnx.GraphProto, checkpoint: Path) -> list[Weight]:
    """Tracing loses most weights' names, so they are found by their bytes."""
    held: dict[tuple[int, int], list[list[onnx.TensorProto]]] = defaultdict(list)
    by_name = {one.name: one for one in graph.initializer}
    for name, initializer in by_name.items():
        scales = by_name.get(name.removesuffix("_quantized") + "_scale")
        parts = [scales, initializer] if name.endswith("_quantized") and scales else [initializer]
        content = b"".join(onnx.numpy_helper.to_array(part).tobytes() for part in parts)
        held[len(content), zlib.crc32(content)].append(parts)
    weights: list[Weight] = []
    for tensor, values in _tensors(
        checkpoint, {int(np.prod(one.dims)) for one in by_name.values()}
    ):
        if not _may_be_held(values, held):
            continue
        for form in ("plain", "transposed", "int8") if values.ndim > 1 else ("plain",):
            weight = Weight.model_validate(
                {"tensor": tensor, "file": f"{len(weights)}.bin", "form": form}
            )
            content = weight.convert(values)
            if users := held.pop((len(content), zlib.crc32(content)), None):
                weights.append(weight.model_copy(update={"crc32": zlib.crc32(content)}))
                for parts in users:
                    _point_to(weight.file, parts)
    return weights


def _may_be_held(values: np.ndarray, held: dict[tuple[int, int], Any]) -> bool:
    sizes = {size for size, _ in held}
    return values.nbytes in sizes or values.size + 4 * len(values) in sizes


def _tensors(checkpoint: Path, sizes: set[int]) -> Iterator[tuple[Tensor, np.ndarray]]:
    """Yield the tensors with so many values, from files laid out as safetensors' README says."""
    for path in sorted(checkpoint.glob("*.safetensors")):
        with path.open("rb") as file:
            header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            base = file.tell()
            for entry in header.values():
                shape = entry.get("shape")
                if entry.get("dtype") in _DTYPES and shape and int(np.prod(shape)) in sizes:
                    start, stop = (base + offset for offset in entry["data_offsets"])
                    file.seek(start)
                    content = file.read(stop - start)
                    found = {"dtype": _DTYPES[entry["dtype"]], "shape": shape, "file": path.name}
                    found |= {"start": start, "stop": stop}
                    found["sha256"] = hashlib.sha256(content).hexdigest()
                    tensor = Tensor.model_validate(found)
                    yield tensor, tensor.values(content)


def _point_to(file: str, parts: list[onnx.TensorProto]) -> None:
    offset = 0
    for part in parts:
        length = onnx.numpy_helper.to_array(part).nbytes
        for field in ("raw_data", "float_data", "int32_data"):
            part.ClearField(field)
        part.data_location = onnx.TensorProto.EXTERNAL
        for key, value in {"location": file, "offset": offset, "length": length}.items():
            part.external_data.add(key=key, value=str(value))
        offset += length


class _Traceable(nn.Module):
    """Returns a list in the order of the taps, since an ONNX graph cannot return a dict."""

    def __init__(self, network: nn.Module, taps: list[Tap]) -> None:
        super().__init__()
        self.network: Any = network
        self.taps = taps

    def forward(self, inputs: torch.Tensor) -> list[torch.Tensor]:
        found = self.network.encode(inputs)
        return [found[tap] for tap in self.taps]

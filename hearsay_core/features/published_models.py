"""Load a published detector, from each of the forms that it may come in."""

import json
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hearsay_core.errors import HearsayError
from hearsay_core.features import device
from hearsay_core.features.encoder import Encoder
from hearsay_core.features.user_code import load_class

_BATCH_SAMPLES = {"cpu": 200_000, "cuda": 6_400_000, "mps": 1_600_000}


class Model(NamedTuple):
    """A loaded detector."""

    run: Callable[[Sequence[np.ndarray]], Sequence[np.ndarray]]
    """Maps windows to each one's outputs."""
    labels: Sequence[str] = ()
    """What it calls its outputs, in order, if it says."""


def from_onnx(path: str) -> Model:
    """Load a graph that takes (samples), (1, samples) or (1, 1, samples)."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Callers run a thread a core.
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    inputs = session.get_inputs()
    if len(inputs) != 1:
        raise HearsayError(f"it has {len(inputs)} inputs. Wrap it in a Python class.")
    shape = [1] * (len(inputs[0].shape) - 1) + [-1]

    def run(windows: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [session.run(None, {inputs[0].name: one.reshape(shape)})[0] for one in windows]

    written = session.get_modelmeta().custom_metadata_map.get("id2label", "{}")
    return Model(run, _in_order(json.loads(written)))


def from_transformers(checkpoint: Encoder, rate: int, trust_remote_code: bool) -> Model:
    """Load an audio classifier, behind its own feature extractor."""
    import torch
    import transformers

    transformers.logging.disable_progress_bar()
    # The folder of a download holds no code, so trusted code is left to transformers to fetch.
    source = checkpoint.name if trust_remote_code else checkpoint.checkpoint_folder()
    options = {"revision": checkpoint.revision, "trust_remote_code": trust_remote_code}
    network, report = transformers.AutoModelForAudioClassification.from_pretrained(
        source, use_safetensors=True, dtype="float32", output_loading_info=True, **options
    )
    missing = report["missing_keys"]
    if missing:  # They would be filled at random.
        raise HearsayError(f"it lacks the weights {min(missing)}, so it is no trained classifier.")
    extractor = transformers.AutoFeatureExtractor.from_pretrained(source, **options)
    if extractor.sampling_rate != rate:
        raise HearsayError(f"it wants 'sample_rate: {extractor.sampling_rate}', not {rate}.")

    def logits(batch: Sequence[Mapping[str, np.ndarray]]) -> Any:
        inputs = {name: _padded([one[name][0] for one in batch]) for name in batch[0]}
        on_device = {
            name: torch.from_numpy(one).to(device.chosen()) for name, one in inputs.items()
        }
        return network(**on_device).logits

    batched = _Batched(network, logits)
    # Only on a GPU does a batch repay the padding, and only a masked model ignores it.
    may_pad = device.kind() != "cpu" and getattr(network.config, "feat_extract_norm", "") == "layer"

    def run(windows: Sequence[np.ndarray]) -> list[np.ndarray]:
        inputs = [extractor(one, sampling_rate=rate, return_tensors="np") for one in windows]
        kinds = [
            "padded" if may_pad and "attention_mask" in one else next(iter(one.values())).shape
            for one in inputs
        ]
        return batched(inputs, kinds, [next(iter(one.values())).size for one in inputs])

    return Model(run, _in_order(network.config.id2label))


def from_class(address: str, checkpoint: Encoder | None, arguments: Mapping[str, Any]) -> Model:
    """Make ``Class()``, or ``Class.from_pretrained(folder)`` where there is a checkpoint."""
    kind = load_class(address)
    if checkpoint:
        model = kind.from_pretrained(str(checkpoint.checkpoint_folder()), **arguments)
    else:
        model = kind(**arguments)
    labels = _in_order(getattr(model, "id2label", {})) or list(getattr(model, "labels", ()))
    # A class that uses torch has imported it by now; the others need not wait for it.
    torch = sys.modules.get("torch")
    if not (torch and isinstance(model, torch.nn.Module)):
        return Model(lambda windows: [model(window[None]) for window in windows], labels)
    batched = _Batched(
        model, lambda batch: model(torch.tensor(np.stack(batch), device=device.chosen()))
    )

    def run(windows: Sequence[np.ndarray]) -> list[np.ndarray]:
        lengths = list(map(len, windows))
        return batched(windows, lengths, lengths)

    return Model(run, labels)


def stated_rate(checkpoint: Encoder) -> int | None:
    """Return the sample rate that a checkpoint's feature extractor asks for."""
    file = Path(checkpoint.checkpoint_folder(), "preprocessor_config.json")
    return json.loads(file.read_bytes()).get("sampling_rate") if file.is_file() else None


class _Batched:
    """Runs a torch module on several inputs at once, if it gives each what it gives it alone."""

    def __init__(self, network: Any, forward: Callable[[Sequence[Any]], Any]) -> None:
        device.call(lambda: network.to(device.chosen()).eval())
        self._forward = forward
        self._takes_batches: bool | None = None
        self._checking = threading.Lock()

    def __call__(
        self, inputs: Sequence[Any], kinds: Sequence[Hashable], sizes: Sequence[int]
    ) -> list[np.ndarray]:
        """Inputs of one of the ``kinds`` may share a batch."""
        groups = defaultdict(list)
        for place in sorted(range(len(inputs)), key=sizes.__getitem__):
            groups[kinds[place]].append(place)
        found: dict[int, np.ndarray] = {}
        for places in groups.values():
            group = [inputs[place] for place in places]
            size = max(1, _BATCH_SAMPLES[device.kind()] // sizes[places[-1]])
            if min(size, len(group)) > 1 and not self._is_safe([group[0], group[-1]]):
                size = 1
            found.update(zip(places, device.in_batches(self._run, group, size), strict=True))
        return [found[place] for place in range(len(inputs))]

    def _is_safe(self, pair: Sequence[Any]) -> bool:
        with self._checking:
            if self._takes_batches is None:
                alone = np.array(device.in_batches(self._run, pair, 1))
                try:
                    together = np.array(device.in_batches(self._run, pair, 2))
                    self._takes_batches = np.allclose(together, alone, rtol=2e-3, atol=2e-3)
                except Exception:  # A user's module may fail on a batch in any way.
                    self._takes_batches = False
            return self._takes_batches

    def _run(self, batch: Sequence[Any]) -> list[np.ndarray]:
        import torch

        with torch.inference_mode():
            return list(self._forward(batch).float().cpu().numpy().reshape(len(batch), -1))


def _padded(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Stack arrays, after adding zeros to the end of the shorter ones' first axis."""
    stacked = np.zeros((len(arrays), *max(one.shape for one in arrays)), arrays[0].dtype)
    for row, array in zip(stacked, arrays, strict=True):
        row[: len(array)] = array
    return stacked


def _in_order(id2label: Mapping[Any, str]) -> list[str]:
    return [id2label[number] for number in sorted(id2label, key=int)]

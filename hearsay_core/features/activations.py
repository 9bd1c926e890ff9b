"""Run a frozen encoder over waves, in the batches and the precision that suit the device."""

import threading
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np
import torch
from torch import Tensor, nn

from hearsay_core.audio import RATE
from hearsay_core.features.encoder import Encoder, Tap
from hearsay_core.features.quantised import Quantised

_STEP = 320
"""Samples between two frames, in every family."""
_BATCH_SECONDS = {"cpu": 4, "cuda": 400, "mps": 100}
"""Larger batches only spill a processor's cache."""
_loading = threading.Lock()


def best_device() -> torch.device:
    """Return CUDA or MPS where present."""
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def activations(
    encoder: Encoder, taps: Collection[Tap], waves: Sequence[np.ndarray]
) -> Iterator[tuple[int, dict[Tap, Tensor]]]:
    """Yield each wave's index and its (frames, units) activations.

    A batch holds waves of one length, so nothing is padded and no wave sees its batch-mates.
    """
    device = torch.device("cpu") if encoder.precision == "int8" else best_device()
    reduced = _takes_bfloat16(encoder, device)
    # Callers run a thread a core, which is faster than splitting each product between cores.
    torch.set_num_threads(1)
    with _loading:
        saved = tuple(file.stat().st_ctime_ns for file in encoder.files())
        network = _frozen(encoder, saved, frozenset(taps), device, reduced)
    lengths = [max(2, len(wave) // _STEP) * _STEP for wave in waves]
    by_length = sorted(range(len(waves)), key=lengths.__getitem__)
    for length, bucket in groupby(by_length, lengths.__getitem__):
        waiting, size = list(bucket), max(1, _BATCH_SECONDS[device.type] * RATE // length)
        while batch := waiting[:size]:
            samples = torch.from_numpy(np.stack([np.resize(waves[n], length) for n in batch]))
            try:
                with torch.inference_mode(), torch.autocast(device.type, torch.bfloat16, reduced):
                    found = network(samples.to(device))
            except torch.OutOfMemoryError:
                if not (size := len(batch) // 2):
                    raise
                continue
            del waiting[:size]
            for row, index in enumerate(batch):
                yield index, {tap: value[row] for tap, value in found.items()}


def _takes_bfloat16(encoder: Encoder, device: torch.device) -> bool:
    if encoder.precision != "auto":
        return encoder.precision == "bfloat16"
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@lru_cache(maxsize=6)
def _frozen(
    encoder: Encoder, saved: Hashable, taps: frozenset[Tap], device: torch.device, reduced: bool
) -> Callable[[Tensor], dict[Tap, Tensor]]:
    """``saved`` keeps a running kernel from reusing a checkpoint that was since overwritten."""
    if encoder.precision == "int8":
        return Quantised(encoder, taps)
    from hearsay_core.features.network import Network

    network = Network(encoder, taps).requires_grad_(False).to(device)
    for module in network.modules():
        if reduced and isinstance(module, nn.Linear):
            module.to(torch.bfloat16)  # Autocast would convert the weights on every call.
    return network

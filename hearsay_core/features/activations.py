"""Run a frozen encoder over waves, in the batches and the precision that suit the device."""

import threading
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache, partial
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from hearsay_core import store
from hearsay_core.audio import RATE
from hearsay_core.features import device
from hearsay_core.features.architectures import FRAME_SAMPLES
from hearsay_core.features.encoder import Encoder, Tap
from hearsay_core.features.int8 import Quantised

if TYPE_CHECKING:
    from hearsay_core.features.network import Network

_BATCH_SECONDS = {"cpu": 4, "cuda": 400, "mps": 100}
"""Larger batches only spill a processor's cache."""
_loading_int8, _loading_network = threading.Lock(), threading.Lock()


def activations(
    encoder: Encoder, taps: Collection[Tap], waves: Sequence[np.ndarray]
) -> Iterator[tuple[int, dict[Tap, np.ndarray]]]:
    """Yield each wave's index and its (frames, units) activations.

    A batch holds waves of one length, so nothing is padded and no wave affects another.
    """
    # The stamps make a running kernel load an overwritten checkpoint again.
    identity = encoder, frozenset(taps), tuple(map(store.stamp, encoder.files()))
    whole = [np.resize(one, max(2, len(one) // FRAME_SAMPLES) * FRAME_SAMPLES) for one in waves]
    if encoder.precision == "int8":
        with _loading_int8:
            quantised = _quantised(*identity)
        yield from enumerate(map(quantised, whole))
        return

    def load() -> "Network":
        with _loading_network:
            return _network(*identity, device.chosen())

    network = device.call(load)
    run = partial(_run, network, encoder.concrete_precision == "bfloat16")
    by_length = sorted(range(len(whole)), key=lambda index: len(whole[index]))
    for length, group in groupby(by_length, lambda index: len(whole[index])):
        indices, size = list(group), max(1, _BATCH_SECONDS[device.kind()] * RATE // length)
        for batch in (indices[first : first + size] for first in range(0, len(indices), size)):
            inputs = [network.architecture.inputs(whole[index][None]) for index in batch]
            yield from zip(batch, device.in_batches(run, inputs, size), strict=True)


def _run(
    network: "Network", in_bfloat16: bool, inputs: Sequence[list[np.ndarray]]
) -> list[dict[Tap, np.ndarray]]:
    import torch

    pieces = [np.concatenate(piece) for piece in zip(*inputs, strict=True)]
    with torch.inference_mode(), torch.autocast(device.kind(), torch.bfloat16, enabled=in_bfloat16):
        found = {tap: value.cpu().numpy() for tap, value in network.encode_pieces(pieces).items()}
    return [{tap: value[row] for tap, value in found.items()} for row in range(len(inputs))]


@lru_cache(maxsize=6)
def _quantised(encoder: Encoder, taps: frozenset[Tap], stamps: tuple[str, ...]) -> Quantised:
    return Quantised(encoder, taps)


@lru_cache(maxsize=6)
def _network(
    encoder: Encoder, taps: frozenset[Tap], stamps: tuple[str, ...], on_device: str
) -> "Network":
    import torch

    from hearsay_core.features.network import Network

    network = Network(encoder, taps).requires_grad_(False).to(on_device)
    if encoder.concrete_precision == "bfloat16":
        for module in network.modules():
            if isinstance(module, torch.nn.Linear):
                module.to(torch.bfloat16)  # Autocast would convert the weights on every call.
    return network

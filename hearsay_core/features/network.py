"""Run a speech encoder only as far as the activations that are wanted."""

import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from torch import Tensor, nn

from hearsay_core.errors import HearsayError
from hearsay_core.features import architectures
from hearsay_core.features.architectures import Activations, Architecture
from hearsay_core.features.encoder import Encoder, Tap


class Network(nn.Module):
    """An encoder that returns the activations at its taps, and stops after the last."""

    def __init__(self, encoder: Encoder, taps: Collection[Tap], *, for_int8: bool = False) -> None:
        super().__init__()
        depth = max((number for place, number in taps if place != "conv"), default=0)
        self.architecture = architectures.of(encoder)
        self.body = _load(encoder, self.architecture, depth)
        if for_int8:
            self.body = self.architecture.body_for_int8(self.body)
        self.taps = set(taps)
        self._this_thread = threading.local()
        modules = self.architecture.tap_modules(self.body)
        for tap in self.taps:
            if tap not in modules:
                raise HearsayError(f"{encoder.name} has no {tap[0]} activations number {tap[1]}.")
            modules[tap].register_forward_hook(partial(self._collect, tap))
        self.eval()

    def forward(self, waves: Tensor) -> Activations:
        """Map waves of one length to a (waves, frames, units) tensor for each tap."""
        return self.encode_pieces(self.architecture.inputs(waves.cpu().numpy()))

    def encode_pieces(self, pieces: Sequence[np.ndarray]) -> Activations:
        """Do the same from the architecture's `inputs`, and join the pieces' frames."""
        device = next(self.parameters()).device
        found = [self.encode(torch.from_numpy(piece).to(device)) for piece in pieces]
        return {tap: torch.cat([piece[tap] for piece in found], dim=1) for tap in self.taps}

    def encode(self, inputs: Tensor) -> Activations:
        """Do the same from one piece."""
        found: Activations = {}
        self._this_thread.found = found
        with suppress(_AllCollectedError):
            self.architecture.run(self.body, inputs)
        del self._this_thread.found  # Or the activations would stay in memory until the next call.
        return found

    def _collect(self, tap: Tap, _: nn.Module, inputs: tuple[Tensor, ...], output: Any) -> None:
        place = tap[0]
        if place == "inner":
            value = inputs[0]
        elif place == "conv":
            value = output.transpose(1, 2)
        else:
            value = output[0] if isinstance(output, tuple) else output
        found = self._this_thread.found
        found[tap] = value.float()
        if len(found) == len(self.taps):
            raise _AllCollectedError


def _load(encoder: Encoder, architecture: Architecture, depth: int) -> Any:
    """Load the first ``depth`` layers."""
    folder = encoder.checkpoint_folder()
    transformers.logging.set_verbosity_error()  # The layers left out would all be listed.
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if depth > config.num_hidden_layers:
            raise HearsayError(f"it has {config.num_hidden_layers} layers, not {depth}.")
        if hasattr(config, "transformers_weights"):
            raise HearsayError("its configuration names another weights file, maybe a pickle.")
        config.num_hidden_layers = max(1, depth)
        config.update({"layerdrop": 0.0, "mask_time_prob": 0.0} | architecture.overrides)
        model, report = transformers.AutoModel.from_pretrained(
            folder,
            config=config,
            use_safetensors=True,
            dtype=torch.float32,
            # Left to the configuration, this could name code to download.
            attn_implementation=architecture.attention,
            output_loading_info=True,
        )
    except (OSError, ValueError, SafetensorError) as error:
        raise HearsayError(f"Cannot load the encoder {encoder.name}: {error}") from None
    unused = architecture.unused_weights
    missing = [name for name in report["missing_keys"] if not name.startswith(unused)]
    if missing:
        raise HearsayError(f"The encoder {encoder.name} lacks the weights {min(missing)}.")
    return architecture.body(model)


class _AllCollectedError(Exception):
    """Ends a forward pass early."""

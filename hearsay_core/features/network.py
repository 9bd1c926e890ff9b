"""Run a speech encoder only as far as the activations that are wanted."""

import threading
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from torch import Tensor, nn

from hearsay_core.errors import HearsayError, unknown
from hearsay_core.features.checkpoint import checkpoint_folder
from hearsay_core.features.encoder import Encoder, Tap
from hearsay_core.features.front_end import front_end

_FAMILIES = ("wav2vec2", "wavlm", "whisper")


class Network(nn.Module):
    """An encoder that returns the activations at its taps, and stops after the last."""

    def __init__(self, encoder: Encoder, taps: Collection[Tap]) -> None:
        super().__init__()
        depth = max((n for place, n in taps if place != "conv"), default=0)
        self.body = _load(encoder, depth)
        self.taps = set(taps)
        self.mel_bands = self.body.mel_bands if isinstance(self.body, _UnpaddedWhisper) else 0
        self._run = threading.local()
        modules = _tap_modules(self.body)
        for tap in self.taps:
            if tap not in modules:
                raise HearsayError(f"{encoder.name} has no {tap[0]} activations number {tap[1]}.")
            modules[tap].register_forward_hook(partial(self._collect, tap))
        self.eval()

    def forward(self, waves: Tensor) -> dict[Tap, Tensor]:
        """Map waves of one length to a (waves, frames, units) tensor for each tap."""
        return self.encode(front_end(waves, self.mel_bands))

    def encode(self, inputs: Tensor) -> dict[Tap, Tensor]:
        """Do the same from `front_end`'s output."""
        self._run.found = {}
        with suppress(_AllCollectedError):
            self.body(inputs)
        return vars(self._run).pop("found")

    def _collect(self, tap: Tap, _: nn.Module, inputs: tuple[Tensor, ...], output: Any) -> None:
        value = (
            inputs[0] if tap[0] == "inner" else output[0] if isinstance(output, tuple) else output
        )
        self._run.found[tap] = (value.transpose(1, 2) if tap[0] == "conv" else value).float()
        if len(self._run.found) == len(self.taps):
            raise _AllCollectedError


def _load(encoder: Encoder, depth: int) -> nn.Module:
    folder = checkpoint_folder(encoder)
    transformers.logging.set_verbosity_error()  # The layers left out would all be listed.
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if config.model_type not in _FAMILIES:
            raise HearsayError(unknown("encoder family", config.model_type, _FAMILIES))
        if depth > config.num_hidden_layers:
            raise HearsayError(f"it has {config.num_hidden_layers} layers, not {depth}.")
        if hasattr(config, "transformers_weights"):
            raise HearsayError("its configuration names another weights file, maybe a pickle.")
        config.num_hidden_layers = max(1, depth)
        config.update({"decoder_layers": 0, "layerdrop": 0.0, "mask_time_prob": 0.0})
        model, report = transformers.AutoModel.from_pretrained(
            folder,
            config=config,
            use_safetensors=True,
            dtype=torch.float32,
            # Left to the configuration, this could name code to download. WavLM has only eager.
            attn_implementation="eager" if config.model_type == "wavlm" else "sdpa",
            output_loading_info=True,
        )
    except (OSError, ValueError, SafetensorError) as error:
        raise HearsayError(f"Cannot load the encoder {encoder.name}: {error}") from None
    if missing := [name for name in report["missing_keys"] if not name.startswith("decoder.")]:
        raise HearsayError(f"The encoder {encoder.name} lacks the weights {sorted(missing)[0]}.")
    return _UnpaddedWhisper(model.encoder) if config.model_type == "whisper" else model


def _tap_modules(body: Any) -> dict[Tap, nn.Module]:
    if isinstance(body, _UnpaddedWhisper):
        layers, entry, convolutions = body.encoder.layers, body.entry, body.convolutions
        projections = [layer.fc2 for layer in layers]
    else:
        layers, entry = body.encoder.layers, body.encoder.dropout
        convolutions = body.feature_extractor.conv_layers
        projections = [layer.feed_forward.output_dense for layer in layers]
    return {
        **{("conv", n): module for n, module in enumerate(convolutions, 1)},
        **{("hidden", n): module for n, module in enumerate([entry, *layers])},
        **{("inner", n): module for n, module in enumerate(projections, 1)},
    }


class _UnpaddedWhisper(nn.Module):
    """Whisper's encoder on a clip's own length: the stock one pads everything to 30 s."""

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder
        self.convolutions = nn.Sequential(
            *(nn.Sequential(layer, nn.GELU()) for layer in (encoder.conv1, encoder.conv2))
        )
        self.entry = nn.Identity()
        self.mel_bands: int = encoder.config.num_mel_bins

    def forward(self, mel: Tensor) -> None:
        states = self.convolutions(mel).transpose(1, 2)
        states = self.entry(states + self.encoder.embed_positions.weight[: states.shape[1]])
        for layer in self.encoder.layers:
            states = layer(states, None)


class _AllCollectedError(Exception):
    """Ends a forward pass early."""

"""Run a speech encoder only as far as the activations that are wanted."""

import sys
import threading
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from torch import Tensor, nn

from hearsay_core.audio import RATE
from hearsay_core.errors import HearsayError, unknown
from hearsay_core.features.encoder import Encoder, Tap

_FAMILIES = ("wav2vec2", "wavlm", "whisper")
_CHECKPOINT_FILES = ["config.json", "preprocessor_config.json", "model*.safetensors*"]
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


def checkpoint_folder(checkpoint: Encoder) -> Path:
    """Find a checkpoint's files. A download is announced, and happens only once."""
    if checkpoint.folder:
        return checkpoint.folder
    snapshot = partial(
        huggingface_hub.snapshot_download,
        checkpoint.name,
        revision=checkpoint.revision,
        allow_patterns=_CHECKPOINT_FILES,
    )
    with suppress(OSError, ValueError):
        folder = Path(snapshot(local_files_only=True))
        if any(folder.glob("*.safetensors")):
            return folder
    print(f"Downloading {checkpoint.name} from huggingface.co. This happens once.", file=sys.stderr)
    try:
        return Path(snapshot())
    except (OSError, ValueError) as error:
        raise HearsayError(
            f"Cannot download {checkpoint.name}: {error}\nCheck its name and revision and the "
            "network, or copy the Hugging Face cache (HF_HOME) from a machine that has it."
        ) from None


class Network(nn.Module):
    """An encoder that returns the activations at its taps, and stops after the last."""

    def __init__(self, encoder: Encoder, taps: Collection[Tap]) -> None:
        super().__init__()
        self.body = _load(encoder, max((n for place, n in taps if place != "conv"), default=0))
        self.taps = set(taps)
        self._run = threading.local()
        modules = _tap_modules(self.body)
        for tap in self.taps:
            if tap not in modules:
                raise HearsayError(f"{encoder.name} has no {tap[0]} activations number {tap[1]}.")
            modules[tap].register_forward_hook(partial(self._collect, tap))
        self.eval()

    def forward(self, waves: Tensor) -> dict[Tap, Tensor]:
        """Map waves of one length to a (waves, frames, units) tensor for each tap."""
        self._run.found = {}
        with suppress(_AllCollectedError):
            # Whisper takes the prepared level; the others were trained on unit variance.
            whisper = isinstance(self.body, _UnpaddedWhisper)
            self.body(
                waves if whisper else nn.functional.layer_norm(waves, waves.shape[1:], eps=1e-7)
            )
        return vars(self._run).pop("found")

    def _collect(self, tap: Tap, _: nn.Module, inputs: tuple[Tensor, ...], output: Any) -> None:
        value = (
            inputs[0] if tap[0] == "inner" else output[0] if isinstance(output, tuple) else output
        )
        self._run.found[tap] = (value.mT if tap[0] == "conv" else value).float()
        if len(self._run.found) == len(self.taps):
            raise _AllCollectedError


def activations(
    encoder: Encoder, taps: Collection[Tap], waves: Sequence[np.ndarray]
) -> Iterator[tuple[int, dict[Tap, Tensor]]]:
    """Yield each wave's index and its (frames, units) activations.

    A batch holds waves of one length, so nothing is padded and no wave sees its batch-mates.
    """
    device = best_device()
    reduced = _reduces_precision(encoder, device)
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


def _reduces_precision(encoder: Encoder, device: torch.device) -> bool:
    if encoder.precision != "auto":
        return encoder.precision == "bfloat16"
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@lru_cache(maxsize=6)
def _frozen(
    encoder: Encoder, saved: Hashable, taps: frozenset[Tap], device: torch.device, reduced: bool
) -> Network:
    """``saved`` keeps a running kernel from reusing a checkpoint that was since overwritten."""
    network = Network(encoder, taps).requires_grad_(False).to(device)
    for module in network.modules():
        if reduced and isinstance(module, nn.Linear):
            module.to(torch.bfloat16)  # Autocast would convert the weights on every call.
    return network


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
        self.log_mel = transformers.WhisperFeatureExtractor(encoder.config.num_mel_bins)

    def forward(self, waves: Tensor) -> None:
        with torch.autocast("cpu", enabled=False):
            mel = self.log_mel(
                waves.cpu().numpy(), sampling_rate=RATE, padding="longest", return_tensors="pt"
            ).input_features
        states = self.convolutions(mel.to(waves.device)).mT
        states = self.entry(states + self.encoder.embed_positions.weight[: states.shape[1]])
        for layer in self.encoder.layers:
            states = layer(states, None)


class _AllCollectedError(Exception):
    """Ends a forward pass early."""

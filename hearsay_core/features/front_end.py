"""What an encoder takes in, computed without importing transformers, which takes seconds."""

from functools import cache

import torch
from torch import Tensor, nn
from torchaudio.transforms import MelSpectrogram

from hearsay_core.audio import RATE


def front_end(waves: Tensor, mel_bands: int) -> Tensor:
    """Return Whisper's log-mel bands or, for a family with none, waves of unit variance."""
    if not mel_bands:
        return nn.functional.layer_norm(waves, waves.shape[1:], eps=1e-7)
    with torch.autocast(waves.device.type, enabled=False):
        levels = _mel(mel_bands, waves.device)(waves)[..., :-1].clamp(min=1e-10).log10()
    return (levels.maximum(levels.amax((1, 2), keepdim=True) - 8) + 4) / 4


@cache
def _mel(bands: int, device: torch.device) -> nn.Module:
    return MelSpectrogram(
        RATE, n_fft=400, hop_length=160, n_mels=bands, norm="slaney", mel_scale="slaney"
    ).to(device)

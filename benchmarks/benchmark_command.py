"""Time ``hearsay benchmark`` against a plain loop over the same checkpoint."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import soundfile
import torch
import transformers

from benchmarks.timing import compared
from hearsay_core import parallel
from hearsay_core.audio import RATE
from hearsay_core.benchmark import benchmark
from hearsay_core.features import device
from hearsay_core.tables import read_scores

_LAYER_NORMED = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}
SIZES: Mapping[str, dict[str, Any]] = {
    "small": {"hidden_size": 96, "num_hidden_layers": 4, "intermediate_size": 384}
    | {"num_attention_heads": 4, "conv_dim": [32] * 7},
    "wav2vec2_base": {},
    "xls_r_300m": {"hidden_size": 1024, "num_hidden_layers": 24, "intermediate_size": 4096}
    | {"num_attention_heads": 16, **_LAYER_NORMED},
}
"""Classifiers of these sizes, whose random weights take as long as trained ones."""


def against_plain_loop(size: str, waves: Sequence[np.ndarray], scratch: Path) -> dict[str, float]:
    """Score the waves as files both ways, with the model's loading left out of both."""
    folder = scratch / size
    _write_classifier(folder / "model", SIZES[size])
    names = [f"{('real', 'fake')[number % 2]}/{number}.flac" for number in range(len(waves))]
    for name, wave in zip(names, waves, strict=True):
        (folder / "clips" / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / "clips" / name, wave, RATE)
    benchmark(folder / "model", folder / "clips", folder / "warm", sample=4)
    start = time.perf_counter()
    found = benchmark(folder / "model", folder / "clips", folder / "out")
    seconds = time.perf_counter() - start
    plain, baseline = _plain_loop(folder / "model", [folder / "clips" / name for name in names])
    ours = read_scores(*found.score_files.values())[names].to_numpy()
    difference = float(np.abs(ours - plain).max())
    return {"clips": len(waves), **compared(seconds, baseline), "largest_difference": difference}


def table(waves_by_size: Mapping[str, Sequence[np.ndarray]], scratch: Path) -> pd.DataFrame:
    """Do so for several sizes of model."""
    rows = {size: against_plain_loop(size, waves, scratch) for size, waves in waves_by_size.items()}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("checkpoint")


def _write_classifier(folder: Path, sizes: dict[str, Any]) -> None:
    torch.manual_seed(0)
    transformers.logging.disable_progress_bar()
    config = transformers.Wav2Vec2Config(id2label={0: "bonafide", 1: "spoof"}, **sizes)
    transformers.Wav2Vec2ForSequenceClassification(config).save_pretrained(folder)
    is_masked = config.feat_extract_norm == "layer"
    transformers.Wav2Vec2FeatureExtractor(return_attention_mask=is_masked).save_pretrained(folder)


def _plain_loop(model: Path, files: Sequence[Path]) -> tuple[np.ndarray, float]:
    """Read, extract and run a clip at a time, on every core or on the GPU."""
    network = transformers.AutoModelForAudioClassification.from_pretrained(model)
    network.to(device.chosen()).eval()
    extractor = transformers.AutoFeatureExtractor.from_pretrained(model)

    @torch.inference_mode()
    def score(file: Path) -> float:
        inputs = extractor(soundfile.read(file)[0], sampling_rate=RATE, return_tensors="pt")
        real, fake = network(**inputs.to(device.chosen())).logits[0].tolist()
        return fake - real

    torch.set_num_threads(parallel.cores())
    score(files[0])  # The first call is slower than the rest.
    start = time.perf_counter()
    return np.array(list(map(score, files))), time.perf_counter() - start

"""Time HEARSAY beside the plain way of doing the same work, in one run on one machine."""

import os
import platform
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hearsay_core import metrics, parallel
from hearsay_core.audio.decode import decode
from hearsay_core.errors import HearsayError
from hearsay_core.features.encoder import Encoder

PLAIN_ENCODER = Encoder(
    name="facebook/wav2vec2-base-960h", revision="22aad52d435eb6dbaf354bdad9b0da84ce7d6156"
)
_PLAIN_EVERY = 6
"""The plain loop's cost is linear, so it is timed on one clip in so many and scaled up."""
_HEARSAY = "import sys; from hearsay_core.cli import main; sys.exit(main())"


def machine() -> pd.DataFrame:
    """Describe the hardware."""
    import torch

    from hearsay_core.features.activations import best_device

    facts = {
        "system": f"{platform.system()} {platform.machine()}",
        "cores": str(parallel.cores()),
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "device": best_device().type,
    }
    return pd.Series(facts, name="value").rename_axis("fact").to_frame()


def scoring(model: Path, clips: Sequence[str], scratch: Path) -> pd.DataFrame:
    """Time ``hearsay score``, start-up included, on all the clips and on one."""
    folder = scratch / "clips"
    folder.mkdir()
    files = [Path(shutil.copy(clip, folder / str(number))) for number, clip in enumerate(clips)]
    command = ["score", "--model", str(model), "--out", str(scratch / "scores.tsv")]
    _run(*command, str(files[0]))  # Reads the weights into the system's cache, as for any rerun.
    seconds, plain = _run(*command, str(folder)), _plain_loop(files)
    rows = {
        "many_clips": {"files": len(files), **_compared(seconds, plain)},
        "one_clip": {"files": 1, "seconds": _run(*command, str(files[0]))},
        "help": {"files": 0, "seconds": _run("--help")},
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("work")


def metric_speed(trials: int, draws: int, seed: int) -> pd.DataFrame:
    """Time every metric, and a group bootstrap, against scikit-learn's curve plus NumPy."""
    rng = np.random.default_rng(seed)
    is_fake = rng.random(trials) < 0.8
    clusters = np.where(is_fake, rng.integers(16, size=trials), rng.integers(16, 750, size=trials))
    scores = rng.normal(2.0 * is_fake - 1) + rng.normal(0, 0.5, 750)[clusters]
    members = pd.Series(clusters).groupby(clusters).indices
    classes = [np.unique(clusters[side]) for side in (is_fake, ~is_fake)]

    def plain_draw() -> None:
        rows = np.concatenate(
            [members[one] for side in classes for one in rng.choice(side, len(side))]
        )
        plain_metrics(scores[rows], is_fake[rows])

    rows = {
        "all_metrics": _compared(
            _fastest(lambda: metrics.summary(scores, is_fake)),
            _fastest(lambda: plain_metrics(scores, is_fake)),
        ),
        "bootstrap": _compared(
            _fastest(lambda: metrics.intervals(scores, is_fake, clusters, draws=draws), tries=1),
            _fastest(plain_draw) * draws,
        ),
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("work").assign(trials=trials)


def plain_metrics(scores: np.ndarray, is_fake: np.ndarray) -> dict[str, float]:
    """The baseline: what `metrics.summary` returns, by scikit-learn's curve plus NumPy."""
    from sklearn.metrics import roc_curve

    false_alarms, hits, _ = roc_curve(is_fake, scores, drop_intermediate=False)
    misses, real, fake = 1 - hits, scores[~is_fake], scores[is_fake]
    closest = np.abs(false_alarms - misses).argmin()
    found = {
        "eer": (false_alarms[closest] + misses[closest]) / 2,
        "mdr_at_far_1pct": misses[false_alarms <= 0.01].min(),
        "cllr": (np.logaddexp(0, real).mean() + np.logaddexp(0, -fake).mean()) / np.log(4),
    }
    for name, cost in metrics.COSTS.items():
        rates = (real > cost.threshold).mean(), (fake <= cost.threshold).mean()
        found[f"min_dcf_{name}"] = np.dot(cost.weights, [false_alarms, misses]).min()
        found[f"act_dcf_{name}"] = np.dot(cost.weights, rates)
    return found


def _plain_loop(files: Sequence[Path]) -> float:
    """Time all twelve layers of wav2vec2-base in fp32, a clip at a time, on every core."""
    import torch
    from transformers import Wav2Vec2Model

    from hearsay_core.features.checkpoint import checkpoint_folder

    model = Wav2Vec2Model.from_pretrained(checkpoint_folder(PLAIN_ENCODER), use_safetensors=True)
    waves = [torch.from_numpy(decode(file))[None] for file in files]
    sample = waves[::_PLAIN_EVERY]
    torch.set_num_threads(parallel.cores())
    with torch.inference_mode():
        model(sample[0])
        seconds = _fastest(lambda: [model(wave) and None for wave in sample], tries=1)
    return seconds * sum(map(torch.numel, waves)) / sum(map(torch.numel, sample))


def _run(*arguments: str) -> float:
    """Time a command as a user's shell would start it, without a notebook's thread limits."""
    environment = {name: value for name, value in os.environ.items() if "_NUM_THREADS" not in name}

    def run() -> None:
        command = [sys.executable, "-c", _HEARSAY, *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode not in (0, 1):  # 1 only says that some file got no score.
            raise HearsayError(f"hearsay {arguments[0]} failed: {done.stderr}")

    return _fastest(run, tries=1)


def _fastest(work: Callable[[], Any], tries: int = 5) -> float:
    times = []
    for _ in range(tries):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def _compared(seconds: float, baseline: float) -> dict[str, float]:
    return {"seconds": seconds, "baseline_seconds": baseline, "times_faster": baseline / seconds}

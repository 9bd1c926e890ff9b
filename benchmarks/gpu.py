"""Time an encoder, a network's training and ``hearsay benchmark`` on a GPU.

Run ``python -m benchmarks.gpu params/speed/gpu.csv`` on a machine that has one. It needs no
download: the models have random weights, and the audio is the starter's.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
import transformers

from benchmarks import benchmark_command
from benchmarks.timing import compared, fastest
from hearsay_core import parallel
from hearsay_core.audio import RATE
from hearsay_core.audio.decode import decode
from hearsay_core.detectors._networks import Recipe, loop
from hearsay_core.detectors._networks.llgf import LLGFNetwork
from hearsay_core.features import device
from hearsay_core.features.encoder import Encoder
from hearsay_core.features.moments import Moments

_AUDIO = Path(__file__).parents[1] / "params/starter/audio"
_CLIPS, _STEPS, _SHARD = 1024, 40, 32


def measure(scratch: Path) -> pd.DataFrame:
    """Return a row for each work, with what it is set against."""
    speech = np.concatenate([decode(path) for path in sorted(_AUDIO.glob("pool-*"))])
    rng = np.random.default_rng(0)
    starts = rng.integers(len(speech) - 6 * RATE, size=_CLIPS)
    equal = [speech[start : start + 3 * RATE] for start in starts]
    unequal = [speech[start : start + rng.integers(2 * RATE, 6 * RATE)] for start in starts]
    rows = {
        ("encoder", "int8 on every core"): _encoder(equal, scratch),
        ("training", "one core, as a fold gets"): _training(),
    }
    for size in ("wav2vec2_base", "xls_r_300m"):
        for lengths, waves in {"equal": equal, "unequal": unequal}.items():
            found = benchmark_command.against_plain_loop(size, waves, scratch / lengths)
            rows[f"benchmark, {size}, {lengths} lengths", "a plain loop on the GPU"] = found
    table = pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows, names=["work", "against"]))
    return table.assign(machine=f"{torch.cuda.get_device_name()}, {parallel.cores()} cores")


def _encoder(waves: list[np.ndarray], scratch: Path) -> dict[str, float]:
    """Run the shipped detector's five layers of w2v-BERT, in bfloat16 on the GPU."""
    torch.manual_seed(0)
    config = transformers.Wav2Vec2BertConfig(num_hidden_layers=5)
    transformers.Wav2Vec2BertModel(config).save_pretrained(scratch / "encoder")
    shards = [waves[first : first + _SHARD] for first in range(0, len(waves), _SHARD)]

    def run(precision: str, parts: list[list[np.ndarray]]) -> np.ndarray:
        encoder = Encoder.model_validate({"name": str(scratch / "encoder"), "precision": precision})
        feature = Moments(encoder=encoder, taps=(("inner", 4), ("inner", 5)))
        found = parallel.each(partial(Moments.extract, [feature]), parts)
        return np.concatenate([values for (values,) in found])

    with _on_processor():
        exact = run("float32", [waves[:4]])
    difference = np.abs(run("bfloat16", [waves[:4]]) - exact).max()
    times = [
        fastest(partial(run, precision, shards), tries=2) for precision in ("bfloat16", "int8")
    ]
    return {"clips": len(waves), **compared(*times), "largest_difference": float(difference)}


def _training() -> dict[str, float]:
    """Train LLGF on made-up frames whose classes differ, and check that it learns them."""
    rng = np.random.default_rng(0)
    is_fake = np.arange(32) % 2 == 1
    clips = rng.standard_normal((32, 150, 2, 1024), np.float32)
    clips[is_fake, :, :, :512] += 0.5
    build: Callable[[], torch.nn.Module] = partial(LLGFNetwork, 2, 1024, 128, 32, 0.1)
    train = partial(loop.train, build, [(clips, is_fake)] * _STEPS, Recipe(steps=_STEPS), 0)
    scores = loop.score(build, train(), clips)
    if scores[is_fake].min() <= scores[~is_fake].max():
        raise RuntimeError("The network did not learn on the GPU.")
    seconds = fastest(train, tries=1)
    with _on_processor():
        return {"clips": _STEPS * len(clips), **compared(seconds, fastest(train, tries=1))}


@contextmanager
def _on_processor() -> Iterator[None]:
    before = os.environ.get(device.SETTING, "auto")
    os.environ[device.SETTING] = "cpu"
    try:
        yield
    finally:
        os.environ[device.SETTING] = before


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        measure(Path(folder)).to_csv(sys.argv[1], float_format="%.4g")

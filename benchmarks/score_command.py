"""Time ``hearsay score`` as a shell starts it, start-up and decoding included."""

import shutil
import statistics
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import torch

from benchmarks.timing import Usage, command, compared, fastest
from hearsay_core import parallel
from hearsay_core.audio import RATE
from hearsay_core.audio.decode import decode
from hearsay_core.audio.prepare import with_rms
from hearsay_core.features.encoder import Encoder

PLAIN_ENCODER = Encoder(
    name="facebook/wav2vec2-base-960h", revision="22aad52d435eb6dbaf354bdad9b0da84ce7d6156"
)
_PLAIN_EVERY = 6
"""The plain loop's cost is linear, so it is timed on one clip in so many and scaled up."""
_GAP_SAMPLES = 997
"""Keeps joined clips from lining up with windows, since equal windows are scored only once."""


def short_clips(model: Path, clips: Sequence[str], scratch: Path) -> pd.DataFrame:
    """Time the command on all the clips beside the plain loop, on one clip, and on none."""
    folder = scratch / "clips"
    folder.mkdir()
    files = [Path(shutil.copy(clip, folder / str(number))) for number, clip in enumerate(clips)]
    _score(model, files[0])  # Downloads and converts the encoder, as a user's first run does.
    many = _score(model, folder)
    rows = {
        "many_clips": {"files": len(files), **compared(many.seconds, _plain_loop(files))},
        "one_clip": {"files": 1, "seconds": _median(lambda: _score(model, files[0]))},
        "help": {"files": 0, "seconds": _median(lambda: command("--help"))},
    }
    rows["many_clips"]["peak_megabytes"] = many.peak_megabytes
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("work")


def outputs(model: Path, clips: Sequence[str], scratch: Path) -> pd.DataFrame:
    """Time the command for its table alone, and with the page and the JSON too."""
    both: list[str | Path] = ["--html", scratch / "page.html", "--json", scratch / "details"]
    score = partial(command, "score", "--model", model, *clips)
    seconds = pd.Series({"table": score().seconds, "html_and_json": score(*both).seconds})
    seconds = seconds.rename_axis("output")
    return pd.DataFrame(
        {"files": len(clips), "seconds": seconds, "times_as_long": seconds / seconds["table"]}
    )


def recordings(
    model: Path, clips: Sequence[str], minutes: Sequence[int], scratch: Path
) -> pd.DataFrame:
    """Time the command on recordings of unbroken speech, joined from the clips."""
    rows = []
    for length in minutes:
        file = scratch / f"{length}.flac"
        join(clips, length * 60 * RATE, file)
        rows.append(_score(model, file))
    table = pd.DataFrame(rows, pd.Index(minutes, name="minutes")).drop(columns="cpu_seconds")
    return table.assign(
        times_real_time=60 * table.index / table["seconds"],
        share_of_first_memory=table["peak_megabytes"] / table["peak_megabytes"].iloc[0],
    )


def join(clips: Sequence[str], samples: int, file: Path) -> None:
    """Write the clips end to end at one loudness, repeating them up to so many samples."""
    with soundfile.SoundFile(file, "w", RATE, 1) as joined:
        for clip in cycle(clips):
            samples_left = samples - joined.frames
            if samples_left <= 0:
                return
            levelled = with_rms(decode(Path(clip)), 0.05)
            joined.write(np.pad(levelled, (0, _GAP_SAMPLES))[:samples_left])


def _score(model: Path, path: Path) -> Usage:
    return command("score", "--model", model, path)


def _median(measure: Callable[[], Usage]) -> float:
    return statistics.median(measure().seconds for _ in range(3))


def _plain_loop(files: Sequence[Path]) -> float:
    """Time all twelve layers of wav2vec2-base in fp32, a clip at a time, on every core."""
    from transformers import Wav2Vec2Model

    model = Wav2Vec2Model.from_pretrained(PLAIN_ENCODER.checkpoint_folder(), use_safetensors=True)
    waves = [torch.from_numpy(decode(file))[None] for file in files]
    sample = waves[::_PLAIN_EVERY]

    def encode_sample() -> None:
        for wave in sample:
            model(wave)

    torch.set_num_threads(parallel.cores())
    with torch.inference_mode():
        model(sample[0])  # The first call is slower than the rest.
        seconds = fastest(encode_sample, tries=1)
    return seconds * sum(map(torch.numel, waves)) / sum(map(torch.numel, sample))

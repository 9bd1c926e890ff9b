"""Recordings in any container, and a model that knows which part of them is synthetic."""

from types import SimpleNamespace

import av
import numpy as np
import pandas as pd
import soxr
import tiny

from hearsay_core.audio import RATE
from hearsay_core.audio.decode import decode
from hearsay_core.audio.prepare import Preparation, with_rms
from hearsay_core.scoring.conditions import CONDITIONS
from hearsay_core.scoring.scorer import Scorer
from hearsay_core.scoring.verdicts import Baseline

PREPARATION = Preparation(window_seconds=3, cut_other_sounds=True, quiet_speech_db=42)
_MARK_HZ = 6800


def talk(seconds, first=0):
    """Join the starter's clips at one level."""
    paths = sorted(tiny.REPOSITORY.glob("params/starter/audio/pool-*.ogg"))[first:]
    clips = [with_rms(decode(path), 0.05) for path in paths[: int(seconds) + 1]]
    return np.concatenate(clips)[: round(seconds * RATE)]


SPEECH = talk(12)


def marked(samples, start=0, end=None):
    """Make a stretch count as synthetic for `marker_scorer`, by a faint, high tone."""
    time = np.arange(len(samples)) / RATE
    is_inside = (time >= start) & (time < (end or np.inf))
    return (samples + 0.008 * np.sin(2 * np.pi * _MARK_HZ * time) * is_inside).astype(np.float32)


def marker_scorer(preparation=PREPARATION, synthetic=8.0):
    """A window scores from -4 to ``synthetic``, by the share of it that is `marked`."""

    def score(wave):
        frames = wave[: len(wave) // 1600 * 1600].reshape(-1, 1600)
        power = np.abs(np.fft.rfft(frames * np.hanning(1600))) ** 2
        at = _MARK_HZ // 10
        is_marked = power[:, at] > 30 * np.median(power[:, at - 20 : at + 20], axis=1)
        return {"fused": -4 + (synthetic + 4) * is_marked.mean()}

    model = SimpleNamespace(
        score_waves=lambda waves: pd.DataFrame(map(score, waves)),
        voting_members=[],
        members={},
        fitted={},
        fingerprint="marker",
    )
    real, fake = (tuple(np.linspace(*ends, 400)) for ends in [(-7, 2.2), (-2.2, 9)])
    baseline = Baseline(real=real, fake=fake, real_clips=400, fake_clips=400, spread=1.5)
    return Scorer("made up", model, preparation, dict.fromkeys(CONDITIONS, baseline), 1.5)


def encoded(path, tracks, form, codec, rate=RATE):
    """Save mono tracks with FFmpeg."""
    options = {"movflags": "faststart"} if form == "mp4" else {}
    with av.open(str(path), "w", form, options) as file:
        streams = [file.add_stream(codec, rate, layout="mono") for _ in tracks]
        for stream, samples in zip(streams, tracks, strict=True):
            stored = soxr.resample(samples, RATE, rate)[None].astype(np.float32)
            frame = av.AudioFrame.from_ndarray(stored, "flt", "mono")
            frame.sample_rate, frame.pts = rate, 0
            file.mux([*stream.encode(frame), *stream.encode(None)])
    return path

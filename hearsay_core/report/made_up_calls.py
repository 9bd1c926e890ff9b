"""Calls made up from inner clips, which are too short to be calls themselves.

Each keeps to one fold, and each speaker in it is one of `voices`. These are made from the clips'
out-of-fold scores; `spliced_calls` makes them from audio.
"""

from collections.abc import Mapping
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import soundfile

from hearsay_core.audio import RATE
from hearsay_core.audio.decode import decode
from hearsay_core.audio.prepare import PREPARATION_VERSION, speech_frames, with_rms
from hearsay_core.audio.presentation import CHECKPOINTS
from hearsay_core.audio.speech import FRAME
from hearsay_core.scoring import FAR
from hearsay_core.scoring.decision import Decision, decide
from hearsay_core.scoring.engine import judge_files
from hearsay_core.scoring.judgement import Judgement
from hearsay_core.scoring.model import FUSED
from hearsay_core.scoring.readings import Readings, Scored
from hearsay_core.scoring.scorer import Scorer
from hearsay_core.scoring.verdicts import LIKELY_REAL, LIKELY_SYNTHETIC
from hearsay_core.study.clips import StudyData, shuffled, voices
from hearsay_core.study.config import Study
from hearsay_core.study.row_cache import by_row
from hearsay_core.study.scores import CLEAN
from hearsay_core.study.views import views, waveform

Scorers = Mapping[int, Scorer]
Saved = tuple[np.ndarray, int, str]
"""Samples, their rate, and a container and depth such as ``FLAC PCM_24``."""

_LEVEL = 0.05
LOCATED_SECONDS = 1.5
_RECORDING_WINDOWS = (1, 2, 4, 8)
_SIMULATED_CALLS = (20, 100, 1000)
_SIMULATED_PASSAGES = (0, 2, 5)
_TURN_WINDOWS = 4
LEAST_CALLS = 5
"""Joined calls that each class must have."""


class _Voice(NamedTuple):
    first_clip: pd.Series
    scores: np.ndarray
    """A row a clip: the rule's score, then each of its members'."""
    measured: np.ndarray


def simulated_calls(trials: pd.DataFrame, scorers: Scorers, count: int, seed: int) -> pd.DataFrame:
    """Make calls of any length out of scores: two real voices in turns, and perhaps a passage.

    A voice's windows are its clips' mean plus the deviations of any real clip from its own
    voice's, which gives longer tails than the voice's few clips would.
    """
    rng = np.random.default_rng(seed)
    designs = list(product(_SIMULATED_CALLS, _SIMULATED_PASSAGES))
    rows = []
    for fold, scorer in scorers.items():
        clean = trials[(trials["fold"] == fold) & (trials["condition"] == CLEAN)]
        real, fake = (
            list(map(_scored_voice, _by_voice(clean[clean["is_fake"] == is_fake])))
            for is_fake in (False, True)
        )
        deviations = np.concatenate([_deviations(voice.scores) for voice in real])
        for (size, passage), _ in product(designs, range(count // len(scorers))):
            rows.append(_simulated_call(real, fake, deviations, size, passage, scorer, rng))
    return pd.DataFrame(rows)


def _simulated_call(
    real: list[_Voice],
    fake: list[_Voice],
    deviations: np.ndarray,
    size: int,
    passage: int,
    scorer: Scorer,
    rng: np.random.Generator,
) -> dict[str, Any]:
    """Judge a call of ``size`` windows, of which ``passage`` are synthetic."""
    turns = np.arange(size) // _TURN_WINDOWS % 2
    names = [FUSED, *scorer.model.voting_members]
    scores = rng.choice(deviations, size) if len(deviations) else np.zeros((size, len(names)))
    conditions = np.empty(size, object)
    for turn in (1, 0):
        voice = real[rng.integers(len(real))]
        scores[turns == turn] += voice.scores.mean(axis=0)
        conditions[turns == turn] = rng.choice(voice.measured, np.sum(turns == turn))
    first = rng.integers(size - passage + 1)
    if passage:
        voice = fake[rng.integers(len(fake))]
        drawn, inside = rng.integers(len(voice.scores), size=passage), slice(first, first + passage)
        scores[inside], conditions[inside] = voice.scores[drawn], voice.measured[drawn]
    times = [scorer.preparation.window_seconds * count for count in (size, first, passage)]
    decision = _decide_by_scores(scores, conditions, scorer)
    return outcome(decision.verdict, decision, times[0], times[1], times[2], voice.first_clip)


def judgements(files: list[Saved], scorer: Scorer, known: Readings) -> list[Judgement]:
    """Save recordings and judge them. Windows that are ``known`` are not run again."""
    with TemporaryDirectory() as folder:
        paths = [Path(folder, str(number)) for number in range(len(files))]
        for path, (samples, rate, form) in zip(paths, files, strict=True):
            container, depth = form.split()
            soundfile.write(path, samples, rate, depth, format=container)
        return list(judge_files(paths, scorer, known=known))


def one_voice_recordings(trials: pd.DataFrame, scorers: Scorers, seed: int) -> pd.DataFrame:
    """Judge one voice's clean clips singly and in ever longer runs: a row a recording.

    Every length has the same clips, so only voices that fill the longest recording take part.
    """
    clean = shuffled(trials[trials["condition"] == CLEAN].set_index("clip"), seed, "lengths")
    longest, rows = _RECORDING_WINDOWS[-1], []
    for part, size in product(_by_voice(clean[voices(clean) != ""]), _RECORDING_WINDOWS):
        voice, scorer = _scored_voice(part), scorers[part["fold"].iloc[0]]
        for first in range(0, len(part) // longest * longest, size):
            chosen = slice(first, first + size)
            decision = _decide_by_scores(voice.scores[chosen], voice.measured[chosen], scorer)
            rows.append(
                dict(part[["is_fake", "label", "cluster", "speaker"]].iloc[0])
                | {"seconds": round(size * scorer.preparation.window_seconds)}
                | {"score": decision.deciding.llr, "verdict": decision.verdict}
            )
    return pd.DataFrame(rows)


def _decide_by_scores(scores: np.ndarray, conditions: np.ndarray, scorer: Scorer) -> Decision:
    seconds, names = scorer.preparation.window_seconds, [FUSED, *scorer.model.voting_members]
    parts = [dict(zip(names, row, strict=True)) for row in scores.tolist()]
    windows = [
        Scored("1", n * seconds, (n + 1) * seconds, seconds, conditions[n], parts[n])
        for n in range(len(scores))
    ]
    return decide(windows, scorer, FAR)


def joined_audio(
    clips: pd.DataFrame, size: int, rng: np.random.Generator
) -> tuple[pd.Series, np.ndarray]:
    """Join a drawn voice's clips at one level, and go on to another voice if they run out.

    Return the first clip's row, and ``size`` samples.
    """
    by_voice = _by_voice(clips.sample(frac=1, random_state=rng))
    ordered = pd.concat([by_voice[place] for place in rng.permutation(len(by_voice))])
    parts: list[np.ndarray] = []
    for path in ordered["path"]:
        parts.append(with_rms(decode(Path(path)), _LEVEL))
        if sum(map(len, parts)) >= size:
            break
    return ordered.iloc[0], np.resize(np.concatenate(parts), size)


def _by_voice(clips: pd.DataFrame) -> list[pd.DataFrame]:
    """Split clips by fold and voice. Those of unknown voice stay together."""
    return [part for _, part in clips.groupby(["fold", "is_fake", voices(clips)])]


def _scored_voice(trials: pd.DataFrame) -> _Voice:
    scores = np.column_stack([trials["score"], pd.DataFrame(trials["members"].tolist())])
    return _Voice(trials.iloc[0], scores, trials["measured"].to_numpy())


def _deviations(scores: np.ndarray) -> np.ndarray:
    """Return deviations from the mean, widened for that mean being their own."""
    count = len(scores)
    if count == 1:
        return scores[:0]
    return (scores - scores.mean(axis=0)) * np.sqrt(count / (count - 1))


def outcome(
    verdict: str,
    decision: Decision | None,
    seconds: float,
    start: float,
    length: float,
    source: pd.Series,
) -> dict[str, Any]:
    """Describe a call. Its passage is located if a listed one starts and ends with it."""
    errors = [
        max(abs(one.start - start), abs(one.end - start - length))
        for one in (decision.passages if decision and length else [])
    ]
    return {
        "call_seconds": round(seconds),
        "passage_seconds": round(length),
        "cluster": source["cluster"],
        "speaker": source["speaker"],
        "verdict": verdict,
        "flagged": verdict == LIKELY_SYNTHETIC,
        "located": min(errors, default=np.inf) <= LOCATED_SECONDS,
        "called_real": verdict == LIKELY_REAL,
    }


def net_seconds(data: StudyData) -> pd.Series:
    """Measure the speech in the crop of each inner clip. With the speech detector off, all is."""
    study, rows = data.study, views(data, "inner").set_index("clip")
    if study.preparation.drop_pauses or not study.preparation.least_speech_seconds:
        return rows["seconds"]
    sources = rows[["path", "audio", "condition", "view"]]
    settings, measure = (study.preparation, PREPARATION_VERSION), partial(_speech, study)
    return by_row(study.runs / "speech", settings, sources, ["view"], measure)["seconds"]


def _speech(study: Study, row: Any) -> dict[str, float]:
    frames = speech_frames(waveform(study, row), study.preparation)
    return {"seconds": frames.sum() * FRAME / RATE}


def joined_calls(rows: pd.DataFrame, seconds: pd.Series, seed: int) -> pd.DataFrame:
    """Join one voice's out-of-fold trials into calls, and average their scores up to a checkpoint.

    Every checkpoint has the same calls, so the last one is the longest that enough calls reach.
    The result is empty if that leaves nothing to compare.
    """
    clips = shuffled(rows.drop_duplicates("clip").set_index("clip"), seed, "calls")
    clips = clips.assign(speech=seconds)
    # Without a name, nothing says that two clips are of one voice.
    clips = clips[voices(clips) != ""]
    for last in reversed(CHECKPOINTS[1:]):
        placed = _place(clips, last)
        calls = placed.drop_duplicates("call")["is_fake"]
        if min(calls.sum(), (~calls).sum()) >= LEAST_CALLS:
            return _decide(rows, placed, [one for one in CHECKPOINTS if one <= last])
    return pd.DataFrame()


def _place(clips: pd.DataFrame, length: float) -> pd.DataFrame:
    """Name each clip's call, and the speech ``before`` it there. Unfinished calls are dropped."""
    places: dict[str, tuple[str, float]] = {}
    for voice in _by_voice(clips):
        call, heard = {}, 0.0
        for clip, seconds in voice["speech"].items():
            call[clip] = heard
            heard += seconds
            if heard >= length:
                places |= {member: (clip, before) for member, before in call.items()}
                call, heard = {}, 0.0
    table = pd.DataFrame.from_dict(places, orient="index", columns=["call", "before"])
    return clips[["is_fake", "cluster", "speaker", "speech"]].join(table, how="inner")


def _decide(rows: pd.DataFrame, placed: pd.DataFrame, checkpoints: list[int]) -> pd.DataFrame:
    trials = rows[["clip", "detector", "condition", "score"]].join(placed, on="clip", how="inner")
    call = ["detector", "condition", "call", "is_fake", "cluster", "speaker"]
    decided = [
        trials[trials["before"] < seconds]
        .groupby(call, sort=False)
        .agg(score=("score", "mean"), heard=("speech", "sum"))
        .assign(seconds=seconds)
        for seconds in checkpoints
    ]
    return pd.concat(decided).reset_index().rename(columns={"call": "clip"})

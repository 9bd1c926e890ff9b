"""Calls joined from the audio of inner clips, as they are and with a synthetic passage cut in.

A call keeps to one fold, and is judged by the model and the thresholds of the other folds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hearsay_core.audio import RATE
from hearsay_core.audio.decode import decode
from hearsay_core.audio.prepare import with_rms
from hearsay_core.audio.presentation import injection
from hearsay_core.parallel.progress import progress
from hearsay_core.report.made_up_calls import Scorers, judgements, outcome
from hearsay_core.scoring import FAR, journal
from hearsay_core.scoring.conditions import NARROWBAND, WIDEBAND
from hearsay_core.scoring.decision import decide
from hearsay_core.scoring.judgement import Judgement
from hearsay_core.scoring.readings import Scored
from hearsay_core.scoring.scorer import Scorer
from hearsay_core.scoring.verdicts import CallRates
from hearsay_core.study.call_rates import remember
from hearsay_core.study.clips import StudyData, voices
from hearsay_core.study.config import Study
from hearsay_core.study.folds import FOLDS

MINUTES = (1, 2, 5)
PASSAGE_SECONDS = 6
LINES = {"wideband": WIDEBAND, "phone": NARROWBAND}
"""Each line, and the measured condition that it stands for."""
_LEAST_CALLS_TO_QUOTE = 20
_LEVEL = 0.05
_FADE = RATE // 100
_MINUTE = 60


@dataclass(frozen=True)
class Minute:
    """One minute of real speech on one line, judged as it is and with a passage."""

    fold: int
    line: str
    plain: Judgement
    spliced: Judgement
    passage_start: float
    caller: pd.Series
    forger: pd.Series
    """The first clip of the real speech, and of the passage."""


def judged_minutes(data: StudyData, scorers: Scorers, most: int) -> list[Minute]:
    """Cut the real clips into minutes, using none twice, and judge at most so many on each line."""
    by_fold = [[(fold, part) for part in _real_minutes(data, fold)] for fold in FOLDS]
    planned = [one for turn in zip_longest(*by_fold) for one in turn if one][:most]
    planned.sort(key=lambda one: one[0])
    minutes: list[Minute] = []
    with progress("calls", len(planned), "minute") as bar:
        for fold in sorted({fold for fold, _ in planned}):
            fakes = data.split("inner").query(f"is_fake and fold == {fold}")
            known = journal.kept(scorers[fold].model, data.study.runs / "windows")
            for number, real in enumerate(part for at, part in planned if at == fold):
                rng = np.random.default_rng([data.study.seed, fold, number])
                forged = _passage_clips(fakes, rng)
                start = rng.uniform(0, _MINUTE - PASSAGE_SECONDS)
                files = [(one, RATE, "WAV FLOAT") for one in _copies(real, forged, start, rng)]
                found = judgements(files, scorers[fold], known)
                sources = start, real.iloc[0], forged.iloc[0]
                minutes += [
                    Minute(fold, line, plain, spliced, *sources)
                    for line, plain, spliced in zip(LINES, found[:2], found[2:], strict=True)
                ]
                bar.update()
    return minutes


def calls(minutes: Sequence[Minute], scorers: Scorers) -> pd.DataFrame:
    """Return a row a call. A longer call is the windows of consecutive minutes, judged together.

    Each minute is the middle of one call of each length, so the longer calls overlap.
    """
    rows = []
    for line, (fold, scorer), length in product(LINES, scorers.items(), MINUTES):
        own = [one for one in minutes if (one.line, one.fold) == (line, fold)]
        for place, minute in enumerate(own if length <= len(own) else []):
            parts = [own[(place - length // 2 + n) % len(own)].plain for n in range(length)]
            edited = [*parts[: length // 2], minute.spliced, *parts[length // 2 + 1 :]]
            start = minute.passage_start + length // 2 * _MINUTE
            # Calls that share minutes are not independent.
            real = minute.caller if length == 1 else _named(f"{fold}/{place // length}")
            rows += [
                {"line": line} | _outcome(parts, scorer, (0, 0), real),
                {"line": line} | _outcome(edited, scorer, (start, PASSAGE_SECONDS), minute.forger),
            ]
    return pd.DataFrame(rows)


def remember_rates(study: Study, scorer: Scorer, table: pd.DataFrame) -> None:
    """Keep the verdicts of `calls` for ``hearsay export``, so that a case report can quote them."""
    remember(study, scorer.model, call_rates(table))


def call_rates(table: pd.DataFrame) -> list[CallRates]:
    """Count the verdicts of `calls`, where there are enough to quote."""
    return [
        CallRates(
            condition=LINES[line],
            call_seconds=seconds,
            passage_seconds=PASSAGE_SECONDS,
            real=part.query("passage_seconds == 0")["verdict"].value_counts().to_dict(),
            spliced=part.query("passage_seconds > 0")["verdict"].value_counts().to_dict(),
        )
        for (line, seconds), part in table.groupby(["line", "call_seconds"])
        if len(part) >= 2 * _LEAST_CALLS_TO_QUOTE
    ]


def _real_minutes(data: StudyData, fold: int) -> Iterator[pd.DataFrame]:
    """Order a fold's real clips by corpus and voice, so that a minute holds as few as it can."""
    clips = data.split("inner").query(f"not is_fake and fold == {fold}")
    clips = clips.assign(voice=voices(clips)).sort_values(["group", "voice", "name"])
    minutes = (clips["seconds"].cumsum() - clips["seconds"]) // (_MINUTE + 1)
    parts = [part for _, part in clips.groupby(minutes)]
    yield from parts[:-1] or parts


def _passage_clips(fakes: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Draw a clip, and follow it with others of its voice, or else of its generator."""
    fakes = fakes.assign(voice=voices(fakes)).sample(frac=1, random_state=rng)
    differs = fakes[["generator", "voice"]] != fakes[["generator", "voice"]].iloc[0]
    ordered = fakes.loc[differs.sum(axis=1).sort_values(kind="stable").index]
    return ordered[ordered["seconds"].cumsum() - ordered["seconds"] < PASSAGE_SECONDS]


def _copies(
    real: pd.DataFrame, forged: pd.DataFrame, start: float, rng: np.random.Generator
) -> list[np.ndarray]:
    """Return the call on each line, and then the same with the passage."""
    # The call starts within a clip, so that its windows do not line up with the joins.
    call = np.resize(np.roll(_joined(real), -rng.integers(3 * RATE)), _MINUTE * RATE)
    passage = np.resize(_joined(forged), PASSAGE_SECONDS * RATE)
    line, first = rng.integers(2**32), round(start * RATE)
    by_phone = [injection(one, np.random.default_rng(line)) for one in (call, passage)]
    spliced = [
        np.concatenate([_faded(whole[:first]), _faded(part), _faded(whole[first + len(part) :])])
        for whole, part in [(call, passage), by_phone]
    ]
    return [_faded(call), _faded(by_phone[0]), *spliced]


def _joined(clips: pd.DataFrame) -> np.ndarray:
    return np.concatenate([_faded(with_rms(decode(Path(one)), _LEVEL)) for one in clips["path"]])


def _faded(samples: np.ndarray) -> np.ndarray:
    places = np.arange(len(samples))
    return samples * np.minimum(np.minimum(places, places[::-1]) / _FADE, 1).astype(np.float32)


def _outcome(
    parts: Sequence[Judgement], scorer: Scorer, passage: tuple[float, float], source: pd.Series
) -> dict[str, Any]:
    windows: list[Scored] = []
    closer_looks: list[Scored] = []
    for place, part in enumerate(parts):
        if part.decision:
            windows += _later(part.decision.whole.windows, place * _MINUTE)
            closer_looks += _later(part.decision.closer_looks, place * _MINUTE)
    first = parts[0]
    joined = replace(
        first,
        seconds=len(parts) * _MINUTE,
        channels=dict.fromkeys(
            first.channels, decide(windows, scorer, FAR, closer_looks) if windows else None
        ),
        unscored=[one for part in parts for one in part.unscored],
    )
    return outcome(joined.verdict, joined.decision, joined.seconds, *passage, source)


def _later(windows: Sequence[Scored], seconds: float) -> list[Scored]:
    return [replace(one, start=one.start + seconds, end=one.end + seconds) for one in windows]


def _named(unit: str) -> pd.Series:
    return pd.Series({"cluster": unit, "speaker": unit})

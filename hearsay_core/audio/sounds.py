"""Tell speech from tones, music and knocks, in a stretch of audio that fits in memory.

A stretch is a pair of places, start and stop. Levels and probabilities have one value for each of
the speech detector's frames. Nothing here depends on the recording's overall level.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hearsay_core.audio import RATE
from hearsay_core.audio.speech import FRAME, SURE_PROBABILITY, SpeechDetector
from hearsay_core.audio.trim import frame_levels

Stretch = tuple[int, int]

_LEVEL_FRAME = RATE // 50
_DETECTOR_LEVEL = 0.15
_HELD_FRAMES = 6
"""A level is held if it lasts for half of the frames within this many to either side."""
NEARBY_FRAMES = 16
"""The local level is the highest within this many frames to either side."""
_KNOCK_RATIO = 8
"""A voice never peaks this far over the highest level that it holds."""
_LIKELY_PROBABILITY, _LEAST_SURE_FRAMES = 0.5, 4

_TONE_HOP = FRAME // 4
_TONE_PURITY = 0.97
_LOWEST_TONE_HZ = 320
_LOWEST_SHORT_TONE_HZ = 650
"""A voice can be briefly as pure as a tone, but not as high as the keypad's."""
_SHORTEST_TONE, _SHORT_TONE = RATE // 25, RATE // 7

_MUSIC_FRAME = 2 * FRAME
_LOWEST_NOTE_HZ = 120
_SAME_NOTES, _LEAST_STEADY_SHARE = 0.85, 1 / 3
_SAME_FADING_NOTES = 0.96
_LINGERING_FRAMES = 32
_LONGEST_NOTE_CHANGE = 8
"""Frames around a change of note are not steady, but they belong to the music."""
_SHORTEST_MUSIC_FRAMES, _LONG_MUSIC_FRAMES = 10, 48
_LOUD_SHARE, _AUDIBLE_SHARE = 0.1, 0.02
"""Shares of the voice's peak. Short music must be loud to be cut, and the rest only audible."""
_LAG_STEPS = 4
"""Lags a sample, since a high note's period falls between samples."""
_VOICE_PERIODS = slice(_LAG_STEPS * RATE // 400, _LAG_STEPS * RATE // 70)
_HELD_VOWEL_CORRELATION = 0.8

_MARGIN = RATE // 50
"""Cut to either side of a sound as well, since a codec smears its edges."""
_LONGEST_CADENCE_GAP = 5 * RATE


class Sounds(NamedTuple):
    """What a stretch of audio holds."""

    levels: np.ndarray
    """Each frame's highest level, or 0 if it is cut."""
    probabilities: np.ndarray
    """Each frame's probability of being speech, at the local level."""
    cuts: list[Stretch]
    """The other sounds, in samples, in order and apart."""


def find_sounds(samples: np.ndarray, cut: bool) -> Sounds:
    """Find the speech and, if asked to ``cut``, the other sounds that nobody speaks over."""
    samples = np.pad(samples, (0, -len(samples) % FRAME))
    tones = _tones(samples) if cut else []
    heard = _hear(samples, tones)
    if not cut:
        return Sounds(heard.levels, heard.probabilities, [])

    music = _music(samples, heard)
    if music:  # It may have drowned the speech beside it.
        heard = _hear(samples, tones + music)
    faintest = heard.voice * _AUDIBLE_SHARE
    found = [tone for tone in tones if samples[slice(*tone)].std() > faintest] + music
    if found and heard.speech.any():
        spectra = _spectra(samples, _MUSIC_FRAME, FRAME)
        under_speech = np.quantile(spectra[heard.speech], 0.1, axis=0)
        found = [one for one in found if not _is_background(samples[slice(*one)], under_speech)]
    found += [(start * FRAME, stop * FRAME) for start, stop in heard.knocks]
    cuts = _joined(_widened(found), heard.speech)
    is_cut = covered(cuts, len(samples)).reshape(-1, FRAME).any(axis=1)
    return Sounds(np.where(is_cut, 0, heard.levels), np.where(is_cut, 0, heard.probabilities), cuts)


class _Heard(NamedTuple):
    """One pass of the speech detector. ``levelled`` is in samples, and the rest in frames."""

    levelled: np.ndarray
    levels: np.ndarray
    probabilities: np.ndarray
    speech: np.ndarray
    knocks: list[Stretch]

    @property
    def voice(self) -> float:
        """The level of the loudest speech."""
        return self.levels[self.speech].max(initial=0)


def _hear(samples: np.ndarray, silenced: list[Stretch]) -> _Heard:
    rest = silence(samples, _widened(silenced))
    levels = frame_levels(rest, _LEVEL_FRAME).reshape(-1, FRAME).max(axis=1)
    held = np.median(_neighbours(levels, _HELD_FRAMES), axis=1)
    levelled = _levelled(rest, levels, held)
    probabilities = SpeechDetector().feed(levelled)
    speech = _clear_speech(probabilities)
    knocks = _knocks(levels, held[speech].max()) if speech.any() else []
    in_knock = covered(knocks, len(levels))
    probabilities[in_knock] = 0
    return _Heard(levelled, levels, probabilities, speech & ~in_knock, knocks)


def silence(samples: np.ndarray, stretches: list[Stretch]) -> np.ndarray:
    """Return the samples with zeros in some stretches."""
    return np.where(covered(stretches, len(samples)), np.float32(0), samples)


def nearby_peak(levels: np.ndarray, frames: int) -> np.ndarray:
    """Return the highest level within so many frames to either side of each."""
    return _neighbours(levels, frames).max(axis=1)


def covered(stretches: list[Stretch], length: int) -> np.ndarray:
    """Mark the places that lie in any of the stretches."""
    marks = np.zeros(length, bool)
    for start, stop in stretches:
        marks[start:stop] = True
    return marks


def runs(marks: np.ndarray) -> list[Stretch]:
    """Undo `covered`."""
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _neighbours(values: np.ndarray, count: int) -> np.ndarray:
    return sliding_window_view(np.pad(values, count), 2 * count + 1)


def _levelled(samples: np.ndarray, levels: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Bring quiet and loud passages to one level. A knock lowers only its own frames."""
    local = np.maximum(nearby_peak(held, NEARBY_FRAMES), nearby_peak(levels, 1) / 3)
    gains = _DETECTOR_LEVEL / np.maximum(local, 1e-6)
    centres = np.arange(len(levels)) * FRAME + FRAME // 2
    return samples * np.interp(np.arange(len(samples)), centres, gains)


def _clear_speech(probabilities: np.ndarray) -> np.ndarray:
    """Mark the runs of likely speech in which the detector is sure for a while."""
    sure = probabilities > SURE_PROBABILITY
    likely = runs(probabilities > _LIKELY_PROBABILITY)
    clear = [run for run in likely if sure[slice(*run)].sum() >= _LEAST_SURE_FRAMES]
    return covered(clear, len(probabilities))


def _knocks(levels: np.ndarray, held_by_voice: float) -> list[Stretch]:
    """Find the runs of frames that are brief, and far louder than the voice."""
    return [
        (start, stop)
        for start, stop in runs(levels > 2 * held_by_voice)
        if stop - start <= NEARBY_FRAMES and levels[start:stop].max() > _KNOCK_RATIO * held_by_voice
    ]


def _spectra(samples: np.ndarray, size: int, hop: int) -> np.ndarray:
    """Return the power spectrum of a frame centred on each hop."""
    padded = np.pad(samples, (size - hop) // 2)
    frames = sliding_window_view(padded, size)[::hop] * np.hanning(size).astype(np.float32)
    return np.square(np.abs(np.fft.rfft(frames)))


def _purity(spectra: np.ndarray, lowest_hz: float) -> np.ndarray:
    """Return the share of each spectrum's power that its two highest peaks over a pitch hold."""
    bins = spectra.shape[1]
    rest = spectra[:, int(lowest_hz / (RATE / 2) * (bins - 1)) :].copy()
    rows, in_peaks = np.arange(len(rest))[:, None], np.zeros(len(rest))
    rest = np.pad(rest, ((0, 0), (2, 2)))
    for _ in range(2):
        lobe = rest[:, 2:-2].argmax(axis=1)[:, None] + np.arange(5)
        in_peaks += rest[rows, lobe].sum(axis=1)
        rest[rows, lobe] = 0
    return in_peaks / (spectra[:, 2:].sum(axis=1) + 1e-30)  # The lowest bins hold any offset.


def _tones(samples: np.ndarray) -> list[Stretch]:
    """Find beeps, ringing and keypad tones: one or two sine waves that keep their pitch."""
    purity = _purity(_spectra(samples, FRAME, _TONE_HOP), _LOWEST_TONE_HZ - 2 * RATE / FRAME)
    # Two close tones beat, and a frame in which they cancel is less pure.
    is_pure = nearby_peak(purity, 1) > _TONE_PURITY
    pure = [(start * _TONE_HOP, stop * _TONE_HOP) for start, stop in runs(is_pure)]
    return [run for run in pure if _keeps_its_pitch(samples[slice(*run)])]


def _keeps_its_pitch(samples: np.ndarray) -> bool:
    """Say whether a sound is still pure in frames so long that a voice's pitch would drift."""
    if len(samples) < _SHORTEST_TONE:
        return False
    lowest_hz = _LOWEST_SHORT_TONE_HZ if len(samples) < _SHORT_TONE else _LOWEST_TONE_HZ
    size = min(len(samples), 8 * FRAME)
    return bool(np.median(_purity(_spectra(samples, size, size), lowest_hz)) > _TONE_PURITY)


def _music(samples: np.ndarray, heard: _Heard) -> list[Stretch]:
    """Find stretches without speech whose spectrum stays the same from frame to frame."""
    levels, voice = heard.levels, heard.voice
    audible = levels > voice * _AUDIBLE_SHARE
    gaps = [
        (start, stop)
        for start, stop in runs(~heard.speech)
        if audible[start:stop].sum() >= _SHORTEST_MUSIC_FRAMES // 2
    ]
    if not gaps:
        return []
    spectra = _spectra(samples, _MUSIC_FRAME, FRAME)
    likeness = _likeness_of_neighbours(spectra)
    steady = audible & (likeness > _SAME_NOTES)
    found = []
    for gap_start, gap_stop in gaps:
        if steady[gap_start:gap_stop].sum() < _LONGEST_NOTE_CHANGE // 2:
            continue
        gap = covered([(_end_of_speech(heard.levelled, gap_start), gap_stop)], len(levels))
        # Beside loud music the detector misses speech, so a far quieter frame must be steadier.
        loudest_note = levels[gap_start:gap_stop][steady[gap_start:gap_stop]].max()
        is_note = (levels > loudest_note / 4) | (likeness > _SAME_FADING_NOTES)
        for start, stop in runs(_bridged(steady & is_note & gap, _LONGEST_NOTE_CHANGE)):
            length = stop - start
            if length < _SHORTEST_MUSIC_FRAMES or steady[start:stop].mean() < _LEAST_STEADY_SHARE:
                continue
            is_loud = np.median(levels[start:stop]) > voice * _LOUD_SHARE
            if (is_loud or length >= _LONG_MUSIC_FRAMES) and not _is_vowel(spectra[start:stop]):
                found.append((max(0, start - 2) * FRAME, (stop + 2) * FRAME))
    return found


def _end_of_speech(levelled: np.ndarray, pause: int) -> int:
    """Return the frame at which speech really ends, given that at which the detector says so.

    The detector is quick to hear speech start and slow to hear it stop, so it listens backwards.
    """
    first = max(0, pause - _LINGERING_FRAMES)
    backwards = levelled[first * FRAME : (pause + NEARBY_FRAMES) * FRAME][::-1]
    is_speech = SpeechDetector().feed(backwards)[::-1][: pause - first] > _LIKELY_PROBABILITY
    return first + int(np.flatnonzero(is_speech).max(initial=-1)) + 1


def _bridged(marks: np.ndarray, longest_gap: int) -> np.ndarray:
    """Fill the short gaps between marked frames."""
    gaps = [(start, stop) for start, stop in runs(~marks) if stop - start <= longest_gap]
    inner = [(start, stop) for start, stop in gaps if start > 0 and stop < len(marks)]
    return marks | covered(inner, len(marks))


def _likeness_of_neighbours(spectra: np.ndarray) -> np.ndarray:
    """Return the cosine between the spectra before and after each frame, which do not overlap."""
    notes = _unit_rows(spectra[:, _LOWEST_NOTE_HZ * _MUSIC_FRAME // RATE :])
    return np.pad((notes[:-2] * notes[2:]).sum(axis=1), 1, mode="edge")


def _unit_rows(values: np.ndarray) -> np.ndarray:
    values = values.astype(np.float64)
    return values / (np.linalg.norm(values, axis=1, keepdims=True) + 1e-30)


def _is_vowel(spectra: np.ndarray) -> bool:
    """Say whether a sound keeps to one pitch that a voice could have, as a held vowel does."""
    lags = _LAG_STEPS * _MUSIC_FRAME
    correlation = np.fft.irfft(_unit_rows(spectra).mean(axis=0), lags)
    of_window = np.fft.irfft(np.square(np.abs(np.fft.rfft(np.hanning(_MUSIC_FRAME)))), lags)
    correlation = correlation / correlation[0] / (of_window / of_window[0])
    as_voice = correlation[_VOICE_PERIODS].max()
    as_higher_note = correlation[_VOICE_PERIODS.start // 2 : _VOICE_PERIODS.start].max()
    return bool(as_voice > _HELD_VOWEL_CORRELATION and as_higher_note < 0.9 * as_voice)


def _is_background(samples: np.ndarray, under_speech: np.ndarray) -> bool:
    """Say whether most of a sound goes on under the speech too, as a hum or a fan does."""
    spectrum = _spectra(samples, _MUSIC_FRAME, FRAME).mean(axis=0)
    return bool(np.minimum(spectrum, 4 * under_speech).sum() > spectrum.sum() / 2)


def _widened(stretches: list[Stretch]) -> list[Stretch]:
    return [(max(0, start - _MARGIN), stop + _MARGIN) for start, stop in stretches]


def _joined(stretches: list[Stretch], speech: np.ndarray) -> list[Stretch]:
    """Join sounds that have no speech between them, such as rings or the digits of a number."""
    joined: list[Stretch] = []
    for start, stop in sorted(stretches):
        if joined:
            last_start, last_stop = joined[-1]
            spoken = speech[last_stop // FRAME : start // FRAME].sum()
            if start - last_stop <= _LONGEST_CADENCE_GAP and spoken < _LEAST_SURE_FRAMES:
                joined[-1] = last_start, max(last_stop, stop)
                continue
        joined.append((start, stop))
    return joined

"""Make real clips and their synthetic twins, using no utterance or sentence twice."""

import random
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

import numpy as np

from . import sound
from .speakers import SPEAKERS, Speaker, sentences, text_source, utterances
from .vocoders import VOCODERS
from .voices import VOICES, speak


@dataclass(frozen=True)
class Clip:
    samples: np.ndarray
    beside: Speaker
    """The speaker whose language and codec it has."""
    origin: Speaker
    """The speaker whose package supplied the recording or the sentence."""
    voice: str
    generator: str = ""
    family: str = ""


class Studio:
    """Hands out clips, and remembers which material is used up."""

    def __init__(self, share: Path, kokoro_voices: Path) -> None:
        self.kokoro_voices = kokoro_voices
        self.lengths = random.Random(0)
        self.utterances = {name: utterances(share, speaker) for name, speaker in SPEAKERS.items()}
        self.sentences = {
            speaker.language: sentences(share, speaker.language) for speaker in SPEAKERS.values()
        }
        self.voices = {
            (family, language): cycle(voices)
            for family, by_language in VOICES.items()
            for language, voices in by_language.items()
        }

    def real(self, speaker: Speaker) -> Clip:
        return Clip(next(self.utterances[speaker.name]), speaker, speaker, speaker.name)

    def fake(self, speaker: Speaker, family: str) -> Clip:
        """Synthesise until an utterance is long enough, and pass it through the speaker's codec."""
        while True:
            clip = self._copy(speaker, family) if family in VOCODERS else self._say(speaker, family)
            for samples in sound.stretches(speaker.codec.apply(clip.samples)):
                return replace(clip, samples=samples)

    def cut(self, *clips: Clip) -> list[Clip]:
        """Cut clips to one random length."""
        drawn = round(self.lengths.uniform(sound.SHORTEST, sound.LONGEST) * sound.RATE)
        available = min(len(clip.samples) for clip in clips) - round(sound.MARGIN * sound.RATE)
        return [replace(clip, samples=clip.samples[: min(drawn, available)]) for clip in clips]

    def _copy(self, speaker: Speaker, family: str) -> Clip:
        clip = self.real(speaker)
        return replace(
            clip, samples=VOCODERS[family](clip.samples), generator=family, family=family
        )

    def _say(self, speaker: Speaker, family: str) -> Clip:
        language = speaker.language
        voice = next(self.voices[family, language])
        samples = speak(family, voice, language, next(self.sentences[language]), self.kokoro_voices)
        generator = f"{family}-{voice}".replace("+", "-")
        person = "msu-ru-nsh" if family == "unit-selection" else generator
        return Clip(samples, speaker, text_source(language), person, generator, family)

"""What tables and figures call the names that settings and code use, and what those mean."""

import re
from collections.abc import Mapping

from hearsay_core.study.config import ShownName

JOINT = " · "
"""Stands between the levels of a row's name."""
_KNOWN = {
    "fused": ("Fused rule", "The study's detectors, combined by the rule in effect."),
    "in_effect": ("The rule until then", "The rule that an addendum's candidates challenge."),
    "any_model": ("Any model", ""),
    "probe": ("Linear probe", "One frozen encoder layer into logistic regression."),
    "ridge": ("Ridge", "Ridge regression on the units inside an encoder's layers."),
    "handcrafted": ("Boosted trees", "Decision trees on signal features."),
    "attentive": ("Attentive pooling", "Learned pooling over an encoder's frames."),
    "resnet_cot": ("ResNet-CoT", "A residual network on log-mel bands."),
    "llgf": ("LLGF", "A light CNN and an LSTM on an encoder's frames."),
    "nes2net": ("Nes2Net", "A nested Res2Net on an encoder's frames."),
    "clean": ("As published", "The clip with nothing done to it."),
    "noise": ("White noise", "White noise, 20 dB under the speech."),
    "mp3": ("MP3", ""),
    "telephone": ("Telephone codec", "G.711 µ-law at 8 kHz."),
    "speed": ("Speed changed", "Played 2% faster or slower."),
    "shift": ("Delayed", "Delayed by one sample."),
    "tempo": ("Tempo changed", "Played 10% faster or slower, at the same pitch."),
    "fan": ("Fan tone", "A fan's harmonics, 30 dB under the speech."),
    "hum": ("Mains hum", ""),
    "beep": ("After a beep", "A voicemail's beep before the speech."),
    "injection": ("Phone line", "Fed straight into a phone call."),
    "playback": ("Loudspeaker, then phone", "Played into a phone's microphone."),
    "unseen_room": ("Loudspeaker, new room", "A kind of simulated room that training never used."),
    "phone": ("Telephone", ""),
    "wideband": ("Wideband", "Quiet audio with the full range of speech."),
    "narrowband": ("Narrowband", "Audio with nothing above the telephone's range."),
    "noisy": ("Noisy", ""),
    "very_noisy": ("Very noisy", "Too noisy for any verdict but uncertain."),
    "inner": ("Inner folds", "The clips that train and choose, each scored out of fold."),
    "extra": ("Training only", "Clips that are learned from, and never scored."),
    "stress": ("Stress sets", "Clips from other sources, which are only scored."),
    "not stated": ("Not stated", ""),
    "others": ("Others", "Values with too few clips for a row each."),
    "holdout": ("Holdout", "Clips on which nothing was trained or chosen."),
    "as_scored": ("miss-heavy cost", "30% of clips are synthetic; a miss costs 4 false alarms."),
    "brief": ("strict cost", "30% of clips are synthetic; a false alarm costs 4 misses."),
    "sponsor_code": (
        "even-odds cost",
        "Half the clips are synthetic; a miss costs 4 false alarms.",
    ),
    "asvspoof5": ("ASVspoof 5 cost", "5% of clips are synthetic; a miss costs 10 false alarms."),
    "mean_llr": ("weighted mean", "The weighted mean of the members' log-likelihood ratios."),
    "rank_blend": ("mean rank", ""),
    "rank_min": ("lowest rank", ""),
    "rank_max": ("highest rank", ""),
    "level_db": ("Level", ""),
    "edge_silence_seconds": ("Silence at the edges", ""),
    "bandwidth_hz": ("Bandwidth", ""),
    "file_codec": ("File format", ""),
    "file_rate": ("Sample rate", ""),
    "speaker_drift": ("Change of speaker", ""),
    "pcm_s16le": ("16-bit WAV", ""),
    "pcm_s24le": ("24-bit WAV", ""),
    "pcm_s32le": ("32-bit WAV", ""),
    "pcm_f32le": ("Floating-point WAV", ""),
    "pcm_u8": ("8-bit WAV", ""),
}


class Names:
    """HEARSAY's own display names, with a study's in front of them.

    >>> names = Names({"fused": ShownName(name="Ours")})
    >>> names.shown("fused · injection"), names.in_text("mean_llr of fused and noise")
    ('Ours · Phone line', 'weighted mean of fused and noise')
    """

    def __init__(self, own: Mapping[str, ShownName] | None = None) -> None:
        self._names = _KNOWN | {key: (one.name, one.meaning) for key, one in (own or {}).items()}

    def shown(self, key: str) -> str:
        """Return a name as readers see it. An unknown one stays as it is."""
        return JOINT.join(self._names.get(part, (part,))[0] for part in key.split(JOINT))

    def meaning(self, key: str) -> str:
        """Return a tooltip, which also gives the name to use in settings and code."""
        if key not in self._names:
            return ""
        name, meaning = self._names[key]
        return f"{name} ({key}). {meaning}".strip()

    def in_text(self, text: str) -> str:
        """Replace those names in a sentence that cannot be ordinary words."""
        return re.sub(r"(?<![\w/.-])\w+_\w+(?![\w/-])", lambda found: self.shown(found[0]), text)

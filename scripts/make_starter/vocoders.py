"""Copy-synthesis: each function analyses real 16 kHz speech and builds it again."""

from collections.abc import Callable

import librosa
import numpy as np
import parselmouth
import pyworld
import soxr
from parselmouth.praat import call

from .sound import RATE, run


def world(samples: np.ndarray) -> np.ndarray:
    return pyworld.synthesize(*pyworld.wav2world(samples.astype(np.float64), RATE), RATE)


def griffin_lim(samples: np.ndarray) -> np.ndarray:
    """Invert an 80-band mel spectrogram, as early neural text-to-speech did."""
    mel = librosa.feature.melspectrogram(
        y=samples, sr=RATE, n_fft=1024, hop_length=256, n_mels=80, power=1
    )
    magnitude = librosa.feature.inverse.mel_to_stft(mel, sr=RATE, n_fft=1024, power=1)
    return librosa.griffinlim(magnitude, hop_length=256, rng=0)


def psola(samples: np.ndarray) -> np.ndarray:
    return _raise_pitch(samples, "overlap-add")


def lpc(samples: np.ndarray) -> np.ndarray:
    return _raise_pitch(samples, "LPC")


def _raise_pitch(samples: np.ndarray, method: str) -> np.ndarray:
    """Rebuild speech at a pitch 20% higher, by one of Praat's methods."""
    sound = parselmouth.Sound(samples.astype(np.float64), RATE)
    manipulation = call(sound, "To Manipulation", 0.01, 75, 600)
    pitch = call(manipulation, "Extract pitch tier")
    call(pitch, "Multiply frequencies", sound.xmin, sound.xmax, 1.2)
    call([pitch, manipulation], "Replace pitch tier")
    return call(manipulation, f"Get resynthesis ({method})").resample(RATE).values[0]


def codec2(samples: np.ndarray) -> np.ndarray:
    pcm = (soxr.resample(samples, RATE, 8_000) * 2**14).astype("<i2").tobytes()
    rebuilt = run(["c2dec", "3200", "-", "-"], run(["c2enc", "3200", "-", "-"], pcm))
    return soxr.resample(np.frombuffer(rebuilt, "<i2") / 2**15, 8_000, RATE)


VOCODERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "world": world,
    "griffin-lim": griffin_lim,
    "psola": psola,
    "codec2": codec2,
    "lpc": lpc,
}

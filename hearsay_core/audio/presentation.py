"""Simulate how speech reaches the far end of a call, after Delgado et al. 2025 (arXiv 2509.26471).

Injection feeds audio straight into a phone. Playback plays it from a loudspeaker into the phone's
microphone. The paper used real devices; the ranges here are our choice.
"""

import numpy as np

from hearsay_core.audio import RATE, effects
from hearsay_core.audio.codecs import Codec, round_trip
from hearsay_core.audio.prepare import rms, with_rms

CHANNELS = ("injection", "playback")
CHECKPOINTS = (2, 3, 6, 9, 12, 15)
"""Seconds of net speech after which the paper makes a decision."""
_NARROW_HZ = (300, 3400)
_WIDE_HZ = (50, 7000)
_LINES: tuple[tuple[Codec, tuple[int, ...], tuple[int, int]], ...] = (
    ("mulaw", (64_000,), _NARROW_HZ),
    ("alaw", (64_000,), _NARROW_HZ),
    ("g722", (64_000,), _WIDE_HZ),
    ("g726", (16_000, 24_000, 32_000, 40_000), _NARROW_HZ),
    ("gsm", (13_000,), _NARROW_HZ),
    ("opus", (12_000, 16_000, 24_000), _WIDE_HZ),
)
_PACKET = RATE // 50
_MOST_PACKET_LOSS = 0.03
_IMAGE_ORDER = 12


def injection(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pass through a drawn phone line: its band, gain control, codec and packet loss."""
    codec, bit_rates, band = _LINES[rng.integers(len(_LINES))]
    sent = control_gain(effects.band_limit(samples, *band), strength=rng.uniform(0, 0.6))
    received = round_trip(sent, codec, int(rng.choice(bit_rates)))
    return lose_packets(received, rng, share=rng.uniform(0, _MOST_PACKET_LOSS))


def playback(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Play through a drawn loudspeaker, in a drawn room with noise, into a phone."""
    heard = _room(_loudspeaker(samples, rng), rng)
    noisy = effects.add_noise(heard, rng, snr_db=rng.uniform(15, 40), exponent=rng.uniform(0.5, 2))
    return injection(noisy, rng)


def control_gain(samples: np.ndarray, strength: float) -> np.ndarray:
    """Even out the level over about 0.4 s: not at all at strength 0, fully at 1."""
    from scipy.ndimage import uniform_filter1d

    level = rms(samples)
    if not level:
        return samples
    power = uniform_filter1d(np.square(samples / level, dtype=np.float64), round(0.4 * RATE))
    # Pauses count as 20 dB down at most, so that their noise is not raised to speech level.
    return with_rms(samples * np.maximum(power, 0.01) ** (-strength / 2), level)


def lose_packets(samples: np.ndarray, rng: np.random.Generator, share: float) -> np.ndarray:
    """Lose 20 ms packets. As a simple receiver does, repeat the one before at half its level."""
    concealed = samples.copy()
    starts = np.arange(_PACKET, len(samples) - _PACKET + 1, _PACKET)
    for start in starts[rng.random(len(starts)) < share]:
        concealed[start : start + _PACKET] = concealed[start - _PACKET : start] / 2
    return concealed


def _loudspeaker(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Range from a phone's own speaker to a desk speaker."""
    bent = effects.distort(samples, second=rng.uniform(0, 0.15), third=-rng.uniform(0, 0.3))
    limited = effects.band_limit(bent, rng.uniform(80, 600), rng.uniform(6000, 12_000), order=2)
    centres = np.exp(rng.uniform(np.log(400), np.log(6000), 4))
    return effects.resonances(limited, centres, centres / 3, rng.uniform(-6, 6, len(centres)))


def _room(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Put the phone 0.1 to 0.8 m from the loudspeaker, at desk height in a furnished room."""
    import pyroomacoustics

    size = rng.uniform((3, 3, 2.4), (7, 6, 3.2))
    walls = pyroomacoustics.Material(rng.uniform(0.25, 0.6))
    source = rng.uniform((1, 1, 0.7), (size[0] - 1, size[1] - 1, 1.3))
    distance, angle = rng.uniform(0.1, 0.8), rng.uniform(0, 2 * np.pi)
    room = pyroomacoustics.ShoeBox(size, fs=RATE, materials=walls, max_order=_IMAGE_ORDER)
    room.add_source(source)
    room.add_microphone(source + distance * np.array([np.cos(angle), np.sin(angle), 0]))
    room.compute_rir()
    response = room.rir[0][0]
    return effects.convolve(samples, response, direct=int(np.abs(response).argmax()))

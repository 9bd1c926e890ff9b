"""Find speech with Silero's voice activity detector.

Its model is copied from the package silero-vad 6.2.3, which would bring PyTorch along.
"""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

FRAME = 512
"""Samples that each speech probability covers."""
SURE_PROBABILITY = 0.9
"""Above this the detector is sure of speech, which it seldom is of music."""
_CONTEXT = 64
_FRAMES_A_CALL = 512
_SETTLING_FRAMES = 8


class SpeechDetector:
    """Speech probabilities of consecutive frames, for audio that arrives in blocks."""

    def __init__(self) -> None:
        self._pending = np.zeros(_CONTEXT, np.float32)
        self._h = self._c = np.zeros((1, 1, 128), np.float32)
        # Started in mid-word, the network takes the voice for the background and can miss it all.
        self.feed(np.zeros(_SETTLING_FRAMES * FRAME, np.float32))

    def feed(self, samples: np.ndarray) -> np.ndarray:
        """Return a probability for each frame that these samples complete."""
        samples = np.concatenate([self._pending, samples], dtype=np.float32)
        count = (len(samples) - _CONTEXT) // FRAME
        self._pending = samples[count * FRAME :]
        probabilities = [np.zeros(0, np.float32)]
        for first in range(0, count, _FRAMES_A_CALL):
            frames = sliding_window_view(samples, _CONTEXT + FRAME)[::FRAME]
            block = np.ascontiguousarray(frames[first : first + _FRAMES_A_CALL])
            inputs = {"input": block, "h": self._h, "c": self._c}
            found, self._h, self._c = _session().run(None, inputs)
            probabilities.append(found)
        return np.concatenate(probabilities)


@cache
def _session() -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    model = Path(__file__).with_name("silero") / "silero_vad_16k_sequence.onnx"
    return onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])

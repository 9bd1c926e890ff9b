"""The raw score of somebody else's trained detector."""

import json
import math
import threading
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Literal, Self

import numpy as np
import soxr
from pydantic import Field, PositiveInt, model_validator

from hearsay_core import store
from hearsay_core.audio import RATE
from hearsay_core.errors import HearsayError
from hearsay_core.features import Feature, published_models, user_code
from hearsay_core.features.encoder import Encoder
from hearsay_core.features.published_models import Model

_loading = threading.Lock()


class Checkpoint(Encoder):
    """A checkpoint with safetensors weights."""

    precision: Literal["float32"] = "float32"
    """A published detector runs as it was published."""


class Published(Feature):
    """Shape (1,): the log-odds of synthetic, from outputs that are averaged over the windows."""

    checkpoint: Checkpoint | None = None
    """A transformers audio-classification checkpoint; with ``python``, that class's weights."""
    onnx: str | None = None
    """An ONNX file whose one input is the waveform. Its first output is read."""
    python: user_code.ClassAddress | None = None
    """``file.py:Class``: a torch module, or a class whose instances are called with an array."""
    arguments: user_code.Arguments = "{}"
    """Keyword arguments with which that class is made."""
    uses: tuple[str, ...] = ()
    """Other files that the model reads, so that a change to one outdates its scores."""
    trust_remote_code: bool = False
    """Let transformers run code that comes with the checkpoint."""
    outputs: tuple[Literal["real", "synthetic"], ...] = Field(min_length=1)
    """The class that each output logit stands for, in order. It is never guessed."""
    sample_rate: int = Field(RATE, ge=4000, le=192000)
    """The rate that the model wants, in Hz."""
    pre_emphasis: float = Field(0, ge=0, le=1)
    """Share of the previous sample that is taken from each sample, before windows are cut."""
    window_samples: PositiveInt | None = None
    """Length of a window, at the model's rate. Without it, a view is given whole."""
    hop_samples: PositiveInt | None = None
    """Step between windows; half a window unless set. The last window ends with the view."""
    most_windows: PositiveInt = 16
    """Of more windows than this, so many are kept, evenly spread."""
    padding: Literal["zeros", "repeat", "none"] = "zeros"
    """What fills a window when the view is shorter."""

    @model_validator(mode="after")
    def _names_one_model(self) -> Self:
        if bool(self.onnx) == bool(self.checkpoint or self.python):
            raise ValueError(
                "give 'checkpoint', 'onnx' or 'python'; only the first and last combine"
            )
        if self.arguments != "{}" and not self.python:
            raise ValueError("'arguments' needs 'python'")
        if self.hop_samples and not self.window_samples:
            raise ValueError("'hop_samples' needs 'window_samples'")
        if len(self.outputs) > 1 and len(set(self.outputs)) == 1:
            raise ValueError("several 'outputs' must include both real and synthetic")
        return self

    def located(self, start: Path) -> Self:
        """Return a copy whose paths are absolute and known to exist."""
        found = {
            "checkpoint": self.checkpoint and self.checkpoint.located(start),
            "onnx": self.onnx and user_code.located_file(start, self.onnx),
            "python": self.python and user_code.located_class(start, self.python),
            "uses": tuple(user_code.located_file(start, path) for path in self.uses),
        }
        return self.model_copy(update=found)

    def files(self) -> list[Path]:
        files = [*map(Path, self.uses), *(self.checkpoint.files() if self.checkpoint else ())]
        if self.python:
            files.append(user_code.class_file(self.python))
        if self.onnx:  # Large weights lie beside it, as model.onnx.data or model.onnx_data.
            graph = Path(self.onnx)
            files += sorted(p for p in graph.parent.iterdir() if p.name.startswith(graph.name))
        return files

    @classmethod
    def extract(
        cls, features: Sequence[Self], waves: Sequence[np.ndarray]
    ) -> list[list[np.ndarray]]:
        return [[np.array([score]) for score in feature.scores(waves)] for feature in features]

    def of(self, wave: np.ndarray) -> np.ndarray:
        return np.array(self.scores([wave]))

    def load(self) -> Model:
        """Return the model, which is loaded once."""
        # The order of its outputs is no part of loading it.
        any_order = self.model_copy(update={"outputs": ()})
        with _loading:
            return _model(any_order, tuple(store.stamp(path) for path in self.files()))

    def scores(self, waves: Sequence[np.ndarray], rate: int = RATE) -> list[float]:
        """Return each wave's log odds of being synthetic."""
        by_wave = [self.windows(wave, rate) for wave in waves]
        outputs = iter(self._run([window for windows in by_wave for window in windows]))
        is_fake, found = np.array(self.outputs) == "synthetic", []
        for windows in by_wave:
            logits = np.mean(list(islice(outputs, len(windows))), axis=0)
            fake = np.logaddexp.reduce(logits[is_fake]) if is_fake.any() else 0
            real = 0 if is_fake.all() else np.logaddexp.reduce(logits[~is_fake])
            found.append(float(fake - real))
        return found

    def windows(self, wave: np.ndarray, rate: int = RATE) -> list[np.ndarray]:
        """Resample, pre-emphasise, pad and cut a waveform."""
        if self.sample_rate != rate:
            wave = soxr.resample(wave, rate, self.sample_rate)
        wave = np.append(wave[:1], wave[1:] - self.pre_emphasis * wave[:-1]).astype(np.float32)
        size = self.window_samples or len(wave)
        if len(wave) <= size:
            mode: Literal["wrap", "constant"] = "wrap" if self.padding == "repeat" else "constant"
            return [wave if self.padding == "none" else np.pad(wave, (0, size - len(wave)), mode)]
        hop = self.hop_samples or math.ceil(size / 2)
        last_start = len(wave) - size
        starts = np.append(np.arange(0, last_start, hop), last_start)
        kept = np.linspace(0, len(starts) - 1, min(len(starts), self.most_windows)).round()
        return [wave[start : start + size].copy() for start in starts[kept.astype(int)]]

    @property
    def name(self) -> str:
        """What messages call the model."""
        return str(self.onnx or self.python or (self.checkpoint and self.checkpoint.name))

    def _run(self, windows: Sequence[np.ndarray]) -> list[np.ndarray]:
        model = self.load()
        try:
            outputs = [np.asarray(logits, float).ravel() for logits in model.run(windows)]
        except Exception as error:
            raise HearsayError(
                f"{self.name} failed on a window of {min(map(len, windows))} samples: {error}"
            ) from error
        for count in {len(logits) for logits in outputs} - {len(self.outputs)}:
            raise HearsayError(
                f"{self.name} gives {count} values, but 'outputs' names {len(self.outputs)}."
            )
        return outputs


@lru_cache(maxsize=2)
def _model(published: Published, stamps: tuple[str, ...]) -> Model:
    """Load a model. The ``stamps`` make a running kernel load an overwritten one again."""
    try:
        if published.python:
            return published_models.from_class(
                published.python, published.checkpoint, json.loads(published.arguments)
            )
        if published.checkpoint:
            rate, trusted = published.sample_rate, published.trust_remote_code
            return published_models.from_transformers(published.checkpoint, rate, trusted)
        return published_models.from_onnx(str(published.onnx))
    except Exception as error:  # ONNX Runtime's errors and a user's own share no narrower class.
        raise HearsayError(f"Cannot load the detector {published.name}: {error}") from error

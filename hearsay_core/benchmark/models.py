"""The models of a benchmark: HEARSAY's own, and other people's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

import numpy as np
import soundfile

from hearsay_core import store
from hearsay_core.audio import RATE
from hearsay_core.audio.prepare import PREPARATION_VERSION, Preparation, prepare
from hearsay_core.benchmark.specs import Spec, checking, file_name, words
from hearsay_core.errors import HearsayError, unknown
from hearsay_core.features import published_models
from hearsay_core.features.published import Published
from hearsay_core.scoring import storage
from hearsay_core.scoring.engine import judge_files
from hearsay_core.scoring.model import FUSED
from hearsay_core.scoring.passages import PASSAGES_VERSION
from hearsay_core.scoring.scorer import Scorer
from hearsay_core.tables.cells import FAKE_WORDS, REAL_WORDS, plain_word

_CLASSES = dict.fromkeys(REAL_WORDS, "real") | dict.fromkeys(FAKE_WORDS, "synthetic")
_PREPARATION = Preparation(window_seconds=30)


class Model(Protocol):
    """A detector that is ready to score. It can be sent to a cluster's workers."""

    @property
    def name(self) -> str: ...

    @property
    def rate(self) -> int:
        """The sample rate at which it hears."""

    def key(self) -> str:
        """Digest all that its scores depend on."""

    def describe(self) -> str:
        """Say what it is, and how it is fed."""

    def scores(self, waves: Sequence[np.ndarray], rate: int) -> list[float]:
        """Score whole clips. Higher means synthetic."""


@dataclass(frozen=True)
class Outside:
    """Somebody else's detector. It gets the samples as they are, unless ``is_prepared``."""

    name: str
    published: Published
    is_prepared: bool

    @property
    def rate(self) -> int:
        return RATE if self.is_prepared else self.published.sample_rate

    def key(self) -> str:
        files = [store.stamp(file) for file in self.published.files()]
        return store.key(self.published, self.published.version, files, self.is_prepared)

    def describe(self) -> str:
        settings = self.published.model_dump(exclude_defaults=True, exclude={"onnx", "python"})
        checkpoint = settings.pop("checkpoint", {})
        settings |= {"revision": checkpoint["revision"]} if checkpoint.get("revision") else {}
        settings |= {"outputs": ",".join(self.published.outputs), "prepare": self.is_prepared}
        options = " ".join(f"{name}={value}" for name, value in settings.items() if value)
        return f"{Path(self.published.name).name} {options}"

    def scores(self, waves: Sequence[np.ndarray], rate: int) -> list[float]:
        if self.is_prepared:
            waves = [prepare(wave, _PREPARATION) for wave in waves]
        return self.published.scores(waves, rate)


@dataclass(frozen=True)
class Exported:
    """A HEARSAY model, as ``hearsay score`` runs it. A clip that it would decline is scored too."""

    name: str
    folder: Path
    rate: int = RATE

    def key(self) -> str:
        return store.key(self._digest(), PREPARATION_VERSION, PASSAGES_VERSION)

    def describe(self) -> str:
        scorer = _scorer(self.folder, self._digest())
        return f"HEARSAY model {scorer.model.fingerprint}, from the study {scorer.study}"

    def scores(self, waves: Sequence[np.ndarray], rate: int) -> list[float]:
        scorer = _scorer(self.folder, self._digest())

        def forced(wave: np.ndarray) -> float:
            return scorer.model.score_waves([prepare(wave, scorer.preparation)])[FUSED].item()

        with TemporaryDirectory() as scratch:
            paths = [Path(scratch, str(number)) for number in range(len(waves))]
            for path, wave in zip(paths, waves, strict=True):
                soundfile.write(path, wave, rate, "FLOAT", format="WAV")
            decisions = [judgement.decision for judgement in judge_files(paths, scorer)]
        return [
            decision.deciding.llr if decision else forced(wave)
            for decision, wave in zip(decisions, waves, strict=True)
        ]

    def _digest(self) -> str:
        return store.file_sha256(self.folder / storage.DESCRIPTION)


def open_model(spec: Spec) -> Model:
    """Find out what a source is, and check that it loads."""
    options, path = dict(spec.options), Path(spec.source).expanduser()
    name = options.pop("name", None)
    if spec.source == "shipped" or (path / storage.DESCRIPTION).is_file():
        if options:
            raise HearsayError(f"{spec.source}: {unknown('option', min(options), ['name'])}")
        folder = storage.SHIPPED if spec.source == "shipped" else path.resolve()
        exported = Exported(file_name(name or folder.name), folder)
        exported.describe()
        return exported
    is_prepared = bool(options.pop("prepare", False))
    with checking(spec.source):
        published = _published(spec.source, options)
    short = re.split(r"[/\\:]", published.name.removesuffix(".onnx"))[-1]
    return Outside(file_name(name or short), published, is_prepared)


def _published(source: str, options: dict[str, Any]) -> Published:
    stated = options.pop("outputs", None)
    settings = _where(source, options) | {"outputs": ["synthetic"]}
    if "uses" in options:
        options["uses"] = words(options["uses"])
    if "python" in settings:
        extra = options.keys() - Published.model_fields.keys()
        options["arguments"] = options.get("arguments", {}) | {
            key: options.pop(key) for key in extra
        }
    published = Published.model_validate(settings | options).located(Path.cwd())
    if published.checkpoint and "sample_rate" not in options:
        rate = published_models.stated_rate(published.checkpoint) or RATE
        published = published.model_copy(update={"sample_rate": rate})
    labels = published.load().labels
    classes = [_CLASSES.get(plain_word(word)) for word in (words(stated) if stated else labels)]
    if not classes or None in classes:
        said = f"calls its outputs {', '.join(labels)}" if labels else "does not label its outputs"
        raise HearsayError(
            f"{source} {said}. Look their order up in its authors' code or model card, and add "
            "outputs=real,synthetic or outputs=synthetic,real after it. For a single output, "
            "name the class that a higher value means."
        )
    return Published.model_validate(dict(published) | {"outputs": classes})


def _where(source: str, options: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that say where a model is, taking those options out."""
    if source.lower().endswith(".onnx"):
        return {"onnx": source}
    is_class = ".py:" in source or source.endswith(".py")
    weights = options.pop("checkpoint", None) if is_class else source
    found: dict[str, Any] = {"python": source} if is_class else {}
    if weights:
        folder = Path(weights).expanduser()
        if folder.is_file():
            raise HearsayError(
                f"{weights} is a file, but no ONNX file. Name a checkpoint's folder, or a class as "
                "file.py:Class that loads it."
            )
        name = str(folder.resolve()) if folder.is_dir() else weights
        found["checkpoint"] = {"name": name, "revision": options.pop("revision", None)}
    return found


@lru_cache(maxsize=2)
def _scorer(folder: Path, digest: str) -> Scorer:
    return storage.load(folder)

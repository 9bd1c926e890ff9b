"""A scorer as a folder: JSON and safetensors, which can name no code and no file outside it."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, NonNegativeFloat

from hearsay_core import store
from hearsay_core.audio.prepare import Preparation
from hearsay_core.detectors import AnyDetector, Detector
from hearsay_core.errors import HearsayError
from hearsay_core.features.encoder import Encoder
from hearsay_core.scoring.fusion import Rule
from hearsay_core.scoring.known_scores import KnownScores
from hearsay_core.scoring.model import Member, Model
from hearsay_core.scoring.scorer import Scorer
from hearsay_core.scoring.verdicts import Baseline, CallRates
from hearsay_core.settings import Name, Settings

FORMAT = 3
SHIPPED = Path(__file__).with_name("shipped")
DESCRIPTION, WEIGHTS, ENCODERS = "model.json", "weights.safetensors", "encoders"
_ENCODER_FILES = ("config.json", "model.safetensors")
_LOADING_KEYS = re.compile(
    "auto_map|_implementation|transformers_weights|configuration_files|quantization"
)
"""Keys of an encoder's configuration with which transformers would load other files or code."""


class Description(Settings):
    """What ``model.json`` holds."""

    format: Literal[3]
    study: str
    fingerprint: str
    weights_sha256: str
    preparation: Preparation
    detectors: dict[Name, AnyDetector]
    versions: dict[Name, dict[str, int]]
    """For each detector, the version of its kind and of each feature. One not listed is 1."""
    inputs: dict[Name, list[str]] | None
    """Each detector's inputs, in the order of its weights. Format 1 had none."""
    known_scores: KnownScores | None
    """Format 1 had none."""
    rule: Rule
    spread: NonNegativeFloat
    baselines: dict[str, Baseline]
    calls: list[CallRates]


def save(scorer: Scorer, folder: Path) -> None:
    """Write a scorer into an empty folder, or over an earlier one."""
    check_destination(folder)
    model = scorer.model
    known_scores = KnownScores.measure(model, scorer.preparation)
    arrays = {f"rule/{name}": array for name, array in model.fitted.items()}
    for name, member in model.members.items():
        arrays[f"calibration/{name}"] = member.calibration
        arrays |= {f"weights/{name}/{part}": array for part, array in member.weights.items()}
    with store.atomic(folder / WEIGHTS) as partial:
        partial.write_bytes(store.arrays_bytes(arrays))
    detectors = {name: member.detector for name, member in model.members.items()}
    description = Description.model_validate(
        {
            "format": FORMAT,
            "study": scorer.study,
            "fingerprint": model.fingerprint,
            "weights_sha256": store.file_sha256(folder / WEIGHTS),
            "preparation": scorer.preparation,
            "detectors": detectors,
            "versions": {name: detector.versions_in_use() for name, detector in detectors.items()},
            "inputs": {name: detector.input_names() for name, detector in detectors.items()},
            "known_scores": known_scores,
            "rule": model.rule,
            "spread": scorer.spread,
            "baselines": scorer.baselines,
            "calls": scorer.calls,
        }
    )
    text = json.dumps(description.model_dump(mode="json"), indent=1) + "\n"
    local = {encoder.name for encoder in _encoders(description) if encoder.folder}
    for number, source in enumerate(sorted(local)):
        _copy_encoder(Path(source), folder / ENCODERS / str(number))
        text = text.replace(json.dumps(source), json.dumps(f"./{ENCODERS}/{number}"))
    store.write_text(folder / DESCRIPTION, text)
    load(folder)  # A model that cannot be used is refused now, and not by whoever receives it.


def check_destination(folder: Path) -> None:
    """Refuse a folder that holds anything but a stored model."""
    if others := {path.name for path in folder.glob("[!.]*")} - {DESCRIPTION, WEIGHTS, ENCODERS}:
        raise HearsayError(f"{folder} holds {min(others)}. Name an empty folder.")
    if folder.is_file():
        raise HearsayError(f"{folder} is a file. Name an empty folder.")


def load(folder: Path) -> Scorer:
    """Read a stored scorer, checking that it is whole, keeps to its folder and scores as it did."""
    folder = folder.resolve()
    if not (folder / DESCRIPTION).is_file():
        raise HearsayError(f"{folder} holds no {DESCRIPTION}. 'hearsay export' writes one.")
    try:
        return _load(folder)
    except (OSError, TypeError, ValueError, safetensors.SafetensorError) as error:
        raise HearsayError(f"Cannot use the model in {folder}: {error}") from None
    except KeyError as error:
        raise HearsayError(f"Cannot use the model in {folder}: it lacks {error}.") from None


def _load(folder: Path) -> Scorer:
    text = _inside(folder, folder / DESCRIPTION).read_bytes()
    described = Description.model_validate(_in_current_format(json.loads(text)))
    if store.file_sha256(_inside(folder, folder / WEIGHTS)) != described.weights_sha256:
        raise HearsayError(f"{WEIGHTS} is damaged, or is another model's.")
    arrays = safetensors.numpy.load((folder / WEIGHTS).read_bytes())

    def under(prefix: str) -> dict[str, np.ndarray]:
        return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}

    members = {}
    for name in described.rule.detectors:
        detector = _confined(described.detectors[name], folder)
        _check_versions(name, detector, described.versions[name])
        if described.inputs is not None:
            detector = detector.with_inputs(described.inputs[name])
        members[name] = Member(detector, under(f"weights/{name}/"), arrays[f"calibration/{name}"])
    model = Model(described.fingerprint, members, described.rule, under("rule/"))
    if described.known_scores is not None:
        described.known_scores.check(model, described.preparation)
    measured = described.baselines, described.spread, described.calls
    return Scorer(described.study, model, described.preparation, *measured)


def _in_current_format(content: Any) -> Any:
    """Migrate what ``model.json`` holds. The file itself is never rewritten."""
    match content:
        case {"format": 1, "versions": dict(), "detectors": dict(), "baselines": dict()}:
            # It lists only each kind's version. Its inputs are in the order that features keep
            # for it, and its speech gate is the default one.
            versions = {
                name: {detector["kind"]: content["versions"][name]}
                for name, detector in content["detectors"].items()
            }
            clearing = {"miss_rate": 0.1, "needs_agreement": False}
            baselines = {name: one | clearing for name, one in content["baselines"].items()}
            added = {"inputs": None, "known_scores": None, "baselines": baselines}
            return _in_current_format(content | added | {"format": 2, "versions": versions})
        case {"format": 2}:
            return content | {"format": 3, "calls": []}
        case {"format": int(number)} if number > FORMAT:
            raise HearsayError(f"it has format {number}, which is newer. Upgrade HEARSAY.")
    return content


def _check_versions(name: str, detector: Detector, stored: dict[str, int]) -> None:
    installed = detector.versions_in_use()
    for code in sorted(installed.keys() | stored.keys()):
        then, now = stored.get(code, 1), installed.get(code, 1)
        if then != now:
            raise HearsayError(
                f"{name} was fitted with another version of {code} ({then}, and this HEARSAY has "
                f"{now}). Use the release that exported it, or train and export it again."
            )


def _confined(detector: Detector, folder: Path) -> Detector:
    """Locate a detector's files, and refuse any that lie outside the model's folder."""
    if any(getattr(block, "python", None) for block in _blocks(detector)):
        raise HearsayError(
            f"its {detector.kind} detector is Python code, which a stored model may not run. "
            "Score with --study instead."
        )
    for encoder in _encoders(detector):
        if encoder.folder:
            _check_encoder(_inside(folder, folder / encoder.folder))
        # The hub's client looks a revision up as a path in its cache.
        elif not re.fullmatch(r"\w[\w.-]*", encoder.revision or "main"):
            raise HearsayError(f"{encoder.revision!r} is not a commit or a plain tag.")
    located = detector.located(folder)
    for file in located.files():
        _inside(folder, file)
    return located


def _check_encoder(folder: Path) -> None:
    # An index of shards or an adapter's configuration would name further files.
    if {path.name for path in folder.glob("[!.]*")} != set(_ENCODER_FILES):
        raise HearsayError(f"{folder} must hold {' and '.join(_ENCODER_FILES)}, and no more.")
    for key in json.loads(_inside(folder, folder / _ENCODER_FILES[0]).read_bytes()):
        if _LOADING_KEYS.search(str(key)):
            raise HearsayError(f"its encoder sets {key}, which would load other files or code.")


def _inside(folder: Path, path: Path) -> Path:
    if not path.resolve().is_relative_to(folder):
        raise HearsayError(f"it names {path}, which is outside its folder.")
    return path.resolve()


def _copy_encoder(source: Path, destination: Path) -> None:
    for name in _ENCODER_FILES:
        with store.atomic(destination / name) as partial:
            shutil.copyfile(source / name, partial)


def _encoders(settings: BaseModel) -> list[Encoder]:
    return [block for block in _blocks(settings) if isinstance(block, Encoder)]


def _blocks(value: Any) -> Iterator[BaseModel]:
    """Find the blocks of settings at any depth, the outermost included."""
    if isinstance(value, BaseModel):
        yield value
    if isinstance(value, BaseModel | dict):
        yield from _blocks(list(dict(value).values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _blocks(item)

"""A study: the validated YAML file that says what to train, on what, and how to judge it."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from string import Template
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    PrivateAttr,
    SerializeAsAny,
    model_validator,
)

from hearsay_core.audio.augment import Augmentation
from hearsay_core.audio.perturbations import Perturbation
from hearsay_core.audio.prepare import Preparation
from hearsay_core.corpora import Corpus
from hearsay_core.detectors import AnyDetector, Detector
from hearsay_core.errors import HearsayError, unknown
from hearsay_core.features.encoder import Encoder
from hearsay_core.metrics import COSTS, Cost
from hearsay_core.scoring.model import FUSED
from hearsay_core.settings import Name, Settings, kind_class, kinds, locate, plug_in
from hearsay_core.study.folds import FOLDS, Folds
from hearsay_core.study.vocoding import Vocoding
from hearsay_core.study.workspace import find_workspace

Notebook = Annotated[str, Field(pattern=r"^\w[\w-]*$")]
SEALED_SPLITS = {"holdout": "06_holdout", "stress": "07_stress"}
"""The splits that are sealed at first, and the notebook that reports on each."""
_ON_ANY_FOLDS = ("01_data", "02_features", "03_train", "10_benchmark", "12_presented_training")
_NEED_EVERY_FOLD = (
    "04_validate", "05_sweep", "06_holdout", "07_stress", "08_presentation", "09_submit",
    "11_scoring",
)  # fmt: skip
FORMAT_1_PREPARATION = {"least_sure_seconds": 0}
"""The defaults of a study in format 1, where they differ from today's."""
AnyCorpus = Annotated[
    SerializeAsAny[Corpus], BeforeValidator(partial(plug_in, "hearsay_core.corpora"))
]


class Sample(Settings):
    """Most clips to take from a set, drawn with the study's seed."""

    real: NonNegativeInt | None = None
    """Real clips."""
    fake: NonNegativeInt | None = None
    """Synthetic clips."""
    per_generator: PositiveInt | None = None
    """Clips of any one generator."""


class ClipSet(Settings):
    """Clips from one corpus, and what they may be used for."""

    role: Literal["pool", "extra", "stress", "test"]
    """``pool`` is split into folds and holdout; ``extra`` only trains; ``stress`` is only reported
    on; ``test`` has no labels."""
    corpus: AnyCorpus
    """The reader and its settings."""
    optional: bool = False
    """Go on without this set where its corpus is not on the machine, and say so."""
    subset: str | None = None
    """Take only this partition of the corpus."""
    without: tuple[str, ...] = ()
    """Earlier sets whose files are left out of this one."""
    sample: Sample = Sample()
    """Caps on the number of clips."""
    batch_share: float | None = Field(None, gt=0, lt=1)
    """Most of its class's weight, and so of a batch's side, that this set may have in training."""
    vocoding: Vocoding | None = None
    """Take only the real clips, resynthesise them and label them fake. Each stays in the fold of
    its source, and the holdout's are left out."""
    borderline: bool = False
    """The clips are neither real nor synthetic, as a person's speech through a neural codec is. The
    study reports how often they are flagged, and counts them as neither hit nor miss."""

    @model_validator(mode="after")
    def _vocoded_clips_only_train(self) -> Self:
        if self.vocoding and self.role != "extra":
            raise ValueError("a set with 'vocoding' needs 'role: extra'")
        return self

    @model_validator(mode="after")
    def _borderline_clips_are_only_reported_on(self) -> Self:
        if self.borderline and self.role != "stress":
            raise ValueError("a set with 'borderline' needs 'role: stress'")
        return self


class WildShare(Settings):
    """What the test set's share of wild audio is estimated against."""

    reference: Name
    """A stress set whose real clips stand for wild audio."""
    controls: tuple[Name, ...] = ()
    """Extra or stress sets whose real clips are known not to be wild."""


@dataclass(frozen=True)
class MetricSettings:
    """How scores are turned into figures."""

    cost: str
    """The name of the cost reading that leads the tables."""
    costs: Mapping[str, Cost]
    """Every cost reading, by name."""
    seed: int
    """The seed of the bootstrap."""


class ShownName(Settings):
    """How a name reads in tables and figures."""

    name: str
    """What readers see."""
    meaning: str = ""
    """Its tooltip."""


class Study(Settings):
    """Everything that decides a study's results."""

    format: Literal[1, 2] = 1
    """Version of this file's format. Write 2. In format 1, ``preparation.least_sure_seconds`` is 0
    unless it is set."""
    title: str
    """Shown on the study's pages."""
    description: str = ""
    """What the study is evidence of, and what it is not."""
    caveat: str = ""
    """A sentence that stands at the top of each of the study's pages."""
    names: dict[str, ShownName] = {}
    """Display names for detectors, ``fused``, sets, candidates and the values of ``breakdowns``."""
    seed: NonNegativeInt = 0
    """Seeds samples, crops, perturbations, fits and intervals."""
    notebooks: tuple[Notebook, ...] = ("01_data", "02_features", "03_train", "04_validate")
    """What ``hearsay run`` runs: our notebooks or your own, by file name without the suffix."""
    sets: dict[Name, ClipSet]
    """The data, by name."""
    folds: Folds = Folds()
    """How the pool is split."""
    shared_fold_file: str | None = None
    """Another study's ``folds.json``, to keep its folds and its holdout."""
    only_folds: tuple[Literal[0, 1, 2, 3, 4], ...] = ()
    """Validate on just these folds. There is then no full model, and no notebook that needs one."""
    related_families: dict[str, tuple[str, ...]] = {}
    """For a family of the pool, text that marks an extra generator's name as of that family."""
    preparation: Preparation = Preparation()
    """How audio is prepared."""
    augmentation: Augmentation = Augmentation()
    """How training twins are made."""
    hard_augmentation: Augmentation | None = None
    """If given, it makes every second twin of a clip, in place of ``augmentation``."""
    perturbations: dict[Perturbation, PositiveInt | Literal["all"]] = {}
    """Robustness probes, each with the number of inner clips that it is applied to."""
    encoder: Encoder | None = None
    """The encoder of every detector that names none of its own."""
    detectors: dict[Name, AnyDetector] = Field(min_length=1)
    """The detectors, by name. The first is the default."""
    earlier_models: dict[Name, str] = {}
    """Folders that ``hearsay export`` wrote, by name, to compare with on the holdout. They may have
    learned from the inner clips, so they score nothing else."""
    breakdowns: tuple[Annotated[str, AfterValidator(str.lower)], ...] = ()
    """Columns of the clips table, such as ``language``. Each is audited as a shortcut, and the
    rule's errors and verdicts are given for each of its values."""
    extra_costs: dict[Name, Cost] = {}
    """Cost readings besides the four named ones: ``prior``, ``false_alarm`` and ``miss``."""
    cost: str = "as_scored"
    """The reading that leads the tables and sets each model's inner threshold."""
    expected_fake_share: float | None = Field(None, gt=0, lt=1)
    """Share of the test set said to be synthetic: the smoke alarm's mark and the submission's
    prior."""
    ideas: str | None = None
    """A table of what was tried outside the study, for the sweep's page. Its columns are ``idea``,
    ``eer``, ``against``, ``eer_against`` and ``kept``."""
    template: str | None = None
    """A table whose file names give the submission's order. If the path holds a variable that is
    not set, names are sorted."""
    wild_share: WildShare | None = None
    """If given, the test set's share of wild audio is estimated once the study is unsealed."""

    _file: Path = PrivateAttr()
    _workspace: Path = PrivateAttr()

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, given: Any) -> Any:
        """Keep a study in format 1 on the clips, and so the scores, that it has always had."""
        if not isinstance(given, Mapping) or given.get("format", 1) != 1:
            return given
        preparation = given.get("preparation", {})
        if not isinstance(preparation, Mapping):
            return given
        return {**given, "preparation": {**FORMAT_1_PREPARATION, **preparation}}

    @model_validator(mode="before")
    @classmethod
    def _lend_the_encoder(cls, given: Any) -> Any:
        if not isinstance(given, Mapping) or not isinstance(given.get("detectors"), Mapping):
            return given
        package, detectors = "hearsay_core.detectors", dict(given["detectors"])
        for name, block in detectors.items():
            known = isinstance(block, Mapping) and block.get("kind") in kinds(package)
            if (
                known
                and given.get("encoder")
                and "encoder" in kind_class(package, block["kind"]).model_fields
            ):
                detectors[name] = {"encoder": given["encoder"], **block}
        return {**given, "detectors": detectors}

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        if self.cost not in self.costs:
            raise ValueError(unknown("cost", self.cost, self.costs))
        if FUSED in self.detectors:
            raise ValueError(f"{FUSED!r} names the fused rule; call the detector something else")
        if taken := self.earlier_models.keys() & {FUSED, *self.detectors}:
            raise ValueError(f"{min(taken)!r} is taken; call the earlier model something else")
        if not self.sets_of("pool"):
            raise ValueError("no set has 'role: pool'")
        _check_names("pool set in holdout_sets", self.folds.holdout_sets, self.sets_of("pool"))
        for position, clips in enumerate(self.sets.values()):
            earlier = list(self.sets)[:position]
            _check_names("earlier set", clips.without, earlier)
        return self

    @model_validator(mode="after")
    def _detectors_name_what_the_study_has(self) -> Self:
        extras = self.sets_of("extra")
        for name, detector in self.detectors.items():
            _check_names(f"extra set of the detector {name}", detector.extra_sets or (), extras)
            named = detector.perturbed if isinstance(detector.perturbed, tuple) else ()
            _check_names(f"perturbation of {name}", named, self.perturbations)
        return self

    @model_validator(mode="after")
    def _notebooks_have_their_folds(self) -> Self:
        for name in self.notebooks:
            self.check_notebook(name)
        return self

    def check_notebook(self, name: str) -> None:
        """Refuse a notebook that needs folds which this study does not run."""
        if self.only_folds and name in _NEED_EVERY_FOLD:
            raise HearsayError(f"{name} needs all five folds, and the study has 'only_folds'.")

    @model_validator(mode="after")
    def _wild_share_names_sets(self) -> Self:
        if wild := self.wild_share:
            stress = self.sets_of("stress")
            _check_names("stress set in wild_share", [wild.reference], stress)
            others = [name for name in (*self.sets_of("extra"), *stress) if name != wild.reference]
            _check_names("control set in wild_share", wild.controls, others)
        return self

    @property
    def file(self) -> Path:
        """The YAML file. Relative paths in it start at its folder."""
        return self._file

    @property
    def folder(self) -> Path:
        """Where the study's fold file, record and ledger are kept."""
        return study_folder(self._file)

    @property
    def fold_file(self) -> Path:
        """Which families and groups are in which fold."""
        if self.shared_fold_file:
            return self._file.parent / self.shared_fold_file
        return self.folder / "folds.json"

    @property
    def ledger_folder(self) -> Path:
        """Where this study's reads of the holdout are entered."""
        return self.folder / "ledger"

    @property
    def template_file(self) -> Path | None:
        """The template, unless the study names none or its path needs a variable that is unset."""
        if self.template and all(map(os.environ.get, Template(self.template).get_identifiers())):
            return locate(self._file.parent, self.template)
        return None

    @property
    def results_folder(self) -> Path:
        """Where ``hearsay run`` publishes the study's results."""
        return self._workspace / "book" / "results" / self.name

    @property
    def validated_folds(self) -> tuple[int, ...]:
        """The folds that are scored by a model that never saw them."""
        return tuple(sorted(set(self.only_folds or FOLDS)))

    @property
    def sealed_splits(self) -> list[str]:
        """Which of the holdout and the stress sets its notebooks report on, once unsealed."""
        return [split for split, notebook in SEALED_SPLITS.items() if notebook in self.notebooks]

    @property
    def own_notebooks(self) -> list[str]:
        """The notebooks that it lists and that do not come with HEARSAY."""
        return [name for name in self.notebooks if name not in _ON_ANY_FOLDS + _NEED_EVERY_FOLD]

    @property
    def reference(self) -> str:
        """The briefest way to name it in a command, or in a notebook that will be published."""
        if self._file == self._workspace / "params" / self.name / "study.yaml":
            return self.name
        inside = self._file.is_relative_to(self._workspace)
        return str(self._file.relative_to(self._workspace) if inside else self._file)

    @property
    def name(self) -> str:
        """The name of its results' folder."""
        return self.folder.name

    @property
    def workspace(self) -> Path:
        """The folder with ``notebooks``, ``params`` and ``book``."""
        return self._workspace

    @property
    def runs(self) -> Path:
        """Work in progress, all of which can be rebuilt."""
        return self._workspace / "runs"

    @property
    def costs(self) -> dict[str, Cost]:
        """Every cost reading, by name."""
        return {**COSTS, **self.extra_costs}

    @property
    def metric_settings(self) -> MetricSettings:
        """All that the study has to say about how its scores are measured."""
        return MetricSettings(self.cost, self.costs, self.seed)

    def sets_of(self, role: str) -> list[str]:
        """Name the sets with a role."""
        return [name for name, clips in self.sets.items() if clips.role == role]

    def augmentation_of(self, twin: int) -> Augmentation:
        """Return what makes each clip's twin of this number, counted from 0."""
        return self.hard_augmentation if self.hard_augmentation and twin % 2 else self.augmentation

    def detector(self, name: str) -> Detector:
        """Return a detector, ready to run."""
        if name not in self.detectors:
            raise HearsayError(unknown("detector", name, self.detectors))
        return self.detectors[name].located(self._file.parent)


def _check_names(what: str, names: Iterable[str], choices: Collection[str]) -> None:
    for name in names:
        if name not in choices:
            raise ValueError(unknown(what, name, choices))


def study_folder(file: Path) -> Path:
    """Return the folder of a study's fold file, record and ledger, given its YAML file."""
    return file.parent if file.stem == "study" else file.with_suffix("")


def default_study(workspace: Path | None = None) -> str:
    """Name a workspace's only study, or else ``starter``."""
    named = _study_files(workspace or find_workspace())
    if len(named) != 1 and "starter" not in named:
        raise HearsayError(f"Name a study. Those in params/ are: {', '.join(named) or 'none'}.")
    return next(iter(named)) if len(named) == 1 else "starter"


def _study_files(workspace: Path) -> dict[str, Path]:
    return {path.parent.name: path for path in sorted(workspace.glob("params/*/study.yaml"))}


def load_study(study: str | Path = "starter", workspace: Path | None = None) -> Study:
    """Load a study by its name in ``params/``, or by the path of its YAML file."""
    workspace = workspace or find_workspace()
    if Path(str(study)).suffix.lower() in (".yaml", ".yml"):
        file = Path(study) if Path(study).exists() else workspace / study
    else:
        named = _study_files(workspace)
        if str(study) not in named:
            raise HearsayError(unknown("study", study, named))
        file = named[str(study)]
    return read_study(file, workspace)


def read_study(file: Path, workspace: Path) -> Study:
    """Read and validate a study's file."""
    study = Study.from_yaml(file)
    study._file, study._workspace = file.resolve(), workspace.resolve()
    return study

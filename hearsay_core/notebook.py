"""What a notebook starts with: a session on one study, with its tables and a place for results."""

import ast
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import display
from pydantic import ValidationError

from hearsay_core.errors import HearsayError, unknown
from hearsay_core.report.names import Names
from hearsay_core.report.results import Results
from hearsay_core.scoring.model import Model
from hearsay_core.settings import explained
from hearsay_core.study import folds, record, training
from hearsay_core.study.clips import StudyData
from hearsay_core.study.config import MetricSettings, Study, load_study
from hearsay_core.study.hearing import heard
from hearsay_core.study.protocol.frozen import freeze
from hearsay_core.study.protocol.sweep import RuleChoice
from hearsay_core.study.scores import CLEAN, RANDOM_SPLIT, Fold
from hearsay_core.study.skipping import why_skipped
from hearsay_core.study.tables import Split, Tables
from hearsay_core.study.trials import borderline_trials, trials
from hearsay_core.study.workspace import SCHEDULED


@dataclass(frozen=True)
class Session:
    """One notebook's view of a study. `begin` makes it."""

    tables: Tables
    results: Results
    """Where the notebook records its tables and figures for the site."""

    @property
    def study(self) -> Study:
        """The study's settings."""
        return self.tables.study

    @property
    def metric_settings(self) -> MetricSettings:
        """The study's costs and seed, which the functions of `performance` take first."""
        return self.study.metric_settings

    @property
    def is_sealed(self) -> bool:
        """Whether the holdout and the stress sets are still closed."""
        return record.is_sealed(self.study)

    @property
    def clips(self) -> pd.DataFrame:
        """The clips table: a row a clip, indexed by its id."""
        return self.tables.clips

    @property
    def data(self) -> StudyData:
        """The clips with their audio: ``data.clips`` also has each file's ``path``."""
        return self.tables.data

    @property
    def choice(self) -> RuleChoice:
        """The sweeps' ``outcomes``, and the ``name`` and ``rule`` of the rule in effect."""
        return self.tables.choice

    def trials(
        self, split: Split = "inner", condition: str | None = CLEAN, with_rule: bool = True
    ) -> pd.DataFrame:
        """Return scores by models that never saw the clips, joined to the clips table.

        Parameters
        ----------
        split : {"inner", "holdout", "stress"}
            The last two are refused while the study is sealed. The holdout goes through the
            ledger, so a model that has changed makes a new read.
        condition : str or None
            ``clean``, one of the study's perturbations, or None for all of them.
        with_rule : bool
            Whether the rule in effect, named ``fused``, is among the detectors.

        Returns
        -------
        DataFrame
            A row for each clip, detector and condition, with ``score``, ``is_fake`` and every
            other column of the two tables. Borderline clips are not among them.
        """
        return trials(self.clips, self.tables.scores(split, with_rule), condition)

    def stress_trials(self) -> pd.DataFrame:
        """Return the stress sets' trials: none if the study is sealed or has no such set."""
        is_closed = why_skipped(self.study, self.clips, "07_stress")
        return self.trials().iloc[:0] if is_closed else self.trials("stress")

    def heard(self, clips: Iterable[str], condition: str = CLEAN) -> dict[str, np.ndarray]:
        """Return clips by id, cropped and prepared as the detectors hear them, at 16 kHz.

        Those whose audio is not on this machine are left out, and sealed ones are refused.
        """
        return heard(self.study, self.clips.loc[list(clips)], condition)

    def borderline_trials(self) -> pd.DataFrame:
        """Return the trials of the stress clips that are neither real nor synthetic."""
        return borderline_trials(self.clips, self.tables.scores("stress"))

    def random_split_trials(self) -> pd.DataFrame:
        """Return the clean inner trials that folds dealt clip by clip would have given."""
        return trials(self.clips, self.tables.random_split(), RANDOM_SPLIT)

    def train(self, detector: str, fold: Fold) -> tuple[training.Trained, pd.DataFrame]:
        """Train one detector without one fold, building whatever the cache lacks.

        Parameters
        ----------
        detector : str
            One of the study's.
        fold : int or "full"
            0 to 4, or ``full`` to learn from all five.

        Returns
        -------
        Trained
            The model's ``weights`` and ``calibration``.
        DataFrame
            The fold's clean trials. For the full model, the five fold models' that calibrate it.
        """
        trained = training.train(self.data, detector, fold)
        return trained, trials(self.data.clips, trained.scores)

    def try_settings(self, detector: str, fold: Fold, **changes: Any) -> pd.DataFrame:
        """Return the trials that `train` gives with other settings, and change no study."""
        own = self.study.detectors[detector]
        try:
            changed = own.model_validate(own.model_dump(exclude_unset=True) | changes)
        except ValidationError as error:
            raise HearsayError(f"Those settings are not valid:\n{explained(error)}") from None
        study = self.study.model_copy(update={"detectors": {detector: changed}})
        trained = training.train(replace(self.data, study=study), detector, fold)
        return trials(self.data.clips, trained.scores)

    def frozen_models(self) -> dict[str, Model]:
        """Return the rule in effect and each detector, fitted on all inner folds, by name."""
        return freeze(self.data, self.tables.inner, self.choice)


def begin(notebook: str, study: str, output: str = "", needs_audio: bool = False) -> Session:
    """Check a notebook's parameters, open its study, and start its results afresh.

    Parameters
    ----------
    notebook : str
        The notebook's file name, without the suffix.
    study : str
        A name in ``params/``, or a YAML file.
    output : str
        The folder for the results, which ``hearsay run`` sets. By hand, it is in ``runs/by-hand``.
    needs_audio : bool
        Set it if the notebook uses `Session.data` or the models. Otherwise the published tables
        serve while they are current, with no audio and no encoder.

    Returns
    -------
    Session
    """
    loaded = _checked_study(study)
    loaded.check_notebook(notebook)
    return _open(loaded, notebook, output, needs_audio)


def begin_training(study: str, detector: str, fold: object, output: str) -> tuple[Session, str]:
    """Begin ``03_train``, and name the detector: the study's first, unless one is given."""
    loaded = _checked_study(study)
    training.check_fold(loaded, fold)
    name = detector or next(iter(loaded.detectors))
    loaded.detector(name)
    return _open(loaded, f"03_train-{name}-{fold}", output, needs_audio=True), name


def _open(study: Study, label: str, output: str, needs_audio: bool) -> Session:
    # A scheduled notebook is about to replace the published tables, so it must not read them.
    from_audio = needs_audio or SCHEDULED in os.environ
    tables = Tables(study) if from_audio else Tables.open(study)
    if why := why_skipped(study, tables.clips, label):
        raise HearsayError(f"{label} has nothing to report on: {why}.")
    warning = folds.warning(tables.clips)
    folder = study.workspace / (output or Path("runs/by-hand", study.name, label))
    results = Results(folder, Names(study.names))
    if warning:
        display(results.note("ungrouped", warning, "Split by clip"))
    return Session(tables, results)


def _checked_study(study: str) -> Study:
    """Papermill only warns of a misspelt parameter, and runs the default. Stop instead."""
    shell = get_ipython()
    for defaults, injected in pairwise(shell.user_ns["In"] if shell else []):
        if injected.startswith("# Parameters\n"):
            misspelt = [name for name in _assigned(injected) if name not in _assigned(defaults)]
            if misspelt:
                raise HearsayError(unknown("parameter", misspelt[0], _assigned(defaults)))
    return load_study(study)


def _assigned(cell: str) -> list[str]:
    assignments = [node for node in ast.parse(cell).body if isinstance(node, ast.Assign)]
    return [ast.unparse(node.targets[0]) for node in assignments]

"""Which notebook runs a study needs, and all that each one's result depends on."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd

from hearsay_core import store
from hearsay_core.errors import HearsayError, unknown
from hearsay_core.settings import locate
from hearsay_core.study import earlier_models, exposure, ledger, record
from hearsay_core.study.clips import TRAINING, StudyData
from hearsay_core.study.config import Study
from hearsay_core.study.file_digests import files_key
from hearsay_core.study.protocol import declarations
from hearsay_core.study.scores import CLEAN
from hearsay_core.study.skipping import why_skipped
from hearsay_core.study.training import check_detectors, detector_key, trained_folds
from hearsay_core.study.views import training_conditions, view_recipe

TRAIN = "03_train"
_BEFORE_TRAINING = ("01_data", "02_features")
Inputs = dict[str, str]
"""A digest of each thing that a result depends on, under a name that a person can read."""


@dataclass(frozen=True)
class Job:
    """One run of a notebook. It is up to date when its key's folder is complete."""

    label: str
    notebook: Path
    parameters: dict[str, Any]
    key: str
    folder: Path
    reports_on: tuple[Path, ...] = ()
    """Files or folders that the notebook both adds to and reports on, and so cannot be keyed by."""
    inputs: tuple[tuple[str, str], ...] = ()
    """What the key digests."""

    @property
    def is_benchmark(self) -> bool:
        """Whether the job measures this machine, and so needs it to itself."""
        return self.notebook.stem.endswith("benchmark")


def plan(data: StudyData) -> list[list[Job]]:
    """List the jobs in stages: a stage's jobs are independent, and need the stages before."""
    study = data.study
    check_detectors(data)
    of_detector = {name: _detector_inputs(study, name) for name in study.detectors}
    of_notebook, of_any_other = _notebook_inputs(data, of_detector)
    jobs = [
        _job(study, name, of_notebook.get(name, of_any_other))
        for name in sorted(set(study.notebooks) - {TRAIN})
        if not why_skipped(study, data.clips, name)
    ]
    fits = [
        _job(study, TRAIN, of_notebook[TRAIN] | of_detector[name], detector=name, fold=fold)
        for fold in trained_folds(study)
        for name, detector in study.detectors.items()
        if TRAIN in study.notebooks and not detector.is_fixed
    ]
    before = [job for job in jobs if job.notebook.stem in _BEFORE_TRAINING]
    alone = [job for job in jobs if job.is_benchmark]
    return [before, fits, [job for job in jobs if job not in before + alone], alone]


def _job(study: Study, notebook: str, inputs: Inputs, **parameters: Any) -> Job:
    path = study.workspace / "notebooks" / f"{notebook}.ipynb"
    label = " ".join([notebook, *map(str, parameters.values())])
    parameters["study"] = study.reference
    inputs = {"the notebook": _notebook_key(path), "HEARSAY's release": version("hearsay")} | inputs
    inputs |= _digests({"the setting names": study.names})
    key = store.key(parameters, inputs)
    reports_on = {"05_sweep": [record.path(study)], "06_holdout": ledger.folders(study)}
    folder = study.runs / "notebooks" / key
    return Job(
        label,
        path,
        parameters,
        key,
        folder,
        tuple(reports_on.get(notebook, ())),
        tuple(inputs.items()),
    )


def _detector_inputs(study: Study, name: str) -> Inputs:
    detector = study.detectors[name]
    perturbed = [one for one in study.perturbations.items() if detector.is_scored_under(one[0])]
    conditions = [*training_conditions(detector), *dict(perturbed)]
    caps = {name: one.batch_share for name, one in study.sets.items() if one.batch_share}
    fitting = (detector_key(study, name), detector.nested, detector.extra_sets, caps)
    recipes = [view_recipe(study, one) for one in conditions if one != CLEAN]
    return _digests(
        {f"the detector {name}": fitting, f"the conditions of {name}": (perturbed, recipes)}
    )


def _notebook_inputs(
    data: StudyData, of_detector: dict[str, Inputs]
) -> tuple[dict[str, Inputs], Inputs]:
    """Return the inputs of those notebooks that need less than everything, and everything."""
    study = data.study

    def settings(*names: str) -> Inputs:
        return _digests({f"the setting {name}": getattr(study, name) for name in names})

    def acts(what: str, *kinds: str) -> Inputs:
        return _digests({what: [entry["digest"] for entry in record.entries(study, *kinds)]})

    training = {"the training clips": _clips_key(data.split(*TRAINING))}
    training |= settings("seed", "only_folds") | {"the preparation": view_recipe(study, CLEAN)}
    holdout = {"the holdout's clips": _clips_key(data.split("holdout"))}
    stress = {"the stress clips": _clips_key(data.split("stress"))}
    left_out = store.table_key(data.left_out[["label", "problem"]].reset_index())
    every_clip = holdout | stress | {"the test clips": _clips_key(data.split("test"))}
    every_clip |= _digests({"the clips left out": (left_out, data.notes)})
    members = data.split("holdout")[["label", "generator", "family", "group"]]

    detectors = {name: digest for one in of_detector.values() for name, digest in one.items()}
    trained = training | detectors | _digests({"the list of detectors": list(study.detectors)})
    costs = settings("cost", "extra_costs")
    roles = _digests({"the detectors' roles": [one.fusion for one in study.detectors.values()]})
    validated = trained | costs | roles
    sweeps = [entry["digest"] for entry in declarations.declared(study, "sweep", "addendum")]
    chosen = validated | _digests({"the sweeps": sweeps}) | acts("the ratifications", "ratify")
    whole_record = acts("the record", *record.COMMANDS)
    sweep_files = {"the declarations": list(declarations.files(study)), "the ideas": _ideas(study)}
    submission = settings("expected_fake_share", "wild_share", "template") | _template(study)
    elsewhere = _digests(
        {"other studies": exposure.training_elsewhere(study, data.split("holdout"))}
    )
    earlier = _digests({"the earlier models": earlier_models.digests(study)})
    named = {
        "01_data": training | every_clip | settings("breakdowns"),
        "02_features": trained,
        TRAIN: training | costs | {"the holdout's members": store.table_key(members)},
        "04_validate": validated | holdout,
        "05_sweep": chosen | whole_record | _digests(sweep_files) | settings("breakdowns"),
        "06_holdout": chosen | holdout | elsewhere | earlier,
        "07_stress": chosen | holdout | stress | settings("sealed_splits"),
        "09_submit": chosen | every_clip | whole_record | submission,
    }
    return named, chosen | every_clip | whole_record | _digests({"the study's settings": study})


def _digests(values: dict[str, Any]) -> Inputs:
    return {name: store.key(value) for name, value in values.items()}


def _clips_key(clips: pd.DataFrame) -> str:
    rows = clips.drop(columns="path")
    # Other splits' clips bring their own columns, and their gaps turn counts into floats.
    filled = rows.loc[:, (rows.notna() & (rows != "")).any()]
    return store.table_key(filled.convert_dtypes().sort_index(axis=1).reset_index())


def _ideas(study: Study) -> str:
    return files_key(study, [locate(study.file.parent, study.ideas)] if study.ideas else [])


def _template(study: Study) -> Inputs:
    template = study.template_file
    return {"the template": files_key(study, [template] if template else [])}


def _notebook_key(path: Path) -> str:
    if not path.exists():
        present = sorted(other.stem for other in path.parent.glob("*.ipynb"))
        raise HearsayError(unknown(f"notebook in {path.parent}", path.stem, present))
    try:
        cells = nbformat.read(path, as_version=4).cells
        if not any("parameters" in cell.metadata.get("tags", ()) for cell in cells):
            raise HearsayError("no cell is tagged 'parameters', so it would ignore the study")
    except (OSError, ValueError) as error:
        raise HearsayError(f"Cannot run {path}: {error}") from None
    return store.key([cell.source for cell in cells])

"""What published results came from, and whether any of that has changed since.

None of it needs a model or decodes audio. What is not on this machine cannot be compared, and is
taken to be unchanged.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from hearsay_core import store
from hearsay_core.audio.effects import DEGRADATION_VERSION
from hearsay_core.audio.prepare import PREPARATION_VERSION
from hearsay_core.errors import HearsayError
from hearsay_core.settings import locate
from hearsay_core.study import earlier_models, ledger, record
from hearsay_core.study.clips import in_splits, select_sets
from hearsay_core.study.config import FORMAT_1_PREPARATION, Study
from hearsay_core.study.exposure import training_elsewhere
from hearsay_core.study.file_digests import content_key, files_key, text_key
from hearsay_core.study.inventory import file_digests
from hearsay_core.study.roster import Roster, roster_file
from hearsay_core.study.stored_tables import FILES, StoredTables

FILE = "provenance.json"
FORMAT = 2
DECISIONS = "decisions in the record"
"""The one input that a run may itself change."""
Provenance = dict[str, Any]
_ABSENT = "absent"
_ONLY_REPORTED = {
    *("title", "description", "format", "cost", "extra_costs", "expected_fake_share"),
    *("breakdowns", "caveat", "names", "ideas", "template", "wild_share", "record", DECISIONS),
}
"""The settings and inputs that leave the clips and every detector's raw scores as they are."""


def stored(folder: Path) -> Provenance:
    """Read a results folder's provenance, which is empty if there is none to read."""
    try:
        return dict(json.loads((folder / FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def sources(study: Study) -> Provenance:
    """Return a study's ``settings``, with every default, and a digest of each of its ``inputs``."""
    return {"settings": study.model_dump(mode="json"), "inputs": _inputs(study)}


def changes(study: Study, then: Provenance) -> list[str]:
    """Name the settings and inputs that differ from those in some earlier `sources`."""
    old, new = dict(_flat(then["settings"])), dict(_flat(study.model_dump(mode="json")))
    changed = [name for name in old if name not in new or new[name] != old[name]]
    # A setting that a later release adds changes nothing while it has its default.
    set_by_hand = _flat(study.model_dump(mode="json", exclude_defaults=True))
    changed += [name for name, _ in set_by_hand if name in new and name not in old]
    for name, digest in _inputs(study).items():
        if digest not in (_ABSENT, then["inputs"].get(name)):
            changed.append(name)
    if "roster" in changed and _roster_while_open(study) == then["inputs"].get("roster"):
        changed.remove("roster")  # Another study that shares it was unsealed, which moves no clip.
    return changed


def why_results_are_stale(study: Study, folder: Path) -> list[str]:
    """Name what has changed since the results in a folder were published."""
    then = stored(folder)
    if then["format"] == 1:
        return _changes_in_format_1(study, folder, then)
    if damaged := _damaged_tables(folder, then):
        return damaged
    changed = changes(study, then)
    if "holdout" in study.sealed_splits or study.ledger_folder.exists():
        holdout = in_splits(StoredTables.read(folder).clips, "holdout")
        if set(read_digests(study, holdout)) - set(then["reads"]):
            changed.append("uses of the holdout")
    return changed


def why_tables_are_stale(study: Study) -> list[str]:
    """Name what keeps a study's published tables from standing in for its audio and models."""
    then = stored(study.results_folder)
    is_its_own = (study.workspace / then.get("study_file", "")).resolve() == study.file
    if then.get("format") != FORMAT or not is_its_own:
        return ["no tables are published"]
    changed = [name for name in changes(study, then) if name.split(".")[0] not in _ONLY_REPORTED]
    return _damaged_tables(study.results_folder, then) + changed


def read_digests(study: Study, holdout: pd.DataFrame) -> list[str]:
    """Digest each read of a study's holdout, and each other study that trains on it."""
    reads = [read.entry["digest"] for read in ledger.reads(study, holdout)]
    return reads + [store.key(warning) for warning in training_elsewhere(study, holdout)]


def table_digests(folder: Path) -> dict[str, str]:
    """Digest those of the two tables that a folder holds."""
    return {name: store.file_sha256(folder / name) for name in FILES if (folder / name).is_file()}


def _damaged_tables(folder: Path, then: Provenance) -> list[str]:
    now = table_digests(folder)
    return [name for name in FILES if now.get(name) != then["tables"][name]]


def _inputs(study: Study) -> dict[str, str]:
    found = {name: _text_input(path) for name, path in _manifests(study).items()}
    for name, path in {
        "fold file": study.fold_file,
        "roster": roster_file(study.fold_file),
    }.items():
        found[name] = text_key(path) if path.is_file() else "none"
    for name, path_setting in {"ideas": study.ideas, "template": study.template}.items():
        if path_setting:
            found[name] = _text_input(locate(study.file.parent, path_setting))
    found |= _audio_inputs(study)
    found["order of the detectors"] = store.key(list(study.detectors))
    found["version of preparation"] = f"{PREPARATION_VERSION}.{DEGRADATION_VERSION}"
    for name, detector in study.detectors.items():
        found[f"version of {name}"] = store.key(detector.versions())
        found[f"files of {name}"] = _files_input(study, name)
    found |= {f"files of {name}": one for name, one in earlier_models.digests(study).items()}
    found["record"] = store.key([one["digest"] for one in record.entries(study, *record.COMMANDS)])
    found[DECISIONS] = store.key([one["digest"] for one in record.entries(study, "decide")])
    found["seal"] = "sealed" if record.is_sealed(study) else "open"
    return found


def _roster_while_open(study: Study) -> str:
    return content_key(
        replace(Roster.beside(study.fold_file), holdout_is_closed=False).text.encode()
    )


def _manifests(study: Study) -> dict[str, Path]:
    paths = [
        path for one in study.sets.values() for path in one.corpus.manifests(study.file.parent)
    ]
    numbered = enumerate(dict.fromkeys(paths), 1)
    return {f"manifest {number}: {path.name}": path for number, path in numbered}


def _text_input(path: Path) -> str:
    return text_key(path) if path.is_file() else _ABSENT


def _files_input(study: Study, name: str) -> str:
    try:
        return files_key(study, study.detector(name).files())
    except HearsayError:
        return _ABSENT


def _audio_inputs(study: Study) -> dict[str, str]:
    """Digest each set's list of clips and their files, unless a manifest pins those already."""
    unpinned = [name for name, one in study.sets.items() if not one.corpus.PINNED]
    digests = dict.fromkeys(unpinned, _ABSENT)
    for name, clips in select_sets(study, unpinned).clips.items():
        files = file_digests(study, clips["path"])
        if (files != "").any():
            digests[name] = store.table_key(clips.drop(columns="path").assign(file_digest=files))
    return {f"audio of {name}": digest for name, digest in digests.items()}


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each setting under its dotted name."""
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _changes_in_format_1(study: Study, folder: Path, then: Provenance) -> list[str]:
    """Compare what format 1 kept: it has no tables, and knows the record only by its results."""
    settings = study.model_dump(exclude_defaults=True)
    preparation = settings.pop("preparation", {})
    own = {
        name: value
        for name, value in preparation.items()
        if FORMAT_1_PREPARATION.get(name) != value
    }
    now = {"settings": store.key(settings | ({"preparation": own} if own else {}))}
    files = _manifests(study) | {"fold file": study.fold_file}
    now |= {name: _text_input(path) for name, path in files.items()}
    changed = sorted(
        name for name in {*now, *then["inputs"]} if now.get(name) != then["inputs"].get(name)
    )
    if then["sealed"] != record.is_sealed(study):
        changed.append("seal")
    sweep_page = folder / "05_sweep" / "results.json"
    if sweep_page.is_file():
        shown = sweep_page.read_text(encoding="utf-8")
        if any(entry["digest"] not in shown for entry in record.entries(study, *record.COMMANDS)):
            changed.append("record")
    return changed

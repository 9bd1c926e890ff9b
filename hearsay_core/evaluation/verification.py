"""Verification scores: a speaker verifier's for the t-DCF, and a whole system's for the a-DCF."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from hearsay_core import metrics, tables
from hearsay_core.errors import HearsayError, examples, unknown
from hearsay_core.evaluation import keys
from hearsay_core.evaluation.layout import flat
from hearsay_core.evaluation.systems import stems
from hearsay_core.metrics.resampling import DRAWS
from hearsay_core.metrics.verification import KINDS, Tandem
from hearsay_core.tables.cells import KIND_WORDS

_COLUMNS = {
    "name": tables.TRIAL_COLUMNS["name"],
    "speaker": ("spk", "speaker_id", "model", "enrollment", "enrolment"),
    "generator": tables.TRIAL_COLUMNS["generator"],
    "kind": ("asv-label", "sasv-label", "label", "key", "trial_type", "type"),
}
_LAYOUTS = (
    "generator kind score",  # ASVspoof 2019
    "speaker generator kind score",
    "speaker name score kind",  # The a-DCF's authors
    "speaker name generator kind score",  # SASV 2022
    "speaker name score",  # ASVspoof 2021
    "speaker name generator kind",
    "speaker name codec transmission generator kind trim subset",
)
_EERS = {"sasv_eer": KINDS, "sv_eer": KINDS[:2], "spoof_eer": KINDS[::2]}


def read_tandem(scores: Path | str, key: Path | str | None, subset: str | None) -> Tandem:
    """Read a speaker verifier's scores."""
    trials = _read(scores, key, "asv-score", subset)
    return Tandem.of(*(trials["score"][trials["kind"] == kind] for kind in KINDS))


def evaluate_verification(
    scores: Path | str | Sequence[Path | str],
    key: Path | str | None = None,
    *,
    subset: str | None = None,
    draws: int = DRAWS,
    seed: int = 0,
) -> pd.DataFrame:
    """Measure spoofing-aware speaker verification (SASV), whose scores are higher for the target.

    Parameters
    ----------
    scores : path, or sequence of paths
        Tables with a score for each trial, which is ``target``, ``nontarget`` or ``spoof``.
    key : path, optional
        The trials' kinds, joined to the scores by speaker and name.
    subset : str, optional
        A value of the key's ``subset`` column, as in `Selection`.
    draws, seed : int
        The number of bootstrap draws, and their seed.

    Returns
    -------
    pandas.DataFrame
        A row a file, with ``min_adcf_asvspoof5``, ``min_adcf_shim2024``, and the EERs of targets
        against all other trials (``sasv_eer``), other people (``sv_eer``) and spoofs
        (``spoof_eer``). Each has its interval in the columns ``..._low`` and ``..._high``.
    """
    paths = [Path(scores)] if isinstance(scores, str | Path) else list(map(Path, scores))
    read = [_read(path, key, "sasv-score", subset) for path in paths]
    if len({tuple(trials["kind"].value_counts().sort_index()) for trials in read}) > 1:
        raise HearsayError("The files do not hold the same trials. Evaluate them one by one.")
    rows = [_measure(trials, draws, seed) for trials in read]
    return flat(pd.DataFrame(rows, pd.Index(stems(paths), name="system")))


def _measure(trials: pd.DataFrame, draws: int, seed: int) -> dict[str, Any]:
    named = trials.reindex(columns=["generator", "speaker"], fill_value="")
    by_attack = (trials["kind"] == "spoof") & (named["generator"] != "")
    trials = trials.assign(cluster=named["generator"].where(by_attack, named["speaker"]))
    costs = metrics.min_adcf(
        trials["score"], trials["kind"], trials["cluster"], draws=draws, seed=seed
    )
    found: dict[str, Any] = {f"min_adcf_{name}": cost for name, cost in costs.items()}
    for name, kinds in _EERS.items():
        part = trials[trials["kind"].isin(kinds)]
        clips = -part["score"], part["kind"] != "target", part["cluster"]
        found[name] = metrics.intervals(*clips, {}, draws, seed)["eer"]
    return found


def _read(scores: Path | str, key: Path | str | None, own: str, subset: str | None) -> pd.DataFrame:
    """Return the trials that count, with a ``score`` and a ``kind``. ``own`` heads the scores."""
    columns = _COLUMNS | {"score": (own, "score", "scores", "llr")}
    needed = ["score", "kind"] if key is None else ["speaker", "name", "score"]
    table = tables.read_table(scores, columns, needed, _LAYOUTS)
    trials = table.assign(score=tables.parse_scores(table["score"]))
    if key is not None:
        listed = tables.read_table(key, _COLUMNS, ["speaker", "name", "kind"], _LAYOUTS)
        trials = _joined(trials, listed[keys.select(listed, keys.Selection(subset))[0]])
    kinds = trials["kind"].map({cell: tables.plain_word(cell) for cell in trials["kind"].unique()})
    if strays := set(kinds.unique()) - set(KIND_WORDS):
        raise HearsayError(f"{key or scores}: {unknown('kind of trial', min(strays), KINDS)}")
    if lacking := set(KINDS) - set(kinds.unique()):
        raise HearsayError(f"{key or scores} has no {min(lacking)} trial.")
    return trials.assign(kind=kinds)


def _joined(scored: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    wanted, given = (table["speaker"] + " " + table["name"] for table in (listed, scored))
    given.attrs = scored.attrs
    tables.refuse_repeats(given)
    places = pd.Index(given).get_indexer(wanted)
    if (places < 0).any():
        raise HearsayError(
            f"{scored.attrs['source']} has no score for {(places < 0).sum()} trial(s) of "
            f"{listed.attrs['source']}: {examples(wanted[places < 0])}."
        )
    return listed.assign(score=scored["score"].to_numpy()[places])

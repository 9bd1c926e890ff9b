"""Measure one system."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hearsay_core.errors import HearsayError, examples
from hearsay_core.evaluation.comparison import Comparison, compare
from hearsay_core.evaluation.keys import Selection
from hearsay_core.evaluation.report import compared, values_of
from hearsay_core.evaluation.scores import Meaning
from hearsay_core.evaluation.systems import Columns
from hearsay_core.evaluation.trials import Trials
from hearsay_core.metrics import COSTS
from hearsay_core.metrics.costs import Costs
from hearsay_core.metrics.resampling import DRAWS


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found.

    Attributes
    ----------
    report : dict
        The result, as ``hearsay evaluate --json`` prints it.
    trials : Trials
        What it was measured on, in order of name. ``scores.llr``, ``is_fake``, ``clusters`` and
        ``voices`` are arrays of shape (clips,), ready for `hearsay_core.metrics.intervals`.
    """

    report: dict[str, Any]
    trials: Trials

    @classmethod
    def of(cls, comparison: Comparison) -> "Evaluation":
        """Take the only system of a comparison."""
        if len(comparison.trials) > 1:
            raise HearsayError(
                f"The table holds several systems: {examples(comparison.trials)}. Name one in "
                "`columns`, or call `compare`."
            )
        return cls(*comparison.report["systems"].values(), *comparison.trials.values())

    @property
    def table(self) -> pd.DataFrame:
        """Its figures in one row, as `Comparison.systems` has them."""
        name = Path(self.report["provenance"]["inputs"]["scores"]["path"]).stem
        return Comparison({"systems": {name: self.report}}, {name: self.trials}).systems

    def curves(self, most: int = 6) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Return scores and labels for a DET plot, by the name of each curve.

        The first curve is of all trials. Then come the ``most`` worst rows of the first breakdown.
        """
        trials = self.trials
        masks = {"all trials": np.ones_like(trials.is_fake)}
        if self.report["by"]:
            column, rows = next(iter(self.report["by"].items()))
            cells = values_of(trials, column).to_numpy()
            values = [row["value"] for row in rows if row["eer"] is not None]
            for value in values[:most]:
                masks[f"{column} {value}"] = compared(cells == value, trials.is_fake)
        return {name: (trials.scores.llr[at], trials.is_fake[at]) for name, at in masks.items()}


def evaluate(
    scores: Path | str,
    key: Path | str | None = None,
    *,
    meaning: Meaning | None = None,
    selection: Selection | None = None,
    all_are: str | None = None,
    by: Sequence[str] = (),
    threshold: float | None = None,
    costs: Costs = COSTS,
    draws: int = DRAWS,
    seed: int = 0,
    columns: Columns | None = None,
    asv_scores: Path | str | None = None,
    asv_key: Path | str | None = None,
) -> Evaluation:
    """Measure a detector from a file of its scores.

    Parameters
    ----------
    scores : path
        A table of scores, with labels or with names.
    key : path, optional
        A table of names and labels, joined to the scores by name.
    meaning : Meaning, optional
        How to read scores and labels. By default, scores are log-likelihood ratios and higher
        means synthetic.
    selection : Selection, optional
        Which rows count.
    all_are : {"real", "synthetic"}, optional
        The class of every clip, where there are no labels.
    by : sequence of str
        Columns to break the result down by.
    threshold : float, optional
        Where errors are counted, on the file's own scale. By default, at a log-likelihood
        ratio of 0.
    costs : mapping of str to Cost
        The costs for which minimum and actual DCF are given.
    draws, seed : int
        The number of bootstrap draws, and their seed.
    columns : Columns, optional
        Headings to use in place of the usual ones.
    asv_scores, asv_key : path, optional
        A speaker verifier's scores, for the min t-DCF, and their key if they have no labels.

    Returns
    -------
    Evaluation
        In its report, a figure that takes both classes is ``None`` where there is one.

    Raises
    ------
    HearsayError
        If a file cannot be read, or the scores do not match the key.

    Examples
    --------
    ::

        found = evaluate("scores.txt", "key.txt", meaning=Meaning(higher="real"), by=["attack"])
        print(found.report["eer"], found.report["intervals"]["eer"]["high"])
    """
    found = compare(
        scores,
        key,
        meaning=meaning,
        selection=selection,
        columns=columns,
        all_are=all_are,
        by=by,
        threshold=threshold,
        costs=costs,
        asv_scores=asv_scores,
        asv_key=asv_key,
        draws=draws,
        seed=seed,
    )
    return Evaluation.of(found)

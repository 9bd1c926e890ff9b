"""What a file's scores mean, and the log-likelihood ratios that follow from that."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import logit

from hearsay_core import tables
from hearsay_core.errors import HearsayError, examples, unknown

CLASSES = ("synthetic", "real")
CERTAIN_LOG_ODDS = 37.0  # Beyond those of the last float below 1.


@dataclass(frozen=True)
class Meaning:
    """How to read the files. None of it is ever guessed from how well the scores do.

    Parameters
    ----------
    higher : {"synthetic", "real"}
        The class that a higher score points to.
    probabilities : bool
        Whether the scores are probabilities of that class, rather than log-likelihood ratios.
    prior : float, optional
        The prior of synthetic speech at which the probabilities were computed; 0.5 if not given.
    one_means : {"synthetic", "real"}
        The class that the label 1, or True, stands for.
    llr : bool
        Whether the scores are log-likelihood ratios even if all lie between 0 and 1.
    """

    higher: str = "synthetic"
    probabilities: bool = False
    prior: float | None = None
    one_means: str = "synthetic"
    llr: bool = False

    def __post_init__(self) -> None:
        for name in (self.higher, self.one_means):
            if name not in CLASSES:
                raise HearsayError(unknown("class", name, CLASSES))
        if self.llr and self.probabilities:
            raise HearsayError("Scores are probabilities or log-likelihood ratios, not both.")

    @property
    def sign(self) -> int:
        """The factor that turns a score so that higher means synthetic."""
        return 1 if self.higher == "synthetic" else -1


@dataclass(frozen=True)
class Scores:
    """The scored rows' values as written and as log-likelihood ratios, with how they were read."""

    written: np.ndarray
    llr: np.ndarray
    scale: str
    warnings: list[str]
    has_scale: bool = True
    """If not, only the order of ``llr`` means anything."""
    column: str | None = None
    """The heading of the scores, in a file that has headings."""


def interpret(table: pd.DataFrame, places: np.ndarray, meaning: Meaning) -> Scores:
    """Read the scores in some rows of a score table."""
    rows = table[table.columns.intersection(["name", "score", "llr", "prior"])].iloc[places]
    return replace(_interpret(rows, meaning), column=table.attrs["header"]["score"] or None)


def _interpret(rows: pd.DataFrame, meaning: Meaning) -> Scores:
    names = rows.get("name")
    written = tables.parse_scores(rows["score"], names)
    if tables.is_own_table(rows):
        return _own_scores(rows, written, meaning)
    if meaning.probabilities:
        prior = 0.5 if meaning.prior is None else meaning.prior
        scale = f"probabilities, at a prior of {prior:g} for synthetic speech"
        return _from_probabilities(rows, written, meaning.sign, np.array(prior), scale)
    if meaning.prior is not None:
        raise HearsayError("A prior applies only to probabilities: add --probabilities.")
    scale = "natural-log likelihood ratios"
    if tables.holds_pairs(rows["score"]):
        scale += " (the first logit of each pair less the second)"
    elif 0 <= written.min() < written.max() <= 1 and not meaning.llr:
        warning = (
            "Every score lies between 0 and 1, so Cllr, actual DCF and the default threshold are "
            "left out. For those, state the scale with --probabilities or --llr."
        )
        return Scores(written, meaning.sign * written, "not stated", [warning], has_scale=False)
    return Scores(written, meaning.sign * written, scale, [])


def _own_scores(rows: pd.DataFrame, written: np.ndarray, meaning: Meaning) -> Scores:
    if meaning.higher != "synthetic":
        raise HearsayError("In a HEARSAY score table higher means synthetic: drop --higher.")
    if meaning.prior is not None and {"llr", "prior"} & set(rows.columns):
        raise HearsayError("This HEARSAY score table carries its own prior: drop --prior.")
    scale = "a HEARSAY table's probabilities"
    if "llr" in rows:
        llr = tables.parse_scores(rows["llr"], rows["name"])
        return Scores(written, llr, f"{scale}, measured by its llr column", [])
    if "prior" in rows:
        priors = tables.parse_scores(rows["prior"], rows["name"])
        return _from_probabilities(rows, written, 1, priors, f"{scale}, at its prior column")
    prior = 0.5 if meaning.prior is None else meaning.prior
    return _from_probabilities(rows, written, 1, np.array(prior), f"{scale}, at prior {prior:g}")


def _from_probabilities(
    rows: pd.DataFrame, written: np.ndarray, sign: int, prior: np.ndarray, scale: str
) -> Scores:
    bad = prior[~((prior > 0) & (prior < 1))]
    if bad.size:
        raise HearsayError(f"A prior must lie strictly between 0 and 1, not {bad[0]:g}.")
    outside = (written < 0) | (written > 1)
    if outside.any():
        raise HearsayError(
            f"{outside.sum()} score(s) lie outside 0 to 1, so they are not probabilities: "
            f"line(s) {examples(rows.index[outside])} of {rows.attrs['source']}."
        )
    log_odds, warnings = logit(written), []
    certain = np.isinf(log_odds)
    if certain.any():
        lowest = log_odds[~certain].min(initial=1 - CERTAIN_LOG_ODDS) - 1  # Keeps the order.
        log_odds = log_odds.clip(lowest, CERTAIN_LOG_ODDS)
        warnings.append(
            f"{certain.sum()} probabilities are exactly 0 or 1. They count as log odds of "
            f"{lowest:.0f} and {CERTAIN_LOG_ODDS:.0f}; a wrong one would make Cllr infinite."
        )
    return Scores(written, sign * log_odds - logit(prior), scale, warnings)

"""Words and tables for the unlabeled test set. None of them holds a clip's score."""

import pandas as pd

from hearsay_core.errors import examples
from hearsay_core.report.unlabeled import Submission, prior
from hearsay_core.study.config import Study
from hearsay_core.study.protocol.review import Draft, drafts


def whereabouts(study: Study, submission: Submission) -> str:
    """Say where the submission is, and what it holds."""
    template, unasked = study.template_file, submission.not_asked_for
    sentences = [
        f"{submission.path.relative_to(study.workspace).as_posix()} has {submission.rows:,} rows,",
        f"in the order of {template.name}." if template else "sorted by name.",
        f"The template {study.template} was not read: a variable in its path is not set."
        if study.template and not template
        else "",
        f"Each is the probability of being synthetic, at a prior of {prior(study):g}.",
        f"Test clips that the template does not list have no row: {examples(unasked)}."
        if unasked
        else "",
    ]
    return " ".join(filter(None, sentences))


def reviews(study: Study) -> list[tuple[str, str, pd.DataFrame, str]]:
    """Give each declared review's name, its reason, its bands and its decision, oldest first."""
    return [(one.name, one.review.why, _bands(one), _decision(one)) for one in drafts(study)]


def _bands(draft: Draft) -> pd.DataFrame:
    """List a review's bands, marking the one that the returned score fell in."""
    declared = draft.review.bands
    table = pd.DataFrame(
        [{"meaning": band.meaning, "decision": band.decision} for band in declared],
        pd.Index([f"{band.low:g} to {band.high:g}" for band in declared], name="score"),
    )
    return table.assign(returned=[band == draft.band for band in declared]) if draft.band else table


def _decision(draft: Draft) -> str:
    """State the decision that a review's returned score leads to."""
    if draft.band is None:
        return f"No score has been entered for {draft.name}. 'hearsay review' enters one."
    return f"The returned score is {draft.score:g}. The declared decision: {draft.band.decision}"

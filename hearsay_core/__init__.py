"""HEARSAY: validate synthetic-speech detectors, and score recordings with one."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from hearsay_core.scoring import FAR, PRIOR

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    import pandas as pd

    from hearsay_core.scoring.run import Place
    from hearsay_core.scoring.scorer import Scorer

__all__ = ["score"]


def score(
    paths: Place | Iterable[Place],
    *,
    model: Place | None = None,
    study: str | Path | None = None,
    prior: float = PRIOR,
    far: float = FAR,
    out: Place | TextIO | None = None,
    template: Place | None = None,
    json: Place | None = None,
    html: Place | None = None,
) -> pd.DataFrame:
    """Score recordings: is the speech in them real or synthetic?

    Parameters
    ----------
    paths : path or iterable of paths
        Audio or video files, folders to search at any depth, and lists or tables of paths.
    model : path, optional
        A folder written by ``hearsay export``. By default, the shipped detector.
    study : str or path, optional
        A study whose rule in effect is used in place of ``model``. It is trained if need be.
    prior : float
        The share of synthetic speech that ``cm-score`` assumes, between 0 and 1. It moves no
        verdict.
    far : float
        The share of real clips that may be called ``likely_synthetic``, between 0 and 0.5.
    out : path or text file, optional
        Where to write the table, or with ``template`` the submission.
    template : path, optional
        A table of file names. The result has its rows, in its order.
    json : path, optional
        A folder for each file's windows, detectors and forensic evidence.
    html : path, optional
        Where to write one page with players, timelines and evidence.

    Returns
    -------
    pandas.DataFrame
        A row a file, which starts with ``filename``, ``cm-score`` and ``verdict``. ``cm-score`` is
        the probability of being synthetic. It is NaN for a file that cannot be read or holds no
        speech, and ``reason`` then says why.

    Raises
    ------
    HearsayError
        If an argument or the model is refused. A bad recording raises nothing.

    Examples
    --------
    >>> rows = score(["voicemail.m4a", "calls"], prior=0.1)  # doctest: +SKIP
    >>> rows[rows["verdict"] == "likely_synthetic"]  # doctest: +SKIP
    """
    # Imported here, so that ``hearsay --help`` stays instant.
    from hearsay_core.errors import STUDY_PACKAGES, HearsayError, require
    from hearsay_core.scoring import run, storage

    if model and study is not None:
        raise HearsayError("Name a model or a study, not both.")

    def open_scorer(files: Sequence[Path]) -> Scorer:
        if study is None:
            return storage.load(Path(model or storage.SHIPPED))
        require(*STUDY_PACKAGES)
        from hearsay_core.study.scorers import open_study_scorer

        return open_study_scorer(study, files)

    return run.score_files(
        paths,
        open_scorer,
        model=model,
        prior=prior,
        far=far,
        out=out,
        template=template,
        json=json,
        html=html,
    )

"""Store a study's frozen rule and thresholds in a folder, for 'hearsay score --model'."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from hearsay_core.cli._arguments import add_study
from hearsay_core.errors import STUDY_PACKAGES, require

if TYPE_CHECKING:
    from hearsay_core.metrics import Estimate

_CHANCE_EER = 0.5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study(parser)
    parser.add_argument("folder", type=Path, metavar="DIR", help="empty, or an earlier export")


def run(arguments: argparse.Namespace) -> int:
    require(*STUDY_PACKAGES)
    from hearsay_core.scoring import storage
    from hearsay_core.study import record
    from hearsay_core.study.config import load_study
    from hearsay_core.study.scorers import open_study_scorer

    storage.check_destination(arguments.folder)
    scorer = open_study_scorer(arguments.study)
    storage.save(scorer, arguments.folder)
    conditions = ", ".join(scorer.baselines) or "none, so every verdict will be uncertain"
    print(f"Model {scorer.model.fingerprint} is in {arguments.folder}.")
    print(f"Conditions with thresholds: {conditions}.")
    if scorer.inner_eer:
        _report_eer(scorer.inner_eer)
    if record.is_sealed(load_study(arguments.study)):
        print(
            f"Warning: {scorer.study} is still sealed. Scoring its holdout or stress clips with "
            "this model is a read that no ledger records.",
            file=sys.stderr,
        )
    return 0


def _report_eer(eer: "Estimate") -> None:
    print(
        f"Inner EER: {eer.value:.1%} (95% interval {eer.low:.1%} to {eer.high:.1%}). "
        "This is a selection score, so expect worse on new audio."
    )
    if eer.high >= _CHANCE_EER:
        finding = "does worse than" if eer.low > _CHANCE_EER else "cannot be told from"
        print(
            f"Warning: this model {finding} chance, whose EER is {_CHANCE_EER:.0%}. "
            "Do not rely on its scores.",
            file=sys.stderr,
        )

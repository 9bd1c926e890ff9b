"""A model's verdicts on made-up calls, kept from ``11_scoring`` for its export."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from hearsay_core import store
from hearsay_core.scoring.model import Model
from hearsay_core.scoring.passages import PASSAGES_VERSION
from hearsay_core.scoring.verdicts import CallRates
from hearsay_core.study.config import Study


def remember(study: Study, model: Model, rates: Sequence[CallRates]) -> None:
    """Keep the rates that this model's folds got."""
    table = pd.DataFrame({"rates": [one.model_dump_json() for one in rates]}, dtype=str)
    store.TABLE.write(_stem(study, model).with_suffix(store.TABLE.suffix), table)


def recall(study: Study, model: Model) -> list[CallRates]:
    """Return them, or none if they were not measured for this model."""
    table = store.TABLE.find(_stem(study, model))
    return [] if table is None else list(map(CallRates.model_validate_json, table["rates"]))


def _stem(study: Study, model: Model) -> Path:
    return study.runs / "calls" / store.key(model.fingerprint, PASSAGES_VERSION)

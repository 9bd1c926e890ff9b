"""A system's arms are detectors whose settings differ only in their training data."""

import numpy as np
import pandas as pd

from hearsay_core import store
from hearsay_core.audio.augment import Augmentation
from hearsay_core.audio.presentation import CHANNELS
from hearsay_core.detectors import Detector
from hearsay_core.study.clips import in_splits
from hearsay_core.study.config import Study

_NOT_THE_SYSTEM = {"twins", "extra_sets", "nested", "fusion", "perturbed"}


def find_arms(study: Study, clips: pd.DataFrame) -> pd.DataFrame:
    """Name the system and arm of each detector that has another to be compared with.

    A system takes the name of its first detector. Arms with less data come first.
    """
    systems: dict[str, str] = {}
    found = {}
    for name, detector in study.detectors.items():
        settings = store.key(detector.model_dump(exclude=_NOT_THE_SYSTEM))
        found[name] = systems.setdefault(settings, name), _arm(study, clips, detector)
    # Where an extra set is absent, two arms may come to the same.
    arms = pd.DataFrame(found, ["system", "arm"]).T.drop_duplicates()
    arms = arms[arms.duplicated("system", keep=False)]
    order = arms["arm"].str.count(" ").to_numpy(), arms["system"].factorize()[0]
    return arms.iloc[np.lexsort(order)]


def _arm(study: Study, clips: pd.DataFrame, detector: Detector) -> str:
    twins = [_kind_of_twin(study.augmentation_of(twin)) for twin in range(detector.twins)]
    extras = filter(detector.learns_from, in_splits(clips, "extra")["corpus"].unique())
    return " + ".join(["base", *twins, *extras])


def _kind_of_twin(augmentation: Augmentation) -> str:
    operations = {name for name, weight in augmentation.weights if weight}
    only_presented = operations <= set(CHANNELS) and not augmentation.rawboost_probability
    return "presented" if only_presented else "twin"

"""A folder of recordings whose labels are not known."""

from pathlib import Path

import pandas as pd

from hearsay_core.corpora import Listing
from hearsay_core.corpora._clips import complete, under
from hearsay_core.corpora._on_disk import OnDisk


class Unlabeled(OnDisk):
    """Every recording under a folder, named by its relative path."""

    TITLE = "The unlabeled set"
    PATH_IS = "a folder of recordings"

    def read(self, folder: Path) -> Listing:
        root = self.find(folder)
        names = pd.Series(self.names_under(root))
        return Listing(complete(pd.DataFrame({"id": names, "path": under(root, names)})))


KIND = Unlabeled

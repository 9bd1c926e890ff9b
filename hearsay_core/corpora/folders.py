"""A user's recordings, sorted into ``real/<speaker>/`` and ``fake/<generator>/``."""

from pathlib import Path

import pandas as pd

from hearsay_core.corpora import Listing
from hearsay_core.corpora._clips import complete, under
from hearsay_core.corpora._on_disk import OnDisk
from hearsay_core.errors import HearsayError, examples

LAYOUT = r"(?is)^(?P<label>real|fake)/(?:(?P<owner>[^/]+)/)?"


class Folders(OnDisk):
    """Recordings labelled by the folders that hold them."""

    TITLE = "The folder of recordings"
    PATH_IS = "a folder that holds real/<speaker>/ and fake/<generator>/"

    def read(self, folder: Path) -> Listing:
        root = self.find(folder)
        names = pd.Series(self.names_under(root))
        parts = names.str.extract(LAYOUT)
        strays = names[parts["label"].isna()]
        if len(strays) == len(names):
            raise HearsayError(
                f"{root} has no recording under real/ or fake/; it holds {examples(strays)}. "
                f"Point `path` at {self.PATH_IS}, or use the kind `table` or `unlabeled`."
            )
        label = parts["label"].str.lower()
        rows = pd.DataFrame(
            {
                "id": names,
                "path": under(root, names),
                "label": label,
                "generator": parts["owner"],
                "speaker": parts["owner"].where(label == "real"),
            }
        )
        note = f"Files outside real/ and fake/ are left out ({len(strays):,}): {examples(strays)}."
        return Listing(complete(rows.drop(strays.index)), [note] if len(strays) else [])


KIND = Folders

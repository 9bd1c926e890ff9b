"""The corpora of a benchmark: a folder, a table, or any reader as ``KIND:PATH``."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hearsay_core import corpora, store
from hearsay_core.benchmark.specs import Spec, checking, file_name, words
from hearsay_core.errors import HearsayError, unknown
from hearsay_core.settings import kind_class, kinds

_TEST_SUBSETS = ("eval", "evaluation", "test")


@dataclass(frozen=True)
class Corpus:
    """Labelled clips, as a `Listing` has them, in order of ``id``."""

    name: str
    clips: pd.DataFrame
    notes: list[str]


def open_corpus(spec: Spec, sample: int | None, seed: int) -> Corpus:
    """List a corpus's test clips, or at most ``sample`` of each class."""
    options = dict(spec.options)
    kind, path = _kind_and_path(spec.source)
    reader = kind_class(corpora.__name__, kind)
    own_name = Path(path).resolve().stem if kind in ("folders", "table") else kind
    name = file_name(options.pop("name", own_name))
    subset = None if "subset" in reader.model_fields else options.pop("subset", None)
    if "subsets" in options:
        options["subsets"] = words(options["subsets"])
    place = "manifest" if "manifest" in reader.model_fields else "path"
    with checking(spec.source):
        settings = reader.model_validate({"kind": kind, place: path, **options})
    assert isinstance(settings, corpora.Corpus)
    listing = settings.read(Path.cwd())
    clips, notes = listing.clips, list(listing.notes)
    if "subsets" not in options:
        clips = _test_part(clips, subset, notes)
    if (unlabeled := clips["label"] == "").all():
        raise HearsayError(f"{spec.source} has no labels. To score it, use 'hearsay score'.")
    notes += [f"{unlabeled.sum():,} clips have no label, and are left out."] * bool(unlabeled.any())
    clips = clips[~unlabeled]
    if sample:
        order = clips["id"].map(lambda clip: store.key(clip, seed)).sort_values().index
        clips = clips.loc[order].groupby("label").head(sample)
        notes.append(f"At most {sample:,} clips of each class were drawn.")
    return Corpus(name, clips.sort_values("id", ignore_index=True), notes)


def _kind_and_path(source: str) -> tuple[str, str]:
    path = Path(source).expanduser()
    if path.exists():
        return "folders" if path.is_dir() else "table", source
    kind, colon, rest = source.partition(":")
    if not colon or len(kind) == 1:  # One letter is a Windows drive.
        raise HearsayError(f"There is no folder or table {source}. A public corpus is KIND:PATH.")
    if kind.lower().replace("-", "_") not in kinds(corpora.__name__):
        raise HearsayError(unknown("kind of corpus", kind, kinds(corpora.__name__)))
    return kind.lower().replace("-", "_"), rest


def _test_part(clips: pd.DataFrame, wanted: str | None, notes: list[str]) -> pd.DataFrame:
    """A model may have learned from a corpus's other partitions."""
    present = sorted(set(clips["subset"]))
    chosen = wanted or next((name for name in present if name.lower() in _TEST_SUBSETS), "all")
    if chosen == "all" or present == [chosen]:
        return clips
    if chosen not in present:
        raise HearsayError(unknown("subset", chosen, [*present, "all"]))
    notes.append(f"Only the subset {chosen} counts. For the others too, add subset=all.")
    return clips[clips["subset"] == chosen]

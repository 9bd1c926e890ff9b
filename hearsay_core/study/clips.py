"""The clips table: a row a clip, with its label, family, group and split."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from hearsay_core import store
from hearsay_core.audio.opening import MISSING
from hearsay_core.corpora import CorpusAbsentError, Listing
from hearsay_core.errors import HearsayError, examples, unknown
from hearsay_core.study import scores
from hearsay_core.study.config import ClipSet, Sample, Study
from hearsay_core.study.inventory import COLUMNS, inventory
from hearsay_core.study.placement import NO_FOLD, place
from hearsay_core.study.roster import Roster

TRAINING = ("inner", "extra")
"""The splits that models may learn from."""
BORDERLINE = "borderline"
"""The label of a clip that is neither real nor synthetic."""
_OWN_COLUMNS = [
    *("name", "role", "corpus", "split", "fold", "unit", "cluster", "is_fake", "fold_score"),
    *COLUMNS,
    *scores.COLUMNS,
]


@dataclass(frozen=True)
class StudyData:
    """A study and its clips, with their audio at hand.

    ``clips`` is indexed by ``<set>/<name>``. Besides a reader's columns and the inventory's, it has
    ``corpus`` (the set), ``split`` (inner, holdout, extra, stress or test), ``fold``, ``unit``
    (what a split keeps whole) and ``cluster`` (the family or group that intervals resample).
    ``left_out`` holds the other listed clips, each with its ``problem``.
    """

    study: Study
    clips: pd.DataFrame
    left_out: pd.DataFrame
    notes: list[str]

    def split(self, *names: str) -> pd.DataFrame:
        """Select the clips of some splits."""
        return in_splits(self.clips, *names)


class SelectedSets(NamedTuple):
    """Each set's clips, the readers' notes, and for each set that is absent the reason."""

    clips: dict[str, pd.DataFrame]
    notes: list[str]
    absent: dict[str, str]


def load_data(study: Study, save_folds: bool = True) -> StudyData:
    """List, check and split a study's clips. New clips are added to the fold file and roster."""
    listed, notes = _list_sets(study)
    for column in study.breakdowns:
        if column not in listed:
            raise HearsayError(unknown("column in breakdowns", column, listed.columns))
    usable = listed["problem"] == ""
    with store.lock(study.runs / "locks" / "folds"):
        try:
            placed = place(study, listed[usable], Roster.beside(study.fold_file))
        except HearsayError as error:
            message = f"{error}{_unusable(listed[~usable])}"
            raise HearsayError("\n".join([message, *notes])) from None
        has_place = placed.clips["problem"] == ""
        _refuse_shared_audio(placed.clips[has_place])
        if save_folds:
            placed.save(study)
    clips = _vocode(study, placed.clips[has_place])
    spoiled = clips["problem"] != ""
    left_out = pd.concat([listed[~usable], placed.clips[~has_place], clips[spoiled]])
    return StudyData(study, clips[~spoiled], left_out[listed.columns], notes + placed.notes)


def in_splits(clips: pd.DataFrame, *names: str) -> pd.DataFrame:
    """Select the clips of some splits."""
    return clips[clips["split"].isin(names)]


def pool_by_part(clips: pd.DataFrame) -> pd.DataFrame:
    """Select the inner and holdout clips, with ``part`` naming their fold or the holdout."""
    pool = in_splits(clips, "inner", "holdout")
    return pool.assign(part=pool["fold"].astype(str).where(pool["split"] == "inner", "holdout"))


def voices(clips: pd.DataFrame) -> pd.Series:
    """Name each clip's voice, or give "" where nothing says that two clips are of one.

    A real voice is a speaker, or else a group. A synthetic one is a generator's speaker.
    """
    real = clips["speaker"].mask(clips["speaker"] == "", clips["group"])
    fake = (clips["generator"] + "/" + clips["speaker"]).mask(clips["generator"] == "", "")
    return fake.where(clips["is_fake"], real)


def shuffled(clips: pd.DataFrame, *seed: object) -> pd.DataFrame:
    """Order clips by a seeded digest of their names: no label or other clip has a say."""
    return clips.loc[sorted(clips.index, key=lambda name: store.key(name, *seed))]


def _unusable(clips: pd.DataFrame) -> str:
    """Wrong paths or silent files are the usual reason why a pool cannot be split."""
    named = examples(f"{clip.path} ({clip.problem})" for clip in clips.itertuples())
    return f"\nClips that could not be used: {named}." if named else ""


def select_sets(study: Study, names: Iterable[str]) -> SelectedSets:
    """List the clips that these sets take from their corpora, without opening any."""
    roster = Roster.beside(study.fold_file)
    listings: dict[str, Listing] = {}
    tables: dict[str, pd.DataFrame] = {}
    notes, absent = [], {}
    for name in names:
        wanted = study.sets[name]
        corpus = store.key(wanted.corpus)
        if corpus not in listings:
            try:
                listings[corpus] = wanted.corpus.read(study.file.parent)
            except CorpusAbsentError as error:
                absent[name] = str(error)
                continue
            notes += listings[corpus].notes
        table = _select(name, wanted, listings[corpus].clips)
        for other in set(wanted.without) & set(tables):
            table = table[~table["path"].isin(tables[other]["path"])]
        # New files change a seeded sample, but must not push a clip out of the holdout.
        kept = _sample(table, wanted.sample, study.seed).index
        if roster.holdout_is_closed and not study.shared_fold_file:
            kept = kept.union(roster.holdout["clip"])
        tables[name] = table[table.index.isin(kept)]
    return SelectedSets(tables, notes, absent)


def _list_sets(study: Study) -> tuple[pd.DataFrame, list[str]]:
    tables, notes, absent = select_sets(study, study.sets)
    notes += _notes_on_absent_sets(study, absent)
    if not set(study.sets_of("pool")) & set(tables):
        raise HearsayError("\n".join([f"The study {study.name} has no clips to train on.", *notes]))
    listed = pd.concat([_with_inventory(study, name, table) for name, table in tables.items()])
    return listed.fillna(dict.fromkeys(listed.select_dtypes(exclude="number"), "")), notes


def _notes_on_absent_sets(study: Study, absent: dict[str, str]) -> list[str]:
    needed = {name: why for name, why in absent.items() if not study.sets[name].optional}
    if needed:
        lines = [f"Cannot read the set {name}. {why}" for name, why in needed.items()]
        advice = "To run without a set, give it 'optional: true'."
        raise HearsayError("\n".join([*lines, advice]))
    return [f"The set {name} is left out. {why}" for name, why in absent.items()]


def _with_inventory(study: Study, name: str, clips: pd.DataFrame) -> pd.DataFrame:
    if clips.empty:
        return clips
    clips = clips.join(inventory(study, clips["path"]))
    wanted = study.sets[name]
    # A table can be found while the folder that it points to is mistyped.
    if (clips["reason"] == MISSING).all() and not wanted.optional:
        raise HearsayError(
            f"No file of the set {name} exists.{_unusable(clips)}\n"
            "To run without a set, give it 'optional: true'."
        )
    return clips


def _select(name: str, wanted: ClipSet, clips: pd.DataFrame) -> pd.DataFrame:
    if wanted.subset is not None:
        if wanted.subset not in (subsets := sorted(set(clips["subset"]))):
            raise HearsayError(unknown(f"subset of the set {name}", wanted.subset, subsets))
        clips = clips[clips["subset"] == wanted.subset]
    if wanted.role == "test":
        # Whatever is known of a test clip must not be able to reach a result.
        clips = clips.assign(label="", generator="", family="", speaker="", group="")
    elif wanted.borderline:
        clips = clips.assign(label=BORDERLINE, group=clips["group"] + clips["family"], family="")
    elif len(unlabeled := clips.loc[clips["label"] == "", "id"]):
        raise HearsayError(
            f"The set {name} needs labels, and lacks them for {examples(unlabeled)}."
        )
    if wanted.vocoding:
        clips = clips[clips["label"] == "real"]
    clips = clips.rename(columns={column: f"listed_{column}" for column in _OWN_COLUMNS})
    clips = clips.rename(columns={"id": "name"}).assign(corpus=name, role=wanted.role)
    return clips.set_axis(pd.Index(name + "/" + clips["name"], name="clip"))


def _sample(clips: pd.DataFrame, caps: Sample, seed: int) -> pd.DataFrame:
    if caps == Sample():
        return clips
    drawn = shuffled(clips, seed)
    # Taking each generator's first clip, then its second, keeps a capped set balanced.
    turn = drawn.groupby(["label", "generator"]).cumcount()
    drawn = drawn.assign(turn=turn).sort_values("turn", kind="stable")
    if caps.per_generator:
        drawn = drawn[(drawn["label"] != "fake") | (drawn["turn"] < caps.per_generator)]
    cap = drawn["label"].map({"real": caps.real, "fake": caps.fake}).astype(float)
    return clips[clips.index.isin(drawn.index[~(drawn.groupby("label").cumcount() >= cap)])]


def _vocode(study: Study, clips: pd.DataFrame) -> pd.DataFrame:
    """Replace vocoded sets' clips once they are placed, so that each keeps its source's fold."""
    for name, wanted in study.sets.items():
        if wanted.vocoding and (chosen := clips["corpus"] == name).any():
            made = wanted.vocoding.make(clips[chosen], study.runs / "vocoded", study.seed)
            made = made.assign(family=made["generator"], cluster=made["generator"], group="")
            made = made.assign(label="fake", is_fake=True).join(inventory(study, made["path"]))
            clips = pd.concat([clips[~chosen], clips[chosen].assign(**made)])
    return clips


def _refuse_shared_audio(clips: pd.DataFrame) -> None:
    side = clips["split"].mask(clips["fold"] != NO_FOLD, "fold " + clips["fold"].astype(str))
    # Stress and test sets may overlap each other: neither is learned from.
    crossing = side.replace("test", "stress").groupby(clips["audio"]).transform("nunique") > 1
    if crossing.any():
        places = (clips.index.to_series() + " (" + side + ")")[crossing]
        pairs = places.groupby(clips["audio"]).agg(" = ".join)
        raise HearsayError(f"The same audio is on both sides of a split: {examples(pairs)}.")

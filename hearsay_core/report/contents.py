"""Tables of what a study holds: its clips, folds and features."""

from functools import cache
from typing import Any

import pandas as pd

from hearsay_core.settings import Settings
from hearsay_core.study.clips import StudyData, in_splits, pool_by_part, voices
from hearsay_core.study.config import Study
from hearsay_core.study.feature_cache import cached_examples, fill, study_needs
from hearsay_core.study.file_digests import files_key
from hearsay_core.study.views import training_clips


def counts(clips: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Count clips, generators, families and real-speech groups."""

    def of(part: pd.DataFrame) -> dict[str, Any]:
        real, fake = (part[part["label"] == label] for label in ("real", "fake"))
        named = {
            "generators": fake["generator"],
            "families": fake["family"],
            "groups": real["group"],
        }
        sizes = {"clips": len(part), "real": len(real), "fake": len(fake)}
        return sizes | {name: values[values != ""].nunique() for name, values in named.items()}

    return clips.groupby(by).apply(lambda part: pd.Series(of(clips.loc[part.index])))


def fold_members(clips: pd.DataFrame) -> pd.DataFrame:
    """Count each fold's and the holdout's clips, and name its families."""
    pool = pool_by_part(clips)
    families = pool[pool["is_fake"]].groupby("part")["family"]
    return counts(pool, ["part"]).assign(
        held_out=families.agg(lambda names: ", ".join(sorted(set(names) - {""})) or None)
    )


def crossing_summary(clips: pd.DataFrame, crossing: pd.DataFrame) -> pd.DataFrame:
    """Count the pool's voices and clips that cross a split, and the clips of unknown voice."""
    speakers = in_splits(clips, "inner", "holdout")["speaker"]
    known = speakers[speakers != ""]
    row = {
        "known_voices": known.nunique(),
        "voices_crossing": len(crossing),
        "their_clips": int(known.isin(crossing.index).sum()),
        "clips_of_unknown_voice": len(speakers) - len(known),
    }
    return pd.DataFrame([row], pd.Index(["pool"], name="clips"))


def in_sample(study: Study, clips: pd.DataFrame, sets_and_models: pd.Index) -> list[bool | None]:
    """Tell, for each set and model, whether it learned from the set's families or real voices.

    Where the set or the training clips name none, or the model was trained elsewhere, it is None.
    """
    clips = clips.assign(source=clips["family"].where(clips["is_fake"], voices(clips)))
    named = clips[clips["source"] != ""]

    @cache
    def overlaps(model: str) -> dict[str, bool]:
        detectors = study.detectors
        # A rule is taken to hold every detector.
        members = [detectors[model]] if model in detectors else list(detectors.values())
        trained = [detector for detector in members if not detector.is_fixed]
        learned = {name for one in trained for name in training_clips(named, one)["source"]}
        if not learned:
            return {}
        return named["source"].isin(learned).groupby(named["corpus"]).any().to_dict()

    return [overlaps(model).get(name) for name, model in sets_and_models]


def left_out(data: StudyData) -> pd.DataFrame:
    """Count the clips that were not used, by set, class and reason, and name the first ones."""
    clips = data.left_out.replace({"label": {"": "unlabeled"}})
    names = clips.groupby(["corpus", "label", "reason"])["name"]
    return names.agg(clips="size", names=lambda found: ", ".join(found[:50]))


def breakdown(clips: pd.DataFrame, column: str) -> pd.DataFrame:
    """Count real and fake clips by a column's values."""
    values = clips[column].map(
        lambda value: f"{value:g}" if isinstance(value, float) else value or "unknown"
    )
    return pd.crosstab(values, clips["label"]).rename_axis(columns=None)


def settings(block: Settings) -> pd.DataFrame:
    """List a block of settings."""
    values = {name: "not set" if value is None else str(value) for name, value in block}
    return pd.Series(values, name="value").rename_axis("setting").to_frame()


def features(data: StudyData) -> pd.DataFrame:
    """Compute the features that the cache lacks, and say what each detector reads."""
    study, needs = data.study, study_needs(data)
    fill(study, needs.values())

    def of(name: str, rows: pd.DataFrame, wanted: Any) -> dict[str, Any]:
        first = cached_examples(study, rows.head(1), wanted)
        # As the study names them: a located encoder holds this machine's path.
        named = study.detectors[name].features()
        encoders = [feature.encoder.name for feature in named if hasattr(feature, "encoder")]
        files = study.detector(name).files()
        return {
            "kind": study.detectors[name].kind,
            "encoders": ", ".join(dict.fromkeys(encoders)) or None,
            "digest_of_its_files": files_key(study, files) if files else None,
            "conditions": ", ".join(rows["condition"].unique()),
            "views": len(rows),
            "values_a_view": sum(first.stack(feature).size for feature in wanted),
        }

    table = {name: of(name, *need) for name, need in needs.items()}
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("detector")

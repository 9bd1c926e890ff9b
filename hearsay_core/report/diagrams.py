"""Mermaid diagrams, drawn from a study's own folds, settings and record."""

import pandas as pd

from hearsay_core.errors import examples
from hearsay_core.report.names import Names
from hearsay_core.report.results import mermaid_text
from hearsay_core.scoring.fusion import Rule
from hearsay_core.study.clips import in_splits
from hearsay_core.study.config import Study
from hearsay_core.study.folds import FOLDS

_FEATURES = {"Acoustic": "Signal features", "Published": "A published model"}


def folds(clips: pd.DataFrame) -> str:
    """Draw the pool's split, with each part's families and its number of real-speech groups."""
    inner, lines = in_splits(clips, "inner"), ["flowchart LR"]
    parts = {f"Fold {fold}": inner[inner["fold"] == fold] for fold in FOLDS}
    parts["Holdout"] = in_splits(clips, "holdout")
    lines.append(_node("pool", "Pool", f"{sum(map(len, parts.values())):,} clips"))
    for number, (name, part) in enumerate(parts.items()):
        fake, real = part[part["is_fake"]], part[~part["is_fake"]]
        families = examples(fake["unit"].value_counts().index, most=3)
        count = real["unit"].nunique()
        groups = f"{count} group{'s' if count > 1 else ''}"
        fakes = f"{len(fake):,} fake" + (f": {families}" if fake["family"].any() else "")
        reals = f"{len(real):,} real" + (f" in {groups}" if real["group"].any() else "")
        lines.append(_node(f"part{number}", name, fakes, reals))
        lines.append(
            f"pool --> part{number} --> {'headline' if name == 'Holdout' else 'selection'}"
        )
    lines.append(_node("selection", "Out-of-fold scores", "every choice is made here"))
    return "\n".join([*lines, _node("headline", "Final figures", "each model is tested once")])


def pipeline(study: Study, names: Names) -> str:
    """Draw the way from a file to each detector's score."""
    settings = study.preparation
    steps = {
        "decode": ("Decode", "mono, 16 kHz"),
        "gate": ("Find speech", f"at least {settings.least_speech_seconds:g} s"),
        "crop": ("Trim and crop", f"at most {settings.window_seconds:g} s"),
        "match": (
            "Band match and level",
            f"{settings.band_hz:g} Hz" if settings.band_hz else "off",
        ),
    }
    lines = [
        "flowchart TB",
        *(_node(key, *text) for key, text in steps.items()),
        " --> ".join(steps),
    ]
    sources: dict[str, str] = {}
    for number, (name, detector) in enumerate(study.detectors.items()):
        lines.append(_node(f"detector{number}", names.shown(name)))
        for feature in detector.features():
            encoder = getattr(feature, "encoder", None)
            label = (
                encoder.name.rstrip("/").rpartition("/")[2]
                if encoder
                else _FEATURES.get(type(feature).__name__, "Waveform")
            )
            if label not in sources:
                sources[label] = f"source{len(sources)}"
                lines += [_node(sources[label], label), f"match --> {sources[label]}"]
            lines.append(f"{sources[label]} --> detector{number}")
    return "\n".join(dict.fromkeys(lines))


def fusion(rule: Rule, names: Names) -> str:
    """Draw a rule from its members to the calibrated score."""
    total, lines = (
        sum(rule.members.values()),
        ["flowchart LR", _node("step0", names.shown(rule.combine))],
    )
    for number, (name, weight) in enumerate(rule.members.items()):
        weighed = f"|{weight / total:.2f}|" if rule.combine in ("mean_llr", "rank_blend") else ""
        lines += [_node(f"member{number}", names.shown(name)), f"member{number} -->{weighed} step0"]
    for number, step in enumerate(rule.suppress, 1):
        lines.append(_node(f"step{number}", "Halve if sure it is real", names.shown(step.detector)))
        lines.append(f"step{number - 1} --> step{number}")
    lines.append(_node("out", "Calibrated", "score"))
    return "\n".join([*lines, f"step{len(rule.suppress)} --> out"])


def timeline(events: pd.DataFrame) -> str:
    """Draw `history.events` in order, or nothing if there are none."""
    nodes = [_node(f"event{event.Index}", event.time, event.act) for event in events.itertuples()]
    return "\n".join(["flowchart TB", " --> ".join(nodes)]) if nodes else ""


def _node(key: str, *lines: str) -> str:
    return f'{key}["{"<br>".join(map(mermaid_text, lines))}"]'

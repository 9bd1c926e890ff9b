"""What the page says, for a reader who has no manual."""

import math

from hearsay_core.features.acoustic import Acoustic
from hearsay_core.scoring import conditions, reasons
from hearsay_core.scoring.decision import Decision, Ground
from hearsay_core.scoring.judgement import Judgement
from hearsay_core.scoring.scorer import Scorer
from hearsay_core.scoring.verdicts import (
    LIKELY_REAL,
    LIKELY_SYNTHETIC,
    NO_SPEECH,
    UNCERTAIN,
    UNREADABLE,
    CallRates,
)

VERDICTS = {
    LIKELY_SYNTHETIC: "Likely synthetic",
    UNCERTAIN: "Uncertain",
    LIKELY_REAL: "Likely real",
    NO_SPEECH: "No speech",
    UNREADABLE: "Unreadable",
}
AUDIO = {
    conditions.WIDEBAND: "clear audio",
    conditions.NOISY: "noisy audio",
    conditions.NARROWBAND: "telephone-quality audio",
    conditions.VERY_NOISY: "very noisy audio",
}
CHECKS = {
    "compression": "Earlier compression",
    "hum": "Mains hum",
    "speaker_drift": "A change of voice",
}
NEXT_STEPS = {
    LIKELY_SYNTHETIC: (
        "Do not act on what is said until you have confirmed it another way, such as by calling "
        "the speaker on a number that you already know. Keep the original file unchanged. If much "
        "depends on it, have a forensic examiner look at it."
    ),
    UNCERTAIN: (
        "Treat the recording as unverified, and confirm what is said another way. A longer or "
        "clearer recording, or the original if this is a copy, may give an answer."
    ),
    LIKELY_REAL: (
        "This does not show who is speaking, or that the recording is unedited. If it asks for "
        "money or secrets, confirm the request another way all the same."
    ),
    NO_SPEECH: "Listen to it. If you hear speech, find a longer or clearer recording of it.",
    UNREADABLE: "Get the file again from where it came from, or export it as WAV.",
}
_CANNOT_TELL = {
    Ground.PASSAGE: "The passage from {passage} stands out, but not enough to call it synthetic.",
    Ground.NO_THRESHOLDS: "The detector has not been measured on {audio}.",
    Ground.DISPUTED: "It sounds real on the whole, but one of the detector's parts disagrees.",
    Ground.FEW_REAL_CLIPS: "The detector was measured on too little {audio} to accuse anyone.",
    Ground.BETWEEN: "Its score lies in the range that real and synthetic speech share.",
}
_LEAST_CALL_SECONDS = 30


def answer(judgement: Judgement) -> str:
    """Give the verdict as a sentence."""
    channel, decision = judgement.deciding_channel, judgement.decision
    if not (channel and decision):
        opening = "Nothing was scored" if judgement.verdict == NO_SPEECH else "It cannot be read"
        return f"{opening}: {judgement.problem}."
    is_one = len(judgement.channels) == 1
    if judgement.verdict == LIKELY_REAL:
        return "The speech in this recording is likely real. No part of it stands out as synthetic."
    if decision.verdict == LIKELY_REAL:
        return "What could be scored is likely real, but a part that may hold speech could not be."
    return finding(decision, "in this recording" if is_one else f"on {label(judgement)}")


def finding(decision: Decision, where: str) -> str:
    """Give one channel's result as a sentence."""
    stretch = decision.deciding
    passage = reasons.span(stretch.start, stretch.end)
    if decision.ground == Ground.REAL:
        return f"The speech {where} is likely real."
    if decision.ground == Ground.SYNTHETIC:
        part = "" if stretch is decision.whole else f" from {passage}"
        return f"The speech{part} {where} is likely synthetic."
    why = _CANNOT_TELL[decision.ground].format(passage=passage, audio=AUDIO[stretch.condition])
    return f"HEARSAY cannot tell whether the speech {where} is real or synthetic. {why}"


def label(judgement: Judgement) -> str:
    """Name the channel that decides."""
    channel = judgement.deciding_channel
    return reasons.channel_label(channel, judgement) if channel else ""


def summary(judgement: Judgement) -> str:
    """Say in a few words where to listen, or why there is no answer."""
    decision = judgement.decision
    if decision is None:
        return judgement.problem
    stretch = decision.deciding
    notes = [label(judgement)] * (len(judgement.channels) > 1 and decision.verdict != LIKELY_REAL)
    if stretch is not decision.whole:
        notes.append(reasons.span(stretch.start, stretch.end))
    elif decision.ground == Ground.SYNTHETIC:
        notes.append("throughout")
    elif decision.ground == Ground.NO_THRESHOLDS:
        notes.append(AUDIO[stretch.condition])
    if any(one.may_hold_speech for one in judgement.unscored):
        notes.append("part not scored")
    return ", ".join(notes)


def reliability(judgement: Judgement, scorer: Scorer) -> str:
    """Say how often this answer was wrong, in the study's tests on audio of the same kind."""
    decision = judgement.decision
    baseline = decision and scorer.baselines.get(decision.deciding.condition)
    if not (decision and baseline):
        return "There are no test results for audio like this, so no answer is given."
    stretch, verdict = decision.deciding, judgement.verdict
    shares = baseline.shares(stretch.thresholds)
    real, fake = map(_in_100, shares[verdict])
    tests = f"In tests on short clips of {AUDIO[stretch.condition]}"
    said = {
        LIKELY_SYNTHETIC: f"{tests}, {real} real clips wrongly got this answer.",
        LIKELY_REAL: f"{tests}, at most {fake} synthetic clips wrongly got this answer.",
        UNCERTAIN: f"This answer makes no claim. {tests}, {real} real clips and {fake} "
        "synthetic ones had a score that allowed no answer.",
    }[verdict]
    seconds = decision.whole.end - decision.whole.start
    if seconds >= _LEAST_CALL_SECONDS:
        said += " " + _on_calls(_nearest_calls(scorer, stretch.condition, seconds), verdict)
    return f"{said} A new voice generator, or heavily processed audio, can fare worse."


def detector_name(name: str, scorer: Scorer) -> str:
    """Say what one of the model's detectors goes by."""
    features = scorer.model.members[name].detector.features()
    is_signal = all(isinstance(feature, Acoustic) for feature in features)
    return f"{name} ({'measurements of the signal' if is_signal else 'a neural speech model'})"


def percent(share: float) -> str:
    """Write a probability, without rounding it to certainty.

    >>> percent(0.9999), percent(0.25)
    ('over 99%', '25%')
    """
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"


def signed(llr: float) -> str:
    """Write a score."""
    return f"{llr:+z.1f}".replace("-", "−")


def limits(decision: Decision) -> str:
    """Say where the thresholds lie."""
    found = decision.deciding.thresholds
    sides = {
        "likely real needs a score under": found.real_below,
        "likely synthetic needs one over": found.synthetic_above,
    }
    return ", and ".join(f"{side} {signed(at)}" for side, at in sides.items() if math.isfinite(at))


def _nearest_calls(scorer: Scorer, condition: str, seconds: float) -> CallRates | None:
    alike = [one for one in scorer.calls if one.condition == condition]
    return min(alike, key=lambda one: abs(math.log(one.call_seconds / seconds)), default=None)


def _on_calls(calls: CallRates | None, verdict: str) -> str:
    if calls is None:
        return "Long recordings like this one were not tested, and hold more chances to err."
    real, spliced = (
        f"{counts.get(verdict, 0)} of {sum(counts.values())}"
        for counts in (calls.real, calls.spliced)
    )
    passage = f"with {calls.passage_seconds} seconds of synthetic speech"
    tests = f"Among made-up {calls.call_seconds // 60}-minute calls, it went to"
    return {
        LIKELY_SYNTHETIC: f"{tests} {real} that were wholly real.",
        LIKELY_REAL: f"{tests} {spliced} {passage}.",
        UNCERTAIN: f"{tests} {real} that were wholly real, and to {spliced} {passage}.",
    }[verdict]


def _in_100(share: float) -> str:
    return "1 in 100" if 0 < share < 0.01 else f"{round(100 * share)} in 100"

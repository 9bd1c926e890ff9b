"""A judgement's reason, in the few words that fit a table's cell."""

from hearsay_core.evidence.finding import clock
from hearsay_core.scoring.coverage import Unscored
from hearsay_core.scoring.decision import Decision, Ground
from hearsay_core.scoring.judgement import Judgement
from hearsay_core.scoring.scan import Channel

NOT_SCORED = "not scored: "
_MOST_NAMED = 3
_FINDINGS = {
    Ground.SYNTHETIC: "the score{where} is above the thresholds for {audio}",
    Ground.REAL: "the score is below the thresholds for {audio}",
    Ground.PASSAGE: "the passage{where} stands out, but not enough to be called synthetic",
    Ground.NO_THRESHOLDS: "the model has no thresholds for {audio}{channel}",
    Ground.DISPUTED: (
        "the score{where} is low, but one of the model's detectors leans towards synthetic"
    ),
    Ground.FEW_REAL_CLIPS: (
        "too few real clips of {audio} were measured to hold this false-alarm rate"
    ),
    Ground.BETWEEN: "the score{where} is between the thresholds for {audio}",
}


def reason(judgement: Judgement) -> str:
    """Say why a file has its verdict, and what of it was not scored."""
    channel, decision = judgement.deciding_channel, judgement.decision
    said = judgement.problem
    if channel and decision:
        where = f" on {channel_label(channel, judgement)}" if len(judgement.channels) > 1 else ""
        said = _finding(decision, where)
    note = unscored_note(judgement)
    return f"{said}; {note}" if note else said


def unscored_note(judgement: Judgement) -> str:
    """Name the first stretches without a score, those that may hold speech before the others."""
    ordered = sorted(judgement.unscored, key=lambda one: not one.may_hold_speech)
    named = [f"{place(one, judgement)} ({one.cause})" for one in ordered[:_MOST_NAMED]]
    more = f" and {len(ordered) - _MOST_NAMED} more" if len(ordered) > _MOST_NAMED else ""
    return f"{NOT_SCORED}{', '.join(named)}{more}" if named else ""


def channel_label(channel: Channel, judgement: Judgement) -> str:
    """Name a channel, and its track if the file has several."""
    track = f" (track {channel.track + 1})" if judgement.track_count > 1 else ""
    return f"channel {channel.name}{track}"


def place(unscored: Unscored, judgement: Judgement) -> str:
    """Say where a stretch without a score lies."""
    start, end = unscored.start, unscored.end
    if end is None:
        time = f"all after {clock(start)}" if start else "all"
    else:
        time = f"{end - start:.2f} s at {clock(start)}" if end - start < 1 else span(start, end)
    if unscored.channel and len(judgement.channels) > 1:
        return f"{time} of channel {unscored.channel}"
    return f"{time} of track {unscored.track}" if judgement.track_count > 1 else time


def span(start: float, end: float) -> str:
    """Write two times."""
    return f"{clock(start)} to {clock(end)}"


def _finding(decision: Decision, channel: str) -> str:
    stretch = decision.deciding
    passage = "" if stretch is decision.whole else f" from {span(stretch.start, stretch.end)}"
    audio = f"{stretch.condition.replace('_', ' ')} audio"
    return _FINDINGS[decision.ground].format(where=passage + channel, channel=channel, audio=audio)

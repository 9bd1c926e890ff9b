"""One self-contained page: a list to triage, and a case sheet with a player for each file."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from typing import Any

import jinja2
from markupsafe import Markup, escape

from hearsay_core.audio.opening import UnreadableError
from hearsay_core.evidence import Finding, container
from hearsay_core.evidence.finding import clock
from hearsay_core.scoring import reasons
from hearsay_core.scoring.judgement import Judgement
from hearsay_core.scoring.page import wording
from hearsay_core.scoring.page.media import Media, media
from hearsay_core.scoring.page.timeline import ticks, timeline
from hearsay_core.scoring.scan import Channel
from hearsay_core.scoring.scorer import Scorer
from hearsay_core.scoring.verdicts import BY_SUSPICION

PAGE_SECONDS = 2 * 3600
"""The sound that a page holds, over all files and channels: about 40 MB."""
_LEAST_SECONDS = 3
_PAGE_COLUMNS, _COLUMNS = 200_000, (100, 1000)
"""Spectrograms share so many columns, and each gets between these."""


@dataclass(frozen=True)
class Room:
    """The most that one channel may take of a page."""

    seconds: float
    columns: int

    @classmethod
    def among(cls, judgements: Iterable[Judgement]) -> "Room":
        """Share the page so that the longest channels get what the short ones leave."""
        lengths = sorted(one.seconds for one in judgements for _ in one.channels)
        columns = min(max(_PAGE_COLUMNS // max(len(lengths), 1), _COLUMNS[0]), _COLUMNS[1])
        left = float(PAGE_SECONDS)
        for place, length in enumerate(lengths):
            if length > (share := left / (len(lengths) - place)):
                return cls(max(share, _LEAST_SECONDS), columns)
            left -= length
        return cls(PAGE_SECONDS, columns)


@dataclass(frozen=True)
class Sheet:
    """All that the page shows of one file."""

    details: Mapping[str, Any]
    judgement: Judgement
    findings: Sequence[Finding]
    """Only those that found something."""
    media: Mapping[Channel, Media]

    @property
    def generator_tag(self) -> str:
        """The term for speech synthesis that one of the file's tags holds, if any does."""
        found = (one for one in self.findings if one.name == container.NAME)
        return next((one.measurements["mentions"][0] for one in found), "")


def sheet(
    details: Mapping[str, Any], judgement: Judgement, evidence: Sequence[Finding], room: Room
) -> Sheet:
    """Add the sound and the pictures, which takes a pass over the file."""
    try:
        shown = media(judgement, room.seconds, room.columns)
    except UnreadableError:  # The template says that the file has changed since.
        shown = {}
    return Sheet(details, judgement, [one for one in evidence if one.flagged], shown)


def render(sheets: Sequence[Sheet], scorer: Scorer) -> str:
    """Fill the template. Everything that a user wrote is escaped."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters |= {"clock": clock, "name": _file_name, "signed": wording.signed}
    templates.globals |= {"say": wording, "reasons": reasons, "timeline": timeline, "ticks": ticks}
    counts = Counter(one.judgement.verdict for one in sheets)
    return templates.get_template("page.html").render(
        sheets=sorted(sheets, key=lambda one: one.judgement.suspicion),
        counts={verdict: counts[verdict] for verdict in BY_SUSPICION if counts[verdict]},
        scorer=scorer,
        date=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %z"),
        release=version("hearsay"),
    )


def _file_name(name: str) -> Markup:
    r"""Show a name so that no two look alike, and right-to-left parts stay in their places.

    >>> str(_file_name("a  <b>\u202e.wav"))
    '<span class="name"><bdi>a␣␣&lt;b&gt;\\u202e</bdi>.<bdi>wav</bdi></span>'
    """
    plain = "".join(
        ascii(sign)[1:-1] if unicodedata.category(sign)[0] in "CZ" and sign != " " else sign
        for sign in name
    )
    plain = re.sub(r"^ +| +$| {2,}| +(?=[./])", lambda spaces: "␣" * len(spaces[0]), plain)
    parts = re.split(r"(/|\.(?=[^./]*$))", plain)
    marked = [
        escape(part) if place % 2 else Markup("<bdi>{}</bdi>").format(part)
        for place, part in enumerate(parts)
    ]
    return Markup('<span class="name">{}</span>').format(Markup().join(marked))

"""A directive that plays and draws audio files of the workspace."""

import numpy as np
from docutils import nodes
from docutils.parsers.rst.directives import unchanged_required

from hearsay_core.audio.decode import decode
from hearsay_core.audio.perturbations import PERTURBATIONS
from hearsay_core.errors import HearsayError, unknown
from hearsay_core.report import listening
from hearsay_core.report.results import as_svg
from hearsay_core.site.build import Build, CheckedDirective
from hearsay_core.site.markup import picture_html, raw_html

_DRAWINGS = {"spectrograms": listening.spectrograms, "combs": listening.combs}


class Listen(CheckedDirective):
    """A player for each line ``caption: path [perturbation]``, or with ``:draw:`` a figure.

    The argument describes the whole.
    """

    has_content = True
    option_spec = {"draw": unchanged_required}

    def make(self, build: Build, argument: str) -> list[nodes.Node]:
        lines = (line.rpartition(": ") for line in self.content if line.strip())
        sounds = {caption: _sound(build, *source.split()) for caption, _, source in lines}
        if (drawing := self.options.get("draw")) is None:
            return [raw_html(f'<div class="hs-players">{listening.players(sounds).content}</div>')]
        if drawing not in _DRAWINGS:
            raise HearsayError(unknown("drawing", drawing, _DRAWINGS))
        return [raw_html(picture_html(as_svg(_DRAWINGS[drawing](sounds)), argument))]


def _sound(build: Build, path: str, *perturbations: str) -> np.ndarray:
    wave = decode(build.workspace / path)
    for name in perturbations:
        if name not in PERTURBATIONS:
            raise HearsayError(unknown("perturbation", name, PERTURBATIONS))
        wave = PERTURBATIONS[name](wave, np.random.default_rng(0))
    return wave

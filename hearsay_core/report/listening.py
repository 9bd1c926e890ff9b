"""Let a reader hear a clip, and see what a detector finds in it."""

import base64
from collections.abc import Mapping
from io import BytesIO

import numpy as np
import soundfile
from markupsafe import Markup
from matplotlib.figure import Figure

from hearsay_core.audio import RATE
from hearsay_core.features.acoustic import tones
from hearsay_core.features.acoustic._clip import TOP_HZ, Clip
from hearsay_core.report import plots
from hearsay_core.report.results import Shown

Sounds = Mapping[str, np.ndarray]
"""Waves at 16 kHz, by their captions."""

_PLAYER = Markup(
    '<p class="hs-player tex2jax_ignore">{0}<br><audio controls aria-label="{0}" '
    'src="data:audio/flac;base64,{1}"></audio></p>'
)
_RANGE_DB = 70


def players(sounds: Sounds) -> Shown:
    """Give each sound a player. They are no result, and published notebooks leave them out."""
    shown = [_PLAYER.format(caption, _encoded(wave)) for caption, wave in sounds.items()]
    absent = "<p>The audio of these clips is not on this machine.</p>"
    return Shown("text/html", "".join(shown) or absent, ", ".join(sounds))


@plots.styled
def spectrograms(sounds: Sounds) -> Figure:
    """Draw each sound's spectrogram."""
    figure, panels = plots.panels(list(sounds), height=1.5)
    for axes, wave in zip(panels, sounds.values(), strict=True):
        levels = Clip(wave).power_db.T
        extent = 0, len(wave) / RATE, 0, TOP_HZ / 1000
        floor = levels.max() - _RANGE_DB
        axes.imshow(levels, "Greys", aspect="auto", origin="lower", extent=extent, vmin=floor)
        axes.set(ylabel="kHz", xlim=(0, max(map(len, sounds.values())) / RATE))
    figure.supxlabel("Seconds", fontsize="medium")
    return figure


@plots.styled
def combs(sounds: Sounds) -> Figure:
    """Draw how strong a comb of tones is in each sound, at each of vocoders' usual frame rates."""
    figure, panels = plots.panels(list(sounds), height=1.2)
    for axes, wave in zip(panels, sounds.values(), strict=True):
        heights = tones.comb_heights(Clip(wave))
        above_chance = np.array(list(heights.values())) - 1
        axes.bar([f"{hz:.0f}" for hz in heights], above_chance, width=0.5, bottom=1)
        axes.axhline(1, color="#666666", linewidth=0.8)
        axes.set_ylabel("Strength")
    figure.supxlabel("Spacing of the tones (Hz)", fontsize="medium")
    return figure


def _encoded(wave: np.ndarray) -> str:
    file = BytesIO()
    soundfile.write(file, 0.5 * wave / max(np.abs(wave).max(), 1e-9), RATE, format="FLAC")
    return base64.b64encode(file.getvalue()).decode()

"""The one bootstrap: redraw the clusters of each sample, and measure every draw."""

from collections.abc import Callable, Sequence

import numpy as np

from hearsay_core.errors import HearsayError
from hearsay_core.metrics.clusters import Clusters
from hearsay_core.metrics.estimate import standard_errors
from hearsay_core.metrics.notes import join_notes

DRAWS = 1000
MIN_DRAWS = 40  # With fewer, a standard error is itself off by over a tenth.
BATCH_CELLS = 2**20  # Values held at once, which bounds the memory.

Drawn = dict[str, np.ndarray]
"""By name, a statistic's value in each draw."""


def check_draws(draws: int) -> None:
    """Refuse too few draws."""
    if draws < MIN_DRAWS:
        raise HearsayError(f"A 95% interval takes at least {MIN_DRAWS} draws, not {draws}.")


def resample(
    measure: Callable[..., Drawn], samples: Sequence[Clusters], draws: int, seed: int, width: int
) -> Drawn:
    """Return each statistic on the samples as they are, followed by its value in each draw.

    ``measure`` gets one array for each sample, of shape (draws, clusters), that says how often
    each cluster was picked. The samples are drawn independently of each other. ``width`` is how
    many values ``measure`` holds for one draw.
    """
    check_draws(draws)
    each_once = [np.ones_like(sample.sizes)[None] for sample in samples]
    batches = [measure(*each_once)]
    streams = np.random.default_rng(seed).spawn(len(samples))
    batch_size = max(1, BATCH_CELLS // width)
    for done in range(0, draws, batch_size):
        size = min(batch_size, draws - done)
        picked = [sample.draw(size, rng) for sample, rng in zip(samples, streams, strict=True)]
        batches.append(measure(*picked))
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def resample_means(
    values: Sequence[np.ndarray], samples: Sequence[Clusters], draws: int, seed: int
) -> list[np.ndarray]:
    """Return, as `resample` does, the mean of each sample's values, given one value a clip."""
    totals = [sample.totals(own) for sample, own in zip(samples, values, strict=True)]

    def means(*picked: np.ndarray) -> Drawn:
        return {
            str(place): sample.mean(totals[place], picked[place])
            for place, sample in enumerate(samples)
        }

    width = sum(len(sample.sizes) for sample in samples)
    return list(resample(means, samples, draws, seed, width).values())


def reach_and_note(samples: Sequence[Clusters], comparisons: int = 1) -> tuple[float, str]:
    """Return how many standard errors an interval reaches to either side, and its note.

    The sample with the fewest clusters decides the reach.
    """
    fewest = min(sample.effective for sample in samples)
    return standard_errors(fewest, comparisons), join_notes(*(sample.note for sample in samples))

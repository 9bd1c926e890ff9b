"""Trace the int8 graphs that come with HEARSAY, so that these models need no PyTorch.

Run it after a change to the shipped model's encoder or layers, or to `INT8_VERSION`.
"""

from collections import defaultdict
from pathlib import Path

from hearsay_core.features import int8
from hearsay_core.features.encoder import Encoder, Tap
from hearsay_core.features.encoder_feature import EncoderFeature
from hearsay_core.features.int8.tracing import trace
from hearsay_core.scoring import storage

MODELS = (storage.SHIPPED, Path(__file__).parents[1] / "params/field/release-0.2")


def wanted() -> list[tuple[Encoder, list[Tap]]]:
    """List each model's encoders, with the taps that its detectors read."""
    found = []
    for model in MODELS:
        taps: dict[Encoder, set[Tap]] = defaultdict(set)
        for feature in storage.load(model).model.features():
            if isinstance(feature, EncoderFeature):
                taps[feature.encoder] |= set(feature.taps)
        found += [(encoder, sorted(own)) for encoder, own in taps.items()]
    return found


if __name__ == "__main__":
    graphs = {int8.graph_key(*one): trace(*one) for one in wanted()}
    for file in int8.SHIPPED.glob("*.*"):
        file.unlink()
    for key, graph in graphs.items():
        graph.save(int8.SHIPPED / key)

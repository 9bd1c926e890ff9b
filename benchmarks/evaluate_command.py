"""Time ``hearsay evaluate`` as a shell starts it, on tables as large as the largest corpora's."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import command

_SIZES = {"one_system": (1, 1_000_000), "five_systems": (5, 680_000)}
_ATTACKS, _SPEAKERS = 16, 750


def table(scratch: Path, seed: int) -> pd.DataFrame:
    """Time one system in a table with its labels, and five in files beside a key."""
    rng, rows = np.random.default_rng(seed), {}
    for work, (systems, count) in _SIZES.items():
        key = _key(count, rng)
        files = [scratch / f"{work}{number}.csv" for number in range(systems)]
        for file in files:
            scores = rng.normal(2.0 * (key["label"] == "spoof") - 1).round(6)
            (key if systems == 1 else key[["name"]]).assign(score=scores).to_csv(file, index=False)
        options: list[str | Path] = []
        if systems > 1:
            key.to_csv(scratch / "key.csv", index=False)
            options = ["--key", scratch / "key.csv"]
        rows[work] = {"trials": count, **command("evaluate", *files, *options)._asdict()}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("work")


def _key(count: int, rng: np.random.Generator) -> pd.DataFrame:
    is_fake = rng.random(count) < 0.8
    return pd.DataFrame(
        {
            "name": [f"E_{number:010}" for number in range(count)],
            "label": np.where(is_fake, "spoof", "bonafide"),
            "attack": np.where(is_fake, [f"A{n}" for n in rng.integers(_ATTACKS, size=count)], "-"),
            "speaker": [f"E_{number}" for number in rng.integers(_SPEAKERS, size=count)],
        }
    )

import numpy as np
import pytest

from hearsay_core import benchmark, metrics


def test_the_baseline_computes_the_same_metrics():
    rng = np.random.default_rng(0)
    is_fake = rng.random(3001) < 0.7
    scores = rng.normal(2.0 * is_fake - 1)
    expected = metrics.summary(scores, is_fake)
    assert benchmark.plain_metrics(scores, is_fake) == pytest.approx(expected, abs=1e-9)


def test_each_time_comes_with_its_baseline():
    table = benchmark.metric_speed(trials=5000, draws=50, seed=0)
    assert list(table.index) == ["all_metrics", "bootstrap"]
    assert np.allclose(table["times_faster"] * table["seconds"], table["baseline_seconds"])

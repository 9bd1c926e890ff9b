import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hearsay_core import metrics
from hearsay_core.errors import HearsayError
from hearsay_core.metrics import COSTS, Cost

VECTORS = Path(__file__).parent / "data" / "scorer-vectors"
EXPECTED = json.loads((VECTORS / "expected.json").read_text())


@pytest.mark.parametrize("case", EXPECTED)
def test_metrics_match_the_asvspoof_scorer(case):
    table, expected = pd.read_csv(VECTORS / f"{case}.csv"), EXPECTED[case]
    trials = table.score, table.label == "fake"
    alone = {
        "eer": metrics.eer(*trials),
        "cllr": metrics.cllr(*trials),
        "mdr_at_far_1pct": metrics.mdr_at_far(*trials),
    }
    wanted = {name: expected[name] for name in alone}
    for name, cost in COSTS.items():
        for metric in (metrics.min_dcf, metrics.act_dcf):
            alone[f"{metric.__name__}_{name}"] = metric(*trials, cost)
            wanted[f"{metric.__name__}_{name}"] = expected[metric.__name__][name]
    assert alone == pytest.approx(wanted, abs=1e-9, rel=0)
    assert metrics.summary(*trials) == pytest.approx(wanted, abs=1e-9, rel=0)


tied_scores = st.lists(st.integers(-3, 3), min_size=1, max_size=12).map(np.array)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(tied_scores, tied_scores, st.sampled_from([*COSTS.values(), Cost(0.5, 1, 1)]))
def test_tied_scores_agree_with_counting_at_every_threshold(real, fake, cost):
    trials = np.append(real, fake), np.repeat([False, True], [len(real), len(fake)])

    def rates(threshold):
        return np.array([np.mean(real > threshold), np.mean(fake <= threshold)])

    points = np.array([rates(t) for t in [-np.inf, *np.unique(trials[0])]])
    closest = min(points[::-1], key=lambda point: round(abs(point[0] - point[1]), 12))
    cheapest = (points @ cost.weights).min()
    assert np.transpose(metrics.det_curve(*trials)[:2]) == pytest.approx(points)
    assert metrics.eer(*trials) == pytest.approx(closest.mean())
    assert metrics.auc(*trials) == pytest.approx((np.sign(fake[:, None] - real).mean() + 1) / 2)
    assert metrics.min_dcf(*trials, cost) == pytest.approx(cheapest)
    assert metrics.act_dcf(*trials, cost) == pytest.approx(rates(cost.threshold) @ cost.weights)
    best = metrics.best_threshold(*trials, cost)
    assert np.isfinite(best)
    assert rates(best) @ cost.weights == pytest.approx(cheapest)
    lowest_miss = points[points[:, 0] <= 0.25, 1].min()
    assert metrics.mdr_at_far(*trials, far=0.25) == pytest.approx(lowest_miss)
    assert rates(metrics.threshold_at_far(real, 0.25))[1] == pytest.approx(lowest_miss)


def test_cllr_does_not_overflow():
    assert metrics.cllr([1000, -1000], [False, True]) == pytest.approx(1000 / np.log(2))


def test_the_false_alarm_limit_is_inclusive():
    assert metrics.threshold_at_far(np.arange(100), 0.29) == 70


def test_the_best_threshold_separates_neighbouring_floats():
    low = np.nextafter(1, 0)
    assert metrics.best_threshold([low, 1], [False, True], COSTS["brief"]) == low


@pytest.mark.parametrize(
    ("scores", "is_fake", "cause"),
    [
        ([], [], "one score for each clip"),
        ([0, np.nan], [0, 1], "positions 1"),
        ([0, 1], [1, 1], "every clip is synthetic"),
        ([0, 1], ["real", "fake"], "true or false"),
        ([0, 1, 2], [0, 1], "3 scores and 2 labels"),
    ],
)
def test_bad_trials_are_refused(scores, is_fake, cause):
    with pytest.raises(HearsayError, match=cause):
        metrics.summary(scores, is_fake)


@pytest.mark.parametrize("values", [(0, 1, 1), (1, 1, 1), (0.5, 0, 1), (0.5, 1, np.nan)])
def test_a_meaningless_cost_is_refused(values):
    with pytest.raises(HearsayError, match="must"):
        Cost(*values)

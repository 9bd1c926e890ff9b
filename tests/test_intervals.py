import numpy as np
import pytest
from scipy import stats

from hearsay_core import metrics
from hearsay_core.metrics import bootstrap, resampling, thinning


def sample(clusters=12, each=20, spread=1.0):
    """Return scores, labels and cluster names, with `clusters` clusters in each class."""
    rng = np.random.default_rng(0)
    number = np.repeat(np.arange(2 * clusters), each)
    is_fake = number >= clusters
    scores = 2 * is_fake - 1 + rng.normal(0, spread, 2 * clusters)[number]
    return scores + rng.normal(size=len(number)), is_fake, number.astype(str)


def width(estimate):
    return estimate.high - estimate.low


def test_every_metric_lies_inside_its_interval():
    scores, is_fake, clusters = sample()
    found = metrics.intervals(scores, is_fake, clusters)
    exact = metrics.summary(scores, is_fake) | {"auc": metrics.auc(scores, is_fake)}
    assert {name: estimate.value for name, estimate in found.items()} == pytest.approx(exact)
    assert all(0 <= each.low < each.value < each.high for each in found.values())
    assert found["eer"].note == ""
    assert found.keys() == metrics.resolution_floor(is_fake).keys()


def test_a_draw_equals_the_metrics_of_the_clips_it_picked():
    scores, is_fake, clusters = sample(clusters=5, each=30)
    scores = scores.round(1)  # Ties, within and between the classes.
    real, fake = bootstrap._class_clusters(is_fake, clusters, None)
    found = bootstrap._drawn(scores, is_fake, (real, fake), metrics.COSTS, [0.01], 40, seed=1)
    real_rng, fake_rng = np.random.default_rng(1).spawn(2)
    real_picked, fake_picked = real.draw(30, real_rng), fake.draw(30, fake_rng)
    for draw in range(30):
        times = np.append(real_picked[draw, real.of_clip], fake_picked[draw, fake.of_clip])
        picked = scores.repeat(times), is_fake.repeat(times)
        expected = metrics.summary(*picked) | {"auc": metrics.auc(*picked)}
        assert {name: values[1 + draw] for name, values in found.items()} == pytest.approx(expected)


@pytest.mark.parametrize(("clusters", "slack"), [(12, 0.03), (None, 0.15)])
def test_a_large_sample_keeps_its_values_and_its_intervals_widths(clusters, slack, monkeypatch):
    scores, is_fake, names = sample(clusters=12, each=500)
    arguments = scores, is_fake, clusters and names
    exact = metrics.intervals(*arguments, draws=400)
    monkeypatch.setattr(thinning, "LEAST_CLIPS", 0)
    for name, thinned in metrics.intervals(*arguments, draws=400).items():
        assert thinned.value == pytest.approx(exact[name].value, abs=1e-12)
        assert thinned.high - thinned.low == pytest.approx(
            exact[name].high - exact[name].low, slack
        )


def test_batches_do_not_change_the_result(monkeypatch):
    whole = metrics.intervals(*sample(), draws=100)
    monkeypatch.setattr(resampling, "BATCH_CELLS", 5000)
    assert metrics.intervals(*sample(), draws=100)["eer"] == whole["eer"]


@pytest.mark.parametrize(("name", "cause"), [("", "no "), (None, "no "), ("only", "one ")])
def test_without_clusters_clips_are_resampled_and_the_note_says_so(name, cause):
    scores, is_fake, clusters = sample()
    singly = metrics.intervals(scores, is_fake, [name] * len(scores))["eer"]
    assert f"{cause}generator family" in singly.note
    assert 0 < width(singly) < width(metrics.intervals(scores, is_fake, clusters)["eer"]) / 1.5


def test_few_clusters_and_few_real_clips_are_marked():
    found = metrics.intervals(*sample(clusters=3))
    assert "few clusters" in found["eer"].note
    assert "unresolved" in found["mdr_at_far_1pct"].note
    assert found["mdr_at_far_1pct"].high == 1


@pytest.mark.parametrize("slope", [99, 0, -99])
def test_perfect_constant_and_inverted_scores_get_no_zero_width_interval(slope):
    _, is_fake, clusters = sample()
    for estimate in metrics.intervals(slope * (is_fake - 0.5), is_fake, clusters).values():
        assert estimate.low <= estimate.value <= estimate.high
        assert width(estimate) > 0.001
        assert "unresolved" in estimate.note


def test_a_share_of_zero_is_bounded_as_a_binomial_would_be():
    found = metrics.share([False] * 200, None)
    assert found.high == pytest.approx(stats.binomtest(0, 200).proportion_ci().high, rel=0.02)


def test_a_share_widens_when_its_errors_sit_in_few_clusters():
    flags = np.arange(400) < 80
    bunched, even = (metrics.share(flags, by) for by in (np.arange(400) // 20, np.arange(400) % 20))
    assert bunched.value == even.value == 0.2
    assert width(bunched) > 5 * width(even)


def test_pairing_finds_a_gap_that_separate_intervals_would_hide():
    scores, is_fake, clusters = sample()
    better = scores + 0.5 * is_fake
    a, b = (metrics.intervals(each, is_fake, clusters)["eer"] for each in (better, scores))
    gap = metrics.differences(better, scores, is_fake, clusters)["eer"]
    assert a.high > b.low
    assert gap.value == pytest.approx(a.value - b.value)
    assert (gap.high < 0, gap.note) == (True, "")


def test_a_gap_under_the_floor_is_noise_even_when_it_is_consistent():
    scores, is_fake, clusters = sample()
    gaps = metrics.differences(scores + 0.001 * is_fake, scores, is_fake, clusters)
    assert gaps["cllr"].high < 0
    assert {gap.note for gap in gaps.values()} == {"noise"}


def test_misses_can_be_given_at_further_false_alarm_rates():
    scores, is_fake, clusters = sample()
    found = metrics.intervals(scores, is_fake, clusters, fars=[0.001, 0.01, 0.1])
    assert (
        found["mdr_at_far_1pct"] == metrics.intervals(scores, is_fake, clusters)["mdr_at_far_1pct"]
    )
    assert found["mdr_at_far_10pct"].value == metrics.mdr_at_far(scores, is_fake, 0.1)
    assert "0.1% false alarms takes 1000 real clips" in found["mdr_at_far_0.1pct"].note
    gaps = metrics.differences(scores, 2 * scores, is_fake, clusters, fars=[0.1])
    assert gaps["mdr_at_far_10pct"] == metrics.Estimate(0, 0, 0, "noise")


def test_either_class_falls_back_on_its_voices_where_it_has_one_unit():
    scores, is_fake, voices = sample()
    one_each = np.where(is_fake, "vits", "studio")
    found = metrics.intervals(scores, is_fake, one_each, voices=voices)["eer"]
    by_voice = metrics.intervals(scores, is_fake, voices)["eer"]
    assert (found.low, found.high) == (by_voice.low, by_voice.high)
    assert "one group, so voices are resampled" in found.note


@pytest.mark.parametrize("families", [4, 30])
def test_intervals_cover_the_truth_with_few_and_many_generators(families):
    assert 0.9 <= metrics.coverage(families, speakers=30).value < 0.995


def test_resampling_clips_would_not():
    assert metrics.coverage(4, speakers=30, clustered=False, trials=100).value < 0.7

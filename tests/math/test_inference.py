"""Silverman's test, information measures and tails, against SciPy and scikit-learn."""
import numpy as np
import pytest
from scipy import stats
from scipy.special import betaln
from sklearn.metrics import mutual_info_score


def modes(sample, width):
    grid = np.linspace(sample.min() - width, sample.max() + width, 1500)
    slope = np.sign(np.diff(stats.norm.pdf(grid[:, None], sample, width).sum(1)))
    return ((slope[:-1] > 0) & (slope[1:] <= 0)).sum()


def critical_width(sample, most):
    low, high = np.ptp(sample) / 100, np.ptp(sample)
    for _ in range(16):
        middle = (low + high) / 2
        low, high = (middle, high) if modes(sample, middle) > most else (low, middle)
    return high


def test_two_points_merge_at_half_their_distance(calculate):
    (width, _), = calculate("silverman", samples=[[0] * 10 + [6] * 10], modes=1, least_share=0)
    assert width == pytest.approx(3, rel=0.02)


@pytest.mark.parametrize("most", [1, 2])
def test_silverman_agrees_with_exact_kernel_sums(calculate, most):
    random = np.random.default_rng(3)
    sample = np.r_[random.normal(0, 1, 25), random.normal(3.5, 1, 15)]
    width = critical_width(sample, most)
    shrink = (1 + width ** 2 / sample.var()) ** -0.5
    p = np.mean([modes(shrink * (random.choice(sample, 40) + width * random.normal(size=40)), width) > most
                 for _ in range(400)])
    (own_width, own_p), = calculate("silverman", samples=[sample], modes=most, least_share=0)
    assert own_width == pytest.approx(width, rel=0.02)
    assert own_p == pytest.approx(p, abs=0.03, rel=0.35)


@pytest.mark.parametrize("kind", ["normal", "lognormal", "stray"])
def test_silverman_seldom_rejects_one_mode(calculate, kind):
    samples = np.random.default_rng(0).normal(size=(150, 50))
    samples = np.exp(samples) if kind == "lognormal" else samples
    samples[:, 0] += 12 * (kind == "stray")
    p = np.array(calculate("silverman", samples=samples, modes=1, least_share=0.15))[:, 1]
    assert (p <= 0.1).mean() <= 0.1


def test_information_measures(calculate):
    table = np.array([[12, 3], [4, 9], [0, 5]])
    p, q = [0.5, 0.5, 0], [0.2, 0.3, 0.5]
    odds = betaln(*(table.T + 1)).sum() - betaln(*(table.sum(0) + 1))
    assert calculate("information", table=table, shares=[p, q]) == pytest.approx(
        [mutual_info_score(None, None, contingency=table) / np.log(2), odds, stats.entropy(p, q, base=2)])


def test_tails(calculate):
    cases = [[0.3, 1, 4.6], [2.5, 3, 17], [9, 2, 5], [6, 8, 900], [40, 3, 97]]
    expected = [[2 * stats.t.sf(x, b), stats.f.sf(x, a, b), stats.f.isf(0.001, a, b)] for x, a, b in cases]
    np.testing.assert_allclose(calculate("tails", cases=cases), expected, rtol=1e-6)

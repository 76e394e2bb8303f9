"""The phase paper's features and score, and the discriminant, against statsmodels, SciPy and scikit-learn."""
import numpy as np
import pytest
from scipy import signal, stats
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from statsmodels.tsa.stattools import arma_order_select_ic, kpss

pytestmark = pytest.mark.filterwarnings("ignore")
MODELS = {(0, 0, 0): ([], []), (1, 0, 0): ([0.5], []), (2, 0, 0): ([0.7, -0.5], []), (0, 0, 1): ([], [0.7]),
          (0, 0, 2): ([], [-0.3, 0.7]), (1, 1, 1): ([0.5], [0.7]), (0, 1, 0): ([], []), (0, 2, 0): ([], [])}


def simulated(orders, seed):
    ar, ma = MODELS[orders]
    series = signal.lfilter([1, *ma], [1, *np.negative(ar)], np.random.default_rng(seed).normal(size=500))
    for _ in range(orders[1]):
        series = series.cumsum()
    return series


def test_moments_and_the_unit_root_test(calculate):
    series = np.exp(simulated((1, 0, 0), 0))
    (found,) = calculate("paper_features", series=[series])
    assert found[:6] == pytest.approx([series.min(), series.max(), series.mean(), series.std(), stats.skew(series),
                                       stats.kurtosis(series, fisher=False)])
    assert found[9] == pytest.approx(kpss(series, nlags=5)[0])


def test_arima_orders_are_the_true_ones(calculate):
    truth = [orders for orders in MODELS for _ in range(20)]
    found = calculate("paper_features", series=[simulated(orders, seed) for seed, orders in enumerate(truth)])
    assert np.mean([tuple(row[6:9]) == orders for row, orders in zip(found, truth)]) >= 0.75


@pytest.mark.slow
def test_arima_orders_are_those_that_statsmodels_selects(calculate):
    series = [simulated(orders, seed) for orders in MODELS for seed in (1, 2)]
    same = [(p, q) == arma_order_select_ic(np.diff(values, int(d)), 2, 2).bic_min_order
            for values, (*_, p, d, q, _) in zip(series, calculate("paper_features", series=series))]
    assert np.mean(same) >= 0.75  # It fits by the exact likelihood, so close calls can differ.


def test_equation_4_and_its_threshold(calculate):
    samples = np.random.default_rng(0).normal(size=(3000, 3)).astype(np.float32) * np.float32([1, 4, 9])
    scores, flags = np.array(calculate("window_outliers", samples=samples)).T
    pca = PCA(3).fit(samples[80:100].astype(float))
    assert scores[100] == pytest.approx((pca.transform(samples[100:101]) ** 2 / pca.explained_variance_).sum(), 1e-5)
    assert flags.mean() == pytest.approx(0.05, abs=0.015)


def test_discriminant(calculate):
    random = np.random.default_rng(0)
    classes = np.arange(600) % 3
    points = (random.normal(size=(600, 3)) + np.eye(3)[classes] * 2) @ random.normal(size=(3, 3))
    residuals = points - np.array([points[classes == c].mean(0) for c in range(3)])[classes]
    covariance = residuals.T @ residuals / 597
    covariance = 0.97 * covariance + 0.03 * np.trace(covariance) / 3 * np.eye(3)
    found = np.array(calculate("discriminant", points=points, classes=classes))
    best = found[:, :3].argmax(1)
    assert (best == LinearDiscriminantAnalysis("lsqr", 0.03).fit(points, classes).predict(points)).mean() > 0.97
    # Three means span all three dimensions, so the distance among them is Mahalanobis's.
    away = points - np.array([points[classes == c].mean(0) for c in range(3)])[best]
    np.testing.assert_allclose(found[:, 3], (away @ np.linalg.inv(covariance) * away).sum(1), rtol=1e-4)

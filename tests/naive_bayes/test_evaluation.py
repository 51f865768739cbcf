import numpy as np
import pytest
from pytest import approx
from sklearn import calibration, metrics
from sklearn.model_selection import cross_val_predict

from bayesnb import datasets
from bayesnb import evaluation as ev
from bayesnb.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB
from bayesnb.text import TextClassifier


def test_folds_partition_every_class_evenly():
    y = np.random.default_rng(0).choice(3, 103, p=[0.7, 0.2, 0.1])
    folds = ev.stratified_folds(y, 4)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(103))
    assert all(sorted([*train, *test]) == list(range(103)) for train, test in folds)
    assert np.ptp([np.bincount(y[test]) for _, test in folds], axis=0).max() <= 1


def test_held_out_predictions():
    penguins = datasets.penguins()
    X, y = penguins.iloc[:, 2:6], penguins.species
    expected = cross_val_predict(
        GaussianNB(), X, y, cv=ev.stratified_folds(y), method="predict_log_proba"
    )
    assert ev.held_out_log_proba(GaussianNB(), X, y) == approx(expected)


def test_scores_match_scikit_learn():
    rng = np.random.default_rng(0)
    p = rng.integers(1, 20, 500) / 20
    y_true = rng.random(500) < p**2
    assert ev.log_loss(y_true, p) == approx(metrics.log_loss(y_true, p))
    assert ev.brier_score(y_true, p) == approx(metrics.brier_score_loss(y_true, p))
    observed, forecast = calibration.calibration_curve(y_true, p, n_bins=4, strategy="uniform")
    curve = ev.calibration_curve(y_true, p, bins=4)
    assert list(curve["observed"].values()) == approx(observed)
    assert list(curve["forecast"].values()) == approx(forecast)
    assert ev.log_loss([True], [0]) == np.inf


@pytest.mark.parametrize("classes", [2, 3])
def test_calibration_undoes_counting_a_feature_four_times(classes):
    rng = np.random.default_rng(0)
    y = rng.choice(classes, 20_000, p=[0.8, 0.2] if classes == 2 else [0.5, 0.3, 0.2])
    x = rng.normal(y)[:, None]
    calibrated = ev.Calibrated(GaussianNB()).fit(x.repeat(4, axis=1), y)
    assert calibrated.slope_ == approx(1 / 4, abs=0.01)
    expected = GaussianNB().fit(x, y).predict_proba(x)
    assert calibrated.predict_proba(x.repeat(4, axis=1)) == approx(expected, abs=0.02)


def test_calibration_of_a_perfect_or_uninformative_model():
    X, y = [[0], [1]] * 9, ["a", "b"] * 9
    assert ev.Calibrated(CategoricalNB(0)).fit(X, y).predict_proba([[0]])[0, 0] == approx(10 / 11)
    uninformative = ev.Calibrated(BernoulliNB()).fit([[0]] * 20, ["a", "b"] * 10)
    assert uninformative.predict_proba([[0]])[0, 0] == approx(0.5)


def test_calibration_lowers_held_out_log_loss_on_sms():
    sms = datasets.sms().drop_duplicates("text")
    train, test = sms[::2], sms[1::2]
    before, after = (
        ev.log_loss(
            test.label == "spam", m.fit(train.text, train.label).predict_proba(test.text)[:, 1]
        )
        for m in (TextClassifier(BernoulliNB()), ev.Calibrated(TextClassifier(BernoulliNB())))
    )
    assert after < before / 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ev.log_loss(["spam"], [0.5]), "True or False"),
        (lambda: ev.brier_score([True], [np.nan]), "y_proba, row 0 is missing"),
        (lambda: ev.brier_score([True], [[0.5, 0.5]]), "one column"),
        (lambda: ev.stratified_folds(list("aab"), 2), "only one sample is labelled 'b'"),
        (lambda: ev.stratified_folds(list("aabb"), 1), "folds is 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_rows_may_come_from_an_iterator():
    X, y = [[1], [1], [1], [0], [0], [1]], list("aaabbb")
    assert BernoulliNB().fit(iter(X), y).score(iter(X), y) == pytest.approx(5 / 6)
    slopes = [ev.Calibrated(BernoulliNB(), 2).fit(rows, y).slope_ for rows in (X, iter(X))]
    assert slopes[0] == slopes[1]
    logs = [ev.held_out_log_proba(BernoulliNB(), rows, y, 2) for rows in (X, iter(X))]
    assert np.array_equal(*logs)

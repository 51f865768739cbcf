"""Agreement with brute force, scikit-learn and published counts."""

import subprocess
import sys
from fractions import Fraction as F
from math import prod

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import naive_bayes as peer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bayesnb import datasets
from bayesnb.evaluation import confusion_matrix
from bayesnb.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MixedNB, MultinomialNB
from bayesnb.text import TextClassifier, WordCounts


def compute_likelihood(model_class, alpha, X, rows, query):
    def smooth(count, total, k):
        return F(count + alpha) / (total + alpha * k) if total else F(1, k)

    if model_class is MultinomialNB:
        totals = [sum(column) for column in zip(*rows)]
        return prod(smooth(t, sum(totals), len(query)) ** x for t, x in zip(totals, query))
    p = F(1)
    for j, x in enumerate(query):
        known = {0, 1} if model_class is BernoulliNB else {row[j] for row in X} - {None}
        if x in known:
            observed = [row[j] for row in rows if row[j] is not None]
            p *= smooth(observed.count(x), len(observed), len(known))
    return p


@pytest.mark.parametrize(
    ("model_class", "values"),
    [(CategoricalNB, ["a", "b", 3, None]), (BernoulliNB, [0, 1, None]), (MultinomialNB, [0, 1, 3])],
)
@pytest.mark.parametrize("alpha", [0, 1, F(1, 3)])
def test_brute_force(model_class, values, alpha):
    rng = np.random.default_rng(0)
    for trial in range(60):
        n, width = rng.integers(1, 9), rng.integers(1, 5)
        *X, query = np.array(values, object)[
            rng.integers(len(values), size=(n + 1, width))
        ].tolist()
        y = rng.integers(3, size=n).tolist()
        rows = {c: [row for row, label in zip(X, y) if label == c] for c in sorted(set(y))}
        joint = [
            len(r) * compute_likelihood(model_class, alpha, X, r, query) for r in rows.values()
        ]
        X, query = (
            sparse.csr_array(np.array(t, float))
            if trial % 2 and model_class != CategoricalNB
            else t
            for t in (X, [query])
        )
        model = model_class(alpha).fit(X, y)
        if not any(joint):
            with pytest.raises(ValueError, match="impossible"):
                model.predict(query)
            continue
        expected = [p / sum(joint) for p in joint]
        assert list(model.posterior(query[0]).values()) == expected
        assert_allclose(model.predict_proba(query)[0], np.array(expected, float))


@pytest.mark.parametrize("seed", range(12))
def test_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    n, classes, alpha = (60, 300, 20_000)[seed % 3], rng.integers(2, 6), rng.uniform(0.1, 2)
    y = rng.permutation(n) % classes * 3
    counts = rng.poisson(rng.random((15, 7))[y] * 2)
    forms = [
        counts,
        counts.astype(np.uint8),
        sparse.coo_matrix(counts),
        sparse.csr_array(counts / 3),
    ]
    for model, reference, tables in [
        (GaussianNB(), peer.GaussianNB(var_smoothing=0), [rng.normal(counts)]),
        (CategoricalNB(alpha), peer.CategoricalNB(alpha=alpha), [counts % 3, counts > 1]),
        (BernoulliNB(alpha), peer.BernoulliNB(alpha=alpha), forms),
        (MultinomialNB(alpha), peer.MultinomialNB(alpha=alpha), forms),
    ]:
        for X in tables:
            expected = reference.fit(X, y).predict_log_proba(X)
            assert_allclose(model.fit(X, y).predict_log_proba(X), expected, atol=1e-8)
            row = X.tocsr()[[0]] if sparse.issparse(X) else X[0]
            assert_allclose(np.log(model.posterior(row).probabilities), expected[0], atol=1e-8)


def test_long_frames_agree_with_lists():
    mushrooms = datasets.mushrooms()
    y = mushrooms.pop("edibility")
    rows = mushrooms.to_numpy().tolist()
    expected = CategoricalNB().fit(rows, y.tolist()).predict_proba(rows)
    for X in (mushrooms, mushrooms.astype("category"), mushrooms.astype("string")):
        assert_allclose(CategoricalNB().fit(X, y).predict_proba(X), expected)


def test_mixed_uses_the_prior_once():
    penguins = datasets.penguins().dropna()
    y, measured, categorical = penguins.species, ["body_mass_g", "bill_depth_mm"], ["island", "sex"]
    codes = penguins[categorical].apply(lambda column: pd.factorize(column)[0])
    gaussian = peer.GaussianNB(var_smoothing=0).fit(penguins[measured], y)
    joint = gaussian.predict_proba(penguins[measured]) / gaussian.class_prior_
    joint *= peer.CategoricalNB().fit(codes, y).predict_proba(codes)
    expected = joint / joint.sum(axis=1, keepdims=True)
    X = penguins[categorical + measured]
    for table, columns in [(X.to_numpy().tolist(), [2, 3]), (X, measured)]:
        model = MixedNB(columns).fit(table, y)
        assert_allclose(model.predict_proba(table), expected)
        assert_allclose(model.posterior(X.iloc[0]).probabilities, expected[0])
    with pytest.raises(ValueError, match="no column 'mass'; its columns are 'island'"):
        MixedNB(["mass"]).fit(X, y)


def compute_test_confusion(model, X, y):
    test = np.arange(len(y)) % 5 == 4
    table = confusion_matrix(y[test], model.fit(X[~test], y[~test]).predict(X[test]))
    return [[table[predicted][true] for predicted in table] for true in table]


def test_reference_sms():
    sms, model = datasets.sms(), TextClassifier(pattern="[a-z0-9]+")
    assert compute_test_confusion(model, sms.text, sms.label) == [[946, 3], [15, 150]]
    counts, vocabulary = model.model_.counts_, model.counter_.vocabulary_
    assert (len(vocabulary), *counts.sum(axis=1)) == (7740, 57325, 14764)
    assert counts[:, vocabulary["free"]].tolist() == [42, 169]
    odds = [model.explain(sms.text[i], "spam").log_odds for i in (4, 9, 14)]
    assert_allclose(odds, [-25.1043, 36.0159, -6.2733], atol=5e-5)


def test_reference_gaussian():
    penguins = datasets.penguins().dropna(subset="body_mass_g")
    counts = compute_test_confusion(GaussianNB(), penguins.iloc[:, 2:6], penguins.species)
    assert (np.trace(counts), counts[1][0]) == (66, 2)
    cancer = datasets.breast_cancer()
    y = cancer.pop("diagnosis")
    counts = compute_test_confusion(GaussianNB(), cancer, y)
    assert (np.trace(counts), counts[1][0], counts[0][1]) == (106, 6, 1)


@pytest.mark.parametrize(
    ("load", "alpha", "expected"),
    [
        (datasets.house_votes, 1, (85, 0, 2)),
        (datasets.mushrooms, 1, (1562, 57, 5)),
        (datasets.mushrooms, 0.01, (1609, 10, 5)),
    ],
)
def test_reference_categorical(load, alpha, expected):
    frame = load().fillna("?")  # the reference counts "?" as an ordinary value
    counts = compute_test_confusion(CategoricalNB(alpha), frame.iloc[:, 1:], frame.iloc[:, 0])
    assert (np.trace(counts), counts[1][0], counts[0][1]) == expected


def test_reference_house_votes_over_all_five_splits():
    X = datasets.house_votes().fillna("?")
    y, correct_count = X.pop("party"), 0
    for fold in range(5):
        test = np.arange(len(y)) % 5 == fold
        correct_count += np.sum(CategoricalNB().fit(X[~test], y[~test]).predict(X[test]) == y[test])
    assert (correct_count, len(y)) == (392, 435)


@pytest.mark.parametrize("scoring", [None, "roc_auc", "neg_log_loss"])
def test_cross_val_score(scoring):
    cancer = datasets.breast_cancer()
    y = cancer.pop("diagnosis")
    actual, expected = (
        cross_val_score(make_pipeline(StandardScaler(), model), cancer, y, scoring=scoring)
        for model in (GaussianNB(), peer.GaussianNB(var_smoothing=0))
    )
    assert_allclose(actual, expected, rtol=1e-3, equal_nan=False)


def test_grid_search():
    votes, sms = datasets.house_votes(), datasets.sms()[:400]
    for model, parameter, X, y in [
        (CategoricalNB(), "alpha", votes.iloc[:, 1:], votes.party),
        (MixedNB([]), "alpha", votes.iloc[:, 1:], votes.party),
        (make_pipeline(WordCounts(), MultinomialNB()), "multinomialnb__alpha", sms.text, sms.label),
        (TextClassifier(BernoulliNB()), "model__alpha", sms.text, sms.label),
    ]:
        search = GridSearchCV(model, {parameter: [1e6, 0.1]}, error_score="raise").fit(X, y)
        assert search.best_params_ == {parameter: 0.1}


def test_import_is_light():
    code = "import sys, bayesnb.text, bayesnb.evaluation; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "scipy", "pandas", "matplotlib"} & set(loaded)

import math
import subprocess
import sys
import unicodedata
from fractions import Fraction

import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB as SklearnMultinomialNB
from sklearn.pipeline import make_pipeline

from bayesnb import datasets
from bayesnb.naive_bayes import BernoulliNB, MultinomialNB
from bayesnb.text import TextClassifier, WordCounts, words

TEXTS, LABELS = ["무료 prize prize", "see you soon"], ["spam", "ham"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I won £5!", ["i", "won", "5"]),
        ("हिन्दी தமிழ் كَتَبَ", ["हिन्दी", "தமிழ்", "كَتَبَ"]),
        (unicodedata.normalize("NFD", "Café 무료"), ["café", "무료"]),
        ("\ufeffStraße\u00a0STRASSE\r\n", ["strasse", "strasse"]),
        ("fr\u00adee\u200bgift ❤\ufe0f", ["free", "gift"]),
        ("免费wifi", ["免", "费", "wifi"]),
        ("ＦＲＥＥ ５ ﬁne", ["free", "5", "fine"]),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


def test_pipeline_explanation_names_the_words():
    pipeline = make_pipeline(WordCounts(), MultinomialNB()).fit(TEXTS, LABELS)
    explanation = pipeline[-1].explain(pipeline[:-1].transform(["Prize 무료 prize, unheard"]))
    expected = {"(prior)": 0, "prize": math.log(9), "무료": math.log(2)}
    assert explanation["log odds"] == pytest.approx(expected)


def test_absent_words_are_pooled_in_one_row():
    explanation = TextClassifier(BernoulliNB()).fit(TEXTS, LABELS).explain("prize")
    expected = {"(prior)": 0, "prize": math.log(2), "(4 absent)": math.log(4)}
    assert explanation["log odds"] == pytest.approx(expected)


def test_text_with_no_known_word_gets_the_prior():
    model = TextClassifier().fit(TEXTS, LABELS)
    assert model.predict_proba(["", None, "unheard"]).tolist() == [[0.5, 0.5]] * 3
    assert model.posterior("") == model.model_.prior_


def test_counts_of_another_vocabulary_are_refused():
    model = MultinomialNB().fit(WordCounts().fit_transform(["a", "b"]), LABELS)
    with pytest.raises(ValueError, match="lacks the columns 'a', 'b'"):
        model.predict(WordCounts().fit_transform(["c", "d"]))


@pytest.mark.parametrize(
    ("texts", "message"), [("one", "not 'one'"), (["a", 5], "text 1 is 5"), (["!"], "no words")]
)
def test_bad_texts(texts, message):
    with pytest.raises(ValueError, match=message):
        WordCounts().fit(texts)


@pytest.mark.parametrize(
    ("max_features", "expected"),
    [(1, ["z"]), (2, ["b", "z"]), (3, ["b", "c", "z"]), (99, ["a", "b", "c", "z"])],
)
def test_max_features_ranks_by_frequency_then_alphabetically(max_features, expected):
    texts = ["z z z c b", "c b a"]
    assert WordCounts(max_features=max_features).fit(texts).words_ == expected
    assert WordCounts(max_features=max_features).fit(texts[::-1]).words_ == expected


def test_max_features_equals_deleting_the_other_words():
    kept = TextClassifier(max_features=2).fit(["a a b rare", "b b a odd words"], LABELS)
    erased = TextClassifier().fit(["a a b", "b b a"], LABELS)
    assert kept.posterior("a a rare") == erased.posterior("a a")


@pytest.mark.parametrize("max_features", [0, -1, 2.5, "500", True])
def test_max_features_must_be_a_positive_integer(max_features):
    with pytest.raises(ValueError, match=f"max_features is {max_features!r}"):
        TextClassifier(max_features=max_features).fit(TEXTS, LABELS)


def test_explain_lists_unknown_words():
    explanation = TextClassifier().fit(TEXTS, LABELS).explain("zzz yyy zzz")
    assert explanation["value"] == {"(prior)": "", "zzz": 2, "yyy": 1}
    assert explanation["note"]["zzz"] == "unknown word: ignored"
    assert explanation.log_odds == 0


@pytest.mark.parametrize("pattern", [None, r"\w+"])
@pytest.mark.parametrize("encode", [str.encode, lambda text: unicodedata.normalize("NFD", text)])
def test_a_word_matches_however_it_is_encoded(pattern, encode):
    model = TextClassifier(pattern=pattern).fit(["café 무료", "see you"], LABELS)
    assert model.posterior(encode("café 무료"))["spam"] == Fraction(4, 5)


def test_the_posterior_of_a_long_text_prints():
    sms = datasets.sms()
    posterior = TextClassifier().fit(sms.text, sms.label).posterior("free " * 1000)
    assert float(str(posterior["spam"])) == 1
    assert Fraction(str(posterior["ham"])) / posterior["ham"] == pytest.approx(1)


def test_the_spam_filter_needs_only_numpy_and_agrees_with_scikit_learn():
    script = """
import sys
sys.modules.update(scipy=None, pandas=None)
from bayesnb import TextClassifier, datasets
sms = datasets.sms(as_frame=False)
model = TextClassifier(pattern="[a-z]+").fit(sms["text"], sms["label"])
str(model.explain("call now zzzq"))
print(float(model.posterior("call now zzzq")["spam"]))
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    sms = datasets.sms()
    assert datasets.sms(as_frame=False) == sms.to_dict("list")
    peer = make_pipeline(CountVectorizer(token_pattern="[a-z]+"), SklearnMultinomialNB())
    expected = peer.fit(sms.text, sms.label).predict_proba(["call now zzzq"])[0, 1]
    assert float(output) == pytest.approx(expected)

"""From text to word counts, and a classifier that takes text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from itertools import count, repeat
from typing import Any, Self

import numpy as np

from bayesnb._validation import (
    check_column,
    check_integer,
    check_sample_weight,
    check_training_data,
    is_missing,
    to_list,
)
from bayesnb.base import Estimator
from bayesnb.discrete import Distribution
from bayesnb.naive_bayes import Explanation, MultinomialNB, NaiveBayes
from bayesnb.naive_bayes.base import Classifier
from bayesnb.naive_bayes.explanation import Term


class _TranslationTable(dict[int, str]):
    """A table for `str.translate` that keeps word characters and turns the rest into spaces.

    The pattern \\w is no substitute: it splits words at combining marks.
    """

    def __missing__(self, code: int) -> str:
        char = chr(code)
        category, name = unicodedata.category(char), unicodedata.name(char, "")
        if name.startswith("VARIATION") or (category == "Cf" and name != "ZERO WIDTH SPACE"):
            self[code] = ""  # invisible, and not a word boundary
        elif name.startswith("CJK") and category == "Lo":
            self[code] = f" {char} "  # Chinese has no spaces, so each character is a token
        elif category[0] == "L" or category == "Nd":
            self[code] = unicodedata.normalize("NFKC", char)  # full-width forms and ligatures
        else:
            self[code] = char if category[0] in "MN" else " "
        return self[code]


TRANSLATION_TABLE = _TranslationTable()


def words(text: str) -> list[str]:
    """The runs of letters, digits and combining marks, in any script, with case folded.

    >>> words("FREE café: 무료 쿠폰, हिन्दी!")
    ['free', 'café', '무료', '쿠폰', 'हिन्दी']
    """
    return unicodedata.normalize("NFC", text.translate(TRANSLATION_TABLE).casefold()).split()


@dataclass
class _CountMatrix:
    """The part of a CSR matrix that MultinomialNB uses. Cells that run in a page have no SciPy."""

    data: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray
    words: list[str]  # the column names
    ndim, dtype = 2, np.dtype(int)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.indptr) - 1, len(self.words)

    def tocsr(self) -> Self:
        return self

    def toarray(self) -> np.ndarray:
        dense = np.zeros(self.shape, int)
        dense[_list_rows(self.indptr), self.indices] = self.data
        return dense

    def __matmul__(self, matrix: np.ndarray) -> np.ndarray:
        rows = _list_rows(self.indptr)
        products = (self.data * column[self.indices] for column in matrix.T)
        return np.array([np.bincount(rows, terms, self.shape[0]) for terms in products], float).T

    def to_scipy(self) -> Any:
        from scipy.sparse import csr_array

        indices, indptr = self.indices.astype(np.int32), self.indptr.astype(np.int32)
        matrix = csr_array((self.data, indices, indptr), self.shape)
        matrix.words = self.words  # for a classifier fitted on these counts
        return matrix


def _list_rows(row_starts: np.ndarray) -> np.ndarray:
    """The row of each entry, given the index at which each row starts."""
    return np.repeat(np.arange(len(row_starts) - 1), np.diff(row_starts))


class WordCounts(Estimator):
    """A sparse table with a row for each text and a column for each word seen in `fit`.

    With a regular expression as `pattern`, the words are its matches in the lower-cased text.
    With `max_features`, only that many of the most frequent words are kept.

    >>> counter = WordCounts().fit(["to be or not to be"])
    >>> counter.words_, counter.transform(["To be, to see"]).toarray().tolist()
    (['be', 'not', 'or', 'to'], [[1, 0, 0, 2]])
    """

    _estimator_role = "transformer"
    _input_tags = {"string": True, "two_d_array": False, "sparse": False}

    def __init__(self, pattern: str | None = None, max_features: int | None = None) -> None:
        self.pattern, self.max_features = pattern, max_features

    def fit(self, texts: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn the vocabulary from a list of texts."""
        self._fit_counts(texts, sample_weight)
        return self

    def fit_transform(self, texts: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Learn the vocabulary, and count the same texts. Weights only rank for `max_features`."""
        return self._fit_counts(texts, sample_weight).to_scipy()

    def transform(self, texts: Any) -> Any:
        """The counts. Words that `fit` did not see are left out."""
        return self._compute_counts(texts).to_scipy()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self.words_, object)

    def _fit_counts(self, texts: Any, sample_weight: Any) -> _CountMatrix:
        with self._reset_fitted_state():
            texts = check_column(texts, "texts")
            weights = check_sample_weight(sample_weight, texts)
            rows, codes, tokens = self._encode_tokens(texts)
            if not tokens:
                raise ValueError(
                    "the lower-cased texts hold no words, so there is nothing to count"
                )
            kept = np.array(sorted(range(len(tokens)), key=tokens.__getitem__))
            if self.max_features is not None:
                limit = check_integer(self.max_features, "max_features", minimum=1)
                frequencies = np.bincount(codes, None if weights is None else weights[rows])
                kept = kept[np.sort(np.argsort(-frequencies[kept], kind="stable")[:limit])]
            self.words_ = [tokens[code] for code in kept.tolist()]
            self.vocabulary_ = {word: index for index, word in enumerate(self.words_)}
        return self._count_words(rows, codes, tokens, texts.shape[0])

    def _compute_counts(self, texts: Any) -> _CountMatrix:
        self._check_is_fitted()
        texts = check_column(texts, "texts")
        return self._count_words(*self._encode_tokens(texts), texts.shape[0])

    def _encode_tokens(self, texts: Any) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """Each token's row, its index among the distinct tokens, and the distinct tokens."""
        tokenize = words if self.pattern is None else _compile_tokenizer(self.pattern)
        code_by_token: dict[str, int] = defaultdict(count().__next__)  # numbers each new token
        codes: list[int] = []
        row_starts = [0]
        for index, text in enumerate(to_list(check_column(texts, "texts").get_column(0))):
            codes += map(code_by_token.__getitem__, tokenize(_check_text(text, index)))
            row_starts.append(len(codes))
        return _list_rows(np.array(row_starts)), np.fromiter(codes, np.intp), [*code_by_token]

    def _count_words(
        self, rows: np.ndarray, codes: np.ndarray, tokens: list[str], row_count: int
    ) -> _CountMatrix:
        """Count the result of `_encode_tokens`, with a column for each word of the vocabulary."""
        columns = np.fromiter(map(self.vocabulary_.get, tokens, repeat(-1)), np.intp)[codes]
        width = np.int64(len(self.words_))  # cell numbers can exceed 32 bits
        cells, counts = np.unique((rows * width + columns)[columns >= 0], return_counts=True)
        row_starts = np.searchsorted(cells, np.arange(row_count + 1) * width)
        indices = (cells % width).astype(np.intp)
        return _CountMatrix(counts, indices, row_starts, self.words_)


def _check_text(text: Any, index: int) -> str:
    if isinstance(text, str):
        return text
    if isinstance(text, bytes):
        return text.decode()
    if np.iterable(text) or not is_missing(text):
        raise ValueError(f"text {index} is {text!r:.60}, which is not a string")
    return ""


def _compile_tokenizer(pattern: Any) -> Callable[[str], list[str]]:
    try:
        compiled = re.compile(pattern)
        matches_empty = compiled.fullmatch("")  # raises TypeError for a bytes pattern
    except (re.error, TypeError) as error:
        raise ValueError(f"pattern {pattern!r} is not a regular expression: {error}") from None
    if compiled.groups or matches_empty:
        raise ValueError(
            f"pattern {pattern!r} must match at least one character and capture no group; "
            "write + for * and (?:...) for (...)"
        )
    return lambda text: compiled.findall(unicodedata.normalize("NFC", text).lower())


class TextClassifier(Classifier):
    """WordCounts, then `model` (by default MultinomialNB), as one model that takes text.

    >>> spam_filter = TextClassifier().fit(["free prize", "see you"], ["spam", "ham"])
    >>> spam_filter.posterior("A free lunch")["spam"]
    Fraction(2, 3)
    """

    _input_tags = WordCounts._input_tags

    def __init__(
        self,
        model: NaiveBayes | None = None,
        pattern: str | None = None,
        max_features: int | None = None,
    ) -> None:
        self.model, self.pattern, self.max_features = model, pattern, max_features

    def fit(self, texts: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the vocabulary and the model from a list of texts and their classes y."""
        with self._reset_fitted_state():
            texts, y, weights = check_training_data(check_column(texts, "texts"), y, sample_weight)
            self.counter_ = WordCounts(self.pattern, self.max_features)
            counts = self.counter_._fit_counts(texts, weights)
            self.model_ = model = MultinomialNB() if self.model is None else deepcopy(self.model)
            self.classes_ = model.fit(self._convert_counts(counts), y, weights).classes_
        return self

    def _convert_counts(self, counts: _CountMatrix) -> Any:
        return counts if type(self.model_) is MultinomialNB else counts.to_scipy()

    def _transform(self, texts: Any) -> Any:
        return self._convert_counts(self.counter_._compute_counts(texts))

    def _compute_log_joint(self, X: Any) -> np.ndarray:
        return self.model_._compute_log_joint(self._transform(X))

    def posterior(self, text: str) -> Distribution:
        """P(class | text)."""
        return self.model_.posterior(self._transform([text]))

    def explain(self, text: str, target: Any = None, against: Any = None) -> Explanation:
        """What each word adds to the log odds. A word outside the vocabulary adds 0."""
        terms = self.model_._list_terms(self._transform([text]))
        _, codes, tokens = self.counter_._encode_tokens([text])
        for word, word_count in zip(tokens, np.bincount(codes).tolist()):
            if word not in self.counter_.vocabulary_:
                terms.append(
                    Term.make_neutral(word, word_count, len(self.classes_), "unknown word")
                )
        return Explanation(terms, self.classes_.tolist(), target, against, "word")

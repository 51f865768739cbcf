"""The base class of the models: parameters, feature names and scikit-learn's conventions."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partialmethod
from typing import Any, ClassVar, Self

import numpy as np

from bayesnb._validation import UNSEEN, InputTable, check_table, find_indices
from bayesnb.tables import format_values


class NotFittedError(ValueError, AttributeError):
    """A model was used before `fit`. It is an AttributeError so that `hasattr` works."""


class Estimator:
    """A model that works in scikit-learn's pipelines and searches, without needing scikit-learn.

    `__init__` stores each parameter unchanged. Fitted attributes end in an underscore.

    >>> class Ridge(Estimator):
    ...     def __init__(self, strength=1):
    ...         self.strength = strength
    >>> Ridge().set_params(strength=2)
    Ridge(strength=2)
    """

    _estimator_role: ClassVar[str] = "classifier"  # or "regressor", or "transformer"
    _input_tags: ClassVar[dict[str, bool]] = {}  # fields of sklearn.utils.InputTags

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's parameters. With `deep`, `model__alpha` is the `alpha` of `model`."""
        params = {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}
        for name, value in list(params.items()):
            if deep and hasattr(value, "get_params"):
                params |= {f"{name}__{key}": inner for key, inner in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change parameters, named as in `get_params`, for the next `fit`."""
        for key in sorted(params):  # `model` before `model__alpha`
            if key not in self.get_params():
                valid = format_values(self.get_params())
                raise ValueError(f"{type(self).__name__} has no parameter {key!r}; it has {valid}")
            name, _, inner_key = key.partition("__")
            if inner_key:
                getattr(self, name).set_params(**{inner_key: params[key]})
            else:
                setattr(self, name, params[key])
        return self

    def __repr__(self) -> str:
        params = ", ".join(f"{name}={value!r}" for name, value in self.get_params(False).items())
        return f"{type(self).__name__}({params})"

    def __getattr__(self, name: str) -> Any:
        if _is_fitted_attribute(name):
            self._check_is_fitted()
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def _check_is_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            # Code that has imported scikit-learn catches that library's class.
            error = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", NotFittedError)
            raise error(f"this {type(self).__name__} is not fitted yet; call fit first")

    @contextmanager
    def _reset_fitted_state(self) -> Iterator[None]:
        """Wrap the body of `fit`, so that a failure leaves an unfitted model, not a partial one."""
        unfitted = {k: value for k, value in vars(self).items() if not _is_fitted_attribute(k)}
        self.__dict__ = dict(unfitted)
        try:
            yield
        except BaseException:
            self.__dict__ = unfitted
            raise

    def _record_features(self, table: InputTable) -> None:
        """In `fit`: store the number of columns, and their names if they have any."""
        self.n_features_in_ = table.shape[1]
        if table.column_names is not None:
            self.feature_names_in_ = np.fromiter(table.column_names, object)

    def _get_feature_names(self) -> list[Any] | None:
        return self.feature_names_in_.tolist() if hasattr(self, "feature_names_in_") else None

    def _match_features(self, X: Any, allow_1d: bool = False) -> InputTable:
        """Read X, with named columns in the order of `fit`. Unnamed ones match by position."""
        self._check_is_fitted()
        table, names = check_table(X, allow_1d=allow_1d), self._get_feature_names()
        if names is not None and table.column_names not in (None, names):
            indices = find_indices(names, table.column_labels, "the fitted model")
            if absent := format_values(n for n, j in zip(names, indices) if j == UNSEEN):
                present = format_values(table.column_labels)
                raise ValueError(f"X lacks the columns {absent}; it has {present}")
            table = table.select_columns(indices)
        if table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return replace(table, column_labels=names or range(table.shape[1]))

    def __sklearn_is_fitted__(self) -> bool:
        return any(map(_is_fitted_attribute, vars(self)))

    # Only users of scikit-learn call the methods below, so they may import it.

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils

        role, is_predictor = self._estimator_role, self._estimator_role != "transformer"
        # Models of counts score poorly on the Gaussian data of scikit-learn's checks.
        classifier_tags = utils.ClassifierTags(poor_score="positive_only" in self._input_tags)
        return utils.Tags(
            estimator_type=role if is_predictor else None,
            target_tags=utils.TargetTags(required=is_predictor),
            classifier_tags=classifier_tags if role == "classifier" else None,
            regressor_tags=utils.RegressorTags() if role == "regressor" else None,
            transformer_tags=None if is_predictor else utils.TransformerTags(),
            input_tags=utils.InputTags(**{"sparse": True} | self._input_tags),
        )

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn whether `fit` and `score` have requested `sample_weight`."""
        from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

        if hasattr(self, "_metadata_request"):  # sklearn.clone copies this attribute
            return get_routing_for_object(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        if self._estimator_role != "transformer":
            request.fit.add_request(param="sample_weight", alias=None)
            request.score.add_request(param="sample_weight", alias=None)
        return request

    def _request_weights(self, method: str, *, sample_weight: bool | str | None) -> Self:
        """Say whether scikit-learn's metadata routing passes `sample_weight` to `method`."""
        self._metadata_request = request = self.get_metadata_routing()
        getattr(request, method).add_request(param="sample_weight", alias=sample_weight)
        return self

    set_fit_request = partialmethod(_request_weights, "fit")
    set_score_request = partialmethod(_request_weights, "score")


def _is_fitted_attribute(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")

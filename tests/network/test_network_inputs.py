"""Networks give the same results however their data, names and numbers are stored."""

import unicodedata
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction as F

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sympy
from matplotlib.figure import Figure
from scipy import sparse

from bayesnb import BayesNet, Graph, Node, bic

COLUMNS = {"A": [0, 0, 0, 0, 1] * 8, "B": [0, 0, 0, 1, 0] * 8, "C": [1, 1, 0, 0, 1] * 8}
NAMED_FORMS = {
    "dict": dict,
    "nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "arrow": lambda columns: pd.DataFrame(columns).convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda columns: pd.DataFrame(columns).astype("category"),
    "polars": pl.DataFrame,
}
POSITIONAL_FORMS = {"array": np.array, "sparse": sparse.csr_array, "rows": np.ndarray.tolist}
NFC, NFD = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))
EQUAL_LABELS = [
    (NFC, NFD),
    (NFD, NFC),
    (NFC, NFD.encode()),
    (NFC, np.str_(NFD)),
    (0.3, np.float32(0.3)),
    (7, np.uint8(7)),
    (date(2020, 2, 29), np.datetime64("2020-02-29", "ns")),
    (pd.Timestamp("2020-02-29"), date(2020, 2, 29)),
    (np.datetime64("2020-02-29"), datetime(2020, 2, 29)),
]


@pytest.mark.parametrize("form", [*NAMED_FORMS, *POSITIONAL_FORMS])
def test_every_table_form_gives_the_same_network(form):
    reference = pd.DataFrame(COLUMNS)
    if form in NAMED_FORMS:
        table = NAMED_FORMS[form](COLUMNS)
    else:
        table, reference.columns = POSITIONAL_FORMS[form](reference.to_numpy()), range(3)
    a, b, c = reference.columns
    edges = [(a, c), (b, c)]
    net = BayesNet.from_data(table, edges, alpha=0)
    assert list(net[c].table()[1].values()) == [F(2, 3), 0, 1, F(1, 2)]
    assert bic(table, edges) == bic(reference, edges)
    assert BayesNet.learn(table).edges == BayesNet.learn(reference).edges != []
    assert net.query_rows(c, table)[1].tolist() == COLUMNS["C"]


@pytest.mark.parametrize("form", NAMED_FORMS)
def test_missing_cells_are_unobserved_in_every_form(sprinkler, form):
    table = NAMED_FORMS[form]({"Grass": ["wet", None, "wet"], "Sprinkler": [None, None, "off"]})
    actual = sprinkler.query_rows("Rain", table)["yes"].tolist()
    assert actual == pytest.approx([891 / 2491, 0.2, 1])


@pytest.mark.parametrize("form", NAMED_FORMS)
def test_edges_come_from_every_table_form(form):
    graph = Graph(NAMED_FORMS[form]({"parent": ["A", "B"], "child": ["C", "C"]}))
    assert graph.edges == [("A", "C"), ("B", "C")]
    with pytest.raises(ValueError, match="not a .parent, child. pair"):
        Graph(NAMED_FORMS[form]({"parent": ["A", None], "child": ["C", "C"]}))


def test_edge_arrays_give_python_names():
    assert repr(Graph(np.array([["A", "C"]]))) == "Graph([('A', 'C')], variables=('A', 'C'))"
    assert Graph(sparse.csr_array([[0, 2], [1, 2]])).edges == [(0, 2), (1, 2)]
    assert Graph(pd.DataFrame(columns=["parent", "child"])).edges == []


def test_an_adjacency_dict_is_not_read_as_columns():
    with pytest.raises(ValueError, match="parent.*child"):
        Graph({"A": ["C"], "B": ["D"]})


def test_declared_categories_are_states_even_if_unused():
    states = ["red", "green", "blue"]
    pandas_column = pd.Categorical(["red", "blue"], states)
    for column in (pandas_column, pl.Series(["red", "blue"], dtype=pl.Enum(states))):
        prior = BayesNet.from_data({"A": column}, []).query("A")
        assert list(prior.items()) == [("red", F(2, 5)), ("green", F(1, 5)), ("blue", F(2, 5))]


@pytest.mark.parametrize("label, equal", EQUAL_LABELS, ids=repr)
def test_equal_labels_match_as_states_and_as_variables(label, equal):
    parent = Node(label, {label: F(1, 4), "other": F(3, 4)})
    cpt = {"other": {label: F(1, 2), "no": F(1, 2)}, equal: {"no": F(1, 4), equal: F(3, 4)}}
    net = BayesNet(parent, Node("child", cpt, [equal]))
    assert net.edges == [(label, "child")]
    assert net.query(equal, {"child": equal})[label] == F(1, 3)
    assert net["child"][equal][label] == net.do({equal: equal}).query("child")[label] == F(3, 4)
    assert net.query_rows("child", {equal: [equal]})["no"].tolist() == [0.25]
    assert (net.sample(3, 0, {equal: equal})[label] == label).all()
    assert not net.independent(equal, "child")
    assert net.paths(equal, "child")[0].variables == (label, "child")
    ax = net.draw({equal: equal}, undirected=[(equal, "child")], ax=Figure().subplots())
    assert "0.750" in [text.get_text() for text in ax.texts]
    assert Graph([("a", label), (equal, "b")]).descendants("a") == {"a", label, "b"}
    data = {label: [label, equal, "other"], "child": [0, 0, 1], "target": [None, None, equal]}
    fitted = BayesNet.from_data(data, [(equal, "child")], alpha=0, intervened="target")
    assert dict(fitted.query(equal)) == {label: 1, "other": 0}


def test_other_libraries_numbers_convert_exactly_or_are_refused():
    net = BayesNet(Node("A", {0: sympy.Rational(1, 4), 1: Decimal("0.75")}))
    assert net.probability({"A": 0}) == F(1, 4)
    assert BayesNet.from_data({"A": [0, 0, 1]}, [], sympy.Rational(1, 2))["A"][()][0] == F(5, 8)
    with pytest.raises(ValueError, match="alpha.*not a number"):
        BayesNet.from_data(COLUMNS, [], sympy.Symbol("x"))
    with pytest.raises(ValueError, match=r"P\(A\).*not a number"):
        Node("A", {0: "0.5", 1: 0.5})


def test_one_float_row_makes_the_cpt_float():
    node = Node("B", {0: {0: F(1, 2), 1: F(1, 2)}, 1: {0: 0.25, 1: 0.75}}, "A")
    assert node.probabilities.dtype == float


def test_labels_match_when_comparing_them_raises_type_error():
    label, equal = Decimal(7), np.int64(7)
    net = BayesNet(Node(label, {label: 1}), Node("child", {equal: {"yes": 1}}, [equal]))
    assert net.query("child", {equal: equal})["yes"] == 1


def test_two_spellings_of_one_variable_are_refused():
    coin = {"a": 0.5, "b": 0.5}
    with pytest.raises(ValueError, match="more than one node"):
        BayesNet(Node("é", coin), Node("e\u0301", coin))
    with pytest.raises(ValueError, match="given more than once"):
        BayesNet(Node("é", coin)).probability({"é": "a", "e\u0301": "b"})
    with pytest.raises(ValueError, match="given more than once"):
        BayesNet(Node("é", coin)).query_rows("é", {"é": ["a"], "e\u0301": ["b"]})


def test_none_means_no_evidence_but_not_no_edges():
    graph = Graph([("A", "C"), ("B", "C")])
    assert graph.independent("A", "B", None) and not graph.paths("A", "B", None)[0].is_open
    with pytest.raises(ValueError, match="the edge None"):
        BayesNet.from_data({"A": [0, 1]}, None)


def test_a_variable_named_none_is_ambiguous_with_interventions():
    with pytest.raises(ValueError, match="rename that column"):
        BayesNet.from_data({"none": ["x", "y"], "set": ["none", None]}, [], intervened="set")

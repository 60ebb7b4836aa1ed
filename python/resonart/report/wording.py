"""Each cluster in a few words: its shared items, its keywords, its columns or its substructure."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from resonart._engine.matrix import dense_floats, sparse_rows
from resonart._extras import import_extra
from resonart._networks.descriptions import NameOf
from resonart._types import Floats, Integers
from resonart.encoders._molecules import molecule

MOST_ITEMS, MOST_KEYWORDS, MOST_COLUMNS, MOST_MOLECULES = 8, 5, 3, 40

#: scikit-learn's list also has these, which can be what a topic is about.
TOPICAL = "amount back bill bottom call detail empty fill fire front full interest mill move name"
STOP_WORDS = sorted(ENGLISH_STOP_WORDS - {*TOPICAL.split(), "system", "top"} | {"did", "does"})

#: Words a value of a feature.
ShowValue = Callable[[int, float], str]


def membership(places: Integers, clusters: int) -> Any:
    """A column for each row, with a 1 at its cluster."""
    entries = np.ones(np.count_nonzero(places >= 0)), places[places >= 0]
    starts = np.append(0, np.cumsum(places >= 0))
    return sparse.csc_array((*entries, starts), (clusters, len(places)))


def heaviest_terms(weights: Any, name_of: NameOf, most: int) -> list[str]:
    """Of each row of a CSR matrix."""
    rows = np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr))
    features = weights.indices[np.lexsort((weights.indices, -weights.data, rows))].tolist()
    ends = zip(weights.indptr[:-1].tolist(), weights.indptr[1:].tolist(), strict=True)
    return [
        ", ".join(map(name_of, features[start : min(end, start + most)])) for start, end in ends
    ]


def shared_items(templates: Any, name_of: NameOf | None) -> list[str]:
    if name_of is not None:
        return heaviest_terms(sparse_rows(templates).astype(float), name_of, MOST_ITEMS)
    is_listed = sparse.issparse(templates)
    sizes = np.diff(templates.indptr) if is_listed else np.bitwise_count(templates.data).sum(axis=1)
    return [f"{size} shared bit{'s' * (size != 1)}" for size in sizes.tolist()]


def keywords(sentences: Iterable[str], places: Integers, clusters: int) -> list[str]:
    """The words that many of a cluster's sentences have, and few of the others."""
    whole_words = r"(?<![\w'\u2019])(?!\d+\b)\w\w+(?![\w'\u2019])"  # No number, nor half of "I've".
    vectorizer = CountVectorizer(stop_words=STOP_WORDS, token_pattern=whole_words, binary=True)
    try:
        words = sparse.csr_array(vectorizer.fit_transform(sentences))
    except ValueError:  # They have none.
        return [""] * clusters
    weights = sparse.csr_array(membership(places, clusters) @ words)
    weights.data *= np.log1p(len(places) / words.sum(axis=0))[weights.indices]
    found = heaviest_terms(weights, vectorizer.get_feature_names_out().item, 3 * MOST_KEYWORDS)
    return [", ".join(_one_form_each(terms.split(", "))[:MOST_KEYWORDS]) for terms in found]


def _one_form_each(words: list[str]) -> list[str]:
    firsts: dict[str, str] = {}
    for word in words:
        firsts.setdefault(re.sub(r"(?<=\w{3})(ies|ing|es|ed|[sey])$", "", word), word)
    return list(firsts.values())


def telling_columns(
    values: Any, places: Integers, clusters: int, name_of: NameOf, show: ShowValue
) -> list[str]:
    """Those whose mean lies half a standard deviation or more from that of all rows."""
    count, width = values.shape
    origin, step = dense_floats(values[:1])[0], max(2**21 // width, 1)
    sums, total, squares = np.zeros((clusters, width)), np.zeros(width), np.zeros(width)
    is_binary = np.ones(width, bool)
    for start in range(0, count, step):
        block = dense_floats(values[start : start + step])
        if is_binary.any():
            is_binary &= ((block == 0) | (block == 1)).all(axis=0)
        block = block - origin
        sums += membership(places[start : start + step], clusters) @ block
        total, squares = total + block.sum(axis=0), squares + np.einsum("ij,ij->j", block, block)
    means: Floats = sums / np.bincount(places + 1, minlength=clusters + 1)[1:, None]
    deviations = np.sqrt(np.maximum(squares / count - (total / count) ** 2, 1e-300))
    gaps = (means - total / count) / deviations

    def worded(cluster: int, feature: int) -> str:
        mean, is_high = means[cluster, feature] + origin[feature], gaps[cluster, feature] > 0
        if is_binary[feature]:
            return (
                f"{name_of(feature)} ({mean:.0%})"
                if is_high
                else f"not {name_of(feature)} ({1 - mean:.0%})"
            )
        return f"{'high' if is_high else 'low'} {name_of(feature)} ({show(feature, mean)})"

    def described(cluster: int) -> str:
        # Of a column's one-hot features, one that the cluster has says most.
        ranked = np.argsort(-np.abs(gaps[cluster]), kind="stable")[: 4 * MOST_COLUMNS].tolist()
        chosen: dict[str, int] = {}
        for feature in (feature for feature in ranked if abs(gaps[cluster, feature]) >= 0.5):
            column = name_of(feature).partition("=")[0] if is_binary[feature] else name_of(feature)
            if gaps[cluster, chosen.setdefault(column, feature)] < 0 < gaps[cluster, feature]:
                chosen[column] = feature
        return ", ".join(
            worded(cluster, feature) for feature in list(chosen.values())[:MOST_COLUMNS]
        )

    return [described(cluster) or "near the average" for cluster in range(clusters)]


def common_substructure(smiles: list[str]) -> str:
    """As SMARTS: the largest that RDKit finds in a second. Empty if there is none."""
    search = import_extra("rdkit.Chem.rdFMCS", "smiles").FindMCS
    if not (molecules := [parsed for parsed in map(molecule, smiles) if parsed is not None]):
        return ""
    options = {"timeout": 1, "ringMatchesRingOnly": True, "completeRingsOnly": True}
    return str(search(molecules * (1 + (len(molecules) == 1)), **options).smartsString)

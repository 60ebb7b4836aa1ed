"""Each cluster in a few words: its shared items, its keywords or its substructure."""

import itertools
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from resonart._engine.matrix import sparse_rows
from resonart._extras import import_extra
from resonart._networks.descriptions import NameOf
from resonart._types import Integers
from resonart.encoders._molecules import molecule

MOST_ITEMS, MOST_KEYWORDS, MOST_MOLECULES, MOST_STEPS = 8, 5, 40, 3000

#: scikit-learn's list also has these, which can be what a topic is about.
TOPICAL = "amount back bill bottom call detail empty fill fire front full interest mill move name"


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
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

    stop_words = sorted(ENGLISH_STOP_WORDS - {*TOPICAL.split(), "system", "top"} | {"did", "does"})
    whole_words = r"(?<![\w'\u2019])(?!\d+\b)\w\w+(?![\w'\u2019])"  # No number, nor half of "I've".
    vectorizer = CountVectorizer(stop_words=stop_words, token_pattern=whole_words, binary=True)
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


def common_substructure(smiles: list[str]) -> str:
    """As SMARTS: the largest that RDKit finds in so many steps. Empty if there is none."""
    search = import_extra("rdkit.Chem.rdFMCS", "smiles")
    if not (molecules := [parsed for parsed in map(molecule, smiles) if parsed is not None]):
        return ""
    steps, options = itertools.count(), search.MCSParameters()

    class Limit(search.MCSProgress):  # type: ignore[name-defined, misc]
        """A limit on the time would give another result on a busy machine."""

        def __call__(self, progress: Any, parameters: Any) -> bool:
            return next(steps) < MOST_STEPS

    options.ProgressCallback = Limit()
    for part in (options.AtomCompareParameters, options.BondCompareParameters):
        part.RingMatchesRingOnly = True
    options.BondCompareParameters.CompleteRingsOnly = True
    return str(search.FindMCS(molecules * (1 + (len(molecules) == 1)), options).smartsString)

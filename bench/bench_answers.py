"""Neighbours, outliers, diverse picks and summaries."""

import corpora
import numpy as np
from measuring import median_seconds
from resonart import ART2AE, AgglomerativeART, similar_pairs
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize


def fpsim2_seconds(path):
    """On one thread, since on two it often crashes."""
    from FPSim2 import FPSim2Engine

    engine = FPSim2Engine(path)
    return median_seconds(lambda: engine.symmetric_distance_matrix(0.7, n_workers=1), 1)[0]


def test_pairs_of_molecules(timed, note, tmp_path):
    import faiss
    from FPSim2.io import create_db_file

    data = corpora.zinc_100k()
    seconds, pairs = timed(lambda: similar_pairs(corpora.packed(data)), 5)
    ones = np.bitwise_count(data).sum(axis=1, dtype=int)
    (index := faiss.IndexBinaryFlat(2048)).add(data)
    # No pair at Tanimoto 0.7 is further apart than this.
    radius = int(2 * ones.max() * 0.3 / 1.7) + 1
    peer, (starts, distances, found) = median_seconds(lambda: index.range_search(data, radius), 1)
    sums = ones[found] + np.repeat(ones, np.diff(starts.astype(int)))
    assert pairs.nnz == ((sums - distances) / (sums + distances) >= 0.7).sum() - len(data)
    note("ours", f"{seconds:.2f} s, {pairs.nnz:,} pairs")
    note("times faiss's IndexBinaryFlat", peer / seconds, at_least=50)
    molecules = [[text, at] for at, text in enumerate(corpora.moses_smiles("test")[:100_000])]
    settings = {"radius": 2, "fpSize": 2048}
    create_db_file(molecules, path := str(tmp_path / "db.h5"), "smiles", "Morgan", settings)
    note("times FPSim2", fpsim2_seconds(path) / seconds)


def timed_semhash(X, cosine):
    """Its seconds, and its result. Each record is a row's number."""
    from semhash import SemHash

    class Embedded:
        def encode(self, texts, **options):
            return X[list(map(int, texts))]

    records = list(map(str, range(len(X))))
    return median_seconds(
        lambda: SemHash.from_records(records, model=Embedded()).self_deduplicate(cosine), 1
    )


def test_pairs_of_embeddings(timed, note):
    import faiss

    X = normalize(corpora.wordnet_glosses())
    seconds, pairs = timed(lambda: similar_pairs(X, at_least=0.9), 5)
    (index := faiss.IndexFlatIP(384)).add(X)
    peer, (_, cosines, _) = median_seconds(lambda: index.range_search(X, 0.8999), 1)
    assert (cosines > 0.90001).sum() <= pairs.nnz + len(X) <= len(cosines)
    note("ours", f"{seconds:.2f} s, {pairs.nnz:,} pairs")
    note("times faiss's range search", peer / seconds, at_least=5)

    peer, result = timed_semhash(X, 0.9)
    later_copies = np.unique(pairs.indices[pairs.indices > pairs.tocoo().row])
    recall = np.isin(later_copies, [int(at.record) for at in result.filtered]).mean()
    note("SemHash", f"{peer:.1f} s, and drops {recall:.1%} of the rows with an earlier neighbour")


def test_outliers_in_shuttle(note):
    from river import anomaly, preprocessing

    X, classes = corpora.shuttle()
    X, is_odd = X[classes != "High"], classes[classes != "High"] != "Rad.Flow"
    for model in (ART2AE(), AgglomerativeART(ART2AE())):
        area = roc_auc_score(is_odd, model.fit(X).outlier_scores(X))
        note(f"batch: {type(model).__name__}", area, at_least=0.97)
    forest = IsolationForest(random_state=0).fit(X)
    note("batch: IsolationForest", roc_auc_score(is_odd, -forest.score_samples(X)))
    # Both learn from the first 1,000 rows unscored, and ours measures its bounds there.
    model, scores = ART2AE().fit(X[:1000]), []
    for row in X[1000:, None]:
        scores.append(model.outlier_scores(row)[0])
        model.partial_fit(row)
    note("stream: ART2AE", roc_auc_score(is_odd[1000:], scores), at_least=0.97)
    trees, scores = preprocessing.MinMaxScaler() | anomaly.HalfSpaceTrees(seed=0), []
    for row in (dict(enumerate(values)) for values in X.tolist()):
        scores.append(trees.score_one(row))
        trees.learn_one(row)
    note("stream: HalfSpaceTrees", roc_auc_score(is_odd[1000:], scores[1000:]))

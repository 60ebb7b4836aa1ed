"""The peers' whole jobs, as a careful user would write them: `python peer_jobs.py JOB FILE...`.

Each imports only what it needs, and reads and writes with pyarrow, which is faster than pandas.
"""

import sys

import numpy as np
import pyarrow as pa
from pyarrow import csv


def write(ids, name, values, output):
    csv.write_csv(pa.table({"id": ids, name: values}), output)


def numbers(table, *others):
    return np.column_stack(table.select([c for c in table.column_names if c not in others]).columns)


def superkmeans(path, count, output):
    from pyarrow import parquet
    from superkmeans import SuperKMeans

    ids, vectors = [], []
    for batch in parquet.ParquetFile(path).iter_batches():
        ids.append(batch["id"])
        vectors.append(batch["embedding"].flatten().to_numpy().reshape(len(batch), -1))
    X = np.concatenate(vectors)
    kmeans = SuperKMeans(n_clusters=int(count), dimensionality=X.shape[1])
    write(pa.chunked_array(ids), "cluster", kmeans.assign(X, kmeans.train(X)), output)


def kmeans_of_a_table(path, count, output):
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import scale

    X = scale(numbers(table := csv.read_csv(path), "id"))
    write(table["id"], "cluster", KMeans(int(count), random_state=0).fit_predict(X), output)


def kmeans_of_sentences(path, count, output):
    from sentence_transformers import SentenceTransformer
    from sklearn.cluster import KMeans

    table = csv.read_csv(path, parse_options=csv.ParseOptions(newlines_in_values=True))
    embedder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    X = embedder.encode(table["text"].to_pylist(), batch_size=128)
    write(table["id"], "cluster", KMeans(int(count), random_state=0).fit_predict(X), output)


def train_forest(path, model):
    import joblib
    from sklearn.ensemble import RandomForestClassifier

    table, forest = csv.read_csv(path), RandomForestClassifier(n_jobs=2, random_state=0)
    joblib.dump(forest.fit(numbers(table, "id", "label"), table["label"].to_numpy()), model)


def ask_forest(model, path, output):
    import joblib

    table = csv.read_csv(path)
    write(table["id"], "class", joblib.load(model).predict(numbers(table, "id", "label")), output)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])

"""The README's jobs: whole processes, from the file to the answer, against the fastest peer."""

import pickle
import subprocess
import sys
from pathlib import Path

import corpora
import numpy as np
import pandas as pd
import pytest
from bench_agglomerative_sets import fit, mates_tanimoto
from bench_agglomerative_vectors import seconds_against_kmeans
from bench_command_line import resonart
from bench_many_vectors import inertia, table
from bench_supervised import forest
from bench_whole_jobs import labels_in, write_embeddings
from measuring import median_seconds
from resonart import ART2A, ART2AE, ARTMAP, AgglomerativeART
from sklearn.cluster import KMeans
from sklearn.datasets import make_classification
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.preprocessing import normalize, scale

BB = Path(sys.executable).with_name("bb")


def peer(*arguments):
    script = Path(__file__).with_name("peer_jobs.py")
    subprocess.run([sys.executable, script, *map(str, arguments)], check=True, capture_output=True)


def by_turns(ours, theirs, rounds=3):
    """Each one's median seconds. They take turns, so that noise strikes both alike."""
    runs = [[median_seconds(work, 1)[0] for work in (ours, theirs)] for _ in range(rounds)]
    return np.median(runs, axis=0)


def write_table(path, X, **others):
    frame = pd.DataFrame(X.round(4)).add_prefix("x").assign(**others)
    frame.rename(index="r{}".format).to_csv(path, index_label="id")
    return path


def test_a_million_smiles(note, headline, tmp_path):
    bits, smiles = np.array(corpora.zinc_large()[: 10**6]), corpora.moses_smiles("train")[: 10**6]
    (path := tmp_path / "zinc.smi").write_text("".join(f"{text}\n" for text in smiles))

    def bitbirch():
        for command in (
            ["fps-from-smiles", path, "-o", tmp_path / "fps", "--ps", "2"],
            ["run", tmp_path / "fps", "-o", tmp_path / "bb", "-t", "0.3"],
        ):
            subprocess.run([BB, *command], check=True, capture_output=True)

    def ours():
        return median_seconds(lambda: resonart("cluster", path, "-o", tmp_path / "out.csv"))[0]

    before, peers, after = ours(), median_seconds(bitbirch, 1)[0], ours()
    labels, theirs = labels_in(tmp_path / "out.csv"), np.empty(len(bits), int)
    for label, rows in enumerate(pickle.loads((tmp_path / "bb" / "clusters.pkl").read_bytes())):
        theirs[rows] = label
    seconds = (before + after) / 2, peers
    note("times bb fps-from-smiles and bb run", peers / seconds[0], at_least=8)
    differing = (labels != fit(corpora.packed(bits)).labels_).sum()
    note("labels that RDKit's bits do not give", differing, at_most=0)
    means = [mates_tanimoto(bits, each).mean() for each in (labels, theirs)]
    headline("molecules", whole=seconds, quality=means)


def test_a_million_embeddings(headline, tmp_path):
    X, outputs = corpora.wordnet_blended(), (tmp_path / "ours.csv", tmp_path / "theirs.csv")
    path = write_embeddings(tmp_path / "vectors.parquet", X)
    seconds = by_turns(
        lambda: resonart("cluster", path, "--clusters", "1000", "-o", outputs[0]),
        lambda: peer("superkmeans", path, 1000, outputs[1]),
    )
    headline("embeddings", whole=seconds, quality=[inertia(X, labels_in(at)) for at in outputs])


def test_sentences(headline, tmp_path):
    questions, outputs = corpora.banking77_texts(), (tmp_path / "ours.csv", tmp_path / "theirs.csv")
    questions["text"].to_csv(path := tmp_path / "questions.csv", index_label="id")
    seconds = by_turns(
        lambda: resonart("cluster", path, "-o", outputs[0]),
        lambda: peer("kmeans_of_sentences", path, 77, outputs[1]),
    )
    scores = [adjusted_mutual_info_score(questions["category"], labels_in(at)) for at in outputs]
    X, y = corpora.banking77()
    alone = seconds_against_kmeans(X, normalize(X), y, ART2A())
    headline("sentences", whole=seconds, fit=alone, quality=scores)


def test_a_large_table(headline, tmp_path):
    X, outputs = table("letter", 10**6), (tmp_path / "ours.csv", tmp_path / "theirs.csv")
    path = write_table(tmp_path / "table.csv", X)
    seconds = by_turns(
        lambda: resonart("cluster", path, "--clusters", "30", "-o", outputs[0]),
        lambda: peer("kmeans_of_a_table", path, 30, outputs[1]),
    )
    ours, theirs = AgglomerativeART(ART2AE(), n_clusters=30), KMeans(30, random_state=0)
    alone = by_turns(lambda: ours.fit(X), lambda: theirs.fit(X))
    inertias = [inertia(X, labels_in(at)) for at in outputs]
    headline("a large table", whole=seconds, fit=alone, quality=inertias)


def test_a_small_table(headline, tmp_path):
    (X, y), outputs = corpora.letter(), (tmp_path / "ours.csv", tmp_path / "theirs.csv")
    path = write_table(tmp_path / "table.csv", X)
    seconds = by_turns(
        lambda: resonart("cluster", path, "-o", outputs[0]),
        lambda: peer("kmeans_of_a_table", path, 26, outputs[1]),
        7,
    )
    scores = [adjusted_mutual_info_score(y, labels_in(at)) for at in outputs]
    alone = seconds_against_kmeans(X, scale(X), y, ART2AE())
    headline("a small table", whole=seconds, fit=alone, quality=scores)


@pytest.mark.parametrize("size", ["small", "large"])
def test_a_classifier(headline, tmp_path, size):
    """One process trains on four fifths and saves. Another loads, and answers the rest."""
    X, y = corpora.letter()
    if size == "large":
        shape = {"n_informative": 10, "n_classes": 4, "n_clusters_per_class": 4, "flip_y": 0.05}
        X, y = make_classification(200_000, 20, random_state=0, **shape)
    (X, test), (y, truth) = (np.split(part, [len(y) * 4 // 5]) for part in (X, y))
    known, later = (
        write_table(tmp_path / "a.csv", X, label=y),
        write_table(tmp_path / "b.csv", test),
    )
    outputs = tmp_path / "ours.csv", tmp_path / "theirs.csv"

    def ours():
        resonart("train", known, "--target", "label", "--save", tmp_path / "model.art")
        resonart("predict", tmp_path / "model.art", later, "-o", outputs[0])

    def theirs():
        peer("train_forest", known, tmp_path / "forest.joblib")
        peer("ask_forest", tmp_path / "forest.joblib", later, outputs[1])

    rounds = 5 if size == "small" else 1
    seconds = by_turns(ours, theirs, rounds)
    fits = (lambda model=model: model.fit(X, y).predict(test) for model in (ARTMAP(), forest()))
    scores = [np.mean(pd.read_csv(at)["class"] == truth) for at in outputs]
    headline(f"a {size} classifier", whole=seconds, fit=by_turns(*fits, rounds), quality=scores)

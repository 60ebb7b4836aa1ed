"""Picks, de-duplication, folds and log templates."""

import corpora
import numpy as np
import pandas as pd
from bench_answers import timed_semhash
from bench_command_line import resonart
from measuring import median_seconds
from resonart import ART1, AgglomerativeART, pick, similar_pairs
from sklearn.preprocessing import normalize


def with_near_copies(rows):
    """A fifth of the rows lie at a cosine of about 0.96 to 0.99 from another."""
    rng, X = np.random.default_rng(0), normalize(corpora.wordnet_blended()[:rows])
    copies = X[rng.integers(rows * 4 // 5, size=rows // 5)]
    copies += rng.standard_normal(copies.shape, np.float32) * rng.uniform(
        0.007, 0.015, (len(copies), 1)
    )
    X[-len(copies) :] = normalize(copies)
    return X


def test_deduplicating_a_million_embeddings(note, headline, tmp_path):
    """Ours is the whole command. SemHash is spared its start, and reading and writing files."""
    np.save(path := tmp_path / "vectors.npy", X := with_near_copies(10**6))
    options = "--max-similarity", "0.95", "-o", tmp_path / "out.csv"
    seconds, _ = median_seconds(lambda: resonart("pick", path, *options), 1)
    kept = np.flatnonzero(pd.read_csv(options[-1])["picked"])
    is_kept, sample = np.isin(np.arange(len(X)), kept), np.arange(0, len(X), 1000)
    cosines = X[sample] @ X[kept].T
    assert ((cosines > 0.95001).sum(axis=1)[is_kept[sample]] == 1).all()
    assert (cosines.max(axis=1) > 0.94999).all()

    peer, result = timed_semhash(X, 0.95)
    theirs = np.array(list(map(int, result.selected)))
    left = len(theirs) - len(pick(X[theirs], 0.95))
    recall = 1 - left / (len(X) - len(theirs) + left)
    note(
        "seconds and rows kept; SemHash's",
        f"{seconds:.0f}, {len(kept):,}; {peer:.0f}, {len(theirs):,}",
    )
    note("SemHash's share of the duplicates", recall)
    note("times SemHash", peer / seconds, at_least=3)
    headline("duplicates", whole=(seconds, peer), quality=(1, recall))


def test_many_copies_of_one_row(note):
    X = with_near_copies(100_000)
    plain = median_seconds(lambda: pick(X, 0.95))[0]
    X[:15_000] = X[0]
    note(
        "times as long with 15,000 copies",
        median_seconds(lambda: pick(X, 0.95))[0] / plain,
        at_most=1,
    )


def test_500_diverse_picks(note):
    from rdkit import DataStructs, SimDivFilters

    X = corpora.packed(corpora.chembl()[0])
    vectors = [DataStructs.CreateFromBinaryText(row.tobytes()) for row in X.data]
    maxmin, leader = SimDivFilters.MaxMinPicker(), SimDivFilters.LeaderPicker()
    pickers = {
        "representatives": lambda: AgglomerativeART(ART1(), n_clusters=500).fit(X).representatives_,
        "MaxMin": lambda: list(maxmin.LazyBitVectorPick(vectors, len(X), 500, seed=0)),
        "LeaderPicker": lambda: list(leader.LazyBitVectorPick(vectors, len(X), 0.6, 500)),
        "random": lambda: np.random.default_rng(0).choice(len(X), 500, replace=False),
        "pick": lambda: pick(X, 0.4, n=500),
    }
    found = {}
    for name, picker in pickers.items():
        seconds, picks = median_seconds(picker, 1)
        close = np.count_nonzero(np.diff(similar_pairs(X[picks], at_least=0.4).indptr))
        found[name] = similar_pairs(X, X[picks], 0.4, 1).nnz / len(X)
        note(name, f"{seconds:.2f} s, covers {found[name]:.1%}, {close} near another")
    note("picks within 0.4 of another", close, at_most=0)
    note("coverage", found["pick"], at_least=found["representatives"])


def test_stratified_folds_of_tox21(note, tmp_path):
    table, gaps = corpora.deepchem_table("tox21.csv.gz"), []
    for assay in ("NR-AR", "NR-PPAR-gamma", "SR-MMP"):
        (known := table[["smiles", assay]].dropna()).to_csv(path := tmp_path / "a.csv", index=False)
        resonart("split", path, "--folds", "5", "--stratify", assay, "-o", tmp_path / "out.csv")
        rates = known[assay].groupby(pd.read_csv(tmp_path / "out.csv")["part"].to_numpy()).mean()
        gaps.append((rates / known[assay].mean() - 1).abs().max())
    note("the furthest fold's rate, off by", max(gaps), at_most=0.1)


def log_lines(count):
    """Invented: 60 kinds of line in four formats, with times, ids, addresses and names."""
    rng = np.random.default_rng(0)
    words = [
        "cache",
        "disk",
        "queue",
        "worker",
        "session",
        "order",
        "block",
        "index",
        "socket",
        "job",
        "lease",
        "shard",
    ]
    verbs = ["opened", "closed", "started", "failed", "moved", "expired"]
    forms = [
        "2026-01-{d:02} {h:02}:{m:02}:{s:02},{n:03} INFO {a}.service - {b} {id} {verb} in {n} ms",
        "Jan {d:2} {h:02}:{m:02}:{s:02} host sshd[{n}]: {a} {verb} for user {user} "
        "from {ip} port {n}",
        "{ip} - - [{d:02}/Jan/2026:{h:02}:{m:02}:{s:02} +0000] "
        '"GET /{a}/{b}/{n} HTTP/1.1" {status} {n}',
        '{{"time": "2026-01-{d:02}T{h:02}:{m:02}", "level": "warn", '
        '"msg": "{a} {b} {verb}", "trace": "{id}"}}',
    ]
    kinds = [(forms[at % 4], *rng.choice(words, 2).tolist(), rng.choice(verbs)) for at in range(60)]
    users = ["".join(rng.choice(list("ghklmnoprstu"), 6)) for _ in range(300)]
    for kind, n in zip(
        rng.zipf(1.3, count) % 60, rng.integers(2**62, size=count).tolist(), strict=True
    ):
        form, a, b, verb = kinds[kind]
        clock = {"d": n % 28 + 1, "h": n % 24, "m": n % 59, "s": n % 53, "n": n % 997}
        others = {
            "id": f"{n:016x}",
            "user": users[n % 300],
            "ip": f"10.{n % 251}.{n % 241}.{n % 239}",
        }
        yield form.format(a=a, b=b, verb=verb, status=200 if n % 19 else 503, **clock, **others)


def test_a_million_log_lines(note, headline, tmp_path):
    from drain3 import TemplateMiner
    from drain3.template_miner_config import TemplateMinerConfig

    (path := tmp_path / "app.log").write_text("".join(f"{line}\n" for line in log_lines(10**6)))
    outputs = "-o", tmp_path / "out.csv", "--summary", tmp_path / "templates.csv"
    seconds = median_seconds(lambda: resonart("cluster", path, *outputs))[0]

    def drain():
        miner = TemplateMiner(config=TemplateMinerConfig())
        with path.open() as lines, (tmp_path / "drain.csv").open("w") as labels:
            labels.writelines(f"{miner.add_log_message(line)['cluster_id']}\n" for line in lines)
        return len(miner.drain.clusters)

    peer, templates = median_seconds(drain, 1)
    ours = len(pd.read_csv(outputs[-1]))
    note("seconds and templates; Drain3's", f"{seconds:.1f}, {ours}; {peer:.1f}, {templates}")
    headline("a log", whole=(seconds, peer), quality=(ours, templates))

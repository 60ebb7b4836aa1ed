"""Learns from a log of vectors, flags the novel ones, and survives a kill.

    python novelty_service.py events.jsonl labels.csv model.art

Each line of the log is a JSON list of numbers. Run it again, after a kill or once the log has
grown, and it goes on from its last checkpoint with the labels that one run would have given.
"""

import itertools
import json
import os
import sys
from pathlib import Path

from resonart import ART2A, load

BATCH_ROWS = 100
CHECKPOINT_ROWS = 1000
#: A cluster that no row has joined for this long makes room for new ones.
MAX_IDLE_ROWS = 50_000


def serve(log: Path, results: Path, checkpoint: Path) -> None:
    model = load(checkpoint) if checkpoint.exists() else ART2A(vigilance=0.8, max_clusters=10_000)
    done = getattr(model, "n_samples_seen_", 0)
    with log.open() as events, results.open("a+b") as out:
        # Results written after the checkpoint will be written again.
        out.seek(0)
        out.truncate(sum(map(len, itertools.islice(out, done))))
        # A last line without its end is still being written.
        rows = (
            json.loads(line) for line in itertools.islice(events, done, None) if line[-1] == "\n"
        )
        while batch := list(itertools.islice(rows, BATCH_ROWS)):
            known = set(model.cluster_ids_) if done else set()
            for label in model.partial_fit(batch).labels_:
                # A row is novel if it founds a cluster, or finds no room for one.
                out.write(f"{done},{label},{'known' if label in known else 'novel'}\n".encode())
                known.update({label} - {-1})
                done += 1
            if done % CHECKPOINT_ROWS == 0:
                model.prune(max_idle=MAX_IDLE_ROWS)
                out.flush()
                os.fsync(out.fileno())  # First, so that a checkpoint is never ahead of its results.
                model.save(checkpoint)


if __name__ == "__main__":
    serve(*map(Path, sys.argv[1:]))

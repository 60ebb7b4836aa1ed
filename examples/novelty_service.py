"""Learns topics from a log of vectors, finds new ones as they come, and survives a kill.

    python novelty_service.py events.jsonl labels.csv model.art

Each line of the log is a JSON list of numbers. The first batch is fitted. After that a row is
`known`, `novel` if it fits no topic yet, or the `first` of a topic that was born since. Run it
again, after a kill or once the log has grown, and it gives the labels that one run would have.
"""

import itertools
import json
import os
import sys
from pathlib import Path

from resonart import ART2A, AgglomerativeART, load

BATCH_ROWS = 1000
#: A topic that no row has joined for this long is forgotten.
MAX_IDLE_ROWS = 50_000


def serve(log: Path, results: Path, checkpoint: Path) -> None:
    model = load(checkpoint) if checkpoint.exists() else AgglomerativeART(ART2A())
    done = getattr(model, "n_samples_seen_", 0)
    with log.open() as events, results.open("a+b") as out:
        # Results written after the checkpoint will be written again.
        out.seek(0)
        seen = {int(line.split(b",")[1]) for line in itertools.islice(out, done)}
        out.truncate(out.tell())
        # A last line without its end is still being written.
        lines = (line for line in itertools.islice(events, done, None) if line[-1] == "\n")
        while batch := list(map(json.loads, itertools.islice(lines, BATCH_ROWS))):
            labels = model.partial_fit(batch).labels_.tolist()
            if not done:
                seen.update(labels)
            for row, label in enumerate(labels, done):
                verdict = "novel" if label < 0 else "known" if label in seen else "first"
                out.write(f"{row},{label},{verdict}\n".encode())
                seen.add(label)
            done += len(batch)
            if len(batch) == BATCH_ROWS:
                model.prune(max_idle=MAX_IDLE_ROWS)
                out.flush()
                os.fsync(out.fileno())  # First, so that a checkpoint is never ahead of its results.
                model.save(checkpoint)


if __name__ == "__main__":
    serve(*map(Path, sys.argv[1:]))

"""Draws the docs' figures and the README's table: `make figures`. It needs Chromium."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure
from resonart import ART1, dynamics

mpl.use("agg")
HERE = Path(__file__).parent
ROOT = HERE.parents[1]
HEADLINES = json.loads((HERE / "headline.json").read_text())


def search() -> Figure:
    def letter(rows: str) -> list[int]:
        return [int(cell == "#") for cell in rows.replace(" ", "")]

    known = [
        "#.... #.... #.... #.... #####",
        "##### #.... ####. #.... #....",
        "##### #...# ##### #...# #####",
    ]
    model = ART1(0.9).partial_fit([letter(rows) for rows in known])
    return model.trace(letter("##### #.... ####. #.... #####")).plot(shape=(5, 5))


def forgetting() -> Figure:
    stream = np.array([np.roll([1] * 8 + [0] * 16, shift) for shift in range(15)])
    plain, art = dynamics.CompetitiveNetwork(3, 24, rate=5, random_state=1), ART1(0.8)
    recalled = []
    for pattern in stream:
        plain.present(pattern)
        art.partial_fit([pattern])
        kept = [
            plain.weights[plain.predict(stream[:1])[0]],
            art.top_down_[art.predict(stream[:1], 0.0)[0]],
        ]
        recalled.append(
            [weights @ stream[0] / np.linalg.norm(weights) / 8**0.5 for weights in kept]
        )
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(9, 3), layout="constrained")
    left.imshow(stream.T, cmap="gray_r", aspect="auto")
    left.set(title="A drifting stream", xlabel="pattern", ylabel="feature")
    right.plot(recalled, marker="o", label=["competitive network", "ART1"])
    right.set(title="How well the first pattern is still known", xlabel="pattern", ylim=(0, 1.05))
    right.set_ylabel("cosine with its winner's weights")
    right.legend()
    return figure


def signals() -> Figure:
    figure, axes = pyplot.subplots(1, 4, figsize=(11, 2.8), sharey=True, layout="constrained")
    for panel, name in zip(axes, dynamics.SIGNAL_FUNCTIONS, strict=True):
        dynamics.enhance_contrast([0.1, 0.3, 0.8, 1.0], name).plot(panel).set_title(name)
        panel.axvline(0.25, color="0.6", linestyle=":")
    axes[0].set_ylabel("activity; input off at the dots")
    return figure


def real_time() -> Figure:
    network = dynamics.RealTimeART1(0.7).partial_fit([[1, 0, 0, 0, 0], [1, 1, 1, 1, 1]])
    return network.present([1, 1, 0, 0, 0]).plot()


def growth() -> Figure:
    """From what bench/bench_growth.py measured."""
    results = json.loads((HERE / "growth.json").read_text())
    figure, axes = pyplot.subplots(2, 3, figsize=(11, 5.5), sharex="col", layout="constrained")
    lines = {"seconds": ["fit", "one pass"], "megabytes": ["peak of our own", "packed input"]}
    for column, (axis, points) in zip(axes.T, results.items(), strict=True):
        for panel, (unit, names) in zip(column, lines.items(), strict=True):
            values = [[point[name] for name in names] for point in points.values()]
            panel.plot(list(map(float, points)), values, marker="o", label=names)
            panel.set(ylabel=unit, yscale="log", xscale="linear" if axis == "vigilance" else "log")
            panel.grid(alpha=0.3)
            panel.legend(fontsize="small")
        column[1].set_xlabel(axis)
    return figure


def learning() -> Figure:
    """From what bench/bench_learning_later.py measured."""
    results = json.loads((HERE / "learning.json").read_text())
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
    right.plot(range(0, 21, 4), color="0.6", linestyle=":", label="have come")
    for name in ("AgglomerativeART", "MiniBatchKMeans"):
        left.plot(100 * np.array(results[name]["kept"]), marker="o")
        right.plot(results[name]["found"], marker="o", label=name)
    left.set(title="Old topics hold", xlabel="batch", ylabel="% of the fitted rows with their id")
    right.set(title="New topics appear", xlabel="batch", ylabel="new intents with a cluster")
    right.set_yticks(range(0, 21, 4))
    right.legend()
    return figure


def headline_table() -> str:
    """From what the benchmarks measured."""
    speed = "seconds | peer | times as fast | the same for the fit alone"
    lines = [f"| job | {speed} | quality: ours, the peer's |", "| --- " * 6 + "|"]
    for row in HEADLINES.values():
        decimals = 0 if all(value.is_integer() for value in row["quality"]) else 3
        both = ", ".join(f"{value:.{decimals}f}" for value in row["quality"])
        cells = [row["job"], rounded(row["whole"][0]), row["peer"], lead(row["whole"])]
        cells += [lead(row["fit"]) if "fit" in row else "", f"{row['measure']} {both}"]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def lead(seconds: list[float]) -> str:
    """In bold where the peer is faster."""
    ours, theirs = seconds
    return rounded(theirs / ours) if ours <= theirs else f"**{rounded(theirs / ours)}**"


def rounded(value: float) -> str:
    return f"{float(f'{value:.2g}'):g}"


def report() -> None:
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "report.html"
        command = [
            sys.executable,
            "-m",
            "resonart",
            "cluster",
            ROOT / "examples" / "nci.smi",
        ]
        subprocess.run([*command, "--report", page], check=True, capture_output=True)
        flags = ["--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=1150,1240"]
        subprocess.run(
            ["chromium", *flags, f"--screenshot={HERE / 'report.png'}", page.as_uri()],
            check=True,
            capture_output=True,
        )


if __name__ == "__main__":
    figures = {
        draw.__name__: draw() for draw in (search, forgetting, signals, real_time, growth, learning)
    }
    for number in (23, 24, 26):
        figures[f"art3_{number}"] = dynamics.art3_paper_figure(number).plot(f"Figure {number}")
    for name, figure in figures.items():
        figure.savefig(HERE / f"{name}.png", dpi=80)
    report()
    readme = ROOT / "README.md"
    text = re.sub(r"\| job \|.*\n(\|.*\n)+", headline_table(), readme.read_text("utf-8"))
    readme.write_text(text, "utf-8")

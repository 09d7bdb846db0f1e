"""Draws the rebalancer suite's throughput over time."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure


def draw(
    path: Path, without: list[float], before: list[float], after: list[float], ticks_per_second: int
) -> None:
    """Takes lookups a second in each tick. The same figures always give the same file."""
    figure = Figure(figsize=(8, 3.5), layout="constrained")
    axes = figure.subplots()
    for label, rates in (("with the rebalancer", before + after), ("block cache alone", without)):
        seconds = [(tick + 1) / ticks_per_second for tick in range(len(rates))]
        axes.plot(seconds, [rate / 1000 for rate in rates], label=label)
    axes.axvline(len(before) / ticks_per_second, color="grey", linestyle=":", label="the hot set moves")
    axes.set(xlabel="seconds since opening", ylabel="thousand lookups a second", xlim=0, ylim=0)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "nearjoin"}):
        figure.savefig(path, format="svg", metadata={"Date": None, "Creator": None})

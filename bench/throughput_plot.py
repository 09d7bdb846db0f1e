"""Draws the rebalancer suite's throughput over time."""

from pathlib import Path

from plots import panels


def draw(
    path: Path, without: list[float], before: list[float], after: list[float], ticks_per_second: int
) -> None:
    """Takes lookups a second in each tick."""
    with panels(path) as (axes,):
        for label, rates in (("with the rebalancer", before + after), ("block cache alone", without)):
            seconds = [(tick + 1) / ticks_per_second for tick in range(len(rates))]
            axes.plot(seconds, [rate / 1000 for rate in rates], label=label)
        axes.axvline(len(before) / ticks_per_second, color="grey", linestyle=":", label="the hot set moves")
        axes.set(xlabel="seconds since opening", ylabel="thousand lookups a second", xlim=0, ylim=0)

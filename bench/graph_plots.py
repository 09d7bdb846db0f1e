"""Draws the graph suite's results, a panel for each graph."""

from dataclasses import dataclass
from pathlib import Path

from plots import panels


@dataclass(frozen=True)
class Measured:
    name: str
    complementary: list[float]  # the share of queries that cross, with one set, two and so on
    reseeded: list[float]
    replicas_alone: list[float]  # queries a second in each tick
    with_dynamic: list[float]


def draw_crossings(path: Path, results: list[Measured]) -> None:
    with panels(path, len(results)) as all_axes:
        for axes, result in zip(all_axes, results, strict=True):
            sets = range(1, len(result.complementary) + 1)
            for label, shares in (
                ("complementary sets", result.complementary),
                ("reseeded METIS", result.reseeded),
            ):
                axes.plot(sets, [100 * share for share in shares], marker="o", label=label)
            axes.set(title=result.name, xlabel="sets", xticks=sets, ylim=0)
        all_axes[0].set(ylabel="% of queries that cross")


def draw_hotspot(path: Path, results: list[Measured], tick_seconds: float) -> None:
    with panels(path, len(results)) as all_axes:
        for axes, result in zip(all_axes, results, strict=True):
            seconds = [(tick + 1) * tick_seconds for tick in range(len(result.with_dynamic))]
            for label, rates in (
                ("with dynamic partitions", result.with_dynamic),
                ("replicas alone", result.replicas_alone),
            ):
                axes.plot(seconds, [rate / 1000 for rate in rates], label=label)
            axes.set(title=result.name, xlabel="seconds", xlim=0, ylim=0)
        all_axes[0].set(ylabel="thousand queries a second")

"""Draws how many times as fast as Faiss nearjoin is."""

from pathlib import Path

from plots import panels


def draw(path: Path, ratios: dict[str, dict[str, float]]) -> None:
    """Takes, for each workload, the ratio of each thing measured."""
    with panels(path) as (axes,):
        kinds = list(next(iter(ratios.values())))
        for place, kind in enumerate(kinds):
            places = [i + (place - (len(kinds) - 1) / 2) / (len(kinds) + 1) for i in range(len(ratios))]
            bars = axes.bar(places, [of[kind] for of in ratios.values()], 1 / (len(kinds) + 1), label=kind)
            axes.bar_label(bars, fmt="%.1f")
        axes.set_xticks(range(len(ratios)), list(ratios))
        axes.set(ylabel="times Faiss's speed")

"""What all plots share. The same figures always give the same file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure


@contextmanager
def panels(path: Path, count: int = 1) -> Iterator[list[Axes]]:
    """Gives panels side by side, then saves them as SVG under the first one's legend."""
    figure = Figure(figsize=(8, 3.5), layout="constrained")
    all_axes = [figure.add_subplot(1, count, i + 1) for i in range(count)]
    yield all_axes
    for axes in all_axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        *all_axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False
    )
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "nearjoin"}):
        figure.savefig(path, format="svg", metadata={"Date": None, "Creator": None})

"""Sedge's experiments: how many graph queries cross partitions, and the throughput under a moving hotspot."""

import argparse
import json
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import debian
import graph_plots
from choice import choose
from programs import COLLECTION, run_in_process, running_server, work_folder
from report import BenchError, markdown_table, progress

PARTITIONS = 16
CROSSINGS = {"sets": 5, "queries": 20_000}
TICK_SECONDS = 0.25
HOTSPOT = {
    "steps": 10,
    "step_ticks": 4,
    "tick_seconds": TICK_SECONDS,
    "centres": 8,
    "hot_share": 0.95,
    "room": 0.2,
}


@dataclass(frozen=True)
class Workload:
    name: str
    settings: dict[str, object]
    route: str
    read: Callable[[], bytes]
    radius: int  # a query crosses if a record within so many hops lies in another partition


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--links", nargs=2, action="append", default=[], metavar=("FILE", "HOPS"), help="two ids on each line"
    )
    parser.add_argument(
        "--plots", type=Path, metavar="FOLDER", help="draws crossings.svg and hotspot.svg there"
    )


def read_wamerican() -> bytes:
    return b"".join(debian.read_files("wamerican", "*/dict/american-english"))


def measure(workload: Workload) -> graph_plots.Measured:
    with work_folder() as folder:
        with running_server(folder / "data") as server:
            server.request("PUT", COLLECTION, json.dumps(workload.settings).encode())
            server.request("POST", f"{COLLECTION}/{workload.route}", workload.read())
        # The lists that a query reads are those of all but its last hop.
        common = {"data": str(folder / "data"), "partitions": PARTITIONS, "hops": workload.radius + 1}

        def in_process(suite: str, plan: dict[str, Any]) -> Any:
            progress(f"{workload.name}: {suite}")
            return json.loads(run_in_process(folder, suite, json.dumps(common | plan)))

        return graph_plots.Measured(
            name=f"{workload.name}, {workload.radius} {'hop' if workload.radius == 1 else 'hops'}",
            **in_process("crossings", CROSSINGS),
            replicas_alone=in_process("hotspot", HOTSPOT | {"dynamic": False}),
            with_dynamic=in_process("hotspot", HOTSPOT | {"dynamic": True}),
        )


def run(options: argparse.Namespace) -> str:
    if options.files or not all(hops.isdigit() for _, hops in options.links):
        raise BenchError("give each graph as --links FILE HOPS, such as --links roads.txt 10")
    workloads = [
        Workload(Path(file).stem, {"metric": "none"}, "links?format=lines", Path(file).read_bytes, int(hops))
        for file, hops in options.links
    ]
    words: dict[str, object] = {"metric": "levenshtein", "radius": 1}
    workloads.append(Workload("wamerican", words, "records?format=lines&results=none", read_wamerican, 2))
    results = [measure(workload) for workload in choose(workloads, options.workload)]
    if options.plots:
        graph_plots.draw_crossings(options.plots / "crossings.svg", results)
        graph_plots.draw_hotspot(options.plots / "hotspot.svg", results, TICK_SECONDS)

    crossings = [
        {"graph": result.name, "sets": kind} | {str(i + 1): f"{share:.2%}" for i, share in enumerate(shares)}
        for result in results
        for kind, shares in (("complementary", result.complementary), ("reseeded", result.reseeded))
    ]
    hotspots = []
    for result in results:
        alone, dynamic = statistics.mean(result.replicas_alone), statistics.mean(result.with_dynamic)
        hotspots.append(
            {
                "graph": result.name,
                "replicas alone": f"{alone:,.0f}",
                "with dynamic partitions": f"{dynamic:,.0f} ({dynamic / alone:.2f}x)",
            }
        )
    return "\n\n".join(
        [
            f"The share of queries that cross, by the number of sets of {PARTITIONS} partitions:",
            markdown_table(crossings),
            "Queries a second on one thread, while a hotspot moves:",
            markdown_table(hotspots),
        ]
    )

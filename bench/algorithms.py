"""Predicted beside counted costs, and the time of auto beside that of each forced algorithm.

A FILE has a hex hash on each line, or is a .csv, which gives a workload for each column of hex hashes.
"""

import argparse
import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import hash_files
from programs import run_in_process, work_folder
from report import BenchError, figure, markdown_table, progress

FORCED = ("naive", "ball1", "ball2", "splitting", "anchors", "multi_index")
FIGURES = ("map", "communication", "comparisons", "reducers")
RUNS = 5
PATIENCE = 3  # times auto's time, after which a forced algorithm is given up
SEED = 1

# From Fuzzy Joins Using MapReduce (Afrati, Das Sarma, Menestrina, Parameswaran, Ullman).
EXAMPLE_BITS, EXAMPLE_RADIUS, EXAMPLE_VALUES, EXAMPLE_REDUCERS = 20, 4, 100_000, 10_000

# Bits, radius and values.
GRID = (
    (20, 2, 100_000),
    (20, 4, 10_000),
    (32, 4, 100_000),
    (64, 0, 200_000),
    (64, 3, 2_000),
    (64, 3, 200_000),
    (64, 8, 50_000),
    (128, 8, 100_000),
    (256, 15, 100_000),
    (256, 31, 2_000),
    (256, 31, 30_000),
)


@dataclass(frozen=True)
class Workload:
    name: str
    bits: int
    radius: int
    values: Callable[[], list[int]]  # distinct


def add_options(parser: argparse.ArgumentParser) -> None:
    hash_files.add_radius_option(parser)
    parser.add_argument("--grid-only", action="store_true", help="leave out the example of costs")


def generate(count: int, bits: int, radius: int) -> list[int]:
    """Distinct uniform codes, about a tenth of them near-duplicates of others, in random order."""
    dice = random.Random(SEED)
    codes = [dice.getrandbits(bits)]
    seen = set(codes)
    while len(codes) < count:
        code = dice.getrandbits(bits)
        if radius > 0 and dice.random() < 0.1:
            flips = dice.sample(range(bits), dice.randint(1, radius))
            code = dice.choice(codes) ^ sum(1 << bit for bit in flips)
        if code not in seen:
            seen.add(code)
            codes.append(code)
    dice.shuffle(codes)
    return codes


def distinct_values(hashes: list[str]) -> list[int]:
    return list(dict.fromkeys(int(digits, 16) for digits in hashes))


def workloads_in(path: Path, options: argparse.Namespace) -> list[Workload]:
    if path.suffix.lower() == ".csv":
        columns = hash_files.read_columns(path, options.records)
        named = {f"{path.name}:{column}": hashes for column, hashes in columns.items()}
    else:
        named = {path.name: hash_files.read_lines(path, options.records)}
    workloads = []
    for name, hashes in named.items():
        bits = 4 * max(map(len, hashes))
        radius = hash_files.radius_for(path, bits, options.radius)
        workloads.append(Workload(name, bits, radius, partial(distinct_values, hashes)))
    return workloads


def chosen_workloads(options: argparse.Namespace) -> list[Workload]:
    workloads = [
        Workload(
            f"{bits}r{radius}", bits, radius, partial(generate, min(count, options.records), bits, radius)
        )
        for bits, radius, count in GRID
    ]
    for path in options.files:
        workloads += workloads_in(path, options)
    chosen = [each for each in workloads if options.workload in (None, each.name, each.name.split(":")[0])]
    if not chosen:
        names = dict.fromkeys(workload.name for workload in workloads)
        raise BenchError(f"--workload must be one of {', '.join(names)}")
    return chosen


def join_in_process(part: str, values: list[int], bits: int, radius: int, **plan: int) -> Any:
    width = (bits + 63) // 64 * 8
    with work_folder() as folder:
        path = folder / "values"
        path.write_bytes(b"".join(value.to_bytes(width, "little") for value in values))
        whole_plan = {"settings": {"bits": bits, "radius": radius}, "values": str(path), **plan}
        return json.loads(run_in_process(folder, part, json.dumps(whole_plan)))


def cost_text(cost: float) -> str:
    return f"{cost:,.0f}" if cost == int(cost) else figure(cost)


def example(count: int) -> list[str]:
    progress("the example of costs")
    values = random.Random(SEED).sample(range(1 << EXAMPLE_BITS), count)
    results = join_in_process("costs", values, EXAMPLE_BITS, EXAMPLE_RADIUS, reducers=EXAMPLE_REDUCERS)
    pairs = {result["algorithm"]: result["pairs"] for result in results}
    if len(set(pairs.values())) != 1:
        raise BenchError(f"the algorithms disagree on the number of pairs: {pairs}")
    rows = [
        {"algorithm": result["algorithm"]}
        | {
            name: " / ".join(cost_text(result[side][name]) for side in ("predicted", "counted"))
            for name in FIGURES
        }
        for result in results
    ]
    return [
        f"Predicted / counted costs for {count:,} distinct uniform strings of {EXAMPLE_BITS} bits, at radius "
        f"{EXAMPLE_RADIUS}, with {EXAMPLE_REDUCERS:,} reducers. Each finds {pairs['naive']:,} pairs:",
        markdown_table(rows),
    ]


def race(workload: Workload) -> dict[str, str]:
    """Returns a row of the grid."""
    values = workload.values()
    progress(f"{workload.name}: {len(values):,} values")
    result = join_in_process(
        "algorithms", values, workload.bits, workload.radius, runs=RUNS, patience=PATIENCE
    )
    seconds = result["seconds"]
    best = min((seconds[name] for name in FORCED if name in seconds), default=None)
    return {
        "workload": workload.name,
        "bits": str(workload.bits),
        "radius": str(workload.radius),
        "values": f"{len(values):,}",
        "pairs": f"{result['pairs']:,}",
        **{
            name: figure(seconds[name] * 1000) if name in seconds else f"over {PATIENCE}x"
            for name in (*FORCED, "auto")
        },
        "auto's choice": result["chosen"],
        "auto / best forced": figure(seconds["auto"] / best) if best else f"under 1/{PATIENCE}",
    }


def run(options: argparse.Namespace) -> str:
    workloads = chosen_workloads(options)
    parts = [] if options.grid_only or options.workload else example(min(EXAMPLE_VALUES, options.records))
    parts += [
        f"Milliseconds to join the distinct values in process on one thread, best of {RUNS} runs or more:",
        markdown_table([race(workload) for workload in workloads]),
        f'"Over {PATIENCE}x" auto\'s time: stopped or, if its predicted cost left no hope, not begun. '
        "All finished runs agree on the number of pairs.",
    ]
    return "\n\n".join(parts)

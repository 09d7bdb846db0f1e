"""nearjoin match with no options: beside Splink on a table of people, or on generated ones at two sizes."""

import argparse
import csv
import gzip
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Hashable, Iterable
from pathlib import Path

import rules
from programs import run_command, work_folder
from report import BenchError, duration, figure, markdown_table, progress

GROWTH = 10
TURNS = 3  # on one thread and on two
Entities = dict[str, str]  # by id


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--table",
        type=Path,
        metavar="FILE",
        help="run this beside Splink, and generate nothing; bench/splink_peer.py names its columns",
    )
    parser.add_argument(
        "--truth",
        type=Path,
        metavar="FILE",
        help="its id and entity; by default NAME.truth.csv[.gz] beside it",
    )


def entities_in(path: Path) -> Entities:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        return {row["id"]: row["entity"] for row in csv.DictReader(file)}


def count_pairs(keys: Iterable[Hashable]) -> int:
    return sum(size * (size - 1) // 2 for size in Counter(keys).values())


def accuracy(found: Entities, truth: Entities) -> dict[str, str]:
    """Counts over pairs of rows."""
    if found.keys() != truth.keys():
        raise BenchError("the answer and the truth have different ids")
    right = count_pairs((found[name], truth[name]) for name in truth)
    claimed, true = count_pairs(found.values()), count_pairs(truth.values())
    shares = {"precision": (right, claimed), "recall": (right, true), "F1": (2 * right, claimed + true)}
    return {name: f"{part / whole if whole else 1:.3f}" for name, (part, whole) in shares.items()}


def run_splink(table: Path, answer: Path) -> float:
    """Returns its CPU seconds."""
    python = os.environ.get("PEERS_PYTHON", sys.executable)
    command = [python, str(Path(__file__).with_name("splink_peer.py")), str(table), str(answer)]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"Splink ended with status {done.returncode}: {done.stderr}")
    sys.stderr.write(done.stderr)
    return float(done.stdout.split()[-1])


def gain_of_two_threads(folder: Path, table: Path) -> str:
    turns = [
        [run_command(folder, {}, "match", table, threads=count) for count in (1, 2)] for _ in range(TURNS)
    ]
    if len({usage.answer for turn in turns for usage in turn}) > 1:
        raise BenchError("the answers on one thread and on two differ")
    one, two = (min(usage.elapsed for usage in usages) for usages in zip(*turns, strict=True))
    return f"{one / max(two, 0.01):.2f}x"


def beside_splink(table: Path, truth: Entities) -> str:
    with work_folder() as folder:
        progress("nearjoin")
        ours = run_command(folder, {}, "match", table).seconds
        progress("Splink")
        theirs = run_splink(table, folder / "splink")
        rows = [
            {"": name, "CPU time": f"{duration(seconds)} ({figure(theirs / max(seconds, 0.01))}x)"}
            | accuracy(entities_in(folder / answer), truth)
            for name, seconds, answer in (("nearjoin", ours, "answer"), ("Splink", theirs, "splink"))
        ]
        gain = gain_of_two_threads(folder, table)
    caption = f"{table.name}, {len(truth):,} rows, on one thread. On two, nearjoin is {gain} as fast:"
    return f"{caption}\n\n{markdown_table(rows)}"


def write_people(path: Path, count: int) -> Entities:
    truth = {}
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ("id", "given", *rules.FIELDS))
        writer.writeheader()
        for number, person in enumerate(rules.people(count)):
            truth[str(number)] = person.pop("entity")
            writer.writerow(person | {"id": str(number)})
    return truth


def on_generated_people(records: int) -> str:
    rows = []
    for count in (max(records // GROWTH, 1), records):
        progress(f"{count:,} people")
        with work_folder() as folder:
            truth = write_people(folder / "people.csv", count)
            usage = run_command(folder, {}, "match", folder / "people.csv")
            rows.append(
                {
                    "rows": f"{count:,}",
                    "CPU time": duration(usage.seconds),
                    "peak memory": f"{figure(usage.peak / 2**20)} MiB",
                    "two threads": gain_of_two_threads(folder, folder / "people.csv"),
                }
                | accuracy(entities_in(folder / "answer"), truth)
            )
    return f"Generated people, on one thread:\n\n{markdown_table(rows)}"


def run(options: argparse.Namespace) -> str:
    table = options.table
    if table is None:
        return on_generated_people(options.records)
    return beside_splink(
        table, entities_in(options.truth or table.with_name(table.name.replace(".csv", ".truth.csv")))
    )

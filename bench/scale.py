"""Every metric's time and memory, one-shot and stored, at a size and at ten times that."""

import argparse
import json
import random
import string
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial

import english
from choice import choose
from programs import COLLECTION, run_command, running_server, work_folder
from report import figure, markdown_table, progress

GROWTH = 10
MIB = 1 << 20


@dataclass(frozen=True)
class Workload:
    name: str
    settings: dict[str, object]
    rows: int
    make: Callable[[int], list[str]]


def hashes(count: int) -> list[str]:
    """A tenth of them are an earlier one with a bit flipped."""
    dice = random.Random(count)
    codes: list[int] = []
    while len(codes) < count:
        is_near = codes and dice.random() < english.NEAR_SHARE
        codes.append(dice.choice(codes) ^ 1 << dice.randrange(64) if is_near else dice.getrandbits(64))
    return [f"{code:016x}" for code in codes]


def prices(count: int) -> list[str]:
    """There are ten times as many cents to choose from as rows."""
    dice = random.Random(count)
    return [f"{dice.randrange(10 * count) / 100:.2f}" for _ in range(count)]


def dates(count: int) -> list[str]:
    """There are three times as many days to choose from as rows, while the calendar lasts."""
    dice = random.Random(count)
    return [
        str(date.fromordinal(dice.randint(1, min(3 * count, date.max.toordinal())))) for _ in range(count)
    ]


def names(count: int) -> list[str]:
    """Made of two to four syllables. A tenth of them are an earlier one with a letter changed."""
    dice = random.Random(count)
    syllables = [word[:3] for word in english.vocabulary()[0]]
    made: list[str] = []
    while len(made) < count:
        if made and dice.random() < english.NEAR_SHARE:
            letters = list(dice.choice(made))
            letters[dice.randrange(len(letters))] = dice.choice(string.ascii_lowercase)
            made.append("".join(letters))
        else:
            made.append("".join(dice.choices(syllables, k=dice.randint(2, 4))))
    return made


titles = partial(english.sentences, shortest=6, longest=13)
paragraphs = partial(english.sentences, shortest=50, longest=100)

WORKLOADS = [
    Workload("hamming", {"metric": "hamming", "radius": 3}, 100_000, hashes),
    Workload("simhash", {"metric": "simhash", "radius": 3, "tokens": "words:3"}, 20_000, paragraphs),
    Workload("equal", {"metric": "equal"}, 50_000, titles),
    Workload("levenshtein", {"metric": "levenshtein", "radius": 2}, 50_000, titles),
    Workload("osa", {"metric": "osa", "radius": 2}, 50_000, titles),
    Workload("indel", {"metric": "indel", "radius": 3}, 50_000, titles),
    Workload("levenshtein-similar", {"metric": "levenshtein", "similarity": 0.9}, 20_000, titles),
    Workload("jaro_winkler", {"metric": "jaro_winkler", "similarity": 0.9}, 20_000, names),
    Workload("jaccard-words", {"metric": "jaccard", "similarity": 0.8}, 50_000, titles),
    Workload("jaccard-chars", {"metric": "jaccard", "similarity": 0.5, "tokens": "chars:3"}, 10_000, titles),
    Workload("numeric", {"metric": "numeric", "radius": 0.02}, 100_000, prices),
    Workload("date", {"metric": "date", "radius": 1}, 100_000, dates),
]


def add_options(_parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def measure(workload: Workload, count: int) -> tuple[float, float, float, float]:
    """Returns the CPU seconds and peak MiB of the command's join, and then those of storing."""
    with work_folder() as folder:
        rows = folder / "rows.txt"
        rows.write_text("".join(f"{row}\n" for row in workload.make(count)))
        joined = run_command(folder, workload.settings, "join", rows)
        with running_server(folder / "data", "--threads", "1") as server:
            server.request("PUT", COLLECTION, json.dumps(workload.settings).encode())
            before = server.cpu_seconds()
            server.request("POST", f"{COLLECTION}/records?format=lines&results=none", rows.read_bytes())
            return (
                joined.seconds,
                joined.peak / MIB,
                server.cpu_seconds() - before,
                server.memory("VmHWM") / MIB,
            )


def run(options: argparse.Namespace) -> str:
    table = []
    for workload in choose(WORKLOADS, options.workload):
        progress(workload.name)
        count = max(min(workload.rows, options.records // GROWTH), 1)
        small, large = measure(workload, count), measure(workload, GROWTH * count)
        columns = ("join, s", "join, MiB", "storing, s", "storing, MiB")
        table.append(
            {"workload": " ".join(map(str, workload.settings.values())), "rows": f"{count:,}"}
            | {name: f"{figure(a)} / {figure(b)}" for name, a, b in zip(columns, small, large, strict=True)}
        )
    caption = f"CPU time and peak memory on one thread, for so many rows / for {GROWTH} times as many:"
    return f"{caption}\n\n{markdown_table(table)}"

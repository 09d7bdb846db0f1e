"""What stored text costs, as multiples of the CPU time of /v1/join on the same rows."""

import argparse
import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import english
import text
from choice import choose
from programs import COLLECTION, Server, running_server, work_folder
from report import BenchError, duration, figure, markdown_table, progress

RUNS = 5
TITLES = {"metric": "jaccard", "similarity": 0.5, "tokens": "chars:3"}
BASKETS = {"metric": "jaccard", "similarity": 0.8, "tokens": "whitespace"}


@dataclass(frozen=True)
class Workload:
    name: str
    settings: dict[str, object]
    read: Callable[[], Iterable[str]]


def add_options(parser: argparse.ArgumentParser) -> None:
    text.add_options(parser)


def body_of(texts: list[str], first_id: int = 0) -> bytes:
    rows = ({"id": str(first_id + row), "value": value} for row, value in enumerate(texts))
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def steps_of(
    server: Server, settings: dict[str, object], texts: list[str]
) -> dict[str, Callable[[], list[bytes]]]:
    """In the order in which they must run. Replacing gives each id the value of the next."""
    half = len(texts) // 2
    whole, moved = body_of(texts), body_of(texts[1:] + texts[:1])
    halves = body_of(texts[:half]), body_of(texts[half:], half)
    query = "&".join(f"{name}={value}" for name, value in settings.items())
    post = partial(server.request, "POST")
    store = partial(post, f"{COLLECTION}/records?format=ndjson&results=none")
    return {
        "join": lambda: [post(f"/v1/join?format=ndjson&{query}", whole)],
        "storing, in two requests": lambda: [store(body) for body in halves],
        "C/pairs": lambda: [server.request("GET", f"{COLLECTION}/pairs")],
        "looking each up": lambda: [post(f"{COLLECTION}/search?format=ndjson&include=", whole)],
        "replacing each": lambda: [store(moved)],
    }


def measure(workload: Workload, texts: list[str]) -> dict[str, str]:
    least: dict[str, float] = {}
    with work_folder() as folder, running_server(folder / "data", "--threads", "1") as server:
        steps = steps_of(server, workload.settings, texts)
        for _ in range(RUNS):
            server.request("PUT", COLLECTION, json.dumps(workload.settings).encode())
            answers = {}
            for name, step in steps.items():
                before = server.cpu_seconds()
                answers[name] = step()
                least[name] = min(least.get(name, math.inf), server.cpu_seconds() - before)
            server.request("DELETE", COLLECTION)
    pairs = sorted(answers["join"][0].splitlines())
    if pairs != sorted(answers["C/pairs"][0].splitlines()):
        raise BenchError(f"{workload.name}: the stored pairs are not those of the join")
    joining = least.pop("join")
    return {
        "workload": f"{workload.name}: {len(texts):,} rows",
        "pairs": f"{len(pairs):,}",
        "/v1/join": duration(joining),
    } | {name: f"{figure(seconds / joining)}x" for name, seconds in least.items()}


def chosen_workloads(options: argparse.Namespace) -> list[Workload]:
    if options.files:
        raise BenchError(f"say what {options.files[0]} holds: put --words, --baskets or --titles before it")
    word_lists: list[tuple[str, Callable[[], Iterable[str]]]] = [("wamerican", text.read_wamerican)]
    word_lists += [(path.name, partial(text.read_words, path)) for path in options.words]
    workloads = [
        Workload("titles", TITLES, partial(english.sentences, 20_000, 6, 13)),
        *(Workload(path.name, TITLES, partial(text.read_lines, path)) for path in options.titles),
        *(Workload(path.name, BASKETS, partial(text.read_lines, path)) for path in options.baskets),
        *(
            Workload(f"{name}-r{radius}", {"metric": "levenshtein", "radius": radius}, read)
            for name, read in word_lists
            for radius in text.RADII
        ),
    ]
    return choose(workloads, options.workload)


def run(options: argparse.Namespace) -> str:
    rows = []
    for workload in chosen_workloads(options):
        progress(workload.name)
        rows.append(measure(workload, list(workload.read())[: options.records]))
    return f"The server's CPU time on one thread, over HTTP, best of {RUNS}:\n\n{markdown_table(rows)}"

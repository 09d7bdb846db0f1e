"""How the server's CPU time grows from a collection to one of ten times its size."""

import argparse
import itertools
import json
import random
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import stored
import text
from choice import choose
from programs import COLLECTION, Server, running_server, work_folder
from report import BenchError, duration, figure, markdown_table, progress

GROWTH = 10
REPEATS = 200
SMALL_REQUEST_IDS = 100
QUIET_SECONDS = 0.5
HASHES: dict[str, object] = {"radius": 3}
STORE = f"{COLLECTION}/records?format=ndjson"
DELETE = f"{COLLECTION}/deletions"

Seconds = dict[str, float]


@dataclass(frozen=True)
class Workload:
    name: str
    settings: dict[str, object]
    read: Callable[[], Iterable[str]]
    measure: Callable[[Server, "Workload", list[str]], Seconds]


def add_options(parser: argparse.ArgumentParser) -> None:
    text.add_options(parser)


def copies(count: int) -> list[str]:
    return ["00000000deadbeef"] * count


def family_tree(count: int) -> list[str]:
    """Distinct hashes in one group: each is three bits from an earlier one."""
    chance = random.Random(1)
    codes = [chance.getrandbits(64)]
    known = set(codes)
    while len(codes) < count:
        code = chance.choice(codes) ^ sum(1 << bit for bit in chance.sample(range(64), 3))
        if code not in known:
            known.add(code)
            codes.append(code)
    return [f"{code:016x}" for code in codes]


def cpu_seconds(server: Server, work: Callable[[], object]) -> float:
    before = server.cpu_seconds()
    work()
    return server.cpu_seconds() - before


def fill(server: Server, workload: Workload, values: list[str]) -> float:
    """Makes the collection anew, and waits for its upkeep. Returns the CPU time of storing."""
    server.request("PUT", COLLECTION, json.dumps(workload.settings).encode())
    server.request("DELETE", COLLECTION)
    server.request("PUT", COLLECTION, json.dumps(workload.settings).encode())
    seconds = cpu_seconds(
        server, partial(server.request, "POST", f"{STORE}&results=none", stored.body_of(values))
    )
    while cpu_seconds(server, partial(time.sleep, QUIET_SECONDS)) > QUIET_SECONDS / 20:
        pass
    return seconds


def measure_deletes(server: Server, workload: Workload, values: list[str]) -> Seconds:
    """Each way removes the same random half, so the two that delete must leave the same groups."""
    half = random.Random(2).sample(range(len(values)), len(values) // 2)

    def delete(ids_in_a_request: int) -> None:
        for at in range(0, len(half), ids_in_a_request):
            server.request("POST", DELETE, json.dumps(half[at : at + ids_in_a_request]).encode())

    moved = "".join(json.dumps({"id": row, "value": values[row - 1]}) + "\n" for row in half).encode()
    ways: dict[str, Callable[[], object]] = {
        "deleting half": partial(delete, len(values)),
        f"deleting half, {SMALL_REQUEST_IDS} in a request": partial(delete, SMALL_REQUEST_IDS),
        "replacing half": partial(server.request, "POST", f"{STORE}&results=none", moved),
    }
    seconds = {}
    groups = []
    for name, work in ways.items():
        seconds["storing all"] = fill(server, workload, values)
        seconds[name] = cpu_seconds(server, work)
        groups.append(server.request("GET", f"{COLLECTION}/groups"))
    if groups[0] != groups[1]:
        raise BenchError(f"{workload.name}: the groups depend on how the records were deleted")
    return seconds


def measure_single_requests(server: Server, workload: Workload, values: list[str]) -> Seconds:
    """The median of each kind. They are about the newest records, which lie at the edge of a tree."""
    fill(server, workload, values)
    get, post = partial(server.request, "GET"), partial(server.request, "POST")
    uid = json.loads(get(f"{COLLECTION}/changes?limit=1"))["cursor"].split("-")[0]
    newest: Iterator[int] = itertools.count(len(values) - 1, -1)
    requests: dict[str, Callable[[int], object]] = {
        "a search, limit=10": lambda row: get(f"{COLLECTION}/search?value={values[row]}&limit=10"),
        "a search, k=2": lambda row: get(f"{COLLECTION}/search?value={values[row]}&k=2"),
        "naming a record's group": lambda row: get(f"{COLLECTION}/records/{row}"),
        "a page of the feed": lambda row: get(f"{COLLECTION}/changes?limit=100&after={uid}-{row:x}-0-0"),
        "store-if-new": lambda row: post(f"{STORE}&on_match=skip", stored.body_of([values[row]], -row)),
        "an insert": lambda row: post(STORE, stored.body_of([values[row]], -row)),
        "a replace": lambda row: post(STORE, stored.body_of([f"{int(values[row], 16) ^ 1:016x}"], row)),
        "a delete": lambda row: server.request("DELETE", f"{COLLECTION}/records/{row}"),
    }
    repeats = max(min(REPEATS, len(values) // len(requests) // 2), 1)
    return {
        name: statistics.median(cpu_seconds(server, partial(send, next(newest))) for _ in range(repeats))
        for name, send in requests.items()
    }


def chosen_workloads(options: argparse.Namespace) -> list[Workload]:
    texts = stored.chosen_workloads(argparse.Namespace(**vars(options) | {"workload": None}))
    workloads = [
        Workload("copies", HASHES, partial(copies, options.records), measure_single_requests),
        Workload("one-group", HASHES, partial(family_tree, options.records), measure_single_requests),
        Workload("hashes", HASHES, partial(family_tree, options.records // 5), measure_deletes),
        *(Workload(each.name, each.settings, each.read, measure_deletes) for each in texts),
    ]
    return choose(workloads, options.workload)


def run(options: argparse.Namespace) -> str:
    rows = []
    for workload in chosen_workloads(options):
        progress(workload.name)
        values = list(workload.read())[: options.records]
        if len(values) < GROWTH * SMALL_REQUEST_IDS:
            raise BenchError(f"{workload.name} needs at least {GROWTH * SMALL_REQUEST_IDS:,} records")
        with work_folder() as folder, running_server(folder / "data", "--threads", "1") as server:
            small = workload.measure(server, workload, values[: len(values) // GROWTH])
            large = workload.measure(server, workload, values)
        rows += [
            {
                "workload": f"{workload.name}: {len(values):,} rows",
                "work": name,
                "on the first tenth": duration(small[name]),
                "on all": duration(large[name]),
                "growth": f"{figure(large[name] / small[name])}x",
            }
            for name in small
        ]
    return f"The server's CPU time on one thread, over HTTP:\n\n{markdown_table(rows)}"

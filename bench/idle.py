"""Many small collections under a small budget: what they cost to make, to keep and to use in turn."""

import argparse
import json
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from programs import Server, running_server, work_folder
from report import BenchError, duration, figure, markdown_table, progress, timed

FLAGS = ("--memory", "64MiB")
SETTLE_SECONDS = 13
IDLE_SECONDS = 5


@dataclass(frozen=True)
class Workload:
    settings: dict[str, object]
    values: list[str]
    share: float = 1  # of --collections, since these take longer to make


def workloads() -> dict[str, Workload]:
    rng = random.Random(1)
    words = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(20_000)]
    titles = [" ".join(rng.choices(words[:6000], k=9)) for _ in range(2000)]
    jaccard: dict[str, object] = {"metric": "jaccard", "similarity": 0.7}
    synonyms = dict(zip(words[::2], words[1::2], strict=True))
    return {
        "200 hashes": Workload({"radius": 3}, [f"{rng.getrandbits(64):016x}" for _ in range(200)]),
        "50 titles": Workload(jaccard, titles[:50]),
        "2,000 titles": Workload(jaccard | {"algorithm": "prefix"}, titles, share=0.05),
        "10,000 synonyms": Workload(jaccard | {"synonyms": synonyms}, titles[:50], share=0.05),
    }


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--collections", type=int, default=10_000, help="to make (%(default)s)")


def mebibytes(server: Server, field: str) -> str:
    return f"{figure(server.memory(field) / 2**20)} MiB"


def idle_cpu(server: Server) -> str:
    time.sleep(SETTLE_SECONDS)
    before = server.cpu_seconds()
    time.sleep(IDLE_SECONDS)
    return f"{(server.cpu_seconds() - before) / IDLE_SECONDS:.1%} of a core"


def for_each(paths: list[str], work: Callable[[str], object]) -> str:
    seconds, _ = timed(lambda: [work(path) for path in paths])
    return duration(seconds / len(paths))


def measure(workload: Workload, count: int, data: Path) -> dict[str, str]:
    paths = [f"/v1/collections/c{number}" for number in range(count)]
    settings, rows = json.dumps(workload.settings).encode(), "\n".join(workload.values).encode()

    def make(path: str) -> None:
        server.request("PUT", path, settings)
        server.request("POST", f"{path}/records?format=lines&results=none", rows)

    def search(path: str) -> None:
        answer = server.request("GET", f"{path}/search?value={workload.values[0].replace(' ', '+')}")
        if not json.loads(answer)["matches"]:
            raise BenchError(f"{path} has lost its first record")

    results = {"collections": f"{count:,}"}
    with running_server(data, *FLAGS) as server:
        results["making one"] = for_each(paths, make)
        results["peak RSS while they are made"] = mebibytes(server, "VmHWM")
        results["CPU when idle"] = idle_cpu(server)
        results["RSS when idle"] = mebibytes(server, "VmRSS")
        stopping = time.perf_counter()
    results["stopping"] = duration(time.perf_counter() - stopping)
    with running_server(data, *FLAGS) as server:
        results["starting"] = duration(time.perf_counter() - server.started)
        results["RSS after starting"] = mebibytes(server, "VmRSS")
        results["a search of each in turn"] = for_each(paths, search)
        results["listing all"] = duration(timed(lambda: server.request("GET", "/v1/collections"))[0])
        results["`/metrics`"] = duration(timed(lambda: server.request("GET", "/metrics"))[0])
        results["a backup"] = duration(timed(lambda: server.request("POST", "/v1/backups"))[0])
        results["deleting one"] = for_each(paths, lambda path: server.request("DELETE", path))
        results["peak RSS since starting"] = mebibytes(server, "VmHWM")
    return results


def run(options: argparse.Namespace) -> str:
    chosen = {name: each for name, each in workloads().items() if options.workload in (None, name)}
    if options.files or not chosen:
        raise BenchError(f"this suite takes no files, and has the workloads {list(workloads())}")
    columns = {}
    for name, workload in chosen.items():
        progress(f"collections of {name}")
        with work_folder() as folder:
            count = max(int(options.collections * workload.share), 1)
            columns[name] = measure(workload, count, folder / "data")
    measures = next(iter(columns.values()))
    rows = [{"": what} | {name: column[what] for name, column in columns.items()} for what in measures]
    return f"{markdown_table(rows)}\n\nThe server has `{' '.join(FLAGS)}`."

"""Memory, start-up and lookups of 64-bit hashes at radius 3. The workload `outgrow` has a budget of a fifth
of its index; `scale` has room for everything, and compares a twentieth of the records with half of them.
`slowing` compares the twelfth million with the third, on a small budget. `vast` stores five times the
records, and runs only when it is named."""

import argparse
import json
import signal
import time
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import codes
import numpy as np
import throughput_plot
from programs import COLLECTION, Server, folder_bytes, run_in_process, running_server, work_folder
from report import BenchError, duration, figure, progress, timed
from settling import settle

RADIUS = 3
SEED = 1
MIB = 1 << 20
REQUEST_ROWS = 1_000_000
HTTP_LOOKUPS = 20_000
SAMPLE = 500_000  # stored codes that lookups draw from

INDEX_BYTES_PER_RECORD = 100  # an estimate that sets the budget; the real size is reported
SMALLEST_BUDGET = 16 * MIB
ALLOWANCE = 128 * MIB  # that the process may take beyond its budget
ROOMY_BUDGET = "8GiB"
SLOWING_BUDGET = 192 * MIB
VAST_BUDGET = 4096 * MIB
VAST_REQUEST_ROWS = 10_000_000
VAST_LOOKUPS = (1_000, 100_000)  # in a batch

HOT_SHARE = 0.9  # of the lookups
HOT_BUDGET_SHARE = 0.4  # that the hot set's ranges take
RANGE_BYTES_PER_LOOKUP = 5 * 80_000
TICKS_PER_SECOND = 4
SECONDS_WITHOUT = [8]
SECONDS_WITH = [10, 14]  # the hot set moves between the two


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(records=20_000_000)
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw throughput over time, as SVG")
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="keep outgrow's database; if it exists, only look up in it"
    )


def say(result: str) -> None:
    print(f"- {result}", flush=True)


def size(count: float) -> str:
    return f"{figure(count / MIB)} MiB"


def generate(count: int) -> codes.Codes:
    return codes.generate(np.random.default_rng(SEED), count, 64, RADIUS)


def ingest(server: Server, records: codes.Codes, request_rows: int = REQUEST_ROWS) -> list[float]:
    """Returns the seconds that each request took."""
    server.request("PUT", COLLECTION, json.dumps({"radius": RADIUS}).encode())
    seconds = []
    for first in range(0, len(records), request_rows):
        body = codes.as_lines(records[first : first + request_rows], first)
        start = time.perf_counter()
        stored = json.loads(server.request("POST", f"{COLLECTION}/records?format=lines&results=none", body))
        seconds.append(time.perf_counter() - start)
        peak = size(server.memory("VmHWM"))
        progress(f"{first + stored['stored']:,} records in {duration(sum(seconds))}, peak RSS {peak}")
    if json.loads(server.request("GET", COLLECTION))["records"] != len(records):
        raise BenchError("the collection lacks some of the records")
    return seconds


def report_first_answer(server: Server, records: codes.Codes, after: str) -> None:
    answer = json.loads(server.request("GET", f"{COLLECTION}/search?value={records[-1].tobytes().hex()}"))
    seconds = time.perf_counter() - server.started
    if {"id": str(len(records) - 1), "distance": 0} not in answer["matches"]:
        raise BenchError(f"the last record is missing after {after}")
    say(f"First answer after {after}: {duration(seconds)} from starting")


def report_peak(server: Server, budget: int, during: str) -> None:
    say(f"Peak RSS during {during}: {size(server.memory('VmHWM'))} (limit {size(budget + ALLOWANCE)})")


def outgrow_over_http(data: Path, records: codes.Codes, budget: int) -> None:
    flags = ("--memory", str(budget))
    with running_server(data, *flags, stop=signal.SIGKILL) as server:
        say(f"Ingest: {duration(sum(ingest(server, records)))}")
        report_peak(server, budget, "ingest")
    with running_server(data, *flags) as server:
        report_first_answer(server, records, "kill -9")
        queries = codes.queries_for(np.random.default_rng(SEED), records, HTTP_LOOKUPS, RADIUS)
        server.request("POST", f"{COLLECTION}/search?format=lines", codes.as_lines(queries))
        settle(server)
        ranges = json.loads(server.request("GET", f"{COLLECTION}/ranges"))["ranges"]
        report_peak(server, budget, f"recovery, {HTTP_LOOKUPS:,} lookups and compaction")
    index = sum(each["bytes"] for each in ranges)
    say(f"Index: {size(index)} in {len(ranges):,} ranges, of which the budget is {budget / index:.0%}")
    say(f"Folder: {size(folder_bytes(data))}")
    with running_server(data, *flags) as server:
        report_first_answer(server, records, "a clean stop")


def throughput(folder: Path, plan: dict[str, Any], replicates: bool, seconds: list[int]) -> list[list[float]]:
    """Returns the lookups a second in each tick of each phase."""
    phases = {"replicates": replicates, "phase_ticks": [each * TICKS_PER_SECOND for each in seconds]}
    result = json.loads(run_in_process(folder, "rebalancer", json.dumps(plan | phases)))
    progress(json.dumps(result))
    return list(result["phases"])


def steady(rates: list[float]) -> float:
    return mean(rates[len(rates) // 2 :])


def recovery(rates: list[float], wanted: float) -> str:
    """The end of the first tick that reaches the wanted rate and starts a second that keeps it."""
    for tick in range(len(rates) - TICKS_PER_SECOND + 1):
        if min(rates[tick], mean(rates[tick : tick + TICKS_PER_SECOND])) >= wanted:
            return f"{(tick + 1) / TICKS_PER_SECOND} s"
    return f"not within {len(rates) // TICKS_PER_SECOND} s"


def outgrow_in_process(
    folder: Path, data: Path, records: codes.Codes, budget: int, plot: Path | None
) -> None:
    step = max(1, len(records) // SAMPLE)
    (folder / "sample").write_bytes(codes.as_words(records[::step]))
    hot_count = int(HOT_BUDGET_SHARE * budget / RANGE_BYTES_PER_LOOKUP)
    plan = {
        "data": str(data),
        "memory": budget,
        "sample": str(folder / "sample"),
        "id_step": step,
        "hot_count": hot_count,
        "hot_share": HOT_SHARE,
        "seed": SEED,
        "tick_seconds": 1 / TICKS_PER_SECOND,
    }
    say(f"One thread in process, {HOT_SHARE:.0%} of lookups on {hot_count:,} hashes")
    (without,) = throughput(folder, plan, False, SECONDS_WITHOUT)
    say(f"Block cache alone: {figure(steady(without))} lookups/s")
    before, after = throughput(folder, plan, True, SECONDS_WITH)
    ratio = figure(steady(before) / steady(without))
    say(f"With the rebalancer: {figure(steady(before))} lookups/s, {ratio}x")
    say(f"Back to 90% after the hot set moves: {recovery(after, 0.9 * steady(before))}")
    if plot:
        throughput_plot.draw(plot, without, before, after, TICKS_PER_SECOND)


def outgrow(options: argparse.Namespace) -> None:
    records = generate(options.records)
    budget = max(SMALLEST_BUDGET, len(records) * INDEX_BYTES_PER_RECORD // 5)
    print(f"\n{len(records):,} records on a budget of {size(budget)}:\n", flush=True)
    with work_folder() as folder:
        data = options.data or folder / "data"
        if not data.exists():
            outgrow_over_http(data, records, budget)
        outgrow_in_process(folder, data, records, budget, options.plot)


def costs_with_room(count: int) -> tuple[float, int, int]:
    """Returns the seconds of the ingest, and the bytes of memory and of disk once it has settled."""
    with work_folder() as folder:
        with running_server(folder / "data", "--memory", ROOMY_BUDGET) as server:
            seconds = sum(ingest(server, generate(count)))
            settle(server)
            memory, disk = server.memory("VmRSS"), folder_bytes(folder / "data")
        say(f"{count:,} records: ingest {duration(seconds)}, RSS {size(memory)}, folder {size(disk)}")
    return seconds, memory, disk


def scale(options: argparse.Namespace) -> None:
    print(f"\nOn a budget of {ROOMY_BUDGET}:\n", flush=True)
    small, large = costs_with_room(options.records // 20), costs_with_room(options.records // 2)
    seconds, memory, disk = (figure(more / less) for less, more in zip(small, large, strict=True))
    say(f"10x the records: {seconds}x the time, {memory}x the RSS, {disk}x the disk")


def slowing(_options: argparse.Namespace) -> None:
    print(f"\nOn a budget of {size(SLOWING_BUDGET)}:\n", flush=True)
    with work_folder() as folder, running_server(folder / "data", "--memory", str(SLOWING_BUDGET)) as server:
        seconds = ingest(server, generate(12 * REQUEST_ROWS))
        third, twelfth = seconds[2], seconds[11]
        say(f"The third million: {duration(third)}")
        say(f"The twelfth: {duration(twelfth)}, {figure(twelfth / third)}x")
        report_peak(server, SLOWING_BUDGET, "ingest")


def vast(options: argparse.Namespace) -> None:
    records = generate(5 * options.records)
    print(f"\n{len(records):,} records on a budget of {size(VAST_BUDGET)}:\n", flush=True)
    with work_folder() as folder, running_server(folder / "data", "--memory", str(VAST_BUDGET)) as server:
        say(f"Ingest: {duration(sum(ingest(server, records, VAST_REQUEST_ROWS)))}")
        settle(server)
        say(f"Folder: {size(folder_bytes(folder / 'data'))}")
        for count in VAST_LOOKUPS:
            queries = codes.as_lines(codes.queries_for(np.random.default_rng(count), records, count, RADIUS))
            seconds, found = timed(
                partial(server.request, "POST", f"{COLLECTION}/search?format=lines", queries)
            )
            if sum(json.loads(line)["total"] > 0 for line in found.splitlines()) < count // 2:
                raise BenchError("some of the near copies were not found")
            say(f"Lookups in a batch of {count:,}: {figure(count / seconds)} a second")
        report_peak(server, VAST_BUDGET, "all that")


def run(options: argparse.Namespace) -> str:
    """Prints each result as soon as it is known, so nothing is left to return."""
    workloads = {"outgrow": outgrow, "scale": scale, "slowing": slowing, "vast": vast}
    if options.files or options.records < HTTP_LOOKUPS:
        raise BenchError(f"this suite takes no files, and at least {HTTP_LOOKUPS} records")
    if options.workload not in (None, *workloads):
        raise BenchError(f"--workload must be one of {', '.join(workloads)}")
    for name, workload in workloads.items():
        if options.workload == name or (options.workload is None and workload is not vast):
            workload(options)
    return ""

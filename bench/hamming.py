"""Lookups and durable ingest of hashes, beside Faiss and pgvector, one thread each.
A FILE has a hex hash on each line, or is a CSV with columns of them."""

import argparse
import json
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import codes
import faiss_peer
import hamming_plot
import hash_files
import icons
import numpy as np
import pgvector_peer
from choice import choose
from faiss_peer import Answers, FaissIndex
from programs import COLLECTION, Server, folder_bytes, run_in_process, running_server, work_folder
from report import BenchError, duration, duration_beside, figure, markdown_table, progress, timed

MEMORY_GIB = 4
RUNS = 3
TURNS = 10  # on one thread and on two: both cores of a shared machine are seldom undisturbed at once
SETTLE_SECONDS = 8  # for each million records: for background work to end before lookups are timed
FILE_QUERIES = 4_000
PGVECTOR_QUERIES = 20
CACHE_LINE = 64
SEED = 1


@dataclass(frozen=True)
class Workload:
    name: str
    bits: int
    radius: int
    queries: int  # enough to keep Faiss busy for a second or more
    read: Callable[[], codes.Codes] | None = None  # None to generate the records


WORKLOADS = [
    Workload("64r3", 64, 3, 100_000),
    Workload("64r8", 64, 8, 10_000),
    Workload("256r31", 256, 31, 4_000),
    Workload("icons", 64, 8, FILE_QUERIES, icons.read_hashes),
]


@dataclass(frozen=True)
class HttpRun:
    ingest_seconds: float
    ingest_seconds_on_two_threads: float
    answered_cpu_seconds: float  # the server's, until the ingest is answered
    settled_cpu_seconds: float  # with the flush and the compaction that follow
    join_cpu_seconds: float  # of /v1/join on the same rows
    results: dict[int, Any]  # of the ingest, by record
    lookup_seconds: float
    answers: Answers
    disk_bytes: int
    memory_bytes: int  # resident, beyond those of the empty server


@dataclass(frozen=True)
class Result:
    name: str
    tables: dict[str, dict[str, str]]  # its row in each
    ratios: dict[str, float]


def add_options(parser: argparse.ArgumentParser) -> None:
    hash_files.add_radius_option(parser)
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draws the generated workloads' ratios, as SVG"
    )


def settle_seconds(records: codes.Codes) -> int:
    return 1 + SETTLE_SECONDS * len(records) // 10**6


def chosen_workloads(options: argparse.Namespace) -> list[Workload]:
    workloads = list(WORKLOADS)
    for path in options.files:
        for name, records in codes.read(path, options.records).items():
            bits = codes.bits_of(records)
            radius = hash_files.radius_for(path, bits, options.radius)
            workloads.append(Workload(name, bits, radius, FILE_QUERIES, records.copy))
    return choose(workloads, options.workload)


def matches_of(answer: dict[str, Any]) -> list[tuple[int, int]]:
    return [(match["distance"], int(match["id"])) for match in answer["matches"]]


def look_up_in_process(
    workload: Workload, records: codes.Codes, queries: codes.Codes
) -> tuple[dict[str, Any], Answers]:
    """Returns what suites.h says, and the answers."""
    with work_folder() as folder:
        (folder / "records").write_bytes(codes.as_words(records))
        (folder / "queries").write_bytes(codes.as_words(queries))
        plan = {
            "settings": {"bits": workload.bits, "radius": workload.radius},
            "records": str(folder / "records"),
            "queries": str(folder / "queries"),
            "memory": MEMORY_GIB << 30,
            "runs": RUNS,
            "turns": TURNS,
            "settle_seconds": settle_seconds(records),
        }
        result = json.loads(run_in_process(folder, "hamming", json.dumps(plan)))
    answers: Answers = [[] for _ in queries]
    for query, distance, record in result["matches"]:
        answers[query].append((distance, int(record)))
    return result, answers


def run_over_http(workload: Workload, records: codes.Codes, queries: codes.Codes) -> HttpRun:
    rows, query_rows = codes.as_lines(records), codes.as_lines(queries)
    settings = json.dumps({"bits": workload.bits, "radius": workload.radius}).encode()
    search = f"{COLLECTION}/search?format=lines&limit={len(records)}"
    store = f"{COLLECTION}/records?format=lines&limit={len(records)}"
    memory = ("--memory", f"{MEMORY_GIB}GiB")

    def ingest(server: Server) -> tuple[float, bytes]:
        server.request("PUT", COLLECTION, settings)
        return timed(lambda: server.request("POST", store, rows))

    def ingest_anew(threads: int) -> tuple[float, float]:
        """Returns the seconds, and those of the server's CPU."""
        flags = (*memory, "--threads", str(threads))
        with work_folder() as folder, running_server(folder / "data", *flags, stop=signal.SIGKILL) as server:
            idle = server.cpu_seconds()
            return ingest(server)[0], server.cpu_seconds() - idle

    on_one, on_two = zip(*((ingest_anew(1), ingest_anew(2)) for _ in range(RUNS)), strict=True)
    with work_folder() as folder:
        with running_server(folder / "data", *memory, "--threads", "1") as server:
            empty_bytes = server.memory("VmRSS")
            ingest_seconds, stored = ingest(server)
            time.sleep(settle_seconds(records))
            settled_cpu_seconds = server.cpu_seconds()
            memory_bytes = server.memory("VmRSS") - empty_bytes
            search_seconds, found = timed(lambda: server.request("POST", search, query_rows), RUNS)
            before_join = server.cpu_seconds()
            server.request(
                "POST", f"/v1/join?format=lines&bits={workload.bits}&radius={workload.radius}", rows
            )
            join_cpu_seconds = server.cpu_seconds() - before_join
        disk_bytes = folder_bytes(folder / "data")
    return HttpRun(
        ingest_seconds=min(min(on_one)[0], ingest_seconds),
        ingest_seconds_on_two_threads=min(on_two)[0],
        answered_cpu_seconds=min(on_one)[1],
        settled_cpu_seconds=settled_cpu_seconds,
        join_cpu_seconds=join_cpu_seconds,
        results={int(result["id"]): result for result in json.loads(stored)["results"]},
        lookup_seconds=search_seconds / len(queries),
        answers=[matches_of(json.loads(line)) for line in found.splitlines()],
        disk_bytes=disk_bytes,
        memory_bytes=memory_bytes,
    )


def check_lookups(what: str, ours: Answers, theirs: Answers) -> None:
    if len(ours) != len(theirs):
        raise BenchError(f"{what}: {len(ours)} answers to {len(theirs)} queries")
    for query, (our, their) in enumerate(zip(ours, theirs, strict=True)):
        if our != their:
            raise BenchError(f"{what}, query {query}: nearjoin found {our}, and Faiss {their}")


def check_ingest(results: dict[int, Any], sample: list[int], theirs: Answers) -> None:
    for record, matches in zip(sample, theirs, strict=True):
        older = [(distance, other) for distance, other in matches if other < record]
        ours = results.get(record, {"total": 0, "matches": []})
        if (ours["total"], matches_of(ours)) != (len(older), older):
            raise BenchError(f"ingest, record {record}: nearjoin reported {ours}, and Faiss found {older}")


def beside_pgvector(records: codes.Codes, queries: codes.Codes, radius: int, http: HttpRun) -> dict[str, str]:
    peer = pgvector_peer.measure(records, queries[:PGVECTOR_QUERIES], radius, RUNS)
    check_lookups("pgvector", http.answers[:PGVECTOR_QUERIES], peer.answers)
    return {
        "peer": peer.version,
        "its COPY, without a join": duration(peer.copy_seconds),
        "nearjoin's ingest and join": duration_beside(http.ingest_seconds, peer.copy_seconds),
        "its disk bytes a record": figure(peer.disk_bytes / len(records)),
        "its lookup": duration(peer.lookup_seconds),
        "nearjoin's": duration_beside(http.lookup_seconds, peer.lookup_seconds),
    }


def use_of_the_machine(
    workload: Workload, found: dict[str, Any], bandwidth: dict[str, float]
) -> dict[str, str]:
    code_bytes = 8 * ((workload.bits + 63) // 64)
    touched = found["probes"] * CACHE_LINE + found["fingerprints"] * 2 + found["candidates"] * code_bytes
    rate = touched / found["seconds"]

    def share(kind: str) -> str:
        """The real workloads are small enough to stay in cache."""
        return "-" if workload.read else f"{rate / bandwidth[kind]:.0%}"

    def gain(seconds: list[float]) -> str:
        one, two, side_by_side = seconds
        return f"{one / two:.2f}x of {one / side_by_side:.2f}x"

    return {
        "probes": figure(found["probes"] / workload.queries),
        "fingerprints": figure(found["fingerprints"] / workload.queries),
        "candidates": figure(found["candidates"] / workload.queries),
        "bytes": figure(touched / workload.queries),
        "share of bandwidth in order": share("in_order"),
        "at random": share("at_random"),
        "two threads: lookups": gain(found["lookup_scaling"]),
        "join": gain(found["join_scaling"]),
    }


def measure(workload: Workload, count: int, bandwidth: dict[str, float]) -> Result:
    random = np.random.default_rng(SEED)
    records = (
        workload.read() if workload.read else codes.generate(random, count, workload.bits, workload.radius)
    )
    queries = codes.queries_for(random, records, workload.queries, workload.radius)
    sample = random.permutation(len(records))[: workload.queries].tolist()

    progress(f"{workload.name}: Faiss")
    setting = faiss_peer.fastest_setting(records, workload.radius, queries)
    peer = FaissIndex(records, workload.radius, setting, RUNS)
    peer_lookup, peer_answers = peer.search(queries, RUNS)
    peer_row_seconds, peer_matches = peer.search(records[sample], RUNS)
    peer_ingest = peer.add_seconds + peer_row_seconds * len(records)

    progress(f"{workload.name}: nearjoin in process")
    found, answers = look_up_in_process(workload, records, queries)
    lookup = found["seconds"] / len(queries)
    check_lookups("lookups in process", answers, peer_answers)

    progress(f"{workload.name}: nearjoin over HTTP")
    http = run_over_http(workload, records, queries)
    check_lookups("lookups over HTTP", http.answers, peer_answers)
    check_ingest(http.results, sample, peer_matches)

    lookups = {
        "Faiss's index": peer.name,
        "Faiss": duration(peer_lookup),
        "nearjoin in process": duration_beside(lookup, peer_lookup),
        "nearjoin over HTTP": duration_beside(http.lookup_seconds, peer_lookup),
    }
    ingest = {
        "Faiss, add": duration(peer.add_seconds),
        "Faiss, add and search": duration(peer_ingest),
        "nearjoin over HTTP": duration_beside(http.ingest_seconds, peer_ingest),
        "CPU time against `/v1/join`": " / ".join(
            f"{figure(seconds / http.join_cpu_seconds)}x"
            for seconds in (http.answered_cpu_seconds, http.settled_cpu_seconds)
        ),
        "on two threads": f"{http.ingest_seconds / http.ingest_seconds_on_two_threads:.2f}x",
        "disk bytes a record": figure(http.disk_bytes / len(records)),
        "memory bytes a record": figure(http.memory_bytes / len(records)),
    }
    tables = {"lookups": lookups, "ingest": ingest, "machine": use_of_the_machine(workload, found, bandwidth)}
    if workload is WORKLOADS[0]:
        progress(f"{workload.name}: pgvector")
        tables["pgvector"] = beside_pgvector(records, queries, workload.radius, http)
    ratios = {
        "lookups in process": peer_lookup / lookup,
        "lookups over HTTP": peer_lookup / http.lookup_seconds,
        "durable ingest with its join": peer_ingest / http.ingest_seconds,
    }
    name = f"{workload.name}: {len(records):,} of {workload.bits} bits, radius {workload.radius}"
    return Result(name, tables, {} if workload.read else ratios)


def run(options: argparse.Namespace) -> str:
    peer = faiss_peer.version()
    with work_folder() as folder:
        bandwidth = json.loads(run_in_process(folder, "bandwidth", "{}"))
    results = [measure(workload, options.records, bandwidth) for workload in chosen_workloads(options)]
    if options.plot:
        ratios = {result.name.partition(" of ")[2]: result.ratios for result in results if result.ratios}
        if ratios:
            hamming_plot.draw(options.plot, ratios)
        else:
            progress("nothing is plotted, as no generated workload was run")
    captions = {
        "lookups": f"Time for each lookup in a batch, best of {RUNS} or more runs:",
        "ingest": f"Time to store and join all, best of {RUNS} or more runs. nearjoin syncs to disk; "
        "Faiss's search is timed on a sample. CPU time is until the answer / until the server has settled:",
        "pgvector": "Beside a durable peer:",
        "machine": f"For each lookup in process. One thread reads {figure(bandwidth['in_order'] / 1e9)} "
        f"GB/s in order and {figure(bandwidth['at_random'] / 1e9)} at random. "
        "Two threads' gain is beside that of two independent copies of the work:",
    }
    parts = []
    for table, caption in captions.items():
        if rows := [
            {"workload": result.name} | result.tables[table] for result in results if table in result.tables
        ]:
            parts += [caption, markdown_table(rows)]
    return "\n\n".join([*parts, f"The peer is {peer}. Each side has one thread, and their answers agree."])

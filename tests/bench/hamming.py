"""Lookups and durable ingest of hashes, beside Faiss, one thread each. A FILE has a hex hash on each line."""

import argparse
import json
import time
from dataclasses import dataclass
from typing import Any

import codes
import faiss_peer
import hash_files
import numpy as np
from choice import choose
from faiss_peer import Answers, FaissIndex, MultiHash
from programs import folder_bytes, run_in_process, running_server, work_folder
from report import BenchError, duration, duration_beside, figure, markdown_table, progress, timed

COLLECTION = "/v1/collections/bench"
MEMORY_GIB = 4
RUNS = 3
SETTLE_SECONDS = 8  # for background work to end before lookups are timed
INGEST_LIMIT = 10  # the matches that a store lists for a row, by default
FILE_QUERIES = 4_000
SEED = 1


@dataclass(frozen=True)
class Workload:
    name: str
    bits: int
    radius: int
    queries: int  # enough to keep Faiss busy for a second or more
    setting: MultiHash | None  # Faiss's best exact one for a million records; None to find it by trial
    records: codes.Codes | None = None  # None to generate them


WORKLOADS = [
    Workload("64r3", 64, 3, 100_000, MultiHash(4, 16, 0)),
    Workload("64r8", 64, 8, 10_000, MultiHash(3, 21, 2)),
    Workload("256r31", 256, 31, 4_000, MultiHash(11, 23, 2)),
]


@dataclass(frozen=True)
class HttpRun:
    ingest_seconds: float
    results: dict[int, Any]  # of the ingest, by record
    lookup_seconds: float
    answers: Answers
    disk_bytes: int


def add_options(parser: argparse.ArgumentParser) -> None:
    hash_files.add_radius_option(parser)


def chosen_workloads(options: argparse.Namespace) -> list[Workload]:
    workloads = list(WORKLOADS)
    for path in options.files:
        records = codes.read(path, options.records)
        bits = codes.bits_of(records)
        radius = hash_files.radius_for(path, bits, options.radius)
        workloads.append(Workload(path.name, bits, radius, FILE_QUERIES, None, records))
    return choose(workloads, options.workload)


def matches_of(answer: dict[str, Any]) -> list[tuple[int, int]]:
    return [(match["distance"], int(match["id"])) for match in answer["matches"]]


def look_up_in_process(
    workload: Workload, records: codes.Codes, queries: codes.Codes
) -> tuple[float, Answers]:
    """Returns the seconds for each query, and the answers."""
    with work_folder() as folder:
        (folder / "records").write_bytes(codes.as_words(records))
        (folder / "queries").write_bytes(codes.as_words(queries))
        plan = {
            "settings": {"bits": workload.bits, "radius": workload.radius},
            "records": str(folder / "records"),
            "queries": str(folder / "queries"),
            "memory": MEMORY_GIB << 30,
            "runs": RUNS,
            "settle_seconds": SETTLE_SECONDS,
        }
        result = json.loads(run_in_process(folder, "hamming", json.dumps(plan)))
    answers: Answers = [[] for _ in queries]
    for query, distance, record in result["matches"]:
        answers[query].append((distance, int(record)))
    return result["seconds"] / len(queries), answers


def run_over_http(workload: Workload, records: codes.Codes, queries: codes.Codes) -> HttpRun:
    rows, query_rows = codes.as_lines(records), codes.as_lines(queries)
    settings = json.dumps({"bits": workload.bits, "radius": workload.radius}).encode()
    search = f"{COLLECTION}/search?format=lines&limit={len(records)}"
    with work_folder() as folder:
        with running_server(folder / "data", "--threads", "1", "--memory", f"{MEMORY_GIB}GiB") as server:
            server.request("PUT", COLLECTION, settings)
            ingest_seconds, stored = timed(
                lambda: server.request("POST", f"{COLLECTION}/records?format=lines", rows)
            )
            time.sleep(SETTLE_SECONDS)
            search_seconds, found = timed(lambda: server.request("POST", search, query_rows), RUNS)
        disk_bytes = folder_bytes(folder / "data")
    return HttpRun(
        ingest_seconds=ingest_seconds,
        results={int(result["id"]): result for result in json.loads(stored)["results"]},
        lookup_seconds=search_seconds / len(queries),
        answers=[matches_of(json.loads(line)) for line in found.splitlines()],
        disk_bytes=disk_bytes,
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
        if (ours["total"], matches_of(ours)) != (len(older), older[:INGEST_LIMIT]):
            raise BenchError(f"ingest, record {record}: nearjoin reported {ours}, and Faiss found {older}")


def measure(workload: Workload, count: int) -> tuple[dict[str, str], dict[str, str]]:
    """Returns a row of the lookup table and one of the ingest table."""
    random = np.random.default_rng(SEED)
    records = workload.records
    if records is None:
        records = codes.generate(random, count, workload.bits, workload.radius)
    queries = codes.queries_for(random, records, workload.queries, workload.radius)
    sample = random.permutation(len(records))[: workload.queries].tolist()

    progress(f"{workload.name}: Faiss")
    if workload.setting:
        peer = FaissIndex(records, workload.radius, workload.setting)
    else:
        peer = faiss_peer.fastest_index(records, workload.radius, queries)
    peer_lookup, peer_answers = peer.search(queries, RUNS)
    peer_row_seconds, peer_matches = peer.search(records[sample])
    peer_ingest = peer.add_seconds + peer_row_seconds * len(records)

    progress(f"{workload.name}: nearjoin in process")
    lookup, answers = look_up_in_process(workload, records, queries)
    check_lookups("lookups in process", answers, peer_answers)

    progress(f"{workload.name}: nearjoin over HTTP")
    http = run_over_http(workload, records, queries)
    check_lookups("lookups over HTTP", http.answers, peer_answers)
    check_ingest(http.results, sample, peer_matches)

    heading = {
        "workload": f"{workload.name}: {len(records):,} of {workload.bits} bits, radius {workload.radius}"
    }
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
        "disk bytes a record": figure(http.disk_bytes / len(records)),
    }
    return heading | lookups, heading | ingest


def run(options: argparse.Namespace) -> str:
    peer = faiss_peer.version()
    rows = [measure(workload, options.records) for workload in chosen_workloads(options)]
    return "\n\n".join(
        [
            f"Time for each lookup in a batch, best of {RUNS} runs:",
            markdown_table([lookups for lookups, _ in rows]),
            "Time to store and join all. nearjoin syncs to disk; Faiss's search is timed on a sample:",
            markdown_table([ingest for _, ingest in rows]),
            f"The peer is {peer}. Each side has one thread, and their answers agree.",
        ]
    )

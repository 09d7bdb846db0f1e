"""Single requests under wrk, on a collection of 64-bit hashes at radius 3: rates and latencies."""

import argparse
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import codes
import numpy as np
from programs import COLLECTION, HOST, Server, running_server, work_folder
from report import BenchError, duration, figure, markdown_table, progress

CONNECTIONS = 32
SECONDS = 4
SETTLE_SECONDS = 6
SCRIPT = Path(__file__).with_name("requests.lua")


@dataclass(frozen=True)
class Load:
    rate: float
    p50: float
    p99: float

    def row(self, name: str, beside: "Load | None" = None) -> dict[str, str]:
        ratio = f" ({figure(self.rate / beside.rate)}x)" if beside else ""
        return {
            "requests": name,
            "a second": f"{self.rate:,.0f}{ratio}",
            "p50": duration(self.p50),
            "p99": duration(self.p99),
        }


def add_options(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def load(server: Server, folder: Path, requests: list[str], connections: int = CONNECTIONS) -> Load:
    """Sends the requests in turn, over and over. Each is a method, a target and perhaps a body."""
    progress(f"{requests[0]}, from {connections} connections")
    (folder / "requests").write_text("\n".join(requests))
    command = ["wrk", "-t1", f"-c{connections}", f"-d{SECONDS}", "-s", SCRIPT, f"http://{HOST}:{server.port}"]
    printed = subprocess.run([*map(str, command), "--", folder / "requests"], capture_output=True, check=True)
    rate, p50, p99, errors = json.loads(printed.stdout.splitlines()[-1])
    if errors:
        raise BenchError(f"{errors} requests failed")
    return Load(rate, p50, p99)


def record_count(server: Server) -> int:
    return int(json.loads(server.request("GET", COLLECTION))["records"])


def run(options: argparse.Namespace) -> str:
    if options.files or options.workload:
        raise BenchError("this suite takes no files, and has one workload")
    random = np.random.default_rng(1)
    records = codes.generate(random, options.records, 64, 3)
    lookups = [
        f"GET {COLLECTION}/search?value={code.tobytes().hex()}"
        for code in codes.queries_for(random, records, 100_000, 3)
    ]
    writes = [
        f"POST {COLLECTION}/records?format=lines {code.tobytes().hex()}"
        for code in codes.random_codes(random, 400_000, 64)
    ]
    bulk = codes.as_lines(codes.random_codes(random, 4 * len(records), 64), len(records))
    store = f"{COLLECTION}/records?format=lines&results=none"

    with work_folder() as folder, running_server(folder / "data") as server:
        server.request("PUT", COLLECTION, b'{"radius": 3}')
        server.request("POST", store, codes.as_lines(records))
        time.sleep(SETTLE_SECONDS)
        health = load(server, folder, ["GET /v1/health"])
        idle = load(server, folder, lookups)
        alone = load(server, folder, writes[:100_000], 1)
        together = load(server, folder, writes[100_000:])
        with ThreadPoolExecutor(1) as pool:
            before = record_count(server)
            ingest = pool.submit(server.request, "POST", store, bulk)
            while record_count(server) <= before + CONNECTIONS and not ingest.done():
                time.sleep(0.05)
            busy = load(server, folder, lookups)
            if ingest.done():
                raise BenchError("the ingest ended before the lookups did; give more --records")
            ingest.result()
    rows = [
        health.row("`/v1/health`"),
        idle.row("lookups", health),
        busy.row("lookups during a bulk ingest", health),
        alone.row("durable writes from one connection"),
        together.row("durable writes", alone),
    ]
    return f"{markdown_table(rows)}\n\nwrk has one thread and, unless stated, {CONNECTIONS} connections."

"""Keeps a server busy with mixed reads and writes of a bounded set of ids, and fails on any error or leak."""

import argparse
import asyncio
import contextlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from soak_client import COLLECTIONS, PATIENCE, Client, Connection, Failure, expect

MIB = 1 << 20
BUDGET_MIB = 32  # small, so that caches fill early
PROMISED_MIB = BUDGET_MIB + 128
NOISE_MIB = 8
NOISE_DESCRIPTORS = 4
SAMPLES = 60


@dataclass
class Sample:
    resident: float  # MiB
    budgeted: float  # MiB of replicas, caches and write buffers
    descriptors: int  # without RocksDB's tables, which are data


def count_descriptors(pid: int) -> int:
    count = 0
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            count += link.readlink().suffix != ".sst"
    return count


async def take_sample(pid: int, observer: Connection) -> Sample:
    parts = re.findall(rb"^nearjoin_memory_bytes\S+ (\S+)", await observer.call("GET", "/metrics"), re.M)
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return Sample(
        pages * os.sysconf("SC_PAGESIZE") / MIB, sum(map(float, parts)) / MIB, count_descriptors(pid)
    )


async def check_records(observer: Connection, clients: list[Client]) -> None:
    for name in COLLECTIONS:
        rows = map(json.loads, (await observer.call("GET", f"/v1/collections/{name}/records")).splitlines())
        written = {
            id: value for client in clients if client.name == name for id, value in client.stored.items()
        }
        expect({row["id"]: row["value"] for row in rows} == written, f"{name} does not hold what was written")


def check_growth(samples: list[Sample]) -> None:
    """Compares the last third with the middle one; the first is for warming up."""
    thirds = samples[SAMPLES // 3 : -SAMPLES // 3], samples[-SAMPLES // 3 :]
    memory = [statistics.median(s.resident - s.budgeted for s in third) for third in thirds]
    descriptors = [statistics.median(s.descriptors for s in third) for third in thirds]
    peak = max(s.resident for s in samples)
    print(f"memory outside the budget: {memory[0]:.1f} MiB, then {memory[1]:.1f}; in all at most {peak:.1f}")
    print(f"descriptors: {descriptors[0]:.0f}, then {descriptors[1]:.0f}")
    expect(memory[1] <= memory[0] + NOISE_MIB, "memory grew")
    expect(peak <= PROMISED_MIB, f"the server took more than {PROMISED_MIB} MiB")
    expect(descriptors[1] <= descriptors[0] + NOISE_DESCRIPTORS, "descriptors grew")


async def soak(pid: int, port: int, seconds: float, connection_count: int) -> None:
    observer = await Connection.open(port)
    for name, settings in COLLECTIONS.items():
        await observer.call("PUT", f"/v1/collections/{name}", settings, status=201)
    at_rest = count_descriptors(pid)
    connections = [await Connection.open(port) for _ in range(connection_count)]
    clients = [Client(number, connection) for number, connection in enumerate(connections)]

    samples, stop, start = [], asyncio.Event(), time.monotonic()
    async with asyncio.TaskGroup() as tasks:
        for client in clients:
            tasks.create_task(client.run(stop))
        for i in range(1, SAMPLES + 1):
            await asyncio.sleep(start + seconds * i / SAMPLES - time.monotonic())
            samples.append(sample := await take_sample(pid, observer))
            if i % 5 == 0:
                print(
                    f"{time.monotonic() - start:4.0f} s: {sum(c.requests for c in connections):9,} requests, "
                    f"{sample.resident:.1f} MiB of which {sample.budgeted:.1f} budgeted, "
                    f"{sample.descriptors} descriptors",
                    flush=True,
                )
        stop.set()

    for connection in connections:
        connection.writer.close()
        await connection.writer.wait_closed()
    await check_records(observer, clients)
    check_growth(samples)
    deadline = time.monotonic() + PATIENCE
    while count_descriptors(pid) > at_rest + NOISE_DESCRIPTORS:
        expect(time.monotonic() < deadline, "descriptors stayed open after their connections")
        await asyncio.sleep(0.1)


def run(program: Path, folder: Path, seconds: float, connections: int) -> None:
    log = folder / "log"
    flags = f"--listen 127.0.0.1:0 --memory {BUDGET_MIB}MiB --timeout 86400".split()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NEARJOIN_")}
    with log.open("w") as errors:
        server = subprocess.Popen(
            [program, "--data", folder / "data", *flags], stderr=errors, env=environment
        )
    try:
        while not (announced := re.search(r"127\.0\.0\.1:(\d+)\n", log.read_text())):
            expect(server.poll() is None, "the server did not start")
            time.sleep(0.05)
        asyncio.run(soak(server.pid, int(announced[1]), seconds, connections))
        server.terminate()
        expect(server.wait(PATIENCE) == 0, "the server did not shut down cleanly")
        expect(not re.search(r"\[(warning|error|critical)\]", log.read_text()), "the server logged a failure")
    except Exception:
        print(log.read_text()[-4000:], file=sys.stderr)
        raise
    finally:
        server.kill()
        server.wait()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("program", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--seconds", type=float, default=300, help="how long (default: 300)")
    parser.add_argument("--connections", type=int, default=256, help="how many clients (default: 256)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        try:
            run(options.program, Path(folder), options.seconds, options.connections)
        except* Failure as failures:
            print(f"failed: {failures.exceptions[0]}", file=sys.stderr)
        else:
            print("passed")
            return
    sys.exit(1)


if __name__ == "__main__":
    main()

"""PostgreSQL with pgvector as the durable peer. Its indexes are approximate, so an exact lookup scans."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from codes import Codes, bits_of
from faiss_peer import Answers
from programs import work_folder
from report import BenchError, timed

PROGRAMS = Path(sys.executable).parent
USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root


@dataclass(frozen=True)
class Measured:
    version: str
    copy_seconds: float
    disk_bytes: int
    lookup_seconds: float
    answers: Answers


def run(program: str, *arguments: object, text: str = "") -> str:
    command = [str(PROGRAMS / program), *map(str, arguments)]
    done = subprocess.run(
        command, input=text, user=USER, cwd="/", capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise BenchError(f"{program} failed: {done.stderr}")
    return done.stdout


@contextmanager
def running_postgres() -> Iterator[str]:
    """Yields the folder of its socket, which is all that it listens on."""
    with work_folder() as data, tempfile.TemporaryDirectory() as sockets:
        if USER:
            shutil.chown(data, USER)
            shutil.chown(sockets, USER)
        run("initdb", "--no-sync", "-D", data)
        options = (
            f"-k {sockets} -c listen_addresses= -c max_parallel_workers_per_gather=0 -c shared_buffers=1GB"
        )
        run("pg_ctl", "start", "-D", data, "-l", data / "log", "-o", options)
        try:
            yield sockets
        finally:
            run("pg_ctl", "stop", "-D", data, "-m", "immediate")


def measure(records: Codes, queries: Codes, radius: int, runs: int) -> Measured:
    rows = "".join(f"{number}\tx{code.tobytes().hex()}\n" for number, code in enumerate(records))
    lookups = "".join(
        f"SELECT {number}, code <~> x'{text}', id FROM hashes"
        f" WHERE code <~> x'{text}' <= {radius} ORDER BY 2, 3;"
        for number, text in enumerate(query.tobytes().hex() for query in queries)
    )
    with running_postgres() as sockets:

        def sql(statements: str, *options: str) -> str:
            return run(
                "psql", "-h", sockets, "-XAtq", "-v", "ON_ERROR_STOP=1", *options, "postgres", text=statements
            )

        sql(
            "CREATE EXTENSION vector;"
            f"CREATE TABLE hashes (id bigint PRIMARY KEY, code bit({bits_of(records)}));"
        )

        def copy() -> float:
            sql("TRUNCATE hashes;")
            return timed(lambda: sql(rows, "-c", "COPY hashes FROM STDIN"))[0]

        copy_seconds = min(copy() for _ in range(runs))
        seconds, found = timed(lambda: sql(lookups), runs)
        disk_bytes = int(sql("SELECT pg_total_relation_size('hashes');"))
        version = sql(
            "SELECT 'PostgreSQL ' || current_setting('server_version') || ' with pgvector ' || extversion"
            " FROM pg_extension WHERE extname = 'vector';"
        )
    answers: Answers = [[] for _ in queries]
    for query, distance, record in (map(int, line.split("|")) for line in found.splitlines()):
        answers[query].append((distance, record))
    return Measured(version.strip(), copy_seconds, disk_bytes, seconds / len(queries), answers)

"""Runs the built programs: the server, the command, and nearjoin_bench for work in process."""

import hashlib
import http.client
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from report import BenchError

BUILD = Path(__file__).resolve().parents[1] / os.environ.get("NEARJOIN_BUILD", "build")
COLLECTION = "/v1/collections/bench"
HOST = "127.0.0.1"
START_SECONDS = 30


@contextmanager
def work_folder() -> Iterator[Path]:
    """Lies in the build folder, since /tmp may be memory, where a sync costs nothing."""
    with tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD) as name:
        yield Path(name)


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file() and path.name != "RESERVE")


def run_in_process(folder: Path, *arguments: object) -> str:
    """Runs nearjoin_bench with its temporary files in `folder`, and returns what it prints."""
    command = [str(BUILD / "bin/nearjoin_bench"), *map(str, arguments)]
    environment = os.environ | {"TMPDIR": str(folder)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"nearjoin_bench ended with status {done.returncode}: {done.stderr}")
    sys.stderr.write(done.stderr)
    return done.stdout


@dataclass(frozen=True)
class Usage:
    seconds: float  # of CPU
    elapsed: float  # seconds
    peak: int  # bytes
    answer: bytes  # its digest


def run_command(folder: Path, settings: Mapping[str, object], *words: object, threads: int = 1) -> Usage:
    """GNU time starts it, since a child of this process would inherit its peak."""
    usage, answer = folder / "usage", folder / "answer"
    flags = [f"--{name}={value}" for name, value in {**settings, "threads": threads}.items()]
    command = ["time", "-f", "%U %S %e %M", "-o", usage, BUILD / "bin/nearjoin", *words, *flags]
    with answer.open("wb") as out:
        done = subprocess.run(
            ["env", f"TMPDIR={folder}", *map(str, command)], stdout=out, stderr=subprocess.PIPE, check=False
        )
    if done.returncode != 0:
        raise BenchError(f"nearjoin ended with status {done.returncode}: {done.stderr.decode()}")
    user, system, elapsed, kibibytes = usage.read_text().split()
    return Usage(
        float(user) + float(system),
        float(elapsed),
        int(kibibytes) << 10,
        hashlib.sha256(answer.read_bytes()).digest(),
    )


@dataclass(frozen=True)
class Server:
    port: int
    pid: int
    started: float  # by time.perf_counter

    def memory(self, field: str) -> int:
        """In bytes: VmRSS is what is resident, and VmHWM its peak."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) << 10

    def cpu_seconds(self) -> float:
        """Reads the clock that Linux keeps for each process, which is finer than the ticks in /proc."""
        return time.clock_gettime(~self.pid << 3 | 2)

    def request(self, method: str, target: str, body: bytes | None = None) -> bytes:
        """Returns once the whole answer is read."""
        return b"".join(self.request_in_parts(method, target, body))

    def request_in_parts(self, method: str, target: str, body: bytes | None = None) -> list[bytes]:
        """For timing, as joining the parts of a large answer is the client's own work."""
        connection = http.client.HTTPConnection(HOST, self.port)
        try:
            connection.request(method, target, body)
            response = connection.getresponse()
            parts = list(iter(lambda: response.read1(1 << 20), b""))
        finally:
            connection.close()
        if response.status >= http.HTTPStatus.MULTIPLE_CHOICES:
            raise BenchError(f"{method} {target} got {response.status}: {b''.join(parts).decode()}")
        return parts

    def is_up(self) -> bool:
        try:
            self.request("GET", "/v1/health")
        except ConnectionError:
            return False
        return True


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def running_server(data: Path, *flags: str, stop: signal.Signals = signal.SIGTERM) -> Iterator[Server]:
    """Starts nearjoind on a free loopback port, and sends it `stop` afterwards."""
    port = free_port()
    command = [str(BUILD / "bin/nearjoind"), "--data", str(data), "--listen", f"{HOST}:{port}", *flags]
    flag_variables = {name for name in os.environ if name.startswith("NEARJOIN_")} - {
        "NEARJOIN_WITHOUT_AVX512"
    }
    environment = {name: value for name, value in os.environ.items() if name not in flag_variables}
    log = data.with_suffix(".log")
    started = time.perf_counter()
    with log.open("wb") as out, subprocess.Popen(command, env=environment, stdout=out, stderr=out) as process:
        server = Server(port, process.pid, started)
        try:
            deadline = time.monotonic() + START_SECONDS
            while not server.is_up():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise BenchError(f"nearjoind did not start:\n{log.read_text()}")
                time.sleep(0.01)
            yield server
        finally:
            process.send_signal(stop)
    if process.returncode != (-stop if stop == signal.SIGKILL else 0):
        raise BenchError(f"nearjoind ended with status {process.returncode}:\n{log.read_text()}")

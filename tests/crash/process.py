"""A nearjoind that is started again and again on one folder, and connections to it."""

import http.client
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

PATIENCE = 120  # seconds; only a hang should reach it
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("NEARJOIN_")}


class Server:
    def __init__(self, program: Path, folder: Path) -> None:
        self.command = [str(program), "--data", str(folder / "data")]
        self.log = folder / "log"

    def __enter__(self) -> "Server":
        flags = ["--listen", "127.0.0.1:0", "--memory", "16MiB"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(self.command + flags, stderr=log, env=ENVIRONMENT)
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def kill(self) -> None:
        self.process.kill()
        assert self.process.wait() == -signal.SIGKILL, f"the server ended by itself:\n{self.log.read_text()}"

    def check_folder(self) -> None:
        subprocess.run([*self.command, "--check"], check=True, timeout=PATIENCE, env=ENVIRONMENT)

    def connect(self) -> "Connection":
        deadline = time.monotonic() + PATIENCE
        while not (announced := re.search(r"http://127\.0\.0\.1:(\d+)\n", self.log.read_text())):
            assert self.process.poll() is None and time.monotonic() < deadline, "the server did not start"
            time.sleep(0.005)
        return Connection("127.0.0.1", int(announced[1]), timeout=PATIENCE)


class Connection(http.client.HTTPConnection):
    def call(self, method: str, path: str, body: object = None) -> bytes:
        """The path starts with a collection's name. Any answer but success is a failure."""
        self.request(method, f"/v1/collections/{path}", None if body is None else json.dumps(body).encode())
        response = self.getresponse()
        answer = response.read()
        assert response.status < 300, f"{method} {path} gave {response.status}: {answer!r}"
        return answer

    def rows(self, path: str) -> list[Any]:
        return [json.loads(line) for line in self.call("GET", path).splitlines()]

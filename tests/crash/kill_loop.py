"""Kills nearjoind with SIGKILL under concurrent writers, round after round, and checks each restart."""

import argparse
import http.client
import random
import shutil
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from checks import Follower, check_derived, read_holdings
from metrics import METRICS
from process import Connection, Server
from writer import Writer

WRITERS = 3  # for each collection
IDLE_BEFORE_FLUSH = 0.3  # seconds
ROUNDS_BETWEEN_REPLAYS = 50  # of the whole feed, which keeps growing

Step = Callable[[Connection], object]


class Loop:
    def __init__(self, server: Server, seed: int) -> None:
        self.server = server
        self.rng = random.Random(seed)
        self.writers = {name: [Writer(name, f"w{n}", seed) for n in range(WRITERS)] for name in METRICS}
        self.followers = {name: Follower(name) for name in METRICS}
        self.counts = Counter[str]()
        self.start_seconds = 0.0

    def run(self, rounds: int) -> None:
        with self.server, closing(self.server.connect()) as connection:
            for name in METRICS:
                self.define(connection, name, "auto")
        for number in range(rounds):
            with self.server:
                self.check(replay=number % ROUNDS_BETWEEN_REPLAYS == 0)
                self.write_and_kill()
            if self.rng.random() < 0.2:
                with self.server:
                    time.sleep(self.rng.uniform(0, self.start_seconds))
                self.counts["further kills while starting"] += 1
            self.counts["rounds"] += 1
            if (number + 1) % ROUNDS_BETWEEN_REPLAYS == 0:
                print(f"{number + 1} rounds", flush=True)
        with self.server:
            self.check(replay=True)

    def define(self, connection: Connection, name: str, algorithm: str) -> None:
        connection.call("PUT", name, {"metric": name, "algorithm": algorithm} | METRICS[name].settings)

    def check(self, replay: bool) -> None:
        began = time.monotonic()
        with closing(self.server.connect()) as connection:
            self.start_seconds = time.monotonic() - began
            for name, writers in self.writers.items():
                held = read_holdings(connection, name)
                for writer in writers:
                    writer.settle(held)
                assert held == held.among([each for writer in writers for each in writer.ids]), "unknown ids"
                check_derived(connection, name, held, [self.followers[name], *[Follower(name)] * replay])

    def rebuild(self, connection: Connection) -> None:
        """Keeps new indexes and partitions in the making."""
        name = self.rng.choice(list(METRICS))
        self.define(connection, name, self.rng.choice(METRICS[name].algorithms))
        connection.call("POST", f"{name}/graph/partitions", {"partitions": 4})
        time.sleep(0.05)

    def follow(self, connection: Connection) -> None:
        for follower in self.followers.values():
            follower.read_page(connection)
        time.sleep(0.02)

    def write_and_kill(self) -> None:
        """In some rounds the writers of one collection stop early, so that the kill falls near its flush."""
        resting = self.rng.choice(list(METRICS)) if self.rng.random() < 0.25 else None
        seconds = self.rng.uniform(0, 0.15), self.rng.uniform(0, 0.06) + (IDLE_BEFORE_FLUSH if resting else 0)
        rest, killed = threading.Event(), threading.Event()
        clients: list[tuple[Step, threading.Event]] = [(self.rebuild, killed), (self.follow, killed)]
        for name, writers in self.writers.items():
            clients += [(writer.write, rest if name == resting else killed) for writer in writers]

        def repeat(step: Step, until: threading.Event) -> None:
            with closing(self.server.connect()) as connection:
                try:
                    while not until.is_set():
                        step(connection)
                except (OSError, http.client.HTTPException):
                    if not killed.is_set():
                        raise

        with ThreadPoolExecutor(len(clients)) as pool:
            running = [pool.submit(repeat, *client) for client in clients]
            try:
                time.sleep(seconds[0])
                rest.set()
                time.sleep(seconds[1])
            finally:
                rest.set()
                killed.set()
                self.server.kill()
        for client in running:
            client.result()

    def totals(self) -> Counter[str]:
        return sum((writer.counts for writers in self.writers.values() for writer in writers), self.counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nearjoind", type=Path)
    parser.add_argument("rounds", type=int)
    parser.add_argument("--seed", type=int, default=1, help="of the writes; where a kill falls is chance")
    arguments = parser.parse_args()

    folder = Path(tempfile.mkdtemp(prefix="nearjoin-crash-"))
    print(f"A failure leaves the data and the last log in {folder}", flush=True)
    loop = Loop(Server(arguments.nearjoind, folder), arguments.seed)
    loop.run(arguments.rounds)
    for name, count in sorted(loop.totals().items()):
        print(f"{count:>9,} {name}", flush=True)
    loop.server.check_folder()
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()

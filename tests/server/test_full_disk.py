"""A disk that the server fills, or that another program does."""

import itertools
import shutil
import tempfile
import threading
import unittest
from pathlib import Path

from harness import C, Reply, Server, maintain, random_codes, wait_for
from small_disk import SmallDisk

BATCH = 2000


def ids_of(batch: int) -> list[str]:
    return [f"{batch}-{row}" for row in range(BATCH)]


class FullDisk(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.server = Server(self.folder, ())
        self.disk = SmallDisk(self, self.server.data, megabytes=24)
        self.server.command = self.disk.enter + self.server.command
        self.addCleanup(self.server.stop)
        self.server.start()
        self.server.call("PUT", C, {"radius": 3}).ok()

    def store(self, batch: int) -> Reply:
        rows = zip(random_codes(BATCH, 64, seed=batch), ids_of(batch), strict=True)
        body = "".join(f"{code:016x} {name}\n" for code, name in rows)
        return self.server.post(f"{C}/records", body, results="none")

    def store_until_refused(self) -> int:
        """Returns how many batches were stored."""
        for batch in itertools.count():
            if (reply := self.store(batch)).status != 200:
                break
        reply.error(507, "disk_full")
        return batch

    def assert_read_only(self) -> None:
        health = self.server.get("/v1/health")
        health.error(503, "disk_full")
        self.assertIn(b'"status":"read_only"', health.body)

    def assert_resumes(self, batch: int) -> None:
        wait_for(lambda: self.store(batch).status == 200)
        wait_for(lambda: self.server.get("/v1/health").status == 200)

    def assert_sound(self, records: int, links: int = 0) -> None:
        self.server.kill()
        shutil.copytree(self.disk.path, self.folder / "copy")
        checked = maintain(self.folder / "copy", "--check")
        self.assertIn(f"c: {records} records, {links} links: ok", checked.stdout, checked.stderr)
        self.server.start()

    def test_it_refuses_writes_serves_reads_and_resumes(self) -> None:
        self.disk.fill(leaving=4 << 20)
        batches = self.store_until_refused()
        self.assertEqual(len(self.server.get(f"{C}/records").rows()), BATCH * batches)
        first = f"{random_codes(1, 64, seed=0)[0]:016x}"
        self.assertEqual(self.server.get(f"{C}/search", value=first).json()["total"], 1)
        self.disk.give_room()
        self.assert_resumes(batches)
        self.assert_sound(BATCH * (batches + 1))

    def test_deleting_records_makes_room(self) -> None:
        batches = self.store_until_refused()
        every_other = [name for batch in range(batches) for name in ids_of(batch)[::2]]
        for at in range(0, len(every_other), 20_000):
            self.server.post(f"{C}/deletions", every_other[at : at + 20_000]).ok()
        self.assert_resumes(batches)
        self.assert_sound(BATCH * (batches + 1) - len(every_other))

    def test_dropping_a_collection_makes_room(self) -> None:
        self.store_until_refused()
        self.disk.fill()
        self.server.call("DELETE", C).ok()
        wait_for(lambda: self.server.call("PUT", C, {"radius": 3}).status == 201)
        self.assert_resumes(0)
        self.assert_sound(BATCH)

    def test_every_kind_of_delete_works_while_another_program_takes_all_room(self) -> None:
        for batch in range(5):
            self.store(batch).ok()
        self.server.post(f"{C}/links", "0-1 0-2\n0-3 0-4\n").ok()
        self.server.call("PUT", "/v1/collections/other", {"radius": 1}).ok()
        backup = self.server.post("/v1/backups", None).json()["name"]
        self.disk.fill_for_good()
        self.assert_read_only()
        self.store(5).error(507, "disk_full")
        self.server.post(f"{C}/links", "0-5 0-6\n").error(507, "disk_full")
        self.server.call("PUT", "/v1/collections/new", {"radius": 1}).error(507, "disk_full")
        self.server.post("/v1/backups", None).error(507, "disk_full")

        done = threading.Event()

        def keep_filling() -> None:
            while not done.wait(0.001):
                self.disk.fill()

        filler = threading.Thread(target=keep_filling)
        filler.start()
        try:
            self.server.call("DELETE", f"{C}/records/0-0").ok()
            self.server.call("DELETE", f"{C}/links", a="0-1", b="0-2").ok()
            self.server.post(f"{C}/deletions", ids_of(1)).ok()
            self.server.call("DELETE", "/v1/collections/other").ok()
            self.server.call("DELETE", f"/v1/backups/{backup}").ok()
        finally:
            done.set()
            filler.join()
        self.disk.give_room()
        self.assert_resumes(5)
        self.assertEqual(self.server.get("/v1/backups").json()["backups"], [])
        self.assert_sound(5 * BATCH - 1, links=1)

    def test_it_starts_and_stops_without_any_room(self) -> None:
        self.store(0).ok()
        for row, end in enumerate([self.server.kill, self.server.stop] * 2):
            end()
            self.disk.fill()
            self.server.start()
            self.assertEqual(self.server.get(C).json()["records"], BATCH - row)
            self.server.call("DELETE", f"{C}/records/0-{row}").ok()
        self.disk.give_room()
        self.assert_resumes(1)

    def test_an_upload_larger_than_the_disk_leaves_the_reserve_alone(self) -> None:
        self.store(0).ok()
        self.server.post(f"{C}/records", "0\n" * (13 << 20)).error(507, "disk_full")
        self.server.call("DELETE", f"{C}/records/0-0").ok()
        self.assert_resumes(1)
        self.assertNotIn("RocksDB", self.server.log())

"""Backups, and restoring from one."""

import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import ApiTest, C, Server, as_lines, brute_force, pairs_in, random_codes
from small_disk import SmallDisk


class Backups(ApiTest):
    def restore(self, backup, *, in_place=False):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        if in_place:
            (folder / "data").symlink_to(backup["path"])
        else:
            shutil.copytree(backup["path"], folder / "data")
        restored = Server(folder, ())
        self.addCleanup(restored.stop)
        restored.start()
        return restored

    def test_those_made_during_writes_hold_all_that_was_acknowledged(self):
        codes = random_codes(600, 14)
        lines = as_lines(codes).splitlines(keepends=True)
        with ThreadPoolExecutor(1) as pool:
            writes = [pool.submit(self.store, "".join(lines[at : at + 3])) for at in range(0, 600, 3)]
            backups = []
            for done in (10, 80):
                writes[done - 1].result()
                backups.append((3 * done, self.server.post("/v1/backups", None).json()))
        self.server.call("DELETE", C).ok()
        for acknowledged, backup in backups:
            restored = self.restore(backup)
            count = restored.get(C).json()["records"]
            self.assertGreaterEqual(count, acknowledged)
            self.assertEqual(pairs_in(restored.get(f"{C}/pairs").rows()), brute_force(codes[:count], 3))

    def test_they_are_listed_and_deleted_unless_in_use(self):
        made = [self.server.post("/v1/backups", None).json() for _ in range(2)]
        self.server.kill()
        self.server.start()
        self.assertEqual(self.server.get("/v1/backups").json()["backups"], made)
        self.restore(made[0], in_place=True)
        self.server.call("DELETE", f"/v1/backups/{made[0]['name']}").error(409, "conflict")
        self.server.call("DELETE", f"/v1/backups/{made[1]['name']}").ok()
        self.assertFalse(Path(made[1]["path"]).exists())
        for name in (made[1]["name"], "..%2Frocksdb", "%2E%2E"):
            self.server.call("DELETE", f"/v1/backups/{name}").error(404, "not_found")

    def test_they_work_on_another_disk_and_are_whole_or_absent(self):
        self.store(as_lines(random_codes(5000, 64)), results="none")
        self.server.stop()
        elsewhere = self.server.data.with_name("elsewhere")
        disk = SmallDisk(self, elsewhere, megabytes=8)
        (self.server.data / "backups").symlink_to(elsewhere)
        self.server.command = disk.enter + self.server.command
        self.server.start()
        self.store("0 late\n")

        name = self.server.post("/v1/backups", None).json()["name"]
        self.assertEqual(self.restore({"path": disk.path / name}).get(C).json()["records"], 5001)
        for room in (0, 4096, 100_000):
            disk.fill(leaving=room)
            self.server.post("/v1/backups", None).error(507, "disk_full")
            self.assertEqual({path.name for path in disk.path.iterdir()}, {name, "ballast"})
        self.store("1 later\n")
        self.server.call("DELETE", f"/v1/backups/{name}").ok()
        self.assertEqual([path.name for path in disk.path.iterdir()], ["ballast"])

    def test_one_that_a_crash_cut_short_is_cleared_away(self):
        backup = Path(self.server.post("/v1/backups", None).json()["path"])
        unfinished = backup.rename(backup.with_name(f".unfinished-{backup.name}"))
        self.assertEqual(self.server.get("/v1/backups").json()["backups"], [])
        self.server.kill()
        self.server.start()
        self.assertFalse(unfinished.exists())

    def test_a_link_to_nowhere_is_named(self):
        (self.server.data / "backups").symlink_to("unmounted")
        self.assertIn("mounted", self.server.post("/v1/backups", None).error(409, "conflict")["message"])

    def test_a_follower_starts_again_after_a_restore(self):
        backup = self.server.post("/v1/backups", None).json()
        self.store("0 a\n1 b\n")
        cursor = self.server.get(f"{C}/changes").json()["cursor"]
        restored = self.restore(backup)
        restored.post(f"{C}/records", "ff00 x\nff01 y\nff03 z\n").ok()
        restored.get(f"{C}/changes", after=cursor).error(410, "cursor_expired")
        cursor = restored.get(f"{C}/changes").json()["cursor"]
        restored.kill()
        restored.start()
        restored.get(f"{C}/changes", after=cursor).ok()

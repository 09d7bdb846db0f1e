"""ttl, by the real clock. tests/storage/expiry_test.cpp has the cases that need a clock of their own."""

import json
import random
import shutil
import subprocess
import time
from datetime import datetime

from harness import ENVIRONMENT, PROGRAMS, ApiTest, C, maintain, wait_for

AS_CSV = {"Accept": "text/csv"}
DAY = 86400


def seconds_of(record: dict) -> float:
    return datetime.fromisoformat(record["expires_at"]).timestamp()


class Expiry(ApiTest):
    def set_ttl(self, ttl: object, path: str = C) -> dict:
        return self.server.call("PUT", path, {"radius": 3, "ttl": ttl}).json()["settings"]

    def exported(self, path: str = C) -> dict[str, dict]:
        return {record["id"]: record for record in self.server.get(f"{path}/records").rows()}

    def assert_lasts(self, ttl: int, body: str, /, **parameters: object) -> None:
        before = time.time()
        self.store(body, **parameters)
        lasts = seconds_of(self.server.get(f"{C}/records/a").json()) - ttl
        self.assertTrue(before - 0.001 <= lasts <= time.time(), lasts - before)

    def test_it_is_a_setting_that_may_change_and_a_parameter(self) -> None:
        self.assertEqual(self.set_ttl(DAY)["ttl"], DAY)
        self.assert_lasts(DAY, "0 a\n")
        self.assert_lasts(2 * DAY, "0 a\n", ttl=2 * DAY)
        self.assert_lasts(DAY, "0 a\n", on_match="skip")
        before = self.exported()
        self.assertNotIn("ttl", self.set_ttl(0))
        self.assertEqual(self.exported(), before)
        self.set_ttl(DAY)
        self.assertEqual(self.store("0 a\n", ttl=0)["unchanged"], 1)
        self.assertNotIn("expires_at", self.exported()["a"])

        self.set_ttl(0, "/v1/collections/other")
        self.server.get(f"{C}/pairs", **{"with": "other"}).ok()

    def test_a_wrong_one_is_refused(self) -> None:
        for ttl in -1, 1.5, "3", None, 10**10, 10**30:
            self.assertIn("ttl", self.server.call("PUT", C, {"radius": 3, "ttl": ttl}).complaint())
        for text in "-1", "1.5", "1d", "", str(10**10), str(10**30):
            self.assertIn("ttl", self.server.post(f"{C}/records", "0 a\n", ttl=text).complaint())
        self.assertIn("ttl", self.server.post("/v1/dedup", "0\n", radius=1, ttl=5).complaint())
        self.assertEqual(self.record_count(), 0)

    def test_the_time_comes_with_a_value_or_meta(self) -> None:
        stored = self.store("0 a\n1 b\n", ttl=DAY, include="value")
        expires_at = self.exported()["a"]["expires_at"]
        self.assertRegex(expires_at, r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$")
        self.assertEqual(stored["results"][0]["matches"][0]["expires_at"], expires_at)
        found = self.server.get(f"{C}/search", id="b", include="meta").json()
        self.assertEqual(found["matches"][0]["expires_at"], expires_at)
        self.assertEqual(
            self.server.get(f"{C}/search", id="b").json()["matches"], [{"id": "a", "distance": 1}]
        )

    def test_an_export_loads_again(self) -> None:
        self.store([{"id": "=a", "value": "0", "expires_at": "2030-01-01T00:00:00.000Z"}])
        as_csv = self.server.call("GET", f"{C}/records", headers=AS_CSV).ok().body
        self.assertTrue(as_csv.startswith(b"id,value,meta\r\n"))
        self.store("1 b\n", ttl=DAY)
        expected = self.exported()
        self.assertEqual(list(expected["=a"]["meta"]), ["expires_at"])
        as_csv = self.server.call("GET", f"{C}/records", headers=AS_CSV).ok().body
        self.assertTrue(as_csv.startswith(b"id,value,meta,expires_at\r\n"))
        self.assertTrue(as_csv.endswith(f",{expected['b'].pop('expires_at')}\r\n".encode()))
        for name, body in ("csv", as_csv), ("json", self.server.get(f"{C}/records").body):
            path = f"/v1/collections/{name}"
            self.set_ttl(0, path)
            self.server.post(f"{path}/records", body).ok()
            self.assertEqual(self.exported(path), expected)

    def test_a_waiting_follower_hears_of_it(self) -> None:
        cursor = self.server.get(f"{C}/changes").json()["cursor"]
        self.store("0 a\n", ttl=1)
        changes = self.server.get(f"{C}/changes", after=cursor, wait=60).json()["changes"]
        self.assertEqual(changes, [{"op": "remove", "id": "a"}])

    def test_it_outlives_a_crash_a_backup_and_reindexing(self) -> None:
        self.store("0 a\n3f c\n", ttl=DAY)
        expected = self.exported()
        self.store("7 b\n" + "ffff\n" * 20_000, ttl=1, results="none")
        gone_by = time.time() + 2
        backup = self.server.post("/v1/backups", None).json()["path"]
        self.server.kill()
        restored = shutil.move(backup, self.server.data.with_name("restored"))
        for flag in "--reindex", "--check":
            done = maintain(restored, flag)
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        wait_for(lambda: time.time() > gone_by)
        for folder in self.server.data, restored:
            self.server.kill()
            self.server.command[2] = folder
            self.server.start()
            self.assertEqual(self.server.get("/v1/collections").json()["collections"][0]["records"], 2)
            self.assertEqual(self.exported(), expected)
            self.assertEqual(self.server.get(f"{C}/groups").rows(), [])

    def test_the_disk_space_comes_back(self) -> None:
        def stored_bytes() -> int:
            sizes = subprocess.run(
                ["du", "-sb", "--exclude=RESERVE", self.server.data], capture_output=True, check=False
            )
            return int(sizes.stdout.split()[0])

        rows = [{"value": f"{i:x}", "noise": random.Random(i).randbytes(10_000).hex()} for i in range(400)]
        self.store(rows, ttl=1, results="none")
        wait_for(lambda: stored_bytes() < 1_000_000)

    def test_the_command_takes_it(self) -> None:
        def run(*arguments: str) -> dict:
            command = [PROGRAMS / "nearjoin", *arguments, "--url", f"http://127.0.0.1:{self.server.port}"]
            return json.loads(
                subprocess.check_output(command, input=b"0 a\n", env=ENVIRONMENT, stderr=subprocess.DEVNULL)
            )

        self.assertEqual(run("create", "c", "--radius", "3", "--ttl", "600")["settings"]["ttl"], 600)
        run("add", "c", "-", "--ttl", str(DAY))
        self.assertGreater(seconds_of(self.exported()["a"]), time.time() + DAY / 2)

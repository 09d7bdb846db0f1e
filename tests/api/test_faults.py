"""A full disk and damaged files, --check and --reindex."""

import http.client
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import ApiTest, C, Server, as_lines, maintain, random_codes, wait_for

READS = ("records", "pairs", "groups", "links", "changes")


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 0x10
    path.write_bytes(content)


def cut_short(path):
    os.truncate(path, path.stat().st_size // 2)


class Damage(ApiTest):
    """The folder has tables, and a log of later writes."""

    def setUp(self):
        super().setUp()
        self.store(as_lines(random_codes(3000, 24)), results="none")
        self.server.stop()
        self.server.start()
        self.server.post(f"{C}/links", "1 2\n3 x\n").ok()
        self.cursor = self.server.get(f"{C}/changes", limit=5).json()["cursor"]
        self.server.post(f"{C}/deletions", "5\n6\n").ok()
        self.store("0 late\n")
        self.answers = self.read(self.server)
        self.server.kill()
        self.sound = self.server.data.with_name("sound")
        shutil.copytree(self.server.data, self.sound)

    def tearDown(self):
        self.server.kill()
        self.put_back()
        self.server.start()

    def put_back(self):
        shutil.rmtree(self.server.data)
        shutil.copytree(self.sound, self.server.data)

    def read(self, server):
        answers = {}
        for route in READS:
            try:
                reply = server.get(f"{C}/{route}")
            except http.client.IncompleteRead:
                continue
            if reply.status == 200:
                answers[route] = reply.body
            else:
                reply.error(500, "internal")
        return answers

    def files(self, pattern):
        return sorted(
            path for path in (self.server.data / "rocksdb").glob(pattern) if path.stat().st_size > 0
        )

    def test_no_damaged_file_gives_a_wrong_answer_or_passes_the_check(self):
        self.assertEqual(maintain(self.server.data, "--check").returncode, 0)
        files = [
            path for pattern in ("*.sst", "*.log", "MANIFEST-*", "CURRENT") for path in self.files(pattern)
        ]
        self.assertGreater(len(files), 5)
        for path in files:
            for damage in (flip_a_byte, cut_short, Path.unlink):
                with self.subTest(file=path.name, damage=damage.__name__):
                    self.put_back()
                    damage(path)
                    self.assertEqual(maintain(self.server.data, "--check").returncode, 1)
                    try:
                        self.server.start()
                    except AssertionError:
                        self.assertEqual(self.server.process.returncode, 1, self.server.log())
                        continue
                    answers = self.read(self.server)
                    self.server.kill()
                    self.assertTrue(answers.items() <= self.answers.items())

    def test_reindex_does_without_the_files_of_the_index_and_keeps_cursors(self):
        # A table's properties name its column family.
        index_files = [
            path for path in self.files("*.sst") if re.search(b"name(pieces|anchors)", path.read_bytes())
        ]
        self.assertTrue(index_files)
        for path in index_files:
            path.unlink()
        done = maintain(self.server.data, "--reindex", "--check")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("c: 3000 records, 2 links: ok", done.stdout)
        self.server.start()
        self.assertEqual(self.read(self.server), self.answers)
        changes = self.server.get(f"{C}/changes", after=self.cursor, limit=10**6).json()["changes"]
        self.assertIn({"op": "remove", "id": "5"}, changes)

    def test_reindex_keeps_what_precedes_damage_to_the_log_and_says_so(self):
        log = self.files("*.log")[-1]
        cut_short(log)
        done = maintain(self.server.data, "--reindex", "--check")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("the latest writes are missing", done.stderr)
        self.assertTrue((self.server.data / "damaged-1" / log.name).exists())
        self.server.start()
        self.assertGreater(self.record_count(), 2990)
        self.server.get(f"{C}/changes", after=self.cursor).error(410, "cursor_expired")

    def test_a_manifest_that_lacks_its_end_is_refused_before_anything_is_deleted(self):
        self.server.start()
        backup = Path(self.server.post("/v1/backups", None).json()["path"])
        self.store("1 later\n")
        self.server.stop()
        for data in (self.server.data, backup):
            (manifest,) = data.glob("rocksdb/MANIFEST-*")
            os.truncate(manifest, manifest.stat().st_size - 1)
            files = set(data.glob("rocksdb/*"))
            for flag in ("--check", "--reindex", "--listen=127.0.0.1:0"):
                self.assertIn("MANIFEST was cut short", maintain(data, flag).stderr)
            self.assertEqual(set(data.glob("rocksdb/*")), files)

    def test_a_mistyped_folder_is_not_made(self):
        missing = self.server.data.with_name("missing")
        self.assertIn("does not exist", maintain(missing, "--check").stderr)
        self.assertFalse(missing.exists())


class FullDisk(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.server = server = Server(self.folder, ())
        server.data.mkdir()
        # The server gets a small disk of its own, which goes when it ends.
        mount = [
            "unshare",
            "-rm",
            "sh",
            "-c",
            'mount -t tmpfs -o size=24m tmpfs "$0" && exec "$@"',
            server.data,
        ]
        if subprocess.run([*mount, "true"], check=False).returncode != 0:
            self.skipTest("this machine does not let a process mount a tmpfs for itself")
        server.command = mount + server.command
        self.addCleanup(server.stop)
        server.start()
        server.call("PUT", C, {"radius": 3}).ok()
        self.disk = Path(f"/proc/{server.process.pid}/root{server.data}")

    def test_it_outlives_compacting_a_dropped_collection_without_any_room(self):
        def flush():
            self.server.call("DELETE", "/v1/backups/" + self.server.post("/v1/backups", None).json()["name"])

        self.server.post(f"{C}/records", as_lines(random_codes(2000, 64)), results="none").ok()
        flush()
        self.server.call("DELETE", C).ok()
        flush()
        with self.assertRaises(OSError):
            (self.disk / "ballast").write_bytes(bytes(24 << 20))
        tables = set(self.disk.glob("rocksdb/*.sst"))

        def is_over():
            self.server.get("/v1/health").ok()
            return "compacting failed" in self.server.log() or sum(map(Path.exists, tables)) <= 2

        wait_for(is_over)
        (self.disk / "ballast").unlink()
        wait_for(lambda: self.server.call("PUT", C, {"radius": 3}).status == 201)

    def test_it_refuses_writes_serves_reads_and_recovers(self):
        folder, server, ballast = self.folder, self.server, self.disk / "ballast"
        ballast.write_bytes(bytes(20 << 20))

        def store(batch):
            codes = random_codes(2000, 64, seed=batch)
            return server.post(
                f"{C}/records", "".join(f"{code:x} {code}\n" for code in codes), results="none"
            )

        batches = 0
        while (reply := store(batches)).status == 200:
            batches += 1
        reply.error(507, "disk_full")
        self.assertEqual(len(server.get(f"{C}/records").rows()), 2000 * batches)
        self.assertEqual(
            server.get(f"{C}/search", value=f"{random_codes(1, 64, seed=0)[0]:x}").json()["total"], 1
        )
        ballast.unlink()
        wait_for(lambda: store(batches).status == 200)
        backup = server.post("/v1/backups", None).json()["path"]
        shutil.copytree(f"/proc/{server.process.pid}/root{backup}", folder / "copy")
        self.assertIn(
            f"c: {2000 * (batches + 1)} records, 0 links: ok", maintain(folder / "copy", "--check").stdout
        )

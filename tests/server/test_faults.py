"""Damaged files, --check and --reindex, and who owns the files."""

import http.client
import os
import re
import shutil
import stat
import subprocess
import unittest
from pathlib import Path

from harness import PROGRAMS, ApiTest, C, as_lines, maintain, random_codes

READS = ("records", "pairs", "groups", "links", "changes")


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 0x10
    path.write_bytes(content)


def cut_short(path):
    os.truncate(path, path.stat().st_size // 2)


def append_a_bad_record(path):
    """It is whole, and of the type that holds a write, but its checksum is wrong."""
    with path.open("ab") as file:
        file.write(b"\x01\x02\x03\x04\x14\x00\x01" + b"x" * 20)


def contents_of(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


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

    def test_a_bad_record_after_the_last_synced_one_is_passed_over(self):
        for pattern in ("*.log", "MANIFEST-*"):
            with self.subTest(file=pattern):
                self.put_back()
                append_a_bad_record(self.files(pattern)[-1])
                before = contents_of(self.server.data)
                self.assertEqual(maintain(self.server.data, "--check").returncode, 0)
                self.assertEqual(contents_of(self.server.data), before)
                self.server.start()
                self.assertEqual(self.read(self.server), self.answers)
                self.store("1 later\n")
                self.server.kill()
                self.server.start()
                self.server.get(f"{C}/records/later").ok()
                self.server.kill()

    def test_damage_to_the_last_synced_write_is_refused_and_the_log_kept(self):
        log = self.files("*.log")[-1]
        damaged = log.read_bytes().replace(b"late", b"LATE")
        log.write_bytes(damaged)
        self.assertIn("writes are missing", maintain(self.server.data, "--listen=127.0.0.1:0").stderr)
        self.assertEqual(log.read_bytes(), damaged)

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


class Ownership(ApiTest):
    def setUp(self):
        super().setUp()
        self.store("0 a\n1 b\n")

    def test_the_folder_and_its_backups_are_private(self):
        data, backup = self.server.data, Path(self.server.post("/v1/backups", None).json()["path"])
        for folder in (data, data / "rocksdb", data / "nearjoin-scratch", data / "backups", backup):
            self.assertEqual(stat.S_IMODE(folder.stat().st_mode), 0o700, folder)

    def test_check_needs_no_writing_and_only_writing_raises_the_format(self):
        self.server.kill()
        data = self.server.data
        (data / "FORMAT").write_text("1\n")
        before = contents_of(data)
        self.assertEqual(maintain(data, "--check").returncode, 0)
        self.assertEqual(contents_of(data), before)
        self.server.start()
        self.assertEqual((data / "FORMAT").read_text(), "2\n")

    def test_check_works_on_a_read_only_mount(self):
        self.server.kill()
        data = self.server.data
        mounted = ["unshare", "-rm", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', data]
        command = [*mounted, PROGRAMS / "nearjoind", "--data", data, "--check"]
        checked = subprocess.run(command, capture_output=True, text=True, check=False)
        self.server.start()
        if subprocess.run([*mounted, "true"], check=False).returncode != 0:
            self.skipTest("this machine does not let a process mount a folder for itself")
        self.assertIn("c: 2 records, 0 links: ok", checked.stdout, checked.stderr)

    @unittest.skipUnless(os.geteuid() == 0, "only root can write to another user's folder")
    def test_root_leaves_the_files_with_their_owner(self):
        self.server.stop()
        data = self.server.data
        subprocess.run(["chown", "-R", "1234:5678", data], check=True)
        self.assertEqual(maintain(data, "--reindex", "--check").returncode, 0)
        self.server.start()
        self.store("3 c\n")
        self.server.post("/v1/backups", None).ok()
        self.server.stop()
        self.assertEqual(
            {(path.stat().st_uid, path.stat().st_gid) for path in data.rglob("*")}, {(1234, 5678)}
        )

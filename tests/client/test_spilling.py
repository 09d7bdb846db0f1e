"""The nearjoin command within --memory."""

import gzip
import os
import random
import signal
import subprocess
from pathlib import Path

from harness import PATIENCE, PROGRAMS, peak_bytes, random_codes
from small_disk import SmallDisk
from test_cli import Cli

TIGHT = "--memory", "16MiB"
ON_TOP = 16  # MiB, for the program itself and its planning
HASHES = "--radius", "3"
DOCUMENTS = "--metric", "jaccard", "--tokens", "words:5", "--similarity", "0.8"


def hashes(count: int) -> str:
    """One in twenty is near a recent one, or equal to it."""
    dice, codes = random.Random(1), random_codes(count, 64)
    for i in range(100, count, 20):
        codes[i] = codes[dice.randrange(i)] ^ sum(
            1 << bit for bit in dice.sample(range(64), dice.randrange(5))
        )
    return "".join(f"{code:016x}\n" for code in codes)


def documents(count: int) -> str:
    dice = random.Random(2)
    made: list[list[str]] = []
    words = [f"w{number}" for number in range(10_000)]
    for i in range(count):
        made.append(
            [*dice.choice(made), "more"] if i % 10 == 9 else dice.choices(words, k=dice.randint(300, 1300))
        )
    return "".join(" ".join(document) + "\n" for document in made)


class Spilling(Cli):
    def setUp(self) -> None:
        super().setUp()
        self.temporary = self.folder / "temporary"
        self.environment["TMPDIR"] = str(self.temporary)

    def measured(self, *words: str, given: bytes = b"") -> tuple[bytes, int]:
        """The output, and the peak MiB before its last part, which a full pipe holds back."""
        process = self.start(*words)
        process.stdin.write(given)
        process.stdin.close()
        parts, peak = [], 0
        while part := process.stdout.read1():
            parts.append(part)
            peak = max(peak, peak_bytes(process) >> 20)
        self.assertEqual((process.wait(PATIENCE), process.stderr.read()), (0, b""))
        return b"".join(parts), peak

    def assert_same_within_memory(self, *words: str, given: bytes = b"") -> None:
        with self.subTest(words):
            roomy, _ = self.measured(*words, given=given)
            tight, peak = self.measured(*words, *TIGHT, given=given)
            self.assertTrue(roomy and tight == roomy)
            self.assertLessEqual(peak, 16 + ON_TOP)

    def test_hashes_get_the_same_answers(self) -> None:
        self.temporary.mkdir()
        text = hashes(400_000)
        name, other = self.file("a.txt", text), self.file("b.txt", text[: 17 * 30_000])
        self.assert_same_within_memory("dedup", "-", *HASHES, given=gzip.compress(text.encode(), 1))
        self.assert_same_within_memory("dedup", name, *HASHES, "--output", "dropped", "--include", "value")
        self.assert_same_within_memory("dedup", name, *HASHES, "--output", "groups")
        self.assert_same_within_memory("join", name, *HASHES)
        self.assert_same_within_memory("join", name, *HASHES, "--output", "cost")
        self.assert_same_within_memory("join", name, other, *HASHES)
        few = self.file("c.txt", text[: 17 * 1000] * 8)
        self.assert_same_within_memory("join", few, *HASHES, "--algorithm", "ball2")
        self.assert_same_within_memory("dedup", few, *HASHES, "--algorithm", "ball2", "--output", "dropped")

    def test_documents_get_the_same_answers_and_never_take_four_times_their_size(self) -> None:
        self.temporary.mkdir()
        text = documents(5000)
        name = self.file("documents.txt", text)
        self.assert_same_within_memory("dedup", name, *DOCUMENTS)
        self.assert_same_within_memory("join", name, *DOCUMENTS)
        self.assertLess(self.measured("dedup", name, *DOCUMENTS)[1], 4 * len(text) >> 20)

    def test_work_that_fits_needs_no_folder(self) -> None:
        name = self.file("documents.txt", documents(1000))
        self.assertEqual(len(self.output("dedup", name, *DOCUMENTS, "--output", "dropped").splitlines()), 100)

    def test_a_signal_ends_it_and_leaves_no_file(self) -> None:
        self.temporary.mkdir()
        name = self.file("a.txt", hashes(200_000))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            process = self.start("dedup", name, *HASHES, *TIGHT)
            process.stdout.read(17 * 150_000)  # and it waits to write the rest
            files = [os.readlink(each) for each in Path(f"/proc/{process.pid}/fd").iterdir()]
            self.assertTrue(any(file.startswith(str(self.temporary)) for file in files), files)
            process.send_signal(number)
            self.assertEqual(process.wait(PATIENCE), -number)
            self.assertEqual(list(self.temporary.iterdir()), [])

    def test_a_full_disk_is_named(self) -> None:
        disk = SmallDisk(self, self.temporary, 1)
        path = self.folder / self.file("a.txt", hashes(200_000))
        command = [*disk.enter, PROGRAMS / "nearjoin", "join", path, *HASHES, *TIGHT]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, "temporary file in .*TMPDIR.*No space left")

    def test_a_size_must_be_one_and_large_enough(self) -> None:
        name = self.file("a.txt", "00\n")
        self.assertIn("16MiB", self.complaint(2, "dedup", name, *HASHES, "--memory", "128"))
        self.assertIn("--memory", self.complaint(2, "join", name, *HASHES, "--memory", "plenty"))

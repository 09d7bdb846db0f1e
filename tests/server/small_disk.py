"""A disk that a test can fill."""

import contextlib
import os
import shutil
import subprocess
import time
import unittest
from pathlib import Path


class SmallDisk:
    """A tmpfs that only commands with the prefix `enter` see, and that goes when the test ends."""

    def __init__(self, test: unittest.TestCase, mount_point: Path, megabytes: int) -> None:
        mount_point.mkdir()
        script = f'mount -t tmpfs -o size={megabytes}m tmpfs "$0" && echo mounted && exec cat'
        holder = test.enterContext(
            subprocess.Popen(
                ["unshare", "-rm", "sh", "-c", script, mount_point],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        )
        if not (holder.stdout and holder.stdout.readline()):
            test.skipTest("this machine does not let a process mount a tmpfs for itself")
        self.enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        self.path = Path(f"/proc/{holder.pid}/root{mount_point}")  # as the test sees it

    def fill(self, leaving: int = 0) -> None:
        """Takes the free space, as another program would."""
        with (self.path / "ballast").open("ab", buffering=0) as ballast:
            with contextlib.suppress(OSError):
                while True:
                    ballast.write(bytes(1 << 16))
            ballast.truncate(os.fstat(ballast.fileno()).st_size - leaving)

    def fill_for_good(self) -> None:
        """Also takes what a compaction that is under way sets free."""
        while shutil.disk_usage(self.path).free > 0:
            self.fill()
            time.sleep(0.5)

    def give_room(self) -> None:
        (self.path / "ballast").unlink()

"""The Debian package's scripts, on a scratch root, with stand-ins for the commands that change a system."""

import shutil
import stat
import subprocess
import tempfile
import unittest
from pathlib import Path

import reference

SCRIPTS = reference.ROOT / "packaging/debian"


class Key(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.key_file = self.root / "etc/nearjoin/key.env"
        self.commands = self.root / "bin"
        self.commands.mkdir()
        (self.root / "var/lib/nearjoin").mkdir(parents=True)
        for name in ("chmod", "install", "mv", "od", "rm", "rmdir", "tr"):
            (self.commands / name).symlink_to(shutil.which(name))
        for name in ("adduser", "chgrp", "deb-systemd-helper"):
            (self.commands / name).write_text(f'#!/bin/sh\necho {name} "$@" >>"$DPKG_ROOT/calls"\n')
            (self.commands / name).chmod(0o755)

    def run_script(self, name, *arguments):
        environment = {"PATH": str(self.commands), "DPKG_ROOT": str(self.root)}
        command = ["/bin/sh", SCRIPTS / name, *arguments]
        return subprocess.check_output(command, env=environment, stderr=subprocess.STDOUT, text=True)

    def test_a_first_installation_makes_one_that_others_cannot_read(self):
        said = self.run_script("postinst", "configure", "")
        line = self.key_file.read_text()
        self.assertRegex(line, r"\ANEARJOIN_API_KEY=[0-9a-f]{64}\n\Z")
        self.assertNotIn(line[-65:-1], said)
        self.assertEqual(stat.S_IMODE(self.key_file.stat().st_mode), 0o640)
        self.assertIn(f"chgrp nearjoin {self.key_file}", (self.root / "calls").read_text())
        self.assertIn("EnvironmentFile=-/etc/nearjoin/key.env\n", (SCRIPTS / "nearjoin.service").read_text())

    def test_an_upgrade_makes_none(self):
        self.run_script("postinst", "configure", "0.1.0")
        self.run_script("postinst", "abort-remove")
        self.assertFalse(self.key_file.exists())

    def test_it_lasts_until_a_purge(self):
        self.run_script("postinst", "configure", "")
        first = self.key_file.read_text()
        self.run_script("postinst", "configure", "")
        self.run_script("postrm", "remove")
        self.run_script("postinst", "configure", "0.1.0")
        self.assertEqual(self.key_file.read_text(), first)
        self.run_script("postrm", "purge")
        self.assertFalse(self.key_file.parent.exists())
        self.run_script("postinst", "configure", "")
        self.assertNotEqual(self.key_file.read_text(), first)

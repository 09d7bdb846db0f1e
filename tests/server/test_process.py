"""Starting, stopping and crashing."""

import http.client
import signal
import subprocess
from pathlib import Path

from harness import ENVIRONMENT, PATIENCE, PROGRAMS, ApiTest, C, wait_for


class Starting(ApiTest):
    def run_server(self, *flags, **variables):
        command = [PROGRAMS / "nearjoind", *flags]
        return subprocess.run(
            command,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            env=ENVIRONMENT | variables,
            cwd=self.server.data.parent,
        )

    def test_a_failure_is_one_line(self):
        for flags, cause in (
            (["--listen", "127.0.0.1:0"], "in use"),  # ./data is the running server's
            (["--data", "other", "--listen", f"127.0.0.1:{self.server.port}"], "Address already in use"),
            (["--data", "log/below", "--listen", "127.0.0.1:0"], "log/below"),
            (["--listen", "0.0.0.0:0"], "--no-auth"),
            (["--listen", "7411"], "HOST:PORT"),
            (["--listen", "127.0.0.1:65536"], "HOST:PORT"),
            (["--memory", "plenty"], "--memory"),
            (["--memory", "15MiB"], "at least 16MiB"),
            (["--threads", "0"], "--threads"),
            (["--bogus"], "--bogus"),
            (["--api-key", ""], "--api-key: it is empty"),
            (["--read-key", ""], "--read-key: it is empty"),
            (["--api-key", "s3cret\n"], "printable ASCII"),
            (["--api-key", "s3cret", "--read-key", "s3cret"], "must differ"),
            (["--api-key", "s3cret", "--api-key", "s3cret2"], "--api-key"),
            (["--api-key", "my", "s3cret"], "belongs to no flag"),
            (["--apikey", "s3cret"], "--apikey is not a flag"),
            (["--apikey=s3cret"], "--apikey is not a flag"),
            (["--memory", "--api-key=s3cret"], "--memory: its value is missing"),
            (["--tls-cert", "log"], "--tls-key"),
            (["--tls-cert", "absent", "--tls-key", "log"], "No such file"),
            (["--tls-cert", "log", "--tls-key", "log"], "not a PEM certificate"),
        ):
            with self.subTest(flags):
                done = self.run_server(*flags)
                self.assertEqual((done.returncode, done.stderr.count("\n")), (1, 1), done.stderr)
                self.assertIn(cause, done.stderr)
                self.assertNotIn("s3cret", done.stderr)

    def test_keys_in_the_environment(self):
        done = self.run_server("--help", NEARJOIN_API_KEY="s3cret", NEARJOIN_READ_KEY="s3cret2")
        self.assertIn("--api-key", done.stdout)
        self.assertNotIn("s3cret", done.stdout)
        self.assertIn("it is empty", self.run_server(NEARJOIN_API_KEY="").stderr)
        server = self.start_server(key="s3cret", env=ENVIRONMENT | {"NEARJOIN_API_KEY": "s3cret"})
        server.get(C, headers={}).error(401, "unauthorized")

    def test_version(self):
        done, version = self.run_server("--version"), self.server.get("/v1/health").json()["version"]
        self.assertEqual((done.returncode, done.stdout), (0, f"nearjoind {version}\n"))

    def test_flags_come_from_the_environment(self):
        server = self.start_server(env=ENVIRONMENT | {"NEARJOIN_MAX_BODY": "1KiB"})
        self.assertIn("1024", server.post(f"{C}/records", "0\n" * 513).error(413, "too_large")["message"])

    def test_the_default_memory_heeds_every_limit_of_the_cgroups(self):
        """The server gets a mount namespace, in which files of the test's own describe its cgroups."""
        if subprocess.run(["unshare", "-rm", "true"], capture_output=True, check=False).returncode != 0:
            self.skipTest("this user may not make namespaces")
        folder = self.server.data.parent
        (folder / "groups/parent/own").mkdir(parents=True)
        (folder / "membership").write_text("0::/parent/own\n")
        mounts = 'mount --bind "$0/groups" /sys/fs/cgroup && mount --bind "$0/membership" /proc/$$/cgroup'
        self.server.command[:0] = "unshare", "-rm", "sh", "-c", f'{mounts} && exec "$@"', folder
        files = "parent/own/memory.high", "parent/memory.high", "parent/memory.max"
        for tightest, mebibytes in zip(files, (200, 300, 400), strict=True):
            for name in files:
                Path(folder, "groups", name).write_text(f"{mebibytes << 20 if name == tightest else 'max'}\n")
            self.server.stop()
            self.server.start()
            self.assertEqual(self.server.get(f"{C}/ranges").json()["memory"]["budget"], mebibytes << 19)


class Stopping(ApiTest):
    def test_sighup_stops_nothing(self):
        self.server.process.send_signal(signal.SIGHUP)
        wait_for(lambda: "SIGHUP" in self.server.log())
        self.server.get(C).ok()

    def test_sigterm_ends_every_kind_of_connection(self):
        _, unread = self.start_endless_stream()
        self.server.call("PUT", f"{C}2", {"radius": 0}).ok()
        waiter = self.wire().send_head("GET", f"{C}2/changes?wait=1000")
        upload = self.wire().send_head("POST", f"{C}/records", "Content-Length: 3", "Expect: 100-continue")
        self.assertIn(b"100 Continue", upload.socket.recv(100))
        idle = self.wire()
        idle.send_head("GET", "/v1/health").reply().ok()

        self.server.process.terminate()
        self.assertEqual(idle.rest(), b"")
        upload.socket.sendall(b"ff\n")
        self.assertEqual(upload.reply().json()["stored"], 1)
        interrupted = waiter.reply()
        interrupted.error(503, "overloaded")
        self.assertEqual(interrupted.headers["Retry-After"], "1")
        self.assertEqual(self.server.process.wait(PATIENCE), 0)
        with self.assertRaises(http.client.IncompleteRead):
            unread.read()
        self.server.start()
        self.assertEqual(self.record_count(), 20_001)

    def test_sigint_resets_a_stream_that_has_no_chunks(self):
        _, response = self.start_endless_stream(version="1.0")
        self.server.process.send_signal(signal.SIGINT)
        with self.assertRaises(ConnectionResetError):
            while response.read(1 << 20):
                pass
        self.assertEqual(self.server.process.wait(PATIENCE), 0)

    def test_what_was_acknowledged_survives_a_kill(self):
        self.store("0 a\n7 b\n3f c\nff00 gone\n")
        self.server.call("DELETE", f"{C}/records/gone").ok()
        cursor = self.server.get(f"{C}/changes").json()["cursor"]
        paths = [C, f"{C}/records", f"{C}/pairs", f"{C}/groups"]
        before = [self.server.get(path).rows() for path in paths]
        self.server.kill()
        self.server.start()
        self.assertEqual([self.server.get(path).rows() for path in paths], before)
        self.store("7f d\n")
        changes = self.server.get(f"{C}/changes", after=cursor).json()["changes"]
        self.assertEqual(changes, [{"op": "pair", "a": "c", "b": "d", "distance": 1}])

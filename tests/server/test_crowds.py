"""Many connections and requests at once stay within --memory, and temporary files within --max-temporary."""

import gzip
import json
import re
import resource
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import ApiTest, C, as_lines, random_codes, wait_for

MIB = 1 << 20


class Memory(ApiTest):
    flags = ("--memory", "32MiB")

    def assert_within_budget(self) -> None:
        process = Path(f"/proc/{self.server.process.pid}")
        if not re.search("lib[at]san", (process / "maps").read_text()):  # they keep freed memory
            (peak,) = re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())
            self.assertLess(int(peak) << 10, (32 + 128) * MIB)

    def test_connections_that_stop_halfway(self) -> None:
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        body = b"\n" * 200_000
        uploads = [
            self.wire().send_head("POST", f"{C}/records", f"Content-Length: {len(body) + 2}")
            for _ in range(min(1000, most // 10))
        ]
        for upload in uploads:
            upload.socket.sendall(body)
        for upload in uploads:
            upload.socket.sendall(b"f\n")
        self.assertEqual({upload.reply().json()["stored"] for upload in uploads}, {1})
        self.assert_within_budget()

    def test_long_rows_take_turns(self) -> None:
        body = json.dumps({"value": "0", "meta": {"text": "x" * 2 * MIB}}).encode()

        def store(number: int) -> int:
            return int(self.store(b'{"id":"%d",' % (number % 4) + body[1:], results="none")["failed"])

        with ThreadPoolExecutor(100) as pool:
            self.assertEqual(set(pool.map(store, range(100))), {0})
        self.assert_within_budget()

    def test_a_row_that_can_never_fit_is_refused(self) -> None:
        refusal = self.server.post("/v1/dedup", ["x" * 8 * MIB], metric="osa", radius=1)
        self.assertIn("raise --memory", refusal.error(503, "overloaded")["message"])
        self.assert_within_budget()

    def test_stalled_streams_hold_up_only_other_long_work(self) -> None:
        self.store("0\n" * 20_000, results="none")
        streams = [self.wire().send_head("GET", f"{C}/pairs") for _ in range(100)]
        self.assertEqual(self.store("ffff a\n")["stored"], 1)
        self.assertEqual(self.server.get(f"{C}/search", value="ffff").json()["total"], 1)
        last = self.wire().send_head("GET", f"{C}/records")
        for stream in streams:
            stream.socket.close()
        self.assertEqual(len(last.reply().rows()), 20_001)
        self.assert_within_budget()


class TemporaryFiles(ApiTest):
    flags = ("--max-temporary", "10MiB")

    def test_a_body_past_the_limit_as_sent_or_unpacked(self) -> None:
        body = b"\n" * 12 * MIB
        for sent, headers in ((body, {}), (gzip.compress(body), {"Content-Encoding": "gzip"})):
            refusal = self.server.post(f"{C}/records", sent, headers=headers).error(413, "too_large")
            self.assertIn("--max-temporary", refusal["message"])

    def test_bodies_share_the_limit(self) -> None:
        body = b"\n" * 8 * MIB
        first = self.wire().send_head("POST", f"{C}/records", f"Content-Length: {len(body) + 1}")
        first.socket.sendall(body)
        files = Path(f"/proc/{self.server.process.pid}/fd")
        wait_for(
            lambda: any("scratch" in str(f.resolve()) and f.stat().st_size > 6 * MIB for f in files.iterdir())
        )
        refusal = self.server.post(f"{C}/records", body).error(503, "overloaded")
        self.assertIn("--max-temporary", refusal["message"])
        first.socket.sendall(b"\n")
        first.reply().ok()
        self.server.post(f"{C}/records", body).ok()

    def rows_with_large_results(self) -> bytes:
        """Returns rows whose results take 30 MiB."""
        self.store([{"id": "large", "value": "0", "meta": {"text": "x" * 100_000}}])
        return b"0\n" * 300

    def test_the_results_of_a_store_are_streamed(self) -> None:
        answer = self.store(self.rows_with_large_results(), include="meta", limit=1)
        self.assertEqual((answer["stored"], answer["matched"], answer["errors"]), (300, 300, []))
        self.assertEqual(
            [len(each["matches"][0]["meta"]["text"]) for each in answer["results"]], [100_000] * 300
        )

    def test_a_client_that_does_not_read_them_holds_up_no_writer(self) -> None:
        body = self.rows_with_large_results()
        stalled = self.wire().send_head(
            "POST", f"{C}/records?include=meta&limit=1", f"Content-Length: {len(body)}"
        )
        stalled.socket.sendall(body)
        with stalled.response() as response:
            self.assertEqual(self.store(as_lines(random_codes(5, 64)))["stored"], 5)
            self.assertEqual(json.load(response)["stored"], 300)

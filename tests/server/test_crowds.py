"""Many connections and requests at once stay within --memory, and temporary files within --max-temporary."""

import gzip
import json
import random
import resource
import select
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import ApiTest, C, as_lines, peak_bytes, random_codes, wait_for

MIB = 1 << 20


def random_text(words: int, seed: int = 1) -> str:
    return random.Random(seed).randbytes(3 * words).hex(" ", 3)


class Memory(ApiTest):
    flags = ("--memory", "32MiB")

    def assert_within_budget(self) -> None:
        self.assertLess(peak_bytes(self.server.process), (32 + 128) * MIB)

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

    def test_deletes_of_long_texts_take_turns(self) -> None:
        paths, text = [f"{C}{number}" for number in range(8)], random_text(250_000)
        for path in paths:
            self.server.call("PUT", path, {"metric": "jaccard", "tokens": "words:5", "similarity": 0.8}).ok()
            self.server.post(f"{path}/records", [{"id": "a", "value": text}]).ok()
        with ThreadPoolExecutor(len(paths)) as pool:
            replies = pool.map(lambda path: self.server.call("DELETE", f"{path}/record", id="a"), paths)
        self.assertEqual([reply.status for reply in replies], [204] * len(paths))
        self.assert_within_budget()

    def test_near_copies_of_a_long_text(self) -> None:
        path, text = f"{C}2", random_text(330_000)
        self.server.call("PUT", path, {"metric": "jaccard", "tokens": "words:5", "similarity": 0.8}).ok()
        for number in range(8):
            answer = self.server.post(f"{path}/records", [f"{number} {text}"]).json()
            self.assertEqual(answer["matched"], min(number, 1))
        self.assert_within_budget()

    def test_writers_that_share_commits_wait_for_memory_alone(self) -> None:
        path, texts = f"{C}2", [random_text(100_000, seed) for seed in range(6)]
        self.server.call("PUT", path, {"metric": "jaccard", "tokens": "words:5", "similarity": 0.8}).ok()
        self.server.post(f"{path}/records", [{"id": str(i), "value": v} for i, v in enumerate(texts)]).ok()

        def replace(number: int) -> int:
            answer = self.server.post(f"{path}/records", [{"id": str(number), "value": "short"}]).json()
            return int(answer["replaced"])

        with ThreadPoolExecutor(12) as pool:
            self.assertEqual(list(pool.map(replace, range(12))), [1] * 6 + [0] * 6)
        self.assertEqual(self.server.get(path).json()["records"], 12)

    def test_joins_of_text_do_not_wait_for_each_other_in_a_circle(self) -> None:
        server = self.start_server("--memory", "16MiB", "--timeout", "20")
        texts = [random_text(12, seed) for seed in range(5_000)]

        def join(_: int) -> int:
            body = texts + texts[:10]
            return len(
                server.post("/v1/join", body, metric="jaccard", tokens="chars:3", similarity=0.8).rows()
            )

        with ThreadPoolExecutor(6) as pool:
            self.assertEqual(list(pool.map(join, range(6))), [10] * 6)

    def test_stalled_exports_hold_up_no_other_work(self) -> None:
        server, other = self.start_server(*self.flags, "--timeout", "20"), f"{C}2"
        self.server = server
        server.call("PUT", other, {"radius": 3}).ok()
        for number in range(5):
            self.store([{"id": str(number), "value": "0", "meta": {"text": "x" * 3_000_000}}], results="none")
        server.post(f"{other}/records", [{"id": "small", "value": "0"}]).ok()
        streams = [self.wire().send_head("GET", f"{C}/records").socket for _ in range(12)]
        wait_for(lambda: select.select(streams, [], [], 1)[0])
        self.assertEqual(len(server.get(f"{other}/records").rows()), 1)
        self.assertEqual(server.get(f"{other}/groups").rows(), [])
        meta = {"text": "x" * 600_000}
        server.post(f"{other}/records", [{"id": "large", "value": "ffff", "meta": meta}]).ok()
        self.assertEqual(server.get(f"{other}/record", id="large").json()["meta"], meta)
        self.assertNotIn("stalled", server.log())
        self.assert_within_budget()

    def test_a_row_that_can_never_fit_is_refused(self) -> None:
        refusal = self.server.post("/v1/dedup", ["x" * 8 * MIB], metric="osa", radius=1)
        self.assertIn("raise --memory", refusal.error(413, "too_large")["message"])
        self.assertNotIn("Retry-After", refusal.headers)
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

"""Several nodes are one database, which answers as a single server does."""

import gzip
import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from harness import C, Server, as_lines, brute_force, pairs_in, random_codes, wait_for
from nodes import ClusterTest, answered, metric

RECORDS = f"{C}/records"


def key(text):
    return {"Idempotency-Key": text}


class Answers(ClusterTest):
    def test_every_node_answers_as_a_single_server_does(self):
        single = Server(self.folder(), ())
        single.start()
        self.addCleanup(single.stop)
        names = "/v1/collections/names"
        words = [f"{a}{b}{c}n" for a in "abc" for b in "aeiou" for c in "lmr"]
        people = [{"id": i, "value": word, "meta": {"odd": i % 2}} for i, word in enumerate(words)]
        single.call("PUT", C, {"radius": 3}).ok()
        writes = [
            ("PUT", names, {"metric": "osa", "radius": 1}, {}),
            ("POST", RECORDS, as_lines(random_codes(5000, 24)), {"results": "all"}),
            ("POST", f"{names}/records", people, {"include": "value,meta"}),
            ("POST", RECORDS, as_lines(random_codes(300, 24, 2)), {"on_match": "skip"}),
            ("POST", f"{C}/links", "a,b\n1,2\n3,new\n", {"format": "csv"}),
            ("DELETE", f"{C}/links", None, {"a": "1", "b": "2"}),
            ("POST", f"{C}/deletions", [str(i) for i in range(0, 5000, 7)], {}),
            ("POST", f"{names}/deletions", None, {"filter": '{"odd": 1}'}),
            ("DELETE", f"{C}/records/8", None, {}),
            ("DELETE", f"{C}/records/8", None, {}),
            ("PUT", names, {"metric": "osa", "radius": 1, "algorithm": "naive"}, {}),
            ("PUT", names, {"radius": 1}, {}),
            ("POST", RECORDS, "not a hash\n", {}),
            ("POST", "/v1/collections/absent/records", "0\n", {}),
        ]
        for turn, (method, path, body, parameters) in enumerate(writes):
            ours, theirs = (s.call(method, path, body, **parameters) for s in (self.nodes[turn % 3], single))
            self.assertEqual((ours.status, ours.body), (theirs.status, theirs.body), (method, path))
        for node in self.nodes:
            for path in (
                f"{c}{verb}" for c in (C, names) for verb in ("", "/records", "/pairs", "/groups", "/links")
            ):
                self.assertEqual(node.get(path).ok().body, single.get(path).body, path)
            self.assertEqual(node.get("/v1/collections").body, single.get("/v1/collections").body)
            feeds = [s.get(f"{C}/changes", limit=100_000).json()["changes"] for s in (node, single)]
            self.assertEqual(*feeds)

    def test_a_collection_that_is_made_again_is_another(self):
        for turn in range(6):
            one, two, three = (self.nodes[(turn + i) % 3] for i in range(3))
            one.post(RECORDS, "0 old\n").ok()
            cursor = two.get(f"{C}/changes").json()["cursor"]
            three.call("DELETE", C).ok()
            one.get(C).error(404, "not_found")
            self.assertEqual(two.call("PUT", C, {"radius": turn}).status, 201)
            self.assertEqual(three.get(C).json()["records"], 0)
            one.get(f"{C}/changes", after=cursor).error(410, "cursor_expired")

    def test_a_cursor_works_on_any_node_even_for_a_local_read(self):
        cursor = ""
        for i in range(30):
            self.nodes[0].post(RECORDS, f"0 b{i}\n").ok()
            cursor = self.nodes[0].get(f"{C}/changes", after=cursor).json()["cursor"]
            page = self.nodes[1].get(f"{C}/changes", after=cursor, consistency="local").json()
            self.assertEqual((page["changes"], page["cursor"]), ([], cursor))
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(self.nodes[2].get, f"{C}/changes", after=cursor, wait=100, limit=1)
            self.nodes[1].call("DELETE", f"{RECORDS}/b0").ok()
            self.assertEqual(waiting.result().json()["changes"], [{"op": "remove", "id": "b0"}])

    def test_records_expire_on_every_node_though_the_sequencer_dies(self):
        self.nodes[0].post(RECORDS, "0 brief\n", ttl=1).ok()
        self.nodes[0].post(RECORDS, "1 lasting\n").ok()
        self.nodes[0].kill()
        time.sleep(1.6)  # a record is overdue at most half a second after its time
        for node in self.nodes[1:]:
            self.assertEqual(
                [row["id"] for row in answered(lambda n=node: n.get(RECORDS)).rows()], ["lasting"]
            )

    def test_a_row_may_be_larger_than_a_request_to_etcd(self):
        row = {"id": "large", "value": "0", "meta": {"text": "".join(f"{i} " for i in range(900_000))}}
        self.nodes[1].call(
            "POST", RECORDS, gzip.compress(json.dumps([row]).encode()), {"Content-Encoding": "gzip"}
        ).ok()
        self.assertEqual(self.nodes[2].get(f"{RECORDS}/large").json()["meta"], row["meta"])


class Keys(ClusterTest):
    def test_each_kind_of_write_takes_effect_once(self):
        rows = [{"value": "f0", "meta": {"n": 1}}, {"id": "a", "value": "f1", "meta": {"n": 2}}]
        other = "/v1/collections/other"
        writes = [
            ("POST", f"{RECORDS}?results=all&include=value,meta", rows),
            ("POST", f"{RECORDS}?on_match=skip", ["f3"]),
            ("POST", f"{C}/links?format=csv", "a,b\na,b\na,c\n"),
            ("DELETE", f"{C}/links?a=a&b=b", None),
            ("DELETE", f"{RECORDS}/b", None),
            ("POST", f"{C}/deletions?filter=%7B%22n%22:1%7D", None),
            ("POST", f"{C}/deletions", ["a", "unknown"]),
            ("DELETE", f"{RECORDS}/d", None),
            ("PUT", C, {"radius": 3, "ttl": 5000}),
            ("PUT", other, {"radius": 1}),
            ("DELETE", other, None),
        ]
        first = [self.nodes[1].call(*write, key(f"k{i}")) for i, write in enumerate(writes)]
        self.assertEqual(
            [reply.status for reply in first], [200, 200, 200, 204, 204, 200, 200, 404, 200, 201, 204]
        )

        # Now each of them would change something, if it ran again.
        self.nodes[2].call("PUT", C, {"radius": 3}).ok()
        self.nodes[2].call("PUT", other, {"radius": 1}).ok()
        self.nodes[2].post(
            RECORDS, [{"id": name, "value": "ff00ff00", "meta": {"n": 1}} for name in "abcd"]
        ).ok()
        self.nodes[2].post(f"{C}/links", "a,b\na,b\n", format="csv").ok()
        paths = ("/v1/collections", RECORDS, f"{C}/links")
        before = [self.nodes[2].get(path).body for path in paths]
        self.nodes[0].kill()
        for i, write in enumerate(writes):
            again = self.nodes[1 + i % 2].call(*write, key(f"k{i}"))
            self.assertEqual(again.status, first[i].status, write)
            if write[0] != "PUT":
                self.assertEqual(again.body, first[i].body, write)
        self.assertEqual([self.nodes[2].get(path).body for path in paths], before)

    def test_a_repeat_reads_its_numbers_as_the_first_try_did(self):
        prices = "/v1/collections/prices"
        self.nodes[0].call("PUT", prices, {"metric": "numeric", "radius": 0}).ok()
        write = "POST", f"{prices}/records?on_error=skip", ["1,234", "7"], key("k")
        first = self.nodes[0].call(*write).json()
        self.nodes[1].post(f"{prices}/records", ["2,5"]).ok()
        self.assertEqual(self.nodes[2].call(*write).json(), first)
        for node in self.nodes:
            node.get(f"{prices}/search", value="1,234").error(400, "bad_value")

    def test_a_key_serves_one_request(self):
        self.nodes[0].call("POST", RECORDS, "0\n", key("k")).ok()
        self.nodes[1].call("POST", RECORDS, "1\n", key("k")).error(409, "conflict")
        self.nodes[1].call("POST", f"{RECORDS}?ttl=9", "0\n", key("k")).error(409, "conflict")
        self.assertIn("255", self.nodes[1].call("POST", RECORDS, "0\n", key("k" * 256)).complaint())

    def test_tries_that_run_side_by_side_count_once(self):
        with ThreadPoolExecutor(12) as pool:
            replies = list(
                pool.map(
                    lambda i: self.nodes[i % 3].call("POST", f"{RECORDS}?results=all", "0\n", key("k")),
                    range(24),
                )
            )
        self.assertEqual(len({reply.ok().body for reply in replies}), 1)
        self.assertEqual(self.nodes[0].get(C).json()["records"], 1)

    def test_an_upload_that_is_cut_goes_on_where_it_ended(self):
        count = 600_000
        body = "".join(f"{code:016x}\n" for code in random_codes(count, 64))
        send = partial(self.nodes[1].call, "POST", f"{RECORDS}?results=none", body, key("k"))
        with ThreadPoolExecutor() as pool:
            cut = pool.submit(send)
            wait_for(lambda: self.nodes[0].get(C, consistency="local").json()["records"] > 0)
            self.nodes[0].kill()
            cut.result().error(503, "outcome_unknown")
        done = self.nodes[2].get(C).json()["records"]
        self.assertLess(done, count)
        self.assertEqual(send().json()["stored"], count)
        self.assertEqual(self.nodes[2].get(C).json()["records"], count)

    def test_results_that_were_too_long_to_keep_are_counted(self):
        send = partial(
            self.nodes[1].call, "POST", f"{RECORDS}?results=all", as_lines(random_codes(30_000, 64)), key("k")
        )
        self.assertNotIn("results_omitted", send().json())
        again = send().json()
        self.assertEqual((again["stored"], again["results_omitted"], again["results"]), (30_000, 30_000, []))


class Failures(ClusterTest):
    def test_a_sequencer_that_wakes_up_deposed_decides_nothing_from_old_data(self):
        old, new = self.nodes[:2]
        old.post(RECORDS, "ffff first\n").ok()
        old.process.send_signal(signal.SIGSTOP)
        wait_for(lambda: new.call("POST", RECORDS, "0 new\n", key("k")).status == 200)
        old.process.send_signal(signal.SIGCONT)
        self.assertEqual(old.post(RECORDS, "1 late\n", on_match="skip").json()["skipped"], 1)
        self.assertEqual(metric(new, "failovers_total"), 1)

    def test_a_proxy_that_fails_after_passing_a_write_on_does_not_double_it(self):
        class Proxy(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                onward = HTTPConnection("127.0.0.1", sequencer.port)
                onward.request("POST", self.path, body, dict(self.headers))
                onward.getresponse().read()
                onward.close()
                self.send_error(503)

        proxy = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Proxy))
        Thread(target=proxy.serve_forever, daemon=True).start()
        self.addCleanup(proxy.shutdown)
        sequencer = self.start_node("--advertise", f"http://127.0.0.1:{proxy.server_port}")
        path = "/v1/collections/proxied"
        answered(lambda: sequencer.call("PUT", path, {"radius": 1})).ok()
        self.nodes[0].post(f"{path}/records", "0\n").error(503, "outcome_unknown")
        self.assertEqual(self.nodes[0].get(path).json()["records"], 1)

    def test_without_etcd_only_local_reads_go_on(self):
        node, codes = self.nodes[1], random_codes(200, 12)
        node.post(RECORDS, as_lines(codes)).ok()
        node.get(C).ok()
        self.etcd.kill()
        with ThreadPoolExecutor() as pool:
            calls = [pool.submit(each.post, RECORDS, "0 lost\n") for each in self.nodes] + [
                pool.submit(node.get, C)
            ]
        for call in calls:
            call.result().error(503, "unavailable")
            self.assertEqual(call.result().headers["Retry-After"], "1")
        self.assertEqual(metric(node, "etcd_reachable"), 0)
        node.kill()
        node.start()
        self.assertEqual(node.get(C, consistency="local").status, 200)

        self.etcd.start()
        answered(lambda: node.post(RECORDS, as_lines(codes))).ok()
        self.assertEqual(pairs_in(answered(lambda: node.get(f"{C}/pairs")).rows()), brute_force(codes, 3))

    def test_all_nodes_may_die_at_once(self):
        codes = random_codes(300, 12)
        self.nodes[2].post(RECORDS, as_lines(codes)).ok()
        for process in (*self.nodes, self.etcd):
            process.kill()
        self.etcd.start()
        self.nodes[1].start()
        self.assertEqual(
            pairs_in(answered(lambda: self.nodes[1].get(f"{C}/pairs")).rows()), brute_force(codes, 3)
        )

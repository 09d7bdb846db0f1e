"""The same tests run on an embedded database and on a server's."""

import gzip
import lzma
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import nearjoin
import numpy
import pandas
from support import ROOT, Case, hashes, pairs_within


class EitherWay(Case if TYPE_CHECKING else object):
    db: nearjoin.Database

    def test_records(self) -> None:
        names = self.db.create(
            "names", metric="osa", radius=1, ignore=["case"], synonyms={"bob": "robert"}, ttl=999
        )
        frame = pandas.DataFrame(
            {"id": ["a/b?", "2", "3"], "name": ["Form", "from", "Bob"], "year": [2020, 2021, None]}
        )
        answer = names.add(frame, value_field="name")
        self.assertEqual((answer["stored"], answer["results"][0]["matches"]), (3, [("a/b?", 1)]))
        self.assertEqual(
            (len(names), list(self.db), "names" in self.db, 2 in names, "x" in names),
            (3, ["names"], True, True, False),
        )
        self.assertEqual(names.get("a/b?")["meta"], {"year": 2020})
        self.assertEqual([record["id"] for record in names.records(filter={"year": {"gte": 2021}})], ["2"])
        found = names.search("form", limit=1, include=["value"])
        self.assertEqual((found, found.total, found[0].value), ([("a/b?", 0)], 2, "Form"))
        self.assertEqual((names.search(id=2), names.search("x" * 50_000)), ([("a/b?", 1)], []))
        self.assertEqual(names.search_many(["robert", None, "none such"]), [[("3", 0)], [], []])
        self.assertEqual((names.groups(), names.changes()["changes"][0]["op"]), ([["a/b?", "2"]], "pair"))
        self.assertEqual(nearjoin.dedup(["bob", "Robert"], like=names), ["bob"])
        self.assertEqual(
            (names.delete("a/b?"), names.delete([3, 4]), names.delete(filter={"year": 2021})), (1, 1, 1)
        )
        self.db.drop("names")
        with self.refused("not_found", "create()"):
            self.db["names"]

    def test_hashes_agree_with_brute_force(self) -> None:
        codes, photos = hashes(300), self.db.create("photos", radius=3)
        photos.add(dict(enumerate(codes)))
        pairs = photos.pairs(into="pandas").astype(int)
        self.assertEqual(sorted(pairs.itertuples(index=False, name=None)), pairs_within(codes, 3))
        totals = [sum((code ^ other).bit_count() <= 3 for other in codes) for code in codes]
        self.assertEqual(
            [found.total for found in photos.search_many(numpy.array(codes, dtype="uint64"))], totals
        )
        with ThreadPoolExecutor(4) as threads:
            self.assertEqual([found.total for found in threads.map(photos.search, codes)], totals)
        self.db.create("others", radius=3).add({"x": codes[0]})
        self.assertEqual(len(photos.pairs("others")), totals[0])
        self.assertIn("chosen", photos.plan())
        self.assertIn("ranges", photos.ranges())

    def test_ids_to_delete_come_from_a_column(self) -> None:
        names = self.db.create("names", metric="equal")
        frame = pandas.DataFrame({"id": [1.0, 2.0], "value": ["a", "b"]})
        names.add(frame)
        with self.refused("bad_request", "not a whole frame"):
            names.delete(frame)
        self.assertEqual(names.delete(frame["id"]), 2)

    def test_rules_and_sets(self) -> None:
        people = self.db.create("people", rule={"field": "name", "metric": "osa", "radius": 1})
        people.add({"x": {"name": "Jon", "city": "Leeds"}})
        self.assertTrue(people.search({"name": "John"}, explain=True)[0].fields[0]["held"])
        self.assertEqual(people.search(pandas.Series({"name": "John"}))[0].id, "x")
        tags = self.db.create("tags", metric="jaccard", similarity=0.5)
        tags.add({"x": {"a", "b"}})
        self.assertEqual(tags.search(["a"])[0].similarity, 0.5)

    def test_files_and_pictures(self) -> None:
        names, text = self.db.create("names", metric="osa", radius=1), b"id\tvalue\nx\tform\n"
        for name, content in (
            ("a.tsv", text),
            ("a.tsv.gz", gzip.compress(text)),
            ("a.tsv.xz", lzma.compress(text)),
        ):
            (self.folder / name).write_bytes(content)
            names.add(self.folder / name)
            self.assertEqual(names.delete("x"), 1)
        photos, picture = self.db.create("photos", metric="pdq"), ROOT / "docs/console.png"
        photos.add(picture)
        self.assertEqual(photos.search(picture), [(str(picture), 0)])

    def test_graph(self) -> None:
        nodes = self.db.create("nodes", metric="osa", radius=1)
        nodes.add({"a": "form", "b": "from", "c": "other"})
        self.assertEqual((nodes.link([("b", "c")]), list(nodes.links())), (1, [("b", "c")]))
        self.assertEqual(nodes.path("a", "c"), ["a", "b", "c"])
        self.assertEqual(nodes.neighbors("a", hops=2)["records"][-1], {"id": "c", "hops": 2})
        self.assertEqual(nodes.walk("a", steps=1, seed=1), ["a", "b"])
        self.assertIn("b", [record["id"] for record in nodes.related("a", steps=100)["records"]])
        self.assertEqual(len(nodes.repartition(sets=1, partitions=1)), len(nodes.partitions()))
        nodes.unlink("b", "c")
        self.assertIsNone(nodes.path("a", "c"))

    def test_backups(self) -> None:
        name = self.db.backup()["name"]
        self.assertEqual([backup["name"] for backup in self.db.backups()], [name])
        self.db.delete_backup(name)
        self.assertEqual(self.db.backups(), [])

    def test_mistakes(self) -> None:
        photos = self.db.create("photos", radius=3)
        with self.refused("bad_value", "position 1"):
            photos.add(["8f373714acfcf4d0", "not hex"])
        self.assertEqual(len(photos), 0)
        self.assertNotIn("⟦", photos.add(["not hex"], on_error="skip")["errors"][0]["message"])
        with self.refused("conflict"):
            self.db.create("photos", radius=4)
        with self.refused("bad_request", "did you mean 'limit'"):
            photos.search("8f", limt=1)
        with self.refused("bad_request"):
            self.db.create("a/b", radius=1)
        self.db.drop("photos")
        with self.refused("not_found"):
            photos.add(["8f373714acfcf4d0"] * 500_000)
        self.db.close()
        self.db.close()
        with self.refused("bad_request", "closed"):
            photos.search("8f")

    def test_an_export_keeps_how_its_values_were_read(self) -> None:
        clause = {"metric": "numeric", "radius": 0}
        for settings, value in (
            (clause, str),
            ({"rule": {"field": "price", **clause}}, lambda text: {"price": text}),
        ):
            for as_rows in list, pandas.DataFrame:
                first, second = (self.db.create(name, **settings) for name in ("first", "second"))
                first.add([{"value": value(text)} for text in ("17", "1,234")], decimal="comma")
                second.add(as_rows(first.records()))
                self.assertEqual(list(second.records()), list(first.records()))
                self.assertEqual(len(second.search(value("1.2340"))), 1)
                for name in "first", "second":
                    self.db.drop(name)

    def test_an_answer_can_be_left_unread(self) -> None:
        texts = self.db.create("texts", metric="equal")
        texts.add([{"value": str(number), "text": "x" * 10_000} for number in range(500)])
        records = texts.records()
        self.assertEqual((next(records)["value"], len(texts)), ("0", 500))
        self.db.close()


class Embedded(EitherWay, Case):
    def setUp(self) -> None:
        super().setUp()
        self.db = self.enterContext(nearjoin.open(self.folder / "data"))

    def test_a_folder_is_open_once_and_keeps_its_records(self) -> None:
        self.db.create("names", metric="equal").add({"x": "form"})
        with self.assertRaises(nearjoin.Error):
            nearjoin.open(self.folder / "data")
        self.db.close()
        self.assertEqual(nearjoin.open(self.folder / "data")["names"].search("form"), [("x", 0)])
        nearjoin.open(self.folder / "data").close()

    def test_closing_ends_other_threads_calls(self) -> None:
        names = self.db.create("names", metric="equal")

        def store() -> None:
            while True:
                names.add(["form"], results="none")

        with ThreadPoolExecutor() as threads:
            calls = [
                threads.submit(self.db.create("quiet", radius=1).changes, wait=1000),
                threads.submit(store),
            ]
            names.changes(wait=60)
            self.db.close()
            self.assertEqual([str(call.exception()) for call in calls], ["the database is closed"] * 2)


class Served(EitherWay, Case):
    def setUp(self) -> None:
        super().setUp()
        self.url = self.serve("--api-key", "a-key-for-the-tests")
        self.db = self.enterContext(nearjoin.connect(self.url, api_key="a-key-for-the-tests"))

    def test_failures_to_connect(self) -> None:
        with self.refused("unauthorized"):
            nearjoin.connect(self.url).collections()
        with self.refused("bad_request", "address"):
            nearjoin.connect("photos")
        with socket.create_server(("127.0.0.1", 0)) as silent, self.refused("timed_out"):
            nearjoin.connect(f"http://127.0.0.1:{silent.getsockname()[1]}", timeout=0.05).collections()
        self.db.collections()
        self.server.kill()
        self.server.wait()
        with self.refused("unreachable"):
            self.db.collections()


class Secured(Case):
    def test_only_a_trusted_certificate_will_do(self) -> None:
        key, certificate = str(self.folder / "key.pem"), str(self.folder / "certificate.pem")
        words = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run([*words.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
        url = self.serve("--tls-cert", certificate, "--tls-key", key)
        with nearjoin.connect(url, ca_file=certificate) as db:
            self.assertEqual(db.collections() + db.collections(), [])
            self.assertEqual(db.create("quiet", radius=1).changes(wait=1.5)["changes"], [])
        with self.refused("untrusted"):
            nearjoin.connect(url).collections()

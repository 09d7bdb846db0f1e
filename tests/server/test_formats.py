"""Each released format opens whole. A folder in tests/fixtures is never changed; a new format gets a new one,
written by `python3 test_formats.py FOLDER`. `old-text` was written by the server of format 1, with
`python3 test_formats.py FOLDER --old-text`."""

import json
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import reference
from harness import Server, maintain

FIXTURES = reference.ROOT / "tests/fixtures"

HASHES = [f"{(i // 3 * 0x9E3779B97F4A7C15 % 2**64) ^ i % 3:016x}" for i in range(12)]
NAMES = ["Müller", "Mueller", "MULLER", "form", "from", "farm", "東京都", "東京", "Bob Smith", "robert smith"]
TEXTS = [f"the {who} jumps over the lazy dog, {n} times" for who in ("fox", "Fox", "cat") for n in (1, 2, 3)]
TEXTS += ["long " * 200 + "text", "long " * 200 + "texts"]
COLLECTIONS = {
    f"hamming-{algorithm}": ({"radius": 2, "algorithm": algorithm}, HASHES)
    for algorithm in ("naive", "ball1", "ball2", "splitting", "anchors", "multi_index")
}
COLLECTIONS |= {
    f"levenshtein-{algorithm}": ({"metric": "levenshtein", "radius": 1, "algorithm": algorithm}, NAMES)
    for algorithm in ("naive", "ball1", "ball2", "splitting", "anchors", "subsequence")
}
COLLECTIONS |= {
    f"jaccard-{algorithm}": (
        {"metric": "jaccard", "similarity": 0.6, "algorithm": algorithm},
        [*TEXTS, [1, "a"]],
    )
    for algorithm in ("naive", "prefix", "splitting")
}
COLLECTIONS |= {
    "wide": ({"bits": 256, "radius": 8}, [code * 4 for code in HASHES]),
    "osa": (
        {"metric": "osa", "radius": 1, "ignore": ["case", "accents"], "synonyms": {"bob": "robert"}},
        NAMES,
    ),
    "indel": ({"metric": "indel", "radius": 2}, NAMES),
    "simhash": ({"metric": "simhash", "radius": 12, "tokens": "chars:3"}, TEXTS),
    "none": ({"metric": "none"}, NAMES),
}

# Values that the text rules of format 1 read otherwise than today's do.
OLD_TEXTS = [
    "Anna-Lena Roth",
    "Anna Lena Roth",
    "AnnaLena Roth",
    "C# dev",
    "C++ dev",
    "Nell's",
    "Nell\u2019s",
]
OLD_TEXTS += ["Cœur\u200b", "coeur", "12;57", "57;12", 3.14, "😀", "😀!", 'a "b"\\\n', ""]
EVERYTHING = {"ignore": ["case", "accents", "punctuation", "spaces"], "synonyms": {"dev": "developer"}}
OLD_COLLECTIONS = {
    "jaccard": ({"metric": "jaccard", "similarity": 1} | EVERYTHING, [*OLD_TEXTS, ["œ", 1], ["oe", "1"]]),
    "levenshtein": ({"metric": "levenshtein", "radius": 0}, OLD_TEXTS),
    "osa": ({"metric": "osa", "radius": 0} | EVERYTHING, OLD_TEXTS),
    "simhash": ({"metric": "simhash", "radius": 0}, OLD_TEXTS),
}


def answers_of(server, name, cursor):
    c = f"/v1/collections/{name}"
    return {route: server.get(f"{c}/{route}").rows() for route in ("records", "pairs", "groups", "links")} | {
        "settings": server.get(c).json()["settings"],
        "neighbors": server.get(f"{c}/graph/neighbors", id="2", hops=3).json()["records"],
        "cursor": cursor,
        "changes": server.get(f"{c}/changes", after=cursor).json()["changes"],
    }


def write_fixture(folder, collections):
    """The first writes end in tables. The later ones, to half of the collections, end in the log."""
    server = Server(Path(tempfile.mkdtemp()), ())
    server.start()
    cursors = {}
    for name, (settings, values) in collections.items():
        c = f"/v1/collections/{name}"
        server.call("PUT", c, settings).ok()
        rows = [
            {"id": i, "value": value, "meta": {"n": i}} for i, value in enumerate([*values, values[0], None])
        ]
        server.post(f"{c}/records", rows).ok()
        server.post(f"{c}/links", "2 5\n5 stranger\n0 7\n").ok()
        cursors[name] = server.get(f"{c}/changes", limit=2).json()["cursor"]
        server.post(f"{c}/deletions", ["0"]).ok()
        server.post(f"{c}/graph/partitions", {"sets": 2, "partitions": 2}).ok()
    server.stop()
    server.start()
    for name, (_, values) in list(collections.items())[::2]:
        server.post(f"/v1/collections/{name}/deletions", ["4"]).ok()
        server.post(
            f"/v1/collections/{name}/records", [{"id": 5, "value": values[1]}, {"value": values[2]}]
        ).ok()
    server.kill()
    shutil.copytree(
        server.data, folder / "data", ignore=shutil.ignore_patterns("nearjoin-scratch", "OPTIONS-*")
    )
    server.start()
    lines = [json.dumps({"name": name} | answers_of(server, name, cursors[name])) for name in collections]
    (folder / "answers.ndjson").write_text("\n".join(lines) + "\n")
    server.stop()


class Formats(unittest.TestCase):
    def test_every_fixture_is_sound_answers_as_it_did_and_takes_writes(self):
        fixtures = sorted(FIXTURES.glob("format-*"))
        self.assertTrue(fixtures)
        for fixture in fixtures:
            server = Server(Path(self.enterContext(tempfile.TemporaryDirectory())), ())
            shutil.copytree(fixture / "data", server.data)
            checked = maintain(server.data, "--check")
            self.assertEqual(checked.returncode, 0, checked.stdout + checked.stderr)
            server.start()
            self.addCleanup(server.stop)
            for expected in map(json.loads, (fixture / "answers.ndjson").read_text().splitlines()):
                with self.subTest(fixture=fixture.name, collection=(name := expected.pop("name"))):
                    self.assertEqual(answers_of(server, name, expected["cursor"]), expected)
                    self.check_new_copies_match(server, name, expected["records"])

    def test_old_text_answers_as_a_fresh_load_would(self):
        for reindexed in (False, True):
            server = Server(Path(self.enterContext(tempfile.TemporaryDirectory())), ())
            shutil.copytree(FIXTURES / "old-text/data", server.data)
            done = maintain(server.data, "--reindex" if reindexed else "--check")
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
            server.start()
            self.addCleanup(server.stop)
            for old in map(json.loads, (FIXTURES / "old-text/answers.ndjson").read_text().splitlines()):
                with self.subTest(reindexed=reindexed, collection=old["name"]):
                    self.check_against_a_fresh_load(server, old)

    def check_against_a_fresh_load(self, server, old):
        c, fresh = f"/v1/collections/{old['name']}", f"/v1/collections/fresh-{old['name']}"
        server.call("PUT", fresh, old["settings"]).ok()
        server.post(f"{fresh}/records", old["records"]).ok()
        server.post(f"{fresh}/links", old["links"]).ok()
        for route in ("records", "links"):
            self.assertEqual(server.get(f"{c}/{route}").rows(), old[route])
        for route in ("pairs", "groups"):
            self.assertEqual(server.get(f"{c}/{route}").rows(), server.get(f"{fresh}/{route}").rows())
        self.assertNotEqual(server.get(f"{c}/pairs").rows(), old["pairs"])
        server.get(f"{c}/changes", after=old["cursor"]).error(410, "cursor_expired")
        self.assertEqual(server.post(f"{c}/records", old["records"]).json()["stored"], 0)

    def check_new_copies_match(self, server, name, records):
        """A value must still be parsed and keyed as it was when it was stored."""
        stored = [record for record in records if record["value"] is not None and name != "none"]
        copies = [{"value": record["value"]} for record in stored]
        results = server.post(f"/v1/collections/{name}/records", copies, limit=100).json()["results"]
        for record, result in zip(stored, results, strict=True):
            self.assertIn(
                (record["id"], 0), [(match["id"], match["distance"]) for match in result["matches"]]
            )


if __name__ == "__main__":
    write_fixture(Path(sys.argv[1]), OLD_COLLECTIONS if "--old-text" in sys.argv else COLLECTIONS)

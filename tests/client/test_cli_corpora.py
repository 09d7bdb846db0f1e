"""The command on packed files, on several files as one input, and with --against and --output-dir."""

import bz2
import gzip
import io
import json
import lzma
import random
import resource
import subprocess
import tarfile
import zipfile
from collections.abc import Callable, Iterable
from typing import Any

from harness import PATIENCE, ApiTest
from test_cli import Cli, rows_in

TEXTS = "--metric", "osa", "--radius", "1", "--value-field", "text"
Members = dict[str, bytes]


def zstd(content: bytes, *flags: str) -> bytes:
    return subprocess.check_output(["zstd", "-qc", *flags], input=content)


def unzstd(content: bytes) -> bytes:
    return zstd(content, "-d")


COMPRESSIONS: dict[str, tuple[Callable[[bytes], bytes], Callable[[bytes], bytes]]] = {
    "gz": (gzip.compress, gzip.decompress),
    "zst": (zstd, unzstd),
    "xz": (lzma.compress, lzma.decompress),
    "bz2": (bz2.compress, bz2.decompress),
}


def jsonl(*texts: str) -> bytes:
    return "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()


def as_zip(members: Members) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def as_tar(members: Members) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


class Corpora(Cli):
    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def dropped(self, *words: str) -> list[dict[str, Any]]:
        return list(rows_in(self.output("dedup", *words, "--output", "dropped")))


class PackedFiles(Corpora):
    def test_every_subcommand_reads_every_compression(self) -> None:
        table = b"text;n\nharbour;1\nharbor;2\nmeadow;3\n"
        self.file("a.csv", table)
        for command in (("dedup", *TEXTS), ("join", *TEXTS), ("inspect",), ("match", "--output", "pairs")):
            expected = self.output(*command, "a.csv")
            for suffix, (pack, _) in COMPRESSIONS.items():
                name = self.file(f"a.csv.{suffix}", pack(table[:11]) + pack(table[11:]))
                self.assertEqual(self.output(*command, name), expected, name)
            self.assertEqual(self.output(*command, self.file("a.zip", as_zip({"a.csv": table}))), expected)

    def test_a_missing_libarchive_is_named(self) -> None:
        self.file("libarchive.so.13", "")  # The loader finds this first, and gives up.
        self.environment["LD_LIBRARY_PATH"] = str(self.folder)
        self.assertIn(
            "libarchive13",
            self.complaint(1, "dedup", self.file("a.xz", lzma.compress(b"f0\n")), "--radius", "1"),
        )
        self.assertEqual(self.output("dedup", self.file("a.zst", zstd(b"f0\n")), "--radius", "1"), "f0\n")

    def test_a_long_window_on_standard_input(self) -> None:
        process = self.start("dedup", "-", *TEXTS)
        out, _ = process.communicate(zstd(jsonl("harbour", "harbor"), "--long=30"), PATIENCE)
        self.assertEqual(out, jsonl("harbour"))

    def test_members_are_files_of_one_input(self) -> None:
        members = {"é/a.jsonl.zst": zstd(jsonl("harbour")), "b.csv": b"text\nmeadow\nharbor\n"}
        members |= {"__MACOSX/é/._a": b"\0\5\x16\7", ".DS_Store": b"\0\0\0\1"}
        for name, content in (("x.zip", as_zip(members)), ("x.tar.zst", zstd(as_tar(members)))):
            pair = {"a": f"{name}/é/a.jsonl.zst:1", "b": f"{name}/b.csv:3", "distance": 1}
            self.assertEqual(rows_in(self.output("join", self.file(name, content), *TEXTS)), [pair])
            self.assertIn(f"{name} holds 2 files", self.complaint(1, "inspect", name))

    def test_a_cut_file_is_named_and_nothing_is_written(self) -> None:
        rows = jsonl(*(f"row {n**5}" for n in range(300)))
        whole = {f"a.jsonl.{suffix}": pack(rows) for suffix, (pack, _) in COMPRESSIONS.items()}
        for name, content in (whole | {"a.zip": as_zip({"a.jsonl": rows})}).items():
            self.file(name, content[:-5])
            words = self.file("good.jsonl", rows), name, *TEXTS, "--output-dir", "clean"
            self.assertRegex(self.complaint(1, "dedup", *words), f"{name}: .*truncated")
            self.assertEqual(list(self.folder.glob("clean/*")), [])

    def test_a_file_that_is_cut_before_its_first_bytes_tell_is_refused(self) -> None:
        for name, content in (("a.zst", b""), ("a.bz2", b"BZh9"), ("a.tar", as_tar({"a": b"Ulm"})[:200])):
            self.assertRegex(self.complaint(1, "inspect", self.file(name, content)), f"{name}: .*truncated")

    def test_parquet_and_workbooks_are_sent_to_the_python_package(self) -> None:
        files = {"a.parquet": b"PAR1\x15\x04\x15 PAR1", "a.xlsx": as_zip({"[Content_Types].xml": b"<a/>"})}
        for name, content in files.items():
            for command in (["inspect"], ["match"], ["dedup", "--radius=1"]):
                complaint = self.complaint(1, *command, self.file(name, content))
                self.assertRegex(complaint, "Python package, and the nearjoin command that it installs")

    def test_archives_without_rows_are_refused(self) -> None:
        book = self.file("a.xlsx", as_zip({"[Content_Types].xml": b"<a/>"}))
        self.assertIn("save the sheet as CSV", self.complaint(1, "inspect", book))
        self.assertIn("holds no file", self.complaint(1, "inspect", self.file("a.zip", as_zip({"a/": b""}))))


class SeveralFiles(Corpora):
    def test_each_has_its_own_header_format_and_charset(self) -> None:
        self.file("a.csv", "id,text\n7,Köln\n".encode("utf-16"))
        self.file("b.csv", "text;n\nBonn;1\nKoln;2\n")
        self.file("c.json", '[{"text": "Bon"}]')
        self.assertEqual(
            self.dropped("a.csv", "b.csv", "c.json", *TEXTS),
            [
                {"file": "b.csv", "line": 3, "id": "b.csv:3", "duplicate_of": "7", "distance": 1},
                {"file": "c.json", "line": 1, "id": "c.json:1", "duplicate_of": "b.csv:2", "distance": 1},
            ],
        )
        self.file("d.csv", "n;text\n1;Ulm\n")
        for other, cause in (("a.csv", "charset"), ("c.json", "format"), ("d.csv", "header")):
            self.assertRegex(self.complaint(2, "dedup", "b.csv", other, *TEXTS), f"{cause}.*--output-dir")

    def test_tables_without_headers_must_share_a_delimiter(self) -> None:
        words = "--header", "none", "--value-field", "1", "--metric", "equal"
        self.file("a.csv", "Bonn,1\nUlm,2\n")
        self.file("b.csv", "Ulm,3\nKiel,4\n")
        self.file("c.csv", "Jena;5\nHof;6\n")
        self.assertEqual(self.output("dedup", "a.csv", "b.csv", *words), "Bonn,1\nUlm,2\nKiel,4\n")
        self.assertRegex(self.complaint(2, "dedup", "a.csv", "c.csv", *words), "delimiter.*--output-dir")

    def test_files_that_are_alike_make_one(self) -> None:
        tables = (
            self.file("0.csv", ""),
            self.file("a.csv", "text\nBonn"),
            self.file("b.csv", "text\nBon\nUlm\n"),
        )
        self.assertEqual(self.output("dedup", *tables, *TEXTS), "text\nBonn\nUlm\n")
        arrays = self.file("a.json", '[{"text": "Bonn"}]'), self.file("b.json", '[ {"text": "Ulm"} ]')
        self.assertEqual(
            json.loads(self.output("dedup", *arrays, *TEXTS)), [{"text": "Bonn"}, {"text": "Ulm"}]
        )

    def test_a_bad_row_is_named_with_its_file(self) -> None:
        files = self.file("a.jsonl", jsonl("Ulm")), self.file("b.jsonl.zst", zstd(jsonl("Bonn") + b"{\n"))
        self.assertIn("b.jsonl.zst: line 2", self.complaint(1, "dedup", *files, *TEXTS))

    def test_hashes_are_read_at_the_widest_width(self) -> None:
        files = self.file("a.txt", "ff a\n"), self.file("b.txt", "0fe b\nf0f c\n")
        self.assertEqual(self.output("dedup", *files, "--radius", "1"), "ff a\nf0f c\n")

    def test_many_shards_and_a_test_set_agree_with_brute_force(self) -> None:
        draw = random.Random(1)

        def text(codes: Iterable[int]) -> bytes:
            return "".join(f"a{code:03x}\n" for code in codes).encode()

        shards = {f"{n}.txt.gz": [draw.getrandbits(12) for _ in range(draw.randrange(8))] for n in range(300)}
        tests = [draw.getrandbits(12) for _ in range(40)]
        for name, codes in shards.items():
            self.file(name, gzip.compress(text(codes)))
        against = self.file("t1.txt", text(tests[:20])), self.file("t2.txt", text(tests[20:]))
        words = *shards, "--against", *against, "--radius", "1", "--output-dir", "clean", "--memory", "16MiB"
        process = self.start(
            "dedup", *words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))
        )
        self.assertEqual(process.communicate(b"", PATIENCE), (b"", b""))
        seen = list(tests)
        for name, codes in shards.items():
            before = len(seen)
            for code in codes:
                if all((code ^ other).bit_count() > 1 for other in seen):
                    seen.append(code)
            self.assertEqual(gzip.decompress(self.read(f"clean/{name}")), text(seen[before:]), name)


class Against(Corpora):
    def test_rows_that_it_drops_drop_no_others(self) -> None:
        self.file("train.jsonl", jsonl("cart", "card", "cord"))
        self.file("test.csv", "question\nwart\nwarts\ncarts\n")
        words = "train.jsonl", *TEXTS, "--against", "test.csv", "--other-value-field", "question"
        self.assertEqual(self.output("dedup", *words).encode(), jsonl("card"))
        self.assertEqual(
            [
                (row["value"], row["duplicate_of"], row["against"], row["kept"]["value"])
                for row in self.dropped(*words, "--include", "value")
            ],
            [("cart", "test.csv:2", True, "wart"), ("cord", "2", False, "card")],
        )
        self.assertIn("--against", self.complaint(2, "dedup", *words, "--output", "groups"))

    def test_it_may_be_repeated(self) -> None:
        self.file("train.jsonl", jsonl("apple", "bridge", "castle", "desert", "engine"))
        a, b, c, d = (self.file(f"{t}.jsonl", jsonl(t)) for t in ("apple", "bridge", "castle", "desert"))
        words = "train.jsonl", "--against", a, b, *TEXTS, f"--against={c}", d
        self.assertEqual(self.output("dedup", *words).encode(), jsonl("engine"))
        words = "--against", a, "--against", b, "train.jsonl", *TEXTS
        self.assertEqual(self.output("dedup", *words).encode(), jsonl("castle", "desert", "engine"))

    def test_values_that_are_not_held_as_text(self) -> None:
        for settings, value, other in (
            (("--metric", "jaccard", "--similarity", "0.8"), "an old mill", "a new bridge"),
            (("--metric", "numeric", "--radius", "1"), "1.5", "7"),
            (("--radius", "1"), "f0", "0f"),
        ):
            words = self.file("train.txt", f"{value}\n{other}\n"), *settings
            against = "--against", self.file("test.txt", value)
            self.assertEqual(self.output("dedup", *words, *against), f"{other}\n")
            (row,) = self.dropped(*words, *against, "--include", "value")
            self.assertEqual((row["value"], row["kept"]["value"]), (value, value))

    def test_every_row_of_the_test_set_counts_and_the_nearest_is_named(self) -> None:
        self.file("train.jsonl", jsonl("bat", "cats"))
        self.file("test.jsonl", jsonl("cat", "bat"))
        dropped = self.dropped("--against", "test.jsonl", "train.jsonl", *TEXTS)
        self.assertEqual([row["duplicate_of"] for row in dropped], ["test.jsonl:2", "test.jsonl:1"])


class OutputDir(Corpora):
    def test_each_file_keeps_its_format_and_compression(self) -> None:
        for suffix, (pack, unpack) in COMPRESSIONS.items():
            contents = {"a.jsonl": jsonl("Köln"), "b.csv": "text\r\nKoln\r\nUlm\r\n".encode("utf-16")}
            contents |= {"c.json": b'[{"text": "Ulm"}]', "d.jsonl": jsonl("Ulm"), "e.jsonl": b""}
            names = [self.file(f"{name}.{suffix}", pack(content)) for name, content in contents.items()]
            self.assertEqual(len(self.dropped(*names, *TEXTS, "--output-dir", suffix)), 3)
            self.assertEqual(sorted(path.name for path in (self.folder / suffix).iterdir()), names)
            self.assertEqual(
                [unpack(self.read(f"{suffix}/{name}")) for name in names],
                [jsonl("Köln"), "text\r\nUlm\r\n".encode("utf-16"), b"[]", b"", b""],
            )
            self.assertEqual(self.output("dedup", f"{suffix}/{names[-1]}", *TEXTS), "")

    def test_an_archive_stays_an_archive(self) -> None:
        self.file("a.zip", as_zip({"é/a.jsonl": jsonl("Bonn", "Bon"), "b.jsonl": jsonl("Bonn")}))
        self.file("b.tar.xz", lzma.compress(as_tar({"c.jsonl.zst": zstd(jsonl("Bonn", "Ulm"))})))
        self.output("dedup", "a.zip", "b.tar.xz", *TEXTS, "--output-dir", "clean")
        with zipfile.ZipFile(self.folder / "clean/a.zip") as first:
            members = {name: first.read(name) for name in first.namelist()}
        self.assertEqual(members, {"é/a.jsonl": jsonl("Bonn"), "b.jsonl": b""})
        with tarfile.open(self.folder / "clean/b.tar.xz", "r:xz") as second:
            member = second.extractfile("c.jsonl.zst")
            self.assertEqual(member and unzstd(member.read()), jsonl("Ulm"))

    def test_files_of_one_name_keep_their_folders(self) -> None:
        for folder, text in (("de", "Bonn"), ("fr", "Lyon")):
            (self.folder / folder).mkdir()
            self.file(f"{folder}/a.jsonl", jsonl(text))
        self.output("dedup", "de/a.jsonl", "fr/a.jsonl", *TEXTS, "--output-dir", "clean")
        self.assertEqual(
            [self.read(f"clean/{n}/a.jsonl") for n in ("de", "fr")], [jsonl("Bonn"), jsonl("Lyon")]
        )
        twice = "de/a.jsonl", "./de/a.jsonl"
        self.assertIn("twice", self.complaint(2, "dedup", *twice, *TEXTS, "--output-dir", "clean"))

    def test_no_output_overwrites_an_input(self) -> None:
        rows = jsonl("Bonn", "Bon")
        self.file("a.jsonl", rows)
        (self.folder / "here").symlink_to(".")
        for folder in ("hard", "soft", "test"):
            (self.folder / folder).mkdir()
        (self.folder / "hard/a.jsonl").hardlink_to(self.folder / "a.jsonl")
        (self.folder / "soft/a.jsonl").symlink_to("../a.jsonl")
        words = "a.jsonl", *TEXTS, "--against", self.file("test/a.jsonl", rows)
        for folder in (".", "here", "hard", "soft", "test", "new/.."):
            self.assertIn("would overwrite", self.complaint(2, "dedup", *words, "--output-dir", folder))
        words = "a.jsonl", *TEXTS, "--against", "test"
        self.assertIn("would overwrite", self.complaint(2, "dedup", *words, "--output-dir", "test"))
        self.assertEqual([self.read("a.jsonl"), self.read("test/a.jsonl")], [rows, rows])

    def test_an_output_that_fails_is_absent(self) -> None:
        self.file("a.jsonl", jsonl("Bonn"))
        self.file("b.jsonl", jsonl("Ulm" * 1000))
        process = self.start(
            *("dedup", "a.jsonl", "b.jsonl", *TEXTS, "--output-dir", "clean"),
            restore_signals=False,  # Python ignores SIGXFSZ, so the write fails as on a full disk.
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )
        self.assertIn(b"cannot write clean/b.jsonl", process.communicate(b"", PATIENCE)[1])
        self.assertEqual([path.name for path in (self.folder / "clean").iterdir()], ["a.jsonl"])


class Storing(Corpora, ApiTest):
    def setUp(self) -> None:
        super().setUp()
        self.environment["NEARJOIN_URL"] = f"http://127.0.0.1:{self.server.port}"

    def test_several_files_are_stored_as_one(self) -> None:
        self.output("create", "rows", "--metric", "osa", "--radius", "1", "--ignore", "case")
        files = (
            self.file("a.jsonl.zst", zstd(jsonl("Bonn"))),
            self.file("b.csv", "id;text;n\n7;BON;x\n8;N/A;y\n"),
        )
        answer = json.loads(self.output("add", "rows", *files, "--value-field", "text"))
        self.assertEqual((answer["stored"], answer["matched"]), (3, 1))
        self.assertEqual(
            rows_in(self.output("export", "rows")),
            [
                {"id": "a.jsonl.zst:1", "value": "Bonn", "meta": {}},
                {"id": "7", "value": "BON", "meta": {"n": "x"}},
                {"id": "8", "value": "", "meta": {"n": "y"}},
            ],
        )

    def test_each_file_keeps_its_own_conventions(self) -> None:
        for metric, first, second, meant in (
            ("numeric", "1,234\n2,5\n", "1,234\n2.5\n", ("1.2340", "1234")),
            ("date", "01/02/2003\n13/02/2003\n", "01/02/2003\n02/13/2003\n", ("2003-02-01", "2003-01-02")),
        ):
            self.output("create", metric, "--metric", metric, "--radius", "0")
            self.output("add", metric, self.file("a.txt", first), self.file("b.txt", second))
            for value, id in zip(meant, ("a.txt:1", "b.txt:1"), strict=True):
                found = json.loads(self.output("search", metric, value))["matches"]
                self.assertEqual([match["id"] for match in found], [id])

    def test_several_files_heed_the_commas_of_their_collection(self) -> None:
        self.output("create", "prices", "--metric", "numeric", "--radius", "0")
        words = "add", "prices", self.file("a.txt", "2.5\n"), self.file("b.txt", "7\n1,234\n")
        self.output(*words)
        self.output("add", "prices", self.file("c.txt", "2,5\n"))
        self.assertRegex(self.complaint(1, *words), "b.txt: .*line 2.*--decimal")

    def test_no_point_is_presumed_beside_a_file_that_has_a_comma(self) -> None:
        files = self.file("a.txt", "1.234\n17\n"), self.file("b.txt", "1.234\n2,5\n")
        for verb in "join", "dedup":
            words = verb, *files, "--metric", "numeric", "--radius", "0"
            self.assertRegex(self.complaint(1, *words), "a.txt: .*line 1.*--decimal")
            self.assertNotEqual(self.output(*words, "--decimal", "comma"), "")

    def test_a_bad_row_in_any_file_stores_nothing_unless_it_is_skipped(self) -> None:
        self.output("create", "rows", "--bits", "8", "--radius", "1")
        files = self.file("a.txt.xz", lzma.compress(b"17 a\n")), self.file("b.txt", "18 b\nzz c\n")
        words = "add", "rows", *files, "--encoding", "decimal"
        self.assertIn("b.txt: line 2", self.complaint(1, *words))
        self.assertEqual(self.output("export", "rows"), "")
        answer = json.loads(self.output(*words, "--on-error", "skip"))
        self.assertEqual((answer["stored"], answer["failed"], answer["errors"][0]["line"]), (2, 1, 2))
        self.assertIn("b.txt", answer["errors"][0]["message"])
        self.assertEqual([row["value"] for row in rows_in(self.output("export", "rows"))], ["11", "12"])

    def test_rows_under_a_rule_are_stored_as_from_one_file(self) -> None:
        rule = json.dumps(
            {"all": [{"field": name, "metric": "osa", "radius": 1} for name in ("name", "city")]}
        )
        files = (
            self.file("a.csv", "id,name,city,n\n1,Ann,Ulm,x\n"),
            self.file("b.csv", "city;id;name\n;2;Bo\n"),
        )
        for name in ("together", "apart"):
            self.output("create", name, "--rule", rule)
        self.output("add", "together", *files)
        for file in files:
            self.output("add", "apart", file)
        self.assertEqual(self.output("export", "together"), self.output("export", "apart"))

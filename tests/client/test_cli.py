"""The nearjoin command: on files, with a server, and on a terminal."""

import gzip
import json
import os
import pty
import random
import re
import select
import socket
import ssl
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import ENVIRONMENT, PATIENCE, PROGRAMS, ApiTest, C, as_lines, brute_force, pairs_in, random_codes
from test_tls import make_certificate

CHAIN = "00 a\n01 b\n03 c\nf0 far\n"
PEOPLE = 'id;name\n=1;Martha\n2;"Marhta"\n3;Zoë\n'
NAMES = "--metric", "osa", "--radius", "1"


def rows_in(text):
    return [json.loads(line) for line in text.splitlines()]


def levenshtein(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b):
            row.append(min(above[j] + (x != y), above[j + 1] + 1, row[j] + 1))
    return row[-1]


class Cli(unittest.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = dict(ENVIRONMENT)

    def file(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def start(self, *words, **streams):
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | streams
        command = [PROGRAMS / "nearjoin", *words]
        process = self.enterContext(
            subprocess.Popen(command, cwd=self.folder, env=self.environment, **streams)
        )
        self.addCleanup(process.kill)
        return process

    def output(self, *words, text=""):
        process = self.start(*words)
        out, complaint = process.communicate(text.encode(), PATIENCE)
        self.assertEqual((process.returncode, complaint), (0, b""))
        return out.decode()

    def complaint(self, status, *words, text=""):
        process = self.start(*words)
        out, complaint = process.communicate(text.encode(), PATIENCE)
        self.assertEqual((process.returncode, out), (status, b""), complaint)
        return complaint.decode()

    def terminal(self):
        """A terminal, and a function that waits until it shows a pattern."""
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)

        def watch(pattern):
            shown = b""
            while not re.search(pattern, shown):
                self.assertTrue(select.select([screen], [], [], PATIENCE)[0], shown)
                shown += os.read(screen, 4096)

        return terminal, watch


class Files(Cli):
    def test_equal_texts_need_no_threshold(self):
        equal = "--metric", "equal", "--ignore", "case", "--synonyms", '{"bob": "robert"}'
        names = self.file("names.txt", "Bob Roth\nROBERT ROTH\nRob Roth\n")
        self.assertEqual(self.output("dedup", names, *equal), "Bob Roth\nRob Roth\n")
        self.assertIn("radius", self.complaint(2, "dedup", names, *equal, "--radius", "1"))

    def test_the_extension_picks_the_format(self):
        for name, content, kept in [
            ("a.csv", "value,n\nform,1\nfrom,2\n", "value,n\nform,1\n"),
            ("a.TSV", "value\tn\nform\t1\nfrom\t2\n", "value\tn\nform\t1\n"),
            ("a.txt", "[form]\n[from]\n", "[form]\n"),
            ("a.jsonl", '{"value":"form"}\n{"value":"from"}\n', '{"value":"form"}\n'),
        ]:
            with self.subTest(name):
                self.assertEqual(self.output("dedup", self.file(name, content), *NAMES), kept)
                packed = self.file(f"{name}.gz", gzip.compress(content.encode()))
                self.assertEqual(self.output("dedup", packed, *NAMES), kept)
        self.assertEqual(
            self.output("dedup", "a.csv", "--format", "lines", *NAMES), "value,n\nform,1\nfrom,2\n"
        )

    def test_standard_input_may_be_a_pipe_or_a_file_that_is_partly_read(self):
        self.assertEqual(self.output("dedup", "-", "--radius", "1", text=CHAIN), "00 a\n03 c\nf0 far\n")
        self.assertEqual(self.output("dedup", "-", "--radius", "1"), "")
        with (self.folder / self.file("chain", CHAIN)).open("rb", buffering=0) as rest:
            rest.readline()
            out, _ = self.start("dedup", "-", "--radius", "1", stdin=rest).communicate(timeout=PATIENCE)
        self.assertEqual(out, b"01 b\nf0 far\n")

    def test_kept_rows_keep_their_charset_except_on_a_terminal(self):
        words = "--value-field", "name", *NAMES
        terminal, watch = self.terminal()
        for charset, flags in [("utf-16", ()), ("cp1252", ("--charset", "windows-1252"))]:
            dedup = "dedup", self.file("a.csv", PEOPLE.encode(charset)), *words, *flags
            kept, _ = self.start(*dedup).communicate(timeout=PATIENCE)
            self.assertEqual(kept, PEOPLE.replace('2;"Marhta"\n', "").encode(charset))
            self.assertEqual(self.start(*dedup, stdout=terminal).wait(PATIENCE), 0)
            watch("3;Zoë".encode())
        self.assertRegex(self.complaint(1, "dedup", "a.csv", *words), "a.csv: line 4: .*--charset")

    def test_header_missing_and_escape(self):
        table = '"a\\"",NULL\nb,NULL\n'
        words = "--header", "none", "--id-field", "1", "--value-field", "2", "--escape", "backslash", *NAMES
        join = "join", self.file("dump.txt", table)
        self.assertEqual(self.output(*join, *words), "")
        for none in [("--missing", ""), ("--missing=",), ("--missing", "-")]:
            self.assertEqual(pairs_in(rows_in(self.output(*join, *none, *words))), [('a"', "b", 0)])

    def test_the_layout_step_allows_only_cuts_that_change_nothing(self):
        for name, start, flags, layout in [
            ("a", '{"v": "x"}\n', (), {"format": "ndjson", "header": None}),
            ("a.csv", "Title;\n\nn;v\n1;x\n", (), {"format": "csv", "header": 3}),
            ("a.json", '[{"v": "x"}]\n', (), None),
            ("a.json", '{\n"v": "x"\n}\n{\n', (), None),
            ("a.csv", "n;v\n1;x\n", ("--escape=backslash",), None),
        ]:
            with self.subTest(start):
                step = "map-reduce", "layout", "--name", name, "--value-field", "v", *flags, *NAMES
                self.assertEqual(json.loads(self.output(*step, text=start)), layout)

    def test_dropped_rows_may_come_with_their_values(self):
        words = "dedup", self.file("a.csv", PEOPLE), "--value-field", "name", "--output", "dropped", *NAMES
        row = json.loads(self.output(*words, "--include", "value", "--ignore", "case"))
        self.assertEqual((row["value"], row["kept"]), ("Marhta", {"id": "=1", "value": "Martha"}))

    def test_join_equals_brute_force(self):
        codes = random_codes(600, 12)
        found = rows_in(self.output("join", "-", "--radius", "2", "--threads", "2", text=as_lines(codes)))
        self.assertEqual(pairs_in(found), brute_force(codes, 2))

    def test_two_files_give_the_pairs_across_them(self):
        rng = random.Random(1)
        for flags, make, matches in [
            (
                ["--radius", "2"],
                lambda: f"{rng.getrandbits(rng.choice([2, 10])):x}",
                lambda a, b: (int(a, 16) ^ int(b, 16)).bit_count() <= 2,
            ),
            (
                ["--metric", "levenshtein", "--radius", "2"],
                lambda: "".join(rng.choices("abc", k=rng.randrange(9))),
                lambda a, b: levenshtein(a, b) <= 2,
            ),
            (
                ["--metric", "jaccard", "--similarity", "0.5"],
                lambda: " ".join(rng.sample("abcdefghij", rng.randrange(6))),
                lambda a, b: 2 * len({*a.split()} & {*b.split()}) >= len({*a.split(), *b.split()}),
            ),
        ]:
            left, right = [make() for _ in range(120)], [make() for _ in range(150)]
            files = self.file("left.json", json.dumps(left)), self.file("right.json", json.dumps(right))
            expected = [
                (str(i), str(j))
                for j, b in enumerate(right, 1)
                for i, a in enumerate(left, 1)
                if a and b and matches(a, b)
            ]
            for algorithm in ["auto", "naive", "splitting"]:
                with self.subTest(flags=flags, algorithm=algorithm):
                    found = rows_in(self.output("join", *files, *flags, "--algorithm", algorithm))
                    self.assertEqual([(pair["a"], pair["b"]) for pair in found], expected)

    def test_the_second_file_may_be_read_differently(self):
        ours = self.file("ours.csv", PEOPLE), "--value-field", "name", "--id-field", "id"
        theirs = self.file("theirs.txt", "who\tkey\nZoé\tz\n".encode("cp1252"))
        reading = (
            "--other-charset=windows-1252 --other-format=tsv --other-value-field=who --other-id-field=key"
        )
        found = self.output("join", *ours, theirs, *reading.split(), *NAMES)
        self.assertEqual(pairs_in(rows_in(found)), [("3", "z", 1)])
        hashes = self.file("hex", "1ff a\n"), self.file("decimal", "255 b\n"), "--other-encoding", "decimal"
        self.assertEqual(pairs_in(rows_in(self.output("join", *hashes, "--radius", "1"))), [("a", "b", 1)])

    def test_rows_that_share_an_id_stay_apart(self):
        rows = "00 a\nf0 a\n01 a\n"
        self.assertEqual(self.output("dedup", "-", "--radius", "1", text=rows), "00 a\nf0 a\n")
        self.assertEqual(
            pairs_in(rows_in(self.output("join", "-", "--radius", "1", text=rows))), [("a", "a", 1)]
        )

    def test_two_files_share_the_wider_width(self):
        short, long = self.file("short", "f" * 16 + "\n"), self.file("long", "1" + "f" * 16 + "\n")
        for files in [(short, long), (long, short)]:
            self.assertEqual(pairs_in(rows_in(self.output("join", *files, "--radius", "1"))), [("1", "1", 1)])
        for files in [(short, "-"), ("-", short), ("-", self.file("empty", ""))]:
            self.assertEqual(self.output("join", *files, "--radius", "1"), "")
        self.assertIn("short: line 1", self.complaint(1, "join", short, "-", "--radius", "1", text="f" * 64))

    def test_bad_input_fails_and_names_the_place(self):
        complaint = self.complaint(1, "dedup", "-", "--radius", "1", text="ff\nzz\nff\n\x1b[2J\n")
        self.assertRegex(complaint, "standard input: line 2: .*\n.*line 4")
        self.assertNotIn("\x1b", complaint)
        self.assertIn("absent: No such file", self.complaint(1, "dedup", "absent", "--radius", "1"))
        self.assertIn("directory", self.complaint(1, "inspect", "."))
        cut = self.file("cut.gz", gzip.compress(CHAIN.encode())[:-9])
        self.assertRegex(self.complaint(1, "join", cut, "--radius", "1"), "cut.gz: .*truncated")

    def test_a_step_names_the_step_whose_output_it_wants(self):
        plan = "map-reduce", "plan", "--radius", "1", "--rows", "0"
        self.assertIn("sample step", self.complaint(1, *plan, text="junk"))
        reduce = "map-reduce", "reduce", "--job", self.file("job", self.output(*plan)), "--reducer", "0"
        self.assertIn("map step", self.complaint(1, *reduce, text="junk"))

    def test_a_full_disk_fails(self):
        with open("/dev/full", "wb") as full:
            process = self.start("dedup", self.file("chain", CHAIN), "--radius", "1", stdout=full)
            self.assertIn(b"cannot write", process.communicate(timeout=PATIENCE)[1])
        self.assertEqual(process.returncode, 1)

    def test_wrong_usage(self):
        for words, hint in [
            ("", "dedup"),
            ("frobnicate", "subcommand"),
            ("dedup", "FILE"),
            ("dedup --no-such", "--no-such"),
            ("dedup -", "radius"),
            ("dedup - --radius x", "a number"),
            ("dedup - --radius 1 --radius 2", "--radius"),
            ("dedup - --radius 1 --format xml", "csv"),
            ("dedup - --radius 1 --csv", "--output"),
            ("join - - --radius 1", "standard input"),
            ("join a b c --radius 1", "too many"),
            ("join a --radius 1 --other-format csv", "second file"),
            ("drop ..", "a name is"),
            ("drop c/records/a", "a name is"),
            ("plan --radius 1", "records"),
            ("create c --metric jaccard", "similarity"),
            ("search c", "--id"),
            ("remove c", "--file"),
            ("list --url localhost", "http://"),
        ]:
            with self.subTest(words):
                self.assertIn(hint, self.complaint(2, *words.split()))
        self.assertNotIn("secret", self.complaint(2, "list", "--apikey", "secret"))

    def test_each_help_has_examples(self):
        names = re.findall(r"^  ([a-z]+)  ", self.output("--help"), re.MULTILINE)
        self.assertIn("backup", names)
        for name in names:
            self.assertRegex(self.output(name, "--help"), f"Examples:\n.*nearjoin {name}")

    def test_help_is_also_a_word(self):
        for words in [(), ("dedup",)]:
            self.assertEqual(self.output("help", *words), self.output(*words, "--help"))

    def test_advice_is_spelled_as_options_but_quoted_text_is_not(self):
        table = self.file("table.csv", 'a"b,my value_field\n1,2\n')
        self.assertRegex(
            self.complaint(1, "dedup", table, "--radius", "1"), 'set --value-field .*"my value_field"'
        )

    def test_advice_on_the_second_file_names_its_own_options(self):
        files = self.file("a.txt", "Zoe\n"), self.file("⟦b⟧.txt", "Zoë\n".encode("cp1252"))
        self.assertRegex(self.complaint(1, "join", *files, *NAMES), "⟦b⟧.txt: line 1: .*set --other-charset")
        self.assertRegex(self.complaint(1, "join", *files[::-1], *NAMES), "line 1: .*set --charset")

    def test_a_long_pipe_is_read_whole(self):
        lines = as_lines(random_codes(30_000, 64))
        self.assertEqual(self.output("dedup", "-", "--radius", "0", text=lines + lines), lines)

    def test_it_does_not_load_the_database(self):
        self.assertNotIn(b"rocksdb", subprocess.check_output(["ldd", PROGRAMS / "nearjoin"]))

    def test_control_characters_reach_a_pipe_but_no_terminal(self):
        terminal, watch = self.terminal()
        rows = "00\ta\x1b[2J\r\nff b\x9b2J\x7f\xdf\r\n"
        words = "dedup", self.file("rows", rows), "--radius", "1"
        self.assertEqual(self.output(*words), rows)
        self.assertEqual(self.start(*words, stdout=terminal).wait(PATIENCE), 0)
        watch(re.escape("00\ta?[2J\r\nff b¿2J?ß\r\n".encode()))
        self.assertIn("a¿2J?b", self.complaint(1, "dedup", "a\x9b2J\nb", "--radius", "1"))

    def test_a_terminal_gets_a_bar_and_a_summary(self):
        terminal, watch = self.terminal()
        # The work lasts for as long as its pipes are left alone.
        process = self.start("dedup", "-", "--radius", "0", stderr=terminal)
        watch(rb"\rreading \d+ s")
        lines = as_lines(random_codes(20_000, 64)).encode()
        process.stdin.write(lines + lines[:19])
        process.stdin.close()
        watch(rb"\rcomparing \[[# ]{30}\] +\d+%")
        self.assertEqual(process.stdout.read(), lines)
        watch(rb"\r\x1b\[K20,001 rows: 20,000 kept, 1 dropped in [\d.]+ s\r\n$")
        self.assertEqual(process.wait(PATIENCE), 0)


class WithServer(Cli, ApiTest):
    def setUp(self):
        super().setUp()
        self.environment["NEARJOIN_URL"] = f"http://127.0.0.1:{self.server.port}"

    def test_files_get_the_routes_answers(self):
        self.file("people.csv", PEOPLE)
        words = "people.csv", "--value-field", "name", *NAMES
        for command, output in [
            ("dedup", "kept"),
            ("dedup", "dropped"),
            ("dedup", "groups"),
            ("join", "pairs"),
            ("join", "cost"),
        ]:
            for flags, headers in [((), {}), (("--csv",), {"Accept": "text/csv"})][
                : 1 if output == "cost" else 2
            ]:
                parameters = {"value_field": "name", "metric": "osa", "radius": 1, "output": output}
                reply = self.server.call("POST", f"/v1/{command}", PEOPLE, headers, **parameters).ok()
                self.assertEqual(
                    self.output(command, *words, "--output", output, *flags), reply.body.decode()
                )
        planned = self.server.get("/v1/plan", records=1000, radius=3).json()
        self.assertEqual(json.loads(self.output("plan", "--records", "1000", "--radius", "3")), planned)
        table = self.output("plan", "--records", "1000", "--radius", "3", "--csv")
        self.assertEqual(re.findall(r"(\w+),.*,true\r\n", table), [planned["chosen"]])

    def test_inspect_gives_the_routes_answer(self):
        expected = self.server.post("/v1/inspect", PEOPLE).json()
        self.assertEqual([column["name"] for column in expected["columns"]], ["id", "name"])
        for name, content in [
            ("a.csv.gz", gzip.compress(PEOPLE.encode())),
            ("a.txt", PEOPLE.encode("utf-16")),
        ]:
            self.assertEqual(json.loads(self.output("inspect", self.file(name, content))), expected)
        self.assertRegex(self.complaint(1, "inspect", "a.txt", "--header", "9"), "a.txt: line 9")

    def test_a_collection_from_start_to_end(self):
        self.assertEqual(
            json.loads(self.output("create", "p", *NAMES, "--ignore", "case"))["settings"]["ignore"], ["case"]
        )
        packed = self.file("people.csv.gz", gzip.compress(PEOPLE.encode()))
        self.assertEqual(json.loads(self.output("add", "p", packed, "--value-field", "name"))["matched"], 1)
        self.assertEqual(self.output("pairs", "p", "--csv"), "a,b,distance\r\n'=1,2,1\r\n")
        self.assertEqual(self.output("pairs", "p", "--radius", "0"), "")
        self.assertEqual(json.loads(self.output("groups", "p"))["ids"], ["=1", "2"])

        for words in [["zoe"], ["--value", "zoe"], ["--id", "2"], ["x", "--k", "1", "--explain"]]:
            self.assertEqual(json.loads(self.output("search", "p", *words))["total"], 1)
        for words in [["-"], ["--file", "-"]]:
            answers = rows_in(self.output("search", "p", *words, text="martha\nnobody\n"))
            self.assertEqual([answer["total"] for answer in answers], [2, 0])

        self.output("create", "copy", *NAMES)
        self.output("add", "copy", "-", text=self.output("export", "p"))
        self.assertEqual(self.output("export", "copy"), self.output("export", "p"))
        self.assertEqual(json.loads(self.output("remove", "p", "2", "9")), {"deleted": 1, "missing": 1})
        self.assertEqual(json.loads(self.output("remove", "p", "-", text="3\n"))["deleted"], 1)
        self.assertEqual(self.output("drop", "copy"), "")
        self.assertEqual(
            [(each["name"], each["records"]) for each in json.loads(self.output("list"))["collections"]],
            [("c", 0), ("p", 1)],
        )
        self.assertTrue(Path(json.loads(self.output("backup"))["path"]).is_dir())

    def test_a_replaced_row_is_told_without_a_terminal(self):
        process = self.start("add", "c", "-")
        out, told = process.communicate(b"00 a\nff a\n", PATIENCE)
        self.assertEqual((process.returncode, json.loads(out)["replaced"]), (0, 1))
        self.assertRegex(told, b"1 row replaced .* same id")

    def test_an_argument_is_one_id(self):
        self.store("00 a\n00 b\n00 [a,b]\n00 ../../c\n")
        self.assertEqual(json.loads(self.output("remove", "c", "[a,b]", "../../c"))["deleted"], 2)
        self.assertEqual([record["id"] for record in rows_in(self.output("export", "c"))], ["a", "b"])

    def test_follow(self):
        self.store(CHAIN)
        *pages, last = rows_in(self.output("follow", "c", "--wait", "0", "--limit", "1"))
        self.assertEqual([change["b"] for page in pages for change in page["changes"]], ["b", "c", "c"])
        follower = self.start("follow", "c", "--after", last["cursor"])
        for name in "ab":
            self.server.call("DELETE", f"{C}/records/{name}").ok()
            self.assertEqual(
                json.loads(follower.stdout.readline())["changes"], [{"op": "remove", "id": name}]
            )

    def test_failures(self):
        self.assertRegex(self.complaint(1, "pairs", "absent"), "absent.*nearjoin create")
        self.assertIn("http://", self.complaint(1, "list", "--url", f"https://127.0.0.1:{self.server.port}"))
        self.assertIn("line 2", self.complaint(1, "add", "c", "-", text="ff\nzz\n"))
        self.assertIn("gzip", self.complaint(1, "add", "c", self.file("cut.gz", gzip.compress(b"ff")[:-9])))
        self.assertIn("similarity", self.complaint(2, "pairs", "c", "--similarity", "0.5"))
        with socket.socket() as silent:
            silent.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{silent.getsockname()[1]}"
            self.assertIn(f"cannot connect to {url}", self.complaint(1, "list", "--url", url))
            silent.listen()
            self.assertIn("time-out", self.complaint(1, "list", "--url", url, "--timeout", "0.05"))

    def test_the_servers_advice_is_spelled_as_options(self):
        table = self.file("table.csv", "a,my value_field\n1,2\n")
        self.assertRegex(self.complaint(1, "add", "c", table), 'set --value-field .*"my value_field"')
        self.assertIn("give '--radius'", self.complaint(2, "pairs", "c", "--similarity", "0.5"))
        self.assertNotIn(
            "curl", self.complaint(1, "add", "c", self.file("cut.gz", gzip.compress(b"ff")[:-9]))
        )

    def test_the_help_has_every_metric(self):
        shown = self.output("create", "--help")
        for metric in self.server.get("/v1/metrics").json()["metrics"]:
            self.assertIn(f"{metric['name']}: {metric['summary']}", shown)

    def test_a_cut_stream_fails(self):
        self.store("0\n" * 20_000, results="none")
        process = self.start("pairs", "c")
        process.stdout.readline()
        self.server.kill()
        self.assertIn(b"ended before", process.communicate(timeout=PATIENCE)[1])
        self.assertEqual(process.returncode, 1)
        self.server.start()

    def test_tls_and_keys(self):
        cert, key = make_certificate(self.folder, "server")
        other, _ = make_certificate(self.folder, "other")
        flags = "--tls-cert", cert, "--tls-key", key, "--api-key", "secret"
        server = self.start_server(*flags, key="secret", tls=ssl.create_default_context(cafile=cert))
        self.environment["NEARJOIN_URL"] = f"https://127.0.0.1:{server.port}"
        self.assertIn("certificate", self.complaint(1, "list"))
        self.assertIn("certificate", self.complaint(1, "list", "--ca-file", other))
        self.environment["NEARJOIN_CA_FILE"] = str(cert)
        self.assertIn("mismatch", self.complaint(1, "list", "--url", f"https://localhost:{server.port}"))
        self.assertIn("NEARJOIN_API_KEY", self.complaint(1, "list"))
        self.environment["NEARJOIN_API_KEY"] = "secret"
        self.output("add", "c", "-", text=as_lines(random_codes(50_000, 64)))
        self.assertEqual(self.output("export", "c").count("\n"), 50_000)

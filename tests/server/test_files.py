"""Files as people send them: tables, other charsets and gzip."""

import gzip

from harness import ApiTest, C, as_lines, random_codes

GZIP = {"Content-Encoding": "gzip"}
TABLE = "ID;Hash;Owner\r\na;00;Zoë\r\nb;01;\r\nc;ffff;Al\r\n"


class Files(ApiTest):
    flags = ("--max-body", "8MiB")

    def refusal(self, body, code="bad_request", **parameters):
        message = self.server.post(f"{C}/records", body, **parameters).error(400, code)["message"]
        self.assertEqual(self.record_count(), 0)
        return message

    def test_a_table_in_any_packing_gives_the_same_records(self):
        latin1 = TABLE.encode("latin-1")
        for body, parameters in (
            (TABLE.encode("utf-8-sig"), {}),
            (TABLE.encode("utf-16"), {}),
            (gzip.compress(TABLE.encode("utf-32")), {"headers": GZIP}),
            (latin1, {"headers": {"Content-Type": 'text/csv; header=present; Charset="ISO-8859-1"'}}),
            (latin1, {"headers": {"Content-Type": "text/csv; charset=utf-8"}, "charset": "latin1"}),
        ):
            with self.subTest(parameters):
                self.assertEqual(self.store(body, value_field="hash", **parameters)["stored"], 3)
                self.assertEqual(self.server.get(f"{C}/records/a").json()["meta"], {"Owner": "Zoë"})
                deleted = self.server.post(f"{C}/deletions", body, id_field="id", **parameters).json()
                self.assertEqual(deleted, {"deleted": 3, "missing": 0})
        self.assertRegex(self.refusal(latin1, "bad_value", value_field="hash"), "line 2: .*charset")

    def test_dedup_gives_back_a_table(self):
        kept = self.server.post("/v1/dedup", "Photos\r\n" + TABLE, radius=1, value_field="hash").ok()
        self.assertEqual(kept.body.decode(), TABLE.replace("b;01;\r\n", ""))
        self.assertEqual(kept.headers["Content-Type"], "text/csv; charset=utf-8")

    def test_kept_rows_come_back_in_their_charset(self):
        lines = "00 Zoë\r\n01 b\r\nffff €\r\n"
        for text, dropped, fields in ((TABLE, "b;01;\r\n", {"value_field": "hash"}), (lines, "01 b\r\n", {})):
            for codec, label, named in (
                ("cp1252", "windows-1252", {"charset": "cp1252"}),
                ("utf-16", "utf-16le", {}),
                ("utf-32", "utf-32le", {}),
                ("utf-16-be", "utf-16be", {"charset": "utf-16be"}),
            ):
                kept = self.server.post("/v1/dedup", text.encode(codec), radius=1, **fields, **named).ok()
                self.assertEqual(kept.body, text.replace(dropped, "").encode(codec))
                self.assertTrue(kept.headers["Content-Type"].endswith(f"; charset={label}"), kept.headers)

    def test_gzip_members_may_be_cut_anywhere(self):
        text = as_lines(random_codes(60_000, 64)).encode()
        body = b"".join(gzip.compress(part, 1) for part in (text[:1], b"", text[1:70_001], text[70_001:]))
        self.assertEqual(
            self.server.post("/v1/dedup", body + bytes(9), headers=GZIP, radius=0).ok().body, text
        )

    def test_the_limit_counts_decompressed_bytes(self):
        limit = 8 << 20
        self.server.post(f"{C}/records", gzip.compress(b"\n" * limit), headers=GZIP).ok()
        self.server.post(f"{C}/records", gzip.compress(b"\n" * (limit + 1)), headers=GZIP).error(
            413, "too_large"
        )

    def test_broken_gzip_is_named(self):
        text = as_lines(random_codes(100, 64)).encode()
        body = gzip.compress(text)
        self.assertIn("truncated", self.refusal(body[:-1], headers=GZIP))
        self.assertIn("corrupt", self.refusal(body[:-8] + bytes(8), headers=GZIP))
        self.assertIn("corrupt", self.refusal(body + text, headers=GZIP))
        self.assertIn("not gzip", self.refusal(text, headers=GZIP))
        self.assertIn("Content-Encoding: gzip", self.refusal(body, "bad_value", charset="latin1"))

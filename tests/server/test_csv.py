"""Streams as CSV."""

import csv
import io
import json

from harness import ApiTest, C

AS_CSV = {"Accept": "text/csv"}


def table_in(reply):
    assert reply.ok().headers["Content-Type"] == "text/csv; charset=utf-8"
    csv.field_size_limit(1 << 30)
    return list(csv.reader(io.StringIO(reply.body.decode(), newline=""), strict=True))


class CsvAnswers(ApiTest):
    def assert_same_as_ndjson(self, method, path, body=None, **parameters):
        rows = self.server.call(method, path, body, **parameters).rows()
        header, *table = table_in(self.server.call(method, path, body, AS_CSV, **parameters))
        self.assertGreater(len(rows), 0)
        for row, cells in zip(rows, table, strict=True):
            self.assertEqual(header, list(row))
            for value, cell in zip(row.values(), cells, strict=True):
                self.assertEqual(cell if isinstance(value, str) else json.loads(cell or "null"), value)

    def assert_every_stream_agrees(self, path, values, **settings):
        ids = ["plain", 'a,"b', "two\r\nlines", "back\\", '\\"}],:{[', "Zoë 😀\x01", "null"]
        rows = [{"id": id, "value": values[i % len(values)], "note": {id: [id]}} for i, id in enumerate(ids)]
        self.server.call("PUT", path, settings).ok()
        self.server.post(f"{path}/records", rows).ok()
        for route in ("records", "pairs", "groups"):
            self.assert_same_as_ndjson("GET", f"{path}/{route}")
        self.assert_same_as_ndjson("GET", f"{path}/pairs", **{"with": path.rpartition("/")[2]})
        self.assert_same_as_ndjson("POST", f"{path}/search", rows, include="value,meta")
        self.assert_same_as_ndjson("POST", "/v1/join", rows, **settings)
        for output in ("dropped", "groups"):
            self.assert_same_as_ndjson("POST", "/v1/dedup", rows, output=output, **settings)

    def test_every_stream_of_hashes(self):
        self.assert_every_stream_agrees(C, [0, 1, None, 7], radius=3)
        header, row = table_in(self.server.post(f"{C}/search", "0\n", headers=AS_CSV, explain="true"))
        self.assertIn("probes", json.loads(row[header.index("explain")]))

    def test_every_stream_of_sets(self):
        values = [["x", "y", 1], 'x "y"', [], ["x"]]
        self.assert_every_stream_agrees(f"{C}2", values, metric="jaccard", similarity=0.3)

    def test_no_rows_leave_the_header(self):
        self.assertEqual(self.server.get(f"{C}/pairs", headers=AS_CSV).ok().body, b"a,b,distance\r\n")
        self.assertEqual(table_in(self.server.get(f"{C}/groups", headers=AS_CSV)), [["group", "size", "ids"]])

    def test_a_formula_stays_text(self):
        formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", '=A1&",x"']
        self.store([{"id": id, "value": 0} for id in [*formulas, "a=b", "a;=1"]])
        reply = self.server.get(f"{C}/records", headers=AS_CSV)
        self.assertEqual(
            [row[0] for row in table_in(reply)[1:]], [f"'{id}" for id in formulas] + ["a=b", "a;=1"]
        )
        self.assertIn(b'\n"a;=1",', reply.body)

    def test_kept_rows_come_back_untouched(self):
        kept = self.server.post("/v1/dedup", "00 =a\n01 =b\n", headers=AS_CSV, radius=1)
        self.assertEqual(kept.ok().body, b"00 =a\n")

    def test_a_group_longer_than_the_buffers(self):
        ids = [f'{i}"\\' for i in range(20_000)]
        self.store([{"id": id, "value": 0} for id in ids], results="none")
        _, (group, size, members) = table_in(self.server.get(f"{C}/groups", headers=AS_CSV))
        self.assertEqual((group, size, json.loads(members)), (ids[0], "20000", ids))

    def test_the_client_chooses(self):
        for accept, is_csv in (
            ("*/*", False),
            ("Text/CSV; charset=utf-8", True),
            ("text/csv, */*;q=0.1", True),
            ("text/csv;q=0", False),
            ("text/csv;q=0.5, application/x-ndjson", False),
            ("text/csv;q=5, application/x-ndjson", False),
            ("text/csv;q=nan, application/x-ndjson", False),
            ("application/x-ndjson;q=-1", False),
            ("application/x-ndjson; q=0.5, text/csv", True),
        ):
            reply = self.server.get(f"{C}/pairs", headers={"Accept": accept}).ok()
            self.assertEqual(reply.headers["Content-Type"].startswith("text/csv"), is_csv, accept)

    def test_an_error_is_json(self):
        self.server.get(f"{C}/pairs", headers=AS_CSV, **{"with": "none"}).error(404, "not_found")

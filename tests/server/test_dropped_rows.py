"""Dropped rows that come with their values and meta, and with the rows that they repeat."""

from harness import ApiTest, random_codes


class DroppedRows(ApiTest):
    flags = "--memory", "16MiB"

    def test_the_kept_row_is_the_one_that_matched_although_ids_repeat(self):
        table = "id,value,city\na,Ann Lee,Graz\na,Red Fox,Oslo\nb,red FOX,Bonn\n"
        settings = {"format": "csv", "metric": "jaccard", "similarity": 1, "ignore": "case"}
        (row,) = self.server.post(
            "/v1/dedup", table, output="dropped", include="value,meta", **settings
        ).rows()
        self.assertEqual(row.pop("kept"), {"id": "a", "value": "Red Fox", "meta": {"city": "Oslo"}})
        self.assertEqual(
            row,
            {"line": 4, "id": "b", "value": "red FOX", "meta": {"city": "Bonn"}}
            | {"duplicate_of": "a", "distance": 0, "similarity": 1},
        )
        self.assertIn("dropped", self.server.post("/v1/dedup", table, include="meta", **settings).complaint())

    def test_rows_that_outgrow_memory(self):
        notes = {code: f"{code} " * 200 for code in random_codes(3000, 64)}
        rows = [{"value": code, "note": note} for code, note in notes.items()]
        (row,) = self.server.post(
            "/v1/dedup", [*rows, rows[5]], radius=1, output="dropped", include="meta"
        ).rows()
        self.assertEqual(row["kept"], {"id": "6", "meta": {"note": rows[5]["note"]}})

"""openapi.yaml and the README say what the server does."""

import re
import subprocess

import jsonschema
import reference
from harness import PROGRAMS, ApiTest

KEYS = {"open": set(), "read": {"apiKey", "readKey"}, "write": {"apiKey"}}


class Reference(ApiTest):
    def test_it_agrees_with_the_route_table(self):
        printed = subprocess.check_output([PROGRAMS / "print_routes"], text=True)
        table = {
            (method, path): (KEYS[access], sorted(names))
            for access, method, path, *names in map(str.split, printed.splitlines())
        }
        documented = {
            (method, path): (
                reference.keys_for(operation),
                sorted(p["name"] for p in parameters if p["in"] == "query"),
            )
            for method, path, operation, parameters in reference.operations()
        }
        self.assertEqual(table, documented)

    def test_it_declares_path_variables_and_valid_schemas(self):
        for _, path, _, parameters in reference.operations():
            self.assertEqual(
                re.findall(r"\{(\w+)\}", path), [p["name"] for p in parameters if p["in"] == "path"]
            )
        for schema in reference.SPEC["components"]["schemas"].values():
            jsonschema.Draft202012Validator.check_schema(schema)

    def test_the_server_carries_it(self):
        self.assertEqual(
            self.server.get("/openapi.yaml").body, (reference.ROOT / "openapi.yaml").read_bytes()
        )
        self.assertEqual(self.server.get("/v1/health").json()["version"], reference.SPEC["info"]["version"])

    def test_a_wrong_answer_fails_validation(self):
        with self.assertRaises(jsonschema.ValidationError):
            reference.validate("GET", "/v1/collections/c/pairs", 200, "application/x-ndjson", b'{"a": "x"}\n')

    def test_the_readme_shows_real_output(self):
        sample = (reference.ROOT / "docs/sample-hashes.txt").read_bytes()
        groups = self.server.post("/v1/dedup", sample, radius=4, output="groups").ok().body.decode()
        self.assertIn(f"output=groups'\n{groups}```", (reference.ROOT / "README.md").read_text())

"""openapi.yaml and the README say what the server does."""

import json
import re
import subprocess

import jsonschema
import reference
from harness import PROGRAMS, ApiTest

KEYS = {"open": set(), "read": {"apiKey", "readKey"}, "write": {"apiKey"}}


def described(parameter):
    """A query parameter in the terms of the table of options."""
    schema = parameter.get("schema") or parameter["content"]["application/json"]["schema"]
    schema = reference.follow(schema) | schema
    kind = schema.get("type", "string")
    default = schema.get("default", "")
    return {
        "type": kind,
        "choices": schema.get("items", schema).get("enum", []),
        "default": ""
        if default in ([], {})
        else default
        if isinstance(default, str)
        else json.dumps(default),
        "least": schema.get("minimum", 0),
        "required": parameter.get("required", False),
    }


class Reference(ApiTest):
    maxDiff = None

    def test_it_agrees_with_the_tables_of_routes_and_options(self):
        table = {
            (route["method"], route["path"]): (KEYS[route["access"]], route["parameters"])
            for route in json.loads(subprocess.check_output([PROGRAMS / "print_routes"]))
        }
        documented = {
            (method, path): (
                reference.keys_for(operation),
                {p["name"]: described(p) for p in parameters if p["in"] == "query"},
            )
            for method, path, operation, parameters in reference.operations()
        }
        self.assertEqual(table.keys(), documented.keys())
        for route in table:
            self.assertEqual(table[route], documented[route], route)

    def test_each_metric_works_as_it_is_described(self):
        examples = {"radius": 1, "similarity": 0.5}
        for metric in self.server.get("/v1/metrics").json()["metrics"]:
            with self.subTest(metric["name"]):
                path = f"/v1/collections/{metric['name']}"
                taken = {setting["name"] for setting in metric["settings"]}
                needed = {
                    each["name"]: examples[each["name"]] for each in metric["settings"] if each["required"]
                }
                needed |= {name: examples[name] for name in metric["one_of"][:1]}
                unset = {"date_order", "decimal", *metric["one_of"][1:]}
                created = self.server.call("PUT", path, {"metric": metric["name"], **needed}).json()
                self.assertEqual(created["settings"].keys(), taken - unset | {"metric", "algorithm"})
                self.assertEqual(metric["algorithms"][0], "auto")
                value = (
                    "2024030a" * (8 if metric["name"] == "pdq" else 1)
                    if metric["values"] == "hash"
                    else "20240304"
                )
                stored = self.server.post(f"{path}/records", [value, value]).json()
                self.assertEqual(stored["matched"], int(metric["values"] != "anything"))
                for name, value in examples.items():
                    status = self.server.get(f"{path}/pairs", **{name: value}).status
                    self.assertEqual(status, 200 if name in taken - unset else 400)

    def test_an_error_carries_its_draft(self):
        error = self.server.post("/v1/dedup", "a,b\n1,2\n", format="csv", radius=1).error(400, "bad_value")
        self.assertIn("set value_field", error["message"])
        self.assertIn("set ⟦value_field⟧", error["draft"])
        error = self.server.post("/v1/inspect", 'a,b\n1,2\n"3,4\n', format="csv").error(400, "bad_value")
        self.assertIn("⟦escape=none⟧", error["draft"])
        error = self.server.get("/v1/collections/absent").error(404, "not_found")
        self.assertRegex(error["draft"], "⟦create_collection:.+⟧")
        self.assertIn("PUT", error["message"])
        self.assertIn("'⟦bits⟧'", self.server.get("/v1/plan", records="⟦bits⟧", radius=1).complaint())

    def test_users_text_in_an_error_is_no_blank(self):
        text = "⟦k:v⟧"
        for name, replacement in ("blank", text), ("plain", "y"):
            settings = {"metric": "osa", "radius": 1, "synonyms": {"x": replacement}}
            self.server.call("PUT", f"/v1/collections/{name}", settings)
        for answer in (
            self.server.call("PUT", "/v1/collections/blank", {"radius": 1}),
            self.server.get("/v1/collections/blank/pairs", **{"with": "plain"}),
            self.server.get("/v1/collections/blank/search", id=text),
            self.server.get("/v1/collections/blank/record", id=text),
        ):
            self.assertIn(text, json.loads(answer.body)["error"]["message"])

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
        self.assertIn(f"\n{groups}", (reference.ROOT / "README.md").read_text())

"""The console, in headless Chromium."""

import gzip
import os
import shutil
import tempfile
from pathlib import Path

import reference
from harness import PATIENCE, ApiTest, C, as_lines, random_codes, wait_for
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

MARKUP = '<img src=x onerror="document.title=1"> &amp; #?/%'


def start_browser(folder):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-first-run",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--window-size=1200,900",
        f"--user-data-dir={folder / 'profile'}",
    ):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # or it does not start
    options.add_experimental_option("prefs", {"download.default_directory": str(folder)})
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    browser.implicitly_wait(PATIENCE)
    return browser


class Files(ApiTest):
    def test_they_are_served_as_written_under_a_policy(self):
        for path in (reference.ROOT / "server/console").iterdir():
            reply = self.server.get("/" if path.name == "index.html" else f"/console/{path.name}").ok()
            self.assertEqual(reply.body, path.read_bytes())
            self.assertRegex(reply.headers["Content-Security-Policy"], "^default-src 'none'; ")
            self.assertNotIn("unsafe", reply.headers["Content-Security-Policy"])
        self.server.get("/console/absent.js").error(404, "not_found")


class BrowserTest(ApiTest):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.browser = start_browser(cls.folder)
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        self.assertEqual(self.texts("main img, dialog img"), [])
        self.browser.get("about:blank")
        # A refused request is logged too, and is no fault of the page.
        self.assertEqual(
            [entry for entry in self.browser.get_log("browser") if entry["source"] != "network"], []
        )

    def open(self, place=""):
        self.browser.get(f"http://127.0.0.1:{self.server.port}/#{place}")

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def follow(self, text):
        self.browser.find_element(By.LINK_TEXT, text).click()

    def texts(self, selector):
        script = "return Array.from(document.querySelectorAll(arguments[0]), (node) => node.textContent)"
        return self.browser.execute_script(script, selector)

    def expect(self, selector, *texts):
        try:
            wait_for(lambda: self.texts(selector) == list(texts))
        except AssertionError:
            self.assertEqual(self.texts(selector), list(texts), self.texts("main"))

    def choose(self, name, content):
        (self.folder / name).write_bytes(content)
        self.find("[type=file]").send_keys(str(self.folder / name))

    def by_metric(self):
        self.find("#reading th")
        Select(self.find("[name=way]")).select_by_value("metric")

    def download(self, name, button="#download-cleaned"):
        (self.folder / name).unlink(missing_ok=True)
        self.find(button + ":not([hidden])").click()
        wait_for(lambda: (self.folder / name).exists() and (self.folder / name).stat().st_size)
        return (self.folder / name).read_text()

    def collection(self, settings, values):
        self.server.call("DELETE", C).ok()
        self.server.call("PUT", C, settings).ok()
        self.store([{"id": name, "value": value} for name, value in values.items()])


class Console(BrowserTest):
    def test_a_dropped_file_is_cleaned(self):
        kept = f"00000000000000f0 {MARKUP}\nffffffff00000000 far\n"
        self.open()
        self.browser.execute_script(
            """const dataTransfer = new DataTransfer();
               dataTransfer.items.add(new File([arguments[1]], "hashes.txt"));
               arguments[0].dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));""",
            self.find(".drop"),
            f"{kept}00000000000000f5 copy\n",
        )
        self.expect("td .id", "copy", MARKUP)
        self.expect(".bits mark", "1", "1", "0", "0")
        self.assertEqual(self.download("hashes-cleaned.txt"), kept)

    def test_a_table_is_cleaned_by_the_chosen_columns_and_threshold(self):
        table = (reference.ROOT / "docs/sample-customers.csv").read_bytes()
        self.open()
        self.choose("customers.csv.gz", gzip.compress(table))
        self.by_metric()
        self.expect("#results h2", "3 duplicates")
        Select(self.find("[name=id_field]")).select_by_value("No")
        self.find("[value=City][type=checkbox]").click()
        self.find("[value=accents]").click()
        self.expect("td .id", "104", "101", "106", "103")
        Select(self.find("[name=metric]")).select_by_value("levenshtein")
        self.find("[name=radius]").send_keys(Keys.ARROW_DOWN, Keys.TAB)
        self.expect("td .value", "ZOE BRANDT Koln", "Zoë Brandt Köln")
        self.expect("mark")
        cleaned = self.download("customers-cleaned.csv").splitlines()
        self.assertEqual([line[:3] for line in cleaned], ["No;", "101", "102", "103", "105", "106", "107"])

    def test_rows_are_shown_with_all_their_digits_and_line_ends(self):
        self.open()
        self.choose("a.ndjson", b'{"id": 9007199254740993, "value": "abcd"}\n\n{"value": "abxd"}\n')
        self.expect("td .id", "3", "9007199254740993")
        self.expect("mark", "x", "c")
        self.choose("b.csv", b'id,text\na,"one,\n""two"""\nb,"one,\n""too"""\n')
        self.by_metric()
        self.expect("td .value", 'one,\n"too"', 'one,\n"two"')
        self.choose("c.tab", b"id\ttext\nc\tthree\nd\tthere\n")
        self.by_metric()
        self.expect("td .id", "d", "c")

    def test_it_shows_how_the_server_read_the_file(self):
        self.open()
        self.choose("a.csv", "Name;;\nNo;Name;City\n7;Zoë Brandt;Köln\n8;Zoe Brandt;Bonn\n".encode())
        self.expect("#reading summary", "Read as CSV, with the header on line 2: 2 rows")
        self.expect("#reading th", "No", "Name", "City")
        self.choose("b.csv", b"Martha Lang,Graz\nMarhta Lang,Graz\n")
        self.by_metric()
        self.find("#reading summary").click()
        self.find("[name=header]").send_keys("none", Keys.TAB)
        self.expect("#reading summary", "Read as CSV, without a header: 2 rows")
        self.expect("td .id", "2", "1")

    def test_no_name_leads_to_another_route(self):
        self.open("view=records&collection=..")
        self.expect("main .error", "a collection's name is 1 to 64 of the characters A-Z, a-z, 0-9, _ and -")

    def test_the_servers_error_is_shown_whole_with_the_fields_labels(self):
        body = b"00000000000000f0\n" * 3 + b"<img>\nxyz\n"
        error = self.server.post("/v1/dedup", body, radius=4).error(400, "bad_value")
        rows = [f"line {row['line']}: {row['message']}" for row in error["rows"]]
        self.open()
        self.choose("bad.txt", body)
        Select(self.find("[name=metric]")).select_by_value("hamming")
        shown = error["message"] + "".join(rows)
        self.expect("main .error", shown.replace("encoding", "Encoding").replace("metric", "Metric"))

    def test_advice_names_the_field_and_leads_to_it(self):
        self.open()
        self.choose("latin.txt", "Zoë\n".encode("cp1252"))
        self.expect(".error button", "Charset", "Charset: windows-1252")
        self.find(".error button").click()
        self.browser.switch_to.active_element.send_keys("windows-1252", Keys.TAB)
        self.expect("#results h2", "No duplicates")

    def test_settings_outlast_a_charset_and_the_first_click_downloads(self):
        self.open()
        self.choose("words.txt", b"abcdef\nabcxyz\n")
        self.expect("#results h2", "No duplicates")
        self.find("[name=radius]").send_keys(Keys.CONTROL, "a", Keys.NULL, "3")
        self.assertEqual(self.download("words-cleaned.txt"), "abcdef\n")
        self.find("#reading summary").click()
        self.find("[name=charset]").send_keys("windows-1252")
        self.assertEqual(self.download("words-cleaned.txt"), "abcdef\n")
        self.assertEqual(self.find("[name=radius]").get_attribute("value"), "3")

    def test_an_edited_file_is_named_as_such(self):
        self.open()
        self.choose("edited.txt", b"one\none\n")
        self.expect("#results h2", "1 duplicate")
        (self.folder / "edited.txt").write_text("one\ntwo\nthree\n")
        os.utime(self.folder / "edited.txt", (1, 1))
        self.find("#download-cleaned").click()
        self.expect("main .error", "edited.txt was changed or moved after it was chosen. Choose it again.")

    def test_hashes_are_compared_as_hashes(self):
        self.open()
        for name, content in (
            ("table.csv", b"path,width,phash\na,1,00000000000000f0\nb,2,00000000000000ff\n"),
            ("base64.txt", b"AAAAAAAAAPA=\nAAAAAAAAAP8=\n"),
            ("damaged.txt", b"00000000000000f0\n00000000000000ff\nfailed\n"),
        ):
            self.choose(name, content)
            self.expect("h2.id", name)
            self.assertEqual(self.find("[name=metric]").get_attribute("value"), "hamming", name)

    def test_a_columns_name_may_have_a_comma(self):
        self.open()
        self.choose("comma.csv", b'id,"Name, full",Town\na,Ann Lee,Graz\nb,Ann Lea,Graz\nc,Ann Lee,Ulm\n')
        self.by_metric()
        self.expect("#results h2", "2 duplicates")
        self.find("[value=Town][type=checkbox]").click()
        self.expect("td .id", "b", "a")

    def test_the_form_has_each_metrics_settings(self):
        self.open()
        for metric in self.server.get("/v1/metrics").json()["metrics"]:
            if metric["values"] == "anything":
                continue
            code = b"2024030a" * (8 if metric["name"] == "pdq" else 1)
            self.choose(
                f"{metric['name']}.txt", ((code if metric["values"] == "hash" else b"20240304") + b"\n") * 2
            )
            self.expect("#results h2", "1 duplicate")
            Select(self.find("[name=metric]")).select_by_value(metric["name"])
            self.expect("#results h2", "1 duplicate")
            controls = self.browser.find_elements(By.CSS_SELECTOR, "#settings [name]:enabled")
            self.assertEqual(
                {control.get_attribute("name") for control in controls} - {"metric", "threshold", "encoding"},
                {setting["name"] for setting in metric["settings"]} - set(metric["one_of"][1:]),
            )

    def test_numbers_are_cleaned_by_either_threshold(self):
        self.open()
        self.choose("prices.txt", b"10.1\n10.4\n12\n")
        Select(self.find("[name=metric]")).select_by_value("numeric")
        self.find("[name=radius]").send_keys(Keys.CONTROL, "a", Keys.NULL, "0.3", Keys.TAB)
        self.expect("#results h2", "1 duplicate")
        Select(self.find("[name=threshold]")).select_by_value("similarity")
        self.expect("#results h2", "2 duplicates")

    def test_equal_texts_are_cleaned_without_a_threshold(self):
        self.open()
        self.choose("names.txt", "Zoë\nZOË\nZoe\nZoey\n".encode())
        Select(self.find("[name=metric]")).select_by_value("equal")
        self.expect("#results h2", "1 duplicate")
        self.find("[value=accents]").click()
        self.expect("#results h2", "2 duplicates")
        self.assertEqual(self.download("names-cleaned.txt"), "Zoë\nZoey\n")

    def test_a_collection_is_browsed_down_to_a_group(self):
        self.collection(
            {"metric": "levenshtein", "radius": 1}, {MARKUP: "<img>", "..": "<imp>", "far": "xyz"}
        )
        self.server.post(f"{C}/links", {"a": "..", "b": "far"}).ok()
        self.open()
        self.follow("Collections")
        self.follow("c")
        self.expect("td .id", MARKUP, "..", "far")
        self.follow("Records")
        self.expect("td .value", "<img>", "<imp>", "xyz")
        self.follow(MARKUP)
        self.expect("main h2", f"{MARKUP} is in a group of 3 records")
        self.expect("mark", "g", "p", "<img>", "xyz")
        self.expect(".graph title", "far", "..", MARKUP)
        self.expect(".legend span", "1 pair", "1 link")
        self.find(".graph circle").click()
        self.expect("main h2", "far is in a group of 3 records")

    def test_a_group_of_thousands_is_shown_in_part(self):
        self.store(as_lines([7] * 3000), results="none")
        self.open("view=group&collection=c&id=0")
        self.expect("main h2", "0 is in a group of 3,000 records")
        self.expect(".legend span", f"{120 * 119 // 2:,} pairs", "0 links")
        self.find(".more").click()
        self.expect("td .id", *map(str, range(1, 101)))

    def test_a_search_marks_tokens(self):
        values = {MARKUP: "the quick red fox", "set": ["fox", "the", "slow", "dog"]}
        self.collection({"metric": "jaccard", "similarity": 0.6}, values)
        self.open("view=search&collection=c")
        self.find("[name=query]").send_keys("the quick brown fox", Keys.ENTER)
        self.expect("td .id", MARKUP)
        self.expect("mark", "brown", "red")
        self.find("[name=similarity]").send_keys("0.3", Keys.ENTER)
        self.expect("mark", "brown", "red", "quick", "brown", "slow", "dog")

    def test_a_rule_shows_its_fields(self):
        rule = {"field": ["first", "last"], "metric": "osa", "radius": 1}
        self.collection(
            {"rule": rule}, {"a": {"first": "Ann", "last": MARKUP}, "b": {"first": "Anne", "last": MARKUP}}
        )
        self.open("view=records&collection=c")
        self.expect("td .value", f"first: Ann · last: {MARKUP}", f"first: Anne · last: {MARKUP}")
        self.open("view=group&collection=c&id=a")
        self.expect(".legend .pair", "1 pair")
        self.expect("mark", "e")
        self.open("view=search&collection=c")
        self.find("[name='field.first']").send_keys("Anna", Keys.TAB, MARKUP, Keys.ENTER)
        self.expect("td .id", "a", "b")

    def test_a_rule_with_a_score_works_as_any_other(self):
        first = {"field": "first", "metric": "osa", "by_distance": [[0, 4], [2, -2]]}
        rule = {"score": {"at_least": 1, "of": [first]}, "among": {"field": "last", "metric": "equal"}}
        self.collection(
            {"rule": rule}, {"a": {"first": "Ann", "last": "Lee"}, "b": {"first": "Anne", "last": "Lee"}}
        )
        self.open("view=group&collection=c&id=a")
        self.expect(".legend .pair", "1 pair")
        self.open("view=search&collection=c")
        self.find("[name='field.first']").send_keys("Ann", Keys.TAB, "Lee", Keys.ENTER)
        self.expect("td .id", "a", "b")

    def test_heat_and_replicas_are_live(self):
        self.open("view=memory&collection=c")
        self.find(".tiles")
        self.store(as_lines(random_codes(2000, 64)), results="none")

        def warmed():
            self.server.post(f"{C}/search", as_lines(random_codes(20, 64))).ok()
            return self.texts(".cells .replicated:not([title*='heat 0,'])")

        wait_for(warmed)
        wait_for(
            lambda: len(self.texts(".cells .cell")) == len(self.server.get(f"{C}/ranges").json()["ranges"])
        )

    def test_it_asks_for_the_key(self):
        self.server = self.start_server("--api-key", "to-write", "--read-key", "to-read", key="to-write")
        self.open("view=collections")
        self.find("dialog[open] input").send_keys("wrong", Keys.ENTER)
        self.expect("dialog[open] .error", "That key is wrong. Ask whoever runs the server for one.")
        self.find("dialog[open] input").send_keys("to-read", Keys.ENTER)
        self.expect("td .id", "c")
        self.browser.refresh()
        self.expect("td .id", "c")
        self.find("#forget-key").click()
        self.find("dialog[open]")
        self.expect("td .id")

"""The console's way from a dropped table to reviewed entities, in headless Chromium."""

import csv
import io
import json
import subprocess

import reference
from harness import PROGRAMS, wait_for
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select
from test_console import MARKUP, BrowserTest
from test_match import people, table, twins_of

PEOPLE = (reference.ROOT / "docs/sample-people.csv").read_text()
NEWSLETTER = (reference.ROOT / "docs/sample-newsletter.csv").read_text()
FOUND = "20 rows, 16 entities"


def with_markup(text: str) -> str:
    """The table with markup in each id and street, and in the name of a column."""
    header, *rows = csv.reader(io.StringIO(text))
    header[1] = f"name, {MARKUP}"
    out = io.StringIO()
    marked = [[f"={row[0]}{MARKUP}", *row[1:4], row[4] and f"<img>{row[4]}", row[5]] for row in rows]
    csv.writer(out, lineterminator="\n").writerows([header, *marked])
    return out.getvalue()


class Entities(BrowserTest):
    def drop(self, files: dict[str, str], charset: str = "utf-8") -> None:
        self.open()
        for name, text in files.items():
            (self.folder / name).write_bytes(text.encode(charset))
        self.find(".drop input").send_keys("\n".join(str(self.folder / name) for name in files))

    def command(self, *words: str) -> str:
        return subprocess.check_output([PROGRAMS / "nearjoin", *words], cwd=self.folder, text=True)

    def show(self, panel: str) -> None:
        self.find(f"[aria-controls={panel}]").send_keys(Keys.ENTER)

    def press(self, keys: str) -> None:
        ActionChains(self.browser).send_keys(keys).perform()

    def settle(self) -> None:
        self.find("#question h3")
        self.expect(".busy, [aria-busy], main .error")

    def test_each_download_is_the_commands(self) -> None:
        self.drop({"<img>.csv": with_markup(PEOPLE)})
        self.expect("#headline", FOUND)
        self.assertIn(f"name, {MARKUP}", self.texts(".group th"))
        least = [float(text[:4]) for text in self.texts(".group tbody tr:first-child .score")]
        self.assertEqual(least, sorted(least))
        self.assertTrue(self.texts(".group mark"))
        for output, name in ("marked", "marked.csv"), ("merged", "merged.csv"), ("rule", "rule.json"):
            printed = self.command("match", "<img>.csv", "--output", output)
            self.assertEqual(self.download(f"_img_-{name}", f"#download-{output}"), printed)
        cleaned = self.command("dedup", "<img>.csv", "--rule", "_img_-rule.json")
        self.assertEqual(self.command("match", "<img>.csv", "--output", "kept"), cleaned)
        self.assertEqual(self.download("_img_-cleaned.csv"), cleaned)

    def test_a_waterfall_has_the_weights_that_the_command_explains(self) -> None:
        rows = list(csv.DictReader(io.StringIO(PEOPLE)))
        for name, text, charset in (
            ("a.csv", PEOPLE.replace(",", ";"), "utf-16"),
            ("b.json", json.dumps(rows, indent=1), "utf-8"),
            ("c.csv", "".join(line.partition(",")[2] for line in PEOPLE.splitlines(True)[1:]), "utf-8"),
        ):
            self.drop({name: text}, charset)
            self.expect("#headline", FOUND)
            self.assertIn("Zoë Brandt", self.texts(".group .value"))
            self.find(".why").click()
            self.find(".group .waterfall")
            pairs = map(
                json.loads, self.command("match", name, "--output", "pairs", "--explain").splitlines()
            )
            weights = [field["weight"] for field in min(pairs, key=lambda pair: pair["similarity"])["fields"]]
            shown = [
                float(text.replace("−", "-").replace("blank", "0")) for text in self.texts(".group .weight")
            ]
            for ours, theirs in zip(shown, [*weights, sum(weights)], strict=True):
                self.assertAlmostEqual(ours, theirs, places=2, msg=name)

    def test_a_review_by_keyboard_is_obeyed_saved_and_loaded(self) -> None:
        self.drop({"people.csv": with_markup(PEOPLE)})
        self.settle()
        self.show("review")
        first = self.texts("#question h3")
        self.press("snuu")
        self.expect("#question h3", *first)
        self.expect("#tally", "0 answers, 0 skipped")
        self.settle()
        self.press("n" if "joins" in self.texts("#question")[0] else "y")
        self.settle()
        reviewed = self.texts("#headline")
        self.assertNotEqual(reviewed, [FOUND])
        self.assertEqual(len(self.download("people-labels.csv", "#save-labels").splitlines()), 2)
        printed = self.command("match", "people.csv", "--labels", "people-labels.csv")
        self.assertEqual(self.download("people-marked.csv", "#download-marked"), printed)
        kept = self.command("match", "people.csv", "--labels", "people-labels.csv", "--output", "kept")
        self.assertEqual(self.download("people-cleaned.csv", "#download-cleaned"), kept)

        self.drop({"again.csv": with_markup(PEOPLE)})
        self.expect("#headline", FOUND)
        self.show("review")
        self.find("[name=labels]").send_keys(str(self.folder / "people-labels.csv"))
        self.expect("#headline", *reviewed)

    def test_the_threshold_moves_the_rule(self) -> None:
        self.drop({"people.csv": PEOPLE})
        self.settle()
        self.find("#threshold").send_keys(Keys.ARROW_RIGHT * 17)
        self.expect("output", "Threshold 0.84")
        pairs = map(json.loads, self.command("match", "people.csv", "--output", "pairs").splitlines())
        self.expect(
            "#headline", f"20 rows, {20 - sum(pair['similarity'] >= 0.84 for pair in pairs)} entities"
        )
        self.assertNotEqual(self.texts("#headline"), [FOUND])
        self.download("people-rule.json", "#download-rule")
        printed = self.command("match", "people.csv", "--rule", "people-rule.json")
        self.assertEqual(self.download("people-marked.csv", "#download-marked"), printed)

    def test_the_rule_is_worded_and_edited(self) -> None:
        self.drop({"people.csv": PEOPLE})
        self.settle()
        self.show("rule")
        editor = self.find("textarea[name=rule]")
        editor.send_keys(Keys.CONTROL, "a", Keys.NULL, '{"field": "town", "metric": "equal"}')
        self.find("#apply-rule").click()
        self.assertIn("town", self.find("main .error").text)
        editor.send_keys(Keys.CONTROL, "a", Keys.NULL, '{"field": "name", "metric": "equal"}')
        self.find("#apply-rule").click()
        self.expect("#rule-words", "Two rows match if name is the same")
        self.expect("#headline", "20 rows, 19 entities")
        self.find("#learn-rule").click()
        self.expect("#headline", FOUND)

    def test_the_rule_makes_a_collection(self) -> None:
        self.drop({"people.csv": PEOPLE})
        self.settle()
        self.show("rule")
        self.find("#rule form input").send_keys(Keys.ENTER)
        self.find("#rule .outcome")
        self.assertEqual(self.server.get("/v1/collections/people").json()["records"], 20)

    def test_pictures_go_their_own_way(self) -> None:
        self.open()
        self.choose("only.png", (reference.ROOT / "docs/console.png").read_bytes())
        self.assertIn("among 1 picture", self.find(".outcome h2").text)

    def test_two_tables(self) -> None:
        self.drop({"news.csv": NEWSLETTER, "people.csv": PEOPLE})
        self.expect("#headline", "3 of 5 rows found in the other table")
        self.expect(".group:first-child [data-column='reader / name']", "Pryia Nair", "Priya Nair")
        self.find(".why").click()
        self.assertEqual(self.find(".group .waterfall .name").text, "reader")
        self.settle()
        printed = self.command("match", "news.csv", "people.csv")
        self.assertEqual(self.download("news-marked.csv", "#download-marked"), printed)
        self.find("#swap").click()
        self.expect("#headline", "3 of 20 rows found in the other table")

    def test_the_header_is_reported_as_matching_took_it(self) -> None:
        header, *lines = (line.partition(",")[2] for line in PEOPLE.splitlines())
        self.drop({"years.csv": f"{header},2024\n" + "".join(f"{line},\n" for line in lines)})
        self.expect("#headline", FOUND)
        self.expect("#reading summary", "Read as CSV, with the header on line 1: 20 rows")
        self.drop({"bare.csv": "".join(f"{line}\n" for line in lines)})
        self.expect("#headline", FOUND)
        self.expect("#reading summary", "Read as CSV, without a header: 20 rows")
        self.assertEqual(len(self.download("bare-cleaned.csv").splitlines()), 16)

    def test_a_large_table_is_cancelled_and_then_shown_by_the_page(self) -> None:
        rows = people(5000)
        self.open()
        self.browser.execute_script(
            """new MutationObserver((_, observer) => {
                 const cancel = document.querySelector("#entities .busy button");
                 if (cancel) observer.disconnect();
                 cancel?.click();
               }).observe(document.body, {childList: true, subtree: true});"""
        )
        self.choose("large.csv", table(rows + twins_of(rows[:500])).encode())
        self.expect(".stopped", "Cancelled.Start again")
        self.expect("#headline", "")
        self.press(Keys.ENTER)
        self.expect("#headline", "5,500 rows, 5,000 entities")
        self.expect("#groups .more", "Show more (480 left)")

    def test_a_file_without_rows_says_so(self) -> None:
        self.drop({"empty.csv": ""})
        self.expect("main .error", "empty.csv has no rows. Choose another file.")

    def test_hashes_are_not_silently_compared_as_text(self) -> None:
        hashes = "91b7584a2265b1f5\ncd613e30d8f16adf\n1027c4d1c386bbc4\n"
        self.drop({"a.txt": hashes, "b.txt": hashes})
        self.assertIn("Both files hold hashes", self.find("main .error").text)
        self.drop({"named.txt": "".join(f"p{i}.jpg {line}\n" for i, line in enumerate(hashes.split()))})
        self.assertIn("the hash comes first", self.find("main .error").text)

    def test_an_error_names_its_table_and_its_advice_takes_one_click(self) -> None:
        self.drop({"news.csv": NEWSLETTER, "<img>.csv": PEOPLE}, "latin-1")
        self.assertRegex(self.find("main .error").text, "^<img>.csv: line ")
        self.find(".error button:last-of-type").click()
        self.expect("#headline", "3 of 5 rows found in the other table")

    def test_columns_are_paired_by_hand(self) -> None:
        self.drop({"news.csv": NEWSLETTER, "stock.csv": "sku,price\nA1,3\nB2,4\n"})
        self.expect(".error button", "Column pairs")
        self.find(".error button").click()
        self.press("reader:sku" + Keys.ENTER)
        self.expect("#headline", "0 of 5 rows found in the other table")
        printed = self.command("match", "news.csv", "stock.csv", "--map", "reader:sku", "--output", "rule")
        self.assertEqual(self.download("news-rule.json", "#download-rule"), printed)

    def test_answers_about_other_rows_are_not_taken(self) -> None:
        self.drop({"people.csv": PEOPLE})
        self.settle()
        self.show("review")
        (self.folder / "foreign.csv").write_text("a,b,same\nq,z,yes\n")
        self.find("[name=labels]").send_keys(str(self.folder / "foreign.csv"))
        self.assertIn('the id "q"', self.find("#review .error").text)
        self.expect("#tally", "0 answers, 0 skipped")
        printed = self.command("match", "people.csv")
        self.assertEqual(self.download("people-marked.csv", "#download-marked"), printed)

    def test_a_wrong_rule_is_refused_within_sight(self) -> None:
        self.drop({"people.csv": PEOPLE})
        self.settle()
        self.show("rule")
        self.find("textarea[name=rule]").send_keys("}")
        self.browser.execute_script("scrollTo(0, document.body.scrollHeight)")
        self.find("#apply-rule").click()
        top = "return arguments[0].getBoundingClientRect().top"
        self.assertGreater(self.browser.execute_script(top, self.find("main .error")), -1)

    def test_a_collection_names_its_rows_as_the_page_does(self) -> None:
        header, *lines = PEOPLE.splitlines()
        rows = [f"{header},badge", *(f"{line},b{i}" for i, line in enumerate(lines))]
        self.drop({"staff.csv": "\n".join(rows)})
        self.settle()
        Select(self.find("[name=id_field]")).select_by_value("badge")
        self.settle()
        self.show("rule")
        self.find("#rule form input").send_keys(Keys.ENTER)
        self.find("#rule .outcome a")
        self.server.get("/v1/collections/staff/record", id="b0").ok()

    def test_a_table_that_does_not_fit_gets_advice(self) -> None:
        self.server = self.start_server("--memory", "64M")
        self.drop({"large.csv": table(people(100_000))})
        self.assertRegex(self.find("main .error").text, "^large.csv: .* ask whoever runs the server")

    def test_nothing_overflows_a_phone(self) -> None:
        phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        self.addCleanup(self.browser.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})
        overflow = "const page = document.documentElement; return page.scrollWidth - page.clientWidth"
        self.drop({f"{'long' * 30}.csv": with_markup(PEOPLE)})
        self.settle()
        self.find("#reading summary").click()
        for panel in "groups", "review", "rule":
            self.show(panel)
            self.assertEqual(self.browser.execute_script(overflow), 0, panel)
        self.by_metric()
        wait_for(lambda: self.texts("#results h2"))
        self.assertEqual(self.browser.execute_script(overflow), 0)

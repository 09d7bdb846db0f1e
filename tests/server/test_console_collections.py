"""The console's collections and pictures, in headless Chromium. It needs the vips command."""

import json
import random
import subprocess
import tempfile
from pathlib import Path

import reference
from harness import PROGRAMS, C, bearer, wait_for
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select
from test_console import BrowserTest

MARKUP = "<img src=x onerror=alert(1)> &amp; #?%"
PEOPLE = reference.ROOT / "docs/sample-people.csv"
COLUMN = "<img src=x>, name"
RULE = {
    "all": [{"field": COLUMN, "metric": "osa", "radius": 1}, {"field": "action", "metric": "equal"}],
}
TABLE = f'id,"{COLUMN}",action\n{MARKUP},Zoë {MARKUP},buy\nb,Zoe {MARKUP},buy\nc,Robert,sell\n'


class Collections(BrowserTest):
    def setUp(self) -> None:
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.browser.set_window_size(1200, 900)

    def press(self, *keys: str) -> None:
        self.browser.switch_to.active_element.send_keys(*keys)

    def check_screen(self) -> None:
        """Each control has a label, and nothing reaches past a phone's edge."""
        unlabelled = """return Array.from(document.querySelectorAll("main :is(input, select, textarea)"))
                          .filter((control) => !control.labels.length && !control.ariaLabel)
                          .map((control) => control.outerHTML)"""
        self.assertEqual(self.browser.execute_script(unlabelled), [])
        phone = {"width": 360, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        past = """return Array.from(document.querySelectorAll("main *:not(svg *), dialog[open]"))
                    .filter((node) => node.checkVisibility())
                    .filter((node) => node.getBoundingClientRect().right > innerWidth)
                    .map((node) => node.cloneNode().outerHTML)"""
        overflowing = self.browser.execute_script(past)
        self.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        self.assertEqual(overflowing, [])

    def write(self, name: str, content: str, charset: str = "utf-8") -> Path:
        (self.folder / name).write_text(content, charset)
        return self.folder / name

    def choose_all(self, *paths: Path) -> None:
        self.find("main [type=file]").send_keys("\n".join(map(str, paths)))

    def replace_collection(self, settings: dict[str, object]) -> None:
        self.server.call("DELETE", C).ok()
        self.server.call("PUT", C, settings).ok()

    def picture(self, name: str, seed: int, scale: int) -> Path:
        blobs = self.folder / "blobs.pgm"
        blobs.write_bytes(b"P5 12 9 255\n" + random.Random(seed).randbytes(12 * 9))
        subprocess.run(["vips", "resize", blobs, self.folder / name, str(scale)], check=True)
        blobs.unlink()
        return self.folder / name

    def kept_by_the_command(self) -> list[str]:
        cache = {"XDG_CACHE_HOME": self.enterContext(tempfile.TemporaryDirectory())}
        kept = subprocess.check_output([PROGRAMS / "nearjoin", "dedup", self.folder], env=cache, text=True)
        return [Path(path).name for path in kept.splitlines()]

    def drop(self, *paths: Path) -> None:
        self.open("")
        self.find(".drop input").send_keys("\n".join(map(str, paths)))

    def slow_down_uploads(self) -> None:
        self.browser.set_network_conditions(latency=0, download_throughput=-1, upload_throughput=100_000)
        self.addCleanup(self.browser.delete_network_conditions)

    def test_a_collection_is_created_loaded_and_deleted_by_keyboard(self) -> None:
        self.open("view=collections")
        self.find("summary").send_keys(Keys.ENTER, Keys.TAB, "names", Keys.TAB, "osa", Keys.TAB)
        self.find("[name=radius]").send_keys("1")
        self.find("[value=case]").send_keys(Keys.SPACE)
        self.find("[name=synonyms]").send_keys('{"bob": "robert"}')
        self.check_screen()
        self.press(Keys.ENTER)
        self.expect(".notice", "Created names.")
        settings = self.server.get("/v1/collections/names").json()["settings"]
        wanted = {"metric": "osa", "radius": 1, "ignore": ["case"], "synonyms": {"bob": "robert"}}
        self.assertEqual({name: settings[name] for name in wanted}, wanted)

        self.choose_all(self.write(f"{MARKUP}.csv", TABLE))
        self.expect("label:has([name=value_field]:checked)", COLUMN)
        self.check_screen()
        self.find(".panel .primary").send_keys(Keys.ENTER)
        self.expect(".notice", "Stored 3 records. Matched another: 1.")
        self.expect("td .id", MARKUP, "b", "c")
        self.check_screen()

        self.find(".delete").send_keys(Keys.ENTER)
        self.expect("dialog[open] h2", f"Delete the record {MARKUP}?")
        self.check_screen()
        self.press(Keys.TAB, Keys.ENTER)
        self.expect("td .id", "b", "c")
        self.expect(".notice:focus", f"Deleted the record {MARKUP}.")

        self.open("view=collections")
        self.expect("td .id", "c", "names")
        self.check_screen()
        self.find("tr:last-child .delete").send_keys(Keys.ENTER)
        self.press(Keys.ENTER)
        self.expect("dialog[open]")
        self.server.get("/v1/collections/names").ok()
        self.press(Keys.ENTER)
        self.press(Keys.TAB, Keys.ENTER)
        self.expect("td .id", "c")

    def test_each_metric_can_be_created(self) -> None:
        for metric in self.server.get("/v1/metrics").json()["metrics"]:
            name = metric["name"]
            self.open("view=collections")
            self.expect("main h1", "Collections")
            self.find("summary").send_keys(Keys.ENTER, Keys.TAB, name)
            Select(self.find("[name=metric]")).select_by_value(name)
            self.browser.execute_script(
                "for (const i of document.querySelectorAll('.settings :required')) i.value = 1"
            )
            self.find(".panel .primary").click()
            self.expect(".notice", f"Created {name}.")
            self.assertEqual(self.server.get(f"/v1/collections/{name}").json()["settings"]["metric"], name)

    def test_a_refusal_leads_to_its_field(self) -> None:
        self.open("view=collections")
        self.find("summary").send_keys(Keys.ENTER, Keys.TAB, "c", Keys.TAB, Keys.TAB)
        self.find("[name=radius]").send_keys("3", Keys.ENTER)
        self.expect("main .error", "There is a collection c already. Choose another Name.")
        self.find(".error button").click()
        self.press("2")
        self.find("[name=bits]").send_keys("5000", Keys.ENTER)
        self.expect(".error button", "Bits")

    def test_a_rule_is_created_and_searched_with_a_row(self) -> None:
        self.open("view=collections")
        self.find("summary").send_keys(Keys.ENTER, Keys.TAB, "people")
        Select(self.find("[name=metric]")).select_by_value("rule")
        self.choose_all(self.write("rule.json", json.dumps(RULE)))
        wait_for(lambda: self.find("textarea").get_property("value"))
        self.check_screen()
        self.find(".panel .primary").click()
        self.expect(".notice", "Created people.")
        self.choose_all(self.write("people.csv", TABLE, "cp1252"))
        self.find(".error button").click()
        self.press("windows-1252", Keys.ENTER)
        self.expect("td .id", MARKUP, "b", "c")

        self.open("view=search&collection=people")
        self.expect(".subject label", COLUMN, "action")
        self.find(".subject input").send_keys(Keys.ENTER)
        self.expect("main .error", "Fill in at least one field, and search again.")
        self.press("Rupert", Keys.TAB, "sell", Keys.ENTER)
        self.expect("main h2", "0 matches")
        self.find(".subject input").send_keys(Keys.CONTROL, "a", Keys.NULL, "Roberd", Keys.ENTER)
        self.expect("td .id", "c")
        self.browser.refresh()
        self.expect("td .id", "c")
        self.check_screen()
        for view, sign in ("groups", ".chips"), ("group&id=b", ".graph"), ("memory", ".strip"):
            self.open(f"collection=people&view={view}")
            self.find(sign)
            self.check_screen()

    def test_bad_rows_stop_a_load_unless_they_are_skipped(self) -> None:
        self.open("view=records&collection=c")
        self.choose_all(self.write("hashes.txt", "00000000000000f0 a\n<img> b\n"))
        self.find("[name=on_error]")
        self.find(".panel .primary").click()
        self.assertNotRegex(self.find(".outcome .error").text, "on_error|curl|=")
        self.assertEqual(self.record_count(), 0)
        Select(self.find("[name=on_error]")).select_by_value("skip")
        self.find(".panel .primary").click()
        self.expect(".notice p", "Stored 1 record.", "Left out 1 bad row.")
        self.assertNotRegex(self.find(".notice").text, "⟦|encoding")

    def test_a_file_that_was_edited_is_named(self) -> None:
        self.open("view=records&collection=c")
        self.choose_all(self.write("hashes.txt", "00000000000000f0\n"))
        self.find("[name=on_error]")
        self.write("hashes.txt", "00000000000000f0\n" * 2)
        self.find(".panel .primary").click()
        self.expect("main .error", "hashes.txt was changed or moved after it was chosen. Choose it again.")

    def test_a_load_shows_progress_and_is_cancelled(self) -> None:
        self.open("view=records&collection=c")
        self.choose_all(self.write("hashes.txt", "00000000000000f0\n" * 200_000))
        self.find("[name=on_error]")
        self.slow_down_uploads()
        self.find(".panel .primary").click()
        wait_for(lambda: 0 < self.find(".busy progress").get_property("value") < 1)
        self.check_screen()
        self.press(Keys.ENTER)
        self.expect(".notice", "Cancelled. What was stored until then stays in the collection.")
        self.assertEqual(self.record_count(), 0)

    def test_a_learnt_rule_becomes_a_collection(self) -> None:
        self.drop(PEOPLE)
        self.find(".offer")
        self.find(".switcher button:last-child").send_keys(Keys.ENTER)
        self.find(".offer button").send_keys(Keys.ENTER)
        link = self.find(".offer .outcome a")
        rows = len(PEOPLE.read_text().splitlines()) - 1
        self.assertIn(f"Stored {rows} records. Matched another", self.find(".outcome p").text)
        self.assertEqual(link.text, "Open sample-people")
        self.check_screen()
        self.find(".offer button").click()
        self.expect(".error button", "Collection name")
        pairs = self.server.post("/v1/match", PEOPLE.read_bytes(), format="csv", output="pairs").rows()
        stored = self.server.get("/v1/collections/sample-people/pairs").rows()
        self.assertTrue(pairs)
        self.assertLessEqual({(p["a"], p["b"]) for p in pairs}, {(p["a"], p["b"]) for p in stored})

    def test_pictures_are_loaded_and_searched(self) -> None:
        self.replace_collection({"metric": "pdq"})
        self.open("view=records&collection=c")
        self.choose_all(
            self.picture(f"{MARKUP}.png", 1, 40), self.write("bad.jpg", "no"), self.picture("b.png", 2, 40)
        )
        self.find(".panel .primary").click()
        self.expect("td .id", f"{MARKUP}.png", "b.png")
        self.expect(".broken b", "bad.jpg")
        self.open("view=search&collection=c")
        self.find(".search")
        self.choose_all(self.picture("small.jpg", 1, 38))
        self.expect("td .id", f"{MARKUP}.png")
        self.check_screen()

    def test_pictures_are_grouped_as_the_command_does(self) -> None:
        made = [("a.jpg", 1, 36), (f"{MARKUP}.png", 1, 40), ("a.tif", 1, 38), ("alone.png", 3, 30)]
        made += [("b copy.png", 2, 30), ("c.png", 2, 30), ("b.png", 2, 30)]
        paths = [self.picture(*each) for each in made]
        kept = self.kept_by_the_command()
        self.drop(*paths, self.write("<img>.jpg", "no picture"))
        self.expect("main h2", "4 duplicates in 2 groups among 7 pictures")
        self.expect(".copy .id", "a.tif", "a.jpg", "c.png", "b copy.png")
        self.assertCountEqual([*self.texts(".kept .id"), "alone.png"], kept)
        self.expect(".broken b", "<img>.jpg")
        drawn = "return Array.from(document.querySelectorAll('canvas'), (canvas) => canvas.height)"
        wait_for(lambda: self.browser.execute_script(drawn) == [180] * 6)
        self.check_screen()

    def test_an_added_border_does_not_count_as_for_the_command(self) -> None:
        self.picture("original.png", 1, 50)
        inside = self.picture("inside.png", 2, 50)
        for words in (
            "embed original.png framed.png 40 40 680 530 --extend=white",
            "embed inside.png own.png 0 75 600 600",
            "thumbnail own.png own-small.tif 590",
        ):
            subprocess.run(["vips", *words.split()], cwd=self.folder, check=True)
        inside.unlink()
        self.drop(*self.folder.iterdir())
        self.expect(".kept .id", "own.png", "original.png")
        self.assertCountEqual(self.texts(".kept .id"), self.kept_by_the_command())

    def test_reading_pictures_is_cancelled_and_started_again(self) -> None:
        paths = [self.picture(name, 1, 60) for name in ("a.tif", "b.tif")]
        self.open("")
        self.find(".drop")
        self.slow_down_uploads()
        self.drop(*paths)
        self.expect(".busy span", "Read 0 of 2 pictures")
        self.press(Keys.ENTER)
        self.expect(".stopped button", "Start again")
        self.browser.delete_network_conditions()
        self.find(".stopped button").click()
        self.expect(".kept .id", "a.tif")

    def test_the_read_key_is_offered_no_change(self) -> None:
        self.server = self.start_server("--api-key", "to-write", "--read-key", "to-read", key="to-write")
        self.store("00000000000000f0 a\n")
        for key, may_write in ("to-write", True), ("to-read", False):
            self.assertEqual(self.server.get("/v1/access", headers=bearer(key)).json(), {"write": may_write})
            self.open("view=collections")
            self.find("dialog[open] input").send_keys(key, Keys.ENTER)
            for place, sign in (
                ("collections", "td .id"),
                ("records", "td .value"),
                ("group&id=a", ".card.value"),
            ):
                self.open(f"collection=c&view={place}")
                offers = ":has(.delete, form)" if may_write else ":not(:has(.delete, form))"
                self.find(f"main:has({sign}){offers}")
            if may_write:
                self.find("#forget-key").click()
        self.drop(PEOPLE)
        self.find(".histogram svg rect")
        self.expect(".offer")
        self.drop(self.picture("a.png", 1, 30), self.picture("b.png", 1, 40))
        self.expect(".kept .id", "b.png")

"""The report page, in headless Chromium."""

from xml.etree import ElementTree

from browser import MARKUP, InBrowser
from selenium.webdriver.common.keys import Keys
from support import ROOT, SPINNEY


class Page(InBrowser):
    def show(self, name, page="r.html"):
        """Opens a page, checks what holds for all of them, and returns its text."""
        self.browser.get((self.folder / page).as_uri())
        self.check(name)
        self.assertEqual(self.script("performance.getEntriesByType('resource').length"), 0)
        return self.all("main")[0].text

    def report(self, name, *arguments):
        self.call(SPINNEY, "run", *arguments, "--report", "r.html")
        return self.show(name)

    def test_a_replay_follows_the_keyboard(self):
        self.assertIn("crowding", self.report("evacuation", "evacuation"))
        (slider,), (label,), (button,), (picture,) = (self.all(f"#replay {tag}") for tag in ["input", "output", "button", "img"])
        slider.send_keys(Keys.END)
        last = picture.get_attribute("src")
        slider.send_keys(Keys.HOME)
        self.assertEqual(label.text, "Round 0")
        self.assertNotEqual(picture.get_attribute("src"), last)
        slider.send_keys(Keys.ARROW_RIGHT)
        self.assertEqual(slider.get_attribute("value"), "1")
        slider.send_keys(Keys.SPACE)
        self.until(lambda: int(slider.get_attribute("value")) > 3)
        button.send_keys(Keys.ENTER)
        self.assertEqual(button.text, "Play")
        slider.send_keys(Keys.END)
        self.assertEqual(picture.get_attribute("src"), last)

    def test_a_chart_has_a_log_scale_and_downloads(self):
        self.report("scores", "dice", "--set", "rounds=6", "--metrics", "m.csv")
        svg, csv, log = self.all("figure:last-child .tools > *")
        rows = [line.split(",") for line in self.downloaded(csv.click, "scores-by-round.csv").split()]
        metrics = [line.split(",") for line in (self.folder / "m.csv").read_text().split()]
        self.assertEqual([row[1:] for row in rows if row[0] == "scores.2"], [[row[0], row[3]] for row in metrics[1:]])
        for lowest_tick in ["0", "1"]:
            drawing = ElementTree.fromstring(self.downloaded(svg.click, "scores-by-round.svg"))
            words = [text.text for text in drawing.findall(".//{*}text")]
            self.assertEqual([words[0], *words[-2:]], [lowest_tick, "scores.1", "scores.2"])
            self.assertEqual(len({line.get("stroke") for line in drawing.findall(".//{*}polyline")}), 2)
            log.click()

    def test_each_kind_of_run(self):
        self.assertIn("empty_ground by round", self.report("elves", "elves"))
        self.assertIn("Hardest words", self.report("hangman", "hangman", "--set", "length=5"))
        self.assertIn("share of runs by rounds", self.report("sample", "ladders", "--set", "samples=2000"))
        self.assertIn("probability by rounds", self.report("exact", "dirac"))

    def test_a_sweep(self):
        self.call(SPINNEY, "sweep", ROOT / "scenarios/evacuation-doors.toml", "--set", "samples=8", "--out", "d")
        text = self.show("sweep", "d/report.html")
        self.assertIn("evacuation_rounds by friction", text)
        self.assertIn("evacuation_rounds by case", text)
        self.assertGreater(len(self.all(".interval")), 30)

    def test_bands_heat_maps_and_scatter(self):
        game = ["dice", "--set", "die=fair", "--set", "target=100", "--set", "samples=50"]
        self.assertIn("middle 90%", self.report("bands", *game))
        axes = ["--set", "sweep.sides={from=2,to=10}", "--set", "sweep.track={from=8,to=16}"]
        self.call(SPINNEY, "sweep", *game, *axes, "--out", "heat")
        self.assertIn("rounds by sides and track", self.show("heat", "heat/report.html"))
        rows = "".join(f"{2 + row * 7 % 19},{8 + row * 11 % 23}\n" for row in range(60))
        (self.folder / "p.csv").write_text("sides,track\n" + rows)
        self.call(SPINNEY, "sweep", *game, "--set", "design=p.csv", "--metrics", "--out", "dots")
        self.assertIn("rounds by track", self.show("scatter", "dots/report.html"))
        self.assertGreater(len(self.all(".dot")), 100)
        self.assertGreater(len(self.all("polygon")), 7)

    def test_text_stays_text(self):
        (self.folder / "s.toml").write_text(f"model = 'dice'\nparams.starts = [1, 2]\nsweep.sides = [2, 3]\ncase = [{{name = '{MARKUP}'}}, {{}}]")
        self.call(SPINNEY, "sweep", "s.toml", "--out", "d")
        self.assertIn(MARKUP[:40], self.show("markup", "d/report.html"))
        self.assertEqual(self.all("img"), [])
        self.assertIn("</pre></script><img", self.report("title", "elves", "--set", f"grid={MARKUP}\n##"))
        self.assertEqual(len(self.all("img")), 1)

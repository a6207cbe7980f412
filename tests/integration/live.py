"""The page of `spinney watch`, in headless Chromium."""

import json
import subprocess

from browser import MARKUP, InBrowser
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys
from support import BUILT, SPINNEY


class Live(InBrowser):
    def watch(self, program, *arguments):
        command = [program, "watch", *arguments, "--no-open"]
        self.server = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True)
        for step in [self.server.stdout.close, self.server.wait, self.server.kill]:
            self.addCleanup(step)
        self.addCleanup(self.browser.get, "about:blank")
        self.resize(1100)
        self.url = self.server.stdout.readline().strip()
        self.browser.get(self.url)
        self.shows("#status", "Round 0")

    def one(self, selector):
        return self.all(selector)[-1]

    def text(self, selector):
        return self.script(f"document.querySelector('{selector}').textContent")

    def shows(self, selector, words):
        self.until(lambda: words in self.text(selector))

    def round(self):
        return int(self.text("#status").split()[-1])

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(60):
            if self.browser.execute_script("return document.activeElement.matches(arguments[0])", selector):
                return
            self.press(Keys.TAB)
        self.fail(f"Tab does not reach {selector}")

    def type_into(self, key, text):
        field = self.one(f"[data-key='{key}']")
        field.send_keys(Keys.CONTROL, "a")
        field.send_keys(text, Keys.TAB)

    def test_by_mouse_to_a_scenario_that_replays(self):
        self.watch(SPINNEY, "evacuation")
        self.one("#play").click()
        self.until(lambda: self.round() > 3)
        self.one("[type=range][data-key='params.friction']").click()
        self.shows("#changes", "friction = 0.5")
        self.one("#charts [type=checkbox]").click()
        changed = self.round()
        self.until(lambda: self.round() > changed + 8)
        self.assertTrue(self.one("#charts .log").is_displayed())
        self.one("#play").click()
        self.shows("#play", "Play")

        self.one("#follow").send_keys("150", Keys.ENTER)
        self.shows("#agent", "Agent 150")
        x, y = self.script("['x', 'y'].map((axis) => document.querySelector('.ring').getBoundingClientRect()[axis] + 15)")
        self.one("#follow").send_keys("0", Keys.ENTER)
        self.shows("#agent", "no agent 1500")
        clicker = ActionChains(self.browser)
        clicker.w3c_actions.pointer_action.move_to_location(round(x), round(y)).click()
        clicker.perform()
        self.shows("#agent", "Agent 150")
        self.check("watch")

        (self.folder / "s.toml").write_text(self.downloaded(self.one("#save").click, "evacuation.toml"))
        outcome = json.loads(self.call(SPINNEY, "run", "s.toml", "--json"))
        shown = dict(self.script("[...document.querySelectorAll('#result tr')].map((row) => [...row.cells].slice(0, 2).map((cell) => cell.textContent))"))
        self.assertEqual((outcome["rounds"], outcome["result"]["escaped"]), (self.round(), int(shown["escaped"])))
        requests = self.script("performance.getEntriesByType('resource').map((entry) => entry.name)")
        self.assertEqual(set(requests), {self.url})

    def test_by_keyboard_at_a_phone_s_width(self):
        self.watch(SPINNEY, "evacuation")
        self.resize(360, 640)
        self.tab_to("#step")
        self.press(Keys.ENTER, Keys.SPACE)
        self.shows("#status", "Round 2")
        self.tab_to("[type=range][data-key='params.friction']")
        self.press(Keys.ARROW_RIGHT, Keys.ARROW_RIGHT)
        self.shows("#changes", "After round 2: friction = 0.02")
        self.tab_to("[data-key='params.crowd']")
        self.press("7", Keys.ENTER)
        self.until(lambda: self.all(".remark:not(:empty)"))
        self.tab_to("#reset")
        self.press(Keys.ENTER)
        self.shows("#status", "Round 0")
        self.assertEqual((self.all(".remark:not(:empty)"), self.text("#changes")), ([], ""))
        self.tab_to("#play")
        self.press(Keys.SPACE)
        self.tab_to("#charts a")
        reached = self.round()
        self.until(lambda: self.round() > reached + 2)
        self.assertEqual(self.browser.switch_to.active_element.text, "CSV")

    def test_every_space_and_none(self):
        for example in ["snowflake", "flocking", "cities", "heatbugs", "pig"]:
            self.watch(BUILT / "examples" / example, example)
            for _ in range(5):
                self.one("#step").click()
            self.shows("#status", "Round 5")
            self.assertEqual(len(self.all("#world img")), int(example != "pig"))
            self.assertTrue(self.all("#result td") and self.all("#time meter"))
            self.check(f"watch-{example}")

    def test_text_stays_text_and_errors_leave_the_page_alive(self):
        self.watch(SPINNEY, "hangman", "--set", "length=3")
        self.type_into("params.strategy", MARKUP)
        self.one("#reset").click()
        self.shows("#error", MARKUP[:30])
        self.assertEqual((self.all("#error *"), self.browser.title), ([], "hangman"))
        self.type_into("params.strategy", "presence")
        self.one("#reset").click()
        self.one("#step").click()
        self.shows("#status", "Round 1")
        self.check("watch-hangman")
        self.server.kill()
        self.one("#step").click()
        self.shows("#error", "has stopped")
        self.browser.get_log("browser")

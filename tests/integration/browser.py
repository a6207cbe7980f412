"""A test with a headless Chromium."""

import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from support import InFolder

FLAGS = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync disable-dev-shm-usage"
MARKUP = '</pre></script><img src=x onerror="document.title=1">&amp;'


class InBrowser(InFolder):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS.split() + (["no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        cls.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def script(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def until(self, test):
        return WebDriverWait(self.browser, 60, poll_frequency=0.05).until(lambda _: test())

    def downloaded(self, click, name):
        """The text of the file that `click` saves."""
        saving = {"behavior": "allow", "downloadPath": str(self.folder)}
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
        click()
        file = self.folder / name
        self.until(lambda: file.exists() and file.stat().st_size and not any(self.folder.glob("*.crdownload")))
        text = file.read_text()
        file.unlink()
        return text

    def resize(self, width, height=900):
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)

    def check(self, name):
        """Checks what holds for every page, at a phone's width and at a desk's."""
        for width in [360, 1100]:
            self.resize(width)
            self.assertLessEqual(self.script("document.documentElement.scrollWidth"), width)
            if "KEEP" in os.environ:
                self.resize(width, self.script("document.documentElement.scrollHeight"))
                self.browser.save_screenshot(str(Path(os.environ["KEEP"]) / f"{name}-{width}.png"))
        self.assertEqual(self.browser.get_log("browser"), [])
        self.assertTrue(self.script("[...document.images].every((image) => image.naturalWidth > 0 && image.alt)"))
        self.assertEqual(len(self.all(".chart .label")), 2 * len(self.all(".chart")))

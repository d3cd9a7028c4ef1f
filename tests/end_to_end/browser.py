"""Headless Chromium, for the tests of the status page."""

import os
import shutil
import time

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from harness import PATIENCE

FLAGS = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
         "--disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server "
         "--window-size=1180,900").split()


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")),
                                       options=options)

    def open(self, port, fragment=""):
        self.driver.get(f"http://127.0.0.1:{port}/#{fragment}")

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def until(self, probe):
        deadline = time.monotonic() + PATIENCE
        while not (result := probe()):
            assert time.monotonic() < deadline, f"the page stayed at: {self.text()[:2000]}"
            time.sleep(0.05)
        return result

    def text(self):
        return self.run("return document.body.innerText")

    def shows(self, text):
        self.until(lambda: text in self.text())

    def rows(self, within="main"):
        """Waits for a table, and gives the text of its cells."""
        return self.until(lambda: self.run(
            "return [...document.querySelector(arguments[0] + ' tbody')?.rows ?? []]"
            ".map(row => [...row.cells].map(cell => cell.textContent))", within))

    def follow(self, label):
        # In one step, because an update replaces the links.
        self.until(lambda: self.run(
            "const link = [...document.links].find(one => one.textContent === arguments[0]);"
            "link?.click(); return Boolean(link)", label))

    def enter(self, field, text):
        element = self.driver.find_element(By.ID, field)
        self.until(element.is_displayed)
        self.run("arguments[0].value = arguments[1]", element, text)
        element.send_keys("\n")

    def errors(self):
        """Those since the last call, with any breach of the Content-Security-Policy."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

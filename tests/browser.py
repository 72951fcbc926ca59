"""Headless Chromium, and a flame graph's page as a user sees it."""

import os
import shutil
from pathlib import Path

from harness import wait_until

ROW_HEIGHT = 19

FLAGS = """
    --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1280,800
"""


def start_chromium():
    # The guests import every test, and Selenium is slow to load there.
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    for flag in FLAGS.split() + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Page:
    """Positions are a row of the graph, from 0 for `all`, and a part of its width."""

    def __init__(self, driver, path="flamegraph.html"):
        self.driver = driver
        driver.get(Path(path).resolve().as_uri())
        wait_until(lambda: driver.execute_script("return document.body.ariaBusy") == "false")
        self.settle()

    def __getitem__(self, id):
        return self.driver.find_element("id", id)

    def settle(self):
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )

    def tooltip(self):
        """Its lines, or none."""
        return self["tooltip"].text.splitlines()

    def hover(self, row, part):
        self._mouse("mouseMoved", "flames", part, (row + 0.5) * ROW_HEIGHT)
        return self.tooltip()

    def zoom(self, row, part):
        for action in ("mouseMoved", "mousePressed", "mouseReleased"):
            self._mouse(action, "flames", part, (row + 0.5) * ROW_HEIGHT)

    def drag(self, start, end):
        """Over the timeline."""
        self._mouse("mousePressed", "timeline", start, 20)
        self._mouse("mouseMoved", "timeline", end, 20, button="left", buttons=1)
        self._mouse("mouseReleased", "timeline", end, 20)

    def press(self, *keys):
        """Each is text, or the name of one of Selenium's keys."""
        from selenium.webdriver import ActionChains, Keys

        ActionChains(self.driver).send_keys(*(getattr(Keys, key, key) for key in keys)).perform()
        self.settle()

    def choose(self, id, label):
        from selenium.webdriver.support.select import Select

        Select(self[id]).select_by_visible_text(label)

    def table(self):
        return self.driver.execute_script(
            "return [...arguments[0].rows].map(row => [...row.cells].map(it => it.textContent))",
            self["rows"],
        )

    def colour(self, row, part):
        """Red, green, blue and opacity, above the row's text."""
        return self.driver.execute_script(
            "const [canvas, x, y] = arguments;"
            "return [...canvas.getContext('2d').getImageData(x * canvas.width, y, 1, 1).data]",
            self["flames"],
            part,
            row * ROW_HEIGHT + 1,
        )

    def _mouse(self, action, id, part, y, **more):
        box = self[id].rect
        event = {"type": action, "x": box["x"] + part * box["width"], "y": box["y"] + y}
        if action != "mouseMoved":
            event |= {"button": "left", "clickCount": 1}
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event | more)
        self.settle()

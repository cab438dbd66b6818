"""Drives the observer's page in headless Chromium. It leaves screenshots in the folder above BIN_DIR."""

import base64
import http.client
import json
import os
import re
import shutil
import subprocess
import unittest

from harness import BIN_DIR, PATIENCE, Server, eventually, main

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
           --disable-component-update --disable-sync --window-size=1440,1240""".split()


class Browser:
    """The few WebDriver commands that these tests need."""

    def __init__(self, test):
        driver = test.enterContext(subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True))
        test.addCleanup(driver.terminate)
        port = next(found[1] for line in driver.stdout if (found := re.search(r"successfully on port (\d+)", line)))
        self.connection = http.client.HTTPConnection("127.0.0.1", int(port), timeout=PATIENCE)
        test.addCleanup(self.connection.close)
        self.session = "/session"
        options = {"binary": shutil.which("chromium"), "args": FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)}
        wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "WARNING"}}
        self.session += "/" + self.command("", capabilities={"alwaysMatch": wanted})["sessionId"]
        test.addCleanup(self.command, "", "DELETE")

    def command(self, path, method="POST", **body):
        self.connection.request(method, self.session + path, json.dumps(body) if method == "POST" else None)
        response = self.connection.getresponse()
        value = json.load(response)["value"]
        assert response.status == 200, value
        return value

    def evaluate(self, expression, *arguments):
        return self.command("/execute/sync", script="return " + expression, args=arguments)

    def texts(self, selector):
        return self.evaluate("[...document.querySelectorAll(arguments[0])].map(node => node.textContent)", selector)

    def click(self, selector):
        self.evaluate("document.querySelector(arguments[0]).click()", selector)

    def screenshot(self, name):
        (BIN_DIR.parent / name).write_bytes(base64.b64decode(self.command("/screenshot", "GET")))


class Page(unittest.TestCase):
    def open(self, *command):
        self.server = Server(self, *command)
        self.browser = Browser(self)
        self.browser.command("/url", url=self.server.url)
        eventually(lambda: self.browser.texts("#status") == ["Live"])
        return self.browser

    def points_in(self, chart):
        return self.browser.evaluate(f"document.querySelector('#{chart} polyline')?.points.length ?? 0")

    def test_shows_the_tree_the_processes_and_the_crashes_as_text(self):
        page = self.open("observed", "0", "20")
        label = """<img src=x onerror="document.title='broken'"></td>&amp;"""
        self.assertEqual(page.texts("#tree > ul > li > details > ul > li > .node .label"), [label])
        self.assertEqual(page.texts("#tree details details summary .label"), ["branch", "crowd"])
        self.assertIn("and 8 more", page.texts("#tree li"))

        first = page.texts("#processes tr:first-child td")
        self.assertTrue(first[0].startswith(label))
        self.assertEqual(first[1], "1,234")
        self.assertRegex(first[3], r"^receive at observed\.cpp:\d+ for Never$")
        page.click("#by_activity")
        eventually(lambda: page.texts("#processes tr:first-child .label") == ["ticker"])

        self.assertEqual(page.texts("#crashes .reason"),
                         ["error: std::runtime_error: <script>document.title='broken'</script>"])
        self.assertEqual(page.texts("main img, main script"), [])
        self.assertEqual(page.evaluate("document.title"), "observed · errand observer")
        fetched = page.evaluate("performance.getEntriesByType('resource').map(entry => new URL(entry.name).origin)")
        self.assertEqual(set(fetched), {self.server.url})
        self.assertEqual(page.command("/se/log", type="browser"), [])

        page.click("#tree summary")
        drawn = self.points_in("load")
        eventually(lambda: self.points_in("load") > drawn)
        self.assertFalse(page.evaluate("document.querySelector('#tree details').open"))
        page.click("#pause")
        self.assertEqual(page.texts("#status"), ["Paused"])
        page.click("#pause")
        self.server.stop()
        eventually(lambda: page.texts("#status.lost"))

    def test_the_demo_is_busy_and_crashes(self):
        page = self.open("observer_demo", "0")
        eventually(lambda: self.points_in("throughput") >= int(os.environ.get("SECONDS_TO_WATCH", 3)))
        eventually(lambda: page.texts("#crashes .reason"))
        self.assertNotEqual(page.texts("#totals dd")[1], "0")
        self.assertIn("back office", page.texts("#tree summary .label"))
        page.screenshot("observer.png")
        page.command("/goog/cdp/execute", cmd="Emulation.setEmulatedMedia",
                     params={"features": [{"name": "prefers-color-scheme", "value": "dark"}]})
        page.command("/window/rect", width=600, height=1800)
        page.screenshot("observer-dark-narrow.png")
        self.assertTrue(page.evaluate("document.documentElement.scrollWidth <= innerWidth"))
        self.assertEqual(page.command("/se/log", type="browser"), [])


main("observed", "chromium", "chromedriver")

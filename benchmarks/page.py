"""`photic ui` in Chromium: how soon the preview follows, and downloads beside the command.

    python benchmarks/page.py [PHOTO_OR_CLIP...]

A preview's time runs until a screenshot of it has come back, so it overstates a little.
"""

import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright
from timing import DATA, PHOTIC, ROOT, report, run, seconds

TARGET = 0.3
FILES = [ROOT / "examples/reef.jpg", DATA / "media/photos/gopro12_2024_10_08_10-37-22.JPG"]
# Picks a model, and settles when its picture is in the page.
CHOOSE = """(model) => new Promise((resolve) => {
    document.querySelector(`input[value="${model}"]`).click();
    const look = () => document.querySelector(`#stage[aria-busy=false] [alt$="after ${model}"]`)
        ? resolve() : setTimeout(look, 1);
    look();
})"""
SET_STRENGTH = """(percent) => {
    const slider = document.getElementById("strength");
    slider.value = percent;
    slider.dispatchEvent(new Event("input"));
}"""


class Page:
    def __init__(self, browser, url):
        self.tab = browser.new_page(viewport={"width": 1440, "height": 900})
        self.tab.goto(url)
        self.tab.wait_for_selector(".model", state="attached")
        self.models = self.tab.eval_on_selector_all(".model input", "all => all.map(i => i.value)")
        self._devtools = self.tab.context.new_cdp_session(self.tab)

    def until_drawn(self, script, argument, start=None):
        start = start or time.perf_counter()
        self.tab.evaluate(script, argument)
        self._devtools.send("Page.captureScreenshot", {"format": "jpeg", "quality": 10})
        return time.perf_counter() - start

    def add(self, path):
        """Start afresh with one file. Returns the time to its first preview."""
        self.tab.evaluate("document.querySelector('#files .close')?.click()")
        self.tab.evaluate("document.querySelector('.model input').click()")
        start = time.perf_counter()
        self.tab.set_input_files("#chooser", path)
        return self.until_drawn(CHOOSE, self.models[0], start)

    def download(self):
        with self.tab.expect_download(timeout=0) as started:
            self.tab.evaluate("document.getElementById('download').click()")
        started.value.path()


def against_target(case, times):
    worst = f"(worst {max(times) * 1e3:.0f} ms)"
    report(f"  {case}", statistics.median(times), "the target", TARGET, worst)


def measure(page, path, output):
    first = [page.add(path) for _ in range(3)]
    print(f"{path.name}, {page.tab.inner_text('#facts')}")
    print(f"  from choosing it to its preview: {statistics.median(first) * 1e3:.0f} ms")
    for model in page.models[1:]:
        at_once = []
        for _ in range(3):
            page.add(path)
            at_once.append(page.until_drawn(CHOOSE, model))
        against_target(f"model {model}, before it is made ahead", at_once)
    page.tab.wait_for_timeout(1000)
    turns = [*page.models[1:], page.models[0]] * 4
    against_target("model, a second after adding", [page.until_drawn(CHOOSE, m) for m in turns])
    against_target("strength", [page.until_drawn(SET_STRENGTH, n) for n in range(10, 101, 10)])
    command = [*PHOTIC, "enhance", path, "-o", output, "--overwrite"]
    ours, theirs = seconds(page.download, lambda: run(*command), repeats=3)
    report("  download", ours, "photic enhance", theirs)


def main():
    command = [*PHOTIC, "ui", "--no-browser"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        tempfile.TemporaryDirectory() as output,
    ):
        try:
            url = re.search(r"http://\S+", server.stdout.readline())[0]
            with sync_playwright() as driver:
                page = Page(driver.chromium.launch(executable_path=shutil.which("chromium")), url)
                for path in map(Path, sys.argv[1:] or FILES):
                    measure(page, path, output)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()

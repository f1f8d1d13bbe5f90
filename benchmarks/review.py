"""Times the review app in headless Chromium on one dense scan, and its list of 5,000 results."""

import argparse
import json
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from timing import serving

from dental_lightning import Segmenter
from dental_lightning.datasets.synthetic.jaws import synthetic_jaw
from dental_lightning.mesh.formats import stl
from dental_lightning.mesh.remesh import subdivide

FACES, RESULTS, ROUNDS = 272_000, 5000, 3
FLAGS = "enable-unsafe-swiftshader disable-quic no-first-run disable-background-networking"
FLAGS += " disable-component-update disable-sync"
AT_REST = ".case-page:has(.scene[aria-busy=false]) .saved:text-is('Saved')"
DRAWN = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
# From the last click or key to the moment at which the page holds that element.
STOPWATCH = """selector => { window.watch = new Promise((stop) => {
  let start;
  for (const type of ["pointerup", "keydown"])
    addEventListener(type, () => (start = performance.now()), true);
  const check = () => start && document.querySelector(selector) && stop(performance.now() - start);
  new MutationObserver(check)
    .observe(document.body, { subtree: true, childList: true, attributes: true });
}); }"""


class Clock:
    """Milliseconds that pass, and of the processor: the page's, the server's and WebGL's."""

    def __init__(self, browser):
        self.browser, self.rows = browser.new_browser_cdp_session(), defaultdict(list)

    def watch(self, page):
        self.page, self.tools = page, page.context.new_cdp_session(page)
        self.tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    @contextmanager
    def timing(self, task, until=None):
        self.page.wait_for_selector(AT_REST if until and "#" in self.page.url else "body")
        if until:
            self.page.evaluate(STOPWATCH, until)
        start = self._now()
        yield
        elapsed = self.page.evaluate("watch") if until else np.nan
        self.page.evaluate(DRAWN)
        self.page.wait_for_selector(AT_REST)
        self.rows[task].append([elapsed, *(self._now() - start)])

    def _now(self):
        metrics = self.tools.send("Performance.getMetrics")["metrics"]
        processes = self.browser.send("SystemInfo.getProcessInfo")["processInfo"]
        script = next(each["value"] for each in metrics if each["name"] == "TaskDuration")
        drawing = sum(each["cpuTime"] for each in processes if each["type"] == "GPU")
        return 1000 * np.array([script, time.process_time() - time.thread_time(), drawing])


def time_a_case(clock, patient, last):
    page, missed = clock.page, last - 3

    def at(number):
        box = page.locator(f".tag[data-tooth='{number}']").bounding_box()
        return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])

    page.wait_for_selector(".row img")
    with clock.timing("opening a scan", ".scene[aria-busy=false]"):
        page.get_by_role("link", name=patient).click()
    page.mouse.click(*at(last))
    page.keyboard.type(str(last + 1))
    page.evaluate(DRAWN)
    with clock.timing("a renumbering", f".tag[data-tooth='{last + 1}']"):
        page.keyboard.press("Enter")
    with clock.timing("undoing it, with the save", f".tag[data-tooth='{last}']"):
        page.keyboard.press("Control+z")
    page.mouse.click(*(point := at(missed)))
    page.keyboard.press("Delete")
    page.keyboard.press("a")
    with clock.timing("adding a tooth", f".tag.selected[data-tooth='{missed}']"):
        page.mouse.click(*point)
    page.keyboard.press("b")
    page.mouse.move(*(point := at(last - 1)))
    page.mouse.down()
    for step in range(1, 7):
        with clock.timing("a step of the brush"):
            page.mouse.move(*(point + 8 * step))
    page.mouse.up()


def time_the_page(url, last):
    flags = [f"--{flag}" for flag in FLAGS.split()]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags) as browser,
    ):
        clock = Clock(browser)
        for index in range(ROUNDS):
            with browser.new_page(viewport={"width": 1366, "height": 768}) as page:
                page.set_default_timeout(120_000)
                page.goto(url)
                clock.watch(page)
                time_a_case(clock, f"Patient {index}", last)
    print(f"{'median ms':32}{'elapsed':>9}{'script':>9}{'server':>9}{'drawing':>9}")
    for task, rows in clock.rows.items():
        print(f"{task:32}" + "".join(f"{ms:9.0f}" for ms in np.median(rows, axis=0)))


def timed(task, call, rounds=ROUNDS):
    rows = []
    for _ in range(rounds):
        start = time.perf_counter(), time.process_time()
        call()
        rows.append(np.subtract((time.perf_counter(), time.process_time()), start))
    elapsed, processor = (1000 * statistics.median(column) for column in zip(*rows, strict=True))
    print(f"{task:32}{elapsed:9.0f}{'':9}{processor:9.0f}")


def time_the_list(result, root):
    report = json.loads((result / "report.json").read_text())
    for index in range(RESULTS):
        (folder := root / f"{index}/scan").mkdir(parents=True)
        (folder / "labels.json").touch()
        (folder / "report.json").write_text(json.dumps(report | {"patient": f"Patient {index}"}))
    with serving(root) as (server, client):
        timed(f"first rows of {RESULTS:,} results", lambda: client.get("/app/cases"), 1)
        timed("reading the rest", lambda: server.service.worklist.look(None), 1)
        client.get("/app/cases")
        server.service.worklist.look(None)
        timed("a search among them", lambda: client.get("/app/cases?search=patient+49"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "scan", type=Path, nargs="?", help="with no wisdom teeth (default: synthetic)"
    )
    scan = parser.parse_args().scan
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        if not scan:
            mesh = subdivide(synthetic_jaw("upper", np.random.default_rng(1), FACES // 4).mesh)
            (scan := root / "scan.stl").write_bytes(stl.encode(mesh))
        result = (segmenter := Segmenter()).segment(scan)
        print(f"{len(result.face_labels):,} faces")
        for index in range(ROUNDS):
            result.rename(f"Patient {index}")
            first = result.save(root / f"few/{index}")
        with serving(root / "few") as (server, client):
            time_the_page(server.url, max(result.teeth))
            query, content = {"name": scan.name}, scan.read_bytes()
            timed(
                "POST /api/segment",
                lambda: client.post(
                    "/api/segment", params=query, content=content
                ).raise_for_status(),
            )
            timed("Segmenter.segment and report", lambda: segmenter.segment(scan).report())
        time_the_list(first, root / "many")


if __name__ == "__main__":
    main()

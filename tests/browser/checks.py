"""What a reader sees of a report. usage: checks.py CHECK, in the folder of tests/cli/report_page.bats"""

import base64
import csv
import io
import json
import os
import re
import sqlite3
import subprocess
import sys
from math import isclose
from pathlib import Path

from browser import Browser

ODD_NAME = "<script>alert(1)</script>a\"b'"
ODD = ODD_NAME + "&amp;]]>\\x1b[31m"


def reclaimscope(*words):
    return subprocess.run(["reclaimscope", *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def generate(*words):
    subprocess.run(["generate", os.environ["RECLAIMSCOPE_DB"], *words], check=True)


def odd_runs():
    subprocess.run(["odd_runs", os.environ["RECLAIMSCOPE_DB"]], check=True)


def sql(query, *values):
    return sqlite3.connect(os.environ["RECLAIMSCOPE_DB"]).execute(query, values).fetchall()


def open_report(browser, *words, **window):
    reclaimscope("report", *words, "-o", "report.html")
    browser.open("report.html", **window)


def assert_quiet(browser):
    assert browser.problems == [], browser.problems
    assert len([url for url in browser.requests if not url.startswith("data:")]) == 1, browser.requests


def read_number(label):
    number, prefix = re.match(r"([\d.]+)( ms| µs| s| MiB| GiB|k|M|)", label).groups()
    return float(number) * {"": 1, "k": 1e3, "M": 1e6, " µs": 1e3, " ms": 1e6, " s": 1e9,
                            " MiB": 2**20, " GiB": 2**30}[prefix]


def read_clock(label):
    return sum(float(part) * 60**power for power, part in enumerate(reversed(label.split(":"))))


class Chart:
    """Reads a chart as a reader does: by the labels of its two axes."""

    def __init__(self, browser, name):
        self.browser = browser
        self.selector = f'[data-chart="{name}"]'
        self.box = browser.reveal(f"{self.selector} .plot")
        grid = browser.each(f"{self.selector} .grid", "+e.getAttribute('y1')")
        self.values = list(zip(grid, map(read_number, browser.each(f"{self.selector} .value"))))
        self.times = [(x, read_clock(label)) for x, label in
                      browser.each(f"{self.selector} .time", "[+e.getAttribute('x'), e.textContent]")]

    def x(self, seconds):
        (x0, t0), (x1, t1) = self.times[:2]
        return x0 + (seconds - t0) * (x1 - x0) / (t1 - t0)

    def value(self, y):
        (y0, v0), (y1, v1) = self.values[0], self.values[-1]
        return v0 + (y - y0) * (v1 - v0) / (y1 - y0)

    def paths(self, shape):
        return [[(float(x), self.value(float(y))) for x, y in re.findall(r"(-?[\d.]+),(-?[\d.]+)", d)]
                for d in self.browser.each(f"{self.selector} {shape}", "e.getAttribute('d')")]

    def hover(self, seconds, y=50):
        self.browser.hover(self.box["x"] + self.x(seconds), self.box["y"] + y)
        return self.browser.evaluate("document.getElementById('tooltip').innerText")

    def drag(self, start, end):
        self.browser.drag(self.box["x"] + self.x(start), self.box["x"] + self.x(end), self.box["y"] + 50)


def plotted_values_match_the_views(browser):
    generate("--samples", "40")
    open_report(browser)
    for name, line, metrics, factor in [
        ("reclaim", "scanned", ["vmstat.pgscan_anon", "vmstat.pgscan_file"], 1),
        ("stalls", "cgroup limit", ["reclaim.memcg.ns"], 1),
        ("swap", "out", ["vmstat.pswpout"], 1),
        ("psi", "memory some", ["psi.memory.some_us"], 1e-4),
        ("memory", "anonymous", ["meminfo.AnonPages"], 1024),
        ("progress.tps", "tps", ["progress.tps"], 1),
    ]:
        chart = Chart(browser, name)
        rows = sql("SELECT time - started - seconds / 2, sum(value) FROM samples JOIN runs USING (run_id) "
                   "WHERE scope = 'system' AND metric IN (SELECT value FROM json_each(?)) GROUP BY time",
                   json.dumps(metrics))
        assert len(rows) >= 8
        outline = chart.paths(f'[data-name="{line}"]')[0][:2 * len(rows)]
        for seconds, value in rows:
            drawn = [level for x, level in outline if x <= chart.x(seconds)][-1]
            assert abs(drawn - value * factor) < chart.values[-1][1] / 500, (name, seconds, drawn, value)
    cells = browser.evaluate("timelines[0].data.charts.find(chart => chart.id == 'lru_lock').cells")
    for low_ns, count in sql("SELECT low_ns, sum(count) FROM histograms "
                             "WHERE metric = 'lru_lock' AND scope = 'system' GROUP BY 1"):
        assert count == sum(dict(enumerate(counts, first)).get(low_ns.bit_length() - 1, 0)
                            for first, *counts in cells)
    assert_quiet(browser)


def hover_and_zoom(browser):
    odd_runs()
    open_report(browser, "1")
    assert "131 µs to 262 µs\n20 events" in Chart(browser, "lru_lock").hover(2.5, y=12)
    assert "0 (youngest)\n2000 pages\n1\n4000 pages" in Chart(browser, "mglru.gen.anon").hover(2.5)
    chart = Chart(browser, "reclaim")
    tooltip = chart.hover(14.5)
    assert "scanned\n1500 pages/s" in tooltip and "0:14 to 0:15" in tooltip, tooltip
    assert len(browser.each(".cursor")) == len(browser.each("[data-chart]"))
    chart.drag(3.9, 9.9)
    for name in ("reclaim", "swap", "lru_lock", "mglru.gen.anon"):
        times = Chart(browser, name).times
        assert (times[0][1], times[-1][1]) == (4, 9.5), times
    assert Chart(browser, "reclaim").values[-1][1] == 1000
    browser.click(".reset")
    assert Chart(browser, "swap").times == chart.times
    browser.click(".phase-label")
    assert Chart(browser, "swap").times[-1][1] < 4
    browser.click('[data-chart="swap"] .legend button')
    assert browser.each('[data-chart="swap"] .line', "e.dataset.name") == ["out"]
    assert_quiet(browser)


def unmeasured_is_unlike_zero(browser):
    odd_runs()
    open_report(browser, "1")
    chart = Chart(browser, "reclaim")
    hatched = sorted(browser.each(f"{chart.selector} .unmeasured", "+e.getAttribute('x')"))
    assert [round(x) for x in hatched] == [round(chart.x(6)), round(chart.x(11))], hatched
    assert browser.each(f"{chart.selector} .line", "e.getAttribute('d')")[0].count("M") == 2
    assert "scanned\nnot measured" in chart.hover(11.5)
    assert "zero throughout" in browser.each('[data-chart="faults"] figcaption')[0]
    assert browser.each('[data-chart="faults"] em') == ["not measured: major"]
    assert browser.each('[data-chart="stalls"]') == []
    assert any("Stall time" in text for text in browser.each("[data-scope=system] .empty"))


def imports_are_plotted(browser):
    Path("vmstat.txt").write_text(
        "procs -----------memory---------- ---swap-- -----io---- -system-- ------cpu-----\n"
        " r  b   swpd   free   buff  cache   si   so    bi    bo   in   cs us sy id wa st\n"
        + " 1  0      0 204800   1024   2048  512 3072     0     0   10   20 30 10 60  0  0\n" * 4)
    reclaimscope("import", "--interval", "5s", "vmstat.txt")
    open_report(browser)
    assert "in\n512 KiB/s\nout\n3 MiB/s\n3072 KiB/s" in Chart(browser, "procps_swap").hover(12)
    assert "free\n200 MiB" in Chart(browser, "procps_memory").hover(12)
    assert any("eBPF" in text for text in browser.each(".empty"))
    assert_quiet(browser)


def a_spike_survives(browser):
    generate("--samples", "9000", "--spike", "5003", "--cgroups", "0")
    (spike,), = sql("SELECT max(value) FROM samples WHERE metric = 'vmstat.pswpout'")
    for width in (1400, 400):
        open_report(browser, width=width)
        chart = Chart(browser, "swap")
        assert max(value for _, value in chart.paths('.line[data-name="out"]')[0]) < spike / 3
        x, peak = max(chart.paths('.range[data-name="out"]')[0], key=lambda point: point[1])
        assert isclose(peak, spike, rel_tol=0.01) and abs(x - chart.x(5003)) < 2, (x, peak, spike)
        stack = Chart(browser, "fault_kinds")
        assert max(value for _, value in stack.paths(".range")[0]) > 3e6


def names_stay_text(browser):
    odd_runs()
    open_report(browser, "1")
    assert browser.each("h1") == [f"{ODD_NAME} (run 1)"]
    assert f"/outer/{ODD}" in browser.each("td")
    assert ODD in browser.each(".flames text")
    assert ODD_NAME in browser.each(".phase-label text")
    assert ODD_NAME in Chart(browser, "reclaim").hover(10)
    mark = browser.reveal('.mark[data-kind="oom"]')
    browser.hover(mark["x"] + mark["width"] / 2, mark["y"] + mark["height"] / 2)
    assert ODD_NAME in browser.each("#tooltip")[0] and "pid 7" in browser.each("#tooltip")[0]
    assert len(browser.each("script:not([type])")) == 1
    assert_quiet(browser)
    open_report(browser, "--by", "side", "--baseline", "old")
    assert browser.each(".score .side") == ["old", ODD_NAME]
    assert ODD_NAME in browser.each(".legend button")
    assert any(f"+{ODD}" in text for text in browser.each("pre"))
    assert len(browser.each("script:not([type])")) == 1
    assert_quiet(browser)


def comparison_matches_compare(browser):
    odd_runs()
    choice = ["--by", "side", "--baseline", "old"]
    open_report(browser, *choice)
    score = next(csv.DictReader(io.StringIO(reclaimscope("compare", *choice, "--format", "csv"))))
    assert browser.each("h2")[:3] == ["Is it fair?", "Scores", "What moved"]
    assert "OOM" in browser.each(".findings")[0]
    (x0, v0), (x1, v1) = browser.each(".score .time", "[+e.getAttribute('x'), +e.textContent]")[:2]
    value = lambda x: v0 + (x - x0) * (v1 - v0) / (x1 - x0)
    dots = [round(value(x), 3) for x in browser.each(".score circle", "+e.getAttribute('cx')")]
    assert dots == [value for value, in sql("SELECT value FROM results ORDER BY run_id")], dots
    (left, width), = browser.each(".score .interval", "[+e.getAttribute('x'), +e.getAttribute('width')]")
    assert isclose(value(left), float(score["mean_baseline"]) + float(score["ci_low"]))
    assert isclose(value(left + width), float(score["mean_baseline"]) + float(score["ci_high"]))
    assert f"{float(score['pct']):+.2f}% better" in browser.each(".score .change")

    # The second phase begins with sample 5 in the old runs, and with sample 9 in the others.
    chart = Chart(browser, "scanned")
    start = browser.each(".phase-label", "+e.getAttribute('x')")[1]
    for color, first in (("c0", 500), ("c1", 900)):
        runs = chart.paths(f".line.{color}")
        assert len(runs) == 3
        for run in runs:
            assert abs([value for x, value in run if x <= start + 1][-1] - first) < 5

    rows = {row[0].split(" ")[0]: row for row in browser.each("tr", "[...e.cells].map(cell => cell.textContent)")}
    diff = reclaimscope("profile-diff", "side=old", f"side={ODD_NAME}", "--format", "csv")
    for row in csv.DictReader(io.StringIO(diff)):
        if row["function"] in ("arrived", "departed", "steady"):
            _, a, b, *_, verdict = rows.pop(row["function"])
            assert isclose(float(a.split()[0]), float(row["a_cost"]), rel_tol=0.005)
            assert isclose(float(b.split()[0]), float(row["b_cost"]), rel_tol=0.005)
            assert verdict.startswith(row["verdict"])
    assert "steady" not in rows
    assert browser.each(".flames .gone text") == ["departed"]
    assert browser.each(".flames .new text") == ["arrived"]
    assert_quiet(browser)


def widths(browser):
    return dict(browser.each(".flames > svg:not(.outside)",
                             "[e.querySelector('text').textContent, parseFloat(e.getAttribute('width'))]"))


def flame_graphs_zoom_and_search(browser):
    odd_runs()
    reclaimscope("export", "1", "--format", "svg", "-o", "flames.svg")
    reclaimscope("report", "1", "-o", "report.html")
    for path in ("flames.svg", "report.html"):
        browser.open(path)
        whole = widths(browser)
        assert whole == {"all": 100, "bench": 100, "main": 100, "steady": 50, "departed": 25, ODD: 25}, whole
        browser.type(".flame-controls input", "main|stead")
        assert browser.each(".found text") == ["main", "steady"]
        assert browser.each("output") == ["2 frames, 100.0% of the width"]
        browser.click(".flames > svg:last-child rect")
        assert widths(browser) == {"all": 100, "bench": 100, "main": 100, "steady": 100}
        assert browser.each(".details")[0].startswith("steady: 50.00%, 320 samples")
        browser.click(".flame-controls button")
        assert widths(browser) == whole
        assert browser.problems == [], browser.problems


def fits_phones_and_paper(browser):
    odd_runs()
    page_color = "getComputedStyle(document.body).backgroundColor"
    for words in (["--by", "side"], ["side=old"]):
        open_report(browser, *words, width=400, dark=True)
        assert browser.evaluate("document.documentElement.scrollWidth") == 400
        assert browser.evaluate(page_color) == "rgb(18, 22, 28)"
        browser.click("#theme")
        assert browser.evaluate(page_color) == "rgb(255, 255, 255)"
    browser.click(".tab-bar button:last-child")
    assert browser.each("[data-chart=reclaim] .line", "e.checkVisibility()")[-1]
    Path("report.pdf").write_bytes(base64.b64decode(browser.call("Page.printToPDF")["data"]))
    paper = subprocess.check_output(["pdftotext", "report.pdf", "-"], text=True)
    assert paper.count("Findings") == 3 and paper.count("1.5k") == 3, paper
    assert "cpu.model" in paper and "Hover" not in paper
    assert_quiet(browser)


if __name__ == "__main__":
    chromium = Browser()
    try:
        globals()[sys.argv[1]](chromium)
    finally:
        chromium.close()

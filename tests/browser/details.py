"""From a report's headline to its details. usage: details.py CHECK, in a test's folder"""

import base64
import gzip
import json
import os
import re
import subprocess
import sys
from datetime import datetime, timezone
from math import isclose
from pathlib import Path

from browser import Browser
from checks import Chart, assert_quiet, generate, open_report, read_clock, reclaimscope, sql
from firefox import Firefox

ODD = "=<b>a\"b',|\\x1b[31m"
WHOLE = "node IS NULL AND label = ''"


def recording(name):
    packed = Path(os.environ["TOP"], "tests/contract/recordings", f"{name}.db.gz")
    Path(os.environ["RECLAIMSCOPE_DB"]).write_bytes(gzip.decompress(packed.read_bytes()))


def tooltip(browser):
    return browser.evaluate("(e => e.hidden ? '' : e.innerText)(window.tooltip)")


def utc(time):
    return datetime.fromtimestamp(round(time, 3), timezone.utc).strftime("%F %T.%f")[:-3]


def table_rows(browser, selector):
    return browser.each(f"{selector} tbody tr", "[...e.cells].map(cell => cell.textContent)")


def middle(box):
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def choose(browser, scope):
    browser.evaluate(f"""(select => {{
        select.value = {json.dumps(scope)};
        select.dispatchEvent(new Event("change"));
    }})(document.querySelector(".controls select"))""")
    browser.settle()


def focus_by_tab(browser, selector):
    """Goes on with Tab alone, until the element has the focus."""
    for _ in range(200):
        browser.press("Tab")
        if browser.evaluate(f"document.activeElement.matches({json.dumps(selector)})"):
            return
    raise AssertionError(f"Tab never reaches {selector}")


def drawn_samples(browser, chart, name, run=None):
    """The end and the exact amount of each sample of a line that is not zero."""
    return browser.evaluate(f"""timelines[0].charts.find(view => view.chart.id == "{chart}").lines
        .filter(line => line.name == {json.dumps(name)} && line.run?.id == {json.dumps(run)})
        .flatMap(line => line.amounts.flatMap((x, i) => x ? [[line.bins.end[i], x]] : []))""")


def assert_same_samples(drawn, rows):
    assert len(drawn) == len(rows) > 3, (drawn, rows)
    for (end, amount), (seconds, value) in zip(drawn, rows):
        assert amount == value and abs(end - seconds) < 1e-4, (end, amount, seconds, value)


def samples(metric, scope, run=1, also="1"):
    return sql(f"SELECT time - started, value FROM samples JOIN runs USING (run_id) WHERE {WHOLE} "
               f"AND metric = ? AND scope = ? AND run_id = ? AND value > 0 AND {also} "
               "ORDER BY time", metric, scope, run)


def paper(browser):
    Path("report.pdf").write_bytes(base64.b64decode(browser.call("Page.printToPDF")["data"]))
    return subprocess.check_output(["pdftotext", "-layout", "report.pdf", "-"], text=True)


def stalls_lead_to_the_timeline(browser):
    recording("readtwice")
    open_report(browser, "4")
    stalls = sql("SELECT time - started, time, detail FROM events JOIN runs USING (run_id) WHERE "
                 "kind = 'stall' AND run_id = 4 ORDER BY detail ->> 'ns' DESC LIMIT 10")
    rows = table_rows(browser, ".stalls")
    assert len(rows) == 10
    for (length, clock, _, process, cgroup, stack), (seconds, _, detail) in zip(rows, stalls):
        stall = json.loads(detail)
        assert isclose(float(length.split()[0]) * 1e6, stall["ns"], rel_tol=0.005)
        assert abs(read_clock(clock) - seconds) < 0.001
        assert (process, cgroup) == (f"dd ({stall['pid']})", stall["cgroup"])
        assert stack.split(" < ") == stall["stack"][1:], stack
    (seconds, time, detail), (_, _, _, _, cgroup, stack) = stalls[0], rows[0]
    finding, = [text for text in browser.each(".findings li") if text.startswith("Stalls")]
    assert f"at 0:{seconds:02.0f} in cgroup {cgroup}." in finding and stack in finding, finding
    assert stack.replace("<", "&lt;") in Path("report.html").read_text()

    browser.hover(*middle(browser.reveal(".mark.worst")))
    assert utc(time) in tooltip(browser) and rows[0][0] in tooltip(browser), tooltip(browser)
    assert browser.each(".mark", "e.classList.contains('worst')")[-1]

    browser.click(".stalls td:nth-last-child(2) a")
    assert browser.each(".controls select", "e.value") == [f"cgroup:{cgroup}"]
    value = next(value for end, value in samples("reclaim.memcg.ns", f"cgroup:{cgroup}", 4)
                 if end > seconds)
    assert f"\n{value} ns" in tooltip(browser), tooltip(browser)
    assert_quiet(browser)

    # The page scrolls a chart under a mouse that lies still, and then away from it.
    browser.evaluate("document.activeElement.dispatchEvent(new PointerEvent('pointerleave'))")
    assert f"\n{value} ns" in tooltip(browser)


def cgroups_have_timelines(browser):
    recording("readtwice")
    open_report(browser, "5")
    for scope in ("cgroup:/rt/c2", "cgroup:/rt", "system"):
        choose(browser, scope)
        assert_same_samples(drawn_samples(browser, "stalls", "cgroup limit"),
                            samples("reclaim.memcg.ns", scope, 5))
        assert len(browser.each('[data-chart="stalls"]')) == 1
    assert "OOM kills" in browser.each("th")
    Chart(browser, "reclaim").drag(2, 6)
    zoomed = Chart(browser, "reclaim").times
    browser.click('td a[data-scope="cgroup:/rt/c4"]:not([data-at])')
    chart = Chart(browser, "reclaim")
    end, value = next(row for row in samples("memcg.pgscan", "cgroup:/rt/c4", 5) if row[0] > 4)
    assert chart.times == zoomed and f"{value} pages" in chart.hover(end - 0.5)
    assert_quiet(browser)

    open_report(browser, "5", "--scope", "/rt/c3")
    assert browser.each(".controls option") == ["/rt/c3", "the whole system"]
    assert_same_samples(drawn_samples(browser, "reclaim", "scanned"),
                        samples("memcg.pgscan", "cgroup:/rt/c3", 5))
    assert {row[4] for row in table_rows(browser, ".stalls")} == {"/rt/c3"}
    assert_quiet(browser)


def a_comparison_has_them_too(browser):
    recording("readtwice")
    open_report(browser, "--by", "layout")
    choose(browser, "cgroup:/rt/c1")
    for run in (4, 5, 6):
        assert_same_samples(drawn_samples(browser, "scanned", "split", run),
                            samples("memcg.pgscan", "cgroup:/rt/c1", run))
    assert_same_samples(drawn_samples(browser, "anon", "split", 6),
                        samples("memcg.anon", "cgroup:/rt/c1", 6))
    # The end of run 6 cut a sample to 42 ms, which is drawn at the rate of it and the one before.
    (rate,), = sql("SELECT sum(value) / sum(seconds) FROM (SELECT * FROM samples WHERE run_id = 6 "
                   "AND metric = 'memcg.pgscan' AND scope = 'cgroup:/rt/c1' ORDER BY time DESC "
                   "LIMIT 2)")
    drawn = browser.evaluate("timelines[0].charts.find(view => view.chart.id == 'scanned').lines"
                             ".find(line => line.run.id == 6).mean.at(-1)")
    assert isclose(drawn, rate, rel_tol=1e-4), drawn
    end, value = samples("memcg.pgscan", "cgroup:/rt/c1", 5)[4]
    exact = f" to 0:{end:06.3f} of run 5: {value} pages"
    assert exact in Chart(browser, "scanned").hover(end - 0.5)
    longest = [sql("SELECT run_id FROM events JOIN tags USING (run_id) WHERE kind = 'stall' AND "
                   "value = ? ORDER BY detail ->> 'ns' DESC LIMIT 5", side)
               for side in ("shared", "split")]
    assert [row[1] for row in table_rows(browser, ".stalls")] == [
        f"{side}, run {run}" for side, runs in zip(("shared", "split"), longest) for run, in runs]
    assert len(browser.each(".mark")) == [row[5] for row in table_rows(browser, ".stalls")].count(
        "/rt/c1")
    browser.click(".stalls a")
    assert browser.each(".controls select", "e.value") == ["system"]
    assert browser.each(".mark", "e.dataset.kind") == ["stall"] * 10

    # The axis counts from a cut, but a run's sample has the run's own time.
    open_report(browser, "--by", "layout", "--phase", "+3s..8s")
    choose(browser, "cgroup:/rt/c1")
    text = Chart(browser, "scanned").hover(end - 3.5)
    assert exact in text, text
    assert_quiet(browser)


def a_cgroup_is_zero_until_its_first_event(browser):
    subprocess.run(["parted_runs", os.environ["RECLAIMSCOPE_DB"]], check=True)
    open_report(browser, "4")
    choose(browser, "cgroup:/late")
    chart = Chart(browser, "lock")
    assert chart.hover(2.5).endswith("wait\n0") and "wait\n500 ns/s" in chart.hover(7.5)
    assert table_rows(browser, ".stalls") == [
        ["5.00 ms", "0:07.250", "main", f"{ODD} (7)", f"/{ODD}", "<i>inner < outer < entry"]]
    browser.click(".stalls td:nth-last-child(2) a")
    assert browser.each(".controls option:checked") == [f"/{ODD}"]
    assert "zero throughout" in browser.each('[data-chart="lock"] figcaption')[0]
    assert_quiet(browser)


def the_workload_has_timelines(browser):
    spin = "import time\nwhile time.process_time() < 1: pass"
    reclaimscope("run", "--interval", "100ms", "--profile-hz", "0", "--",
                 sys.executable, "-c", spin)
    open_report(browser)
    assert browser.each('[data-chart="workload_cpu"]') == []
    choose(browser, ":workload")
    drawn = drawn_samples(browser, "workload_cpu", "on a CPU")
    rows = samples("workload.cpu_ns", ":workload")
    assert len(drawn) > 3 and sum(x for _, x in drawn) == sum(x for _, x in rows), (drawn, rows)
    assert browser.each('[data-chart="swap"]') == []
    assert_quiet(browser)


def zoom_to_the_peak(browser, chart):
    """As a reader does, by dragging around the highest point. Gives the tooltip there."""
    for _ in range(3):
        plot = Chart(browser, chart)
        x, _ = max(plot.paths(".range")[0], key=lambda point: point[1])
        browser.drag(plot.box["x"] + x - 40, plot.box["x"] + x + 40, plot.box["y"] + 50)
    plot = Chart(browser, chart)
    line = plot.paths(".line")[-1]
    top = [x for x, value in line if value == max(value for _, value in line)]
    browser.hover(plot.box["x"] + sum(top) / len(top), plot.box["y"] + 50)
    return tooltip(browser)


def a_day_fits_and_keeps_its_spike(browser):
    # Without sanitizers, which would take minutes.
    os.environ["PATH"] = "{0}:{0}/tests/tools:{1}".format(os.environ["PLAIN_BUILD"],
                                                          os.environ["PATH"])
    generate("--samples", "86400", "--cgroups", "10", "--spike", "50003")
    open_report(browser)
    assert Path("report.html").stat().st_size < 10_000_000
    assert browser.evaluate("timelines[0].samples.tiles") is None
    for scope in ("system", "cgroup:/bench7"):
        choose(browser, scope)
        (time, value), = sql("SELECT time, max(value) FROM samples WHERE scope = ? AND "
                             "metric = 'lru_lock.wait_ns'", scope)
        text = zoom_to_the_peak(browser, "lock")
        assert f"13:53:22 to 13:53:23 · {utc(time)[:-4]} UTC" in text, text
        assert text.endswith(f"\n{value} ns"), (text, value)
        (count,), = sql("SELECT sum(count) FROM histograms WHERE metric = 'lru_lock' AND "
                        "scope = ? AND time = ?", scope, time)
        assert f"any length\n{count} events" in Chart(browser, "lru_lock").hover(50002.5)
        browser.click(".reset")
        focus_by_tab(browser, '[data-chart="lock"] .plot')
        browser.press("p")
        assert tooltip(browser) == text, tooltip(browser)
        browser.click(".reset")

    # The system's samples all fit, and the page says where a cgroup's don't.
    browser.evaluate("timelines[0].zoom(30000, 30900)")
    assert "RUN@+30000s..30900s" in browser.each(".notice")[0]
    choose(browser, "system")
    assert "every sample of the heat maps here" in browser.each(".notice")[0]
    drawn = [row for row in drawn_samples(browser, "lock", "wait") if 30000 < row[0] <= 30900]
    assert_same_samples(drawn, samples("lru_lock.wait_ns", "system",
                                       also="time - started BETWEEN 30000.5 AND 30900.5"))
    assert_quiet(browser)


def import_sweep():
    Path("runs.csv").write_text("kernel,clients,tps\n" + "".join(
        f"{kernel},{clients},{466430 + gain * clients * 1000 + offset * clients}\n"
        for kernel, gain in (("old", 0), ("new", 1)) for clients in (1, 4, 16, 64)
        for offset in (-3000, -1000, 1001, 3001)))
    reclaimscope("import", "--result", "tps", "runs.csv")


def a_sweep_opens_with_its_curve(browser):
    import_sweep()
    open_report(browser, "--by", "kernel", "--group", "clients")
    assert browser.each("figure, h2", "e.className")[0] == "curve"
    assert browser.each(".curve .time") == ["1", "4", "16", "64", "clients (logarithmic)"]
    plot = browser.each(".curve .grid", "+e.getAttribute('y1')")
    top = float(browser.each(".curve .value")[-1].replace("k", "e3").replace("M", "e6"))
    for side in ("old", "new"):
        bars = browser.each(f'.curve [data-name="{side}"] .bar', "e.getAttribute('d')")
        assert len(bars) == 4
        for clients, bar in zip((1, 4, 16, 64), bars):
            scores = [score for score, in sql(
                "SELECT r.value FROM results r JOIN tags a USING (run_id) JOIN tags b "
                "USING (run_id) WHERE a.value = ? AND b.value = ?", side, str(clients))]
            expected = subprocess.check_output(
                ["Rscript", "-e", f"cat(t.test(c{tuple(scores)})$conf.int)"], text=True).split()
            for y, bound in zip(re.match(r"M[\d.]+,([\d.]+)V([\d.]+)", bar).groups(), expected):
                drawn = top * (plot[0] - float(y)) / (plot[0] - plot[-1])
                assert isclose(drawn, float(bound), rel_tol=1e-6), (side, clients, drawn, bound)

    # Scores alone get no tabs, and one mean is written one way.
    assert browser.each(".tab-bar") == [] and len(browser.each("main > .empty")) == 2
    focus_by_tab(browser, ".curve .plot")
    assert "old\n466430.5" in tooltip(browser), tooltip(browser)
    assert set(re.findall(r"46643[01](?:\.\d+)?", browser.evaluate("document.body.innerText"))) == {
        "466430.5"}
    assert_quiet(browser)

    open_report(browser, "--by", "clients", "--group", "kernel")
    assert browser.each(".curve g", "e.dataset.name") == ["kernel=new", "kernel=old"]
    open_report(browser, "--by", "kernel")
    assert browser.each(".curve") == []


def the_keyboard_reaches_everything(browser):
    recording("global")
    open_report(browser, "5")
    focus_by_tab(browser, ".strip .plot")
    browser.press("ArrowRight")
    assert tooltip(browser).startswith("hog: "), tooltip(browser)
    browser.press("End")
    (time,), = sql("SELECT max(time) FROM events WHERE run_id = 5")
    assert utc(time) in tooltip(browser), tooltip(browser)

    focus_by_tab(browser, '[data-chart="kswapd"] .plot')
    rows = samples("reclaim.kswapd.ns", "system", 5)
    peak = rows.index(max(rows, key=lambda row: row[1]))
    browser.press("p")
    assert tooltip(browser).endswith(f"\n{rows[peak][1]} ns"), tooltip(browser)
    browser.press("+", "+", "ArrowRight")
    assert tooltip(browser).endswith(f"\n{rows[peak + 1][1]} ns"), tooltip(browser)
    assert browser.evaluate("timelines[0].to - timelines[0].from") < 3
    reset, = browser.each(".reset", "e.getBoundingClientRect().bottom")
    assert reset <= browser.each(".strip .plot", "e.getBoundingClientRect().top")[0]
    browser.press("0")
    assert browser.each(".reset", "e.hidden") == [True]

    focus_by_tab(browser, '[data-chart="reclaim.direct"] .plot')
    upper = re.search(r"\n(.*) to ", tooltip(browser))[1]
    browser.press("ArrowDown")
    assert f" to {upper}\n" in tooltip(browser), tooltip(browser)

    focus_by_tab(browser, ".flames")
    browser.press("ArrowDown", "ArrowDown", "Enter")
    title, = browser.each(".flames .current[y='36'][width='100%'] title")
    assert title in browser.each(".details")
    assert_quiet(browser)


def a_finger_reaches_everything(browser):
    recording("readtwice")
    browser.call("Emulation.setTouchEmulationEnabled", enabled=True)
    open_report(browser, "--by", "layout", width=400)
    x, y = middle(browser.reveal(".score .c1 circle"))
    browser.tap(x, y + 12)
    assert "readtwice (run 4)" in tooltip(browser), tooltip(browser)
    browser.tap(*middle(browser.reveal(".mark.worst")))
    assert "shared, run 1: dd in /rt/all stalled for 265 ms" in tooltip(browser), tooltip(browser)
    browser.tap(*middle(browser.reveal('[data-chart="scanned"] .plot')))
    assert "shared (3 runs)" in tooltip(browser), tooltip(browser)
    browser.tap(*middle(browser.reveal("h1")))
    assert tooltip(browser) == ""

    browser.evaluate("document.querySelectorAll('details').forEach(e => e.open = true)")
    browser.reveal("h1")
    beyond = browser.each(".scroll td", "e.getBoundingClientRect().right > 400 && e.textContent")
    assert len(beyond) > 200 and not any(beyond), list(filter(None, beyond))
    assert "better" in browser.each('.cards td[data-label="verdict"]')
    assert_quiet(browser)


def paper_has_what_hovering_shows(browser):
    recording("long")
    open_report(browser, "1@proactive")
    text = paper(browser)
    rows = samples("reclaim.memcg.ns", "system", also="phase = 'proactive'")
    end, value = max(rows, key=lambda row: row[1])
    assert f"({value} ns)" in " ".join(text.split()), text
    (stalls,), = sql("SELECT count(*) FROM events WHERE kind = 'stall' AND phase = 'proactive'")
    assert text.count("stalled for") == stalls
    assert browser.each(".flames title")[0].removeprefix("all: ") in text
    assert browser.each(".flame-paper, .timeline .values") == []
    browser.evaluate(f"timelines[0].zoom({end - 3}, {end + 3})")
    browser.click("#values")
    cells = " ".join(browser.each('[data-chart="stalls"] .values td'))
    near = [value for seconds, value in rows if abs(seconds - end) < 2.5]
    assert len(near) > 1 and all(f"({value} ns)" in cells for value in near), cells

    # A flame graph goes on over the end of a page, and so leaves none nearly blank.
    open_report(browser)
    assert browser.each(".findings pre")[0].split()[-1] in paper(browser).split("Timelines")[0]
    browser.click("#values")
    # Faults were sampled too little in some phases, so no mean stands for all of that time.
    assert any("for a part" in cell for cell in browser.each('[data-chart="fault_kinds"] td'))
    pages = subprocess.check_output(["pdftotext", "-bbox", "report.pdf", "-"], text=True)
    ends = [max(map(float, re.findall(r'yMax="([\d.]+)"', page)), default=0)
            for page in pages.split("<page ")[1:-1]]
    assert len(ends) > 10 and min(ends) > 792 / 2, ends
    assert_quiet(browser)


def firefox_draws_and_zooms():
    recording("readtwice")
    reclaimscope("report", "5", "-o", "run.html")
    os.environ["RECLAIMSCOPE_DB"], recorded = "sweep.db", os.environ["RECLAIMSCOPE_DB"]
    import_sweep()
    reclaimscope("report", "--by", "kernel", "--group", "clients", "-o", "sweep.html")
    os.environ["RECLAIMSCOPE_DB"] = recorded
    firefox = Firefox()
    try:
        firefox.connect()
        firefox.open("run.html")
        firefox.evaluate("timelines[0].follow({scope: 'cgroup:/rt/c2', at: '4.5'})")
        rows = samples("reclaim.memcg.ns", "cgroup:/rt/c2", 5)
        assert_same_samples(drawn_samples(firefox, "stalls", "cgroup limit"), rows)
        assert f"{next(x for end, x in rows if end > 4.5)} ns" in tooltip(firefox)
        assert firefox.evaluate("document.querySelector('.flame-controls input') !== null")
        firefox.open("sweep.html")
        assert firefox.evaluate("document.querySelector('.curve .line').getBBox().width") > 200
    finally:
        firefox.close()


if __name__ == "__main__":
    if sys.argv[1].startswith("firefox"):
        globals()[sys.argv[1]]()
        sys.exit()
    chromium = Browser()
    try:
        globals()[sys.argv[1]](chromium)
    finally:
        chromium.close()

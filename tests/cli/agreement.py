"""Takes the same facts from every output of one run, and fails unless they are equal.

usage: agreement.py CHECK, with the run as the last one of $RECLAIMSCOPE_DB. For `figures`, the
file `screen` holds what `top` shows.
"""

import csv
import html
import io
import json
import re
import subprocess
import sys
from math import isclose

SCALES = {"": 1, "%": 1, "k": 1e3, "M": 1e6, "ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9,
          "KiB": 2**10, "MiB": 2**20}
NUMBER = r"([\d.]+ ?(?:%|k|MiB|KiB|M|ns|us|ms|s)?)(?![\w/])"


def output(*words):
    return subprocess.run(["reclaimscope", *words], check=True, capture_output=True,
                          text=True).stdout


def rows(*words):
    return list(csv.DictReader(io.StringIO(output(*words, "--format", "csv"))))


def one_line(text):
    return " ".join(text.split())


def without_markup(page):
    page = re.sub(r"<(script|style)\b.*?</\1>", "", page, flags=re.S)
    return one_line(html.unescape(re.sub(r"<[^>]*>", " ", page)))


def html_table(page, heading):
    body = page.split(f"<h2>{heading}</h2>")[1].split("</table>")[0]
    names, *cells = [[without_markup(cell) for cell in re.findall(r"<t[hd]\b[^>]*>(.*?)</t", row)]
                     for row in re.findall(r"<tr\b.*?</tr>", body)]
    return [dict(zip(names, row)) for row in cells]


def value(text):
    digits, unit = re.fullmatch(r"([\d.]+) ?(.*)", text.strip()).groups()
    return float(digits) * SCALES[unit]


def find(pattern, text):
    match = re.search(pattern, text, flags=re.M)
    assert match, f"no {pattern} in:\n{text}"
    return match[1]


def assert_equal(what, exact, shown):
    """`shown` is text for people, with three digits, by its output's name."""
    assert len(set(shown.values())) == 1, (what, shown)
    assert exact > 0 and isclose(value(shown["show"]), exact, rel_tol=0.005), (what, exact, shown)


def figures():
    totals = {row["metric"]: float(row["value"])
              for row in rows("export", "last", "--view", "totals", "--scope", "system")
              if row["value"] and not row["node"] and not row["label"]}
    # The kernel's and the probes' own counts, which no recipe has touched.
    expected = {
        "pages.scanned": totals["vmstat.pgscan_anon"] + totals["vmstat.pgscan_file"],
        "pages.refaulted": totals["vmstat.workingset_refault_anon"]
        + totals["vmstat.workingset_refault_file"],
        "reclaim.memcg.ns": totals["reclaim.memcg.ns"],
        "lru_lock.wait_ns": totals["lru_lock.wait_ns"],
    }
    assert totals["reclaim.direct.ns"] == 0
    as_csv, as_json = rows("show"), json.loads(output("show", "--format", "json"))
    seconds = next(float(row["value"]) for row in as_csv if row["figure"] == "length")
    compared = {row["metric"]: row["mean_variant"] for row in rows("compare", "last", "last")}
    for name, exact in expected.items():
        for listed in as_csv, as_json:
            assert exact == next(float(row["value"]) for row in listed
                                 if row["figure"] == name and row["scope"] == "system"), name
        assert isclose(float(compared[name]) * seconds, exact, rel_tol=1e-6), name

    show, page = output("show"), output("report")
    markdown = output("show", "--format", "markdown").replace("\xa0", " ").replace("|", " ")
    mail = one_line(output("report", "--format", "text"))
    phase, = html_table(page, "Phases")
    for name, row, sentence, column in (
        ("pages.scanned", "pages scanned", f"{NUMBER} pages were scanned", "Scanned"),
        ("pages.refaulted", "refaults", f"{NUMBER} pages refaulted", "Refaults"),
        ("reclaim.memcg.ns", r"at cgroup limits +\S+ *\n +time", f"Tasks waited {NUMBER}",
         "Stall time"),
        ("lru_lock.wait_ns", r"waits +\S+ *\n +time", f"CPUs waited {NUMBER}", "lru_lock wait"),
    ):
        assert_equal(name, expected[name], {
            "show": find(rf"^ +{row} +{NUMBER}", show).strip(),
            "markdown": find(rf"^ +{row} +{NUMBER}", markdown).strip(),
            "mail": find(sentence, mail).strip(),
            "findings": find(sentence, without_markup(page)).strip(),
            "table": phase[column],
        })

    worst = next(row for row in as_csv if row["figure"] == "stall.ns")
    path = worst["scope"].removeprefix("cgroup:")
    top = open("screen").read()
    first = html_table(page, "Cgroups")[0]
    names = {
        "show": find(r"^  main +(/\S*)", show),
        "mail": find(r"Cgroups: (\S+) suffered most", mail),
        "findings": find(r"Cgroups: (\S+) suffered most", without_markup(page)),
        "table": first["Cgroup"],
        "top": find(r"^cgroups, last.*\n(\S+)", top),
    }
    assert set(names.values()) == {path}, (path, names)
    assert_equal("the worst cgroup's stalls", float(worst["value"]), {
        "show": find(rf"^  main +{path} +{NUMBER}", show).strip(),
        "mail": find(f"stalled {NUMBER}", mail),
        "table": first["Stall time"],
        "top": find(rf"^{path} +{NUMBER}", top).strip(),
    })


def findings():
    mail = one_line(output("report", "--format", "text"))
    outputs = {
        "show": one_line(output("show")),
        "mail": mail,
        "report": without_markup(output("report")),
    }
    comparisons = {
        "compare": one_line(output("compare", "last", "last")),
        "its mail": one_line(output("report", "last", "last", "--format", "text")),
        "its report": without_markup(output("report", "last", "last")),
    }
    flags = find(r"run \d+ \(last\): (.*?) Take care:", comparisons["compare"]).split("; ")
    assert len(flags) == int(sys.argv[2]), flags
    for flag in flags:
        for name, text in outputs.items():
            assert flag[0].upper() + flag[1:] + "." in text, (name, flag, text)
        for name, text in comparisons.items():
            assert flag in text, (name, flag, text)
    for line in output("show").split("\nNot measured\n")[1].split("\n\n")[0].splitlines():
        for name, text in outputs.items():
            assert one_line(line) in text, (name, line)


def rates():
    """Of the selector in argv[2], in every scope, against the samples themselves."""
    selector = sys.argv[2]
    samples = [row for row in rows("export", selector, "--view", "samples")
               if row["value"] and not row["node"] and not row["label"]]
    for scope in sorted({row["scope"] for row in samples}):
        flags = [] if scope == "system" else ["--scope", scope]
        shown = {row["figure"]: row for row in rows("show", selector, "--per", "second", *flags)
                 if row["scope"] == scope and row["phase"] and row["value"] and not row["label"]}
        compared = {row["metric"]: float(row["mean_variant"])
                    for row in rows("compare", selector, selector, "--metric", "*", *flags)
                    if row["mean_variant"] and row["metric"] in shown}
        assert len(compared) > 20, (scope, compared)
        for name, mean in compared.items():
            assert isclose(float(shown[name]["value"]), mean, rel_tol=1e-6), (scope, name, mean)

        memory = "meminfo.AnonPages" if scope == "system" else "memcg.anon"
        for figure, metric in ("memory.anon", memory), ("fault.anon.count", "fault.anon.count"):
            known = [(float(row["value"]), float(row["seconds"])) for row in samples
                     if (row["scope"], row["metric"]) == (scope, metric)]
            amount = sum(value * (seconds if metric == memory else 1) for value, seconds in known)
            amount *= 1024 if metric == "meminfo.AnonPages" else 1
            expected = amount / sum(seconds for _, seconds in known) if known else 0
            assert isclose(compared[figure], expected, rel_tol=1e-6), (scope, figure, expected)


def cautions():
    """The findings that the figures give, as many as argv[2] says."""
    page = output("report")
    found = [without_markup(item) for item in re.findall(r'<li class="caution">(.*?)</li>', page)]
    assert len(found) == int(sys.argv[2]), found
    for text in output("show"), output("report", "--format", "text"):
        for finding in found:
            assert finding in one_line(text), (finding, text)


if __name__ == "__main__":
    {check.__name__: check for check in (figures, findings, rates, cautions)}[sys.argv[1]]()

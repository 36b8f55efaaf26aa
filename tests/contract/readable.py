"""Turns a program's output into text whose differences can be read."""

import collections
import gzip
import hashlib
import json
from html.parser import HTMLParser
from typing import Any, Iterator, Optional

LONGEST_BYTES = 100_000
INLINE_TAGS = {"a", "b", "code", "em", "i", "small", "span", "strong"}
CELL_TAGS = {"td", "th", "dd"}
# What the page's scripts need for zooming, which the browser tests hold to the views.
FOR_ZOOMING = {"number", "measure", "samples", "ns", "cgroup"}


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def number(text: str) -> float:
    """One form for 1e3, 1000.0 and 1000."""
    value = float(text)
    return int(value) if value.is_integer() else value


def json_lines(path: str, value: Any) -> Iterator[str]:
    """A line for each object's plain members, in the order of their keys."""
    def nested(member: Any) -> bool:
        return isinstance(member, dict) or (isinstance(member, list) and any(map(nested, member)))

    if isinstance(value, list) and nested(value):
        for member in value:
            yield from json_lines(path, member)
    elif isinstance(value, dict):
        plain = {key: member for key, member in value.items() if not nested(member)}
        yield f"{path} {json.dumps(plain, sort_keys=True, ensure_ascii=False)}"
        for key in sorted(value.keys() - plain.keys()):
            yield from json_lines(f"{path}.{value.get('id', '')}.{key}".replace("..", "."),
                                  value[key])
    else:
        yield f"{path} {json.dumps(value)}"


def without_zooming(members: dict[str, Any]) -> dict[str, Any]:
    if "at" in members:
        members["at"] = number(f"{members['at']:.3f}")
    if members.get("started"):
        members["started"] = number(f"{members['started']:.15g}")
    if "aligned" in members:
        members.pop("runs", None)
    return {key: value for key, value in members.items() if key not in FOR_ZOOMING}


class Page(HTMLParser):
    """What a reader sees of HTML or SVG: text, tooltips, the charts' data and flame graphs."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self.data: list[str] = []
        self.text = ""
        self.inside = ""  # "code", "json" or "frame", whose text is not the page's
        self.hidden = 0  # how many <div> deep in a hidden one
        self.charts: dict[str, Any] = {}  # of a timeline whose axis is yet to come
        self.frames: list[list[str]] = []  # colour, x, y, width, tooltip, label

    def end_line(self) -> None:
        if self.text.strip():
            self.lines.append(" ".join(self.text.split()))
        self.text = ""

    def end_flame_graph(self) -> None:
        colours = collections.Counter(frame[0].rstrip("0123456789") for frame in self.frames)
        self.lines.append(f"flame graph: {dict(sorted(colours.items()))}, "
                          f"sha256 {digest(repr(self.frames).encode())}, of which the widest:")
        widest = sorted(self.frames, key=lambda frame: -float(frame[3].rstrip("%")))
        self.lines += [f"  {frame[0]} {frame[4]}" for frame in widest[:12]]
        self.frames = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, Optional[str]]]) -> None:
        attributes = {key: value or "" for key, value in attrs}
        self.hidden += tag == "div" and bool(self.hidden or "hidden" in attributes)
        if self.inside or self.hidden:
            return
        if tag in ("script", "style"):
            self.inside = "json" if "json" in attributes.get("type", "") else "code"
        elif tag == "svg" and attributes.get("x", "").endswith("%"):
            self.inside = "frame"
            self.frames.append([attributes.get(key, "") for key in ("class", "x", "y", "width")])
        elif tag in CELL_TAGS:
            self.text += " | "
        elif tag == "small":
            self.text += " "
        elif tag not in INLINE_TAGS:
            self.end_line()
        if "title" in attributes:
            self.text += f" [{attributes['title']}] "

    def handle_endtag(self, tag: str) -> None:
        if self.hidden:
            self.hidden -= tag == "div"
        elif self.inside:
            if tag in ("script", "style", "svg"):
                self.inside = ""
        elif tag == "svg" and self.frames:
            self.end_flame_graph()
        elif tag not in INLINE_TAGS | CELL_TAGS | {"dt"}:
            self.end_line()

    def add_data(self, data: dict[str, Any]) -> None:
        if "charts" in data and "aligned" not in data:
            self.charts = data
        else:
            self.data += json_lines("data", data | self.charts)
            self.charts = {}

    def handle_data(self, data: str) -> None:
        if self.hidden:
            return
        if self.inside == "json":
            self.add_data(json.loads(data, parse_float=number, object_hook=without_zooming))
        elif self.inside == "frame":
            self.frames[-1].append(data)
        elif not self.inside:
            self.text += data


def readable(name: str, content: bytes) -> str:
    """`name` is a file's. The text is empty or ends in a newline."""
    if content.startswith(b"\x1f\x8b"):
        return "(gzip)\n" + readable(name.removesuffix(".gz"), gzip.decompress(content))
    if content.startswith(b"SQLite format 3\0"):
        return "(a database)\n"
    if name.endswith((".html", ".svg")):
        page = Page()
        page.feed(content.decode())
        page.close()
        return "".join(line + "\n" for line in page.lines + page.data)
    if b"\0" in content:
        return f"({len(content)} bytes, sha256 {digest(content)})\n"
    text = content.decode(errors="backslashreplace").replace("\r", "\\r")
    if len(content) > LONGEST_BYTES:
        lines = text.splitlines()
        return "".join(line[:300] + "\n" for line in lines[:4]) + \
            f"(and so on: {len(lines)} lines, sha256 {digest(content)})\n"
    return text if text.endswith("\n") or not text else text + "(no newline)\n"

"""Copies its input, and adds the text of each string that a report holds packed."""

import base64
import re
import sys
import zlib

page = sys.stdin.buffer.read()
sys.stdout.buffer.write(page)
for packed in re.findall(rb'"(#J[\w+/=!#$%()*,;?]+)"', page):
    plain = packed.translate(bytes.maketrans(b"!#$%()*,;?", b"aeiouAEIOU"))
    sys.stdout.buffer.write(zlib.decompress(base64.b64decode(plain)).split(b"\n")[0] + b"\n")

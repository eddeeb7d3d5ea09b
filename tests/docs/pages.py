"""The README and the pages under docs/, split into prose and fenced blocks."""

import os
import re
from collections import namedtuple
from pathlib import Path

ROOT = Path(os.environ["top_srcdir"])
FENCED = re.compile(r"^( *)```(.*)\n((?:.*\n)*?) *```$", re.MULTILINE)

Block = namedtuple("Block", "line language text")


def all_pages():
    return [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks_of(page):
    text = text_of(page)
    for found in FENCED.finditer(text):
        indent, language, body = found.groups()
        first_line = text.count("\n", 0, found.start()) + 2
        yield Block(first_line, language, re.sub(f"(?m)^{indent}", "", body))


def prose_of(page):
    return FENCED.sub("", text_of(page))

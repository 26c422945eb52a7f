"""Reads the project's Markdown: its code blocks, inline code, links and anchors."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt

from tests.harness.programs import ROOT

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
OTHER_PAGES = "*.md", "examples/*.md", "bench/*.md", "scripts/*/*.md", "sdk/*/*.md", "libs/*/*.md"
ALL_PAGES = sorted({*MANUAL, *(path for pattern in OTHER_PAGES for path in ROOT.glob(pattern))})


@dataclass(frozen=True)
class Block:
    language: str
    code: str
    line: int
    # The HTML comment just above it, if any.
    comment: str

    @property
    def is_run(self):
        return not re.fullmatch(r"not run: \S.*", self.comment, re.DOTALL)


class Page:
    def __init__(self, text):
        self._tokens = MarkdownIt("commonmark").enable("table").parse(text)
        self._inline = [child for token in self._tokens for child in token.children or ()]

    @property
    def blocks(self):
        return [
            Block(token.info.strip(), token.content, token.map[0] + 2, _comment(before))
            for before, token in pairwise([None, *self._tokens])
            if token.type == "fence"
        ]

    @property
    def needs(self):
        """The words of each `<!-- test: model, proxy -->`."""
        comments = [_comment(token) for token in self._tokens]
        return {
            word for c in comments if c.startswith("test:") for word in re.findall(r"\w+", c[5:])
        }

    @property
    def inline_code(self):
        return [token.content for token in self._inline if token.type == "code_inline"]

    @property
    def links(self):
        targets = (token.attrGet("href") or token.attrGet("src") for token in self._inline)
        return [target for target in targets if target]

    @property
    def anchors(self):
        """As GitHub makes them from the headings."""
        titles = (t for opening, t in pairwise(self._tokens) if opening.type == "heading_open")
        texts = ("".join(child.content for child in title.children) for title in titles)
        slugs = Counter(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in texts)
        return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


@cache
def read_page(path):
    return Page(path.read_text(encoding="utf-8"))


def name_of(path):
    return path.relative_to(ROOT).as_posix()


def _comment(token):
    is_html = token and token.type == "html_block"
    found = is_html and re.fullmatch(r"<!--(.*)-->", token.content.strip(), re.DOTALL)
    return found[1].strip() if found else ""

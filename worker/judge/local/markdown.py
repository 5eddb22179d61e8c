"""An answer's Markdown as plain lines that can be read one by one."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from worker.judge.local.references import is_reference

_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table")
_CITATION = re.compile(
    r"(?P<code>`[^`\n]{1,200}`|```(?s:.{1,5000}?)```)"  # kept: items[0] is no citation
    r"| ?(?:\[\^?(?:[a-z]{1,8}[ :_]{0,2})?\d{1,3}(?:[,;–-] ?\d{1,3}){0,20}\](?:\([^()\s]{0,500}\))?"
    r"|【[^【】]{0,60}】|\((?:sources?|doc(?:ument)?s?)[ :][^()]{0,60}\))",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"\(?https?://\S*[^\s.,;]")
_FOOTNOTE = re.compile(r"^ {0,3}\[\^?\d{1,3}\]:.*$", re.MULTILINE)
_REFERENCES = re.compile(r"(?:sources?|references?|citations?)\s*(?::|$)", re.IGNORECASE)
_WRAPPED = re.compile(r"(?<![.:!?])\n(?=[a-z])")
_BULLET = re.compile(r"^[•·▪◦‣–]\s*")
_NUMBERED = re.compile(r"\d{1,3}[.)] +")
_CODE = ("fence", "code_block")
_SHORT_ITEM_CHARS = 40
_MAX_LEAD_CHARS = 150


class Line(NamedTuple):
    text: str
    lead: str = ""  # the line that introduces a list, for an item of a few words
    introduces: bool = False


def plain_lines(answer: str) -> list[Line]:
    """Without headings, citation marks or a list of references."""
    text = _CITATION.sub(lambda found: found["code"] or "", _FOOTNOTE.sub("", answer))
    tokens = _PARSER.parse(text)
    for token in tokens:
        # Emphasis nests without limit, and a tree of it would overflow the stack.
        if token.children:
            token.children = [part for part in token.children if not part.nesting]
    blocks = SyntaxTreeNode(tokens).children
    # "1998." is an empty list to Markdown, and "# 1" a heading.
    lines = list(_lines(blocks, "")) or [Line(text.strip("# \n"))]
    plain = (line._replace(text=_tidy(line.text), lead=_tidy(line.lead)) for line in lines)
    return [line for line in plain if line.text]


def _tidy(text: str) -> str:
    return " ".join(_ADDRESS.sub("", text).split())


def _lines(blocks: list[SyntaxTreeNode], lead: str) -> Iterator[Line]:
    introduction = lead
    for block, following in zip_longest(blocks, blocks[1:]):
        if block.type in ("paragraph", "heading"):
            before_code = following is not None and following.type in _CODE
            for line in _WRAPPED.sub(" ", _text(block)).splitlines():
                line = _BULLET.sub("", line.strip())
                if _REFERENCES.match(line):
                    introduction = line
                elif block.type == "heading" and (number := _NUMBERED.match(line)):
                    introduction = line[number.end() :]  # an item of a list, set as a heading
                    yield Line(introduction)
                elif block.type == "heading" or (line.endswith((":", "：")) and not before_code):
                    said, stop, introduction = line.rstrip(":：").rpartition(". ")
                    if block.type == "paragraph":
                        yield from [Line(said + stop)] if said else []
                        yield Line(introduction, introduces=True)
                elif 0 < len(lead) <= _MAX_LEAD_CHARS and _is_fragment(line):
                    yield Line(line, lead)
                else:
                    introduction = lead
                    yield Line(line)
        elif block.type == "table":
            yield from map(Line, _rows(block))
        elif block.type in _CODE:
            yield from map(Line, block.content.splitlines())
        elif block.type == "blockquote":
            yield from _lines(block.children, lead)
        elif _REFERENCES.match(introduction):
            yield from (line for line in _lines(block.children, "") if not is_reference(line.text))
        else:
            yield from _lines(block.children, introduction)


def _is_fragment(line: str) -> bool:
    return len(line) <= _SHORT_ITEM_CHARS and not (line.endswith(".") and line.count(" ") > 2)


def _rows(table: SyntaxTreeNode) -> Iterator[str]:
    head, *rows = ([*map(_text, row.children)] for row in table.walk() if row.type == "tr")
    for subject, *cells in rows:
        facts = [f"{name} {cell}" for name, cell in zip(head[1:], cells, strict=True) if cell]
        yield from [f"{subject}: {fact}" for fact in facts] or [subject]


def _text(node: SyntaxTreeNode) -> str:
    return "".join(
        "\n" if part.type.endswith("break") else part.content
        for part in node.walk()
        if part.type in ("text", "code_inline", "softbreak", "hardbreak")
    )

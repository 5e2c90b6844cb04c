"""The cells of a Markdown document, from the events of pulldown-cmark and their byte ranges."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pyromark import Markdown, Options

from ctrlgen.documents.cells import Cell, Kind, cells_of

# Any [label] is a link and any [^label] a footnote, so that a block needs no definitions.
_PARSER = Markdown(
    options=Options.ENABLE_TABLES
    | Options.ENABLE_OLD_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_HEADING_ATTRIBUTES
    | Options.ENABLE_YAML_STYLE_METADATA_BLOCKS
    | Options.ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
    | Options.ENABLE_MATH
    | Options.ENABLE_GFM
    | Options.ENABLE_WIKILINKS,
    broken_link_callback=lambda _: ("", ""),
)
_NOT_PROSE = ("CodeBlock", "HtmlBlock", "MetadataBlock", "Table")
_CODE = ("Code", "InlineMath", "DisplayMath", "Image", "Strikethrough")
_MARKERS = {"Emphasis": 1, "Strong": 2}  # their lengths
_CODE_TAG = re.compile(r"<(a|code|kbd|samp|tt|var)[\s>]", re.IGNORECASE)
_BREAK_TAG = re.compile(r"<br\b", re.IGNORECASE)
_ADMONITION = re.compile(r":::|!!! |\?\?\?\+? ")  # its fence, in Docusaurus, Pandoc or MkDocs


class Node(NamedTuple):
    name: str
    start: int
    end: int
    children: list["Node"]


def read_markdown(source: str) -> Iterator[list[Cell]]:
    walk = _Walk(source.encode())
    for node in _tree(re.sub("\r(?!\n)", "\n", source)):
        walk.visit([node])
        yield walk.take()
    walk.skip_to(len(walk.data), Kind.BREAK)
    yield walk.take()


def _tree(source: str) -> list[Node]:
    path = [Node("Document", 0, 0, [])]
    for event, span in _PARSER.events_with_range(source, merge_text=True):
        name, value = _named(event)
        if name == "End":
            path.pop()
            continue
        node = Node(_named(value)[0] if name == "Start" else name, span["start"], span["end"], [])
        path[-1].children.append(node)
        path += [node] * (name == "Start")
    return path[0].children


def _named(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


class _Walk:
    """Goes through the source once. What no node of prose covers is a space or a break."""

    def __init__(self, data: bytes) -> None:
        self.data, self.at, self.cells = data, 0, list[Cell]()
        self.gap = Kind.BREAK  # the kind of whatever lies before the next cell

    def take(self) -> list[Cell]:
        cells, self.cells = self.cells, []
        return cells

    def visit(self, nodes: list[Node]) -> None:
        waiting = nodes[::-1]  # a stack, since quotes may nest deeper than Python's calls
        while waiting:
            name, start, end, children = node = waiting.pop()
            if name == "Text":
                self._text(start, end)
            elif name in _CODE:
                self._add(Kind.CODE, start, end)
            elif name == "Link":
                self._link(node)
            elif name == "InlineHtml":
                self._tag(node, waiting)
            elif name in ("FootnoteReference", "Closer"):
                self._add(Kind.CLOSE, start, end)
            elif size := _MARKERS.get(name):
                self._add(Kind.OPEN, start, start + size)
                waiting += [Node("Closer", end - size, end, []), *children[::-1]]
            elif name != "SoftBreak":
                self.gap = Kind.HEADING if name == "Heading" else Kind.BREAK
                if children and name not in _NOT_PROSE:
                    waiting += [Node("BlockEnd", end, end, []), *children[::-1]]

    def skip_to(self, start: int, kind: Kind) -> None:
        if (source := self._source(self.at, start)) or kind is not Kind.SPACE:
            self.cells.append(Cell(kind, source, " " * (kind is Kind.SPACE)))
        self.at, self.gap = max(self.at, start), Kind.SPACE

    def _add(self, kind: Kind, start: int, end: int, text: str = "") -> None:
        self.skip_to(start, self.gap)
        self.cells.append(Cell(kind, self._source(self.at, end), text))
        self.at = max(self.at, end)

    def _text(self, start: int, end: int) -> None:
        start -= start > self.at and self.data[start - 1] == ord("\\")  # the range leaves it out
        if _ADMONITION.match(self._source(start, end)):
            self.gap = Kind.BREAK
            return
        self.skip_to(start, self.gap)
        self.cells += cells_of(self._source(self.at, end), escapes=True)
        self.at = max(self.at, end)

    def _link(self, link: Node) -> None:
        """One whose text is more than plain words is taken for code."""
        parts = [n for n in link.children if n.name != "SoftBreak"]
        words = " ".join(self._source(part.start, part.end) for part in parts)
        cells = list(cells_of(words, escapes=True))
        is_plain = cells and all(n.name == "Text" for n in parts) and all(c.text for c in cells)
        text = "".join(cell.text for cell in cells).strip() if is_plain else ""
        end = link.end + 2 * self.data.startswith(b"[]", link.end)  # as in [label][]
        self._add(Kind.LINK if text else Kind.CODE, link.start, end, text)

    def _tag(self, tag: Node, waiting: list[Node]) -> None:
        source = self._source(tag.start, tag.end)
        if _BREAK_TAG.match(source):
            self.gap = Kind.BREAK
        elif (opening := _CODE_TAG.match(source)) and (end := self._closed(opening[1], waiting)):
            self._add(Kind.CODE, tag.start, end)
        else:
            self._add(Kind.CLOSE if source.startswith("</") else Kind.OPEN, tag.start, tag.end)

    def _closed(self, name: str, waiting: list[Node]) -> int | None:
        """Where this element ends, if it does within its parent. Its nodes are then passed over."""
        for i in reversed(range(len(waiting))):
            if (node := waiting[i]).name in ("Closer", "BlockEnd"):
                break
            if self._source(node.start, node.end).lower() == f"</{name.lower()}>":
                del waiting[i:]
                return node.end
        return None

    def _source(self, start: int, end: int) -> str:
        return self.data[start:end].decode()

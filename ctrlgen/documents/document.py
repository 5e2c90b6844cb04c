"""A user's document: its sentences, and its bytes again with some of them replaced."""

import codecs
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from ctrlgen.documents.cells import Cell, Reader, contents, source_of
from ctrlgen.documents.markdown import read_markdown
from ctrlgen.documents.plain import read_plain
from ctrlgen.documents.sentences import Sentence, line_breaks, sentences_of
from ctrlgen.documents.splice import spliced
from ctrlgen.errors import InputError
from ctrlgen.files.decoding import read_bytes, recode

BOM = "\ufeff"
# With no suffix, it may be either, and Markdown's reader is the one that leaves code alone.
READERS: dict[str, Reader] = dict.fromkeys(["", ".md", ".markdown"], read_markdown)
READERS[".txt"] = read_plain


class Document:
    def __init__(self, source: str, reader: Reader, encoding: str = "utf_8") -> None:
        self.source, self.reader, self.encoding = source, reader, encoding
        self.blocks = list(reader(source.removeprefix(BOM)))
        self.sentences: list[Sentence] = []
        line = 1
        for block in self.blocks:
            self.sentences += sentences_of(block, line)
            line += line_breaks(block)

    @classmethod
    def read(cls, path: Path, encoding: str | None = None) -> Self:
        if not (reader := READERS.get(Path(path.name.lower().removesuffix(".gz")).suffix)):
            raise InputError(
                f"{path} is neither Markdown (.md) nor plain text (.txt), and its markup would be "
                "taken for prose. Convert it, or rename it if it is one of these."
            )
        content = read_bytes(path)
        encoding = _keeping_bom(recode(content, str(path), encoding)[1], content)
        if (source := content.decode(encoding)).encode(encoding) != content:
            raise InputError(
                f"{path} cannot be written back as it is in {encoding}. Save as UTF-8."
            )
        return cls(source, reader, encoding)

    def fitted(self, sentence: Sentence, text: str) -> list[Cell] | None:
        """The sentence's cells, made to read as `text`; or None if that would harm its markup."""
        old, new = sentence.cells, spliced(sentence.cells, text)
        block = [*sentence.block[: sentence.start], *new, *sentence.block[sentence.end :]]
        keeps_fixed = Counter(c for c in old if c.is_fixed) == Counter(c for c in new if c.is_fixed)
        # New words may be read as markup, as "1." is at the start of a line.
        again = (cell for cells in self.reader(source_of(block)) for cell in cells)
        reads_so = Counter(contents(again)) == Counter(contents(block))
        source = source_of(new)
        is_writable = source.encode(self.encoding, "replace").decode(self.encoding) == source
        return new if keeps_fixed and reads_so and is_writable else None

    def rewritten(self, sources: Mapping[Sentence, str]) -> str:
        """The document's source, with these in place of those sentences."""
        pieces = {id(block): [cell.source for cell in block] for block in self.blocks}
        for sentence, source in sources.items():
            blanks = [""] * (sentence.end - sentence.start - 1)
            pieces[id(sentence.block)][sentence.start : sentence.end] = [source, *blanks]
        return BOM * self.source.startswith(BOM) + "".join(map("".join, pieces.values()))


def _keeping_bom(encoding: str, content: bytes) -> str:
    """The codec that reads a byte-order mark as a character, and so writes it back as it was."""
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        return f"{name}-be" if content.startswith(BOM.encode(f"{name}-be")) else f"{name}-le"
    return name

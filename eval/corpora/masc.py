"""The MASC treebank (Ide, Baker, Fellbaum and Passonneau 2010), cleaned and split by file."""

import re
import tarfile
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple

from nltk import Tree

from ctrlgen.classifiers.charts import PHRASES, Chart
from ctrlgen.eval.data import data_file

Part = Literal["train", "dev", "test"]

# Transcripts of speech. They are trained on, but the held-out files are all written text.
SPOKEN = (
    *("2nd_Gore-Bush", "3rd_Bush-Kerry", "Bed012", "Bmr021", "Day3PMSession"),
    *("Lessig-court-transcript", "NapierDianne", "PolkMaria", "ReidSandra", "RindnerBonnie"),
)
_NOT_TEXT = ("-NONE-", "CODE")
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


class Parsed(NamedTuple):
    tokens: list[str]
    chart: Chart
    file: str


def part_of(file: str) -> Part:
    """Fixed by the file's name: about a tenth of written files are test, a twentieth dev."""
    draw = zlib.crc32(file.encode()) % 20
    return "train" if file in SPOKEN or draw > 2 else "dev" if draw == 2 else "test"


def trees(part: Part) -> list[Parsed]:
    return [tree for tree in _all_trees() if part_of(tree.file) == part]


@cache
def _all_trees() -> list[Parsed]:
    parsed: list[Parsed] = []
    with tarfile.open(data_file("masc/trees.tar.gz")) as archive:
        for member in archive:
            if member.name.endswith(".mrg") and (file := archive.extractfile(member)):
                text = file.read().decode(errors="replace")
                parsed += read_trees(text, PurePosixPath(member.name).stem)
    return sorted(parsed, key=lambda tree: tree.file)


def read_trees(text: str, file: str) -> Iterator[Parsed]:
    """The trees that have words, less markup, traces, function tags and MASC's own labels."""
    for brackets in re.split(r"(?m)^(?=\( *\()", text):
        try:
            root = Tree("TOP", _cleaned(Tree.fromstring(brackets)))
        except ValueError:  # a few are unbalanced, or have a word with no tag
            continue
        if words := root.leaves():
            yield Parsed([_ESCAPES.get(word, word) for word in words], Chart.of(root), file)


def _cleaned(node: Any) -> list[Any]:
    """What replaces a node: nothing, itself, or (under a label such as EDITED) its children."""
    if isinstance(node, str):
        raise ValueError(f"{node} has no tag")
    if node.label() in _NOT_TEXT:
        return []
    if len(node) == 1 and isinstance(node[0], str):
        return [Tree("NN", node)]
    children = [kept for child in node for kept in _cleaned(child)]
    label = re.split(r"[-=]", node.label())[0]
    return [Tree(label, children)] if children and label in PHRASES else children

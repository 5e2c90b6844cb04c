"""Imports run one way, from the top of the layout in docs/contributing.md to its bottom."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
OUTER = ("classifiers", "controls", "eval")


def imports():
    """For each folder or loose file of the package, the others that it imports, even lazily."""
    found = defaultdict(set)
    for folder in ("ctrlgen", *OUTER):
        for path in (ROOT / folder).rglob("*.py"):
            own = folder if folder in OUTER else Path(path.relative_to(ROOT).parts[1]).stem
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.ImportFrom) and node.module.startswith("ctrlgen."):
                    found[own] |= {node.module.split(".")[1]} - {own}
    return found


def test_there_is_no_circle():
    order = list(TopologicalSorter(imports()).static_order())  # raises on a circle, and names it
    assert order.index("models") < order.index("sampling") < order.index("lm") < order.index("cli")


def test_only_the_commands_reach_out_of_the_core():
    assert {name for name, used in imports().items() if used & {*OUTER}} == {
        "cli",
        "controls",
        "eval",
    }


def test_the_core_has_at_most_ten_loose_files():
    assert len([*(ROOT / "ctrlgen").glob("*.py")]) <= 10

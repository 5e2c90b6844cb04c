"""lines=4 or lines=2-5: the text is printed as that many lines. Blank ones do not count."""

from collections.abc import Sequence

from ctrlgen.control import Composition, Control
from ctrlgen.controls.count import CountControl
from ctrlgen.text.outline import Outline, Part, parts_of
from ctrlgen.text.tokens import text_of


class Lines(CountControl):
    """The number of lines: exactly, or as a range such as 2-5."""

    example, unit = "4", "lines"

    def measure(self, text: str) -> int:
        return len(parts_of(text, "line"))

    def outline(self) -> Outline:
        return Outline("line", parts=self.range)

    def share(self, part: Part) -> Control:
        return Composition()

    def check(self, tokens: Sequence[str]) -> bool:
        return self.holds(text_of(tokens))

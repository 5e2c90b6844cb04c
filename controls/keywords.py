"""keywords=dog,frisbee,catch: each appears, in any order and any inflection."""

from collections.abc import Iterable, Sequence

from ctrlgen import Brief, Layout
from ctrlgen.constraints import Automaton
from ctrlgen.control import Composition, Control
from ctrlgen.controls.finding import finders
from ctrlgen.controls.inflection import forms
from ctrlgen.controls.phrase import ListControl
from ctrlgen.controls.sharing import is_due, is_elsewhere
from ctrlgen.text.outline import Part
from ctrlgen.text.tokens import tokenize


class Keywords(ListControl):
    """Words that must all appear, in any order and any inflection, with commas between."""

    purpose = "Words"
    example = "dog,frisbee,catch"

    def forms(self, item: str) -> Sequence[str]:
        return forms(item)

    def wanted_words(self) -> Iterable[str]:
        return (token for phrase in self.phrases for token in phrase)

    def new_words(self) -> Iterable[str]:
        """An inflection is written only if the model knows it, and so is a real word."""
        return tokenize(" ".join(self.items))

    def brief(self) -> Brief:
        return Brief.requiring(f"Use the words: {', '.join(self.items)}.", self.items)

    def constraint(self) -> Iterable[Automaton]:
        return finders(map(forms, self.items))

    def layout(self) -> Layout:
        """Leave room for a word between keywords, and a sentence around them.

        A longer text has more places for each keyword, which is no reason to write one.
        """
        return Layout(
            favour=lambda length: (length / 10) ** -len(self.items),
            phrases=dict.fromkeys(self.items),
            room=sum(len(tokenize(item)) + 1 for item in self.items),
        )

    def share(self, part: Part) -> Control:
        due = [item for i, item in enumerate(self.items) if is_due(i, len(self.items), part)]
        missing = [item for item in due if not is_elsewhere(Keywords([item]), part)]
        return Keywords(missing) * self.weight if missing else Composition()

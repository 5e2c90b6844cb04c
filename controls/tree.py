"""tree=(S (NP * *) (VP * (NP * *))): the text has this constituency parse.

log p(tree | x) = Σ_{i ≤ j} log p(label of span i..j, or no label | x)
"""

from collections.abc import Mapping, Sequence

from torch import Tensor

from ctrlgen import Bundle, Control, Layout, State
from ctrlgen.classifiers.charts import Chart
from ctrlgen.classifiers.parser import ChartParser


class Tree(Control):
    """A whole parse, with * for each token. A parser's output, with tags and words, works too."""

    purpose = "Syntax"
    example = "(S (NP * *) (VP * (NP * *)) *)"
    say = 0.6  # a chart has hundreds of cells, and the last few are not worth broken grammar

    def __init__(self, tree: object) -> None:
        """Brackets as a string, or an nltk tree."""
        self.chart = Chart.parse(str(tree))
        super().__init__(str(self.chart))

    @classmethod
    def choices(cls, bundle: Bundle, name: str) -> Mapping[str, Sequence[str]]:
        return {"labels": ChartParser.load(bundle, "parser").labels}

    def setup(self, bundle: Bundle) -> None:
        self.parser = ChartParser.load(bundle, "parser")
        self.scale = bundle.classifier_scale("parser")
        labels = {span: self.parser.nearest(label) for span, label in self.chart.labels.items()}
        slots = max(bundle.max_length, self.chart.length) + 2
        self.cells = self.parser.cells(self.chart._replace(labels=labels), slots).to(bundle.device)

    def layout(self) -> Layout:
        return Layout(self.chart.length, self.chart.length)

    def conflict(self, other: Control) -> str | None:
        if isinstance(other, Tree) and other.chart != self.chart:
            return "a text has one parse"
        return None

    def marks(self) -> Mapping[int, str]:
        return dict(enumerate(self.chart.brackets(), 1))

    def log_prob(self, state: State) -> Tensor:
        cells = self.parser.log_probs(state.classify(self.parser), self.cells, state.mask)
        return (cells.sum(1) + cells.sum(2)) / 2  # a cell is charged to its two ends

    def hints(self, slots: int) -> Tensor:
        roles = self.parser.roles_of(self.cells[None, :slots, :slots])[0]
        return self.parser.by_word("role_lexicon", roles)

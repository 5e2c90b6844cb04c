"""benepar (Kitaev and Klein 2018), which labels text for the latent parser and judges samples."""

import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ctrlgen.classifiers.charts import Chart
from ctrlgen.classifiers.upos import spaces_after
from ctrlgen.errors import CtrlgenError

PUBLISHED = "benepar_en3"
INSTALL = "Install ctrlgen's `label` extra"
BATCH_CELLS = 16_000  # spans in a batch: the decoder holds all their labels' scores at once


def is_installed(model: str = PUBLISHED) -> bool:
    from nltk.data import find

    try:
        find(f"models/{model}")
    except LookupError:
        return False
    return True


class Benepar:
    def __init__(self, model: str | Path = PUBLISHED, name: str | None = None) -> None:
        """`model` is a downloaded model's name, or a folder in benepar's format."""
        self.name = name or str(model)
        with benepar_on_current_transformers() as benepar:
            try:
                self._parser = benepar.Parser(str(model), batch_size=BATCH_CELLS)
            except LookupError as error:
                raise CtrlgenError(
                    f"parsing text needs benepar's {model}. "
                    f"Run: python -c \"import benepar; benepar.download('{model}')\""
                ) from error

    def parse(self, sentences: Sequence[Sequence[str]]) -> list[Chart]:
        """A chart for each sentence. The tokens are taken as they are, not split again."""
        charts = [Chart(0, {})] * len(sentences)
        for batch in _batches(sentences):
            inputs = [input_sentence(sentences[i]) for i in batch]
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*arg_constraints")  # from torch-struct
                for i, tree in zip(batch, self._parser.parse_sents(inputs), strict=True):
                    charts[i] = Chart.of(tree)
        return charts


def input_sentence(tokens: Sequence[str]) -> Any:
    """The leaves are placeholders, so that no word can be misread as part of the tree."""
    from benepar import InputSentence

    return InputSentence(
        words=[token if any(map(_is_kept, token)) else "_" for token in tokens],
        space_after=spaces_after(tokens),
        escaped_words=["w"] * len(tokens),
    )


def _is_kept(character: str) -> bool:
    """Whether tokenizers keep this character. benepar fails on a word that has no pieces."""
    return unicodedata.category(character)[0] in "LNPS" and character != "\N{REPLACEMENT CHARACTER}"


def _batches(sentences: Sequence[Sequence[str]]) -> Iterator[list[int]]:
    """The indices of the sentences that are not empty, in groups of similar length."""
    batch: list[int] = []
    for length, i in sorted((len(tokens), i) for i, tokens in enumerate(sentences) if tokens):
        if batch and (len(batch) + 1) * length**2 > BATCH_CELLS:
            yield batch
            batch = []
        batch.append(i)
    if batch:
        yield batch


@contextmanager
def benepar_on_current_transformers() -> Iterator[Any]:
    """Temporarily restore a tokenizer method that benepar calls and transformers 5 removed."""
    try:
        import benepar
    except ImportError as error:
        raise CtrlgenError(f"parsing text needs benepar. {INSTALL}.") from error
    from transformers import PreTrainedTokenizerBase

    base: Any = PreTrainedTokenizerBase
    missing = not hasattr(base, "build_inputs_with_special_tokens")
    if missing:
        base.build_inputs_with_special_tokens = _with_special_tokens
    try:
        yield benepar
    finally:
        if missing:
            del base.build_inputs_with_special_tokens


def _with_special_tokens(tokenizer: Any, ids: list[int]) -> list[int]:
    probe = tokenizer("a", return_special_tokens_mask=True)
    words = [i for i, special in enumerate(probe["special_tokens_mask"]) if not special]
    return probe["input_ids"][: words[0]] + ids + probe["input_ids"][words[-1] + 1 :]

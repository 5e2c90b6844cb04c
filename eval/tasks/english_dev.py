"""Tasks for `english`, made from the dev sentences that are kept for published figures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from pathlib import Path
from statistics import fmean

from ctrlgen.controls.like import CONTENT
from ctrlgen.eval.corpora import english
from ctrlgen.eval.goals import Goal, LengthGoal, PosGoal, Target, asking, goal_of
from ctrlgen.eval.harness.task import Corpus
from ctrlgen.eval.labellers import TAGGER
from ctrlgen.eval.metrics import Tokens
from ctrlgen.eval.tasks import syntax
from ctrlgen.eval.tasks.dev import DEMO, dev_task
from ctrlgen.eval.teacher import GPT2
from ctrlgen.files.atomic import write_atomically
from ctrlgen.text.tokens import detokenize

COUNT = 50  # targets of a task
SHORTER = 0.7  # of a sentence's characters
COMMON_WORDS = Path("runs") / "common-words.txt"
CORPUS = Corpus(
    partial(english.sentences, "train"), partial(english.sentences, "dev", english.PUBLISHED)
)


@dataclass
class SourceGoal(Goal):
    """A control that is given a sentence. Any different text meets it."""

    spec: str
    source: Tokens
    fixes_syntax = True

    def met(self, tokens: Tokens) -> bool:
        return list(tokens) != list(self.source)

    def scores(self, texts: Sequence[Tokens]) -> dict[str, float]:
        content = {word.lower() for word in _content(self.source)}
        kept = (len(content & {t.lower() for t in text}) / (len(content) or 1) for text in texts)
        return {"content words kept": fmean(kept)}


class LikeGoal(SourceGoal):
    def met(self, tokens: Tokens) -> bool:
        return super().met(tokens) and self._tags().met(tokens)

    def scores(self, texts: Sequence[Tokens]) -> dict[str, float]:
        return self._tags().scores(texts) | super().scores(texts)

    def _tags(self) -> PosGoal:
        return PosGoal(TAGGER([self.source])[0])


def _content(sentence: Tokens) -> list[str]:
    tagged = zip(sentence, TAGGER([sentence])[0], strict=True)
    return [token for token, tag in tagged if tag in CONTENT and token.isalpha()]


@cache
def _counts() -> Counter[str]:
    return Counter(token for tokens in CORPUS.train() for token in tokens)


def new_words(sentences: Sequence[Tokens]) -> list[Target]:
    """Words that the training text never has, in any letter case."""
    seen = {word.lower() for word in _counts()}
    new = [t for tokens in sentences for t in tokens if t.isalpha() and t.lower() not in seen]
    return [asking(f"include={word}") for word in [*dict.fromkeys(new)][:COUNT]]


def keywords(sentences: Sequence[Tokens], count: int = COUNT) -> list[Target]:
    """The first and last content words of each sentence, so that they can go together."""
    found = ((sentence, [*dict.fromkeys(_content(sentence))]) for sentence in sentences)
    targets = (Target([goal_of(f"keywords={w[0]},{w[-1]}")], s) for s, w in found if len(w) > 1)
    return [*islice(targets, count)]


def tags_with_keywords(sentences: Sequence[Tokens]) -> list[Target]:
    targets = keywords(sentences)
    tagged = syntax.tag_lists([target.source or () for target in targets])
    return [Target([*a.goals, *b.goals], a.source) for a, b in zip(tagged, targets, strict=True)]


def like(sentences: Sequence[Tokens]) -> list[Target]:
    return [Target([LikeGoal(f"like={detokenize(s)}", s)], s) for s in sentences]


def shorter(sentences: Sequence[Tokens]) -> list[Target]:
    texts = zip(sentences, map(detokenize, sentences), strict=True)
    limit = "chars=-{}".format
    return [
        Target([SourceGoal(f"rewrite={t}", s), goal_of(limit(int(SHORTER * len(t))))], s, context=t)
        for s, t in texts
    ]


def common_words(_: object) -> list[Target]:
    words = [word for word, _ in _counts().most_common() if word.islower() or word == "I"]
    write_atomically({COMMON_WORDS: "\n".join(words[:1000])})
    return [asking(f"wordlist={COMMON_WORDS}")]


def _part(dev: Sequence[Tokens], number: int, count: int = COUNT) -> Sequence[Tokens]:
    """Each task takes its sentences from its own part of the dev set."""
    return dev[2 * COUNT * number :][:count]


_sources = CORPUS.dev, partial(english.sentences, "dev", english.TUNING)
_task = partial(dev_task, "english", CORPUS, GPT2, _sources)
TASKS = (
    _task("free", lambda _: [asking()], ("grammatical", "sensible"), samples=100),
    _task("length", lambda _: [Target([LengthGoal(n)]) for n in range(6, 26)], samples=10),
    _task("demo", lambda _: [asking(*DEMO)], samples=COUNT),
    _task("pos", lambda dev: syntax.tag_lists(_part(dev, 0)), varied=1),
    _task("pos-fast", lambda dev: syntax.tag_lists(_part(dev, 0))),
    _task("pos-guidance", lambda dev: syntax.tag_lists(_part(dev, 0)), questions=()),
    _task("tree", lambda dev: syntax.trees(_part(dev, 1))),
    _task("tree-guidance", lambda dev: syntax.trees(_part(dev, 1)), questions=()),
    _task("span", lambda dev: syntax.spans(_part(dev, 2, 2 * COUNT), 0)[:COUNT]),
    _task("new-word", new_words),
    _task("pos-keywords", lambda dev: tags_with_keywords(_part(dev, 3, 2 * COUNT))),
    _task("like", lambda dev: like(_part(dev, 4))),
    _task("shorter", lambda dev: shorter(_part(dev, 5)), questions=("keeps",)),
    _task("no-e", lambda _: [asking("spelling=[^e]*")], samples=COUNT),
    _task("wordlist", common_words, samples=COUNT),
)

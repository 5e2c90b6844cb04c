"""The suites that measure `english`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from pathlib import Path
from statistics import fmean

from ctrlgen.controls.like import CONTENT
from ctrlgen.eval.corpora import english
from ctrlgen.eval.goals import Goal, PosGoal, Target, goal_of
from ctrlgen.eval.labellers import TAGGER
from ctrlgen.eval.metrics import Tokens
from ctrlgen.eval.quality import syntax
from ctrlgen.eval.quality.suites import Study, Suite, demo_target, free_target, main
from ctrlgen.eval.readings import READ
from ctrlgen.eval.teacher import HubTeacher
from ctrlgen.files.atomic import write_atomically
from ctrlgen.text.tokens import detokenize

TEACHER = "openai-community/gpt2"
SHORTER = 0.7  # of a sentence's characters
COMMON_WORDS = Path("runs") / "common-words.txt"
GRADIENT_ONLY = {
    "decoder": "diffusion",
    "hints": False,
    "guidance_slack": 0.0,
    "best_of": 1,
    "repair": 0,
}


@dataclass
class SourceGoal(Goal):
    """A control that is given a sentence. It is met by another text, which keeps some words."""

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
def _train() -> list[list[str]]:
    return [row.tokens for row in english.rows("train")]


@cache
def _counts() -> Counter[str]:
    return Counter(token for tokens in _train() for token in tokens)


def new_words(sentences: Sequence[Tokens]) -> list[Target]:
    """Words that the training text never has, in any letter case."""
    seen = {word.lower() for word in _counts()}
    new = [t for tokens in sentences for t in tokens if t.isalpha() and t.lower() not in seen]
    return [Target([goal_of(f"include={word}")]) for word in [*dict.fromkeys(new)][:READ]]


def keywords(sentences: Sequence[Tokens]) -> list[Target]:
    """The first and the last of a sentence's own content words, which therefore fit it."""
    found = ((sentence, [*dict.fromkeys(_content(sentence))]) for sentence in sentences)
    targets = (Target([goal_of(f"keywords={w[0]},{w[-1]}")], s) for s, w in found if len(w) > 1)
    return [*islice(targets, READ)]


def tags_with_keywords(sentences: Sequence[Tokens]) -> list[Target]:
    targets = keywords(sentences)
    tagged = syntax.tag_lists([target.source or () for target in targets])
    return [Target([*a.goals, *b.goals], a.source) for a, b in zip(tagged, targets, strict=True)]


def like(sentences: Sequence[Tokens]) -> list[Target]:
    return [Target([LikeGoal(f"like={detokenize(s)}", s)], s) for s in sentences]


def shorter(sentences: Sequence[Tokens]) -> list[Target]:
    texts = zip(sentences, map(detokenize, sentences), strict=True)
    return [
        Target([SourceGoal(f"rewrite={t}", s), goal_of(f"chars=-{int(SHORTER * len(t))}")], s)
        for s, t in texts
    ]


def common_words() -> list[Target]:
    words = [word for word, _ in _counts().most_common() if word.islower() or word == "I"]
    write_atomically({COMMON_WORDS: "\n".join(words[:1000])})
    return [Target([goal_of(f"wordlist={COMMON_WORDS}")])]


def study(rows: slice) -> Study:
    """Targets are made from these rows of the dev set. Each suite starts at a place of its own."""
    dev = cache(lambda: [row.tokens for row in english.rows("dev")[rows]])

    def part(number: int, count: int = READ) -> list[list[str]]:
        return dev()[2 * READ * number :][:count]

    def tags() -> list[Target]:
        return syntax.tag_lists(part(0))

    def trees() -> list[Target]:
        return syntax.trees(part(1))

    read = partial(Suite, read=READ)
    suites = {
        "free": read(free_target, 100, questions=("grammatical", "sensible")),
        "demo": read(demo_target, READ),
        "pos": read(tags, varied=1),
        "pos-fast": read(tags, options={"preset": "fast"}),
        "pos-guidance": Suite(tags, options=GRADIENT_ONLY),
        "tree": read(trees),
        "tree-guidance": Suite(trees, options=GRADIENT_ONLY),
        "span": read(lambda: syntax.spans(part(2, 2 * READ), 0)[:READ]),
        "new-word": read(lambda: new_words(dev())),
        "pos-keywords": read(lambda: tags_with_keywords(part(3, 2 * READ))),
        "like": read(lambda: like(part(4))),
        "shorter": read(lambda: shorter(part(5)), questions=("keeps",)),
        "no-e": read(lambda: [Target([goal_of("spelling=[^e]*")])], READ),
        "wordlist": read(common_words, READ),
    }
    return Study("english", suites, partial(HubTeacher, TEACHER), dev, _train)


if __name__ == "__main__":
    main(study(english.PUBLISHED))

"""Writing values word for word: each exactly once, after the right article, by way of stand-ins."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from ctrlgen.constraints import Automaton, Phrase
from ctrlgen.text.articles import article
from ctrlgen.text.tokens import tokenize

Tally = tuple[tuple[int, ...], Phrase]  # how many of each phrase are still due; and the last tokens


def slips(value: str) -> Iterator[Phrase]:
    """Neighbours that do not fit: "a Irish", "the The Anchor", "street food food"."""
    tokens, wrong = tokenize(value), "an" if article(value) == "a" else "a"
    yield from ((before, *tokens) for before in (wrong, wrong.title()))
    if tokens[0].lower() == "the":
        yield from ((before, *tokens) for before in ("a", "A", "the", "The"))
    if len(tokens) > 1 and tokens[-1].islower():
        yield (*tokens, tokens[-1])


def exactly(counts: Mapping[Phrase, int]) -> Automaton:
    """Each phrase stands so many times. Where one holds another, only the longer one counts."""
    phrases = list(counts)
    words = {word for phrase in phrases for word in phrase}
    beginnings = {phrase[:n] for phrase in phrases for n in range(1, len(phrase))}

    def step(state: Tally, word: str) -> Tally | None:
        due, tail = list(state[0]), (*state[1], word)
        while tail and tail not in beginnings:
            found = max((p for p in phrases if tail[: len(p)] == p), key=len, default=())
            if found:
                due[phrases.index(found)] -= 1
            tail = tail[len(found) or 1 :]
        return None if min(due) < 0 else (tuple(due), tail)

    def final(state: Tally) -> bool:
        return step(state, "") == ((0,) * len(phrases), ())

    return Automaton((tuple(counts.values()), ()), step, final, lambda w: w * (w in words))


def each_once(values: Iterable[str], guarded: Iterable[str]) -> Automaton:
    """Each value stands once, and the `guarded` ones with no slip beside them."""
    wanted = Counter(tuple(tokenize(value)) for value in values)
    return exactly({slip: 0 for value in guarded for slip in slips(value)} | wanted)

"""The prompted baseline: the model is told what is wanted, and writes freely."""

import copy

import torch

from ctrlgen import DiffusionLM
from ctrlgen.controls import Classifier
from ctrlgen.eval.baselines.pretrained import Draft, Pretrained, Prompt
from ctrlgen.eval.goals import Target
from ctrlgen.eval.methods.instructed import instructed
from ctrlgen.text.tokens import Tokens

TEMPERATURE = 0.8
TOP = 40  # pieces that a step draws from
MOST_PIECES = 64


def prompted(model: Pretrained, prompt: Prompt, n: int, seed: int) -> list[Draft]:
    """The greedy answer and n - 1 sampled ones, without repeats. Each is one sentence."""
    generator = torch.Generator().manual_seed(seed)
    log_probs, drafts = model.start(prompt), []
    # For each distinct answer so far: its pieces, their log-probability, and the samples on it.
    answers: list[tuple[list[int], float, list[int]]] = [([], 0.0, list(range(n)))]
    while answers:
        top, going, parents = log_probs.topk(TOP), [], []
        for row, (pieces, total, samples) in enumerate(answers):
            odds = (top.values[row] / TEMPERATURE).softmax(0)
            ranks = torch.multinomial(odds, len(samples), True, generator=generator).tolist()
            forks: dict[int, list[int]] = {}
            for sample, rank in zip(samples, ranks, strict=True):
                forks.setdefault(rank if sample else 0, []).append(sample)
            for rank, followers in forks.items():
                longer = [*pieces, int(top.indices[row, rank])]
                likelihood = total + float(top.values[row, rank])
                if (text := _finished(model, longer)) is None:
                    going.append((longer, likelihood, followers))
                    parents.append(row)
                else:
                    drafts.append(Draft(text, likelihood / len(longer)))
        if answers := going:
            log_probs = model.extend(parents, [pieces[-1] for pieces, _, _ in answers])
    return drafts


def _finished(model: Pretrained, pieces: list[int]) -> str | None:
    text = str(model.tokenizer.decode(pieces, skip_special_tokens=True))
    ends = pieces[-1] == model.tokenizer.eos_token_id or len(pieces) == MOST_PIECES or "\n" in text
    stops = text.endswith((".", "?", "!")) and not text.endswith(("Mr.", "Mrs.", "Dr.", "St."))
    return text.partition("\n")[0].strip() if ends or stops else None


def _answer(
    model: Pretrained, prompt: Prompt, target: Target, lm: DiffusionLM, n: int, seed: int
) -> str:
    """The likeliest draft that passes the exact checks, and any classifier that steers ctrlgen."""
    classifiers = [copy.copy(c) for c in target.controls if isinstance(c, Classifier)]
    for classifier in classifiers:
        classifier.setup(lm.bundle)

    def passes(text: str) -> bool:
        steered = all(c.score([text])[0] >= c.threshold for c in classifiers)
        return steered and target.met(Tokens(text))

    drafts = sorted(prompted(model, prompt, n, seed), key=lambda draft: -draft.likelihood)
    return next(filter(passes, (draft.text for draft in drafts)), drafts[0].text)


PROMPTED = instructed("prompted", _answer)

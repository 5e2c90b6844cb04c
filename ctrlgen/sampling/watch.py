"""Showing the sampler's steps to a callback. Watching changes neither samples nor their counts."""

from torch import Tensor

from ctrlgen.models.denoiser import Latents
from ctrlgen.models.state import OPEN, State
from ctrlgen.sampling.batch import Batch, Watcher
from ctrlgen.sampling.sample import Step, StepCallback


def watcher(on_step: StepCallback | None) -> Watcher | None:
    if on_step is None:
        return None

    def watch(batch: Batch, latents: Latents, words: Tensor, logits: Tensor) -> None:
        confidence, likeliest = logits.softmax(-1).max(-1)
        ids = words.masked_scatter(words == OPEN, likeliest).tolist()
        sure = confidence.new_ones(words.shape).masked_scatter(words == OPEN, confidence).tolist()
        settled = (words != OPEN).tolist()
        state = State(batch.denoiser, latents, words)
        scores: list[list[tuple[str, float]]] = [[] for _ in ids]
        for bound, rows, terms in batch.terms(state):
            for own, row in zip(scores[rows], terms, strict=True):
                own.append((bound.control.spec, row.sum().item()))
        for i, ((plan, key, _, _, canvas, _), *_) in enumerate(batch.rows):
            slots, stage = slice(1, len(canvas)), "repair" if key.turn else "draft"
            tokens = [plan.language.alphabet[word].text for word in ids[i][slots]]
            for slot, symbol in enumerate(batch.rows[i].text):
                if settled[i][slot + 1]:
                    tokens[slot] = plan.language.alphabet[symbol].text
            noise = state.sigma[i, slots].tolist()
            on_step(Step(*key[:3], stage, tokens, sure[i][slots], noise, scores[i]))

    return watch

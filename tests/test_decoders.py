"""Denoiser calls, counted by a forward hook, and what blocks may change."""

from itertools import pairwise

import pytest

from ctrlgen.controls import Pos
from ctrlgen.models.state import OPEN
from ctrlgen.sampling.batch import Batch

DRAFT = {"seed": 0, "repair": 0, "best_of": 1}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"decoder": "reveal", "steps": 4}, 4),
        ({"decoder": "reveal", "steps": 2, "block_size": 3}, 8),
        ({"decoder": "reveal", "steps": 8}, 8),
        ({"decoder": "reveal", "steps": 40}, 12),
        ({"decoder": "reveal", "steps": 3, "block_size": 5}, 8),
        ({"decoder": "diffusion", "steps": 2, "block_size": 3}, 8),
        ({"decoder": "diffusion", "steps": 7}, 7),
    ],
)
def test_calls_on_twelve_slots(lm, settings, expected):
    calls = []
    with lm.bundle.denoiser.register_forward_hook(lambda *_: calls.append(1)):
        (sample,) = lm.generate(canvas=12, **DRAFT, **settings)
    assert len(calls) == sample.evaluations.denoiser == expected


def test_rows_of_different_lengths_share_their_reveal_calls(lm):
    calls = []
    with lm.bundle.denoiser.register_forward_hook(lambda *_: calls.append(1)):
        list(lm.stream(["length=7", "length=9"], decoder="reveal", steps=12, canvas=12, **DRAFT))
    assert len(calls) == 9


@pytest.mark.parametrize("decoder", ["diffusion", "reveal"])
def test_only_the_active_block_changes(lm, decoder):
    steps = []
    settings = {"decoder": decoder, "block_size": 3, "steps": 3, "on_step": steps.append}
    (sample,) = lm.generate("length=8", **DRAFT, **settings)
    assert len(steps) == (9 if decoder == "diffusion" else 8)
    for number, step in enumerate(steps):
        done = number // 3 * 3
        assert step.words[:done] == sample.tokens[:done] and not any(step.noise[:done])
        assert all(level > 0.999 for level in step.noise[done + 3 : 8])


@pytest.mark.parametrize(
    "settings",
    [{"decoder": "reveal", "steps": 5}, {"decoder": "diffusion", "steps": 3, "block_size": 2}],
)
def test_a_sample_does_not_depend_on_its_neighbours_blocks(lm, settings):
    alone = lm.generate("length=4", n=6, seed=0, temperature=1, **settings)
    mixed = lm.stream(["length=4", "length=6"], n=6, seed=0, temperature=1, **settings)
    assert [s.text for s in mixed][:6] == [s.text for s in alone]


def test_watching_changes_nothing(lm):
    steps = []
    watched = lm.generate(Pos("NUM ..."), n=2, seed=0, on_step=steps.append)
    assert watched == lm.generate(Pos("NUM ..."), n=2, seed=0)
    kept = [s for s in steps if (s.draw, s.candidate) == (1, watched[1].candidate)]
    draft = [step for step in kept if step.stage == "draft"]
    assert draft[0].noise[0] > 0.99 > draft[-1].noise[0]
    assert draft[0].scores[0][1] < draft[-1].scores[0][1]


@pytest.fixture
def seen(monkeypatch):
    """At each call, the probability of each open slot's likeliest word."""
    calls, draw = [], Batch.draw

    def watched(batch, words, logits, temperature):
        slots = (words[0] == OPEN).nonzero().flatten().tolist()
        calls.append(dict(zip(slots, logits.softmax(-1).amax(-1).tolist(), strict=True)))
        return draw(batch, words, logits, temperature)

    monkeypatch.setattr(Batch, "draw", watched)
    return calls


def test_the_surest_slot_can_be_written_first(lm, seen):
    lm.generate("length=8", surest_first=True, **DRAFT)
    assert [len(sureness) for sureness in seen] == [8, 7, 6, 5, 4, 3, 2, 1]
    for before, after in pairwise(seen):
        assert before.keys() - after.keys() == {max(before, key=before.get)}


def test_nearly_certain_slots_are_written_ahead_of_their_turn(lm, seen):
    calls = 0
    for seed in range(8):
        seen.clear()
        lm.generate("length=8", certainty=0.6, **DRAFT | {"seed": seed})
        for before, after in pairwise([*seen, {}]):
            certain = {slot for slot in before if before[slot] > 0.6}
            written = before.keys() - after.keys()
            assert written and written >= certain and len(written - certain) <= 1
        calls += len(seen)
    assert calls < 8 * 8

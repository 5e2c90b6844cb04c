import pytest
import torch

from ctrlgen.controls import Length, Pos
from ctrlgen.models.denoiser import Latents
from ctrlgen.models.state import OPEN, Evaluations
from ctrlgen.sampling.batch import Batch, Candidate, Row
from ctrlgen.sampling.guidance import control_gradient, guide
from ctrlgen.sampling.rng import Key
from ctrlgen.sampling.settings import Settings


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_guidance_equals_three_fresh_adagrad_steps_on_the_printed_objective():
    x, mean, goal = torch.randn(3, 4, 6, 8)
    std = torch.full((4, 6, 1), 0.3)
    settings = Settings(fluency_weight=0.2, step_size=0.15, guidance_steps=3)

    expected = x.clone().requires_grad_()
    for _ in range(3):
        optimizer = torch.optim.Adagrad([expected], lr=0.15, maximize=True)
        optimizer.zero_grad()
        fluency = torch.distributions.Normal(mean, std).log_prob(expected).sum()
        (0.2 * fluency - (expected - goal).square().sum()).backward()
        optimizer.step()

    guided = guide(x, mean, std, lambda x: -2 * (x - goal), settings)
    assert torch.allclose(guided, expected, atol=1e-6)


def test_pinned_slots_do_not_move():
    x, std = torch.randn(1, 2, 8), torch.tensor([[[0.0], [0.3]]])
    guided = guide(x, x, std, torch.ones_like, Settings())
    assert torch.equal(guided[0, 0], x[0, 0])
    assert (guided[0, 1] > x[0, 1]).all()


def test_composed_gradients_are_the_weighted_sum_of_the_parts(lm):
    x = torch.randn(3, 12, 8, device=lm.bundle.device)
    t = torch.full((3, 12), 900, device=x.device)

    def gradient(control):
        plan = lm.plan(control, constraints=False)
        candidate = Candidate(plan, Key(0, 0, 0, 0), Evaluations(), [], [OPEN] * 12)
        batch = Batch([Row(candidate, None, None, [])] * 3)
        return control_gradient(batch, Latents(x, t, t > 0), batch.ids, logits=None)(x)

    pos, length = gradient(Pos("NUM ADJ ...")), gradient(Length(6))
    assert pos.abs().sum() > 0 and length.abs().sum() > 0
    assert torch.allclose(gradient(2 * Pos("NUM ADJ ...") + Length(6)), 2 * pos + length, atol=1e-4)


def test_guidance_leaves_the_weights_unchanged(lm):
    pos = Pos("NUM ...")
    pos.setup(lm.bundle)
    parameters = [*lm.bundle.denoiser.parameters(), *pos.tagger.parameters()]
    before = [parameter.clone() for parameter in parameters]
    lm.generate(pos + Length(6), n=2, seed=0, pin_end=False)
    assert all(map(torch.equal, parameters, before))
    assert all(parameter.grad is None for parameter in parameters)

"""Known answers for T = 2000, and the identities that every schedule must keep."""

import pytest
import torch
from pytest import approx

from ctrlgen.models.schedule import MAX_BETA, Schedule, betas

SQRT = Schedule("sqrt", 2000)
STEPS = torch.arange(1, 2001)


def test_first_noise_level():
    assert SQRT.sigma(STEPS[0]).item() == approx(0.121, abs=5e-4)


def test_the_cap_fires_once_at_the_last_step():
    assert (betas("sqrt", 2000) == MAX_BETA).nonzero().flatten().tolist() == [1999]
    assert SQRT.alpha(STEPS[-1]).item() ** 2 == approx(2.02e-7, abs=5e-10)


def test_posterior_at_step_1001():
    posterior = SQRT.posterior(torch.tensor(1001), torch.tensor(1000))
    assert posterior.on_x_0.item() == approx(0.000932, abs=5e-7)
    assert posterior.std.item() == approx(0.0347, abs=5e-5)


def test_the_mean_parametrisation_weighs_the_first_step_most():
    weights = SQRT.posterior(STEPS, STEPS - 1).on_x_0 ** 2
    assert (weights[0] / weights.sum()).item() == approx(0.765, abs=5e-4)


def test_the_noise_parametrisation_outweighs_x0_on_the_first_509_steps():
    weights = (SQRT.alpha(STEPS) / SQRT.sigma(STEPS)).flatten() ** 2
    assert STEPS[weights > 1].tolist() == list(range(1, 510))


@pytest.mark.parametrize(("name", "count"), [("sqrt", 368), ("cosine", 408)])
def test_steps_of_high_noise(name, count):
    assert (Schedule(name, 2000).sigma(STEPS) > 0.95).sum() == count


@pytest.mark.parametrize("name", ["sqrt", "linear", "cosine"])
@pytest.mark.parametrize(("t", "s"), [(2000, 1990), (1500, 300), (10, 0), (7, 7), (0, 0)])
def test_a_posterior_step_lands_on_the_forward_marginal(name, t, s):
    schedule, t, s = Schedule(name, 2000), torch.tensor(t), torch.tensor(s)
    on_x_0, on_x_t, std = schedule.posterior(t, s)
    assert torch.allclose(on_x_0 + on_x_t * schedule.alpha(t), schedule.alpha(s), atol=1e-5)
    variance = (on_x_t * schedule.sigma(t)) ** 2 + std**2
    assert torch.allclose(variance, schedule.sigma(s) ** 2, atol=1e-5)


def test_respacing():
    assert SQRT.respace(200) == list(range(2000, -1, -10))
    assert SQRT.respace(4, stop=0.2) == [2000, 1600, 1200, 800, 400]
    assert Schedule("sqrt", 5).respace(50) == [5, 4, 3, 2, 1, 0]

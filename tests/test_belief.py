import torch

from ctrlgen.models.denoiser import belief


def test_a_belief_is_the_softmax_without_subnormal_numbers():
    logits = torch.tensor([[5.0, 4.0, -90.0, -1e9]], requires_grad=True)
    before, tiny = logits.detach().clone(), torch.finfo(torch.float32).tiny
    ours, plain = belief(logits), logits.softmax(-1)
    assert plain[0, 2] < tiny < ours.min()
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(*(torch.autograd.grad(p[0, 0], logits) for p in (ours, plain)))
    assert torch.equal(logits, before)

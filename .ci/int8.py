"""Check that `english` predicts in int8 what it predicts in float32, on its real backbone.

The tests cannot show this: their tiny backbone has none of the outlying channels that make RoBERTa
hard to quantise.
"""

import sys

import torch
from torch.nn.utils.rnn import pad_sequence

from ctrlgen import Bundle
from ctrlgen.devices import has_fast_int8, sampling_precision
from ctrlgen.models.denoiser import Latents
from ctrlgen.text.vocabulary import END, PAD, START

# In nats, on the mean KL divergence at a noisy slot. It is about 0.002, and 0.004 with AVX2 alone.
BOUND = 0.01
TEXTS = (
    "The old dog slept by the fire while it rained outside .",
    "We serve fresh bread and coffee every morning from seven .",
    "She asked if the train would be late again , but nobody knew .",
    "Please send the report to my office before the end of the week .",
    "Two children were playing with a red ball in the park .",
    "Prices rose by three percent last year , and wages did not .",
)


def noisy_texts(bundle: Bundle) -> Latents:
    """Each text three times, with every third word masked; and once with noise on every word."""
    rows = [torch.tensor([START, *bundle.vocabulary.encode(t.split()), END]) for t in TEXTS]
    ids = pad_sequence(rows, batch_first=True, padding_value=PAD)
    denoiser, mask, is_word = bundle.denoiser, ids != PAD, ids > END
    slot = torch.arange(ids.shape[1])
    batches = [denoiser.masked(ids, is_word & (slot % 3 == first), mask) for first in range(3)]
    x_0, t = denoiser.embed(ids), is_word * int(0.7 * denoiser.schedule.steps)
    noise = torch.randn(x_0.shape, generator=torch.Generator().manual_seed(0))
    batches.append(Latents(denoiser.schedule.diffuse(x_0, t, noise), t, mask))
    return Latents(*map(torch.cat, zip(*batches, strict=True)))


@torch.no_grad()
def divergence() -> float:
    bundle = Bundle.load("english", "cpu")
    latents = noisy_texts(bundle)
    exact = bundle.denoiser.predict(latents).logits.log_softmax(-1)
    bundle.denoiser.prepare_to_sample(int8=True)
    with sampling_precision(bundle.device):  # as the sampler runs it
        quantised = bundle.denoiser.predict(latents).logits.float().log_softmax(-1)
    return float((exact.exp() * (exact - quantised)).sum(-1).mean())


if __name__ == "__main__":
    if not has_fast_int8(torch.device("cpu")):
        print("Skipped the int8 check: this processor has no int8 path.")
        sys.exit()
    found = divergence()
    print(f"int8 is {found:.4f} nats from float32, and the bound is {BOUND}.")
    sys.exit(0 if found <= BOUND else 1)

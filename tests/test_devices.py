import os
import platform
import subprocess
import sys

import pytest
import tiny
import torch
import toy
from accelerate import Accelerator
from conftest import TINY
from pretend import GPU, PretendGpu

from ctrlgen import Bundle, DiffusionLM, check_control, devices
from ctrlgen.classifiers.training import Examples, accuracy_by_noise, train_classifier
from ctrlgen.sampling.registry import parse_control
from ctrlgen.training.task import TrainConfig

REQUESTS = [
    ["pos=DET,...", "span=1,2,NP", "include=yak", "exclude=often"],
    ["tree=(S (NP * *) (VP *) *)"],
    ["like=the shy yak sings."],
    ["infill=two ___ sing ___", "chars=-30"],
    ["rewrite=the old yak sings.", "exclude=old"],
]
WAYS = [
    {},
    {"decoder": "reveal", "block_size": 3},
    {"constraints": False, "pin_end": False, "clamp": False, "guidance_slack": 0},
]

# Prints the page faults of filling 64 MB ten times over, before and after the call.
FAULTS = """
import resource
from ctrlgen.devices import keep_freed_memory

def faults():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(10):
        b"x" * 2**26
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

print(faults())
keep_freed_memory()
print(faults())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")
def test_kept_memory_is_faulted_in_once():
    plain = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    printed = subprocess.check_output([sys.executable, "-c", FAULTS], env=plain)
    before, after = map(int, printed.split())
    assert after < before / 3


@pytest.fixture
def gpu(toy_folder, adapted_folder, monkeypatch):
    monkeypatch.setattr(Accelerator, "device", GPU)
    with PretendGpu():
        yield GPU


@pytest.fixture(params=["toy_folder", "adapted_folder"])
def folder(request):
    return request.getfixturevalue(request.param)


def test_the_pretended_gpu_refuses_what_a_real_one_would(gpu):
    here, there = torch.arange(2), torch.arange(2).to(gpu)
    assert (there[here] + here[1]).device == gpu and (there.cpu() + here).tolist() == [0, 2]
    for mistake in (lambda: here + there, lambda: here[there], there.numpy, there.bfloat16):
        with pytest.raises((RuntimeError, TypeError), match=r"two devices|on the GPU"):
            mistake()


@pytest.mark.parametrize("name", toy.CLASSIFIERS)
def test_training_a_classifier_mixes_no_devices(gpu, folder, name):
    bundle, (kind, label), sentences = (
        Bundle.load(folder, gpu),
        toy.CLASSIFIERS[name],
        toy.corpus(20),
    )
    examples = Examples(sentences, [label(tokens) for tokens in sentences])
    with tiny.few_words():
        training = TrainConfig(steps=2)
        train_classifier(bundle, name, kind, examples, examples, training, TINY, progress=False)
    network = kind.load(bundle, name)
    assert network.table.device == gpu and accuracy_by_noise(network, bundle, examples, [0])


@pytest.mark.parametrize("way", WAYS, ids=["default", "reveal", "gradients"])
def test_generating_mixes_no_devices(gpu, folder, way):
    lm, steps = DiffusionLM.from_pretrained(folder, gpu), []
    requests = REQUESTS + [["semantic=animal:cat"]] * ("semantic" in lm.bundle.classifiers)
    quick = {"steps": 3, "best_of": 2, "repair": 1, "tolerance": 0, "on_step": steps.append}
    samples = list(lm.stream(requests, seed=0, **quick, **way))
    assert lm.bundle.device == gpu and len(samples) == len(requests) and steps


def test_scoring_and_checking_mix_no_devices(gpu, folder):
    lm = DiffusionLM.from_pretrained(folder, gpu)
    assert lm.score("the yak sings.", ["pos=DET,...", "rewrite=the cat sings."])[0].satisfied
    assert check_control(parse_control("pos=DET,..."), lm) is None


@pytest.mark.parametrize(("capability", "expected"), [("AVX512", True), ("AVX2", False)])
def test_avx512_is_not_counted_on_where_torch_is_held_below_it(monkeypatch, capability, expected):
    monkeypatch.setattr(devices, "_processor_has", lambda _: True)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    assert devices.has_fast_bfloat16(torch.device("cpu")) is devices.has_vnni() is expected

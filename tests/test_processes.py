"""Training and generating under torchrun, with two processes on the loopback address."""

import os
import subprocess
import sys

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}  # each process would need a GPU of its own
TRAIN = """
import os, sys, torch, toy
from ctrlgen.training.recipe import train_denoiser
from ctrlgen.training.sizing import prepare
from ctrlgen.training.tuning import Base

base = Base.load(sys.argv[2]) if sys.argv[2:] else None
texts = [" ".join(tokens) for tokens in toy.corpus(200)] + ["the yak sings ."]
data = prepare(texts, minutes=0.02, base=base)
bundle = train_denoiser(data.sentences, data.held_out, data.recipe, base=base, progress=False)
assert torch.distributed.get_world_size() == 2
open(f"{sys.argv[1]}/{os.environ['RANK']}", "w").write(f"{bundle.history.step} " + " ".join(
    str(p.double().sum().item()) for p in bundle.denoiser.parameters()))
"""


def torchrun(*args, **variables):
    launch = "torch.distributed.run --nproc-per-node=2 --rdzv-backend=c10d --local-addr=127.0.0.1"
    launch += " --rdzv-endpoint=127.0.0.1:0"
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    env = os.environ | loopback | variables | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-m", *launch.split(), *args]
    run = subprocess.run(command, env=env, check=True, timeout=120, stdout=subprocess.PIPE)
    return run.stdout.decode()


def test_both_end_with_equal_weights(tmp_path):
    (tmp_path / "rank.py").write_text(TRAIN)
    torchrun(tmp_path / "rank.py", tmp_path, **NO_GPU)
    assert (tmp_path / "0").read_text() == (tmp_path / "1").read_text()


def test_they_tune_one_model_together(adapted_folder, tmp_path):
    (tmp_path / "rank.py").write_text(TRAIN)
    torchrun(tmp_path / "rank.py", tmp_path, adapted_folder, **NO_GPU)
    assert (tmp_path / "0").read_text() == (tmp_path / "1").read_text()
    assert int((tmp_path / "0").read_text().split()[0]) > 0


def test_they_print_the_samples_that_one_process_does(cli, toy_folder, tmp_path):
    (tmp_path / "requests.txt").write_text("length=5\npos=NUM,...\ninclude=shy\n")
    command = ["generate", "--model", toy_folder, "--requests", tmp_path / "requests.txt"]
    command += ["-n3", "--seed=1", "--unique", "--json", "--device=cpu"]
    _, alone, _ = cli(*command)
    out = tmp_path / "out.jsonl"
    assert torchrun("-m", "ctrlgen", *command, "--out", out) == alone == out.read_text()
    assert len(alone.splitlines()) == 9

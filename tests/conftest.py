import os
import random
import shutil
import signal
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import hypothesis
import pytest
import stand_in_server
import tiny
import torch
import toy
from accelerate import Accelerator
from filelock import FileLock

from ctrlgen import DiffusionLM
from ctrlgen.cli.main import main
from ctrlgen.devices import describe_machine
from ctrlgen.eval.left_to_right import LeftToRightConfig
from ctrlgen.eval.teacher import Teacher
from ctrlgen.models.small import SmallConfig
from ctrlgen.models.trunk import TrunkConfig
from ctrlgen.training.recipe import Recipe, train_denoiser
from ctrlgen.training.task import TrainConfig

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)

if "PYTEST_XDIST_WORKER" in os.environ:  # each worker has one core, for its subprocesses too
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)

DEVICE = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")
TINY = TrunkConfig(hidden=32, layers=2, heads=2)


def pytest_report_header():
    return f"torch {torch.__version__}, {describe_machine(DEVICE)}"


def pytest_collection_modifyitems(items):
    """While one worker trains the toy model for the longest file, the other does without it."""
    need_toy = {item.path for item in items if "toy_folder" in item.fixturenames}
    items.sort(key=lambda item: (item.path.name != "test_table.py", item.path in need_toy))


@pytest.fixture(scope="session", autouse=True)
def no_downloads(tmp_path_factory):
    """Nor anything that this machine happens to have downloaded before."""
    from huggingface_hub import constants

    with pytest.MonkeyPatch.context() as monkeypatch:
        settings = {"HF_HUB_OFFLINE": True, "HF_HUB_CACHE": str(tmp_path_factory.mktemp("hub"))}
        settings["HF_ASSETS_CACHE"] = str(tmp_path_factory.mktemp("assets"))
        for name, value in settings.items():
            monkeypatch.setenv(name, str(value))
            monkeypatch.setattr(constants, name, value)
        yield


@pytest.fixture(autouse=True)
def repeatable_fresh_seeds(monkeypatch):
    """Requests with no seed still differ from each other, but not from one run to the next."""
    monkeypatch.setattr("ctrlgen.lm.secrets", SimpleNamespace(randbelow=random.Random(0).randrange))


@pytest.fixture(scope="session")
def toy_path(tmp_path_factory):
    """The workers share it. To keep the models between runs, name a folder in CTRLGEN_TOY."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "toy"
    return Path(os.environ.get("CTRLGEN_TOY", folder)).absolute()


def training_on_the_cpu():
    """A GPU draws other noise, and some tests count on what these very models write."""
    return patch.object(Accelerator, "device", torch.device("cpu"))


@pytest.fixture(scope="session")
def toy_folder(toy_path):
    """A bundle trained on the toy grammar, with its classifiers."""
    folder = toy_path
    with FileLock(folder.with_suffix(".lock")), training_on_the_cpu():
        if not folder.exists():
            train_toy().save(folder)
    return folder


def train_toy():
    parts = toy.corpus(2000), toy.corpus(50, seed=1)
    recipe = Recipe(
        denoiser=SmallConfig(slots=16, dim=8, trunk=TrunkConfig(hidden=64, layers=2, heads=4)),
        training=TrainConfig(steps=1200, batch_tokens=512, warmup_steps=10),
    )
    bundle = train_denoiser(*parts, recipe, progress=False)
    training = TrainConfig(steps=200, batch_tokens=512, warmup_steps=10, adam_rate=0.01)
    toy.add_classifiers(bundle, parts, training, TINY)
    return bundle


@pytest.fixture(scope="session")
def backbone(toy_path):
    """The folder of a tiny random RoBERTa."""
    folder = toy_path.with_name(f"{toy_path.name}-backbone")
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            tiny.save_backbone(folder)
    return folder


@pytest.fixture(scope="session")
def adapted_folder(toy_path, backbone):
    """That backbone adapted to the toy grammar. Like english, it has a tagger and a parser."""
    folder = toy_path.with_name(f"{toy_path.name}-adapted")
    with FileLock(folder.with_suffix(".lock")), tiny.few_words(), training_on_the_cpu():
        if not folder.exists():
            bundle = train_denoiser(*tiny.TEXT, tiny.recipe(backbone, 500), progress=False)
            training = TrainConfig(steps=100, batch_tokens=256, warmup_steps=10, adam_rate=0.01)
            parts = toy.corpus(300), toy.corpus(20, seed=1)
            toy.add_classifiers(bundle, parts, training, TINY, ["pos", "parser"])
            bundle.save(folder)
    return folder


@pytest.fixture(scope="session")
def adapted(adapted_folder):
    return DiffusionLM.from_pretrained(adapted_folder, DEVICE)


@pytest.fixture
def shipped(adapted_folder, toy_folder, tmp_path, monkeypatch):
    """The two toy models, as the shipped english and e2e."""
    folder = tmp_path / "shipped"
    shutil.copytree(adapted_folder, folder / "english")
    shutil.copytree(toy_folder, folder / "e2e")
    monkeypatch.setattr("ctrlgen.files.locate.SHIPPED", folder)
    return folder


@pytest.fixture(scope="session")
def lm(toy_folder):
    return DiffusionLM.from_pretrained(toy_folder, DEVICE)


@pytest.fixture(scope="session")
def e2e():
    return DiffusionLM.from_pretrained("e2e", DEVICE)


@pytest.fixture(scope="session")
def teacher(tmp_path_factory):
    config = LeftToRightConfig(trunk=TINY, dropout=0)
    training = TrainConfig(steps=300, batch_tokens=400, validate_every=100, keep_best=True)
    path = tmp_path_factory.mktemp("teacher") / "teacher.safetensors"
    Teacher.fit(toy.corpus(2000), toy.corpus(50, 1), config, training, progress=False).save(path)
    return Teacher.load(path)


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """The folder of a tiny BERT whose word pieces are the toy grammar's words."""
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("bert")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *toy.TAG]
    BertTokenizer({piece: i for i, piece in enumerate(pieces)}).save_pretrained(folder)
    size = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = BertConfig(vocab_size=len(pieces), intermediate_size=128, **size)
    BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def server(monkeypatch):
    """A chat server, whose `name` is a writer's."""
    monkeypatch.delenv("CTRLGEN_WRITER_KEY", raising=False)
    with stand_in_server.serving() as server:
        yield server


@pytest.fixture
def terminal(capsys, monkeypatch):
    """What `cli` captures passes for a terminal."""
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda _: True, raising=False)


@pytest.fixture
def cli(capsys):
    """Runs the command line, and gives its exit status, stdout and stderr."""

    def run(*args):
        status = main([str(arg) for arg in args])
        return status, *capsys.readouterr()

    return run

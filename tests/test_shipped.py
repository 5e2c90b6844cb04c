"""The bundled models, and the package as a user installs it."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from toy import share

from ctrlgen import check_control
from ctrlgen.eval.teacher import Teacher
from ctrlgen.files.locate import SHIPPED, shipped_models
from ctrlgen.sampling.registry import control_class, parse_control
from ctrlgen.text.tokens import tokenize

ROOT = Path(__file__).parents[1]
DEMO = ["generate", "--control", "pos=DET,NUM,...", "--control", "length=20"]


def test_it_writes_fluent_and_varied_text(e2e):
    samples = e2e.generate("length=12", n=12, seed=0)
    assert Teacher.load().perplexity(sample.text for sample in samples) < 8
    assert len({sample.text for sample in samples}) >= 10
    assert all(tokenize(sample.text) == sample.tokens for sample in samples)


def test_it_says_what_it_is_asked_to(e2e):
    samples = e2e.generate(["semantic=food:Japanese", "length=12"], n=6, seed=0)
    assert share("Japanese" in sample.tokens for sample in samples) >= 0.8


def test_a_sample_alone_is_the_one_from_a_batch(e2e):
    request = ["pos=DET,ADJ,...", "length=10"]
    assert e2e.generate(request, n=4, seed=0)[:1] == e2e.generate(request, seed=0)


@pytest.mark.parametrize(
    "name", ["exclude", "include", "infill", "length", "pos", "semantic", "span", "tree"]
)
def test_each_listed_example_keeps_the_contract(e2e, name):
    assert check_control(parse_control(f"{name}={control_class(name).example}"), e2e) is None


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("The cat sings. ___ Two sleep.", True),
        ("“It sings!” ___ “Two sleep.”", True),
        ("The cat sings. ___ sleep.", False),
        ("The cat ___ Tom sleeps.", False),
    ],
)
def test_only_a_gap_between_sentences_is_sized_as_one(e2e, text, sentence):
    given = len(tokenize(text.replace("___", "")))
    short = e2e.plan(f"infill={text}").length_weights[: given + 4].sum()
    assert short < 0.01 if sentence else short > 0.3


def test_it_fills_a_gap_beside_words_that_it_does_not_know(e2e):
    first, last = "Zyxt is a pub.", "It is near Zyxt."
    (sample,) = e2e.generate(f"infill={first} ___ {last}", seed=0, preset="fast", gap=6)
    assert "Zyxt" not in e2e.bundle.vocabulary
    assert sample.text.startswith(first) and sample.text.endswith(last)
    assert len(sample.tokens) == 5 + 6 + 5
    assert all(token in e2e.bundle.vocabulary for token in sample.tokens[5:11])


def test_a_sentence_that_echoes_itself_scores_below_one_that_does_not(e2e):
    echo, plain = e2e.score(f"The Mill serves sushi and {dish}." for dish in ("sushi", "wine"))
    assert echo.fluency < plain.fluency


def test_it_follows_tags(e2e):
    samples = e2e.generate("pos=PRON,AUX,DET,NOUN,PUNCT", n=4, seed=0)
    assert all(sample.tokens[0] in ("It", "There", "This", "They") for sample in samples)
    assert all(sample.tokens[2].lower() in ("a", "an", "the", "no") for sample in samples)


@pytest.mark.parametrize("model", shipped_models())
def test_a_card_says_that_the_model_makes_up_its_facts(model):
    assert "makes up its facts" in (SHIPPED / model / "README.md").read_text("utf-8")
    assert f"| `{model}` |" in (ROOT / "LICENSE-WEIGHTS.md").read_text("utf-8")


def test_the_wheel_runs_the_demo_with_no_labeller_and_no_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    left_out = shutil.ignore_patterns(".*", "build", "dist", "runs", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, source, ignore=left_out)
    pip = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--no-index", "--wheel-dir", tmp_path, source], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
        names = archive.namelist()
    assert "Apache-2.0 AND CC-BY-SA-4.0" in next(site.glob("*/METADATA")).read_text("utf-8")
    assert {"LICENSE-WEIGHTS.md", "easy-words.txt"} < {Path(name).name for name in names}
    assert wheel.stat().st_size < 50e6 and not any("/judges/" in name for name in names)
    assert {name.split("/")[0].split("-")[0] for name in names} == {"ctrlgen"}
    folders = ("ctrlgen", "classifiers", "controls", "eval/bench")
    modules = [path for folder in folders for path in (source / folder).rglob("*.py")]
    modules += source.glob("eval/*.py")
    assert sum(name.endswith(".py") for name in names) == len(modules)

    script = f"""
import sys
sys.modules.update(benepar=None, en_core_web_md=None)
import pkgutil, ctrlgen.eval
for module in pkgutil.walk_packages(ctrlgen.eval.__path__, "ctrlgen.eval."):
    __import__(module.name)  # none may need what was left out
from ctrlgen.eval.e2e import train_rows
from ctrlgen.cli import main
assert ctrlgen.eval.__file__.startswith({str(site)!r})
assert main.__file__.startswith({str(site)!r})
sys.exit(main.main({[*DEMO, "-n1", "--model=e2e"]}))"""
    env = os.environ | {"PYTHONPATH": str(site), "HF_HUB_OFFLINE": "1"}
    run = subprocess.run([sys.executable, "-c", script], cwd=site, env=env, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    assert len(tokenize(run.stdout.decode())) == 20

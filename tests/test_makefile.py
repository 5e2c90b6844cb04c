"""The make targets, in a copy whose programs only record how they were called."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from torch.distributed.run import parse_args

from ctrlgen.eval.pages.command import parse

ROOT = Path(__file__).parents[1]
AWKWARD = """my runs/it's "$HOME"; `x` *"""

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs make")


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def make(folder, *words):
    """With the packages taken as installed, and `folder`/bin first on the path."""
    env = {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    command = ["make", "-s", "-f", ROOT / "Makefile", "-o", ".venv/.runtime", *words]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def arguments(folder, *words):
    for program in ("python", "torchrun"):
        script(folder / ".venv" / "bin" / program, r'printf "%s\n" "$@"')
    done = ["-o", ".venv/.judges", "-o", ".venv/.eval", "-o", ".venv/.en_core_web_sm"]
    return make(folder, *done, *words).stdout.splitlines()


@pytest.mark.parametrize(
    ("target", "variable"),
    [("stories", "RUNS"), ("stories", "START"), ("eval-table", "RUNS"), ("eval-table", "MODEL")],
)
def test_a_value_arrives_as_one_word(tmp_path, target, variable):
    given = arguments(tmp_path, target, f"{variable}={AWKWARD}")
    assert f"--{variable.lower()}={AWKWARD}" in given


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("quality-e2e TASKS=none", {"page": "e2e", "tasks": "none"}),
        ("quality-english AGAINST=HEAD", {"against": "HEAD", "out": Path("runs/english/test")}),
        ("quality-english SAMPLES=8", {"page": "english", "samples": 8}),
        ("quality-facts REQUESTS=50", {"page": "facts", "inputs": 50}),
        ("tuning-quality SAVED=1", {"page": "tuning", "rows": "none"}),
        ("quality-everyday WRITER=a/b REREAD=1", {"writer": "a/b", "reread": True}),
        ("story-quality", {"page": "stories", "rows": None}),
        ("ablation MODELS=e2e", {"page": "ablation", "tasks": "e2e"}),
        ("benchmarks SPLIT=tuning INPUTS=9", {"out": Path("runs/benchmarks/tuning"), "inputs": 9}),
        ("eval-table ROWS=all PROFILE=paper", {"page": "table", "rows": "all", "profile": "paper"}),
        ("eval-rescore WORKERS=3", {"page": "table", "rows": "none", "workers": 3}),
    ],
)
def test_a_target_and_its_variables_reach_the_one_command(tmp_path, words, wanted):
    dash_m, module, *flags = arguments(tmp_path, *words.split())
    assert (dash_m, module) == ("-m", "ctrlgen.eval")
    assert wanted.items() <= vars(parse(flags)).items()


@pytest.mark.parametrize(("target", "last"), [("english", "english-harm"), ("stories", "stories")])
def test_torchrun_hands_on_the_flags(tmp_path, target, last):
    args = parse_args(arguments(tmp_path, target, f"START={AWKWARD}"))
    assert (args.nproc_per_node, args.module) == ("2", True)
    assert args.training_script == "ctrlgen.eval.rebuild"
    assert {target, f"--start={AWKWARD}"} <= {*args.training_script_args}
    assert args.training_script_args[-1] == last


@pytest.mark.parametrize(("status", "succeeds"), [(0, True), (2, True), (1, False)])
def test_the_demo_outlives_a_failed_download_and_nothing_else(tmp_path, status, succeeds):
    body = f'case "$*" in *e2e*) echo embedded;; *) echo default; exit {status};; esac'
    script(tmp_path / ".venv" / "bin" / "ctrlgen", body)
    run = make(tmp_path, "demo")
    assert run.stdout.startswith("embedded\ndefault\n") and (run.returncode == 0) == succeeds
    assert ("needs a connection" in run.stdout) == (status == 2)


@pytest.fixture
def checkout(tmp_path):
    """An empty .venv, so that `spacy download` fails; and no other source of pipelines yet."""
    venv.create(tmp_path / ".venv", symlinks=True)
    (tmp_path / "eval").symlink_to(ROOT / "eval")
    script(tmp_path / "bin" / "python3", "exit 1")
    script(tmp_path / "bin" / "micromamba", "exit 1")
    return tmp_path


def has_pipeline(checkout):
    return bool([*checkout.glob(".venv/lib/*/site-packages/en_core_web_md/__init__.py")])


def test_a_missing_pipeline_is_named_with_the_ways_to_supply_it(checkout):
    run = make(checkout, ".venv/.en_core_web_md")
    assert run.returncode and "conda-forge's spacy-model-en_core_web_md" in run.stderr
    assert not (checkout / ".venv" / ".en_core_web_md").exists()


def test_an_installed_pipeline_is_taken(checkout):
    for file in ("en_core_web_md/__init__.py", "en_core_web_md-3.8.0.dist-info/METADATA"):
        script(checkout / "outer" / file, "")
    script(checkout / "bin" / "python3", f'PYTHONPATH=outer exec "{sys.executable}" "$@"')
    assert make(checkout, ".venv/.en_core_web_md").returncode == 0 and has_pipeline(checkout)


def test_a_pipeline_is_taken_from_conda_forge(checkout):
    unpack = 'mkdir -p "$5/en_core_web_md" && touch "$5/en_core_web_md/__init__.py"'
    script(checkout / "bin" / "micromamba", unpack)
    assert make(checkout, ".venv/.en_core_web_md").returncode == 0 and has_pipeline(checkout)

import json
import re
import subprocess
import sys

import pytest


@pytest.fixture
def generate(cli, toy_folder):
    return lambda *args: cli("generate", "--model", toy_folder, *args)


def test_text_goes_to_stdout_and_the_drawn_seed_repeats_it(generate):
    status, out, err = generate("-n", 3)
    assert status == 0 and len(out.splitlines()) == 3
    (seed,) = re.fullmatch(r"seed (\d+)\n", err).groups()
    assert generate("-n", 3, "--seed", seed) == (0, out, "")


def test_json_lines(generate):
    _, out, _ = generate("--control=length=5", "--control=pos=NUM,...", "-n2", "--seed=0", "--json")
    second = json.loads(out.splitlines()[1])
    assert (second["request"], second["index"], len(second["tokens"])) == (0, 1, 5)
    assert second["controls"] == [
        {"spec": "length=5", "satisfied": True, "exact": True},
        {"spec": "pos=NUM,...", "satisfied": True, "exact": False},
    ]
    assert set(second["evaluations"]) == {"denoiser", "classifier"}


def test_flags_override_the_preset_like_keywords(generate, lm):
    flags = "--preset paper --steps 9 --no-clamp --fluency-weight 0.5 --step-size 0.2 --seed 1"
    _, out, _ = generate("--control=pos=NUM,...", *flags.split())
    settings = {"steps": 9, "clamp": False, "fluency_weight": 0.5, "step_size": 0.2}
    samples = lm.generate("pos=NUM,...", n=5, seed=1, preset="paper", **settings)
    assert out.splitlines() == [sample.text for sample in samples]


def test_a_miss_is_noted_and_is_a_shortfall_under_strict(generate):
    hopeless = ["--control=infill=two cats ___", "--control=pos=ADV,...", "-n1", "--seed=0"]
    status, out, err = generate(*hopeless, "--steps=2", "--best-of=1")
    assert (status, err) == (0, "sample 0 probably missed pos=ADV,...\n") and out
    status, out, err = generate(*hopeless, "--steps=2", "--best-of=1", "--strict")
    assert (status, out) == (1, "") and "only 0 of 1" in err


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["--control", "colour=red"], "unknown control 'colour'. Choose from: exclude"),
        (["--control", "pos=DET,NUMB"], "Did you mean NUM"),
        (["--control", "pos=INTJ"], "no word of this model's corpus is INTJ"),
        (["--control", "length=500"], "writes at most 14. Ask for less"),
        (["--control", "pos=DET,NOUN", "--control", "length=9"], "contradicts"),
        (["--control", "semantic=place:hoem"], "Did you mean home"),
        (["--control", "semantic=plaice:home"], "Did you mean place"),
        (["--control", "span=1,2,ADJP"], "Choose from: NP, PP, S, VP"),
        (["--model", "nowhere"], "no model 'nowhere'"),
        (["--model", "~nobody-here/m"], "no model '~nobody-here/m'"),
        (["--model", "m" * 300], "no model 'mmm"),
        (["--column", "a=length"], "a column of --requests"),
        (["--device", "abacus"], "device 'abacus' is not available"),
        (["--steps", "0"], "steps"),
        (["-n", "many"], "invalid int value"),
    ],
)
def test_bad_input_exits_2_with_one_message(generate, args, complaint):
    status, out, err = generate(*args)
    assert (status, out) == (2, "")
    assert complaint in err and len(err.splitlines()) == 1


def test_escapes_in_users_text_are_shown_and_not_obeyed(generate):
    _, out, _ = generate("--control=infill=two \x1b[2J ___", "-n1")
    _, _, err = generate("--requests", "\x1b[2J.csv")
    assert all("\\x1b[2J" in shown and "\x1b" not in shown for shown in (out, err))


def test_help_does_not_import_torch():
    command = [sys.executable, "-X", "importtime", "-m", "ctrlgen", "generate", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--fluency-weight" in result.stdout
    assert "argparse" in result.stderr and "torch" not in result.stderr

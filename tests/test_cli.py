import json
import re
import shlex
import subprocess
import sys

import pytest

from ctrlgen import DiffusionLM
from ctrlgen.sampling.registry import control_names
from ctrlgen.sampling.settings import Settings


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
        {"spec": "length=5", "satisfied": True, "exact": True, "measured": 5},
        {"spec": "pos=NUM,...", "satisfied": True, "exact": False, "measured": None},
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
        (["--control", "colour=red"], "unknown control 'colour'. Choose from: acrostic, chars"),
        (["--control", "pos=DET,NUMB"], "Did you mean NUM"),
        (["--control", "pos=INTJ"], "no word of this model's corpus is INTJ"),
        (["--control", "length=5000"], "a text has at most 500 words"),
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


def test_help_is_short_and_help_all_has_every_setting(cli, capsys):
    def options(flag):
        with pytest.raises(SystemExit, match="0"):
            cli("generate", flag)
        return re.findall(r"(?m)^  (-[\w-]+)", capsys.readouterr().out)

    assert len(options("--help")) <= 20
    assert {f"--{n.replace('_', '-')}" for n in Settings.model_fields} < {*options("--help-all")}


@pytest.mark.filterwarnings("always")
def test_a_warning_is_one_plain_note(generate):
    status, _, err = generate("--control=span=1,2,S::NP", "-n1", "--seed=0", "--preset=fast")
    notes = [line for line in err.splitlines() if "never saw" in line]
    assert status == 0 and len(notes) == 1 and notes[0].startswith("Note: this model never saw")


def test_a_terminal_sees_what_a_rewrite_changed(generate, terminal):
    request = ["--control=rewrite=the red cat sings.", "-n1", "--seed=0"]
    _, out, err = generate(*request, "--control=exclude=red", "--control=include=shy")
    assert re.search(r"\x1b\[4;32m[\w ]*shy", out) and re.search(
        r"was: .*\x1b\[9;31m[\w ]*red", err
    )
    _, out, err = generate(*request, "--control=include=red")
    assert out == "the red cat sings.\n" and "unchanged" in err


@pytest.mark.parametrize("model", ["toy_folder", "adapted_folder"])
def test_controls_are_listed_by_purpose_with_examples_that_run(cli, request, model):
    folder = request.getfixturevalue(model)
    status, out, _ = cli("controls", "--model", folder)
    assert status == 0 and out.index("\nSIZE\n") < out.index("\nwords\n") < out.index("\nWORDS\n")
    specs = [shlex.split(line)[1] for line in out.splitlines() if line.startswith("  --control")]
    examples = {spec.partition("=")[0]: spec for spec in specs}
    missing = {*control_names()} - {*examples}
    lacks_words = {"acrostic", "rhyme"}
    assert missing == {"prompt", *lacks_words, *["semantic"] * (model != "toy_folder")}
    del examples["classifier"]  # which is a download
    samples = DiffusionLM.from_pretrained(folder).stream(examples.values(), seed=0, preset="fast")
    assert len([sample for sample in samples if sample.text]) == len(examples)


def test_help_does_not_import_torch():
    command = [sys.executable, "-X", "importtime", "-m", "ctrlgen", "generate", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--help-all" in result.stdout
    assert "argparse" in result.stderr and "torch" not in result.stderr


@pytest.mark.parametrize(
    ("spec", "cause"),
    [("length", "has no value"), ("lenght=9", "Did you mean length?"), ("length@x=9", "a number")],
)
def test_bad_syntax_is_refused_before_torch_is_imported(spec, cause):
    command = [sys.executable, "-X", "importtime", "-m", "ctrlgen", "generate", "--control", spec]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2 and cause in result.stderr and "torch" not in result.stderr

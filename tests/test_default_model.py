"""Which model answers when none is named."""

import json

import pytest

from ctrlgen import DiffusionLM
from ctrlgen.controls import Length, Semantic
from ctrlgen.models.backbone import ROBERTA

NOTE = "Using the model e2e: no other shipped model has the semantic control."


@pytest.fixture
def offline(shipped):
    """english needs its real backbone, which no test can fetch."""
    config = json.loads((path := shipped / "english/config.json").read_text())
    config["denoiser"]["backbone"] = ROBERTA.model_dump()
    path.write_text(json.dumps(config))


def test_english_is_the_default(cli, shipped, adapted):
    expected = adapted.generate("pos=NUM,...", seed=0)
    assert DiffusionLM.from_pretrained().generate("pos=NUM,...", seed=0) == expected
    command = ["generate", "--control=pos=NUM,...", "-n1", "--seed=0"]
    assert cli(*command) == (0, f"{expected[0].text}\n", "")


def test_in_python_semantic_is_answered_by_the_model_that_has_it(offline, lm, capsys):
    unnamed = DiffusionLM.from_pretrained()
    for request in ("Semantic@2=place:home", Semantic("place", "home") + Length(6)):
        assert unnamed.generate(request, seed=0) == lm.generate(request, seed=0)
    assert capsys.readouterr().err == f"{NOTE}\n"


def test_each_request_of_a_stream_has_its_own_model(shipped, adapted, lm):
    plain, semantic = "length=5", "semantic=place:home"
    mixed = DiffusionLM.from_pretrained().stream([plain, semantic, plain], seed=0)
    first, third = adapted.stream({0: plain, 2: plain}, seed=0)
    assert [*mixed] == [first, *lm.stream({1: semantic}, seed=0), third]


@pytest.mark.parametrize(
    "command",
    [
        "generate --control=semantic=place:home -n1",
        "generate --requests=asked.csv",
        "score written.jsonl --control=semantic=place:home",
        "eval written.jsonl --encoding=cp1251 --judge=judge.py:met",
        "eval --requests=asked.csv -n1 --encoding=cp1251 --judge=judge.py:met",
        "bench --control=semantic=place:home -n1 --repeats=1 --decoder=diffusion",
    ],
)
def test_every_command_turns_to_that_model(cli, offline, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    encoding = "cp1251" if "cp1251" in command else "utf-8"
    asked = "semantic,length,id\nplace:home,6,Я\nplace:home,,Ю\n"
    (tmp_path / "asked.csv").write_text(asked, encoding)
    row = '{"controls": ["semantic=place:home"], "text": "the cat at home sings .", "id": "Я"}'
    (tmp_path / "written.jsonl").write_text(row, encoding)
    # The built-in judge of semantic knows only restaurants.
    (tmp_path / "judge.py").write_text("def met(spec, tokens): return 'home' in tokens")
    status, out, err = cli(*command.split())
    assert status == 0 and out and err.count(NOTE) == 1
    assert ("--encoding cp1251" in err) == (encoding == "cp1251")


def test_a_named_model_is_never_exchanged(cli, shipped):
    status, _, err = cli("generate", "--model=english", "--control=semantic=place:home")
    assert status == 2 and "no semantic classifier" in err
    assert "Or pass --model e2e" in " ".join(cli("controls")[1].split())


def test_without_a_connection_the_cause_and_the_way_out_are_named(cli, offline):
    status, out, err = cli("generate")
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert all(part in err for part in (ROBERTA.name, "offline", "--model e2e"))
    assert "unknown control" in cli("generate", "--control=lenght=5")[2]

"""`ctrlgen train`, from a file to controlled text."""

import signal

import pytest
import toy

from ctrlgen import Bundle, InputError
from ctrlgen.text.columns import read_texts
from ctrlgen.text.corpus import CorpusSummary
from ctrlgen.training import loop
from ctrlgen.training.health import symptoms
from ctrlgen.training.sizing import prepare


@pytest.fixture
def corpus(tmp_path):
    rows = [f"{i};{' '.join(tokens)}" for i, tokens in enumerate(toy.corpus(200))]
    path = tmp_path / "blurbs.csv"
    path.write_text("\n".join(["Our blurbs;", "ID;Blurb", *rows, "200;"]))
    return path


def test_ctrl_c_leaves_a_usable_model_and_the_same_command_resumes(
    cli, corpus, tmp_path, monkeypatch
):
    out, update = tmp_path / "model", loop._update
    command = ["train", corpus, "--out", out, "--minutes", 0.05]

    def interrupted_update(run, *args):
        if run.history.step == 0:
            signal.raise_signal(signal.SIGINT)
        update(run, *args)

    monkeypatch.setattr(loop, "_update", interrupted_update)
    status, _, err = cli(*command)
    assert status == 130 and Bundle.load(out).history.step == 1
    assert "Read 201 rows. Left out 1 with no text" in err and "Training on 190 texts" in err
    status, text, _ = cli("generate", "--model", out, "--control=infill=two ___", "-n1")
    assert status == 0 and text.startswith("two")

    assert cli(*command)[0] == 0
    assert Bundle.load(out).history.step > 1 and "100% of the way" in Bundle.load(out).card
    status, _, err = cli(*command)
    assert status == 2 and "Choose another --out" in err


def test_an_ambiguous_text_column_must_be_named(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("Question,Reply\nis it far away,no it is near\n")
    with pytest.raises(InputError, match="--column, one of: Question, Reply"):
        read_texts(path)
    with pytest.raises(InputError, match="Did you mean Reply"):
        read_texts(path, "replies")
    assert read_texts(path, "REPLY").texts == ["no it is near"]
    path.write_text("id,Reply\n1,\n2,\n")
    with pytest.raises(InputError, match="no column holds words"):
        read_texts(path)


def test_long_rows_are_split_at_sentence_ends_and_lose_nothing():
    data = prepare(["one two three four . " * 30] * 10, minutes=1)
    pieces = data.sentences + data.held_out
    assert sorted(set(map(len, pieces))) == [30, 60] and sum(map(len, pieces)) == 1500
    assert data.split_rows == 10 and data.recipe.denoiser.slots == 62


@pytest.mark.parametrize(
    ("samples", "warning"),
    [
        ([[str(i)] for i in range(9)], "mostly padding"),
        ([[str(i)] * 6 for i in range(9)], "repeat the one before"),
        ([list("abcdef")] * 9, "of samples differ"),
        ([[*"abcde", str(i)] for i in range(9)], "are training sentences"),
        ([[*"vwxyz", str(i)] for i in range(9)], None),
    ],
)
def test_collapse_and_memorising_are_noticed(samples, warning):
    training = CorpusSummary.of([[*"abcde", str(i)] for i in range(9)])
    found = list(symptoms(samples, [[*"fghij", str(i)] for i in range(9)], training))
    assert [warning in text for text in found] == ([True] if warning else [])

"""`ctrlgen train`, from a file to controlled text."""

import signal
import tracemalloc

import pytest
import toy

from ctrlgen import Bundle
from ctrlgen.files.columns import TextFile
from ctrlgen.text.corpus import CorpusSummary
from ctrlgen.text.tokens import tokenize
from ctrlgen.training import loop
from ctrlgen.training.health import symptoms
from ctrlgen.training.sizing import prepare


@pytest.fixture
def corpus(tmp_path):
    rows = [f"{i};{' '.join(tokens)}" for i, tokens in enumerate(toy.corpus(200))]
    path = tmp_path / "blurbs.csv"
    path.write_text("\n".join(["Our blurbs;", "ID;Blurb", *rows, "200;"]))
    return path


@pytest.fixture
def train(cli, corpus, tmp_path, monkeypatch):
    """The command, in a run that Ctrl-C stops at its first step."""
    update = loop._update

    def interrupted_update(run, *args):
        if run.history.step == 0:
            signal.raise_signal(signal.SIGINT)
        update(run, *args)

    monkeypatch.setattr(loop, "_update", interrupted_update)
    return lambda minutes, out=tmp_path / "model", flags=("--recipe=small",): cli(
        "train", corpus, "--out", out, "--minutes", minutes, *flags
    )


def test_ctrl_c_leaves_a_usable_model_which_resumes_under_any_budget(cli, train, tmp_path):
    out = tmp_path / "model"
    status, _, err = train(2)  # for which the network is wider than for the next budget
    assert status == 130 and Bundle.load(out).history.step == 1
    assert "Read 201 rows" in err and "'Blurb'; 1 with no text" in err and "on 190 texts" in err
    status, text, _ = cli("generate", "--model", out, "--control=infill=two ___", "-n1")
    assert status == 0 and text.startswith("two")

    assert train(Bundle.load(out).history.seconds / 60 + 0.01)[0] == 0
    assert Bundle.load(out).history.step > 1 and "100% of the way" in Bundle.load(out).card
    status, _, err = train(1)
    assert status == 2 and "Choose another --out" in err


def test_resuming_undoes_nothing_that_was_done_meanwhile(train, tmp_path):
    out = tmp_path / "model"
    train(1)
    (out / "README.md").write_text("Our house style.")
    (out / "classifiers").mkdir()
    (out / "classifiers/tone.safetensors").touch()
    before = (out / "denoiser.safetensors").read_bytes()
    status, _, err = train(1e-6)
    assert status == 2 and "classifiers (tone)" in err
    assert (out / "denoiser.safetensors").read_bytes() == before

    (out / "classifiers/tone.safetensors").unlink()
    assert train(1e-6)[0] == 0 and Bundle.load(out).card == "Our house style."
    assert "100% of the way" in (out / "README.generated.md").read_text()


@pytest.mark.parametrize("noted", [True, False])
def test_a_small_run_resumes_with_no_recipe_named(train, tmp_path, noted):
    out = tmp_path / "model"
    train(1)
    if not noted:  # as the first release left it
        (out / ".unfinished.json").unlink()
    status, _, err = train(1, flags=["--base=english"])
    assert status == 2 and "unfinished run of the small recipe" in err
    assert train(1e-6, flags=[])[0] == 0
    assert Bundle.load(out).denoiser.config.recipe == "small"


def test_an_unwritable_folder_is_found_first(train, corpus):
    status, _, err = train(1, out=corpus / "model")
    assert status == 2 and err.startswith("ctrlgen: cannot write")


def test_a_corpus_takes_a_few_times_its_size_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("ctrlgen.files.decoding.MAX_BYTES", 2**20)  # reserved, though not touched
    (path := tmp_path / "a.txt").write_text("the old dog at home sleeps often .\n" * 20_000)
    tokenize("the rules are loaded once")
    tracemalloc.start()
    try:
        assert len(prepare(TextFile(path).texts(), minutes=1).sentences) == 19_000
        assert tracemalloc.get_traced_memory()[1] < 6 * path.stat().st_size
    finally:
        tracemalloc.stop()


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
        ([[*"abcde", str(i)] for i in range(9)], "copy training sentences"),
        ([[*"vwxyz", str(i)] for i in range(9)], None),
    ],
)
def test_collapse_and_memorising_are_noticed(samples, warning):
    training = CorpusSummary.of([[*"abcde", str(i)] for i in range(9)])
    found = list(symptoms(samples, [[*"fghij", str(i)] for i in range(9)], training))
    assert [warning in text for text in found] == ([True] if warning else [])

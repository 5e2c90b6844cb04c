"""`ctrlgen train` on top of an adapted model, and the rebuilding of `stories` in the same way."""

import shutil
import signal

import pytest
import tiny
import torch
import toy
from toy import share

from ctrlgen import Bundle, DiffusionLM
from ctrlgen.classifiers.tagger import Tagger
from ctrlgen.eval.rebuild import storytelling
from ctrlgen.eval.rebuild.shared import Build
from ctrlgen.files.weights import Weights
from ctrlgen.training import loop
from ctrlgen.training.recipe import train_denoiser
from ctrlgen.training.tuning import Base

# The toy grammar, with yaks for its cats.
TEXT = [[token.replace("cat", "yak") for token in s] for s in toy.corpus(200) if "cats" not in s]


@pytest.fixture
def train(cli, shipped, tmp_path, monkeypatch):
    """The command, in a run that Ctrl-C stops at its first step."""
    monkeypatch.chdir(tmp_path)
    long = ["the", *["old"] * 20, "yak", "sings", "."]
    (tmp_path / "yaks.txt").write_text("\n".join(map(" ".join, [*TEXT, long, long])))
    update = loop._update

    def interrupted_update(run, *args):
        if run.history.step == 0:
            signal.raise_signal(signal.SIGINT)
        update(run, *args)

    monkeypatch.setattr(loop, "_update", interrupted_update)
    return lambda *flags: cli("train", "yaks.txt", "--out=yaks", *flags)


def test_english_is_tuned_into_a_folder_that_outlives_it(train, shipped, adapted):
    status, _, err = train()
    assert status == 130 and "Tuning english" in err and "It gains 1 words" in err
    shutil.rmtree(shipped)
    lm, base = DiffusionLM.from_pretrained("yaks"), adapted.bundle
    assert lm.bundle.vocabulary.words == (*base.vocabulary.words, "yak")
    assert lm.bundle.denoiser.fingerprint() == base.denoiser.fingerprint()
    assert "makes up its facts" in lm.bundle.card and "tuned from `english`" in lm.bundle.card

    # Its classifiers serve another vocabulary, and a wider canvas.
    assert lm.bundle.max_length == 24 > base.max_length
    lexicons = [Tagger.load(bundle, "pos").by_word("lexicon") for bundle in (lm.bundle, base)]
    torch.testing.assert_close(lexicons[0][:, :-1], lexicons[1])
    (sample,) = lm.generate(["pos=NUM,...", "span=1,2,NP", "length=22"], seed=0, preset="fast")
    assert len(sample.tokens) == 22 and toy.TAG[sample.tokens[0]] == "NUM"


def test_resuming_keeps_the_base_and_the_classifiers_trained_since(train, shipped, tmp_path):
    shutil.copytree(shipped / "english", tmp_path / "mine")
    assert train("--base=mine")[0] == 130
    saved = Weights.read(path := tmp_path / "yaks/classifiers/pos.safetensors")
    path.write_bytes(Weights(saved.tensors, saved.header | {"scale": 7}).to_bytes())
    for flag, complaint in {"--base=english": "that tunes", "--recipe=small": "adapted"}.items():
        status, _, err = train(flag)
        assert status == 2 and complaint in err
    status, _, err = train(f"--minutes={Bundle.load('yaks').history.seconds / 60 + 0.002}")
    bundle = Bundle.load("yaks")
    assert status == 0 and f"Tuning {tmp_path / 'mine'}" in err and "were kept" in bundle.card
    assert bundle.history.step > 1 and bundle.classifier_scale("pos") == 7


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--base=e2e"], "only an adapted model"),
        (["--base=nowhere"], "no model 'nowhere'"),
        (["--base=english", "--recipe=small"], "Leave out --base"),
    ],
)
def test_a_wrong_base_is_refused_before_anything_is_written(train, tmp_path, flags, complaint):
    status, _, err = train(*flags)
    assert status == 2 and complaint in err and not (tmp_path / "yaks").exists()


def test_it_takes_on_the_corpus_and_forgets_no_word(adapted_folder, backbone, adapted):
    base, recipe = Base.load(adapted_folder), tiny.recipe(backbone, 60)
    bundle = train_denoiser(TEXT, TEXT[:10], recipe, base=base, progress=False)
    samples = DiffusionLM(bundle).generate("length=4", n=24, seed=0, preset="fast")
    assert share("yak" in s.tokens for s in samples) > share("cat" in s.tokens for s in samples)
    frequencies = bundle.denoiser.log_unigram.exp()
    cat, yak = bundle.vocabulary.encode(["cat", "yak"])
    assert 0 < frequencies[cat] < adapted.bundle.denoiser.log_unigram[cat].exp()
    assert frequencies[yak] > 0 and frequencies.sum().item() == pytest.approx(1, abs=0.01)


def test_the_weights_with_the_best_validation_loss_are_kept(adapted_folder, backbone, tmp_path):
    recipe = tiny.recipe(backbone, 20, validate_every=2, keep_best=True)
    nonsense = [sentence[::-1] for sentence in TEXT]

    def tune(**options):
        base = Base.load(adapted_folder)
        return train_denoiser(nonsense, tiny.TEXT[1], recipe, base=base, progress=False, **options)

    whole = tune()
    best = min(whole.history.curve, key=lambda point: point.validation_loss).step
    then = tune(stop=lambda history: history.step >= best)
    assert best < whole.history.step
    torch.testing.assert_close(whole.denoiser.state_dict(), then.denoiser.state_dict())


def test_stories_is_tuned_from_english_and_keeps_valid_classifiers(shipped, tmp_path, monkeypatch):
    stories = [TEXT[i : i + 5] for i in range(100)]
    monkeypatch.setattr(storytelling.stories, "split", lambda: (stories, stories[:2]))
    own = shipped / "stories" / "classifiers"
    own.mkdir(parents=True)
    shutil.copy(shipped / "e2e/classifiers/pos.safetensors", own)  # of another latent space
    saved = Weights.read(shipped / "english/classifiers/parser.safetensors")
    rescaled = Weights(saved.tensors, saved.header | {"scale": 7})
    (own / "parser.safetensors").write_bytes(rescaled.to_bytes())

    storytelling.denoiser(Build(tmp_path, shipped, None, stop_at=1))
    lm = DiffusionLM.from_pretrained("stories")
    assert lm.bundle.max_length == 70 and "yak" in lm.bundle.vocabulary
    assert lm.bundle.classifier_scale("parser") == 7 and lm.plan("pos=DET,...")

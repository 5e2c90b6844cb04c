import errno
import io

import numpy as np
import pytest
import torch
import toy

from ctrlgen.errors import BundleError
from ctrlgen.models.small import SmallConfig
from ctrlgen.models.trunk import Trunk, TrunkConfig
from ctrlgen.text.vocabulary import UNK, Vocabulary
from ctrlgen.training import loop
from ctrlgen.training.batches import Canvases, Widths
from ctrlgen.training.levels import Levels, draw_levels
from ctrlgen.training.muon import orthogonalize
from ctrlgen.training.recipe import Recipe, train_denoiser
from ctrlgen.training.task import TrainConfig

TEXT = toy.corpus(100), toy.corpus(10, seed=1)
TRUNK = TrunkConfig(hidden=16, layers=1, heads=2)


def run(checkpoint=None, *, table_steps=None, text=TEXT, config=None, stop_at=99, **options):
    options["stop"] = lambda history: history.step >= stop_at
    training = {"steps": 12, "batch_tokens": 256, "validate_every": 4} | (config or {})
    recipe = Recipe(
        denoiser=SmallConfig(slots=12, dim=4, trunk=TRUNK),
        training=TrainConfig(**training),
        table_steps=table_steps,
    )
    return train_denoiser(*text, recipe, checkpoint, **{"progress": False} | options)


def losses(history):
    return [(p.step, p.train_loss, p.validation_loss) for p in history.curve]


def test_a_killed_run_resumes_as_if_unbroken(tmp_path, monkeypatch):
    unbroken = run(tmp_path / "unbroken.pt")

    update, steps = loop._update, []

    def dying_update(state, *args):
        steps.append(state.history.step)
        if len(steps) == 7:
            raise KeyboardInterrupt
        update(state, *args)

    monkeypatch.setattr(loop, "_update", dying_update)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "run.pt", save_every=0)
    resumed = run(tmp_path / "run.pt")

    assert steps == [*range(7), *range(6, 12)]
    assert losses(resumed.history) == losses(unbroken.history)
    weights = (torch.load(tmp_path / name)["weights"] for name in ("unbroken.pt", "run.pt"))
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    assert resumed.denoiser.fingerprint() == unbroken.denoiser.fingerprint()


def test_a_run_continues_from_an_unfinished_bundle():
    half = run(table_steps=4, stop_at=6)
    whole = run(table_steps=4, start=half)
    assert (half.history.step, [point.step for point in whole.history.curve]) == (6, [4, 8, 12])
    assert whole.history.curve[0] == half.history.curve[0]
    assert whole.denoiser.fingerprint() == half.denoiser.fingerprint()


def test_fresh_optimisers_warm_up_again(tmp_path):
    path, config = tmp_path / "run.pt", {"warmup_steps": 4, "decay_share": 0.1, "adam_rate": 0.01}
    run(path, start=run(config=config, stop_at=6), config=config, stop_at=8)
    adam = torch.load(path)["optimizers"][0]
    assert adam["param_groups"][0]["lr"] == pytest.approx(0.01 * 2 / 5)


def test_skipped_texts_are_not_trained_on_but_still_count(tmp_path):
    bundle = run(tmp_path / "run.pt", skip=lambda tokens: "shy" in tokens)
    shy = next(tokens for tokens in TEXT[0] if "shy" in tokens)
    assert "shy" in bundle.vocabulary and shy in bundle.corpus
    assert (
        bundle.denoiser.reader.log_unigram[bundle.vocabulary.encode(["shy", "<unk>"])].diff() == 0
    )


def test_a_checkpoint_of_another_run_is_refused_and_kept(tmp_path):
    path = tmp_path / "run.pt"
    run(path, stop_at=2)
    saved = path.read_bytes()
    with pytest.raises(BundleError, match="another seed"):
        run(path, config={"seed": 5})
    with pytest.raises(BundleError, match="another corpus"):
        run(path, text=(TEXT[0][::-1], TEXT[1]))
    assert path.read_bytes() == saved
    path.write_bytes(saved[:500])
    with pytest.raises(BundleError, match="damaged"):
        run(path)


def test_a_checkpoint_holds_a_frozen_weight_once(tmp_path):
    run(tmp_path / "run.pt", table_steps=0, stop_at=2)
    state = torch.load(tmp_path / "run.pt")
    once = {k for k, v in state["weights"].items() if v.is_set_to(state["average"][k])}
    assert "network.embedding.weight" in once and "network.head.weight" not in once


def test_a_full_disk_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    class Full(io.FileIO):
        def write(self, data):
            if self.tell() + len(data) > 5000:
                raise OSError(errno.ENOSPC, "No space left")
            return super().write(data)

    run(path := tmp_path / "run.pt", stop_at=2)
    saved = path.read_bytes()
    with monkeypatch.context() as patch, pytest.raises(BundleError, match="No space left"):
        patch.setattr(type(path), "open", lambda draft, mode: Full(draft, mode))
        run(path)
    assert path.read_bytes() == saved and list(tmp_path.iterdir()) == [path]


def test_the_table_stops_moving_while_the_rest_learns():
    earlier, early, late = (run(table_steps=4, stop_at=n).denoiser for n in (1, 5, 12))
    assert earlier.fingerprint() != early.fingerprint() == late.fingerprint()
    assert not torch.equal(early.head.weight, late.head.weight)


def test_progress_shows_losses_samples_and_time_left(capsys):
    run(progress=True)
    shown = capsys.readouterr().err
    assert "step 4: train" in shown and "validation" in shown and "00:00 left" in shown
    assert any(
        line.startswith("  ") and line.split()[0].strip(".") in {*toy.TAG, ""}
        for line in shown.split("\n")
        if line.strip()
    )


def test_rare_words_cost_no_row_and_an_epoch_holds_every_row_once():
    sentences = [*TEXT[0], ["the", "axolotl", "sleeps", "."]]
    canvases = Canvases(sentences, Vocabulary.build(sentences, 5), slots=12)
    assert canvases.ids[-1, 2] == UNK
    batches = canvases.epoch(Widths(), 64, np.random.default_rng(0))
    assert sorted(torch.cat([batch.rows for batch in batches]).tolist()) == list(range(101))


def test_levels_include_gaps_and_blocks():
    torch.manual_seed(0)
    sentences = [["the"] * 20] * 500
    batch = next(Canvases(sentences, Vocabulary(["the"]), 22).stream(Widths(), 10**6, 0))
    t = draw_levels(batch, 2000)
    assert (t[:, 0] == 0).all()
    kinds = torch.where(t == 0, 0, torch.where(t == 2000, 2, 1))[:, 1:21]
    patterns = {tuple(row.unique_consecutive().tolist()) for row in kinds}
    assert {(1,), (0, 1, 0), (0, 1, 2), (0, 2, 0)} <= patterns


def test_a_sentence_gap_masks_only_the_middle_sentence():
    torch.manual_seed(0)
    vocabulary, story = Vocabulary(["a", "."]), [*"a.aaaaaaaa.a."]
    batch = next(Canvases([story] * 200, vocabulary, 15).stream(Widths(), 10**6, 0))
    t = draw_levels(batch, 2000, Levels(sentence=1, stops=(*vocabulary.encode("."),)))
    assert t.unique().tolist() == [0, 2000]
    assert t.any(0).nonzero().flatten().tolist() == [*range(3, 12)]
    assert 0.6 < (t[:, 3:12] > 0).float().mean() < 0.75


@pytest.mark.parametrize("causal", [False, True])
def test_the_trunk_sees_nothing_that_is_masked_or_yet_to_come(causal):
    torch.manual_seed(0)
    trunk = Trunk(TRUNK, causal)
    torch.nn.init.normal_(trunk.blocks[0].mix.weight)
    h, everything = torch.randn(1, 8, 16), torch.ones(1, 8, dtype=torch.bool)
    mask = everything if causal else torch.arange(8)[None] < 5
    short = trunk(h[:, :5], everything[:, :5])
    assert torch.allclose(trunk(h, mask)[:, :5], short, atol=1e-5)
    assert causal or not torch.allclose(trunk(h, everything)[:, :5], short, atol=1e-2)


@pytest.mark.parametrize("shape", [(2, 16, 64), (2, 64, 16)])
def test_muon_updates_are_nearly_orthogonal(shape):
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalize(torch.randn(shape) * 40).float())
    assert values.min() > 0.6 and values.max() < 1.3

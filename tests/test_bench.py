"""`ctrlgen bench` and `ctrlgen eval`. Nothing here asserts a speed."""

import json
import shutil

import pytest
import tiny_writer
import torch

from ctrlgen.devices import fast_precision, sampling_precision
from ctrlgen.eval.bench.jobs import REQUESTS
from ctrlgen.eval.bench.speed import paper_seconds, profile_of
from ctrlgen.eval.bench.suites import Bench
from ctrlgen.eval.bench.timing import Timing, float32
from ctrlgen.eval.comparison import RERANKED, RERANKING
from ctrlgen.eval.markdown import table
from ctrlgen.models.merged import Linear
from ctrlgen.models.paper import PaperConfig
from ctrlgen.models.trunk import TrunkConfig
from ctrlgen.sampling.registry import control_names


def test_the_matched_run_makes_the_blockwise_runs_calls(cli, toy_folder, tmp_path):
    flags = ["--model", toy_folder, "-n2", "--repeats=2", "--plot", tmp_path / "plot.png"]
    status, out, _ = cli("bench", *flags, "--json")
    entries = json.loads(out)["entries"]
    assert status == 0 and [entry["denoiser_calls"] for entry in entries] == [4, 8, 8] * 2
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_plot_that_cannot_be_written_is_found_first(cli, tmp_path):
    (tmp_path / "file").touch()
    status, out, err = cli("bench", "--model=e2e", "--plot", tmp_path / "file" / "plot.png")
    assert (status, out) == (2, "") and "cannot write" in err


def test_the_table_shows_success_beside_the_cost(cli, toy_folder):
    flags = ["--model", toy_folder, "-n2", "--repeats=1", "--decoder=reveal"]
    _, out, _ = cli("bench", *flags, "--control=length=6", "--control=semantic=place:home")
    assert "| reveal, 4 steps (matched) | 4 + " in out and "% (own verdict)" in out


def test_an_exact_control_is_timed_against_none(cli, adapted_folder):
    flags = ["--model", adapted_folder, "-n2", "--repeats=1", "--control=words=4"]
    status, out, _ = cli("bench", "exact", *flags, "--json")
    (row,) = json.loads(out)["overheads"]
    assert status == 0 and row["controls"] == ["words=4"] and row["length"] >= 4
    assert "| Unconstrained | Added |" in cli("bench", "exact", *flags)[1]


def test_samples_take_a_files_requests_in_turn(cli, adapted_folder, tmp_path):
    (tmp_path / "requests.txt").write_text("length=4\nlength=6")
    flags = ["--model", adapted_folder, "-n3", "--repeats=1", "--decoder=reveal", "--json"]
    report = json.loads(cli("bench", *flags, "--requests", tmp_path / "requests.txt")[1])
    assert report["requests"] == 2 and report["entries"][0]["success"] == 1


def test_a_job_is_timed_through_each_interface(cli, toy_folder):
    flags = ["--model", toy_folder, "-n2", "--json"]
    (row,) = json.loads(cli("bench", "jobs", "--job=length", *flags)[1])["jobs"]
    sizes = ("one", "each of 2")
    assert [*row] == ["Job", *(f"{by}, {size}" for by in ("Python", "Command") for size in sizes)]
    assert "unknown job" in cli("bench", "jobs", "--job=lenght", *flags)[2]


def test_the_wait_for_a_first_text_is_timed_by_the_number_of_rows(cli, toy_folder, monkeypatch):
    monkeypatch.setattr("ctrlgen.eval.bench.jobs.SHEETS", (2,))
    flags = ["--model", toy_folder, "--json"]
    (row,) = json.loads(cli("bench", "rows", "--job=length", *flags)[1])["rows"]
    assert [*row] == ["Job", "Milliseconds to check a row", "First text of 2"]
    assert "unknown job" in cli("bench", "rows", "--job=train", *flags)[2]


def test_every_control_of_english_is_in_a_timed_job():
    timed = {spec.partition("=")[0] for specs in REQUESTS.values() for spec in specs}
    assert timed == set(control_names()) - {"semantic"}


def test_the_writer_is_timed_beside_transformers(cli, toy_folder, tmp_path):
    flags = ["--model", toy_folder, "--writer", tiny_writer.save_writer(tmp_path), "--json"]
    drafts = json.loads(cli("bench", "writer", "-n2", "--repeats=1", *flags)[1])["drafts"]
    assert [name.partition(",")[0] for name in drafts] == ["ctrlgen", "transformers"]
    assert all(timing["median"] > 0 for timing in drafts.values())


def test_float32_is_wholly_float32_and_leaves_no_trace(adapted):
    before = adapted.generate(n=2, seed=0, preset="fast")
    with float32(adapted.bundle), sampling_precision(adapted.bundle.device):
        assert not torch.is_autocast_enabled(adapted.bundle.device.type)
        assert adapted.bundle.denoiser.compare.weight.dtype == torch.float32
    with float32(adapted.bundle), fast_precision(adapted.bundle.device):
        assert not torch.is_autocast_enabled("cpu")
    assert adapted.generate(n=2, seed=0, preset="fast") == before


def test_ranges_overlap_or_not():
    one, two, three = (Timing(median=k, low=k - 0.6, high=k + 0.6) for k in (1, 2, 3))
    assert one.overlaps(two) and two.overlaps(one) and not one.overlaps(three)


def test_the_profile_counts_the_products():
    a = torch.ones(50, 50)
    profile = profile_of(lambda: a @ a, seconds=2, matmul_rate=2 * 50**3)
    assert profile.rate_share == 0.5 and "matrix products" in profile.time_shares


def test_the_profile_counts_int8_products_too():
    x, layer = torch.rand(8, 30), Linear(lambda: torch.rand(20, 30), torch.zeros(20), int8=True)
    layer(x)
    layer.quantise(layer.calibration)
    profile = profile_of(lambda: layer(x), seconds=1, matmul_rate=2 * 8 * 30 * 20)
    assert profile.rate_share == 1 and "matrix products" in profile.time_shares


def test_a_guided_run_can_be_profiled(lm):
    profile = profile_of(lambda: lm.generate("pos=NUM,...", seed=0, preset="fast"), 1, 1e9)
    assert profile.rate_share > 0 and profile.time_shares["softmaxes"] > 0


def test_the_papers_cost_is_200_calls_and_570_gradients_a_batch(monkeypatch):
    one_second = Timing(median=1, low=1, high=1)
    monkeypatch.setattr("ctrlgen.eval.bench.speed.timed", lambda *_: one_second)
    config = PaperConfig(trunk=TrunkConfig(hidden=16, layers=1, heads=2))
    assert paper_seconds(torch.device("cpu"), 50, config) == pytest.approx(770 * 5)


def test_scaling_reports_three_milestones(lm):
    record, _ = Bench(lm, [["pos=NUM,..."]], 20, repeats=1).scaling()
    assert [milestone["samples"] for milestone in record["scaling"]] == [2, 10, 20]


def test_the_presets_are_timed_beside_the_papers_configuration(cli, toy_folder, monkeypatch):
    monkeypatch.setattr("ctrlgen.eval.bench.suites.paper_seconds", lambda *_: 1234.0)
    monkeypatch.setattr("ctrlgen.eval.bench.suites.matmul_rate", lambda _: 5e9)
    flags = ["--model", toy_folder, "-n1", "--repeats=1", "--device=cpu"]  # a GPU is not profiled
    status, out, _ = cli("bench", "presets", *flags)
    assert status == 0 and "| Speed-up |" in out and "| default, float32 |" in out
    assert "would take 1,234 s" in out and "5 GFLOP/s" in out


def test_anyones_generations_are_scored(cli, toy_folder, tmp_path):
    rows = [
        {"controls": ["length=3"], "text": "one two three"},
        {"controls": [{"spec": "length=3"}], "text": ""},
        {"controls": ["length=2"], "text": "a, b"},
        {"controls": ["include=cat", "length=4"], "text": "the cat sleeps."},
    ]
    (tmp_path / "g.jsonl").write_text("\n".join(map(json.dumps, rows)))
    _, out, _ = cli("eval", tmp_path / "g.jsonl", "--model", toy_folder, "--json")
    lengths, both = json.loads(out).values()
    assert lengths["scores"]["length"]["mean"] == 0.25
    assert lengths["scores"]["length within 2"]["mean"] == 0.75
    assert both["scores"]["all at once"]["mean"] == both["verbatim"] == 1

    (tmp_path / "g.jsonl").write_text('{"text": "a"}\n{"controls": [3], "text": "a"}')
    status, _, err = cli("eval", tmp_path / "g.jsonl", "--model", toy_folder)
    assert status == 2 and "line 2" in err


def test_a_control_is_compared_under_the_users_judge(cli, toy_folder, tmp_path):
    (tmp_path / "judge.py").write_text("def met(spec, tokens): return spec[15:] in tokens")
    (tmp_path / "targets.txt").write_text("semantic=place:home\nsemantic=place:school")
    flags = ["--requests", tmp_path / "targets.txt", "--model", toy_folder, "--json"]
    _, out, _ = cli("eval", *flags, "--judge", f"{tmp_path / 'judge.py'}:met")
    guided, _, plain = (result["scores"]["semantic"]["mean"] for result in json.loads(out).values())
    assert guided >= 0.85 and plain <= 0.5
    status, _, err = cli("eval", *flags, "--judge", f"{tmp_path / 'judge.py'}:absent")
    assert status == 2 and "cannot load the judge" in err


def test_reranking_writes_all_its_candidates_and_guides_none(lm):
    steps = []
    (sample,) = lm.generate("semantic=place:home", seed=0, on_step=steps.append, **RERANKING)
    assert {step.candidate for step in steps} == set(range(RERANKED))
    assert sample.evaluations.classifier < sample.evaluations.denoiser / 10  # only to rank


def test_users_text_in_a_table_stays_text():
    assert table([{"a": "<b>|*x*\ny"}]).splitlines()[-1] == r"| \<b\>\|\*x\* y |"


def test_exact_controls_are_scored_with_no_data_no_tagger_and_no_denoiser(
    cli, toy_folder, tmp_path, monkeypatch
):
    model = shutil.copytree(toy_folder, tmp_path / "model")
    (model / "denoiser.safetensors").unlink()
    monkeypatch.setenv("CTRLGEN_DATA", str(tmp_path))
    monkeypatch.delattr("ctrlgen.eval.labellers.Labeller.__call__")
    controls = ["length=4", "include=cat", "exclude=dog", "infill=the ___ sleeps."]
    (tmp_path / "g.jsonl").write_text(json.dumps({"controls": controls, "text": "the cat sleeps."}))
    status, out, _ = cli("eval", tmp_path / "g.jsonl", "--model", model)
    assert status == 0 and "all at once 100.0 |" in out

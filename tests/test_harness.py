"""The runner, the cache and the pages, mostly with methods that only return set texts."""

import os
import re
import subprocess
from dataclasses import replace

import pytest

from ctrlgen import CtrlgenError, InputError
from ctrlgen.eval import labellers, measure
from ctrlgen.eval.figures import Style
from ctrlgen.eval.generations import Generation
from ctrlgen.eval.goals import PosGoal, Target, asking
from ctrlgen.eval.harness import cache, render, saved
from ctrlgen.eval.harness.page import Page, publish
from ctrlgen.eval.harness.runner import run
from ctrlgen.eval.harness.task import Method, Options, Prepared, Row, Task
from ctrlgen.eval.methods.sampler import prepared, sampler
from ctrlgen.eval.pages.command import PAGES, main

TASK = Task("short", "e2e", lambda: [asking("length=2")] * 20, [measure.success, measure.length])
CONSTANT = 1


@pytest.fixture
def options(tmp_path):
    return Options("page", runs=tmp_path / "runs", out=tmp_path / "results")


def saying(name, text, kind="ours"):
    """`text` gives the text for each target's index."""

    def write(batch, n, _):
        return [Generation(target=i, text=text(i)) for i in batch for _ in range(n)]

    return Method(name, name, lambda *_: Prepared(write, [*map(text, range(20))]), kind)


def page_of(options, *methods, task=TASK, layout=render.by_task):
    publish(Page("Title", "target", "page.md", [Row(task, m) for m in methods], layout), options)
    return (options.out / "page.md").read_text("utf-8")


def test_a_killed_run_resumes_and_any_change_starts_it_afresh(options, monkeypatch):
    def write(batch, n, seed):
        if n == 2:  # and not the warm-up
            made.extend(batch)
        if made == [0, 1]:
            raise KeyboardInterrupt
        return [Generation(target=i, text="a") for i in batch]

    def made_by(task, key):
        before = len(made)
        run(task, "method", Prepared(write, key), options)
        return made[before:]

    made, task = [], replace(TASK, inputs=2, samples=2, batch=2)
    with pytest.raises(KeyboardInterrupt):
        made_by(task, "one setting")
    assert made_by(task, "one setting") == [1] and made_by(task, "one setting") == []
    assert made_by(task, "another") == [0, 1]
    other = replace(task, targets=lambda: [asking("length=2"), asking("length=3")])
    assert made_by(other, "another") == [1]
    monkeypatch.setattr(cache, "source_digest", lambda _: "other code")
    assert made_by(task, "another") == [0, 1]


@pytest.mark.parametrize(
    "pattern",
    [
        *("ctrlgen/lm.py", "ctrlgen/models/*.py", "ctrlgen/text/*.py", "ctrlgen/*/*.txt"),
        *("classifiers/*.py", "controls/*.py", "eval/methods/*.py", "eval/judges/*"),
    ],
)
def test_the_key_covers_the_source(pattern, monkeypatch):
    changed = max(cache.EVAL.parent.glob(pattern))
    before, read = cache.source_digest(), cache.Path.read_bytes
    monkeypatch.setattr(
        cache.Path, "read_bytes", lambda path: read(path) + b"#" * (path == changed)
    )
    assert cache.source_digest.__wrapped__() != before


@pytest.mark.parametrize("file", ["config.json", "classifiers/pos.safetensors"])
def test_the_key_covers_the_bundle(shipped, file):
    before = prepared("e2e").key
    with (shipped / "e2e" / file).open("ab") as opened:
        opened.write(b" ")
    assert prepared("e2e").key != before


def test_neither_workers_nor_batches_change_a_text(options, toy_folder):
    def texts(workers, batch):
        given = replace(options, runs=options.runs / str(workers), workers=workers)
        done = run(
            replace(task, batch=batch), "fast", prepared(str(toy_folder), preset="fast"), given
        )
        return [(g.target, g.text) for g in done.generations + done.varied]

    beside = {"second": (labellers.SECOND_TAGGER, ["DET"])}  # so that judges are sent too
    targets = [Target([PosGoal([tag], True, beside)]) for tag in ("DET", "NUM", "DET")]
    task = replace(TASK, targets=lambda: targets, samples=2, varied=1, varied_samples=3)
    alone = texts(1, 50)
    assert [i for i, _ in alone] == [0, 1, 2, 0, 1, 2, 0, 0, 0] and texts(2, 2) == alone


def test_a_dead_worker_is_reported(options):
    with pytest.raises(CtrlgenError, match="WORKERS=1"):
        run(TASK, "dies", Prepared(lambda *_: os._exit(1)), replace(options, workers=2))


def test_a_refusal_is_an_empty_text_only_where_requests_are_made_alone(options):
    def refuse(*_):
        raise InputError("too hard")

    with pytest.warns(RuntimeWarning, match="too hard"):
        done = run(replace(TASK, inputs=2, batch=1), "refuses", Prepared(refuse), options)
    assert [g.text for g in done.generations] == ["", ""]
    with pytest.raises(InputError, match="too hard"):
        run(TASK, "refuses", Prepared(refuse), options)


def test_a_constant_is_patched_only_while_its_variant_writes(options, toy_folder, monkeypatch):
    def generate(*_):
        return [Generation(target=0, text=str(CONSTANT))]

    monkeypatch.setattr("ctrlgen.eval.methods.sampler.generate", generate)
    task = replace(TASK, model=str(toy_folder))
    variants = sampler("same", constants={f"{__name__}.CONSTANT": 0}), sampler("same")
    done = [run(task, "same", method.prepare(task, options), options) for method in variants]
    assert [one.generations[0].text for one in done] == ["0", "1"]


def test_rescoring_gives_the_same_page_and_generates_nothing(options):
    method = saying("ours", lambda i: "a b" if i % 4 else "a")
    page = page_of(options, method)
    assert "| ours | 20 / 20 | 75.0 (55–90) |" in page
    assert page_of(replace(options, rows="none"), method._replace(prepare=None)) == page


def test_a_run_is_judged_on_the_tags_that_it_was_asked_for(options):
    def tagged(tag):
        return replace(TASK, targets=lambda: [Target([PosGoal([tag], beside=beside)])])

    beside = {"the file's tags": (labellers.TAGGER, ["DET"])}
    saved.save(saved.Run(generations=[Generation(target=0, text="")]), tagged("NUM"), "m", options)
    (target,) = saved.load(tagged("DET"), "m", options).targets(tagged("DET"))
    assert (target.specs, target.goals[0].beside) == (["pos=NUM"], beside)


def test_baselines_that_lead_are_named_and_other_rows_are_not(options):
    right, near, wrong = (lambda _: "a b"), (lambda _: "a b c"), (lambda _: "a b c d e")
    rivals = saying("good", right, "baseline"), saying("bad", wrong, "baseline")
    page = page_of(options, saying("ours", near), saying("best", right), *rivals)
    assert "- good beats ours in: length" in page and "within 2;" not in page
    assert "best beats" not in page and "bad beats ours in: length" not in page


def test_a_baseline_leads_by_being_lower_where_lower_is_better(options):
    def cost(outputs):
        style = Style("success", better=-1)
        return {"Cost": outputs.figure(([len(text)] for text in outputs.texts), style, float)}

    rivals = saying("low", lambda _: "a", "baseline"), saying("high", lambda _: "abc", "baseline")
    task = replace(TASK, metrics=[cost])
    page = page_of(options, saying("ours", lambda _: "ab"), *rivals, task=task)
    assert "low beats ours in: Cost." in page and "high beats ours in: no figure." in page


def test_weights_and_machine_are_stated_once_with_any_exceptions(options):
    methods = [saying(name, str) for name in "abc"]
    for method, machine in zip(methods, ["one", "two", "one"], strict=True):
        done = saved.Run(weights="w", machine=machine, generations=[Generation(target=0, text="")])
        saved.save(done, TASK, method.name, options)
    page = page_of(replace(options, rows="none"), *methods)
    assert "- Weights: w.\n- Machine: one; two for short.b.\n" in page


def test_a_second_model_is_no_exception_but_its_second_weights_are(options):
    methods = [saying(name, str) for name in "abcd"]
    for method, weights in zip(
        methods, ["e2e 1", "english 2", "english 2", "english 3"], strict=True
    ):
        done = saved.Run(weights=weights, generations=[Generation(target=0, text="")])
        saved.save(done, TASK, method.name, options)
    page = page_of(replace(options, rows="none"), *methods)
    assert "- Weights: e2e 1; english 2; english 3 for short.d.\n" in page


def test_a_variant_is_given_with_its_paired_difference(options):
    default, variant = (
        saying("default", lambda _: "a b"),
        saying("less", lambda i: "a b"[: i % 2 + 2]),
    )
    page = page_of(options, default, variant, layout=render.paired)
    # The exact interval is -70 to -30, and a bootstrap may end one sample further.
    assert re.search(r"\| less \| 20 / 20 \| 50.0; -50.0 \(-7[05].0 to -(25|30).0\) worse \|", page)
    assert "worse | 100.0; +0.0 (+0.0 to +0.0) |" in page


@pytest.mark.parametrize("source", ["folder", "revision"])
def test_two_runs_are_compared_on_the_targets_that_both_have(options, capsys, monkeypatch, source):
    before = page_of(options, saying("ours", lambda i: "a b" if i < 10 else ""))
    old = options.out
    if source == "revision":
        git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", "-C", old]
        for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "before"]):
            subprocess.run([*git, *command], check=True)
        monkeypatch.setattr(saved, "RESULTS", old)
    new = replace(
        options, out=old / "new", inputs=10, against=str(old) if source == "folder" else "HEAD"
    )
    rows = [Row(TASK, saying("ours", lambda _: "a b c"))]
    publish(Page("", "", "", rows), new)
    report = capsys.readouterr().out
    assert "| length | 100.0 | 0.0 | -100.0 (-100.0 to -100.0) | worse |" in report
    assert "| Length | 2.0 | 3.0 | +1.0 (+1.0 to +1.0) | changed |" in report
    assert report.endswith("these are worse: short, ours: length.\n")
    assert (old / "page.md").read_text("utf-8") == before
    with pytest.raises(InputError, match="neither a folder nor a git revision"):
        publish(Page("", "", "", rows), replace(new, against="nowhere"))


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["table", "--rows=fugde"], "Did you mean fudge?"),
        (["e2e", "--tasks=tags"], "unknown task"),
        (["e2e", "--inputs=0"], "at least 1"),
        (["facts"], "CTRLGEN_DATA lacks e2e/devset.csv"),
    ],
)
def test_a_bad_command_writes_nothing(flags, complaint, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CTRLGEN_DATA", str(tmp_path))
    assert main([*flags, f"--out={tmp_path}", f"--runs={tmp_path}"]) == 2
    assert complaint in capsys.readouterr().err and not [*tmp_path.iterdir()]


# Rows that a page can generate, and that have not been run.
UNPUBLISHED = {
    "benchmarks": [
        *(f"{task}.no-writer" for task in ("yelp", "webnlg")),
        *(f"{task}.masked" for task in ("compression", "compression-extractive")),
        *(f"{task}.no-writer" for task in ("compression", "compression-extractive")),
        "anlg.ours",
    ],
    "everyday": [
        *(f"careful-shortening.{method}" for method in ("no-diffusion", "no-writer")),
        *(f"subject-chars.{method}" for method in ("ours", "prompted", "masked")),
    ],
}


@pytest.mark.parametrize("name", PAGES)
def test_the_committed_generations_are_those_of_a_pages_rows(name):
    options = Options(name)
    rows = {f"{task.name}.{method.name}.json.gz" for task, method in PAGES[name](options).rows}
    committed = {path.name for path in options.out.glob(f"generations/{name}/*")}
    assert committed == rows - {f"{row}.json.gz" for row in UNPUBLISHED.get(name, ())}

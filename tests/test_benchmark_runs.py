"""`make benchmarks`, with tiny random models and made-up data."""

import gzip
import json
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
import torch

from ctrlgen import CtrlgenError
from ctrlgen.automata.tabulate import intersect, tabulate
from ctrlgen.control import automata_of
from ctrlgen.eval import readings
from ctrlgen.eval.baselines.masked import masked
from ctrlgen.eval.baselines.pretrained import Pretrained, Prompt
from ctrlgen.eval.baselines.prompted import prompted
from ctrlgen.eval.benchmarks import collie, commongen, examples, main, page, rows, yelp
from ctrlgen.eval.benchmarks.linear_judge import LinearJudge
from ctrlgen.eval.benchmarks.runner import Runner
from ctrlgen.eval.benchmarks.scoring import Line, Scorer
from ctrlgen.eval.benchmarks.tasks import Collie, Yelp
from ctrlgen.eval.measure import Score
from ctrlgen.eval.table.runs import Run
from ctrlgen.eval.table.workers import Workers
from ctrlgen.eval.teacher import HubTeacher
from ctrlgen.files.locate import weights_digest
from ctrlgen.models.state import OPEN
from ctrlgen.text.tokens import detokenize
from ctrlgen.text.vocabulary import MARKS

PROMPT = Prompt([("the cat", "the dog sings.")], "two birds")
PROBLEMS = [
    collie.Problem("sent02", [11, ["n't", "large-scale", "U.S"]]),
    collie.Problem("sent03", [9, 3]),
    collie.Problem("sent04", ["1,053", "Dog", "10am"]),
]


@pytest.fixture(scope="module")
def causal(backbone, tmp_path_factory):
    """The folders of two tiny random left-to-right models, with the tiny backbone's pieces."""
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast(
        tokenizer_file=f"{backbone}/tokenizer.json", eos_token="</s>"
    )
    size = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
    config = LlamaConfig(
        vocab_size=len(tokenizer), num_attention_heads=2, initializer_range=0.2, **size
    )
    folders = [str(tmp_path_factory.mktemp("causal")) for _ in range(2)]
    for seed, folder in enumerate(folders):
        torch.manual_seed(seed)
        LlamaForCausalLM(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    return folders


@pytest.mark.parametrize("problem", PROBLEMS, ids=lambda problem: problem.task)
def test_whatever_collies_controls_accept_meets_its_definition(problem):
    sentence, own = Collie(problem.task).request(problem).controls
    awkward = "We I B do can not gon na wanna Mr. dog 12 n't 's , : . ? - ' \" ... % ("
    words = [*awkward.split(), *sentence.given]
    automata = [*automata_of(sentence), *automata_of(own)]
    lattice, rng = (
        reduce(intersect, (tabulate(a, words, 14) for a in automata)),
        np.random.default_rng(0),
    )
    for _ in range(100):
        drawn = lattice.draw([OPEN] * 14, np.zeros((14, len(MARKS) + len(words)), np.float32), rng)
        text = detokenize([words[i - len(MARKS)] for i in drawn])
        assert problem.met(text) and all(a.accepts(text) for a in automata), text


@pytest.mark.parametrize("exact", [True, False])
def test_forks_in_one_cache_see_only_their_own_past(causal, monkeypatch, exact):
    if exact:
        monkeypatch.setattr("ctrlgen.eval.baselines.pretrained.has_fast_bfloat16", lambda _: False)
    model, fresh = Pretrained(causal[0]), Pretrained(causal[0])
    model.start(PROMPT._replace(instruction="an earlier one"))
    model.extend([0], [9])
    model.start(PROMPT)
    model.extend([0, 0, 0], [10, 11, 12])
    forked = model.extend([2, 0, 2], [13, 14, 15])
    for row, path in zip(forked, [[12, 13], [10, 14], [12, 15]], strict=True):
        logits = fresh.network(torch.tensor([model._prompt + path])).logits[0, -1].float()
        assert torch.allclose(row, logits.log_softmax(0), atol=1e-4 if exact else 0.2)


@pytest.mark.parametrize("n", [1, 6])
def test_the_masked_baseline_never_meets_a_dead_end(adapted, causal, n):
    problem = collie.Problem("sent02", [11, ["Yak", "large-scale", "cat"]])
    plan = adapted.plan(Collie("sent02").request(problem).controls)
    drafts = masked(Pretrained(causal[0]), PROMPT, plan, n, seed=0)
    assert len(drafts) == n and all(problem.met(d.text) and d.text[-1] == "." for d in drafts)


def test_the_prompted_baseline_always_has_the_greedy_answer(causal, monkeypatch):
    monkeypatch.setattr("ctrlgen.eval.baselines.pretrained.has_fast_bfloat16", lambda _: False)
    model = Pretrained(causal[0])
    (greedy,), several = prompted(model, PROMPT, 1, seed=0), prompted(model, PROMPT, 4, seed=1)
    assert len(several) == 4 and greedy.text in [draft.text for draft in several]


def test_candidates_fill_the_time(monkeypatch):
    def cost(writer, *_):
        return [rows.Generation(target=0, text="", seconds=1 + writer.candidates / 10)]

    monkeypatch.setattr(rows.Writer, "__call__", cost)
    writer = rows.Writer("masked", Collie("sent01"), rows.Models())
    assert [rows.candidates_within(s, writer, []) for s in (0.5, 4.95, 1e3)] == [2, 40, 512]


def test_the_judge_learns_from_its_lines(encoder):
    texts = [f"the {who} {does}" for who in ("cat", "dog", "bird") for does in ("sings", "sleeps")]
    judge = LinearJudge.fit(texts * 4, [True, False] * 12, encoder)
    assert judge(["the cats sings often", "the cats sleeps"]) == [True, False]


def test_the_page_says_where_a_baseline_wins():
    ours = {"Met": Score.of([1, 0]), "Grammatical": None, "Perplexity": 50.0, "Seconds": 1.0}
    theirs = ours | {"Grammatical": Score.of([1, 1]), "Perplexity": 40.0, "Seconds": 2.0}
    lines = [Line("ours", "", 2, ours), Line("masked", "", 2, theirs), Line(None, "", 2, theirs)]
    assert [*page.standings(lines)] == ["The masked baseline wins in: Perplexity."]


@pytest.fixture
def data(tmp_path, monkeypatch):
    """CommonGen's files, and no others but those that a test adds."""

    def data_file(name):
        if not (path := tmp_path / name.split("/")[1]).exists():
            raise CtrlgenError(f"there is no {name}.")
        return path

    for module in (collie, commongen, yelp):
        monkeypatch.setattr(module, "data_file", data_file)
    sets = [
        {"concept_set_idx": i, "concepts": ["Yak", "cat"], "target": "A secret."} for i in range(7)
    ]
    (tmp_path / "common-gen_validation.json").write_text(json.dumps(sets))
    (tmp_path / "commongen.train.src_alpha.txt").write_text("Yak dog\n")
    monkeypatch.setattr(readings, "FILED", tmp_path / "filed.tsv")
    monkeypatch.setattr(examples, "SCENES", {"Yak bird": "Yak sings at birds."})
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_run_resumes_skips_rescores_and_keeps_no_input(data, adapted_folder, causal, monkeypatch):
    def run(*flags):
        models = [f"--model={adapted_folder}", f"--baseline={causal[0]}", f"--teacher={causal[1]}"]
        flags = [*models, "--preset=fast", "--workers=1", "--out=out", *flags]
        return main.run(main.build_parser().parse_args(flags)).read_text()

    def write(writer, case, seed):
        written.append(seed)
        return original(writer, case, seed)

    written, original = [], rows.Writer.write
    monkeypatch.setattr(rows, "MOST_CANDIDATES", 2)
    first = run("--inputs=5")
    assert "Skipped: there is no collie/sentence" in first and "masked, best of 2 | 5 |" in first
    assert weights_digest(adapted_folder) in first and "baseline wins in" in first
    assert b"secret" not in readings.UNREAD.read_bytes()
    saved = gzip.decompress(Path("out/benchmarks/commongen.ours.json.gz").read_bytes())
    assert json.loads(saved).keys() == {"note", "machine", "generations"}

    monkeypatch.setattr(rows.Writer, "write", write)
    assert run("--rows=none") == first and not written
    run("--profile=full", "--rows=ours")
    assert written == [5, 6]

    readings.UNREAD.write_text(readings.UNREAD.read_text().replace("\n\t", "\nno\t"))
    readings.file_answers()
    ours = [line for line in run("--rows=ours", "--inputs=5").splitlines() if "ctrlgen," in line]
    assert [line.split(" | ")[1] for line in ours] == ["5", "7"]
    assert all(line.split(" | ")[3:5] == ["0.0 (0–0)"] * 2 for line in ours)


def test_yelp_is_steered_by_one_model_and_judged_by_another(data, adapted_folder, causal, encoder):
    from transformers import AutoTokenizer, BertForSequenceClassification

    labels = {0: "NEGATIVE", 1: "POSITIVE"}
    BertForSequenceClassification.from_pretrained(encoder, id2label=labels).save_pretrained("steer")
    AutoTokenizer.from_pretrained(encoder).save_pretrained("steer")
    for label, line in enumerate(["the cat sleeps .\n", "the cat sings .\n"]):
        (data / f"sentiment.dev.{label}").write_text(line * (yelp.HELD_OUT + 5))
    task = Yelp(data, tuning=True, steering=str(data / "steer"), encoder=encoder)
    runner = Runner(rows.Models(str(adapted_folder), "fast", causal[0]), data, data)
    runner.generate(task, rows.ROWS, 1, Workers())
    text = runner.publish([task], Scorer(causal[1], HubTeacher, data)).read_text()
    assert "| The source, copied | 1 | 0.0 |" in text and "right on 100.0% of 400" in text
    assert "prompted, best of" in text and "masked, best of" not in text
    assert Run.load(runner.path(task, "ours")).generations[0].text and not readings.UNREAD.exists()


def test_the_baseline_may_not_judge_itself():
    with pytest.raises(CtrlgenError, match="its own texts"):
        main.run(main.build_parser().parse_args(["--baseline=x", "--teacher=x"]))

"""A writer in the loop: `prompt`, and decoding under the constraints."""

import gc
import json
import math
import re

import pytest
import tiny_writer
import toy
from stand_in_server import reply

from ctrlgen import Brief, Control, DiffusionLM, InputError, check_control
from ctrlgen.controls import Prompt
from ctrlgen.sampling import beam
from ctrlgen.text.tokens import tokenize
from ctrlgen.writers.local import LocalWriter
from ctrlgen.writers.pretrained import WRITER
from ctrlgen.writers.writer import Draft


@pytest.fixture(scope="module")
def local(adapted, tmp_path_factory):
    return DiffusionLM(adapted.bundle, tiny_writer.save_writer(tmp_path_factory.mktemp("writer")))


@pytest.fixture
def decoded(monkeypatch):
    """To a random writer every ending is abrupt, and no text is much likelier than another."""
    monkeypatch.setattr(beam, "ABRUPT", -math.inf)
    monkeypatch.setattr(beam, "MARGIN", math.inf)
    return lambda *args, **options: [draft.text for draft in beam.decoded(*args, **options)]


def served(lm, server, *drafts):
    server.script += [reply(draft) for draft in drafts] * 50
    return DiffusionLM(lm.bundle, server.name)


def test_a_draft_that_meets_the_constraints_is_the_answer_as_written(adapted, server):
    lm = served(adapted, server, 'Headline: "Axolotls Sing at Last"')
    (sample,) = lm.generate(["prompt=About axolotls", "chars=-30"], seed=0)
    assert sample.text == "Axolotls Sing at Last" and sample.satisfied
    assert [(v.satisfied, v.measured) for v in sample.controls] == [(None, None), (True, 21)]


def test_the_writer_is_told_the_prompt_and_the_other_controls(adapted, server):
    specs = ["prompt=About tea", "words=3-5", "include=tea|cup", "exclude=cold", "word=-1:pot"]
    served(adapted, server, "tea in a pot").generate(specs, seed=0, best_of=1)
    assert server.seen[0][2]["messages"][-1]["content"] == (
        "Write: About tea\nRequirements: 3 to 5 words. "
        'Include "tea" or "cup". Do not use: cold. End with "pot".'
    )


def test_a_servers_draft_is_edited_until_it_meets_the_constraints(adapted, server):
    lm = served(adapted, server, "the old axolotl sings at school.")
    (sample,) = lm.generate(["prompt=x", "words=5", "exclude=old"], seed=0, best_of=4, repair=0)
    assert sample.satisfied and len(sample.text.split()) == 5 and "axolotl" in sample.text


def test_samples_share_their_drafts_and_differ(adapted, server):
    drafts = ["the cat sings.", "the dogs sing.", "the old cat sings badly."]
    samples = served(adapted, server, *drafts).generate("prompt=x", n=3, seed=0, best_of=3)
    assert sorted(sample.text for sample in samples) == sorted(drafts) and len(server.seen) == 3


@pytest.mark.parametrize(
    "specs",
    [
        ["chars=23"],
        ["words=5", "word=2:$5"],
        ["keywords=dog,school", "chars=-40"],
        ["include=Halo Mini", "exclude=the"],
        ["infill=The axolotl ___ at school."],
    ],
)
def test_a_local_writer_decodes_only_what_the_constraints_accept(local, specs, decoded):
    plan = local.plan(["prompt=About cats", *specs])
    texts = decoded(plan.writer, plan, ["the cat sings."], 6, seed=0)
    assert len(texts) >= 3 and all(map(plan.language.accepts, texts))
    assert texts == decoded(plan.writer, plan, ["the cat sings."], 6, seed=0)


def test_decoding_frees_its_tables_without_waiting_for_the_garbage_collector(local, decoded):
    plan = local.plan(["prompt=x", "words=5"])
    gc.collect()
    gc.disable()
    try:
        assert decoded(plan.writer, plan, [], 2, seed=0)
        assert beam.Lookahead not in map(type, gc.get_objects())
    finally:
        gc.enable()


def test_it_goes_back_and_then_gives_up_where_every_ending_is_abrupt(local, monkeypatch):
    plan, depths, forks = local.plan(["prompt=x", "words=9"]), [], beam._forks

    def counted(rows, partials, *more):
        depths.append(len(partials[0].pieces))
        return forks(rows, partials, *more)

    monkeypatch.setattr(beam, "_forks", counted)
    monkeypatch.setattr(beam, "ABRUPT", 0)
    assert beam.decoded(plan.writer, plan, [], 2, seed=0) == []
    assert depths != sorted(depths)
    assert local.generate(["prompt=x", "words=9"], seed=0, best_of=2)[0].satisfied


def test_a_missing_sentence_is_asked_for_alone(adapted, server):
    lm = served(adapted, server, "The dogs sleep.")
    (sample,) = lm.generate("infill=The cat sings. ___ The cat sleeps.", seed=0, best_of=1)
    assert sample.text == "The cat sings. The dogs sleep. The cat sleeps." and sample.satisfied
    assert "which is: The cat sleeps." in server.seen[0][2]["messages"][-1]["content"]


def test_it_may_decode_a_word_that_only_its_drafts_have(local, decoded):
    plan = local.plan(["prompt=x", r"regex=(cat|z[a-z]x[a-z]q)"])
    assert "zyxwq" not in plan.bundle.vocabulary
    assert "zyxwq" in decoded(plan.writer, plan, ["the zyxwq sings."], 4, seed=0)


def test_it_decodes_a_word_that_is_asked_for_only_at_its_place(local, decoded):
    plan = local.plan(["prompt=x", "word=3:dog", "words=3", "spelling=cat|dog"])
    texts = decoded(plan.writer, plan, [], 4, seed=0)
    assert texts and all(re.findall("cat|dog", t.lower()) == ["cat", "cat", "dog"] for t in texts)


def test_its_decoding_follows_the_hints_of_a_tag_list(local, decoded):
    plan = local.plan(["prompt=x", "pos@20=DET,NOUN,VERB,PUNCT"])
    texts = decoded(plan.writer, plan, [], 6, seed=0)
    assert {toy.TAG[text.split()[1]] for text in texts} == {"NOUN"}


def test_a_local_writers_log_probability_ranks_the_drafts(local, monkeypatch):
    drafts = ["the cat sings.", "cat the the sings", "the dogs sing."]
    writer = local.plan("prompt=x").writer
    monkeypatch.setattr(writer, "drafts", lambda *_: [*map(Draft, drafts)])
    for liked in drafts:
        scores = lambda _, texts, liked=liked: [-500.0 * (t != liked) for t in texts]  # noqa: E731
        monkeypatch.setattr(writer, "log_probs", scores)
        assert local.generate("prompt=x", seed=0)[0].text == liked


def test_what_it_decodes_keeps_a_sources_essential_words(local, decoded):
    plan = local.plan(["rewrite=the 12 old dogs do not sing at school.", "words=-5"])
    texts = decoded(plan.writer, plan, [], 4, seed=0)
    assert texts and all("12" in text and "school" in text.lower() for text in texts)


def test_a_text_scores_less_off_the_subject_or_with_a_made_up_figure(local):
    (prompt,) = local.plan("prompt=A headline about 3 lost parrots").control.parts
    on, off, made_up = prompt.score(["3 Parrots Lost", "3 Headlines", "3 Parrots Lost for $5"])
    assert on == 0 and off < 0 and made_up < 0


def test_a_sample_does_not_depend_on_the_others(local):
    specs = ["prompt=x", "words=4"]
    alone = local.generate(specs, seed=3, best_of=3)[0].text
    assert next(local.stream([specs, "prompt=y"], 2, 3, best_of=3)).text == alone


def test_a_sample_past_the_first_five_does_not_depend_on_how_many_are_asked_for(local):
    specs, options = ["prompt=x", "words=4"], {"seed": 3, "best_of": 3}
    seven = [sample.text for sample in local.generate(specs, n=7, **options)]
    many = [sample.text for sample in local.stream([specs, "prompt=y"], 9, **options)]
    assert many[:7] == seven and seven[5:] != seven[:2]


def test_drafts_that_cannot_win_are_not_scored(local, monkeypatch):
    scored = []

    class Noting(Control):
        def score(self, texts):
            scored.extend(texts)
            return [-50.0 * ("dog" in text) for text in texts]

    texts = ["the dog sings.", "a dog sings.", "the cat sings.", "a cat sings.", "the cats sing."]
    drafts = [*map(Draft, texts, [-1, -2, -3, -4, -900])]
    monkeypatch.setattr(LocalWriter, "drafts", lambda *_: drafts)
    monkeypatch.setattr(Noting, "threshold", None)
    assert local.generate(["prompt=x", Noting()], seed=0)[0].text in texts[2:4]
    assert set(scored) == set(texts[:4])


def test_a_decoded_sentence_of_a_passage_is_little_longer_than_its_drafts(local, decoded):
    plan = local.plan(["prompt=About cats", "sentences=2", "each:word=-1:school"])
    texts = decoded(plan.writer, plan, ["the cat sings."], 6, seed=0)
    longest = max(4, plan.length_weights.argmax()) + beam.LEEWAY
    assert texts and all(len(tokenize(text)) <= longest for text in texts)


def test_a_servers_draft_that_passes_is_not_edited(adapted, server):
    lm = served(adapted, server, "Axolotls glow purple.")
    samples = lm.generate(["prompt=x", "words=3"], n=3, seed=0, best_of=1)
    assert {sample.text for sample in samples} == {"Axolotls glow purple."}


def test_prompt_keeps_the_contract(local):
    assert check_control(Prompt("About cats"), local) is None


def test_a_named_writer_serves_a_request_with_no_prompt(adapted, server):
    (sample,) = served(adapted, server, "Two dogs bark.").generate("keywords=dog", seed=0)
    assert sample.text == "Two dogs bark."


def test_the_default_writer_serves_only_meaning_on_a_model_that_is_a_download(adapted, monkeypatch):
    assert adapted.plan("rewrite=the cat sings.").bundle.writer is None
    monkeypatch.setattr(type(adapted.bundle.denoiser), "needs_download", True)
    for spec in ("prompt=x", "rewrite=the cat sings.", "facts=name[Tom]"):
        assert adapted.plan(spec).bundle.writer == WRITER
    assert adapted.plan(["keywords=cat", "chars=-40"]).bundle.writer is None
    assert DiffusionLM(adapted.bundle, "None").plan("rewrite=a cat.").bundle.writer is None


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [("prompt=x", "--writer"), ("prompt= ", "say what"), ("prompt=" + "a " * 1001, "1,000 words")],
    ids=["no writer", "blank", "long"],
)
def test_what_cannot_be_done_is_refused(lm, spec, complaint):
    with pytest.raises(InputError, match=complaint):
        lm.plan(spec)


def test_a_job_comes_before_the_prompt_that_says_how():
    joined = Brief.joined([Brief("prompt", "Kindly"), Brief("change", source="Go."), Brief()])
    assert (joined.job, joined.prompt, joined.source) == ("change", "Kindly", "Go.")


def generate(cli, folder, server, *args):
    return cli("generate", "--model", folder, "--writer", server.name, "--best-of", 1, *args)


def test_a_prompt_quotes_a_rows_cells_as_text(cli, adapted_folder, server, tmp_path):
    (rows := tmp_path / "rows.csv").write_text("Name,sentence\n{sentence} \\1,Mugs\n")
    spec = "prompt=Sell {name}: {Sentence} {other}"
    status, out, err = generate(
        cli, adapted_folder, server, "--requests", rows, "--control", spec, "--json", "--strict"
    )
    assert status == 0 and "in the prompt: Name, sentence" in err
    assert (
        server.seen[0][2]["messages"][-1]["content"] == "Write: Sell {sentence} \\1: Mugs {other}"
    )
    assert json.loads(out)["controls"][0]["satisfied"] is None


def test_a_server_that_fails_loses_no_finished_row(cli, adapted_folder, server, tmp_path):
    (rows := tmp_path / "rows.csv").write_text("prompt\nOne\nTwo\n")
    args = "--requests", rows, "--out", (out := tmp_path / "out.txt")
    server.script += [reply("First."), (400, "broken")]
    status, _, err = generate(cli, adapted_folder, server, *args)
    assert status == 2 and "400" in err
    server.script += [reply("Second.")]
    assert generate(cli, adapted_folder, server, *args)[0] == 0
    assert out.read_text() == "First.\nSecond.\n"


def test_a_server_is_shown_the_passage_so_far(adapted, server):
    lm = served(adapted, server, "the cat sings.", "the dogs sleep.")
    (sample,) = lm.generate(["prompt=Pets", "sentences=2", "last:words=3"], seed=0, best_of=1)
    assert sample.text == "the cat sings. the dogs sleep." and sample.satisfied
    assert server.seen[1][2]["messages"][-1]["content"] == (
        "Write: Pets\nSentences: 2\nSentence 2: Exactly 3 words.\n"
        "The lines so far:\nthe cat sings.\nReply with the next line alone."
    )


def test_a_local_writer_goes_on_from_the_lines_so_far(local):
    writer = local.plan("prompt=x").writer
    first, second = Brief("verse", lines=2), Brief("verse", lines=2, before=("the cat",))
    pieces = writer.encode("the cat\nsat")
    whole = writer.start(first).extend([0], [pieces])
    expected = whole.log_probs + whole.next_log_probs[:, writer.end_pieces].logsumexp(1)
    parts = writer.log_probs(first, ["the cat"]) + writer.log_probs(second, ["sat"])
    assert sum(parts) == pytest.approx(float(expected), abs=0.3)


def test_a_local_writer_writes_a_passage_under_its_constraints(local):
    (sample,) = local.generate(["prompt=x", "lines=2", "each:words=3"], seed=0, best_of=2)
    assert [len(line.split()) for line in sample.text.split("\n")] == [3, 3]


def test_a_prompt_that_would_fill_the_canvas_is_written_in_sentences(local):
    words = f"words={local.bundle.max_length}"
    assert local.plan(["prompt=x", words]).brief.lines > 1 and not local.plan(words).brief.lines

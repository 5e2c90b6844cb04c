"""`ctrlgen rewrite`, with a scripted writer or none."""

import io
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import tiny_writer
from stand_in_server import reply
from test_docs import ROOT, blocks, commands

from ctrlgen.documents.document import Document
from ctrlgen.documents.edits import without_emphasis
from ctrlgen.documents.markdown import read_markdown
from ctrlgen.documents.mending import Mending
from ctrlgen.documents.place import LOSS, Place
from ctrlgen.documents.style import Style
from ctrlgen.files.lock import locked
from ctrlgen.sampling.registry import parse_control
from ctrlgen.writers.entailment import Inference

AROUND = "---\r\na: old\r\n---\r\n\r\n{}\r\n\r\n```\r\nold\r\n```\r\n\r\n| old |\r\n|---|\r\n"
THREE = "The old cat sleeps. The dog sings.\nThe old bird sings.\n\nThe old dog sleeps often.\n"


@pytest.fixture
def rewrite(cli, toy_folder, tmp_path, monkeypatch):
    """Runs the command on a file that holds `source`."""
    monkeypatch.chdir(tmp_path)

    def run(source, *args, name="in.md"):
        Path(name).write_bytes(source.encode())
        args = [f"--control={a}" if "=" in a and a[0] != "-" else a for a in args]
        return cli("rewrite", name, f"--model={toy_folder}", "--best-of=4", *args)

    return run


@pytest.fixture
def writer(server, monkeypatch):
    """Gives the flag of a writer with these drafts. The entailment model passes every text."""

    class Credulous:
        def infer(self, premise, hypothesis):
            return Inference(entailment=1, neutral=0, contradiction=0)

    monkeypatch.setattr("ctrlgen.writers.fidelity.load_entailment", lambda _: Credulous())

    def flag(*drafts):
        server.script += list(map(reply, drafts)) * 50
        return f"--writer={server.name}"

    return flag


@pytest.fixture
def no_model(monkeypatch):
    monkeypatch.setattr("ctrlgen.bundle.Bundle.load", lambda *_: pytest.fail("a model was loaded"))


def test_only_the_sentence_that_breaks_a_control_changes(rewrite, writer, server):
    prose = "> The dog  sings. The **old** cat\r\n> sleeps at [home](old) with `old`. It sings."
    flag = writer("The aged cat sleeps at home with `X`.")
    status, out, err = rewrite(AROUND.format(prose), "exclude=old", flag)
    assert (status, out) == (0, AROUND.format(prose.replace("**old**", "**aged**")))
    assert "Changed 1 of 3 sentences." in err
    asked = {request["messages"][-1]["content"] for _, _, request in server.seen}
    assert len(asked) == 1 and "The old cat sleeps at home with `X`." in asked.pop()


def test_a_long_sentence_is_split_by_the_writer(rewrite, writer, server):
    flag = writer("The cat sleeps at home. Meanwhile the dog sings.")
    status, out, _ = rewrite("The cat sleeps at home\nwhile the dog sings.", "each:words=-6", flag)
    assert (status, out) == (0, "The cat sleeps at home.\nMeanwhile the dog sings.")
    assert server.seen[0][2]["messages"][-1]["content"].startswith("Split this in two.")


def test_a_local_writer_decodes_around_links_and_code(rewrite, writer, tmp_path):
    flag = f"--writer={tiny_writer.save_writer(tmp_path / 'writer')}"
    status, out, _ = rewrite("The old `cat` sleeps at [home](u).", "exclude=old", flag, "--seed=0")
    assert status == 0 and "old" not in out and "`cat`" in out and "[home](u)" in out


def test_with_no_writer_a_long_sentence_is_split_where_its_clauses_meet(rewrite):
    status, out, _ = rewrite("The cat sleeps at *home*, but it sings badly.", "each:words=-6")
    assert (status, out) == (0, "The cat sleeps at *home*. But it sings badly.")


@pytest.mark.parametrize(
    "source, mended",
    [
        ("Simply see the *cat*.", "See the *cat*."),
        ("It is a very old cat.", "It is an old cat."),
        ("The cat really sleeps at home now.", "The cat sleeps at home now."),
        ("The cat just sleeps, but now it sings well.", "The cat sleeps. But now it sings well."),
    ],
)
def test_a_banned_word_of_emphasis_is_left_out(rewrite, source, mended):
    status, out, _ = rewrite(source, "exclude=simply,very,really,just", "each:words=-6")
    assert (status, out) == (0, mended)


@pytest.mark.parametrize(
    "text, left",
    [
        ("a very useful tool", "a useful tool"),
        ("A really honest answer", "An honest answer"),
        ('an extremely "big" cat', 'a "big" cat'),
        ("a very unbrioish kettle", "an unbrioish kettle"),
    ],
)
def test_the_article_suits_the_sound_of_the_word_that_is_left(text, left):
    assert without_emphasis(text, lambda _: True) == left


@pytest.mark.parametrize(
    "text",
    [
        *("It is not very old.", "It is more easily seen.", "The very end"),
        *("a just cause", "It has quite a few.", "Write simply and well."),
    ],
)
def test_a_word_of_emphasis_stays_where_the_sense_needs_it(text):
    assert without_emphasis(text, lambda _: True) == text


def placed(source, *specs):
    """The control that stands for a document of that one sentence, with a writer beside it."""
    (sentence,) = Document(source, read_markdown).sentences
    place = Place(sentence, Style([*map(parse_control, specs)], None), lambda text: "")
    place.setup(SimpleNamespace(writer=True))
    return place


@pytest.mark.parametrize(
    "second, fault",
    [
        ("Such as fish, milk and eggs.", "leaves a fragment"),
        ("Because it is hungry, and thin.", "leaves a fragment"),
        ("Since it is hungry.", "leaves a fragment"),
        ("Instead of milk.", "leaves a fragment"),
        ("Note that if it is hungry.", "leaves a fragment"),
        ("An example: if it is hungry.", "leaves a fragment"),
        ("Note that if it is hungry, it eats fish.", ""),
        ("Note that for now it eats fish.", ""),
        ("For example, it eats fish.", ""),
        ("Is it fish?", ""),
    ],
)
def test_a_split_leaves_no_fragment(second, fault):
    place = placed("The cat likes food, such as fish.", "each:words=-5")
    assert place.review([f"The cat likes food. {second}"])[0].fault == fault


def test_a_rewrite_pays_for_each_word_that_it_drops():
    place = placed("The very old cat sleeps while the small dog sings.", "exclude=very")
    texts = "The old cat sleeps. The small dog sings.", "The cat sleeps. The dog sings."
    assert place.score(texts) == [0, -2 * LOSS]


def test_a_draft_that_changes_a_number_is_not_taken(rewrite, writer):
    flag = writer("The 4 cats sleep. They sing.", "The 3 cats sleep. They also sing.")
    out = rewrite("The 3 cats sleep and also sing.", "each:words=-4", flag)[1]
    assert out == "The 3 cats sleep. They also sing."


def test_what_cannot_be_mended_stays_and_is_listed_by_line(rewrite):
    source = (
        f"# The old cat\n\nThe dog sings.\nSee [the old dog](u).\n\nThe old {'cat ' * 20}sings."
    )
    status, out, err = rewrite(source, "exclude=old")
    assert (status, out) == (1, source)
    heading, link, long = (line for line in err.splitlines() if "'exclude=old'" in line)
    assert heading.startswith("in.md:1: ") and "heading" in heading
    assert link.startswith("in.md:4: 'See [the old dog](u).'") and "links" in link
    assert long.startswith("in.md:6: ") and "24 tokens" in long


def test_a_word_list_allows_code(rewrite, writer):
    Path("words.txt").write_text("the cat sleep at")
    flag = writer("The cat sleeps at `X`.")
    status, out, _ = rewrite("The cat naps at `zoo`. The `dog` sleeps.", "wordlist=words.txt", flag)
    assert (status, out) == (0, "The cat sleeps at `zoo`. The `dog` sleeps.")


def test_a_grade_holds_of_each_sentence(rewrite, writer):
    easy = "The dog sings. " * 20
    flag = writer("The cat sleeps a lot.")
    status, out, _ = rewrite(f"{easy}The animal hibernates continually.", "grade=-3", flag)
    assert (status, out) == (0, f"{easy}The cat sleeps a lot.")


def test_a_control_that_needs_the_model_is_asked_of_each_sentence(rewrite):
    status, out, _ = rewrite("The dog sings. The cat sleeps often.", "each:word=-1:often")
    first, second = out.split(". ")
    assert status == 0 and first.endswith(" often") and second == "The cat sleeps often."


def test_sentences_share_the_size_of_a_short_document(rewrite):
    status, out, _ = rewrite(THREE, "words=-13")
    assert status == 0 and len(out.split()) <= 13 and out.count(".") == 4 and out.count("\n") == 4
    status, _, err = rewrite(THREE, "words=-2")
    assert status == 1 and "the whole still misses 'words=-2'" in err


def test_a_long_document_that_needs_no_change_loads_no_model(rewrite, no_model):
    source = "The *old* cat sleeps at [home](u). The dog sings a lot.\n\n" * 10_000
    Path("words.txt").write_text("the old cat sleep at home dog sing a lot")
    controls = "exclude=very", "each:words=-25", "grade=-5", "wordlist=words.txt", "spelling=[^z]*"
    assert rewrite(source, *controls) == (0, source, "Changed 0 of 20,000 sentences.\n")


@pytest.mark.parametrize(
    "controls, message",
    [
        (["words=-400"], "at most 500 words, and this has 600"),
        (["include=cat"], "as in each:include="),
        (["last:words=3"], "cannot be asked of a document"),
        (["rewrite=A cat."], "cannot be asked of a document"),
        (["prompt=Be kind"], "one that can be checked"),
        ([], "one that can be checked"),
    ],
)
def test_a_control_that_does_not_suit_a_document_is_refused(rewrite, no_model, controls, message):
    status, out, err = rewrite("The dog sings. " * 200, *controls)
    assert (status, out) == (2, "") and message in err


def test_the_input_is_never_replaced(rewrite, no_model):
    Path("link.md").symlink_to("in.md")
    for out in ("in.md", "link.md"):
        status, _, err = rewrite(THREE, "exclude=old", f"--out={out}", "--overwrite")
        assert status == 2 and "is the file that is read" in err
    assert Path("in.md").read_text() == THREE


def test_an_output_that_exists_or_is_being_written_is_refused(rewrite, no_model):
    with locked(Path("out.md")):
        assert "another run is writing" in rewrite(THREE, "exclude=old", "--out=out.md")[2]
    Path("out.md").write_text("Mine.")
    assert "--overwrite" in rewrite(THREE, "exclude=old", "--out=out.md")[2]
    assert Path("out.md").read_text() == "Mine."


def test_a_killed_run_continues_to_the_same_result(rewrite, monkeypatch):
    mend, mended = Mending.mend, []

    def dying(self, index, seed):
        mended.append(index)
        if len(mended) == 3:
            raise KeyboardInterrupt
        return mend(self, index, seed)

    whole = rewrite(THREE, "exclude=old", "--seed=3")[1]
    monkeypatch.setattr(Mending, "mend", dying)
    assert rewrite(THREE, "exclude=old", "--out=out.md", "--seed=3")[0] == 130
    assert not Path("out.md").exists()
    assert "differs in its input" in rewrite(f"{THREE}\n", "exclude=old", "--out=out.md")[2]
    status, _, err = rewrite(THREE, "exclude=old", "--out=out.md")
    assert status == 0 and "Continuing after 2 sentences" in err and mended == [0, 2, 3, 3]
    assert Path("out.md").read_text() == whole and "old" not in whole
    assert sorted(path.name for path in Path().iterdir()) == ["in.md", "out.md"]


def test_a_pipe_gets_the_documents_own_bytes(no_model, monkeypatch, capsysbinary):
    from ctrlgen.cli.main import main

    content = "Café \x1b[31m\r\nsings.\r".encode("utf-16")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert main(["rewrite", "-", "--control=exclude=old"]) == 0
    assert capsysbinary.readouterr().out == content


def test_a_terminal_is_shown_the_changes_and_obeys_no_escape(rewrite, writer, terminal):
    flag = writer("The aged cat sleeps.")
    _, out, err = rewrite("The old cat sleeps.\r\n\r\n    \x1b[2J", "exclude=old", flag)
    assert out == "The aged cat sleeps.\n\n    \\x1b[2J\n"
    assert "line 1: " in err and "\x1b[4;32maged" in err and "\x1b[9;31mold" in err


def test_the_documents_page_runs(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = [ROOT / "docs" / "documents.md"]
    Path("guide.md").write_text(*blocks("markdown", page), "utf-8")
    printing, writing = (cli(*a, "--model=e2e", "--seed=0") for a in commands("text", page))
    assert printing[0] == writing[0] == 0 and printing[1] == Path("new.md").read_text("utf-8")
    assert printing[1].count("very") == 2 and "bridge. It serves\nItalian" in printing[1]

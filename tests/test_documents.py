"""Reading a document's sentences, and putting rewritten ones back."""

import gzip

import pyromark
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctrlgen import InputError
from ctrlgen.documents.cells import source_of, text_of
from ctrlgen.documents.document import Document
from ctrlgen.documents.markdown import read_markdown
from ctrlgen.documents.plain import read_plain


def texts(source, reader=read_markdown):
    return [sentence.text for sentence in Document(source, reader).sentences]


def put(source, text, reader=read_markdown, encoding="utf_8"):
    """The document with `text` for its first sentence, or None if it does not fit."""
    document = Document(source, reader, encoding)
    cells = document.fitted(document.sentences[0], text)
    return cells and document.rewritten({document.sentences[0]: source_of(cells)})


@pytest.mark.parametrize(
    "source",
    [
        "---\ntitle: Not prose.\n---\n",
        "+++\ntitle = 'Not prose.'\n+++\n",
        "```\nNot prose.\n```\n",
        "- ~~~\n  Not prose.\n  ~~~\n",
        "    Not prose.\n",
        "| Not prose. |\n|---|\n| Nor this. |\n",
        "<div>\nNot prose.\n</div>\n",
        "<!-- Not prose. -->\n",
        "[label]: http://a.example 'Not prose.'\n",
        "[![Not prose.](a.svg)](b) ![Nor this.](c.svg)\n",
        "$$\nNot prose.\n$$\n",
        "",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_what_is_not_prose_has_no_sentence(source, line_end):
    assert texts(f"{source}\nThis is.".replace("\n", line_end)) == ["This is."]


@pytest.mark.parametrize(
    "source, expected",
    [
        ("> One **bold\n> word**. Two.", ["One bold word.", "Two."]),
        ("- [x] milk\n- eggs\n  - brown", ["milk", "eggs", "brown"]),
        ("Run `a. B` now. `c` ends it.", ["Run `X` now.", "`X` ends it."]),
        ("See [Go. Now](u) or [this][r].", ["See Go. Now or this."]),
        ("See <http://a.example>, www.b.example/c.", ["See `X`, `Y`."]),
        ("Set max_size in a/b.py to {n}.", ["Set `X` in `Y` to `Z`."]),
        ("Press <kbd>Esc</kbd> <b>now</b>.", ["Press `X` now."]),
        ("Caf&eacute; \\*1\\* costs $5 or $6.", ["Café *1* costs $5 or $6."]),
        ("So.[^1] Yes.\n\n[^1]: Dr. Li paid 4.50.", ["So.", "Yes.", "Dr. Li paid 4.50."]),
        ("Ann Lee  \nHigh Street<br>Leeds", ["Ann Lee", "High Street", "Leeds"]),
        ('"I use it. It is *fine*." "Stop." So.', ["I use it.", "It is fine.", '"Stop."', "So."]),
        (":::note\nTake care\n:::", ["Take care"]),
        ("> [!NOTE]\n> Take care.", ["Take care."]),
        pytest.param(">" * 3000 + " Deep.", ["Deep."], id="deep"),
    ],
)
def test_sentences_are_read_as_a_reader_sees_them(source, expected):
    assert texts(source) == expected


def test_plain_text_joins_wrapped_lines_and_no_others():
    source = "Menu\n====\nOur hours\nWe open on every day of the week but\nMonday. Ask *us*\nfor:\n"
    assert texts(source + "- tea\n- cake", read_plain) == [
        "Menu",
        "Our hours",
        "We open on every day of the week but Monday.",
        "Ask *us* for:",
        "tea",
        "cake",
    ]


@pytest.mark.parametrize("reader", [read_markdown, read_plain])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_sentence_knows_its_line(reader, line_end):
    source = "\ufeffOne. Two goes\non. Three.\n\n\nFour.\n".replace("\n", line_end)
    assert [sentence.line for sentence in Document(source, reader).sentences] == [1, 1, 2, 5]


@pytest.mark.parametrize(
    "source, text, expected",
    [
        ("It is **very** good.", "It is good.", "It is good."),
        ("It is **very good**.", "It is good.", "It is **good**."),
        ("It is _very good_ now.", "It is great now.", "It is _great_ now."),
        ("It is *good indeed* now.", "It is good now.", "It is *good* now."),
        ("Simply run `a`.", "Run `X`.", "Run `a`."),
        ("> It is\r\n> very good.", "It is good.", "> It is\r\n> good."),
        ("- It is very\n  big  now", "It is huge now.", "- It is\n  huge  now"),
        ("- just do it:", "Do it.", "- do it:"),
        ("We ate, and\nwe left.", "We ate. We left.", "We ate.\nWe left."),
        ("Use `a` after [b c](u).", "After b c, use `X`.", "After [b c](u), use `a`."),
        ("We **now** go home.", "We go home now.", "We go home **now**."),
        ("It’s very &lt; \\* un**fit**.", "It's < * unfit.", "It’s &lt; \\* un**fit**."),
        ("The cafe\u0301’s very good.", "The café's good.", "The cafe\u0301’s good."),
        ("A very bi\u00adg 👨\u200d🎨.", "A big 👨🎨.", "A bi\u00adg 👨\u200d🎨."),
        ("It is very[^1] good.", "It is good.", "It is[^1] good."),
        ("Run `a` very fast.", "Run fast.", None),
        ("Run `a` very fast.", "Run `X` and `X`.", None),
        ("See the [very end](u).", "See the end.", None),
        ("It is very good.", "It is *good*.", None),
        ("It is very good.", "It is <script>good.", None),
        ("It is step\none now.", "It is step 1. Now.", None),
    ],
)
def test_a_rewrite_takes_the_markup_and_line_breaks_of_its_source(source, text, expected):
    assert put(source, text) == expected


def test_a_rewrite_must_fit_the_encoding():
    assert put("A to B.", "A → B.", encoding="cp1252") is None
    assert put("A to B.", "A – B.", encoding="cp1252") == "A – B."


MARKUP = [*"*_`[]()<>\\&#|-!$~\n\r \t.,é😀\u00a0", "**", "\n\n", "\r\n", "\n> ", "\n- ", "\n```\n"]
MARKUP += ["\n---\n", "](u)", "[^1]", "[^1]: ", "<b>", "</b>", "<code>", "</code>", "&amp;", "    "]
WORDS = ["The ", "very ", "old ", "cat", "dog. ", "1. ", "It's "]
SOUP = st.lists(st.sampled_from(MARKUP) | st.sampled_from(WORDS), max_size=40).map("".join)


@settings(max_examples=300)
@given(SOUP, st.sampled_from([read_markdown, read_plain]))
def test_any_document_comes_back_whole(source, reader):
    document = Document(source, reader)
    assert document.rewritten({s: source_of(s.cells) for s in document.sentences}) == source


@settings(max_examples=300)
@given(SOUP, st.sampled_from([read_markdown, read_plain]))
def test_replacing_a_word_changes_no_other_byte(soup, reader):
    source = f"{soup} a zebra b {soup}"
    document = Document(source, reader)
    for sentence in document.sentences:
        if "zebra" in sentence.text:
            cells = document.fitted(sentence, sentence.text.replace("zebra", "yak"))
            result = document.rewritten({sentence: source_of(cells)})
            assert result == source.replace("zebra", "yak")


INLINE = ["cat", "dog,", "**old bird**", "*shy*", "`a b`", "[the home](u)", "<b>red</b>", "&amp;"]


@given(st.lists(st.sampled_from(INLINE), min_size=2, max_size=8), st.randoms(use_true_random=False))
def test_any_rewrite_that_fits_reads_as_written_and_keeps_links_and_code(parts, rng):
    wrapped = "".join(rng.choice([" ", " ", "\n> "]) + part for part in parts)
    head, tail = "# Title\n\n> First one. ", " Last  one.\n\n    code\n"
    document = Document(f"{head}The{wrapped} sings.{tail}", read_markdown)
    words = document.sentences[2].text.split()
    place = rng.randrange(1, len(words))
    words[place : place + rng.randint(0, 2)] = ["new", "words"][: rng.randint(0, 2)]
    text = " ".join(words).rstrip(",.") + "."
    if cells := document.fitted(document.sentences[2], text):
        result = document.rewritten({document.sentences[2]: source_of(cells)})
        assert result.startswith(head) and result.endswith(tail)
        assert texts(result) == ["Title", "First one.", text_of(cells), "Last one."]
        assert text_of(cells) == text
        before, after = pyromark.html(document.source), pyromark.html(result)
        for kept in ("<code>a b</code>", '<a href="u">the home</a>', "<b>", "<p>", "<blockquote>"):
            assert after.count(kept) == before.count(kept)


@pytest.mark.parametrize(
    "bom, encoding",
    [("", "utf-8"), ("", "cp1252"), ("", "utf-16-le")]
    + [("\ufeff", name) for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-be")],
)
def test_a_file_comes_back_in_its_encoding(tmp_path, bom, encoding):
    content = f"{bom}---\r\na: b\r\n---\r\nThe café’s menu is good.\r\n".encode(encoding)
    (tmp_path / "a.md").write_bytes(content)
    document = Document.read(tmp_path / "a.md")
    assert [sentence.text for sentence in document.sentences] == ["The café’s menu is good."]
    assert document.rewritten({}).encode(document.encoding) == content


def test_the_suffix_chooses_the_reader(tmp_path):
    (tmp_path / "a.TXT.gz").write_bytes(gzip.compress(b"    Indented."))
    assert len(Document.read(tmp_path / "a.TXT.gz").sentences) == 1
    with pytest.raises(InputError, match="neither Markdown"):
        Document.read(tmp_path / "a.html")

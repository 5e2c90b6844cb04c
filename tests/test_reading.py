"""Corpus files, as people save them."""

import csv
import gzip
import io
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctrlgen import InputError
from ctrlgen.files import decoding
from ctrlgen.files.columns import TextFile
from ctrlgen.files.delimited import read_delimited

TEXTS = ["Snow fell; the café shut.", "A fox ran past, barking.", "Mud got on Zoë’s boots."]
LINES = "".join(f"{text}\n" for text in TEXTS)
FRAME = pd.DataFrame({"id": ["01", "02", "03"], "Note": TEXTS})
CSV = FRAME.to_csv(index=False)


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


@pytest.fixture
def open_file(tmp_path, monkeypatch):
    def opened(name, content, **options):
        content = content.encode() if isinstance(content, str) else content
        if name == "-":
            monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(content)))
            return TextFile(Path(name), **options)
        (tmp_path / name).write_bytes(content)
        return TextFile(tmp_path / name, **options)

    return opened


GRID = [["Field notes"], [], ["id", "Note"], *FRAME.values.tolist()]
SAVED_AS = {
    "lines.txt": LINES,
    "mac.txt": LINES.replace("\n", "\r"),
    "windows.txt": LINES.replace("\n", "\r\n").encode("cp1252") + b"\x1a",
    "marked.txt": LINES.encode("utf-16"),
    "unmarked.txt": LINES.encode("utf-16-be"),
    "zipped.txt.gz": gzip.compress(LINES.encode(), mtime=0),
    "plain.csv": CSV,
    "bom.csv": CSV.encode("utf-8-sig"),
    "semicolons.csv": FRAME.to_csv(index=False, sep=";"),
    "bars.csv": FRAME.to_csv(index=False, sep="|"),
    "tabs.tsv": FRAME.to_csv(index=False, sep="\t"),
    "indexed.csv": FRAME[["Note"]].to_csv(),
    "titled.csv": "Field notes,\n,\n" + CSV,
    "title_with_comma.csv": "Notes, by day\n" + CSV.replace("Note", "text"),
    "wrapped_header.csv": CSV.replace("Note", '"Note\n(short)"'),
    "joined.csv": CSV.replace("03", "id,Note\n03"),
    "one_column.csv": "sentence\n" + LINES,
    "label_named_text.csv": FRAME.assign(id=["fax", "text", "fax"]).to_csv(index=False),
    "strings.json": json.dumps(TEXTS),
    "columns.json": json.dumps({"Note": TEXTS, "id": [1, 2, 3]}),
    "frame.json": FRAME.to_json(),
    "records.jsonl": FRAME.to_json(orient="records", lines=True),
    "book.xlsx": workbook(Cover=[["Kept by the warden"]], Notes=GRID),
    "frame.parquet": FRAME.to_parquet(),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_every_form_gives_the_same_texts(open_file, name):
    assert list(open_file(name, SAVED_AS[name]).texts()) == TEXTS


@pytest.mark.parametrize("name", ["lines.txt", "records.jsonl", "book.xlsx", "one_column.csv"])
def test_standard_input_is_known_by_what_it_holds(open_file, name):
    assert list(open_file("-", SAVED_AS[name]).texts()) == TEXTS


@pytest.mark.parametrize("name", ["a.txt", "-"])
@pytest.mark.parametrize("first", ["Sentence, fine or warning was the choice.", "\u200bA\ufffd"])
def test_prose_stays_prose(open_file, name, first):
    lines = [first, "Text", *TEXTS]
    assert list(open_file(name, "\n".join(lines)).texts()) == lines


def test_a_txt_is_a_table_only_with_a_column(open_file):
    content = FRAME.to_csv(index=False, sep="\t").replace("Note", "text").encode("utf-16")
    with pytest.raises(InputError, match="pass --column"):
        open_file("a.txt", content)
    assert list(open_file("a.txt", content, column="text").texts()) == TEXTS


@pytest.mark.parametrize(
    "texts", [['"Look out, he cried.', "Ice came early.", 'It was 9"'], ['"No," I said.']]
)
def test_stray_quotes_in_a_tsv_are_text(open_file, texts):
    content = "id\ttext\n" + "".join(f"{i}\t{text}\n" for i, text in enumerate(texts))
    assert list(open_file("a.tsv", content).texts()) == texts


def test_the_summary_says_what_was_read(open_file):
    file = open_file("a.csv", f"Field notes,\n{CSV}04,\n".encode("cp1252"))
    assert len(list(file)) == 4
    assert file.summary().endswith(
        "a.csv (column 'Note'; 1 with no text; header on line 2; --encoding cp1252)."
    )


def test_another_encoding_is_refused_until_it_is_named(open_file):
    texts = ["Завтра будет дождь.", "Кошка спит на окне."]
    content = "\n".join(texts).encode("cp1251")
    with pytest.raises(InputError, match="--encoding"):
        open_file("a.txt", content)
    assert list(open_file("a.txt", content, encoding="cp1251").texts()) == texts
    assert (
        list(open_file("a.txt", LINES.encode("mac_roman"), encoding="mac_roman").texts()) == TEXTS
    )
    with pytest.raises(InputError, match="'morse' is not an encoding"):
        open_file("a.txt", content, encoding="morse")


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.csv", FRAME.to_csv(index=False, header=False), "needs a header"),
        ("a.csv", LINES, "needs a header"),
        ("a.csv", 'id,text\n1,"Look out\n2,Ice came\n3,It was 9"\n', "line 2: a quote is not"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,c,d\n', "line 4: 3 cells under a header of 2"),
        ("a.csv", "Ask,Reply\nis it far away,no it is near\n", "--column, one of: Ask, Reply"),
        ("a.csv", "text,text\na,b\n", "2 columns named 'text'"),
        ("a.csv", "id,Note,kind\n1,,fax\n2,,fax\n", "no column holds texts"),
        ("a.csv", "text\n", "no rows"),
        ("a.txt", LINES.encode() + b"\xff\n", "line 4: this is not valid utf_8"),
        ("a.txt", "one\ntwo\0\n", "line 2: a NUL"),
        ("a.txt", "%PDF-1.7", "a PDF"),
        ("a.txt.gz", gzip.compress(LINES.encode(), mtime=0)[:-9], "damaged gzip"),
        ("a.json", json.dumps({"version": 1, "text": TEXTS}), "nested data"),
        ("a.json", "[" * 100_000, "too deep"),
        ("a.xlsx", CSV, "not an Excel workbook"),
        ("a.parquet", FRAME.to_parquet()[:-30], "not a Parquet file"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_gets_its_cause(open_file, name, content, complaint):
    with pytest.raises(InputError, match=complaint):
        list(open_file(name, content))


def test_the_limits_count_what_is_unpacked(open_file, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_BYTES", 2**20)
    monkeypatch.setattr(decoding, "MAX_ROWS", 5000)
    long = pd.DataFrame({"text": ["word " * 1000] * 300})
    packed = {
        "a.txt.gz": gzip.compress(long.to_csv().encode()),
        "a.parquet": long.to_parquet(),
        "a.xlsx": workbook(Notes=[[f"{i} {text}"] for i, text in enumerate(long.text)]),
    }
    for name, content in packed.items():
        with pytest.raises(InputError, match="over 1 MB"):
            list(open_file(name, content))
    with pytest.raises(InputError, match="over 5,000 rows"):
        open_file("a.txt", "a\n" * 5001)


CELL = st.lists(st.sampled_from(["x", "é", "1", ", ", "; ", "| ", '"', "'", "\n", " x"])).map(
    lambda parts: "y" + "".join(parts)
)


@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_whatever_a_spreadsheet_writes_is_read_back(rows, separator):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator="\n").writerows([("id", "text"), *rows])
    table = read_delimited("a.csv", buffer.getvalue().encode(), {"text"}.__contains__)
    assert [tuple(row.values) for row in table] == rows

"""Files of requests, as people save them."""

import gzip
import json

import pytest

from ctrlgen import InputError
from ctrlgen.jobs.requests import read_requests, read_sheet

CSV = 'length,include\n20,"Café, £5"\n15-18,\n'
JSON = [{"controls": ["length=20", "include=Café, £5"]}, {"controls": ["length=15-18"]}]
LINES = "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in JSON)


def read(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_requests(path).values())


SAVED_AS = {
    "plain.csv": CSV,
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "bom.csv": CSV.encode("utf-8-sig"),
    "windows.csv": CSV.encode("cp1252"),
    "zipped.csv.gz": gzip.compress(CSV.encode(), mtime=0),
    "title.csv": "My requests,\n,\n" + CSV + "\n,\n",
    "semicolons.csv": "length;include\n20;Café, £5\n15-18;\n",
    "declared.csv": "sep=|\nlength|include\n20|Café, £5\n15-18|\n",
    "indexed.csv": ',length,include\n0,20,"Café, £5"\n1,15-18,\n',
    "resaved.csv": 'Unnamed: 0,length,include\n0,20,"Café, £5"\n1,15-18,\n',
    "noted.csv": 'street,length,include\nHigh,20,"Café, £5"\nLow,15-18,\n',
    "mixed.jsonl": json.dumps(JSON[0]["controls"]) + "\n" + json.dumps(JSON[1]),
    "excel.txt": "length\tinclude\n20\tCafé, £5\n15-18\t\n".encode("utf-16"),
    "lines.jsonl": LINES.replace("\n", "\n\n"),
    "lines": LINES.encode("utf-16-le"),
    "list.json": json.dumps(JSON, indent=2),
    "wrapped.json": json.dumps({"requests": JSON}),
    "columns.json": json.dumps([{"length": 20, "include": "Café, £5"}, {"length": "15-18"}]),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_every_form_gives_the_same_requests(tmp_path, name):
    assert read(tmp_path, name, SAVED_AS[name]) == [item["controls"] for item in JSON]


def test_twin_columns_and_an_empty_request(tmp_path):
    assert read(tmp_path, "a.csv", "include,include.1\na,b\n") == [["include=a", "include=b"]]
    assert read(tmp_path, "a.jsonl", '{"controls": []}\n') == [[]]


@pytest.mark.parametrize("line", [JSON[0], JSON[0]["controls"]])
def test_a_lone_line_is_one_request(tmp_path, line):
    assert read(tmp_path, "a.jsonl", json.dumps(line)) == [JSON[0]["controls"]]


def test_one_column_needs_no_quotes(tmp_path):
    assert read(tmp_path, "a.csv", "pos\nDET,NOUN\n") == [["pos=DET,NOUN"]]


def test_other_columns_are_named_and_kept(tmp_path, capsys):
    (path := tmp_path / "a.csv").write_text("ref,length,memo,memo,\n01,9,poster,,\n")
    sheet = read_sheet(path)
    assert sheet.fields(sheet.requests[0]) == {"ref": "01", "memo": "poster", "memo_2": ""}
    assert "(controls: length; not used as controls: ref, memo, memo_2)" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.csv", "id,length\n1,5\n2,6,7\n", "line 3: 3 cells under a header of 2"),
        ("a.csv", 'length,include\n5,"open\n6,x\n', "line 2: a quote is not closed"),
        ("a.csv", "include,lenght\nmill,5\n", "Did you mean length"),
        ("a.csv", "include,\nmill,9\n", "column 2 has no name, and holds '9'"),
        ("a.csv", "id,about\n1,food:Thai\n", "pass --column COLUMN=CONTROL"),
        ("a.txt", "length=5\nexclude=dear length@2=9\n", "line 2: .* several controls"),
        ("a.jsonl", "{oops}\n" + LINES + "[1,\n", "line 1: bad JSON.*\n.*line 4: bad JSON"),
        ("a.jsonl", '{"controls": [["a"]]}\n', "line 1: controls must hold text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_gets_its_line_and_cause(tmp_path, name, content, complaint):
    with pytest.raises(InputError, match=complaint):
        read(tmp_path, name, content)


def test_requests_are_all_checked_first_then_answered_in_order(tmp_path, cli, toy_folder):
    path = tmp_path / "requests.csv"
    command = ["generate", "--model", toy_folder, "--requests", path, "-n2", "--json", "--seed=0"]
    path.write_text('Length,POS\n7,\n4,"NUM,..."\n5,NUON\n')
    status, out, err = cli(*command)
    assert (status, out) == (2, "") and "requests.csv, line 4" in err and "NOUN" in err

    path.write_text('Length,POS\n7,\n4,"NUM,..."\n')
    rows = [json.loads(line) for line in cli(*command)[1].splitlines()]
    found = [(row["request"], row["index"], len(row["tokens"])) for row in rows]
    assert found == [(0, 0, 7), (0, 1, 7), (1, 0, 4), (1, 1, 4)]

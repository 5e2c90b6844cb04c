"""Reading workbooks as they are shown, and giving them back with results."""

import csv
import io
import re
from datetime import date, datetime, time, timedelta
from pathlib import Path
from xml.etree.ElementTree import canonicalize
from zipfile import ZipFile

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.datetime import MAC_EPOCH
from openpyxl.xml.constants import XLSM, XLSX

from ctrlgen import InputError
from ctrlgen.files.columns import TextFile
from ctrlgen.files.export import write_table
from ctrlgen.files.results import ResultTable
from ctrlgen.files.workbook import read_workbook
from ctrlgen.jobs.requests import read_requests, read_sheet

IN, OUT = Path("in.xlsx"), Path("out.xlsx")
KNOWN = {"text"}.__contains__
SHOWN = [
    (0.15, "0%", "15%"),
    (7.5, "[$£-809]#,##0.00", "£7.50"),
    (-1234.5, BUILTIN_FORMATS[44], "$(1,234.50)"),
    (42, "00000", "00042"),
    (2.675, '0.00" kg"', "2.68 kg"),
    (date(2031, 3, 9), "d mmmm", "9 March"),
    (date(2031, 3, 9), "dd.mm.yyyy", "09.03.2031"),
    (date(2031, 3, 9), BUILTIN_FORMATS[14], "2031-03-09"),
    (datetime(2031, 3, 9, 18, 5), "ddd h:mm AM/PM", "Sun 6:05 PM"),
    (time(8, 30), "hh:mm", "08:30"),
    (timedelta(hours=41, minutes=5), "[h]:mm", "41:05"),
    (0.1 + 0.7, "General", "0.8"),
    (0.00002, "General", "0.00002"),
    (5012345678900, "General", "5012345678900"),
    (True, "General", "TRUE"),
    ("img_x1024_", "General", "img_x1024_"),
    ("Lee", '"Dr "@', "Dr Lee"),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def generate(cli, toy_folder):
    return lambda *args: cli(
        "generate", "--model", toy_folder, "--preset=fast", "--seed=0", f"--requests={IN}", *args
    )


def save(*rows, merged=(), **other_sheets):
    book = openpyxl.Workbook()
    for title, content in {"Sheet": rows, **other_sheets}.items():
        sheet = book[title] if title in book else book.create_sheet(title)
        for row in content:
            sheet.append(row)
    for area in merged:
        book.active.merge_cells(area)
    book.save(IN)


def parts(path):
    with ZipFile(path) as file:
        return {name: file.read(name) for name in file.namelist()}


def edit(part, pattern, replacement):
    """As a program other than openpyxl would have saved it."""
    contents = parts(IN)
    text, found = re.subn(pattern, replacement, contents[part].decode())
    assert found
    with ZipFile(IN, "w") as file:
        for name, content in (contents | {part: text}).items():
            file.writestr(name, content)


def specs(**options):
    return list(read_requests(IN, **options).values())


def values(path=OUT, sheet=0, **options):
    return [list(row) for row in openpyxl.load_workbook(path, **options).worksheets[sheet].values]


def add_results(*texts):
    ResultTable(OUT, read_sheet(IN).table, ["text"]).write([[[text]] for text in texts])


@pytest.mark.parametrize("program", ["openpyxl", "openpyxl, 1904", "XlsxWriter"])
def test_a_cell_reads_as_it_is_shown(program):
    if program == "XlsxWriter":
        with xlsxwriter.Workbook(IN) as book:
            (sheet := book.add_worksheet()).write(0, 0, "include")
            for i, (value, code, _) in enumerate(SHOWN, 1):
                sheet.write(i, 0, value, book.add_format({"num_format": code}))
    else:
        book = openpyxl.Workbook()
        book.epoch = MAC_EPOCH if "1904" in program else book.epoch
        book.active["A1"] = "include"
        for i, (value, code, _) in enumerate(SHOWN, 2):
            book.active.cell(i, 1, value).number_format = code
        book.save(IN)
    assert specs() == [[f"include={shown}"] for *_, shown in SHOWN]
    assert list(TextFile(IN, "include").texts()) == [shown for *_, shown in SHOWN]


def test_an_error_or_an_uncalculated_formula_is_refused_where_it_is_used():
    save(["text", "include"], ["=B2", "mill"], ["#REF!", "=A2"], ["ok", "#N/A"])
    with pytest.raises(InputError) as refusal:
        specs()
    _, formula, error = str(refusal.value).splitlines()
    assert "row 3: the cell under 'include' holds a formula with no saved value" in formula
    assert "row 4: the cell under 'include' holds the error #N/A" in error
    with pytest.raises(InputError, match="row 2: the cell under 'text' holds a formula"):
        list(TextFile(IN))
    save(["length", '="in"&"clude"'], [5, "mill"])
    with pytest.raises(InputError, match="row 1: the header holds a formula"):
        specs()


def test_a_date_that_cannot_be_shown_is_refused():
    save(["include"], [date(1850, 1, 1)])
    with pytest.raises(InputError, match=r"row 2: .* cannot be shown in its format"):
        specs()


def test_an_exported_error_is_not_a_phrase():
    Path("in.csv").write_text("include\n#DIV/0!\n")
    with pytest.raises(InputError, match=r"line 2: .* holds the error #DIV/0!"):
        read_requests(Path("in.csv"))


def test_a_saved_value_is_read_but_not_the_zero_that_stands_in_for_one():
    with xlsxwriter.Workbook(IN) as book:
        (sheet := book.add_worksheet()).write_column(0, 0, ["include", "=1-1"])
        sheet.write_formula(2, 0, '="mi"&"ll"', None, "mill")
    with pytest.raises(InputError, match=r"^in.xlsx, row 2: .* no saved value"):
        specs()
    edit("xl/workbook.xml", ' fullCalcOnLoad="1"', "")
    assert specs() == [["include=0"], ["include=mill"]]


def test_a_formula_that_gave_no_text_is_an_empty_cell_and_is_not_overwritten():
    save(["length", "include"], [5, '=""', '=""'], [None, '=""'])
    edit("xl/worksheets/sheet1.xml", "><f>", ' t="str"><f>')
    assert specs() == [["length=5"]]
    add_results("new")
    assert values()[:2] == [["length", "include", None, "text"], [5, '=""', '=""', "new"]]


def test_a_merged_cell_applies_to_each_of_its_rows():
    rows = [["Spring menu"], ["length", "exclude"], [4, "dear"], [5], [6], [7]]
    save(*rows, merged=["A1:B1", "B3:B5"])
    expected = [[f"length={i}", "exclude=dear"] for i in (4, 5, 6)]
    assert specs() == [*expected, ["length=7"]]


def test_a_cell_merged_across_a_control_is_refused():
    save(["id", "include"], ["Starters"], [1, "soup"], merged=["A2:B2"])
    with pytest.raises(InputError, match="row 2: the cell under 'include' is merged with A2"):
        specs()


def test_a_header_of_two_rows_is_not_a_request():
    save(["Price", None, "include"], ["net", "gross"], [5, 6, "soup"], merged=["A1:B1", "C1:C2"])
    assert specs() == [["include=soup"]]
    add_results("new")
    assert [row[3] for row in values()] == [None, "text", "new"]


def test_sheets_that_are_left_out_are_named_and_can_be_chosen(cli, generate, toy_folder):
    save(["length", "text"], [4, "the cat"], May=[["length", "text"], [6, "the dog"]], Empty=[])
    assert "sheet 'Sheet'; sheets left out, which --sheet can choose: 'May')" in generate()[2]
    assert '"spec": "length=6"' in generate("--sheet=may", "--json")[1]
    assert "Did you mean May?" in generate("--sheet=Mayy")[2]
    assert "no rows on the sheet 'Empty'" in generate("--sheet=Empty")[2]
    assert cli("score", IN, "--sheet=May", "--model", toy_folder)[1].endswith("\tthe dog\n")
    assert "sheet 'May'" in cli("train", IN, "--sheet=May", "--recipe=small", "--out=model")[2]
    control = ["train-control", "length2", IN, "--label=length", "--model", toy_folder, "--out=new"]
    assert "sheet 'May'" in cli(*control, "--sheet=May")[2]
    Path("in.txt").write_text("the cat")
    assert "has no sheets" in cli("score", "in.txt", "--sheet=May")[2]


@settings(max_examples=25)
@given(st.lists(st.sampled_from([*"=a <&é\r\n\x1b", "_x000D_", "#N/A"])).map("".join))
def test_text_that_ctrlgen_writes_is_read_back(text):
    write_table(IN, ["length", "note"], [["5", text]])
    add_results(text)
    (row,) = read_workbook("", OUT.read_bytes(), KNOWN)
    assert row.values == ["5", *[text if text.strip() else ""] * 2]
    assert all(c.data_type == "s" for c in openpyxl.load_workbook(OUT).active[2] if c.value)


@pytest.fixture
def rich_workbook():
    """With a title, a gap, a table, formats, a formula's value, a chart and a second sheet."""
    with xlsxwriter.Workbook(IN) as book:
        sheet, percent = book.add_worksheet("Menu"), book.add_format({"num_format": "0%"})
        sheet.write("A1", "Spring menu")
        headers = [{"header": name} for name in ("length", "off", "twice")]
        sheet.add_table("A3:C6", {"columns": headers})
        for row, length in ((4, 5), (6, 7)):
            sheet.write(f"A{row}", length)
            sheet.write(f"B{row}", 0.2, percent)
            sheet.write_formula(f"C{row}", f"=A{row}*2", None, length * 2)
            sheet.write_blank(f"G{row}", None, percent)
        (chart := book.add_chart({"type": "bar"})).add_series({"values": "=Menu!$A$4:$A$6"})
        sheet.insert_chart("H2", chart)
        book.add_worksheet("Texts").write("A1", "Mine")


def changed_parts():
    before, after = ({n: canonicalize(xml) for n, xml in parts(p).items()} for p in (IN, OUT))
    assert set(before) <= set(after)
    return {name for name in after if before.get(name) != after[name]}


def test_users_get_their_own_workbook_back(generate, rich_workbook):
    first, second = generate()[1].splitlines()
    assert generate("--out", OUT)[0] == 0
    assert [row[:5] for row in values(data_only=True)] == [
        ["Spring menu", None, None, None, None],
        [None] * 5,
        ["length", "off", "twice", "text", "satisfied"],
        [5, 0.2, 10, first, "true"],
        [None] * 5,
        [7, 0.2, 14, second, "true"],
    ]
    sheet = openpyxl.load_workbook(OUT)["Menu"]
    assert sheet["C6"].value == "=A6*2"
    assert [cell.number_format for cell in sheet[4][:5]] == ["General", "0%", "General", "@", "@"]
    (table,) = sheet.tables.values()
    assert table.ref == table.autoFilter.ref == "A3:E6" and table.column_names[3] == "text"
    assert changed_parts() == {"xl/worksheets/sheet1.xml", "xl/styles.xml", "xl/tables/table1.xml"}
    assert list(TextFile(OUT).texts()) == [first, second]


def test_several_texts_a_row_go_on_a_new_sheet(generate, rich_workbook):
    texts = generate("-n2")[1].splitlines()
    assert "new sheet of out.xlsx, 'texts_2'" in generate("-n2", "--out", OUT)[2]
    assert openpyxl.load_workbook(OUT).sheetnames == ["Menu", "Texts", "texts_2"]
    carried = [["5", "20%", "10"]] * 2 + [["7", "20%", "14"]] * 2
    rows = [[*cells, text, "true"] for cells, text in zip(carried, texts, strict=True)]
    assert values(sheet=2) == [["length", "off", "twice", "text", "satisfied"], *rows]
    assert not {"xl/worksheets/sheet1.xml", "xl/charts/chart1.xml"} & changed_parts()


def test_scores_are_added_to_the_workbook_too(cli, toy_folder):
    save(["text", "total"], ["the cat sings.", "=1+1"], Notes=[["Mine"]])
    assert cli("score", IN, "--model", toy_folder, "--out", OUT)[0] == 0
    header, row = values()
    assert values(read_only=True) == [header, row]  # which trusts the sheet's stated size
    assert header == ["text", "total", "fluency"] and row[1] == "=1+1" and float(row[2]) < 0
    assert values(sheet=1) == [["Mine"]]


def test_cells_need_not_state_their_positions():
    save(["length", "total"], [4, "=1+1"], [5, 3])
    edit("xl/worksheets/sheet1.xml", r' r="\w+"', "")
    add_results("one", "two")
    assert values() == [["length", "total", "text"], [4, "=1+1", "one"], [5, 3, "two"]]


def test_a_plain_table_has_each_cell_as_it_is_shown(generate):
    save(["length", "at", "total", "ref"], [4, time(8, 30), "=1+1", "#N/A"])
    generate("--out=out.csv")
    _, row = csv.reader(io.StringIO(Path("out.csv").read_text("utf-8-sig")))
    assert row[:4] == ["4", "8:30:00", "'=1+1", "#N/A"]

    edit("[Content_Types].xml", re.escape(XLSX), XLSM)
    err = generate("--out", OUT)[2]
    assert err.index("will be a plain table") < err.index("Wrote 1 text")
    assert values()[1][:4] == ["4", "8:30:00", "=1+1", "#N/A"]
    assert XLSX.encode() in parts(OUT)["[Content_Types].xml"]

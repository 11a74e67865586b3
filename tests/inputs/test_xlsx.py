import datetime
import io

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from evensplit.errors import InputError
from evensplit.inputs.tables.table_file import TableFile

TABLE = [["id", "size"], ["a", 1], ["b", 2.5]]
COLUMNS = {"id": ["a", "b"], "size": [1, 2.5]}


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(stream)
    return stream.getvalue()


def cells(path):
    sheet = openpyxl.load_workbook(path, data_only=True).active
    return [[(cell.value, cell.data_type, cell.hyperlink) for cell in row] for row in sheet]


def test_each_cell_keeps_its_value_and_type(saved, subset):
    values = [
        *("007", "=1+1", "{=A1}", "http://example.org", " a\nb ", "<r>&</r>", "#N/A"),
        *(7, 0.95, 1e20, True, None),
        datetime.date(2024, 1, 31),
        datetime.datetime(2024, 1, 31, 8, 30, 15),
        datetime.time(8, 30),
        datetime.timedelta(days=2, hours=3),
    ]
    file = saved(workbook(Data=[["id ", "value"], *enumerate(values)]), "data.xlsx")
    output = subset(file, range(len(values)))
    assert cells(output) == cells(file.url)
    assert openpyxl.load_workbook(output).sheetnames == ["Data"]


def test_a_float_keeps_all_its_digits(saved, subset):
    class Exact(float):
        def __format__(self, specification):
            return "0.30000000000000004"

    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        book.add_worksheet().write_column(0, 0, ["x", Exact()])
    assert cells(subset(saved(stream.getvalue(), "data.xlsx"), [0]))[1][0][0] == 0.1 + 0.2


def test_a_merged_cell_belongs_to_all_its_rows(saved, subset):
    frame = pd.DataFrame({"patient": list("aabb"), "scan": [1, 2, 1, 2], "x": [1, 0, 0, 1]})
    stream = io.BytesIO()
    frame.set_index(["patient", "scan"]).to_excel(stream, startrow=2, startcol=1)
    file = saved(stream.getvalue(), "data.xlsx")
    assert file.read().table.to_pydict() == frame.to_dict("list")
    assert [row[0][0] for row in cells(subset(file, [1, 3]))] == ["patient", "a", "b"]


def test_columns_have_natural_types(saved):
    day, moment = datetime.date(2024, 1, 31), datetime.datetime(2024, 2, 1, 8)
    rows = [["n", "mixed", "at", "gap"], [1, "007", day, "#DIV/0!"], [2, 7, moment, 0.5]]
    table = saved(workbook(Data=rows), "data.xlsx").read().table
    assert list(map(str, table.schema.types)) == ["int64", "string", "timestamp[us]", "double"]
    assert table["mixed"].to_pylist() == ["007", "7"]


@pytest.mark.parametrize(
    ("sheets", "load_args"),
    [
        ({"Empty": [], "Data": TABLE}, {}),
        ({"Data": [["My survey"], [], *TABLE[:2], [], TABLE[2]]}, {}),
        ({"Data": [[], *([None, *row] for row in TABLE)]}, {}),
        ({"Notes": [["Read me"]], "Data": TABLE}, {"sheet_name": "Data"}),
        ({"Notes": [["Read me"]], "Data": TABLE}, {"sheet_name": 1}),
        ({"Data": TABLE[1:]}, {"names": ["id", "size"]}),
        ({"Data": [["p", "q"], *TABLE]}, {"skiprows": 1}),
    ],
)
def test_the_table_is_found_and_subsets_hold_it_alone(saved, subset, sheets, load_args):
    file = saved(workbook(**sheets), "data.xlsx", **load_args)
    assert file.read().table.to_pydict() == COLUMNS
    assert TableFile.at(subset(file, [1])).frame().to_dict("list") == {"id": ["b"], "size": [2.5]}
    assert TableFile.at(subset(file, [])).frame().to_dict("list") == {"id": [], "size": []}


@pytest.mark.parametrize(
    ("content", "load_args", "message"),
    [
        (workbook(A=TABLE, B=TABLE), {}, "several sheets.*'A', 'B'.*sheet_name"),
        (workbook(Data=TABLE), {"sheet_name": "Dat"}, "Did you mean 'Data'"),
        (workbook(Data=[]), {}, "empty"),
        (workbook(Data=[["a.jpg", 1], ["b.jpg", 0]]), {}, "row 1: .*no header"),
        (workbook(Data=TABLE[1:]), {"names": ["id"]}, "1 names for 2 columns"),
        (workbook(Data=[["a", "a"], [1, 2]]), {}, "'a' is repeated"),
        (workbook(Data=TABLE)[:-200], {}, "truncated"),
    ],
    ids=["sheets", "misspelt", "empty", "no header", "names", "repeated", "truncated"],
)
def test_refusals(saved, content, load_args, message):
    with pytest.raises(InputError, match=rf"^data\.xlsx.*{message}"):
        saved(content, "data.xlsx", **load_args).read()


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.text(st.characters(codec="utf-8", max_codepoint=0xFFFD), min_size=1)))
def test_any_text_round_trips(saved, subset, values):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["id", *range(len(values))])
        for row, value in enumerate(["value", *values]):
            sheet.write_string(row, 1, value)
    output = subset(saved(stream.getvalue(), "data.xlsx"), range(len(values)))
    assert TableFile.at(output).read().table["value"].to_pylist() == values

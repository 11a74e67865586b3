"""Files that would be misread are refused by their true cause, and the remedy works."""

import csv
import io
import zipfile

import numpy as np
import pytest
import xlsxwriter
from kedro.io import DatasetError

from evensplit.cli.exits import short_errors
from evensplit.errors import InputError
from evensplit.inputs import compression
from evensplit.inputs.tables.table_file import TableFile
from tests.columns.tables import compact, roles


def sentences(separator, stop):
    generator, words = np.random.default_rng(0), ["Anna", "saw", "the", "Rhine", "today"]
    return "\n".join(
        "".join(f"{word}{separator}O\n" for word in [*generator.choice(words, length), *stop])
        for length in generator.integers(3, 12, 40)
    )


def workbook(far_cell=None):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x", *range(20)])
        if far_cell:
            sheet.write(far_cell, "stray")
    return content.getvalue()


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["Arts &amp; Crafts", "Toys", "=IF(A1>0;1;0)"], "category"),
        (["Arts &amp; Crafts", "Toys &amp; Games", "Home &amp; Garden"], "category"),
        (["cat;dog", "cat", "dog;bird"], "tags"),
    ],
)
def test_a_semicolon_divides_only_parts_that_recombine(cells, kind):
    assert roles(compact({"y": cells * 10}, labels="y")) == {"y": ("label", kind)}


def test_a_guessed_code_page_is_named_with_its_remedy(saved, caplog):
    content = "id,animal\n1,kočka\n".encode("cp1250")
    saved(content).read()
    assert "data.csv is not Unicode, and is read as cp1252" in caplog.text
    assert "load_args.encoding=cp1250" in caplog.text
    caplog.clear()
    assert saved(content, encoding="cp1250").frame()["animal"].tolist() == ["kočka"]
    assert not caplog.text


@pytest.mark.parametrize(
    ("content", "load_args"),
    [
        (sentences("\t", ""), {"names": "token,tag"}),
        ("token\ttag\n" + sentences("\t", '".'), {}),
        (sentences(" ", "."), {"names": "token,tag", "sep": " "}),
    ],
    ids=["names", "a header and quotes", "spaces"],
)
def test_a_token_on_each_line_is_refused(saved, content, load_args):
    with pytest.raises(InputError, match="a token on each line"):
        saved(content, "train.tsv", **load_args).read()


def test_blank_lines_between_batches_of_rows_are_passed_over(saved):
    assert len(saved("name\tkind\n" + "Anna\ta\nBo\tb\nCy\ta\n\n" * 20, "a.tsv").read().table) == 60


@pytest.mark.parametrize(
    ("content", "load_args"),
    [
        ("x y\n1 a\n22 b\n333 c\n", {}),
        ("1 a\n22 b\n333 c\n", {"names": "x,y"}),
        ("  x   y\n  1   a\n 22   b\n333   c\n", {}),
    ],
)
def test_spaces_are_offered_as_the_separator_and_work(saved, subset, content, load_args):
    with pytest.raises(InputError, match=r"load_args\.sep=' '"):
        saved(content, **load_args).read()
    file = saved(content, sep=" ", **load_args)
    assert file.read().table.to_pydict() == {"x": ["1", "22", "333"], "y": list("abc")}
    written = TableFile.at(subset(file, [1]), read_options=file.options.for_outputs())
    assert written.read().table.to_pydict() == {"x": ["22"], "y": ["b"]}


def test_a_zip_that_expands_without_bound_is_refused(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(compression, "UNCHECKED_BYTES", 1 << 20)
    path = tmp_path / "a.zip"
    path.write_bytes(workbook())
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", b"a,b\n" + b"1,2\n" * (1 << 21))
    with pytest.raises(InputError, match=r"a\.xlsx: the file expands"):
        saved(path.read_bytes(), "a.xlsx").read()
    with pytest.raises(InputError, match=r"a\.zip: the file expands"):
        TableFile.at(f"zip://a.csv::{path}").read()


def test_a_far_cell_is_not_called_damage(saved):
    with pytest.raises(InputError, match="stray cell may lie far"):
        saved(workbook("XFD1048576"), "a.xlsx").read()


def test_a_long_cell_is_read_and_the_limit_of_csv_stays(saved):
    limit = csv.field_size_limit()
    assert len(saved(f"id, text\n1, {'a' * (limit + 1)}\n").read().table["text"][0].as_py()) > limit
    assert csv.field_size_limit() == limit


def test_running_out_of_memory_is_said(capsys):
    def save():
        try:
            np.empty(1 << 60, np.uint8)
        except MemoryError as error:
            raise DatasetError("Failed while saving data") from error

    with pytest.raises(SystemExit, match="71"), short_errors():
        save()
    assert "Memory ran out" in capsys.readouterr().err

import bz2
import csv
import gzip
import io
import lzma
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evensplit.errors import InputError
from evensplit.inputs.tables import lines as text
from evensplit.inputs.tables.table_file import TableFile
from evensplit.options.reading import ReadOptions

PLAIN = "id,kind,size\n007,café,0.950\nNA,thé,\n12345678901234567890,Größe,2\n"
COLUMNS = {
    "id": ["007", "NA", "12345678901234567890"],
    "kind": ["café", "thé", "Größe"],
    "size": ["0.950", None, "2"],
}
RETURNED_UNCHANGED = {
    "plain": PLAIN.encode(),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "UTF-16": PLAIN.encode("utf-16"),
    "UTF-16 with no mark": PLAIN.encode("utf-16-le"),
    "Windows-1252": PLAIN.encode("cp1252"),
    "CRLF": PLAIN.replace("\n", "\r\n").encode(),
    "CR": PLAIN.replace("\n", "\r").encode(),
    "mixed line ends": PLAIN.replace("\n", "\r\n", 2).encode(),
    "semicolons": PLAIN.replace(",", ";").encode(),
    "tabs": PLAIN.replace(",", "\t").encode(),
    "bars": PLAIN.replace(",", "|").encode(),
    "spaces after separators": PLAIN.replace(",", ", ").replace("thé", '"thé"').encode(),
    "spaces in the header": PLAIN.replace("kind", " kind ").encode(),
    "all quoted": ('"' + PLAIN.replace(",", '","').replace("\n", '"\n"'))[:-1].encode(),
    "unnamed empty columns": PLAIN.replace("\n", ",,\n").encode(),
    "a header longer than its rows": PLAIN.replace("\n", ",,,\n", 1).encode(),
    "rows longer than the header": PLAIN.replace("\n", ",\n").replace(",\n", "\n", 1).encode(),
}
TIDIED = {
    "no last line end": PLAIN[:-1],
    "blank rows": "\n" + PLAIN.replace("\n", "\n\n,,\n  \n"),
    "a title": "Report\n" + PLAIN,
    "a title with a comma": "Survey, 2024\n\n" + PLAIN,
    "a title as a spreadsheet saves it": "My survey,,\n,,\n" + PLAIN,
    "export details": "Exported:,2024-01-31,\nBy:,the lab,\n" + PLAIN,
    "comments": "# Source: a, b\n# Units: cm\n" + PLAIN,
    "a separator hint": "sep=,\n" + PLAIN,
}


@pytest.mark.parametrize("content", RETURNED_UNCHANGED.values(), ids=RETURNED_UNCHANGED)
def test_a_table_reads_the_same_however_saved_and_comes_back_as_it_was(saved, subset, content):
    file = saved(content)
    assert file.read().table.to_pydict() == COLUMNS
    assert subset(file, [0, 1, 2]).read_bytes() == content


@pytest.mark.parametrize("content", TIDIED.values(), ids=TIDIED)
def test_titles_and_blank_rows_are_not_rows(saved, subset, content):
    file = saved(content)
    assert file.read().table.to_pydict() == COLUMNS
    assert subset(file, [0, 1, 2]).read_bytes() == PLAIN.encode()


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("tags\na|b\nc|d\n", {"tags": ["a|b", "c|d"]}),
        ("My tags\na;b\nc\n", {"My tags": ["a;b", "c"]}),
        ('name\n"a,b"\n""\n', {"name": ["a,b", None]}),
        ("id,tags\n1,a|b|c|d|e|f\n", {"id": ["1"], "tags": ["a|b|c|d|e|f"]}),
        ("id;tags\n1;a,b,c\n2;d,e,f\n", {"id": ["1", "2"], "tags": ["a,b,c", "d,e,f"]}),
        ("x;y\n1,5;0,5\n2,5;1,5\n", {"x": ["1,5", "2,5"], "y": ["0,5", "1,5"]}),
        ("id;mass, kg\n1;0,5\n2;1,5\n", {"id": ["1", "2"], "mass, kg": ["0,5", "1,5"]}),
        ("#id,a\n#1,x\n# 2,y\n", {"#id": ["#1", "# 2"], "a": ["x", "y"]}),
        ("id,a\n1,'tis\n2,dogs'\n", {"id": ["1", "2"], "a": ["'tis", "dogs'"]}),
        ('id\ta\n1\t5" nail\n2\t6" nail\n', {"id": ["1", "2"], "a": ['5" nail', '6" nail']}),
        ('"a\nb",c\n1,2\n', {"a\nb": ["1"], "c": ["2"]}),
        ("name,kind\nrex,dog\n", {"name": ["rex"], "kind": ["dog"]}),
        ("My pets\nname;kind\nrex;dog\n", {"name": ["rex"], "kind": ["dog"]}),
        ("img,0,1\na.jpg,0,1\n", {"img": ["a.jpg"], "0": ["0"], "1": ["1"]}),
        (",kind\n0,cat\n1,dog\n", {"Unnamed: 0": ["0", "1"], "kind": ["cat", "dog"]}),
        (
            "text,\na,\nb,note\nc,\nd,\n",
            {"text": list("abcd"), "Unnamed: 1": [None, "note", None, None]},
        ),
        ("My tags\na\nb\nc|d\n", {"My tags": ["a", "b", "c|d"]}),
        ("My pets,\n,\nname,note\nrex,\ntom,\n", {"name": ["rex", "tom"], "note": [None, None]}),
        ("id;a\n", {"id": [], "a": []}),
        ('id,a;b\n1,"x\0"\n2,y\n', {"id": ["1", "2"], "a;b": ["x\0", "y"]}),
        ("id,p\n1,€5\n2,£3\n", {"id": ["1", "2"], "p": ["€5", "£3"]}),
        ("id,p\n1,25°µ\n".encode("cp1252"), {"id": ["1"], "p": ["25°µ"]}),
        ("id,p\n1,café".encode("cp1252"), {"id": ["1"], "p": ["café"]}),
    ],
)
def test_files_that_mislead_a_sniffer(saved, content, columns):
    assert saved(content).read().table.to_pydict() == columns


def test_the_first_quote_and_accent_may_come_late(saved, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_SIZE", 50_000)
    content = "id,a\n" + "1,plain\n" * 40_000 + '2,"crème,\nfraîche"\n'
    table = saved(content.encode("cp1252")).read().table
    assert (len(table), table["a"][-1].as_py()) == (40_001, "crème,\nfraîche")


@pytest.mark.parametrize(("suffix", "codec"), [("GZ", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compression_is_kept(saved, subset, suffix, codec):
    file = saved(codec.compress(PLAIN.encode()), f"data.CSV.{suffix}")
    assert file.read().table.to_pydict() == COLUMNS
    assert codec.decompress(subset(file, [1]).read_bytes()).decode() == "id,kind,size\nNA,thé,\n"


@pytest.mark.parametrize(
    ("content", "load_args", "second"),
    [
        ("1,x\n2,y\n", {"names": ["id", "a"]}, "y"),
        ("1, x\n2, y\n", {"names": ["id", "a"], "header": None}, "y"),
        ("id,a\n1,x\n2,y\n", {"names": ["id", "a"]}, "y"),
        ("p,q\n1,x\n2,y\n", {"names": ["id", "a"], "header": 0}, "y"),
        ("p,q\n\nid,a\n1,x\n2,y\n", {"header": 1}, "y"),
        ('"p,q,r\nid,a\n1,x\n2,y\n', {"skiprows": 1}, "y"),
        ("id a\n1 x\n2 y,z\n", {"sep": " "}, "y,z"),
        ('id\ta\n1\t"x\n2\ty"\n', {"quotechar": None, "sep": "\\t"}, 'y"'),
        ('id,a\n1,"x\\""\n2,"\\",\ny"\n', {"escapechar": "\\"}, '",\ny'),
        ("id,a\n1,x\n2,кошка\n".encode("cp1251"), {"encoding": "cp1251"}, "кошка"),
    ],
)
def test_load_args_override_and_subsets_can_be_read_back(saved, subset, content, load_args, second):
    file = saved(content, **load_args)
    assert file.read().table["id"].to_pylist() == ["1", "2"]
    for rows, expected in [([1], {"id": ["2"], "a": [second]}), ([], {"id": [], "a": []})]:
        output = TableFile.at(subset(file, rows), read_options=file.options.for_outputs())
        assert output.read().table.to_pydict() == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("\n,,\n", "the file is empty"),
        ("a.jpg,1,0\nb.jpg,0,1\n", "line 1: .*no header.*--set load_args.names="),
        ("a.jpg,x y\nb.jpg,z\n", "no header"),
        ("ham,hello\nspam,buy now\nham,bye\n", "no header"),
        ("rex,b|a\ntom,a|c\nmax,b\n", "no header"),
        ("9f86d081884c7d659a2feaa0c55ad015,x\n60303ae22b998861bce3b28f33eec1be,y\n", "no header"),
        ("a.jpg,NA,1\nb.jpg,2,1\n", "no header"),
        ("id,x,y\n,cm,kg\n1,2,3\n2,3,4\n3,4,5\n", "two header rows"),
        ("id,a,a \n1,2,3\n", "'a' is repeated"),
        ("id,a\n1,0\n2,1,5\n3,1,6\n4,1,7\n", "line 3: the row has 3 cells"),
        ("id,a\n1,0,4\n2,1,5\n3,1,6\n", "line 2: the row has 3 cells"),
        ("id,a\nx,cat,4\ny,dog,5\n", "line 2: the row has 3 cells"),
        ('id;a;b\n1;"x\ny";1\n\n2;1\n', "line 5: the row has 2 cells"),
        ('id,a\n1,x\n2,"open\n3,y\n', "line 3: a quote is never closed"),
        ('id,"a\n1,x\n2,y\n', "line 1: a quote is never closed"),
        ('id\ta\n1\t"Hi\n2\tx\n3\tshe said "no" to it\n', "line 2: a quote runs on.*quotechar"),
        ("id,a\n1,кошка\n".encode("cp1251"), "--set load_args.encoding="),
        (PLAIN.encode("utf-16")[:-1], "truncated"),
        (b"PK\x03\x04\x00\x00\xff\x81\x9d", "not utf-8 text"),
        pytest.param(",".join(f"c{i}" for i in range(100_001)), "100,000 columns", id="wide"),
    ],
)
def test_refusals_name_the_file_and_the_cause(saved, content, message):
    with pytest.raises(InputError, match=rf"^data\.csv.*{message}"):
        saved(content).read()


def test_columns_that_pandas_numbered_are_not_taken_for_values(saved):
    assert saved("0,1,2,3\n5,1,0,2\n7,1,1,0\n").read().table.column_names == list("0123")
    with pytest.raises(InputError, match="no header"):
        saved("0,1,2,3\n4,5,6,7\n").read()


def test_a_row_of_totals_is_refused_only_if_it_adds_up(saved):
    assert len(saved("word,n\none,1\ntwo,2\ntotal,7\n").read().table) == 3
    with pytest.raises(InputError, match="'total', holds the totals"):
        saved("word;n\none;1,5\ntwo;2\ntotal;3,5\n").read()


def test_names_do_not_turn_a_header_into_a_row(saved):
    with pytest.raises(InputError, match="looks like a header"):
        saved("p,q\n1,2\n3,4\n", names=["a", "b"]).read()


@pytest.mark.parametrize("content", [gzip.compress(PLAIN.encode(), mtime=0)[:-9], PLAIN])
def test_broken_gzip_is_refused(saved, content):
    with pytest.raises(InputError, match="truncated"):
        saved(content, "data.csv.gz").read()


@pytest.mark.parametrize("row", ["1," + "x" * 5000, '1,"' + "x\n" * 5000 + '"'])
def test_a_row_past_the_limit_is_refused(saved, monkeypatch, row):
    monkeypatch.setattr(text, "BLOCK_SIZE", 100)
    monkeypatch.setattr(text, "MAX_ROW_BYTES", 1000)
    with pytest.raises(InputError, match="line 2: the row is longer than the limit"):
        saved(f"id,a\n{row}\n").read()


@pytest.mark.parametrize(
    "load_args",
    [{"header": True}, {"sep": ";;"}, {"sep": '"'}, {"encoding": "rot13"}, {"names": []}, {"x": 1}],
)
def test_bad_load_args_are_refused(load_args):
    with pytest.raises(InputError, match=next(iter(load_args))):
        ReadOptions.of(**load_args)


CELLS = st.text(st.characters(codec="utf-8")) | st.text(",;\t|\"'\r\n\\# a0\ufeff", max_size=6)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    cells=st.lists(st.tuples(CELLS, CELLS, st.booleans()), max_size=8),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    block_size=st.sampled_from([1, 7, 1 << 20]),
)
def test_any_cells_round_trip(saved, subset, cells, separator, quoting, encoding, block_size):
    def written(rows):
        stream = io.StringIO()
        writer = csv.writer(stream, delimiter=separator, quoting=quoting)
        writer.writerows([("first", "id", "last"), *rows])
        return stream.getvalue().encode(encoding)

    rows = [(first, str(number), last) for number, (first, last, _) in enumerate(cells)]
    chosen = [number for number, (*_, is_chosen) in enumerate(cells) if is_chosen]
    file = saved(written(rows), header=0)
    with patch.object(text, "BLOCK_SIZE", block_size):
        found = [
            tuple(cell or "" for cell in row.values()) for row in file.read().table.to_pylist()
        ]
        assert found == rows
        assert subset(file, chosen).read_bytes() == written([rows[number] for number in chosen])


def is_filled(row):
    """Empty quotes after a space are an empty cell, as in files that pad their separators."""
    return any(cell.strip() not in ("", '""') for cell in row)


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*',,""\n\n\r; a1#', "\n1,2\n"]), max_size=20).map("".join))
def test_any_text_is_refused_or_read_as_the_csv_module_reads_it(saved, subset, body):
    file = saved(f"a,b\n{body}\n", header=0, sep=",")
    try:
        table = file.read().table
    except InputError:
        return
    rows = list(csv.reader(io.StringIO(f"{body}\n", newline="")))
    expected = [row[:2] for row in rows if is_filled(row)]
    found = [[cell or "" for cell in row.values()] for row in table.to_pylist()]
    assert list(filter(is_filled, found)) == expected
    for number in range(len(table)):
        output = TableFile.at(subset(file, [number]), read_options=file.options)
        assert output.read().table.to_pylist() == table[number : number + 1].to_pylist()

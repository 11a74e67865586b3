"""One table, saved as people and programs save it, through the whole job."""

import csv
import gzip
import json
import shlex
from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest

from evensplit import load
from tests.pipelines.support import Project, manifest, published

LABELS = ("--labels", "cat,ok,tags,species")
ROLES = {
    "cat": ("label", "flag"),
    "ok": ("label", "flag"),
    "tags": ("label", "tags"),
    "species": ("label", "category"),
    "day": ("feature", "date"),
    "mass": ("feature", "number"),
}


def sample(start=0, stop=60):
    rng, size = np.random.default_rng(start), stop - start
    names = np.array(["haze", "primary", "water", "road"])
    return pd.DataFrame(
        {
            "id": [f"{number:03}" for number in range(start, stop)],
            "cat": rng.integers(2, size=size),
            "ok": rng.random(size) < 0.3,
            "tags": [" ".join(names[rng.random(4) < 0.4]) or "clear" for _ in range(size)],
            "species": rng.choice(["Adélie Penguin", "Gentoo Penguin", "Emperor"], size),
            "day": pd.to_datetime(rng.integers(19_700, 20_000, size), unit="D").date,
            "mass": rng.uniform(500, 5000, size).round(2),
        }
    )


def as_csv(frame, **options):
    return frame.to_csv(index=False, **options)


def as_json_lines(frame):
    return "".join(
        json.dumps({name: cell for name, cell in row.items() if pd.notna(cell)}, default=str) + "\n"
        for row in frame.to_dict("records")
    )


def respelled(frame, column, spell):
    return frame.assign(**{column: frame[column].map(spell)})


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".xlsx":
        content.to_excel(path, index=False, startrow=2, engine="xlsxwriter")
    elif path.suffix == ".parquet":
        content.to_parquet(path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def french(number):
    return f"{number:,.2f}".replace(",", "\u202f").replace(".", ",")


WAYS = {
    "semicolons.csv": lambda it: as_csv(it, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "french.csv": lambda it: as_csv(respelled(it, "mass", french), sep=";"),
    "marked.csv": lambda it: as_csv(it, lineterminator="\r\n").encode("utf-8-sig"),
    "utf16.tsv": lambda it: as_csv(it, sep="\t").encode("utf-16"),
    "windows.csv": lambda it: as_csv(it, quoting=csv.QUOTE_ALL).encode("cp1252"),
    "mac.csv": lambda it: normalize("NFD", as_csv(it)),
    "pasted.csv": lambda it: as_csv(it).replace(" ", "\u00a0"),
    "titled.csv": lambda it: "Survey, second season\n\n" + as_csv(it).replace("\n", ",,\n\n"),
    "shouted.csv": lambda it: as_csv(
        respelled(it, "ok", {True: " YES", False: "no "}).rename(columns=" {} ".format)
    ).replace("species", "SPECIES"),
    "dated.csv": lambda it: as_csv(respelled(it, "day", "{:%m/%d/%Y}".format)),
    "packed.csv.gz": lambda it: gzip.compress(as_csv(it).encode()),
    "lines.jsonl": as_json_lines,
    "book.xlsx": lambda it: it,
    "lists.parquet": lambda it: respelled(it, "tags", str.split),
}


@pytest.fixture
def empty(tmp_path):
    return Project(tmp_path)


def subsets(project):
    return {
        key: name
        for name, frame in load(project.out).items()
        for key in frame.rename(columns=str.strip)["id"]
    }


def roles(project):
    columns = manifest(project.out)["roles"]["columns"]
    return {it["name"].lower(): (it["role"], it["kind"]) for it in columns if it["name"] != "id"}


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("plain"))
    project.put("data", sample())
    project.run(*LABELS)
    return subsets(project)


@pytest.mark.parametrize("name", WAYS)
@pytest.mark.first_case_is_enough
def test_every_way_of_saving_gives_the_same_split(empty, reference, name):
    save(empty.input / name, WAYS[name](sample()))
    empty.run(*LABELS)
    assert roles(empty) == ROLES
    assert subsets(empty) == reference


def test_a_folder_may_mix_them_all_with_empty_partitions(empty, reference):
    for number, (name, spell) in enumerate(WAYS.items()):
        save(empty.input / name, spell(sample()[number :: len(WAYS)]))
    for name in ("marked.csv", "lines.jsonl", "book.xlsx", "lists.parquet"):
        save(empty.input / "none" / name, WAYS[name](sample()[:0]))
    empty.run(*LABELS)
    assert roles(empty) == ROLES
    assert subsets(empty) == reference
    for frame in load(empty.out).values():
        assert list(frame.columns) == list(sample().columns)


def test_a_hive_folder_gives_its_column(empty, reference):
    sample().to_parquet(empty.input, partition_cols=["species"])
    empty.run(*LABELS)
    assert subsets(empty) == reference
    assert len(pd.read_parquet(published(empty.out) / "train")["species"].unique()) == 3


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("excel.csv", lambda it: as_csv(it, sep=";", decimal=",").replace("True", "TRUE")),
        ("lines.jsonl", as_json_lines),
        ("book.xlsx", lambda it: it),
        ("table.parquet", lambda it: it),
    ],
)
@pytest.mark.first_case_is_enough
def test_rows_with_no_key_stay_when_another_program_saves_them(empty, name, spell):
    empty.put("data", sample())
    empty.run(key=None)
    before = {name: set(frame["mass"]) for name, frame in load(empty.out).items()}
    (empty.input / "data.csv").unlink()
    save(empty.input / name, spell(pd.concat([sample(60, 70), sample()])))
    empty.run(key=None)
    assert all(before[name] <= set(frame["mass"]) for name, frame in load(empty.out).items())


def test_a_later_batch_may_bring_new_tags_gaps_and_stray_words(empty, reference):
    empty.put("jan", sample())
    empty.run(*LABELS)
    later = sample(60, 90).astype(object)
    later.loc[:9, "tags"] = "snow road"
    later.loc[10:12, ["cat", "day", "tags"]] = None
    later.loc[13, "mass"] = "heavy"
    save(empty.input / "feb.xlsx", later)
    empty.run(*LABELS)
    assert roles(empty) == ROLES
    assert reference.items() <= subsets(empty).items()
    assert [(it["tags"] == "snow road").sum() for it in load(empty.out).values()] == [8, 1, 1]


@pytest.mark.thorough
def test_a_new_column_is_refused_until_it_is_ignored(empty, reference):
    empty.put("jan", sample())
    empty.run(*LABELS)
    empty.put("feb", sample(60, 90).assign(camera="a"))
    assert "only feb.csv has 'camera'" in empty.run(*LABELS, status=2)
    empty.run(*LABELS, "--ignore", "camera", "--keep-rows")
    assert reference.items() <= subsets(empty).items()


def test_json_lines_may_leave_a_field_out_of_a_whole_partition(empty):
    gappy = sample().assign(site=[f"s{row // 2}" for row in range(60)]).astype(object)
    gappy.loc[35:, ["site", "tags", "mass"]] = None
    save(empty.input / "a.jsonl", as_json_lines(gappy[:40]))
    save(empty.input / "b.jsonl", as_json_lines(gappy[40:]))
    empty.run(*LABELS, "--groups", "site")
    assert roles(empty) == ROLES | {"site": ("group", "id")}
    assert len(subsets(empty)) == 60
    for frame in load(empty.out).values():
        assert set(frame.columns) == set(gappy.columns)

    save(empty.input / "c.jsonl", as_json_lines(sample(60, 70).rename(columns={"cat": "feline"})))
    assert "columns of a.jsonl and c.jsonl differ" in empty.run(*LABELS, status=2)


@pytest.mark.parametrize("header", ["id;mass, kg", "id;mass,kg", "id;a, kg, dry;b, kg, wet"])
def test_a_header_may_hold_two_separators_though_a_subset_has_one_row_or_none(empty, header):
    names = header.split(";")
    for name, numbers in {"a": range(3), "b": range(3, 14)}.items():
        rows = [[f"r{n}", *[f"{n},5" if n % 3 else f"{n}"] * (len(names) - 1)] for n in numbers]
        save(empty.input / f"{name}.csv", "\n".join(map(";".join, [names, *rows])))
    empty.run()
    assert all(list(frame.columns) == names for frame in load(empty.out).values())
    assert len(subsets(empty)) == 14


def with_totals(frame):
    totals = {"id": "Total", "cat": frame["cat"].sum(), "mass": frame["mass"].sum()}
    return pd.concat([frame, pd.DataFrame([totals])])


@pytest.mark.parametrize(
    ("name", "content", "remedy"),
    [
        (
            "a.csv",
            as_csv(sample().assign(species="пингвин")).encode("cp1251"),
            "--set load_args.encoding=cp1251",
        ),
        ("a.csv", as_csv(sample().iloc[:, :3], header=False), "--set load_args.names=a,b,c"),
        ("a.csv", as_csv(with_totals(sample())), "--set load_args.header=0"),
        ("a.csv", as_csv(sample()).replace(",Emp", ',"Emp', 1), "--set load_args.quotechar=null"),
        ("a.json", as_json_lines(sample()), "--set load_args.format=jsonl"),
    ],
    ids=["encoding", "names", "totals", "quote", "format"],
)
@pytest.mark.first_case_is_enough
def test_a_refusal_names_a_remedy_that_works_as_typed(empty, name, content, remedy):
    save(empty.input / name, content)
    assert remedy in empty.run(key=None, status=2)
    assert not (empty.out / "CURRENT").exists()
    empty.run(*shlex.split(remedy), key=None)
    assert sum(map(len, load(empty.out).values())) >= 60


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_json_records_in_a_named_encoding_load_with_their_text(empty, encoding):
    records = sample().drop(columns="day").to_json(orient="records", force_ascii=False)
    save(empty.input / "a.json", records.encode(encoding))
    empty.run("--set", f"load_args.encoding={encoding}")
    assert set(pd.concat(load(empty.out).values())["species"]) == set(sample()["species"])

"""Random histories of a data set, through real runs, against a plain record of the past."""

import random
from collections import Counter, defaultdict
from itertools import count

import pandas as pd
import pytest

from tests.pipelines.support import Project, manifest, published_rows

SETUPS = {
    "key": (["id", "a", "b", "fixed"], ["--key", "id", "--subset-column", "fixed"]),
    "groups": (["id", "a", "b", "patient"], ["--key", "id", "--groups", "patient"]),
    "copies together": (["a", "b", "size"], ["--set", "columns.identical_rows=together"]),
    "copies apart": (["a", "b"], ["--set", "columns.identical_rows=apart"]),
}


class Data:
    """Partitions of synthetic rows, and the things that befall them."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), count()
        self.partitions, self.deleted = {}, []
        self.add(40)
        self.add(40)

    @property
    def rows(self):
        return [row for rows in self.partitions.values() for row in rows]

    def change(self):
        changes = [self.add, self.delete, self.restore, self.relabel, self.regroup, self.rename]
        for change in self.random.choices(changes, [3, 2, 2, 1, 2, 1], k=2):
            change()

    def add(self, size=None):
        draw = self.random
        self.partitions[self._name()] = [
            {
                "id": f"r{(number := next(self.numbers))}",
                "a": draw.choice("01"),
                "b": draw.choice("0001"),
                "size": str(draw.randrange(number + 1)),
                "patient": f"p{draw.randrange(number // 2 + 1)}",
                "fixed": draw.choice([""] * 18 + ["train", "val"]),
            }
            for _ in range(size or draw.randrange(20))
        ]

    def delete(self):
        rows = self.random.choice(list(self.partitions.values()))
        gone = self.random.choice([len(rows), len(rows) // 3])
        if len(self.rows) - gone >= 30:
            self.deleted += [rows.pop(0) for _ in range(gone)]

    def restore(self):
        self.partitions[self._name()], self.deleted = self.deleted, []

    def relabel(self):
        self.random.choice(self.rows)["a"] = self.random.choice("01")

    def regroup(self):
        patient = self.random.choice([self.random.choice(self.rows)["patient"], self._name()])
        for row in self.random.sample(self.rows, 3):
            row.update(patient=patient, fixed="dev")

    def rename(self):
        rows = self.partitions.pop(self.random.choice(list(self.partitions)))
        self.partitions[self._name()] = self.random.sample(rows, len(rows))

    def _name(self):
        return f"n{self.random.getrandbits(32):x}"


class Past:
    """Where each row and group has been. Rows with no key are told apart only by their cells."""

    def __init__(self, setup):
        self.setup, self.columns = setup, SETUPS[setup][0]
        self.homes, self.group_homes, self.present = defaultdict(list), {}, Counter()

    def name_of(self, row):
        return row["id"] if "id" in self.columns else self.cells(row)

    def group_of(self, row):
        return {"groups": row.get("patient"), "copies together": self.cells(row)}.get(self.setup)

    def cells(self, row):
        return tuple(row[column] for column in self.columns)

    def may_be_edited(self, rows):
        now = Counter(map(self.name_of, rows))
        ever = Counter({name: max(map(Counter.total, seen)) for name, seen in self.homes.items()})
        return "id" not in self.columns and bool(self.present - now) and bool(now - ever)

    def torn(self, rows):
        """The keys of the rows that two subsets claim."""
        if "id" not in self.columns:
            return set()
        shared, claims = defaultdict(set), {}
        for row in rows:
            group = self.group_of(row)
            is_new_group = group and group not in self.group_homes
            own = claims[row["id"]] = shared[group] if is_new_group else set()
            own.update(*self.homes.get(row["id"], []))
            own.add(row["fixed"] if "fixed" in self.columns else self.group_homes.get(group))
        return {key for key, subsets in claims.items() if len(set(filter(None, subsets))) > 1}

    def check_and_record(self, found):
        places = defaultdict(Counter)
        for row in found:
            places[self.name_of(row)][row["subset"]] += 1
            assert row.get("fixed", "") in ("", row["subset"])
            if group := self.group_of(row):
                assert self.group_homes.setdefault(group, row["subset"]) == row["subset"]
        for name, now in places.items():
            assert all(now <= then or then <= now for then in self.homes[name]), f"{name} moved"
            self.homes[name].append(now)
        self.present = Counter(map(self.name_of, found))


def live_through(folder, setup, seed, steps):
    project, data, past = Project(folder), Data(seed), Past(setup)
    columns, fixed_options = SETUPS[setup]
    split_seed = 0

    def run(*options, status=0):
        given = *fixed_options, "--seed", split_seed, "--fail-on", "shared_key,shared_group"
        return project.run(*given, *options, key=None, status=status)

    for step in range(steps):
        for path in project.input.iterdir():
            path.unlink()
        for name, rows in data.partitions.items():
            project.put(name, pd.DataFrame(rows, columns=columns))
        options = []
        if step and data.random.random() < 0.2:
            split_seed += 1
            assert "seed was" in run(status=2)
            options = [data.random.choice(["--keep-rows", "--fresh"])]
        if "--fresh" not in options and past.may_be_edited(data.rows):
            assert "vanished" in run(*options, status=2)
            options = ["--fresh"]
        if "--fresh" in options:
            past = Past(setup)
        if torn := past.torn(data.rows):
            assert f"({len(torn)} in all)" in run(*options, status=2)
            options.append("--set-aside-bridges")
        run(*options)

        found = published_rows(project.out)
        assert Counter((row["file"], past.cells(row)) for row in found) == Counter(
            (f"{name}.csv", past.cells(row))
            for name, rows in data.partitions.items()
            for row in rows
            if row["id"] not in torn
        )
        assert manifest(project.out)["changes"]["set_aside"] == len(torn)
        past.check_and_record(found)
        data.change()


@pytest.mark.parametrize(("setup", "seed"), list(zip(SETUPS, [0, 1, 5, 3], strict=True)))
def test_no_history_moves_a_row_or_divides_a_group(tmp_path, setup, seed):
    live_through(tmp_path, setup, seed, steps=6)

"""Random histories of a data set, through real runs, against a plain record of the past."""

import random
import shutil
from collections import Counter, defaultdict
from itertools import count

import pandas as pd
import pytest
from click.testing import CliRunner

import evensplit
from evensplit.cli.main import main
from evensplit.errors import InputError
from tests.pipelines.support import Project, manifest, published, published_rows
from tests.pipelines.support import rows as synthetic_rows

IDS = ("id", "patient")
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
        return project.run(*given, "--allow-removals", *options, key=None, status=status)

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
        run(*options, "--trust-new-rows")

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
@pytest.mark.first_case_is_enough
def test_no_history_moves_a_row_or_divides_a_group(tmp_path, setup, seed):
    live_through(tmp_path, setup, seed, steps=6)


class Mishaps:
    """A data set that programs, mounts and people interfere with. `true` names a row for good.

    A move returns True if the run after it must succeed. Otherwise that run may also stop.
    """

    def __init__(self, project, keyed, seed):
        self.project, self.keyed, self.random = project, keyed, random.Random(seed)
        self.partitions, self.away, self.numbers = {}, {}, count()
        self.grow(), self.grow(), self.grow()

    def grow(self):
        start = 100 * next(self.numbers)
        numbers = range(start, start + self.random.randrange(60, 100))
        self.partitions[f"p{start}"] = synthetic_rows(start, numbers.stop).assign(
            id=[f"{number:05}" for number in numbers],
            true=numbers,
            patient=[f"{self.random.randrange(number // 2 + 1):04}" for number in numbers],
        )
        return True

    def respell(self):
        spelling = self.random.choice(["{}", "{}.0", " {}", "{:07}"])
        name = self.random.choice(list(self.partitions))
        frame = self.partitions[name]
        self.partitions[name] = frame.assign(
            **{it: frame[it].astype(float).astype(int).map(spelling.format) for it in IDS}
        )
        return self.keyed

    def renumber(self):
        self.partitions = {
            name: frame.assign(id=frame["id"].to_numpy()[::-1])
            for name, frame in self.partitions.items()
        }

    def go_away(self):
        for name in self.random.sample(list(self.partitions), len(self.partitions) // 2):
            self.away[name] = self.partitions.pop(name)

    def return_edited(self):
        while self.away:
            name, frame = self.away.popitem()
            name += self.random.choice(["", "b"])
            self.partitions[name] = frame.assign(size=frame["size"] + 1)
        return self.keyed

    def vanish(self):
        self.partitions = {name: frame[:6] for name, frame in self.partitions.items()}

    def become_foreign(self):
        whole = pd.concat(self.partitions.values())
        self.partitions = {"other": whole[[*IDS, "true"]].assign(sold=whole["a"].to_numpy()[::-1])}

    def damage_subset(self):
        path = self.random.choice(sorted(published(self.project.out).glob("val/*")))
        shutil.copy(path.parents[1] / "train" / path.name, path)
        with pytest.raises(InputError, match="changed"):
            evensplit.load(self.project.out)
        return True

    def move_output(self):
        out = self.project.out
        self.project.out = shutil.copytree(out, out.with_name(f"{out.name}2"), symlinks=True)
        return True

    def write(self):
        for path in self.project.input.iterdir():
            path.unlink()
        header = self.random.choice([str.lower, str.upper])
        for name, frame in self.partitions.items():
            self.project.put(name, frame.rename(columns={it: header(it) for it in IDS}))


def survive_mishaps(folder, keyed, seed):
    project = Project(folder)
    data, trained, patients = Mishaps(project, keyed, seed), set(), {}
    lone = "grow", "respell", "renumber", "vanish", "become_foreign", "damage_subset", "move_output"
    stories = [[name] for name in lone] + [["go_away", "return_edited"]]
    moves = [name for story in data.random.sample(stories, len(stories)) for name in story]
    for step, move in enumerate(["grow", *moves]):
        good = dict(data.partitions), dict(data.away)
        must_succeed = getattr(data, move)()
        data.write()
        named = ["--key", "id", "--groups", "patient"] if keyed else ["--groups", ""]
        given = named if not step or data.random.random() < 0.5 else []
        arguments = project.arguments(*given, "--fail-on", "shared_key,shared_group", key=None)
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        if move in ("vanish", "become_foreign"):
            assert result.exit_code == 2, move
        if result.exit_code:
            assert (result.exit_code, bool(must_succeed)) == (2, False), (move, result.output)
            data.partitions, data.away = good
        found = {
            it: rows.rename(columns=str.lower) for it, rows in evensplit.load(project.out).items()
        }
        trained |= set(found["train"]["true"])
        assert not trained & {*found["dev"]["true"], *found["val"]["true"]}, move
        assert sum(map(len, found.values())) == sum(map(len, data.partitions.values()))
        for subset, frame in found.items() if keyed else ():
            assert {patients.setdefault(float(it), subset) for it in frame["patient"]} <= {subset}


@pytest.mark.parametrize(("keyed", "seed"), [(True, 0), (True, 1), (False, 2)])
@pytest.mark.thorough
def test_no_mishap_holds_out_a_row_that_was_once_in_train(tmp_path, keyed, seed):
    survive_mishaps(tmp_path, keyed, seed)

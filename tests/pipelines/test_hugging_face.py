"""What the real `datasets` library makes of a published run."""

import pytest

import evensplit as package
from tests.pipelines.support import rows


@pytest.fixture
def load_ids(project, tmp_path, monkeypatch):
    for name in ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    import datasets

    def load_ids():
        loaded = datasets.load_dataset(str(project.out / "current"), cache_dir=tmp_path / "cache")
        return {split: sorted(loaded[split]["id"]) for split in loaded}

    return load_ids


def published_ids(project):
    return {name: sorted(frame["id"]) for name, frame in package.load(project.out).items()}


def test_train_dev_and_val_are_three_splits_and_follow_a_rerun(project, load_ids):
    project.run()
    assert list(load_ids()) == ["train", "dev", "val"]
    assert load_ids() == published_ids(project)

    project.put("feb", rows(400, 500))
    project.run()
    assert sum(map(len, load_ids().values())) == 500
    assert load_ids() == published_ids(project)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_other_names_nested_files_and_files_without_rows(project, load_ids, suffix):
    if suffix != "csv":
        pytest.importorskip("datasets", minversion="5.2")  # 5.0 fails on a file without rows.
    (project.input / "jan.csv").unlink()
    (project.input / "late").mkdir()
    for name, frame in {"a": rows(0, 1), "late/b": rows(1, 300), "z": rows(300, 301)}.items():
        path = project.input / f"{name}.{suffix}"
        if suffix == "jsonl":
            frame.to_json(path, orient="records", lines=True)
        else:
            getattr(frame, f"to_{suffix}")(path, index=False)
    project.run("--fractions", "all=0.6,hold-out=0.2,2024=0.2")

    ids = published_ids(project)
    assert load_ids() == {"all_": ids["all"], "hold_out": ids["hold-out"], "2024": ids["2024"]}

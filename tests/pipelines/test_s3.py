import pytest
import yaml

import evensplit as package
from evensplit.errors import EvensplitError
from evensplit.history.output_folder import OutputFolder
from tests.pipelines.support import QUICK, evensplit, rows


def test_a_split_is_published_and_grown_on_s3(s3, tmp_path):
    (tmp_path / "credentials.yml").write_text(yaml.safe_dump({"store": s3.storage_options}))
    (tmp_path / "parameters.yml").write_text(
        "{input_credentials: store, output_credentials: store}"
    )

    def run_with(name, frame, *options):
        s3.filesystem.pipe_file(f"{s3.url}/data/{name}.csv", frame.to_csv(index=False).encode())
        out = f"{s3.url}/data/split"
        output = evensplit(
            "run",
            f"{s3.url}/data",
            "--out",
            out,
            "--key",
            "id",
            "--conf",
            tmp_path,
            *QUICK,
            *options,
        )
        loaded = package.load(out, storage_options=s3.storage_options)
        return output, {key: subset for subset in loaded for key in loaded[subset]["id"]}

    _, first = run_with("jan", rows(0, 400))
    _, second = run_with("feb", rows(400, 500), "--keep-runs", "1")
    output, third = run_with("feb", rows(400, 500))

    assert (len(first), len(second)) == (400, 500)
    assert first.items() < second.items() == third.items()
    assert "Nothing new" in output
    assert len(s3.filesystem.ls(f"{s3.url}/data/split/runs", refresh=True)) == 1


@pytest.mark.parametrize("published", [None, "first"])
def test_the_store_refuses_a_commit_that_another_slipped_in_before(s3, monkeypatch, published):
    output = OutputFolder(f"{s3.url}/split", s3.storage_options)
    if published:
        output.commit(published, replacing=None)
    look = OutputFolder.current_id

    def look_and_be_overtaken(self):
        seen = look(self)
        s3.filesystem.pipe_file(f"{s3.url}/split/CURRENT", b"rival\n")
        return seen

    monkeypatch.setattr(OutputFolder, "current_id", look_and_be_overtaken)
    with pytest.raises(EvensplitError, match="rival"):
        output.commit("late", replacing=published)
    assert look(output) == "rival"

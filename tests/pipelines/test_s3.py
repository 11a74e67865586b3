import yaml

import evensplit as package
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

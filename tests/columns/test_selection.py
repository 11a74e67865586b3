import pyarrow as pa
import pytest

from evensplit.errors import InputError
from tests.columns.tables import compact, roles

NAMES = ["Image Key", "box[x,y]", "box[w]", "boxw", "l_a", "l_b", "site"]
TABLE = {name: [0, 1] for name in NAMES}


def having(role, **options):
    return [name for name, (own, _) in roles(compact(TABLE, **options)).items() if own == role]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("l_*", ["l_a", "l_b"]),
        ("L_*", ["l_a", "l_b"]),
        ("l_a, site", ["l_a", "site"]),
        (["box[w]"], ["box[w]"]),
        ("l_?,box[x,y],site", ["box[x,y]", "l_a", "l_b", "site"]),
        (" image  KEY", ["Image Key"]),
        ([], []),
    ],
)
def test_names_and_patterns(labels, expected):
    assert having("label", labels=labels) == expected


def test_a_pattern_takes_only_free_columns():
    options = {"key": "Image Key", "groups": "site", "ignore": "box*", "features": "l_b"}
    assert having("label", labels="*", **options) == ["l_a"]


def test_no_features_is_not_the_default_features():
    assert having("feature", labels="l_*", features=[]) == []
    assert len(having("feature", labels="l_*")) == 5


def test_a_format_may_bring_its_own_key_and_labels():
    table = pa.table({"file": ["a", "b"], "y": ["p", "q"]}, metadata={"key": "file", "labels": "y"})
    assert roles(compact(table)) == {"file": ("key", "id"), "y": ("label", "category")}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": "sight,l_a"}, "groups: p0 has no column 'sight'"),
        ({"key": "image_key"}, "Did you mean 'Image Key'"),
        ({"labels": "tag_*"}, r"no column 'tag_\*'"),
        ({"kinds": {"sites": "date"}}, "Did you mean 'site'"),
        ({"kinds": {"site": "colour"}}, "kinds.site"),
        ({"kinds": {"site": "tags"}, "labels": "l_a"}, "only a label"),
        ({"labels": "site", "groups": "site"}, "two roles"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        compact(TABLE, **options)

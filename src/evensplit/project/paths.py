"""The paths of the project's root and its configuration, in a checkout or an installed wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]

IS_BUNDLED = (_PACKAGE / "_bundled").is_dir()
ROOT = _PACKAGE / "_bundled" if IS_BUNDLED else _PACKAGE.parents[1]
CONF = ROOT / "conf"

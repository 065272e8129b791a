"""Where the R scripts and the shipped data are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries both folders inside the package; a checkout keeps them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "r_scripts").is_dir() else _PACKAGE.parent

R_SCRIPTS = _ROOT / "r_scripts"
DATA = _ROOT / "data"

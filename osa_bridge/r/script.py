"""Any R classifier, from a user's own short script."""

from pathlib import Path

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.r.base import RClassifier, package_versions
from osa_bridge.r.installation import RError
from osa_bridge.r.session import read_script


class Script(RClassifier):
    """The classifier that an R file defines with `fit(x, y)` and `predict(model, x)`.

    `x` is a data frame of numbers, `y` a factor with levels 0 and 1, and `predict` returns the
    probability of 1 for each row. See r_scripts/examples/.

    Parameters
    ----------
    path : str or Path
        The R file, in UTF-8.
    random_state : int, optional
        The seed that is set before `fit`.

    Attributes
    ----------
    files_ : list of Path
        The other files that the script sourced or named.

    Examples
    --------
    >>> tree = Script("r_scripts/examples/rpart.R", random_state=1).fit(X, y)
    """

    _predictor = "predict_script"

    def __init__(self, path: str | Path, random_state: int | None = None) -> None:
        self.path = path
        self.random_state = random_state

    @property
    def implementation(self) -> str:
        return f"{Path(self.path).name} in {package_versions('R')}"

    def _fit(self, X: Floats, y: Integers) -> None:
        code, folder = read_script(self.path), str(Path(self.path).parent)
        named = self.factors_ or hasattr(self, "feature_names_in_")
        columns = self.terms_ if named else [f"V{index + 1}" for index in range(X.shape[1])]
        try:
            fitted = self._fit_in_r("fit_script", X, y, code=code, columns=columns, folder=folder)
        except RError as error:
            raise RError(f"{self.path}: {error}") from None
        self.files_ = [Path(name) for name in fitted["files"]]

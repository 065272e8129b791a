"""A network with one hidden layer, as in nnet."""

from osa_bridge.estimators.base import Classifier, Floats, Integers
from osa_bridge.estimators.seeds import RandomState
from osa_bridge.parameters import require_counts, require_nonnegative


class BaseNnet(Classifier):
    """`nnet(entropy = TRUE)`. Fitted: `weights_` (R's `wts`) and `value_`, the final loss."""

    def __init__(
        self,
        size: int = 2,
        decay: float = 0.0,
        maxit: int = 100,
        rang: float = 0.7,
        abstol: float = 1e-4,
        reltol: float = 1e-8,
        random_state: RandomState = None,
    ) -> None:
        self.size = size
        self.decay = decay
        self.maxit = maxit
        self.rang = rang
        self.abstol = abstol
        self.reltol = reltol
        self.random_state = random_state

    def check_parameters(self) -> None:
        require_counts(size=self.size)
        require_counts(least=0, maxit=self.maxit)
        require_nonnegative(self, "decay", "rang", "abstol", "reltol")

    def _learn_inputs(self, X: Floats, y: Integers) -> None:
        self.check_parameters()

    def _note_unconverged(self) -> None:
        self.notes_.append(f"Stopped at maxit = {self.maxit} before converging.")

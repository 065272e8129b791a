"""Networks with one hidden layer, as in nnet."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from osa_bridge.errors import InputError
from osa_bridge.estimators.base import Classifier, Floats, Regressor, Weighted
from osa_bridge.estimators.seeds import RandomState
from osa_bridge.parameters import require_counts, require_nonnegative


class Loss(IntEnum):
    """What the output units give, and how that is scored."""

    ENTROPY = 0
    SOFTMAX = 1
    LINEAR_SQUARES = 2
    LOGISTIC_SQUARES = 3

    @classmethod
    def of_classes(cls, count: int) -> "Loss":
        """What nnet's formula interface and multinom choose for a factor."""
        return cls.ENTROPY if count == 2 else cls.SOFTMAX


class Network(NamedTuple):
    """The shape of a network."""

    inputs: int
    size: int
    outputs: int
    skip: bool
    loss: Loss
    baseline: bool = False
    """Whether softmax has a first class with no output unit, whose score is 0."""

    @property
    def fed_by_inputs(self) -> int:
        """How many units have a weight on every input."""
        return self.size + self.skip * self.outputs

    @property
    def weight_count(self) -> int:
        to_each_output = 1 + self.size + self.skip * self.inputs
        return self.size * (self.inputs + 1) + self.outputs * to_each_output


class Descent(Weighted):
    """A model that nnet's optimiser fits."""

    decay: float
    maxit: int
    abstol: float
    reltol: float

    def check_parameters(self) -> None:
        require_counts(least=0, maxit=self.maxit)
        require_nonnegative(self, "decay", "abstol", "reltol")

    def _learn_inputs(self, X: Floats, y: Any) -> None:
        self.check_parameters()

    def _note_unconverged(self) -> None:
        self._note(f"Stopped at maxit = {self.maxit} before converging.")


class BaseNetwork(Descent):
    """The parameters that the classifier and the regressor share."""

    def __init__(
        self,
        size: int = 2,
        decay: float = 0.0,
        maxit: int = 100,
        rang: float = 0.7,
        abstol: float = 1e-4,
        reltol: float = 1e-8,
        random_state: RandomState = None,
        *,
        skip: bool = False,
        Wts: ArrayLike | None = None,
    ) -> None:
        self.size = size
        self.decay = decay
        self.maxit = maxit
        self.rang = rang
        self.abstol = abstol
        self.reltol = reltol
        self.random_state = random_state
        self.skip = skip
        self.Wts = Wts

    def check_parameters(self) -> None:
        super().check_parameters()
        require_counts(least=0 if self.skip else 1, size=self.size)
        require_nonnegative(self, "rang")

    def given_start(self, network: Network) -> Floats | None:
        """A checked copy of `Wts`."""
        if self.Wts is None:
            return None
        start, count = np.array(self.Wts, dtype=np.float64), network.weight_count
        if start.shape != (count,) or not np.isfinite(start).all():
            raise InputError(f"Wts does not fit this network. Give {count} finite numbers.")
        return start


_PARAMETERS = """size : int
        The number of hidden units. It may be 0 if `skip` is set.
    decay : float
        The loss gains `decay` times the sum of all squared weights, biases included.
    maxit : int
        The most iterations.
    rang : float
        Starting weights are uniform between `-rang` and `rang`.
    abstol, reltol : float
        Stop when the loss falls below `abstol`, or improves by less than the share `reltol`.
    random_state : int, Stream or None
        The argument of `set.seed`, or a stream to go on from.
    skip : bool
        Whether the inputs also connect straight to the outputs.
    Wts : array, optional
        Starting weights, in the order of `weights_`."""
_ATTRIBUTES = """weights_ : ndarray
        R's `wts`: unit by unit, the bias, then the weights on hidden units, then those on inputs.
    value_ : float
        The final loss, with the decay.
    notes_ : list of str
        Whether the fit stopped early and, from the twin, whether it is chaotic."""


class BaseNnet(BaseNetwork, Classifier):
    __doc__: str | None = f"""`nnet(y ~ .)` for a factor: a network that classifies.

    Two classes get one logistic output, and more get softmax. The loss is the entropy.

    Parameters
    ----------
    {_PARAMETERS}

    Attributes
    ----------
    {_ATTRIBUTES}

    Examples
    --------
    >>> from osa_bridge.native import Nnet
    >>> X, y = [[0], [1], [2], [3], [4], [5]], list("aabbcc")
    >>> Nnet(size=2, decay=0.01, random_state=1).fit(X, y).predict([[5]])
    array(['c'], dtype='<U1')
    """

    _multi_class = True

    def network(self, inputs: int, classes: int) -> Network:
        """The shape that these parameters give."""
        outputs = 1 if classes == 2 else classes
        return Network(inputs, int(self.size), outputs, bool(self.skip), Loss.of_classes(classes))


class BaseNnetRegressor(BaseNetwork, Regressor):
    __doc__: str | None = f"""`nnet(x, y, linout = TRUE)`: a network fitted by least squares.

    The outcome may be a matrix, with a column for each output.

    Parameters
    ----------
    {_PARAMETERS}
    linout : bool
        False gives logistic outputs, for outcomes from 0 to 1. That is R's default.

    Attributes
    ----------
    {_ATTRIBUTES}

    Examples
    --------
    >>> from osa_bridge.native import NnetRegressor
    >>> X, y = [[0], [1], [2]], [1, 3, 5]
    >>> NnetRegressor(size=0, skip=True, random_state=1).fit(X, y).weights_.round(1)
    array([1., 2.])
    """

    def __init__(
        self,
        size: int = 2,
        decay: float = 0.0,
        maxit: int = 100,
        rang: float = 0.7,
        abstol: float = 1e-4,
        reltol: float = 1e-8,
        random_state: RandomState = None,
        *,
        skip: bool = False,
        Wts: ArrayLike | None = None,
        linout: bool = True,
    ) -> None:
        super().__init__(size, decay, maxit, rang, abstol, reltol, random_state, skip=skip, Wts=Wts)
        self.linout = linout

    def _validate(self, X: ArrayLike, **options: Any) -> Any:
        return super()._validate(X, **options, **({"multi_output": True} if "y" in options else {}))

    def _learn_inputs(self, X: Floats, y: Floats) -> None:
        super()._learn_inputs(X, y)
        if not self.linout and not 0 <= y.min() <= y.max() <= 1:
            raise InputError(
                "The outcome goes beyond 0 to 1, which logistic outputs cannot. Set linout=True."
            )
        self._outcome_shape = y.shape[1:]

    def network(self, inputs: int, outputs: int) -> Network:
        """The shape that these parameters give."""
        loss = Loss.LINEAR_SQUARES if self.linout else Loss.LOGISTIC_SQUARES
        return Network(inputs, int(self.size), outputs, bool(self.skip), loss)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

"""nnet's twin."""

from osa_bridge.native.nnet.estimators import grid_probabilities

__all__ = ["grid_probabilities"]

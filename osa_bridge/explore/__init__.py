"""Distances, distributions, correlation networks, Mapper and kernel PCA, on plain arrays."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""Twins of the paper's R methods: R's answer from R's seed, with no R."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

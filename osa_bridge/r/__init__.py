"""The paper's R packages as scikit-learn estimators. R starts on first use, not on import."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

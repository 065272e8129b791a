"""The paper's five clusterings as scikit-learn clusterers, and the search for their parameters."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

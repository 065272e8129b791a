"""Whether a port gives R's answers: rules, verdicts, explanations and recorded references."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
